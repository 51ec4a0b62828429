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
    /// No state is added to a timeline of this length.
    most_states: usize,
}

impl OpenState {
    /// Of a wave that begins. If its states are not wanted, it gets only enough of them not to pass for blank.
    pub fn new(start: i64, is_wanted: bool) -> Self {
        let most_states = if is_wanted { usize::MAX } else { 3 };
        Self { current: WaveState::IDLE, start, known_until: start, most_states }
    }

    /// Changes the state. Time never runs backwards: an earlier change only renames what is not known yet.
    #[inline(always)]
    pub fn enter(&mut self, timeline: &mut Vec<StateSpan>, state: WaveState, time: i64) {
        self.known_until = self.known_until.max(time);
        if timeline.len() < self.most_states && state != self.current {
            self.flush(timeline);
        }
        self.current = state;
    }

    /// Adds a wait, whose end may lie before what is known. The wave runs from then on.
    #[inline(always)]
    pub fn wait(&mut self, timeline: &mut Vec<StateSpan>, start: i64, end: i64) {
        if timeline.len() < self.most_states {
            self.known_until = self.known_until.max(start);
            self.flush(timeline);
            timeline.push(StateSpan { state: WaveState::WAIT, duration: (end - start) as i32 });
        }
        (self.current, self.start, self.known_until) = (WaveState::EXEC, end, end);
    }

    /// Adds what is known to the timeline.
    #[inline(always)]
    pub fn flush(&mut self, timeline: &mut Vec<StateSpan>) {
        if self.known_until > self.start {
            let duration = (self.known_until - self.start) as i32;
            att_model::prefetch::for_writing(timeline, timeline.len());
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
