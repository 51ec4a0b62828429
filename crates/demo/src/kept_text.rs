//! The kernels' listings in the form in which a capture keeps its text, so that the demo needs no disassembler.

use std::path::Path;

use att_model::Result;
use att_rocm::{CodeObject, KeptText};

use crate::journal::{self, AGENT, Traced};
use crate::program;

/// The compiler pads a kernel with this, and the decoder looks one instruction past the end.
const PADDING: ([u8; 4], &str) = ([0, 0, 0x80, 0xBF], "s_nop 0");
const END_BYTES: u64 = 4;

/// The text of those kernels, whose code objects lie in `folder`.
pub fn of(traced: &[Traced<'_>], folder: &Path) -> Result<KeptText> {
    let mut kept = KeptText::default();
    for &(kernel, dispatch_id) in traced {
        let object = CodeObject::open(&folder.join(journal::code_object_file(kernel)), None)?;
        let lines = program::lines(kernel.listing);
        for (position, &(address, text)) in lines.iter().enumerate() {
            let size = lines.get(position + 1).map_or(END_BYTES, |(next, _)| next - address);
            let code = object.code_at(address).expect("the listing is of this code object");
            kept.insert(object.chip(), &code[..size as usize], text);
        }
        kept.insert(object.chip(), &PADDING.0, PADDING.1);
        kept.dispatches.insert((AGENT, dispatch_id));
    }
    Ok(kept)
}
