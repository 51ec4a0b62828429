//! Infers workgroups: waves that begin together and meet at each of their barriers.

use std::cmp::Reverse;
use std::collections::VecDeque;

use att_model::WaveKey;

use super::capabilities::Capabilities;
use super::held_wave::HeldWave;
use super::meeting::{self, Meeting};
use crate::batches::{Batch, Batches};
use crate::class::Cycles;
use crate::measure::Ledger;
use crate::{Barriers, Delay, Span, WorkgroupMeans};

/// The waves of a workgroup begin within this many cycles.
pub(super) const LAUNCH_CYCLES: i64 = 256;
/// On gfx9 they leave a barrier within 4 cycles. Waves much further apart only happened to overlap.
const RELEASE_CYCLES: u64 = 32;
/// No CU holds more waves, so a damaged trace cannot make the search quadratic.
const MOST_WAVES: usize = 128;

/// A workgroup, or else waves without barriers that began together.
#[derive(Debug)]
pub(super) struct Workgroup {
    /// By name.
    pub waves: Vec<HeldWave>,
    /// One for each barrier. Empty unless all waves are traced.
    pub meetings: Vec<Meeting>,
    /// The cycles that the late waves spent and the others did not, over all meetings.
    excess: Cycles,
}

impl Workgroup {
    /// Charges the cycles that selected waves in the focus waited for a late one to what made it late.
    pub fn charge_barriers(&self, delays: &mut Ledger) {
        for (number, meeting) in self.meetings.iter().enumerate() {
            let waited = |wave: &HeldWave| {
                let stay = wave.barriers.get(number)?.span;
                wave.selected.as_ref()?.in_focus(Span::new(stay.start, stay.end.min(meeting.approach.end)))
            };
            let cycles = self.waves.iter().filter_map(waited).map(Span::cycles).sum();
            meeting.share_out(&self.waves[meeting.late], cycles, |cycles, charge| delays.add(charge, cycles));
        }
    }
}

/// Takes the workgroups whose first wave began before `until` out of `held`.
pub(super) fn form(
    held: &mut Vec<HeldWave>,
    until: Option<i64>,
    capabilities: Capabilities,
) -> Vec<Workgroup> {
    held.sort_by_key(|wave| (wave.life.start, wave.key));
    let mut waiting = VecDeque::from(std::mem::take(held));
    let mut groups = Vec::new();
    while let Some(first) = waiting.pop_front_if(|first| until.is_none_or(|until| first.life.start < until)) {
        let launch = first.life.start..=first.life.start + LAUNCH_CYCLES;
        let (mut waves, mut index) = (vec![first], 0);
        while index + waves.len() < MOST_WAVES
            && let Some(other) = waiting.get(index).filter(|other| launch.contains(&other.life.start))
        {
            if meet(&waves[0], other, capabilities) {
                waves.extend(waiting.remove(index))
            } else {
                index += 1
            }
        }
        waves.sort_by_key(|wave| wave.key);
        let mut excess = Cycles::default();
        let meetings =
            if capabilities.whole_workgroups { meeting::meetings(&waves, &mut excess) } else { Vec::new() };
        groups.push(Workgroup { waves, meetings, excess });
    }
    *held = waiting.into();
    groups
}

/// Barriers are matched by their number, not their PC: alternating waves meet at different instructions.
fn meet(a: &HeldWave, b: &HeldWave, capabilities: Capabilities) -> bool {
    let lost_at = a.lost_at.into_iter().chain(b.lost_at).min().unwrap_or(i64::MAX);
    let together = |a: Span, b: Span| {
        let released_together = !capabilities.whole_workgroups || a.end.abs_diff(b.end) <= RELEASE_CYCLES;
        a.end.max(b.end) >= lost_at || (a.start <= b.end && b.start <= a.end && released_together)
    };
    a.barriers.is_empty() == b.barriers.is_empty()
        && a.barriers.iter().zip(&b.barriers).all(|(a, b)| together(a.span, b.span))
}

