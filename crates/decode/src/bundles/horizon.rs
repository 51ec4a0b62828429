//! Guesses a time before which no further wave of a dispatch begins.
//!
//! Waves come as they end, and AMD's library does not say which are still running. The guess is that
//! none of those began before all of the latest [`GROUP`].

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

/// A few times the waves that a compute unit holds at once.
const GROUP: usize = 128;

/// The guess of each engine.
pub(super) struct Horizon(Vec<AtomicI64>);

/// Follows the waves of one engine. Once dropped, it holds the others back no more.
pub(super) struct EngineHorizon<'a> {
    horizon: &'a Horizon,
    position: usize,
    /// The waves of the group at hand, and their earliest begin.
    waves: usize,
    earliest: i64,
}

impl Horizon {
    pub fn new(engines: usize) -> Self {
        Self((0..engines).map(|_| AtomicI64::new(i64::MIN)).collect())
    }

    pub fn engine(&self, position: usize) -> EngineHorizon<'_> {
        EngineHorizon { horizon: self, position, waves: 0, earliest: i64::MAX }
    }
}

impl EngineHorizon<'_> {
    /// Notes a wave's begin. Now and then, returns a new guess for the whole dispatch.
    pub fn note(&mut self, begin: i64) -> Option<i64> {
        (self.waves, self.earliest) = ((self.waves + 1) % GROUP, self.earliest.min(begin));
        if self.waves > 0 {
            return None;
        }
        let engines = &self.horizon.0;
        engines[self.position].store(std::mem::replace(&mut self.earliest, i64::MAX), SeqCst);
        engines.iter().map(|guess| guess.load(SeqCst)).min().filter(|&guess| guess > i64::MIN)
    }
}

impl Drop for EngineHorizon<'_> {
    fn drop(&mut self) {
        self.horizon.0[self.position].store(i64::MAX, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engine_that_is_furthest_behind_sets_the_horizon() {
        let group = |engine: &mut EngineHorizon<'_>, first: i64| -> Vec<i64> {
            (first..first + GROUP as i64).rev().filter_map(|begin| engine.note(begin)).collect()
        };
        let horizon = Horizon::new(2);
        let (mut one, mut other) = (horizon.engine(0), horizon.engine(1));
        assert!(group(&mut one, 500).is_empty());
        assert_eq!(group(&mut other, 100), [100]);
        assert_eq!(group(&mut other, 900), [500]);
        drop(one);
        assert_eq!(group(&mut other, 2000), [2000]);
    }
}
