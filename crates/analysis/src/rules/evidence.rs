//! What every rule looks at, and the questions that several of them ask.

use att_model::{CodeIndex, thousands};

use super::candidate::{Claim, Words, Worth};
use super::causes::{Cause, Expense, Expenses};
use super::observations::Observations;
use super::thresholds::Thresholds;
use super::toolchain::Change;
use super::words::{named, percent, place, whole};
use crate::isa::Op;
use crate::isa::registers::Operands;
use crate::summary::FocusRow;
use crate::{
    BoundKind, Class, Finding, Focus, Model, Replay, Report, Rule, Site, Standing, Step, Unit, UnitLoad,
    WaitSummary, WhatIf,
};

/// How many instructions back a value is followed.
const DEPENDENCE_REACH: usize = 512;
/// Fewer memory instructions in a row than this are no burst.
const BURST: usize = 4;

/// Something that is so busy that only less work on it can help.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Ceiling {
    Unit(UnitLoad),
    MemoryPath,
}

pub(super) struct Evidence<'a> {
    pub report: &'a Report,
    pub focus: &'a Focus,
    pub rows: &'a [FocusRow],
    pub model: &'a Model,
    pub observed: &'a Observations,
    pub thresholds: &'a Thresholds,
    /// Expenses are idle cycles of the matrix pipe. Without a loop, too many of those have no instruction to blame.
    pub by_pipe: bool,
    pub expenses: Expenses<'a>,
    pub ceiling: Option<Ceiling>,
}

/// A wait that stalled, with the operation that it waited for.
#[derive(Clone, Copy)]
pub(super) struct Stall<'a> {
    pub wait: &'a WaitSummary,
    pub culprit: &'a Site,
    pub distance: u64,
    pub latency: u64,
}

impl<'a> Stall<'a> {
    pub fn of(expense: &Expense<'a>) -> Option<Self> {
        let wait = expense.wait?;
        Some(Self { wait, culprit: wait.culprit.as_ref()?, distance: wait.distance?, latency: wait.latency? })
    }

    pub fn is_for_store(&self) -> bool {
        ["store", "write", "atomic"].iter().any(|word| self.culprit.mnemonic().contains(word))
    }

    pub fn describe(&self) -> String {
        format!(
            "Worst: `{}` at {} comes {} cycles after {}{}, which takes {}{}.",
            self.wait.wait.text,
            place(&self.wait.wait),
            thousands(self.distance),
            if self.wait.loop_carried { "an earlier iteration's " } else { "" },
            named(self.culprit),
            if self.wait.estimated { "an estimated " } else { "" },
            thousands(self.latency),
        )
    }
}

impl<'a> Evidence<'a> {
    pub fn new(
        report: &'a Report,
        focus: &'a Focus,
        rows: &'a [FocusRow],
        model: &'a Model,
        observed: &'a Observations,
        thresholds: &'a Thresholds,
    ) -> Self {
        let by_pipe = focus.loop_id.is_some() && focus.pipe_budget.is_some();
        let expenses = Expenses::new(focus, rows, &report.waits, by_pipe, observed.spills_sgprs);
        let mut evidence =
            Self { report, focus, rows, model, observed, thresholds, by_pipe, expenses, ceiling: None };
        evidence.ceiling = evidence.find_ceiling();
        evidence
    }

    fn find_ceiling(&self) -> Option<Ceiling> {
        match self.observed.units.first() {
            Some(&busiest) if busiest.share >= self.thresholds.saturated => Some(Ceiling::Unit(busiest)),
            _ => self.memory_path_is_full().then_some(Ceiling::MemoryPath),
        }
    }

    /// Memory takes much of the time, the path is loaded, and yet no schedule would be faster.
    fn memory_path_is_full(&self) -> bool {
        let Some(replay) = self.loaded_memory_path() else { return false };
        let gains = |what_if| replay.gain(what_if) >= self.thresholds.large;
        let has_spills = self.expenses.of(Cause::Spills).cycles() > 0.0;
        // Without barriers the youngest wave ends alone, so all edits together can gain less than this one.
        let can_load_earlier = self.focus.loop_id.is_some() && gains(WhatIf::LoadEarlier);
        !(can_load_earlier || gains(WhatIf::Everything) || (has_spills && gains(WhatIf::NoSpills)))
    }

