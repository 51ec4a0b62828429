//! Tokens on their way from the reader to the waves.
//!
//! On gfx10 and gfx11 a WAVE_READY token comes one cycle late, so it overtakes the tokens of its
//! cycle. Those are therefore held until a later one has been read.

use super::layout::Kind;

/// Fits the first-level cache. No cycle of a real trace has half as many tokens.
const CAPACITY: usize = 256;

#[derive(Debug, Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    /// Its bits, and whatever follows them. gfx12's NEW_PC, of 72 bits, lacks its first byte.
    pub word: u64,
    pub time: i64,
}

pub(super) struct ReorderBuffer<const GFXIP: u8> {
    pub tokens: [Token; CAPACITY],
    pub len: usize,
}

impl<const GFXIP: u8> ReorderBuffer<GFXIP> {
    pub fn new() -> Self {
        Self { tokens: [Token { kind: Kind::Nop, word: 0, time: 0 }; CAPACITY], len: 0 }
    }

    pub fn push(&mut self, token: Token) {
        Self::put(&mut self.tokens, self.len, token);
        self.len += 1;
    }

    /// Puts a token after the first `len`, or where its time belongs among them.
    #[inline]
    pub fn put(tokens: &mut [Token], mut len: usize, mut token: Token) {
        if GFXIP < 12 && token.kind == Kind::Ready {
            token.time -= 1;
            while len > 0 && tokens[len - 1].time > token.time {
                tokens[len] = tokens[len - 1];
                len -= 1;
            }
        }
        tokens[len] = token;
    }

    /// How many tokens no other can overtake any more: all but those of the latest cycle.
    pub fn in_order(&self) -> usize {
        let tokens = &self.tokens[..self.len];
        let latest = tokens.iter().rev().take_while(|token| token.time == tokens[self.len - 1].time);
        // The bound leaves room to read on, even in a crafted trace whose clock stands still.
        self.len - if GFXIP == 12 { 0 } else { latest.take(CAPACITY / 2).count() }
    }

    pub fn remove_first(&mut self, count: usize) {
        self.tokens.copy_within(count..self.len, 0);
        self.len -= count;
    }
}
