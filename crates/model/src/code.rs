//! Program counters and the code table.

use serde::{Deserialize, Serialize};

/// A place in GPU code: an ELF virtual address, or an absolute address if `code_object` is 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Pc {
    /// The SDK's id of the code object.
    pub code_object: u64,
    /// The address.
    pub address: u64,
}

impl Pc {
    /// No PC.
    pub const NULL: Self = Self { code_object: 0, address: 0 };

    /// A PC in that code object.
    pub const fn new(code_object: u64, address: u64) -> Self {
        Self { code_object, address }
    }
}

/// Which line of code an instruction ran: an index into [`CodeTable::rows`] or, straight from a
/// decoder, into the PCs that came with the wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodeIndex(pub u32);

impl CodeIndex {
    /// The instruction has no PC.
    pub const NONE: Self = Self(u32::MAX);

    /// The index, unless the instruction has no PC.
    #[inline]
    pub fn get(self) -> Option<usize> {
        (self != Self::NONE).then_some(self.0 as usize)
    }
}

/// One line of the listing: an instruction, or the label that opens a function.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CodeRow {
    /// The id that a bundle's wave files use for this row. It need not equal the row's index.
    pub id: u32,
    /// Where it is. A label has its first instruction's PC.
    pub pc: Pc,
    /// The disassembly, or `; <mangled name>` for a label.
    pub text: String,
    /// `path:line` of each inline frame, innermost first, joined by ` -> `; for a label, the
    /// demangled name. Empty if unknown.
    pub source: String,
}

/// One frame of a row's source position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceFrame<'a> {
    /// The file, as the compiler named it.
    pub path: &'a str,
    /// The line, unless the compiler gave none.
    pub line: Option<u32>,
}

impl CodeRow {
    /// Whether this row names a function instead of an instruction.
    pub fn is_label(&self) -> bool {
        self.text.starts_with(';')
    }

    /// The first word of the text.
    pub fn mnemonic(&self) -> &str {
        self.text.split_ascii_whitespace().next().unwrap_or_default()
    }

    /// The inline frames, innermost first; the last is in the kernel itself.
    pub fn frames(&self) -> impl Iterator<Item = SourceFrame<'_>> {
        let comment = if self.is_label() { "" } else { self.source.as_str() };
        comment.split(" -> ").filter(|frame| !frame.is_empty()).map(|frame| {
            let (path, line) = frame.rsplit_once(':').unwrap_or((frame, ""));
            SourceFrame { path, line: line.parse().ok().filter(|&line| line != 0) }
        })
    }
}

/// The code of one dispatch. Rows are only ever appended.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CodeTable {
    /// The rows, in the order in which their functions were first met.
    pub rows: Vec<CodeRow>,
}

impl CodeTable {
    /// The row that an instruction ran, if it has a PC.
    #[inline]
    pub fn row(&self, index: CodeIndex) -> Option<&CodeRow> {
        self.rows.get(index.0 as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_keep_colons_in_paths_and_know_a_missing_line() {
        let row =
            CodeRow { text: "s_nop 0".into(), source: "/a:b/x.h:? -> k.hip:12".into(), ..CodeRow::default() };
        let expected =
            [SourceFrame { path: "/a:b/x.h", line: None }, SourceFrame { path: "k.hip", line: Some(12) }];
        assert_eq!(row.frames().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_label_has_no_frames() {
        let row = CodeRow { text: "; _Z1kv".into(), source: "ns::k()".into(), ..CodeRow::default() };
        assert_eq!(row.frames().count(), 0);
    }
}
