//! Loops and their budgets.

use std::collections::{BTreeMap, BTreeSet};

use att_model::CodeIndex;

use super::facts::{Facts, ratio};
use super::typical;
use crate::class::Cycles;
use crate::isa::memory::lds_bytes_per_lane;
use crate::measure::LoopTally;
use crate::{Budget, BudgetLine, Class, Focus, KindAmount, Loop, Site, SourceCycles};

const CACHE_LINE_BYTES: u64 = 64;
const SOURCES_PER_LINE: usize = 3;

/// One instruction's sums over the iterations of the focus.
#[derive(Debug, Clone)]
pub(crate) struct FocusRow {
    pub site: Site,
    pub hits: u64,
    pub wave: Cycles,
    /// If the focus has a pipe budget.
    pub blame: Option<Cycles>,
    /// The part of the blame that it caused by making its wave late for a barrier.
    pub blame_via_barrier: Cycles,
    /// The cycles that it made other waves wait at barriers, which are in the barriers' `wave`.
    pub barrier_delay: Cycles,
}

impl FocusRow {
    /// Its part of the main budget.
    pub fn cycles(&self) -> &Cycles {
        self.blame.as_ref().unwrap_or(&self.wave)
    }
}

impl Facts<'_> {
    pub(super) fn has_pipe_budget(&self, sums: &LoopTally) -> bool {
        self.tally.has_pipe() && sums.matrix_instructions > 0
    }

    /// By address. A row that only other waves ran is here if it kept the pipe idle, or a wave at a barrier.
    pub fn focus_rows(&self) -> Vec<FocusRow> {
        let (tally, piped) = (self.tally, self.has_pipe_budget(self.tally.focus()));
        let row = |(code, &hits): (CodeIndex, &u64)| {
            let (wave, blame) = (tally.focus_cycles[code], piped.then(|| tally.pipe.focus_blame[code]));
            let barrier_delay = tally.barrier_delays.get(code);
            let charged = wave.total() + blame.unwrap_or_default().total() + barrier_delay.total();
            let site = self.site(code.get().filter(|_| hits + charged > 0)?);
            let blame_via_barrier = tally.pipe.focus_via_barrier.get(code);
            Some(FocusRow { site, hits, wave, blame, blame_via_barrier, barrier_delay })
        };
        let mut rows: Vec<_> = tally.focus_hits.iter().filter_map(row).collect();
        rows.sort_by_key(|row| (row.site.code_object, row.site.pc));
        rows
    }

    pub(super) fn loops(&self, rows: &[FocusRow]) -> Vec<Loop> {
        let forest = &self.model.forest;
        let describe = |id: usize| {
            let (found, sums) = (&forest.loops[id], &self.tally.loops[id]);
            let (header, count) = (self.site(found.header), sums.lengths.count);
            let (wave_budget, pipe_budget) = self.budgets(id, rows);
            Loop {
                id,
                parent: found.parent,
                depth: forest.outwards(id).count() - 1,
                header_pc: header.pc,
                source: self.loop_source(id),
                header,
                hot: self.model.hot == Some(id),
                waves: sums.waves,
                entries: sums.trips.count,
                total_trips: sums.trips.sum,
                trips: sums.trips.spread(),
                trips_at_least: sums.cut_short,
                cycles: sums.cycles,
                share: ratio(sums.cycles, self.tally.time.total).unwrap_or(0.0),
                prologue_cycles: ratio(sums.prologue, sums.started_waves),
                epilogue_cycles: ratio(sums.epilogue, sums.finished_waves),
                full_iterations: count,
                full_iteration_cycles: sums.lengths.sum,
                cycles_per_iteration: sums.lengths.spread(),
                instructions: ratio(sums.instructions, count),
                matrix_instructions: ratio(sums.matrix_instructions, count),
                matrix_utilization: pipe_budget.as_ref().and(ratio(sums.busy, sums.lengths.sum)),
                wave_budget,
                pipe_budget,
            }
        };
        (0..forest.loops.len()).map(describe).collect()
    }

    /// The branch that closes or leaves a loop carries the line of its `for` or `while`.
    fn loop_source(&self, id: usize) -> Option<crate::SourceLine> {
        let (forest, code) = (&self.model.forest, &self.trace.code.rows);
        let found = &forest.loops[id];
        let own = found.body.iter().copied().filter(|&row| forest.innermost(row) == Some(id));
        let last_branch =
            own.filter(|&row| code[row].text.starts_with("s_cbranch")).max_by_key(|&row| code[row].pc);
        let latch = Some(found.latch).filter(|&row| code[row].mnemonic().contains("branch"));
        [latch, last_branch, Some(found.header)].into_iter().flatten().find_map(|row| self.site(row).source)
    }

    pub(super) fn focus(&self, rows: &[FocusRow]) -> Option<Focus> {
        let sums = self.tally.focus();
        let (wave_budget, pipe_budget) = self.budgets(self.tally.focus_id, rows);
        let per_iteration = |sum: u64| sum as f64 / sums.lengths.count as f64;
        let mut work = BTreeMap::new();
        for row in rows {
            *work.entry(typical::kind(&row.site, self.op(&row.site)).1).or_default() +=
                row.cycles()[Class::Work];
        }
        let ran = rows.iter().filter(|row| row.hits > 0);
        let lines: BTreeSet<_> =
            ran.map(|row| (row.site.code_object, row.site.pc.0 / CACHE_LINE_BYTES)).collect();
        Some(Focus {
            loop_id: self.model.focus,
            iterations: sums.lengths.count,
            cycles: sums.lengths.spread()?,
            instructions: per_iteration(sums.instructions),
            matrix_instructions: per_iteration(sums.matrix_instructions),
            workgroup_means: self.tally.workgroups.means,
            wave_budget: wave_budget?,
            work: largest_first(work)
                .map(|(kind, sum)| KindAmount { kind, amount: per_iteration(sum) })
                .collect(),
            code_bytes: lines.len() as u64 * CACHE_LINE_BYTES,
            lds_port_cycles: self.lds_port_cycles(rows),
            typical: self.typical(pipe_budget.is_some()),
            pipe_budget,
        })
    }

    fn lds_port_cycles(&self, rows: &[FocusRow]) -> Option<f64> {
        const LANES: u64 = 64;
        const SIMDS: u32 = 4;
        let width = self.chip()?.lds_bytes_per_cycle?;
        let bytes: u64 = rows
            .iter()
            .map(|row| row.hits * LANES * u64::from(lds_bytes_per_lane(row.site.mnemonic())))
            .sum();
        let per_wave = ratio(bytes, self.tally.focus().lengths.count)?;
        Some(per_wave * f64::from(SIMDS * self.tally.waves.peak_per_simd) / f64::from(width))
    }

    /// The wave budget and the pipe budget of a loop. `rows` are those of the focus.
    fn budgets(&self, id: usize, rows: &[FocusRow]) -> (Option<Budget>, Option<Budget>) {
        let sums = &self.tally.loops[id];
        let Some(total) = ratio(sums.lengths.sum, sums.lengths.count) else { return (None, None) };
        let mean = |sum: u64| sum as f64 / sums.lengths.count as f64;
        let (in_focus, piped) = (id == self.tally.focus_id, self.has_pipe_budget(sums));
        // Only the focus has sums by instruction.
        let rows = if in_focus { rows } else { &[] };

        let hidden = (piped && in_focus).then(|| self.tally.pipe.focus_hidden.sum());
        let wave_lines = largest_first(sums.wave.iter()).map(|(class, sum)| BudgetLine {
            hidden: hidden.map(|hidden| mean(hidden[class])),
            ..budget_line(class, sum, rows.iter().map(|row| (&row.site, row.wave[class])), mean)
        });
        let wave = Budget { total, matrix_own: None, matrix_others: None, classes: wave_lines.collect() };
        if !piped {
            return (Some(wave), None);
        }

        let pipe_lines = largest_first(sums.idle.iter()).map(|(class, sum)| BudgetLine {
            // The wave that was late for a barrier is known only if its whole workgroup was traced.
            via_barrier: self.tally.capabilities.whole_workgroups.then(|| mean(sums.via_barrier[class])),
            ..budget_line(class, sum, rows.iter().map(|row| (&row.site, row.cycles()[class])), mean)
        });
        let pipe = Budget {
            total,
            matrix_own: Some(mean(sums.busy_own)),
            matrix_others: Some(mean(sums.busy - sums.busy_own)),
            classes: pipe_lines.collect(),
        };
        (Some(wave), Some(pipe))
    }
}

