//! Picks one real iteration that is close to the mean, and folds it into phases.
//!
//! An iteration made of each instruction's median would mislead: stalls move between instructions.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use att_model::{Category, CodeIndex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::facts::Facts;
use crate::histogram::Histogram;
use crate::isa::Op;
use crate::isa::memory::{Counter, Order};
use crate::measure::Sample;
use crate::{Class, Phase, Site, Span, Step, Typical};

const MOST_PHASES: usize = 9;
const KINDS_PER_PHASE: usize = 3;

impl Facts<'_> {
    pub(super) fn typical(&self, piped: bool) -> Option<Typical> {
        let (sample, path_share) = self.choose_sample()?;
        let sums = self.tally.focus();
        let mut visits = FxHashMap::<CodeIndex, u64>::default();
        sample.records.iter().for_each(|record| *visits.entry(record.code).or_default() += 1);
        let on_path: u64 = visits.keys().map(|&code| self.tally.focus_cycles[code].total()).sum();
        let (mut steps, mut blocked) = (Vec::new(), Vec::new());
        for (record, span) in sample.steps() {
            steps.push(Step {
                at: span.start.abs_diff(sample.span.start),
                cycles: span.cycles(),
                mean: self.tally.focus_cycles[record.code].total() as f64
                    / (sums.lengths.count * visits[&record.code]) as f64,
                pipe_busy: piped.then(|| busy_cycles(&sample.busy, span)),
                instruction: self.site(record.code.get()?),
            });
            let vector_memory = matches!(record.category, Category::VMEM | Category::FLAT);
            blocked.push(if vector_memory { span.cycles().min(record.stall.into()) } else { 0 });
        }
        let phase = |range: Range<usize>| self.phase(&steps[range.clone()], blocked[range].iter().sum());
        Some(Typical {
            wave: sample.wave.to_string(),
            iteration: self.model.focus.map(|_| sample.number),
            span: sample.span,
            path_share,
            mean_off_path: sums.lengths.sum.saturating_sub(on_path) as f64 / sums.lengths.count as f64,
            phases: self.fold(&steps).into_iter().filter_map(phase).collect(),
            steps: Some(steps),
        })
    }

    /// Of the commonest path's iterations with a middling length, the one whose budget is nearest the mean.
    fn choose_sample(&self) -> Option<(&Sample, f64)> {
        let resolved = |sample: &&Sample| sample.records.iter().all(|record| record.code != CodeIndex::NONE);
        let mut paths = BTreeMap::<u64, Vec<&Sample>>::new();
        for sample in self.tally.samples.iter().filter(resolved) {
            let mut hasher = FxBuildHasher.build_hasher();
            sample.records.iter().for_each(|record| hasher.write_u32(record.code.0));
            paths.entry(hasher.finish()).or_default().push(sample);
        }
        let name = |sample: &Sample| (sample.wave.to_string(), sample.span.start);
        let commonest =
            paths.values().min_by_key(|samples| (std::cmp::Reverse(samples.len()), name(samples[0])))?;
        let mut lengths = Histogram::default();
        commonest.iter().for_each(|sample| lengths.add(sample.span.cycles()));
        let [shortest, longest] = lengths.percentiles([40, 60])?;
        let sums = self.tally.focus();
        let distance = |sample: &Sample| {
            let scaled = |class| u128::from(sample.budget[class]) * u128::from(sums.lengths.count);
            Class::ALL.into_iter().map(|class| scaled(class).abs_diff(sums.wave[class].into())).sum::<u128>()
        };
        let middling = commonest.iter().filter(|sample| (shortest..=longest).contains(&sample.span.cycles()));
        let sample = middling.min_by_key(|sample| (distance(sample), name(sample)))?;
        Some((sample, commonest.len() as f64 / self.tally.samples.iter().count() as f64))
    }

    /// Cuts around barriers, after waits for vector memory and before the first load; then joins the shortest.
    fn fold(&self, steps: &[Step]) -> Vec<Range<usize>> {
        let (mut cuts, mut loading) = (vec![0], false);
        for (index, step) in steps.iter().enumerate() {
            match self.op(&step.instruction) {
                Op::Barrier => cuts.extend([index, index + 1]),
                Op::Wait(counts) if counts.named().any(|(counter, _)| counter == Counter::Load) => {
                    cuts.push(index + 1)
                }
                Op::Memory(access) if access.counter == Counter::Load && !loading => {
                    cuts.push(index);
                    loading = true;
                    continue;
                }
                _ => continue,
            }
            loading = false;
        }
        cuts.retain(|&cut| cut < steps.len());
        cuts.dedup();
        // Thinning first keeps the search below from growing with the square of a long iteration.
        let mut cuts: Vec<_> = cuts.iter().copied().step_by(cuts.len().div_ceil(1024).max(1)).collect();
        cuts.push(steps.len());
        let start = |cut: usize| {
            steps.get(cut).map_or_else(|| steps[cut - 1].at + steps[cut - 1].cycles, |step| step.at)
        };
        while cuts.len() > MOST_PHASES + 1
            && let Some(middle) =
                (1..cuts.len() - 1).min_by_key(|&at| start(cuts[at + 1]) - start(cuts[at - 1]))
        {
            cuts.remove(middle);
        }
        cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    fn phase(&self, steps: &[Step], blocked: u64) -> Option<Phase> {
        let slowest = steps.iter().rev().max_by_key(|step| step.cycles)?;
        let cycles = steps.iter().map(|step| step.cycles).sum();
        let waits = matches!(self.op(&slowest.instruction), Op::Wait(_) | Op::Barrier);
        // A wait that takes half of its phase is quoted in full, before the kinds of the rest.
        let dominant = steps.len() == 1 || (waits && 2 * slowest.cycles >= cycles);
        let mut kinds = BTreeMap::<_, usize>::new();
        for step in steps.iter().filter(|step| !dominant || step.at != slowest.at) {
            *kinds.entry(kind(&step.instruction, self.op(&step.instruction))).or_default() += 1;
        }
        let named = if dominant { 1 } else { KINDS_PER_PHASE };
        // "1 more" would take as much room as naming that kind.
        let named = named + usize::from(kinds.len() == named + 1);
        let mut words: Vec<_> = dominant.then(|| slowest.instruction.text.clone()).into_iter().collect();
        words.extend(kinds.iter().take(named).map(|((_, kind), &count)| {
            let plural = count > 1 && ["wait", "barrier"].contains(&kind.as_str());
            format!("{count} {kind}{}", if plural { "s" } else { "" })
        }));
        let others: usize = kinds.values().skip(named).sum();
        words.extend((others > 0).then(|| format!("{others} more")));
        Some(Phase {
            at: steps[0].at,
            cycles,
            mean: steps.iter().map(|step| step.mean).sum(),
            pipe_busy: steps.iter().map(|step| step.pipe_busy).sum(),
            blocked,
            summary: words.join(", "),
            slowest: slowest.instruction.clone(),
        })
    }
}

