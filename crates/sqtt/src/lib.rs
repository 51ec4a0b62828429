//! The built-in thread-trace decoder: the bytes of one shader engine in, records out.
//!
//! It reads gfx9 to gfx12 and gives the records of AMD's decoder 0.2.0, in the same order and
//! batches. `docs/decoding.md` lists the few differences.
//!
//! Tokens say what kind of instruction a wave ran and when (`gfx9`, `rdna`). A wave that has ended
//! (`delivery`) is walked along its disassembly to find the PCs (`stitch`), and then handed over (`finish`).

#![forbid(unsafe_code)]

mod ahead;
mod bits;
mod delivery;
pub mod encode;
mod finish;
mod forward;
mod gfx9;
mod header;
mod location;
mod markers;
mod occupancy;
mod outcome;
mod piece;
mod queue;
mod rdna;
mod registers;
mod stitch;
mod timeline;
mod unstitched;

use att_model::{CodeObjectLoad, Disassembly, RecordSink, Result, Spares};

use crate::delivery::{Delivery, Mode, Output};
use crate::finish::Finisher;
pub use crate::header::Header;
pub use crate::outcome::{Failure, FailureKind, Outcome};
pub use crate::piece::{Piece, PieceSink, Resources};

/// Decodes one whole trace, and gives its records to `sink` until that breaks.
///
/// `code` is asked at most once for each PC. The `pcs` that come with a wave are all the readable
/// ones so far, so they include lines that no wave ran.
pub fn decode(bytes: &[u8], code: &mut dyn Disassembly, sink: &mut RecordSink<'_>) -> Outcome {
    with_whole_waves(bytes, Mode::AsAmd, code, sink)
}

/// As [`decode`], in memory that grows only with the longest waves.
///
/// Occupancy, realtime and counter records are not held to the end, but sent whenever 65,536 wait.
/// Starts that belong before a batch that has gone come last, as `Record::EarlierOccupancy`.
pub fn decode_streaming(bytes: &[u8], code: &mut dyn Disassembly, sink: &mut RecordSink<'_>) -> Outcome {
    with_whole_waves(bytes, Mode::Streaming, code, sink)
}

/// As [`decode_streaming`], but very long waves are not held whole. It fails only if the store's file cannot be read.
pub fn decode_in_pieces(
    bytes: &[u8],
    resources: Resources<'_>,
    code: &mut dyn Disassembly,
    sink: &mut PieceSink<'_>,
) -> Result<Outcome> {
    run(bytes, Mode::InPieces(resources), code, sink)
}

fn with_whole_waves(
    bytes: &[u8],
    mode: Mode<'_>,
    code: &mut dyn Disassembly,
    sink: &mut RecordSink<'_>,
) -> Outcome {
    let outcome = run(bytes, mode, code, &mut |piece| match piece {
        Piece::Record(record) => sink(record),
        Piece::Instructions(..) | Piece::States(_) => unreachable!("no wave was packed"),
    });
    outcome.expect("no wave was packed")
}

fn run(
    bytes: &[u8],
    mode: Mode<'_>,
    code: &mut dyn Disassembly,
    sink: &mut PieceSink<'_>,
) -> Result<Outcome> {
    let used_bytes = used_bytes(bytes);
    let header = match Header::read(bytes) {
        Ok(header) => header,
        Err(kind) => {
            let kind = if used_bytes == 0 && !bytes.is_empty() { FailureKind::AllZeros } else { kind };
            return Ok(Outcome {
                failure: Some(Failure { kind, offset: 0 }),
                used_bytes,
                ..Outcome::default()
            });
        }
    };
    let spares = Spares::default();
    let read_tokens = |output: &mut dyn Output| {
        let mut delivery = Delivery::new(mode, output, &spares);
        let mut outcome = Outcome { used_bytes, ..Outcome::default() };
        // A break is the sink's own wish, so it is no failure.
        let _ = match header.gfxip {
            9 => gfx9::decode(bytes, header, &mut delivery, &mut outcome),
            _ => rdna::decode(bytes, header, &mut delivery, &mut outcome),
        };
        Outcome { loads: delivery.markers.into_loads(), ..outcome }
    };
    let mut finisher = Finisher::new(header.gfxip, code, sink, &spares);
    let outcome = match mode {
        Mode::InPieces(Resources { more_threads: 1.., .. }) => {
            forward::on_two_threads(&read_tokens, &mut finisher)
        }
        _ => read_tokens(&mut finisher),
    };
    let outcome = Outcome { lines_skipped: finisher.stitcher.lines_skipped, ..outcome };
    finisher.error.map_or(Ok(outcome), Err)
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
