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
    pub state: WaveState,
    pub since: i64,
}

impl OpenState {
    pub fn new(begin: i64) -> Self {
        Self { state: WaveState::IDLE, since: begin }
    }

    /// Changes the state. Time never runs backwards: an earlier change only renames the open state.
    #[inline]
    pub fn enter(&mut self, timeline: &mut Vec<StateSpan>, state: WaveState, time: i64) {
        if time > self.since {
            let duration = (time - self.since) as i32;
            match timeline.last_mut() {
                Some(last) if last.state == self.state => {
                    last.duration = last.duration.wrapping_add(duration)
                }
                _ => timeline.push(StateSpan { state: self.state, duration }),
            }
            self.since = time;
        }
        self.state = state;
    }
}
