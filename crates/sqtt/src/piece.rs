//! What [`decode_in_pieces`](crate::decode_in_pieces) takes and gives.

use std::ops::ControlFlow;
use std::sync::Arc;

use att_model::{BlockStore, Instruction, Pc, Record, StateSpan};

/// A record, or a piece of the long wave that is the next [`Record::Wave`]. That holds the rest of both lists.
#[derive(Debug)]
pub enum Piece<'a> {
    /// As [`decode_streaming`](crate::decode_streaming) gives it.
    Record(Record<'a>),
    /// The wave's next instructions, and the PCs that their `code` indexes.
    Instructions(&'a mut [Instruction], &'a [Pc]),
    /// The wave's next states.
    States(&'a [StateSpan]),
}

/// Takes the pieces in order. `Break` ends the decoding early.
pub type PieceSink<'a> = dyn FnMut(Piece<'_>) -> ControlFlow<()> + 'a;

/// What a decoding in pieces may use.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    /// Keeps the long waves that have not ended yet.
    pub store: &'a Arc<BlockStore>,
    /// Packing takes time, so it begins only once the open waves together have more instructions than this.
    pub most_unpacked: usize,
    /// How many threads it may start. The first builds the waves, while the caller's stitches them and runs the sink.
    /// A second finds the tokens.
    pub more_threads: usize,
    /// Without, a wave's timeline means nothing, but that it tells whether the wave is blank.
    pub with_states: bool,
    /// Is told now and then how many bytes of the trace are not needed any more.
    pub on_progress: &'a (dyn Fn(usize) + Sync),
}
