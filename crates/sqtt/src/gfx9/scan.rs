//! Finds and dates the tokens. That needs nothing of the waves, so it can run ahead on a thread of its own.

use att_model::{RELAY_BATCH, Spares, relay};

use super::clock::TimeResets;
use super::token::{BulkToken, Token, Tokens};

/// The tokens of a batch. They stay in the cache until they are applied.
const TOKENS: usize = 2048;

/// One token of any type, and then in bulk the ISSUE and INST tokens that follow it, which are nearly all of a trace.
#[derive(Debug)]
pub(super) struct Round {
    /// With its time. `None` if it only set the clock.
    pub token: Option<(i64, Token)>,
    /// The offset at which it ends, and the bulk begins.
    pub token_end: usize,
    /// Its part of [`Batch::bulk`].
    pub bulk: std::ops::Range<usize>,
}

/// Rounds that follow each other.
#[derive(Debug, Default)]
pub(super) struct Batch {
    pub rounds: Vec<Round>,
    pub bulk: Vec<BulkToken>,
    /// The last token reached past the end.
    pub was_cut: bool,
}

#[derive(Debug)]
struct Scanner<'a> {
    tokens: Tokens<'a>,
    time: i64,
    resets: TimeResets,
}

impl<'a> Scanner<'a> {
    fn new(tokens: Tokens<'a>) -> Self {
        Self { tokens, time: 0, resets: TimeResets::default() }
    }

    /// Returns whether any token was left.
    fn fill(&mut self, batch: &mut Batch) -> bool {
        batch.rounds.clear();
        batch.bulk.resize(TOKENS, BulkToken::default());
        let mut filled = 0;
        while batch.rounds.len() < TOKENS
            && let Some(block) = batch.bulk[filled..].first_chunk_mut()
            && let Some(token) = self.tokens.next()
        {
            let token_end = self.tokens.position;
            let token = self.date(token);
            let bulk = filled..filled + self.tokens.read_ahead(&mut self.time, block).len();
            filled = bulk.end;
            batch.rounds.push(Round { token, token_end, bulk });
        }
        batch.was_cut = self.tokens.was_cut();
        !batch.rounds.is_empty()
    }

    fn date(&mut self, token: Token) -> Option<(i64, Token)> {
        // The timestamp that dates a reset is read ahead of its turn, and must not count twice.
        if self.tokens.position == self.resets.used_until {
            return None;
        }
        self.time += token.delta();
        if token.is_time_reset() {
            self.time = self.resets.resolve(self.time, self.tokens.clone());
            return None;
        }
        Some((self.time, token))
    }
}

/// Gives all batches to `apply`, until that fails.
pub(super) fn scan<E>(
    tokens: Tokens<'_>,
    on_own_thread: bool,
    mut apply: impl FnMut(&Batch) -> Result<(), E>,
) -> Result<(), E> {
    let spares = &Spares::<Batch>::default();
    std::thread::scope(|scope| {
        let ((mut sender, batches), mut scanner) = (relay(), Scanner::new(tokens.clone()));
        let scan_ahead = move || {
            let mut batch = spares.take();
            while scanner.fill(&mut batch) && sender.send(batch, RELAY_BATCH / 8).is_continue() {
                batch = spares.take();
            }
        };
        if on_own_thread && std::thread::Builder::new().spawn_scoped(scope, scan_ahead).is_ok() {
            for batch in batches {
                apply(&batch)?;
                spares.give_back(batch);
            }
        } else {
            let (mut scanner, mut batch) = (Scanner::new(tokens), Batch::default());
            while scanner.fill(&mut batch) {
                apply(&batch)?;
            }
        }
        Ok(())
    })
}