/// One class of a budget, with the instruction and the source lines that have most of its cycles.
fn budget_line<'a>(
    class: Class,
    sum: u64,
    by_site: impl Iterator<Item = (&'a Site, u64)>,
    mean: impl Fn(u64) -> f64,
) -> BudgetLine {
    let (mut costliest, mut most) = (None, 0);
    let mut by_source = BTreeMap::new();
    for (site, cycles) in by_site {
        if cycles > most {
            (costliest, most) = (Some(site), cycles);
        }
        if let Some(source) = &site.source {
            *by_source.entry(source).or_default() += cycles;
        }
    }
    let sources = largest_first(by_source).take(SOURCES_PER_LINE);
    BudgetLine {
        class,
        cycles: mean(sum),
        site: costliest.cloned(),
        via_barrier: None,
        hidden: None,
        sources: sources
            .map(|(line, sum)| SourceCycles { source: line.clone(), cycles: mean(sum) })
            .collect(),
    }
}

/// Without the zeros. Equal sums keep their order.
fn largest_first<K>(sums: impl IntoIterator<Item = (K, u64)>) -> impl Iterator<Item = (K, u64)> {
    let mut sums: Vec<_> = sums.into_iter().filter(|&(_, sum)| sum > 0).collect();
    sums.sort_by_key(|&(_, sum)| std::cmp::Reverse(sum));
    sums.into_iter()
}