    /// The replay, if memory takes much of its time with nearly as many bytes in flight as there can be.
    pub fn loaded_memory_path(&self) -> Option<&'a Replay> {
        // The fitted latency absorbs every delay that the model lacks, so the trace must blame memory too.
        let blamed = self.share(&self.expenses.of(Cause::GlobalMemory)) >= self.thresholds.notable;
        let replay = self.observed.replay.as_ref().filter(|_| blamed)?;
        let is_loaded = replay.figures().bytes_in_flight >= self.thresholds.full_path_bytes;
        (is_loaded && memory_part(replay) >= self.thresholds.memory_part).then_some(replay)
    }

    /// The load of that unit, if it is the saturated one.
    pub fn saturated(&self, unit: Unit) -> Option<UnitLoad> {
        match self.ceiling {
            Some(Ceiling::Unit(load)) if load.unit == unit => Some(load),
            _ => None,
        }
    }

    /// The replay, where its what-ifs are worth running: under a ceiling, none can gain.
    pub fn replay(&self) -> Option<&'a Replay> {
        self.observed.replay.as_ref().filter(|_| self.ceiling.is_none())
    }

    /// The worth of a stall that the replay has no edit for. No change gains more than the busiest unit leaves.
    pub fn estimate(&self, expenses: &Expenses<'_>) -> Worth {
        let headroom = 1.0 - self.observed.units.first().map_or(0.0, |busiest| busiest.share);
        Worth::Estimated((self.thresholds.discount * self.share(expenses)).min(headroom))
    }

    /// The gain from letting two waves alternate, if the kernel could and does not. It is one change, so it
    /// belongs to one finding: that of the costliest cause which it can hide.
    pub fn gain_from_alternating(&self, cause: Cause) -> Option<f64> {
        let cycles = |cause| self.expenses.of(cause).cycles();
        let is_costliest = [Cause::GlobalMemory, Cause::Lds, Cause::Barriers]
            .into_iter()
            .all(|other| cycles(other) <= cycles(cause));
        let in_step = self.report.barriers.as_ref().is_some_and(|it| it.at_different_instructions == 0);
        let has_phases = self.by_pipe && self.count(|site| self.op(site) == Op::Barrier) > 0.0;
        let replay = self
            .replay()
            .filter(|replay| is_costliest && in_step && has_phases && replay.has_wave_pairs())?;
        Some(replay.gain(WhatIf::AlternateWaves))
    }

    /// The advice that goes with [`Self::gain_from_alternating`].
    pub fn alternating_advice(&self) -> String {
        let advice =
            "Let the two waves of each SIMD alternate, one on memory while the other is on the matrix pipe.";
        self.with_setting(advice, Change::AlternateWaves)
    }

    /// The advice, and the setting for it where the kernel's toolchain has one.
    pub fn with_setting(&self, advice: &str, change: Change) -> String {
        match self.observed.toolchain.and_then(|toolchain| toolchain.setting(change)) {
            Some(setting) => format!("{advice} {setting}"),
            None => advice.to_owned(),
        }
    }

    pub fn finding(&self, rule: Rule, expenses: &Expenses<'_>, site: &Site, words: Words) -> Finding {
        let mut classes = expenses.classes();
        if !self.by_pipe && expenses.at_barriers() > 0.0 && !classes.contains(&Class::Barrier) {
            classes.push(Class::Barrier);
        }
        Finding {
            rule,
            cycles: expenses.cycles(),
            share: self.share(expenses),
            classes,
            title: words.title.into(),
            evidence: words.evidence,
            advice: words.advice,
            outlook: None,
            site: site.clone(),
        }
    }

    /// A claim that rests on the time which `subject`, a plural, takes.
    pub fn claim(
        &self,
        kind: BoundKind,
        subject: &str,
        expenses: &Expenses<'_>,
        remedy: &'static str,
    ) -> Claim {
        let (share, time) = (self.share(expenses), self.time());
        let (basis, because) = match self.by_pipe {
            true => (
                Standing::Modelled,
                format!("{subject} keep the matrix pipe idle for {} of {time}", percent(share)),
            ),
            false => (Standing::Measured, format!("{subject} take {} of {time}", percent(share))),
        };
        Claim { kind, basis, because, remedy, share: Some(share) }
    }

    /// A claim that rests on a unit's load.
    pub fn busy_claim(&self, load: UnitLoad, remedy: &'static str) -> Claim {
        let subject =
            if load.unit == Unit::Matrix { "it".into() } else { format!("the {}", load.unit.description()) };
        let because = format!("{subject} is busy for {} of {}", percent(load.share), self.time());
        Claim { kind: load.unit.bound(), basis: Standing::Modelled, because, remedy, share: Some(load.share) }
    }

    /// A sentence for a cause that much of the time costs by holding up a barrier.
    pub fn barrier_note(&self, expenses: &Expenses<'_>) -> Option<String> {
        let cycles = expenses.at_barriers();
        let is_notable = cycles >= self.thresholds.notable * self.focus.cycles.mean;
        is_notable.then(|| {
            format!(
                "{} of the cycles pass at barriers, waiting for a wave that this made late.",
                whole(cycles)
            )
        })
    }

    /// What shares are of.
    pub fn time(&self) -> &'static str {
        if self.focus.loop_id.is_some() { "the loop" } else { "a wave's life" }
    }

    pub fn share(&self, expenses: &Expenses<'_>) -> f64 {
        expenses.cycles() / self.focus.cycles.mean
    }

    pub fn op(&self, site: &Site) -> Op {
        self.model.program.op(CodeIndex(site.row))
    }

    /// Executions per iteration.
    pub fn count(&self, wanted: impl Fn(&Site) -> bool) -> f64 {
        let hits: u64 = self.rows.iter().filter(|row| wanted(&row.site)).map(|row| row.hits).sum();
        hits as f64 / self.focus.iterations as f64
    }

    /// The one of such instructions that runs most often.
    pub fn commonest(&self, wanted: impl Fn(&Site) -> bool) -> Option<&'a Site> {
        let rows = self.rows.iter().filter(|row| row.hits > 0 && wanted(&row.site));
        rows.rev().max_by_key(|row| (row.hits, row.wave.total())).map(|row| &row.site)
    }

    /// The instructions of the typical iteration.
    pub fn steps(&self) -> &'a [Step] {
        self.focus.typical.as_ref().and_then(|typical| typical.steps.as_deref()).unwrap_or_default()
    }

    /// The nearest earlier instruction of the typical iteration that is `wanted`, and whose result `site` needs.
    pub fn producer(&self, site: &Site, wanted: impl Fn(&Site) -> bool) -> Option<&'a Site> {
        let steps = self.steps();
        let (before, after) = steps.split_at(steps.iter().position(|step| step.instruction.row == site.row)?);
        let last_iteration = if self.focus.loop_id.is_some() { after } else { &[] };
        let mut needed = Operands::of(&site.text).read;
        for step in before.iter().rev().chain(last_iteration.iter().rev()).take(DEPENDENCE_REACH) {
            let operands = Operands::of(&step.instruction.text);
            if needed.overlaps(&operands.written) {
                if wanted(&step.instruction) {
                    return Some(&step.instruction);
                }
                needed.replace(&operands);
            }
        }
        None
    }

    /// The most such instructions of the typical iteration with no matrix instruction among them,
    /// if that is at least half of them.
    pub fn burst(&self, wanted: impl Fn(&Site) -> bool) -> Option<usize> {
        let stretches = self.steps().split(|step| matches!(self.op(&step.instruction), Op::Matrix(_)));
        let longest =
            stretches.map(|steps| steps.iter().filter(|step| wanted(&step.instruction)).count()).max()?;
        (self.by_pipe && longest >= BURST && 2.0 * longest as f64 >= self.count(&wanted)).then_some(longest)
    }

    /// How many such instructions queue up, and how they bunch.
    pub fn describe_queue(&self, noun: &str, wanted: impl Fn(&Site) -> bool) -> String {
        let (count, unit) = (super::words::amount(self.count(&wanted)), self.focus.unit());
        match self.burst(&wanted) {
            Some(burst) => {
                let which = if burst.to_string() == count { "All".into() } else { format!("{burst} of the") };
                format!(
                    "{which} {count} {noun} per {unit} go out with no {} between them.",
                    self.matrix_word()
                )
            }
            None => format!("The {noun} ({count} per {unit}) queue up before they can issue."),
        }
    }

    pub fn matrix_word(&self) -> &'static str {
        if self.observed.hardware.chip.rdna { "WMMAs" } else { "MFMAs" }
    }
}

/// The share of the replay's time that instant memory would save.
pub(super) fn memory_part(replay: &Replay) -> f64 {
    let figures = replay.figures();
    1.0 - figures.core_cycles / figures.measured_cycles
}
