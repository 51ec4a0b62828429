//! What PC samples add to a diagnosis: a line where there is no trace, and whether the traced CU is typical.
//!
//! Code objects and addresses differ between passes, so the two are compared by what the waves were doing.

use std::collections::BTreeMap;

use att_model::counted;

use crate::rules::words::percent;
use crate::{Class, Report, RunReport, SampleCheck, SampledInstruction, SampledShare, Samples, SourceLine};

const ACTIVITIES: [&str; 3] = ["waits", "barriers", "issue"];
/// With this many, chance moves a share by at most 0.07 in 19 cases of 20.
const FEWEST_SAMPLES: u64 = 200;
/// The traced waves are typical if no share differs by more than this.
const NEAR: f64 = 0.15;

/// Gives each sampled kernel the line with the most samples.
pub(super) fn name_hottest_lines(run: &mut RunReport) {
    let mut lines = BTreeMap::<&str, BTreeMap<&SourceLine, u64>>::new();
    for it in &run.samples.instructions {
        if let Some((kernel, source)) = it.kernel.as_ref().zip(it.source.as_ref()) {
            *lines.entry(kernel).or_default().entry(source).or_default() += it.counts.total;
        }
    }
    for kernel in &mut run.kernels {
        let hottest =
            lines.get(kernel.name.as_str()).and_then(|it| it.iter().max_by_key(|(_, count)| **count));
        kernel.diagnosis.source = hottest.map(|(&source, _)| source.clone());
    }
}

/// `None` unless the kernel has samples and the trace has waves.
pub(super) fn check(report: &Report, kernel: &str, samples: &Samples) -> Option<SampleCheck> {
    let (mut sampled, mut traced) = ([0; 3], [0; 3]);
    for instruction in samples.instructions.iter().filter(|it| it.kernel.as_deref() == Some(kernel)) {
        add_samples(&mut sampled, instruction);
    }
    for row in &report.hotspots.classes {
        match row.class {
            Class::WaitVmem | Class::WaitLds | Class::WaitSmem | Class::WaitMixed | Class::Drain => {
                traced[0] += row.cost.cycles;
            }
            Class::Barrier => traced[1] += row.cost.cycles,
            Class::Unknown => {}
            _ => traced[2] += row.cost.cycles,
        }
    }
    let [samples, cycles] = [sampled, traced].map(|parts| parts.iter().sum::<u64>());
    if samples == 0 || cycles == 0 || report.coverage.totals_only {
        return None;
    }
    let share = |index: usize| SampledShare {
        activity: ACTIVITIES[index],
        sampled: sampled[index] as f64 / samples as f64,
        traced: traced[index] as f64 / cycles as f64,
    };
    let shares: Vec<_> = (0..ACTIVITIES.len()).map(share).collect();
    let distance = |it: &SampledShare| (it.sampled - it.traced).abs();
    let furthest = shares.iter().max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let typical = (samples >= FEWEST_SAMPLES).then(|| distance(furthest) <= NEAR);
    let (count, activity) = (counted(samples, "sample"), furthest.activity);
    let figures = format!(
        "the share of {activity} is {} in the trace, and {} in {count} from all CUs",
        percent(furthest.traced),
        percent(furthest.sampled)
    );
    let summary = match typical {
        Some(true) => format!("The traced waves are typical: {figures}."),
        Some(false) => {
            format!("The traced waves are not typical: {figures}. Trace another CU or launch too.")
        }
        None => format!(
            "Whether the traced waves are typical is unknown: that takes {FEWEST_SAMPLES} samples, not {samples}."
        ),
    };
    Some(SampleCheck { samples, typical, summary, shares })
}

/// A stochastic sample gives its reason. Of a host trap's, only the instruction tells.
fn add_samples(sampled: &mut [u64; 3], instruction: &SampledInstruction) {
    let (counts, text) = (&instruction.counts, instruction.text.as_deref());
    let of_reason = |reason| counts.stall_reasons.get(reason).copied().unwrap_or(0);
    let stochastic = counts.issued + counts.stall_reasons.values().sum::<u64>();
    let (waits, barriers) = (of_reason("WAITCNT"), of_reason("BARRIER_WAIT"));
    let is_end = text.is_some_and(|text| text.starts_with("s_endpgm"));
    sampled[0] += waits;
    sampled[1] += barriers;
    sampled[if is_end { 0 } else { 2 }] += stochastic - waits - barriers;
    let activity = match text {
        None => return,
        Some(text) if is_end || text.starts_with("s_wait") && !text.starts_with("s_wait_alu") => 0,
        Some(text) if text.starts_with("s_barrier") => 1,
        Some(_) => 2,
    };
    sampled[activity] += counts.total.saturating_sub(stochastic);
}
