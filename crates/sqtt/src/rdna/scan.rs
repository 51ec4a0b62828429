//! Finds, dates and orders the tokens. That needs nothing of the waves, so it can run ahead on a thread of its own.

use std::ops::ControlFlow::Continue;

use att_model::{RELAY_BATCH, Realtime};

use super::layout::Kind;
use super::reorder::{ReorderBuffer, Token};
use super::token::Tokens;
use crate::ahead::{self, Filled};
use crate::bits::Bits;
use crate::delivery::Flow;

/// The clock wraps here, after 18 years at 2 GHz, so that no sum of times can overflow.
const CLOCK_MASK: i64 = (1 << 60) - 1;
/// The tokens and notes of a batch. They stay in the cache until they are applied.
const BATCH: usize = 2048;

/// What comes after some tokens.
#[derive(Debug, Clone, Copy)]
pub(super) enum Note {
    /// The trace is read up to this offset.
    Reached(usize),
    PacketsLost,
    /// A reading of the constant-rate clock, and whether it merges with others.
    Realtime(Realtime, bool),
    End {
        was_cut: bool,
    },
}

/// Takes tokens in the order of their times.
type Apply<'a> = dyn FnMut(&[Token], Note) -> Flow + 'a;

/// Each note with the number of tokens that come before it.
#[derive(Debug, Default)]
struct Batch {
    tokens: Vec<Token>,
    notes: Vec<(usize, Note)>,
}

/// Gives all tokens to `apply`, until that breaks.
pub(super) fn scan<const GFXIP: u8>(
    tokens: Tokens<'_, GFXIP>,
    on_own_thread: bool,
    apply: &mut Apply<'_>,
) -> Flow {
    let own_tokens = tokens.clone();
    let scan_ahead = |filled: &mut Filled<'_, Batch>| {
        let mut batch = Batch::default();
        read(own_tokens, &mut |tokens, note| {
            batch.tokens.extend_from_slice(tokens);
            batch.notes.push((tokens.len(), note));
            if batch.tokens.len() + batch.notes.len() >= BATCH || matches!(note, Note::End { .. }) {
                filled(&mut batch)?;
                batch.tokens.clear();
                batch.notes.clear();
            }
            Continue(())
        })
    };
    let apply_batch = &mut |batch: &mut Batch| {
        let mut rest = &batch.tokens[..];
        let mut notes = batch.notes.iter();
        notes.try_for_each(|&(count, note)| apply(rest.split_off(..count).expect("the note's tokens"), note))
    };
    let flow = on_own_thread.then(|| ahead::on_own_thread(scan_ahead, RELAY_BATCH / 8, apply_batch));
    flow.flatten().unwrap_or_else(|| read(tokens, apply))
}

/// Each round reads one token of any type and then short ones in bulk, and gives those that are in order.
fn read<const GFXIP: u8>(mut tokens: Tokens<'_, GFXIP>, apply: &mut Apply<'_>) -> Flow {
    let (mut buffer, mut in_tail) = (ReorderBuffer::new(), false);
    let mut give = |count: usize, buffer: &mut ReorderBuffer<GFXIP>, note| {
        apply(&buffer.tokens[..count], note)?;
        buffer.remove_first(count);
        Continue(())
    };
    while let Some(token) = tokens.next() {
        // For the same results as AMD's decoder, the buffer is emptied on entering the tail, and
        // within it whenever it holds two different times.
        if !in_tail && tokens.in_tail() {
            in_tail = true;
            give(buffer.len, &mut buffer, Note::Reached(tokens.offset()))?;
        }
        match token.kind {
            Kind::Time => {}
            Kind::Timestamp => {
                let note;
                (tokens.clock, note) = timestamp::<GFXIP>(token, in_tail);
                note.map_or(Continue(()), |note| give(0, &mut buffer, note))?;
            }
            _ => buffer.push(token),
        }
        tokens.read_ahead(&mut buffer);
        let in_order = buffer.in_order();
        let count = if in_tail && in_order > 0 { buffer.len } else { in_order };
        give(count, &mut buffer, Note::Reached(tokens.offset()))?;
    }
    // Unless it ends on buffered tokens, AMD's decoder reads one more: an inert one at time 0.
    if GFXIP == 12 || in_tail && buffer.len == 0 {
        buffer.push(Token { kind: Kind::Inert, word: 0, time: 0 });
    }
    give(buffer.len, &mut buffer, Note::End { was_cut: tokens.was_cut() })
}

/// A TIMESTAMP either advances the shader clock, maybe over lost packets, or reads the constant-rate one.
/// Returns the shader clock after it.
fn timestamp<const GFXIP: u8>(Token { word, time, .. }: Token, in_tail: bool) -> (i64, Option<Note>) {
    let (value, is_realtime, is_loss) = match GFXIP {
        // gfx10 has a bit for each of the two meanings.
        10 if word.flag(14) == word.flag(15) => return (time, None),
        10 => (word.field(16..=63), word.flag(15), false),
        11 => (word.field(12..=47), word.flag(9), word.flag(8)),
        _ => (word.field(12..=63), word.flag(7), word.flag(8)),
    };
    if !is_realtime {
        return ((time + value as i64) & CLOCK_MASK, is_loss.then_some(Note::PacketsLost));
    }
    // As in AMD's decoder.
    let merges = if GFXIP == 12 { !in_tail } else { in_tail };
    let reading = Realtime { shader_clock: time, realtime_clock: value };
    (time, (!is_loss && value != 0).then_some(Note::Realtime(reading, merges)))
}
