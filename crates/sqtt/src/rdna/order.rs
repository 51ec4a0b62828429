//! On gfx10 and gfx11 a WAVE_READY token comes one cycle late, so it overtakes the tokens of its cycle.

use super::token::{Kind, Token};
use crate::delivery::Flow;

/// Holds the tokens of one cycle until a later one has been read.
#[derive(Debug, Default)]
pub(super) struct Reorder {
    held: Vec<Token>,
    /// Their time.
    time: i64,
    in_tail: bool,
}

impl Reorder {
    #[inline]
    pub fn push(&mut self, mut token: Token, in_tail: bool, mut apply: impl FnMut(Token) -> Flow) -> Flow {
        token.time -= i64::from(token.kind == Kind::Ready);
        if in_tail {
            return self.push_in_tail(token, &mut apply);
        }
        if token.time < self.time {
            return apply(token);
        }
        if token.time > self.time {
            self.release(apply)?;
            self.time = token.time;
        }
        self.held.push(token);
        Flow::Continue(())
    }

    /// Near the end of the data, AMD's decoder lets go of all that it holds whenever times differ.
    #[cold]
    fn push_in_tail(&mut self, token: Token, apply: &mut dyn FnMut(Token) -> Flow) -> Flow {
        self.enter_tail(apply)?;
        match self.held.first() {
            Some(first) if token.time < first.time => self.held.insert(0, token),
            _ => self.held.push(token),
        }
        if self.held.iter().all(|held| held.time == token.time) {
            Flow::Continue(())
        } else {
            self.release(apply)
        }
    }

    pub fn enter_tail(&mut self, apply: &mut dyn FnMut(Token) -> Flow) -> Flow {
        if std::mem::replace(&mut self.in_tail, true) { Flow::Continue(()) } else { self.release(apply) }
    }

    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    #[inline]
    pub fn release(&mut self, apply: impl FnMut(Token) -> Flow) -> Flow {
        self.held.iter().copied().try_for_each(apply)?;
        self.held.clear();
        Flow::Continue(())
    }
}
