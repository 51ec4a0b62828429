//! The two clocks of a gfx9 trace: the shader's across long gaps, and the constant-rate one.

use super::token::{ISSUE_CYCLES, TIMESTAMP, Tokens};
use crate::bits::{Bits, Halves};

/// The register through which the profiler writes readings of the constant-rate clock.
pub(crate) const USERDATA_3: u32 = 0xC343;
pub(crate) const OPCODE_FULL_READING: u32 = 5;
const OPCODE_SHORT_READING: u32 = 7;

/// A gap too long for a delta is a time reset, which a TIMESTAMP some tokens later dates.
#[derive(Debug, Default)]
pub(super) struct TimeResets {
    /// The hardware's clock at time 0.
    base: i64,
    /// Where the token ends that the last reset has used up.
    pub used_until: usize,
}

impl TimeResets {
    /// The true time of a reset whose deltas add up to `time`.
    pub fn resolve(&mut self, time: i64, mut ahead: Tokens<'_>) -> i64 {
        let Some(token) = ahead.find(|token| token.kind() == TIMESTAMP || token.is_time_reset()) else {
            return time;
        };
        self.used_until = ahead.position;
        if token.is_time_reset() {
            return time;
        }
        let stamp = token.0.field(16..=63) as i64;
        if self.base == 0 {
            self.base = stamp - time + ISSUE_CYCLES;
        }
        if stamp > self.base { (stamp - self.base) / ISSUE_CYCLES * ISSUE_CYCLES } else { time }
    }
}

/// Puts readings of the constant-rate clock together from the words of USERDATA_3.
#[derive(Debug, Default)]
pub(super) struct RealtimeWords {
    payload_left: u32,
    is_reading: bool,
    /// The low half as it was when the high half was read.
    earlier_low: u32,
    clock: Halves,
}

impl RealtimeWords {
    /// Takes a word, and returns the reading that it completes.
    pub fn write(&mut self, word: u32) -> Option<u64> {
        if self.payload_left == 0 {
            self.begin_packet(word);
            return None;
        }
        self.payload_left -= 1;
        match self.payload_left {
            _ if !self.is_reading => {}
            2 => self.earlier_low = word,
            1 => self.clock.high = word,
            0 => {
                self.clock.low = word;
                // The low half may have wrapped since the high half was read.
                self.clock.high = self.clock.high.wrapping_add(u32::from(word < self.earlier_low));
                return Some(self.clock.value());
            }
            _ => {}
        }
        None
    }

    fn begin_packet(&mut self, header: u32) {
        let usual_length = match header.dword(0..=7) {
            OPCODE_FULL_READING => 3,
            OPCODE_SHORT_READING => {
                self.earlier_low = self.clock.low;
                1
            }
            _ => 0,
        };
        self.is_reading = usual_length > 0;
        let stated_length = header.dword(12..=31);
        self.payload_left = if stated_length > 0 { stated_length } else { usual_length };
    }
}
