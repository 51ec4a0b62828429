//! A wave's states over time.

use att_model::{StateSpan, WaveState};

/// Stalls are kept in 24 bits.
#[inline]
pub(crate) fn stall(cycles: i64) -> u32 {
    cycles as u32 & 0xFF_FFFF
}

/// The state that a wave is in, which its timeline does not show yet.
#[derive(Debug)]
pub(crate) struct OpenState {
    pub current: WaveState,
    /// Where the timeline ends.
    start: i64,
    /// The wave is known to have been in the state until this time.
    pub known_until: i64,
}

impl OpenState {
    pub fn new(state: WaveState, start: i64) -> Self {
        Self { current: state, start, known_until: start }
    }

    /// Changes the state. Time never runs backwards: an earlier change only renames what is not known yet.
    #[inline]
    pub fn enter(&mut self, timeline: &mut Vec<StateSpan>, state: WaveState, time: i64) {
        self.known_until = self.known_until.max(time);
        if state != self.current {
            self.flush(timeline);
            self.current = state;
        }
    }

    /// Adds what is known to the timeline.
    #[inline]
    pub fn flush(&mut self, timeline: &mut Vec<StateSpan>) {
        if self.known_until > self.start {
            let duration = (self.known_until - self.start) as i32;
            match timeline.last_mut() {
                Some(last) if last.state == self.current => {
                    last.duration = last.duration.wrapping_add(duration)
                }
                _ => timeline.push(StateSpan { state: self.current, duration }),
            }
            self.start = self.known_until;
        }
    }
}
