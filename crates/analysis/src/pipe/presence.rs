//! For how long any wave of a SIMD or a CU was in the focus.

use crate::Span;

/// The mean number of waves at once is `wave_cycles / cycles`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Overlap {
    pub wave_cycles: u64,
    /// Those in which there was at least one.
    pub cycles: u64,
}

impl Overlap {
    pub fn mean_waves(self) -> f64 {
        self.wave_cycles as f64 / self.cycles.max(1) as f64
    }
}

#[derive(Debug, Default)]
pub(super) struct Presence {
    pending: Vec<Span>,
    counted_until: Option<i64>,
}

impl Presence {
    pub fn add(&mut self, stays: &[Span]) {
        self.pending.extend(stays);
    }

    /// Counts the stays that began before `until`, all of which must have been added.
    pub fn advance(&mut self, until: i64, overlap: &mut Overlap) {
        self.pending.sort_unstable_by_key(|stay| stay.start);
        for stay in self.pending.drain(..self.pending.partition_point(|stay| stay.start < until)) {
            let counted_until = self.counted_until.unwrap_or(stay.start);
            overlap.wave_cycles += stay.cycles();
            overlap.cycles += Span::new(stay.start.max(counted_until), stay.end).cycles();
            self.counted_until = Some(counted_until.max(stay.end));
        }
    }
}
