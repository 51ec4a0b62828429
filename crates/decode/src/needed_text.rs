//! The text of the instructions that a process's data needs, for a capture to keep.

use std::path::Path;

use att_model::{DispatchInfo, Result};
use att_rocm::{CodeFault, CodeReader, KeptText, ProcessCode};

use crate::decoder::{follow_waves, is_of_newer_chip};
use crate::placement::Placement;
use crate::{RawCapture, RawDispatch, RawProcess, SampledCode};

/// Code that may lie behind an unexplained address is disassembled whole, if there is no more than this.
const MOST_UNPLACED_BYTES: u64 = 2 << 20;

/// Has the folder of a process that has just run here keep the text for its traces and its samples.
pub fn keep_text(process_folder: &Path) -> Result<()> {
    for process in RawCapture::find(process_folder)?.taken_here().processes {
        process.needed_text()?.add_to(&process.text_file())?;
    }
    let sampled = SampledCode::read(process_folder)?;
    sampled.text(true)?.add_to(&sampled.text_file())
}

/// All that is needed to read again those dispatches, which were decoded with `code`.
pub(crate) fn text_after_decoding(code: &ProcessCode, dispatches: Vec<&DispatchInfo>) -> Result<KeptText> {
    code.read_around()?;
    let mut text = code.text();
    text.dispatches.extend(dispatches.iter().map(|info| (info.gpu.handle, info.launch.dispatch_id)));
    Ok(text)
}

impl RawProcess {
    /// The text for the traces that lack theirs. It takes a pass over them, and its files must be unpacked.
    pub fn needed_text(&self) -> Result<KeptText> {
        let (code, mut whole) = (self.code(), Vec::new());
        for dispatch in &self.dispatches {
            let has_text = code.kept_text().is_ok_and(|kept| dispatch.has_text_in(kept));
            if !has_text && self.read_code_of(dispatch, &code)? {
                whole.push(&dispatch.info);
            }
        }
        text_after_decoding(&code, whole)
    }

    /// Follows the dispatch's waves through `code`. Says whether that reached all that they ran.
    fn read_code_of(&self, dispatch: &RawDispatch, code: &ProcessCode) -> Result<bool> {
        let placement = Placement::new(&self.loads, dispatch);
        let (place, mut faults) = (|pc| placement.place(pc, code), Vec::new());
        for file in dispatch.mappings() {
            let trace = dispatch.trace_in(&file);
            if is_of_newer_chip(trace) {
                return Ok(false);
            }
            let mut reader = CodeReader::new(code, att_sqtt::identify(trace).map(|it| it.gfxip), &place);
            follow_waves(trace, &mut reader, |_| {})?;
            for fault in reader.faults {
                match fault {
                    CodeFault::NoDisassembler(error) => return Err(error),
                    other => faults.push(other),
                }
            }
        }
        let is_unplaced = faults.iter().any(|fault| matches!(fault, CodeFault::Unplaced(_)));
        let lacks_file = faults.iter().any(|it| matches!(it, CodeFault::Missing(_) | CodeFault::Unusable(_)));
        Ok((!is_unplaced || self.read_unplaced_code(dispatch, code)?) && !lacks_file)
    }

    /// The reader may know a load address that the capture does not. Says whether there was room for all.
    fn read_unplaced_code(&self, dispatch: &RawDispatch, code: &ProcessCode) -> Result<bool> {
        let mut ranges = Vec::new();
        for id in self.without_address(dispatch) {
            ranges.extend(code.object(id).into_iter().flat_map(|it| it.code_ranges()).map(|it| (id, it)));
        }
        if ranges.iter().map(|(_, range)| range.end - range.start).sum::<u64>() > MOST_UNPLACED_BYTES {
            return Ok(false);
        }
        ranges.into_iter().try_for_each(|(id, range)| code.read_range(id, range))?;
        Ok(true)
    }
}
