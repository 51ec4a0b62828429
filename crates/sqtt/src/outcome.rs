//! How a decoding went.

use std::fmt;

use att_model::CodeObjectLoad;

/// What [`decode`](crate::decode) found besides records.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Why the trace could not be read to its end. What lay before the fault has been delivered.
    pub failure: Option<Failure>,
    /// Lines of code that were passed over because no instruction of the wave fitted them.
    pub lines_skipped: u64,
    /// Bit patterns that are no token of this architecture: damage, or a newer chip.
    pub unknown_tokens: u64,
    /// The data ends inside a token. Whole RDNA captures often do.
    pub cut_token: bool,
    /// The trace's length without its trailing zeros.
    pub used_bytes: usize,
    /// The code objects that its markers announce, in their order.
    pub loads: Vec<CodeObjectLoad>,
}

/// Why and where a trace cannot be read. It prints as a clause whose subject, "it", is the trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Failure {
    /// Why.
    pub kind: FailureKind,
    /// The first byte of the header or token at fault.
    pub offset: usize,
}

/// Why a trace cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// It has no bytes, or ends before its first token.
    Empty,
    /// Every byte is zero.
    AllZeros,
    /// It does not begin with a trace's header.
    NotATrace,
    /// Its header names this format version, which is newer than gfx12's.
    UnsupportedVersion(u8),
    /// It has a token that no hardware writes.
    Damaged,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SUPPORTED: &str = "the built-in decoder reads gfx9, gfx10, gfx11 and gfx120x";
        match self.kind {
            FailureKind::Empty => out.write_str("it is empty, or ends before its first token"),
            FailureKind::AllZeros => out.write_str("it holds only zeros"),
            FailureKind::NotATrace => out.write_str("it does not begin with the header of a thread trace"),
            FailureKind::UnsupportedVersion(5) => write!(out, "it is a gfx1250 trace, and {SUPPORTED}"),
            FailureKind::UnsupportedVersion(version) => {
                write!(out, "its header names the unknown format version {version}, and {SUPPORTED}")
            }
            FailureKind::Damaged => write!(out, "it is damaged at byte {}", self.offset),
        }
    }
}

impl std::error::Error for Failure {}
