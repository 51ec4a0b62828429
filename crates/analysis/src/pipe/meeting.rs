//! One meeting of a workgroup at a barrier: which wave came last, and what made it late.
//!
//! What a late wave did last says little. What counts is where it lost time since the barrier before, so its
//! cycles since then are compared, class by class, with the mean of the other waves.

use std::cmp::Reverse;

use super::held_wave::HeldWave;
use crate::class::Cycles;
use crate::timeline::Charge;
use crate::{Class, Span};

#[derive(Debug)]
pub(super) struct Meeting {
    /// The wave that came last, by its place in the workgroup.
    pub late: usize,
    /// From the barrier before to its arrival.
    pub approach: Span,
    /// Whether it falls into the chosen cycles of one of its waves.
    pub is_chosen: bool,
    /// Among its slices, the first of the approach, or one just before.
    first_slice: usize,
    /// For each class, the share of the late wave's cycles that the others did not spend.
    excess_shares: [f32; Class::ALL.len()],
    /// Those cycles in all.
    excess: f32,
}

/// The meetings of a workgroup. Of the chosen ones, adds each late wave's excess cycles to `excess`, by class.
pub(super) fn meetings(waves: &[HeldWave], excess: &mut Cycles) -> Vec<Meeting> {
    let mut positions = vec![0; waves.len()];
    (0..).map_while(|number| Meeting::new(waves, number, &mut positions, excess)).collect()
}

impl Meeting {
    /// `positions` remembers how far each wave's slices have been read.
    fn new(
        waves: &[HeldWave],
        number: usize,
        positions: &mut [usize],
        excess_sums: &mut Cycles,
    ) -> Option<Self> {
        let approaches =
            || waves.iter().enumerate().filter_map(|(index, wave)| Some((index, wave.approach(number)?)));
        let (late, approach) =
            approaches().max_by_key(|&(index, approach)| (approach.end, Reverse(index)))?;
        let first_slice = positions[late];
        let (mut own, mut others) = (Cycles::default(), Cycles::default());
        for (index, approach) in approaches() {
            let sums = if index == late { &mut own } else { &mut others };
            waves[index].slices.add_by_class(&mut positions[index], approach, sums);
        }
        let is_chosen = approaches().any(|(index, approach)| {
            waves[index].selected.as_ref().is_some_and(|part| part.span().contains(approach.end))
        });
        let mut meeting =
            Self { late, approach, is_chosen, first_slice, excess_shares: Default::default(), excess: 0.0 };
        let other_waves = approaches().count() as u64 - 1;
        for (class, cycles) in own.iter().filter(|_| other_waves > 0) {
            let excess = cycles.saturating_sub(others[class] / other_waves);
            meeting.excess_shares[class as usize] = excess as f32 / cycles as f32;
            meeting.excess += excess as f32;
            excess_sums[class] += if is_chosen { excess } else { 0 };
        }
        Some(meeting)
    }

    /// Divides `cycles` of waiting among the late wave's instructions, in proportion to its excess there.
    /// With no excess, as when it merely began later, nothing is given. A part may be of no cycles.
    #[inline(always)]
    pub fn share_out(&self, late: &HeldWave, cycles: u64, mut give: impl FnMut(u64, Charge)) {
        if self.excess == 0.0 || cycles == 0 {
            return;
        }
        // Floats convert slowly, so the running sum has a fixed point, as far left as `cycles` leaves room for.
        let fraction_bits = cycles.leading_zeros().saturating_sub(2);
        let scale = (cycles << fraction_bits) as f64 / f64::from(self.excess);
        let rates = self.excess_shares.map(|share| (f64::from(share) * scale) as i64 as u64);
        // Starting from a half rounds each running sum to the nearest cycle.
        let (mut due, mut given) = (1 << fraction_bits >> 1, 0);
        late.slices.resume(&mut { self.first_slice }, self.approach, |_, length, charge| {
            due += length * rates[charge.class_number()];
            let until = (due >> fraction_bits).min(cycles);
            give(until - given, charge);
            given = until;
        });
    }
}
