//! The built-in thread-trace decoder: the bytes of one shader engine in, records out.
//!
//! It reads gfx9 to gfx12 and gives the records of AMD's decoder 0.2.0, in the same order and
//! batches. `docs/decoding.md` lists the few differences.
//!
//! Tokens say what kind of instruction a wave ran and when (`gfx9`, `rdna`). A finished wave is
//! walked along its disassembly to find the PCs (`stitch`), and then handed over (`delivery`).

#![forbid(unsafe_code)]

mod bits;
mod delivery;
pub mod encode;
mod gfx9;
mod header;
mod location;
mod markers;
mod occupancy;
mod outcome;
mod queue;
mod rdna;
mod registers;
mod stitch;
mod timeline;

use att_model::{CodeObjectLoad, Disassembly, RecordSink};

use crate::delivery::{Batching, Delivery};
pub use crate::header::Header;
pub use crate::outcome::{Failure, FailureKind, Outcome};

/// Decodes one whole trace, and gives its records to `sink` until that breaks.
///
/// `code` is asked at most once for each PC. The `pcs` that come with a wave are all the readable
/// ones so far, so they include lines that no wave ran.
pub fn decode(bytes: &[u8], code: &mut dyn Disassembly, sink: &mut RecordSink<'_>) -> Outcome {
    run(bytes, Batching::AsAmd, code, sink)
}

/// As [`decode`], in memory that does not grow with the trace.
///
/// Occupancy, realtime and counter records are not held to the end, but sent whenever 65,536 wait.
/// Starts that belong before a batch that has gone come last, as `Record::EarlierOccupancy`.
pub fn decode_streaming(bytes: &[u8], code: &mut dyn Disassembly, sink: &mut RecordSink<'_>) -> Outcome {
    run(bytes, Batching::Streaming, code, sink)
}

fn run(bytes: &[u8], batching: Batching, code: &mut dyn Disassembly, sink: &mut RecordSink<'_>) -> Outcome {
    let used_bytes = used_bytes(bytes);
    let mut outcome = Outcome { used_bytes, ..Outcome::default() };
    let header = match Header::read(bytes) {
        Ok(header) => header,
        Err(kind) => {
            let kind = if used_bytes == 0 && !bytes.is_empty() { FailureKind::AllZeros } else { kind };
            return Outcome { failure: Some(Failure { kind, offset: 0 }), ..outcome };
        }
    };
    let mut delivery = Delivery::new(header.gfxip, batching, code, sink);
    // A break is the sink's own wish, so it is no failure.
    let _ = match header.gfxip {
        9 => gfx9::decode(bytes, header, &mut delivery, &mut outcome),
        _ => rdna::decode(bytes, header, &mut delivery, &mut outcome),
    };
    outcome.lines_skipped = delivery.lines_skipped();
    outcome.loads = delivery.markers.into_loads();
    outcome
}

/// A trace's length without its trailing zeros.
pub fn used_bytes(bytes: &[u8]) -> usize {
    bits::without_trailing_zeros(bytes).len()
}

/// The bytes that belong to the trace of a `chip` such as `gfx1151`, or of an unknown one.
///
/// On gfx115x ROCm misreads the GPU's write pointer and hands over the whole buffer, where the end of
/// an earlier, longer trace may follow this one's. A trace that never stopped is returned whole.
pub fn without_stale_tail<'a>(bytes: &'a [u8], chip: Option<&str>) -> &'a [u8] {
    let is_gfx11 = identify(bytes).is_some_and(|header| header.gfxip == 11);
    if !is_gfx11 || chip.is_some_and(|chip| !chip.starts_with("gfx115")) {
        return bytes;
    }
    rdna::gfx11_end(bytes).and_then(|end| bytes.get(..end)).unwrap_or(bytes)
}

/// The header of a trace that [`decode`] can read. Only the first 9 bytes are looked at.
pub fn identify(bytes: &[u8]) -> Option<Header> {
    Header::read(bytes).ok()
}

/// The code objects that a trace's markers announce, as in [`Outcome::loads`], but with no wave built.
pub fn code_object_loads(bytes: &[u8]) -> Vec<CodeObjectLoad> {
    let mut markers = markers::Markers::default();
    match identify(bytes) {
        Some(Header { gfxip: 9, .. }) => gfx9::scan_markers(bytes, &mut markers),
        Some(header) => rdna::scan_markers(bytes, header.gfxip, &mut markers),
        None => {}
    }
    markers.into_loads()
}
