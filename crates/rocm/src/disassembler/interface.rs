//! What comgr and LLVM both offer.

/// No instruction has more bytes.
pub(crate) const LONGEST_INSTRUCTION: usize = 32;

/// A disassembler for one chip.
pub(crate) trait Disassembler: Send {
    /// The text, trimmed, and the size of the instruction that `code` starts with.
    fn instruction(&mut self, code: &[u8]) -> Option<(String, u32)>;
}
