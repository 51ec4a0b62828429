//! The sums of one pass.

use std::collections::{BTreeMap, BTreeSet};

use att_model::{CodeIndex, WaveKey};

use super::ledger::Ledger;
use super::samples::Samples;
use super::waits::WaitTally;
use crate::class::Cycles;
use crate::histogram::Histogram;
use crate::pipe::{Capabilities, Overlap, Workgroups};
use crate::replay::Window;
use crate::{Model, Span, WaveTime};

/// All traced waves, chosen or not.
#[derive(Debug, Default)]
pub(crate) struct WaveCounts {
    pub count: u64,
    /// The wave with the least name, and its life.
    pub first: Option<(WaveKey, Span)>,
    pub units: BTreeSet<(u32, u8)>,
    pub simds: u64,
    pub peak_per_simd: u32,
    /// The rows at which waves began.
    pub entry_rows: BTreeSet<CodeIndex>,
    pub instructions: u64,
    pub unresolved: u64,
    pub mismatched: u64,
    pub truncated: u64,
    pub context_switches: u64,
    pub matrix_cycles: u64,
    /// A matrix instruction ran whose cycles are not known.
    pub unknown_matrix: Option<CodeIndex>,
}

/// One loop. Everything from `lengths` on is summed over its full iterations.
#[derive(Debug, Clone, Default)]
pub(crate) struct LoopTally {
    pub waves: u64,
    pub trips: Histogram,
    pub cut_short: bool,
    pub cycles: u64,
    pub prologue: u64,
    pub epilogue: u64,
    /// The waves that have a prologue, and those that have an epilogue.
    pub started_waves: u64,
    pub finished_waves: u64,
    pub lengths: Histogram,
    pub instructions: u64,
    pub matrix_instructions: u64,
    pub wave: Cycles,
    pub idle: Cycles,
    pub via_barrier: Cycles,
    pub busy: u64,
    /// The part of that with the wave's own instructions.
    pub busy_own: u64,
}

/// The matrix pipes over their windows.
#[derive(Debug, Default)]
pub(crate) struct PipeTally {
    pub busy: u64,
    pub blame: Ledger,
    pub longest_queueing: u64,
    /// The part of [`Tally::cycles`] in which the pipe was busy.
    pub hidden: Ledger,
    pub focus_hidden: Ledger,
    pub focus_blame: Ledger,
    /// The part of that which a wave caused by being late for a barrier.
    pub focus_via_barrier: Ledger,
    /// When the pipe was busy in each sample, by its key, until the samples get it.
    pub busy_in_samples: BTreeMap<u64, Vec<Span>>,
}

#[derive(Debug)]
pub(crate) struct Tally {
    pub capabilities: Capabilities,
    pub waves: WaveCounts,
    pub workgroups: Workgroups,
    /// The chosen cycles of each chosen wave.
    pub lives: Histogram,
    /// Where the scope follows waves: those cycles themselves, by shader engine, CU, SIMD and slot.
    pub chosen: BTreeMap<(u32, u8, u8, u8), Vec<Span>>,
    pub time: WaveTime,
    /// By id. One more follows, whose iterations are whole waves: it is the focus if no loop is.
    pub loops: Vec<LoopTally>,
    pub focus_id: usize,
    pub hits: Ledger<u64>,
    pub cycles: Ledger,
    pub focus_hits: Ledger<u64>,
    pub focus_cycles: Ledger,
    /// The `gap` cycles of each wave's first iteration, which meets a cold instruction cache.
    pub first_iteration_gaps: u64,
    /// The cycles that waves in the focus spent at barriers, charged to what made the last wave late.
    pub barrier_delays: Ledger,
    /// How many waves were in the focus at once, on a SIMD and on a CU.
    pub on_simd: Overlap,
    pub on_unit: Overlap,
    /// That of the CU with the most waves in the focus, after their number.
    pub window: (u64, Window),
    pub waits: Ledger<Vec<WaitTally>>,
    pub samples: Samples,
    pub pipe: PipeTally,
}

impl Tally {
    pub fn new(capabilities: Capabilities, model: &Model) -> Self {
        let loops = model.forest.loops.len();
        Self {
            capabilities,
            waves: WaveCounts::default(),
            workgroups: Workgroups::default(),
            lives: Histogram::default(),
            chosen: BTreeMap::new(),
            time: WaveTime::default(),
            loops: vec![LoopTally::default(); loops + 1],
            focus_id: model.focus.unwrap_or(loops),
            hits: Ledger::default(),
            cycles: Ledger::default(),
            focus_hits: Ledger::default(),
            focus_cycles: Ledger::default(),
            first_iteration_gaps: 0,
            barrier_delays: Ledger::default(),
            on_simd: Overlap::default(),
            on_unit: Overlap::default(),
            window: Default::default(),
            waits: Ledger::default(),
            samples: Samples::default(),
            pipe: PipeTally::default(),
        }
    }

    pub fn grow(&mut self, rows: usize) {
        [&mut self.hits, &mut self.focus_hits].into_iter().for_each(|sums| sums.grow(rows));
        [&mut self.cycles, &mut self.focus_cycles].into_iter().for_each(|sums| sums.grow(rows));
        self.waits.grow(rows);
        if self.capabilities.whole_workgroups {
            self.barrier_delays.grow(rows);
        }
        if self.capabilities.matrix {
            let PipeTally { blame, hidden, focus_hidden, focus_blame, focus_via_barrier, .. } =
                &mut self.pipe;
            [blame, hidden, focus_hidden, focus_blame, focus_via_barrier]
                .into_iter()
                .for_each(|sums| sums.grow(rows));
        }
    }

    /// Takes the sums that waves make together, which another thread has kept in a tally of its own.
    pub fn take_over(&mut self, units: Self) {
        let WaveCounts { units: traced, simds, peak_per_simd, .. } = units.waves;
        (self.waves.units, self.waves.simds, self.waves.peak_per_simd) = (traced, simds, peak_per_simd);
        (self.workgroups, self.barrier_delays) = (units.workgroups, units.barrier_delays);
        (self.on_simd, self.on_unit, self.window) = (units.on_simd, units.on_unit, units.window);
        self.pipe = units.pipe;
        for (own, other) in self.loops.iter_mut().zip(units.loops) {
            (own.idle, own.via_barrier) = (other.idle, other.via_barrier);
            (own.busy, own.busy_own) = (other.busy, other.busy_own);
        }
        for (key, busy) in std::mem::take(&mut self.pipe.busy_in_samples) {
            if let Some(sample) = self.samples.get_mut(key) {
                sample.busy = busy;
            }
        }
    }

    /// During the pass, a cycle or hit in the focus is added only to the focus's ledgers. This fills in the rest.
    pub fn close(&mut self) {
        self.chosen.values_mut().for_each(Span::unite);
        self.hits.add_all(&self.focus_hits);
        self.cycles.add_all(&self.focus_cycles);
        self.pipe.hidden.add_all(&self.pipe.focus_hidden);
        let focus = &mut self.loops[self.focus_id];
        (focus.wave, focus.idle) = (self.focus_cycles.sum(), self.pipe.focus_blame.sum());
        focus.via_barrier = self.pipe.focus_via_barrier.sum();
    }

    pub fn focus(&self) -> &LoopTally {
        &self.loops[self.focus_id]
    }

    /// Whether matrix instructions ran, all of them with known cycles.
    pub fn has_pipe(&self) -> bool {
        self.waves.matrix_cycles > 0 && self.waves.unknown_matrix.is_none()
    }
}