fn busy_cycles(busy: &[Span], span: Span) -> u64 {
    let later = &busy[busy.partition_point(|busy| busy.end <= span.start)..];
    later.iter().take_while(|busy| busy.start < span.end).map(|busy| busy.clip(span).cycles()).sum()
}

/// A short name for an instruction's kind, after a rank: the kinds that say most about a phase come first.
pub(super) fn kind(site: &Site, op: Op) -> (u8, String) {
    let name = site.mnemonic();
    // `ds_read2st64_b32` and `ds_read_b128` are both `ds_read`.
    let family = || {
        let first_two_words = name.split('_').take(2).collect::<Vec<_>>().join("_");
        first_two_words.trim_end_matches("st64").trim_end_matches('2').to_owned()
    };
    let to_lds = name.contains("_lds") || site.text.ends_with(" lds");
    match op {
        Op::Matrix(_) => (0, if name.contains("mfma") { "MFMA" } else { "WMMA" }.into()),
        Op::Memory(access) if access.order == Order::Scalar => (6, "scalar".into()),
        Op::Memory(access) if access.counter == Counter::Lds => (2, family()),
        Op::Memory(_) => (1, if to_lds { family() + " to LDS" } else { family() }),
        Op::Barrier | Op::BarrierSignal => (3, "barrier".into()),
        _ if name.starts_with("v_") => (4, "VALU".into()),
        Op::Wait(_) => (5, "wait".into()),
        Op::Nop(_) | Op::Sleep => (7, family()),
        _ => (6, "scalar".into()),
    }
}
