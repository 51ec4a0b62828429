//! The part of a wave that the scope selects.

use std::ops::Range;

use crate::Span;

/// Full iterations of one loop that follow each other.
#[derive(Debug, Clone)]
pub(crate) struct Run {
    pub loop_id: usize,
    pub span: Span,
    pub records: Range<u32>,
}

/// The chosen part of a wave, as the matrix pipe's model needs it.
#[derive(Debug)]
pub(crate) struct Chosen {
    /// All of it in order, and whether each piece is in the focus.
    pub pieces: Vec<(Span, bool)>,
    pub runs: Vec<Run>,
    /// Its iterations that were sampled.
    pub lots: Vec<u64>,
    /// Its iterations of the focus, and their cycles.
    pub iterations: (u64, u64),
}
