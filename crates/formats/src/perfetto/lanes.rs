//! Spreads overlapping slices over sibling tracks.
//!
//! Slices on one Perfetto track must nest, but those of a row may overlap freely. Perfetto shows
//! siblings of one name as a single row, so each slice keeps its true length.

/// How many lanes are reused. Real traces need a few; the bound keeps a crafted one linear.
const REUSED: usize = 64;

/// The lanes of one row: each one's track, and when its last slice ends.
#[derive(Debug, Default)]
pub struct Lanes(Vec<(u64, i64)>);

impl Lanes {
    /// The first track that is free at `begin`, which is then taken until `end`.
    pub fn take(&mut self, begin: i64, end: i64) -> Option<u64> {
        let (track, busy_until) = self.0.iter_mut().find(|(_, busy_until)| *busy_until <= begin)?;
        *busy_until = end;
        Some(*track)
    }

    pub fn first(&self) -> Option<u64> {
        self.0.first().map(|&(track, _)| track)
    }

    /// Adds a track that is taken until `end`.
    pub fn add(&mut self, track: u64, end: i64) {
        if self.0.len() < REUSED {
            self.0.push((track, end));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn touching_slices_share_a_lane_and_overlapping_ones_do_not() {
        let mut lanes = Lanes::default();
        lanes.add(1, 0);
        assert_eq!([lanes.take(0, 10), lanes.take(10, 20), lanes.take(15, 30)], [Some(1), Some(1), None]);
        lanes.add(2, 30);
        assert_eq!([lanes.take(20, 40), lanes.take(30, 31), lanes.take(5, 6)], [Some(1), Some(2), None]);
    }
}
