//! How the decoding of one trace ended, whichever decoder did it.

use att_model::CodeObjectLoad;

/// Why a decoder gave up on a trace. The records before that stand.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// There are no bytes, or only a header.
    Empty,
    /// There are only zeros, a header apart.
    AllZeros,
    /// It refused the bytes, for this reason.
    Refused(String),
    /// AMD's library ended its process in this way.
    Crashed(String),
}

/// What a decoder says of a trace, its records apart.
#[derive(Debug, Clone, Default)]
pub struct Outcome {
    /// Why it gave up, if it did.
    pub failure: Option<Failure>,
    /// Lines of code that it passed over to regain step, if it counts them.
    pub lines_skipped: Option<u64>,
    /// Bit patterns that are no token, if it counts them.
    pub unknown_tokens: u64,
    /// The trace's length without its trailing zeros.
    pub used_bytes: usize,
    /// The code objects that the trace announces, if it lists them.
    pub loads: Option<Vec<CodeObjectLoad>>,
}
