//! What every part of the report is made from.

use att_model::{Chip, CodeIndex, CodeRow, SourceFrame, Trace};

use crate::isa::{Op, matrix};
use crate::measure::Tally;
use crate::{Address, Model, Site, SourceLine};

/// Paths of code that comes with a toolchain, which the kernel's author would not edit.
const TOOLCHAIN_PATHS: [&str; 6] =
    ["/include/hip/", "/include/c++/", "/lib/clang/", "/usr/include/", "/triton/language/", "/device-libs/"];

/// All that is known once the waves are read.
pub(crate) struct Facts<'a> {
    pub model: &'a Model,
    pub trace: &'a Trace,
    pub tally: &'a Tally,
    /// As named, or as an opcode betrays it.
    pub gfx_target: Option<String>,
}

impl<'a> Facts<'a> {
    pub fn new(model: &'a Model, trace: &'a Trace, tally: &'a Tally) -> Self {
        let named = model.program.gfx_target.clone().or_else(|| trace.info.gpu.gfx_target.clone());
        // Not every bundle names its chip, but some matrix opcodes exist on only one.
        let by_opcode = || trace.code.rows.iter().find_map(|row| matrix::only_on(row.mnemonic()));
        Self { model, trace, tally, gfx_target: named.or_else(|| by_opcode().map(str::to_owned)) }
    }

    pub fn chip(&self) -> Option<Chip> {
        Chip::named(self.gfx_target.as_deref()?)
    }

    pub fn op(&self, site: &Site) -> Op {
        self.model.program.op(CodeIndex(site.row))
    }

    pub(super) fn site(&self, row: usize) -> Site {
        let code = &self.trace.code.rows[row];
        let source = own_source_line(code);
        let (pc, code_object) = (Address(code.pc.address), code.pc.code_object);
        Site { row: row as u32, pc, code_object, text: code.text.clone(), source }
    }

    /// The rows that the chosen waves ran, with their hits.
    pub(super) fn executed(&self) -> impl Iterator<Item = (CodeIndex, &CodeRow, u64)> {
        let hits = self.tally.hits.iter().filter(|&(_, &hits)| hits > 0);
        hits.filter_map(|(code, &hits)| Some((code, self.trace.code.row(code)?, hits)))
    }
}

/// An instruction's innermost line outside the toolchain's own headers, or else its innermost.
pub(crate) fn own_source_line(code: &CodeRow) -> Option<SourceLine> {
    let own = |frame: &SourceFrame<'_>| !TOOLCHAIN_PATHS.iter().any(|path| frame.path.contains(path));
    code.frames().filter(own).find_map(source_line).or_else(|| code.frames().find_map(source_line))
}

pub(super) fn source_line(frame: SourceFrame<'_>) -> Option<SourceLine> {
    Some(SourceLine { line: frame.line?, path: frame.path.to_owned() })
}

pub(super) fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
