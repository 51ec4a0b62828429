//! What every rule looks at, and the questions that several of them ask.

use att_model::CodeIndex;

use super::causes::Expenses;
use super::ceiling::Ceiling;
use super::observations::Observations;
use super::thresholds::Thresholds;
use crate::isa::Op;
use crate::isa::memory::{Counter, Order, is_scratch};
use crate::summary::FocusRow;
use crate::{Focus, Model, Replay, Report, Site, Unit, UnitLoad};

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
        let ceiling = Ceiling::find(focus, &expenses, observed, thresholds);
        Self { report, focus, rows, model, observed, thresholds, by_pipe, expenses, ceiling }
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

    /// The gaps of a warm iteration, if the code overflows the instruction cache and they are long.
    pub fn fetch_gaps(&self) -> Option<f64> {
        let overflows = self.focus.code_bytes > self.observed.hardware.chip.instruction_cache_bytes.into();
        self.observed
            .warm_gaps
            .filter(|&gaps| overflows && gaps >= self.thresholds.large * self.focus.cycles.mean)
    }

    /// Registers or LDS, and not the grid, keep the SIMDs nearly empty.
    pub fn has_low_occupancy(&self) -> bool {
        let occupancy = &self.report.occupancy;
        let few = self.thresholds.few_waves * f64::from(self.observed.hardware.chip.wave_slots);
        let is_reached = |limit: f64| f64::from(occupancy.observed_peak) >= limit;
        let more_are_waiting = self.observed.fill.is_none_or(|fill| fill.several_rounds);
        more_are_waiting && occupancy.limit.is_some_and(|limit| limit <= few && is_reached(limit))
    }

    pub fn is_global(&self, site: &Site) -> bool {
        let is_vector = matches!(self.op(site), Op::Memory(it) if it.counter != Counter::Lds && it.order != Order::Scalar);
        is_vector && !is_scratch(site.mnemonic())
    }
}
