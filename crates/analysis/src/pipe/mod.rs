//! What the waves of one CU did together: workgroups, and the matrix pipe of each SIMD.
//!
//! A wave is held until every wave that overlaps it has come. Then it is settled, a step of time after another, and dropped.

mod capabilities;
mod held_wave;
mod labels;
mod meeting;
mod presence;
mod settle;
mod simd;
mod workgroup;

use std::collections::BTreeMap;

use crate::Scope;
use crate::measure::Tally;
use crate::replay::Window;
pub(crate) use capabilities::Capabilities;
pub(crate) use held_wave::HeldWave;
pub(crate) use presence::Overlap;
use presence::Presence;
use simd::Simd;
pub(crate) use workgroup::Workgroups;
use workgroup::{LAUNCH_CYCLES, Workgroup};

/// The held waves of one CU.
#[derive(Debug, Default)]
pub(crate) struct ComputeUnit {
    ungrouped: Vec<HeldWave>,
    workgroups: Vec<Workgroup>,
    simds: BTreeMap<u8, Simd>,
    presence: Presence,
    pub waves_in_focus: u64,
    pub window: Window,
}

impl ComputeUnit {
    pub fn add(&mut self, wave: HeldWave, scope: &Scope) {
        let simd = wave.key.simd;
        self.simds.entry(simd).or_insert_with(|| Simd::new(simd, scope)).admit(&wave);
        self.presence.add(&wave.stays);
        self.waves_in_focus += u64::from(!wave.stays.is_empty());
        self.ungrouped.push(wave);
    }

    pub fn weight(&self) -> usize {
        let grouped = self.workgroups.iter().flat_map(|group| &group.waves);
        grouped.chain(&self.ungrouped).map(HeldWave::weight).sum()
    }

    /// Settles what it can, given that every wave which began before `horizon` has come; `None` means all.
    pub fn advance(&mut self, horizon: Option<i64>, tally: &mut Tally) {
        let until = horizon.map(|horizon| horizon.saturating_sub(LAUNCH_CYCLES));
        self.presence.advance(until.unwrap_or(i64::MAX), &mut tally.on_unit);
        for mut group in workgroup::form(&mut self.ungrouped, until, tally.capabilities) {
            tally.workgroups.add(&group);
            group.charge_barriers(&mut tally.barrier_delays);
            self.window.offer(group.waves.iter_mut().filter_map(|wave| wave.script.take()).collect());
            self.workgroups.push(group);
        }
        for simd in self.simds.values_mut() {
            simd.advance(until, &mut self.workgroups, tally);
        }
        self.workgroups.retain(|group| group.waves.iter().any(|wave| !wave.settled));
        if horizon.is_none() {
            tally.waves.simds += self.simds.len() as u64;
        }
    }
}