/// The workgroups of a dispatch.
#[derive(Debug, Default)]
pub(crate) struct Workgroups {
    /// Those that were recognised by their barriers.
    pub with_barriers: u64,
    pub waves_without_barriers: u64,
    pub means: WorkgroupMeans,
    pub batches: Batches,
    /// The fewest and most waves of one with barriers.
    pub sizes: Option<[u32; 2]>,
    meetings: u64,
    excess: Cycles,
    at_different_instructions: u64,
    longest_release: u64,
    /// The meetings at which each workgroup's most often late wave came last.
    straggled: u64,
    /// The least share of such meetings in one workgroup, and the greatest with its wave.
    stragglers: Option<(f64, f64, WaveKey)>,
}

impl Workgroups {
    pub(super) fn add(&mut self, group: &Workgroup) {
        let size = group.waves.len() as u32;
        if group.waves[0].barriers.is_empty() {
            self.waves_without_barriers += u64::from(size);
        } else {
            self.with_barriers += 1;
            let [fewest, most] = self.sizes.unwrap_or([size; 2]);
            self.sizes = Some([fewest.min(size), most.max(size)]);
        }
        let selected = || group.waves.iter().filter_map(|wave| wave.selected.as_ref());
        let count: u64 = selected().map(|part| part.iterations).sum();
        let cycles: u64 = selected().map(|part| part.iteration_cycles).sum();
        if count > 0 {
            self.batches.add(Batch { iterations: count, cycles });
            let mean = cycles as f64 / count as f64;
            let WorkgroupMeans { count: groups, min, max } = self.means;
            let min = if groups == 0 { mean } else { min.min(mean) };
            self.means = WorkgroupMeans { count: groups + 1, min, max: max.max(mean) };
        }
        if size > 1 && group.meetings.iter().any(|meeting| meeting.is_chosen) {
            self.add_meetings(group);
        }
    }

    fn add_meetings(&mut self, group: &Workgroup) {
        let mut times_last = vec![0; group.waves.len()];
        self.excess += &group.excess;
        let chosen = || group.meetings.iter().enumerate().filter(|(_, meeting)| meeting.is_chosen);
        for (number, &Meeting { late: last, .. }) in chosen() {
            times_last[last] += 1;
            let stays = || group.waves.iter().filter_map(|wave| wave.barriers.get(number));
            let late = group.waves[last].barriers[number];
            self.at_different_instructions += u64::from(stays().any(|stay| stay.code != late.code));
            let release = stays().map(|stay| stay.span.end.abs_diff(late.span.end)).max();
            self.longest_release = self.longest_release.max(release.unwrap_or(0));
        }
        let waves = times_last.into_iter().zip(group.waves.iter().map(|wave| Reverse(wave.key)));
        let Some((times, Reverse(wave))) = waves.max() else { return };
        self.meetings += chosen().count() as u64;
        self.straggled += times;
        let share = times as f64 / chosen().count() as f64;
        let (least, greatest, worst) = self.stragglers.unwrap_or((share, share, wave));
        let worst = if (share, Reverse(wave)) > (greatest, Reverse(worst)) { wave } else { worst };
        self.stragglers = Some((least.min(share), greatest.max(share), worst));
    }

    pub fn barriers(&self) -> Option<Barriers> {
        let (least, greatest, straggler) = self.stragglers?;
        let mean = |(class, sum)| Delay { class, cycles: sum as f64 / self.meetings as f64 };
        let mut delays: Vec<_> = self.excess.iter().map(mean).collect();
        delays.sort_by(|a, b| b.cycles.total_cmp(&a.cycles));
        Some(Barriers {
            delays,
            meetings: self.meetings,
            at_different_instructions: self.at_different_instructions,
            straggler_share: self.straggled as f64 / self.meetings as f64,
            straggler_share_range: [least, greatest],
            straggler: straggler.to_string(),
            waves_per_workgroup: self.sizes?,
            longest_release: self.longest_release,
        })
    }
}
