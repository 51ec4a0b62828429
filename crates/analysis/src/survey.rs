//! Gathers a [`Model`] from the waves.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use att_model::{
    Code, CodeIndex, CodeTable, Event, Instruction, PackedList, Pc, Result, Trace, Wave, WaveSource,
};

use crate::histogram::Histogram;
use crate::isa::Program;
use crate::loops::{Forest, Graph};
use crate::{Address, Class, Model, Scope, Span, Timeline};

/// The LDS latency is estimated from this many instructions at the trace's start.
pub(crate) const SAMPLED_INSTRUCTIONS: usize = 1 << 20;
/// A shorter wave counts as this many, for its own size.
const LEAST_WAVE_WEIGHT: usize = 16;
/// The LDS latency when none was measured.
const DEFAULT_LDS_LATENCY: u64 = 128;
/// A loop with less of the waves' time than this does not explain the kernel.
const FOCUS_SHARE: f64 = 0.2;

impl Model {
    /// Finds the loops in one cheap pass. [`crate::analyse`] gives a model too.
    pub fn survey(source: &dyn WaveSource, scope: &Scope) -> Result<(Self, Trace)> {
        let mut survey = Survey::new(source, scope);
        let trace = survey.read(source, Waves::MayBePacked, &mut |_, _, _, _| {})?;
        Ok((survey.model()?, trace))
    }

    /// The same, and shows each wave to `also`, even one without instructions.
    pub fn survey_showing(
        source: &dyn WaveSource,
        scope: &Scope,
        also: &mut dyn FnMut(&CodeTable, &Wave),
    ) -> Result<(Self, Trace)> {
        let mut survey = Survey::new(source, scope);
        let trace = survey.read(source, Waves::Whole, &mut |_, code, wave, _| also(code, wave))?;
        Ok((survey.model()?, trace))
    }
}

/// The row and PC of the hot loop's header, if the dispatch has a loop.
pub fn hot_loop(source: &dyn WaveSource) -> Result<Option<(CodeIndex, Pc)>> {
    let (model, _) = Model::survey(source, &Scope::default())?;
    let header = model.hot.map(|id| model.forest.loops[id].header);
    Ok(header.map(|row| (CodeIndex(row as u32), model.program.pc(row))))
}

/// How a reader needs the waves.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Waves {
    Whole,
    /// And without their states.
    MayBePacked,
}

impl Waves {
    /// Shows every wave to `visit`, with the instructions that come before its own.
    pub fn read(self, source: &dyn WaveSource, visit: &mut Visitor<'_>) -> Result<Trace> {
        let mut go_on = |code: &Arc<CodeTable>, wave: &mut Wave, earlier| {
            visit(code, wave, earlier);
            ControlFlow::Continue(())
        };
        match self {
            Self::Whole => source.stream(&mut |code, wave| go_on(code, wave, PackedList::default())),
            Self::MayBePacked => {
                source.stream_instructions(&mut |code, wave, earlier| go_on(code, wave, earlier))
            }
        }
    }
}

/// Takes each wave, with the instructions that come before its own.
type Visitor<'a> = dyn FnMut(&Arc<CodeTable>, &mut Wave, PackedList<Instruction>) + 'a;
/// Takes each wave after the survey has.
type Follower<'a> = dyn FnMut(&Survey, &Arc<CodeTable>, &mut Wave, PackedList<Instruction>) + 'a;

#[derive(Debug)]
pub(crate) struct Survey {
    program: Program,
    scope: Scope,
    graph: Graph,
    lds_latencies: Histogram,
    lost_at: BTreeMap<u32, i64>,
    timeline: Timeline,
    pub waves: usize,
    pub instructions: usize,
    /// A bit for each SIMD that had a wave.
    pub simds: u8,
    /// The shader engine and CU of each wave.
    units: BTreeSet<(u32, u8)>,
    /// The engine being read, and the latest end of its waves so far.
    latest_end: Option<(u32, i64)>,
    /// How long before that end a later wave of the stream has begun, at most.
    pub lateness: u64,
}

impl Survey {
    pub fn new(source: &dyn WaveSource, scope: &Scope) -> Self {
        let gfx_target = scope.gfx_target.clone().or_else(|| source.info().gpu.gfx_target.clone());
        Self {
            program: Program::new(source.gfxip().unwrap_or(9), gfx_target),
            scope: scope.clone(),
            graph: Graph::default(),
            lds_latencies: Histogram::default(),
            lost_at: BTreeMap::new(),
            timeline: Timeline::default(),
            waves: 0,
            instructions: 0,
            simds: 0,
            units: BTreeSet::new(),
            latest_end: None,
            lateness: 0,
        }
    }

    /// Surveys every wave, and then shows it to `also`.
    pub fn read(&mut self, source: &dyn WaveSource, waves: Waves, also: &mut Follower<'_>) -> Result<Trace> {
        let trace = waves.read(source, &mut |code, wave, earlier| {
            if !wave.instructions.is_empty() {
                self.add(code, wave, &earlier);
            }
            also(self, code, wave, earlier);
        })?;
        self.program.extend(&trace.code);
        for engine in &trace.engines {
            let losses = engine.events.iter().filter(|event| event.kind == Event::PACKET_LOSS);
            self.lost_at.extend(losses.map(|event| (engine.health.shader_engine, event.time)).min());
        }
        if !self.lost_at.is_empty() {
            // Edges across a loss never ran, and only now is it known where the losses are.
            self.graph = Graph::default();
            waves.read(source, &mut |_, wave, earlier| self.add_edges(wave, &earlier))?;
        }
        Ok(trace)
    }

    fn add(&mut self, code: &CodeTable, wave: &Wave, earlier: &PackedList<Instruction>) {
        self.program.extend(code);
        self.add_edges(wave, earlier);
        if self.instructions < SAMPLED_INSTRUCTIONS {
            self.timeline.copy_records((wave, earlier), &self.program);
            self.timeline.cut(earlier.store(), &self.program, DEFAULT_LDS_LATENCY);
            for (_, waits) in self.timeline.waits.all() {
                let waits = waits.iter().filter(|wait| wait.class == Class::WaitLds);
                let measured =
                    waits.filter(|wait| wait.stall > 0 && wait.culprit.is_some() && !wait.estimated);
                measured.for_each(|wait| self.lds_latencies.add(wait.latency));
            }
        } else {
            self.timeline = Timeline::default();
        }
        self.instructions += (earlier.len() + wave.instructions.len()).max(LEAST_WAVE_WEIGHT);
        self.waves += 1;
        self.simds |= 1 << (wave.key.simd % 8);
        let engine = wave.key.shader_engine;
        self.units.insert((engine, wave.cu));
        let before = self.latest_end.filter(|&(of, _)| of == engine).map_or(i64::MIN, |(_, end)| end);
        let latest_end = before.max(wave.end);
        self.latest_end = Some((engine, latest_end));
        self.lateness = self.lateness.max(Span::new(wave.begin, latest_end).cycles());
    }

    fn add_edges(&mut self, wave: &Wave, earlier: &PackedList<Instruction>) {
        let chosen = if self.scope.has_wave(wave.key) { self.scope.span() } else { Span::default() };
        let lost_at = self.lost_at.get(&wave.key.shader_engine).copied().unwrap_or(i64::MAX);
        self.graph.add((wave, earlier), &self.program, chosen, lost_at);
    }

    /// Whether the traced CUs started waves only on SIMDs that were traced. The records of starts cover all SIMDs.
    pub fn saw_every_wave(&self, trace: &Trace) -> bool {
        let mut started_on = 0;
        for engine in &trace.engines {
            let is_traced = |cu| self.units.contains(&(engine.health.shader_engine, cu));
            for start in engine.occupancy.iter().filter(|change| change.start && is_traced(change.cu)) {
                started_on |= 1 << (start.simd % 8);
            }
        }
        started_on != 0 && started_on == self.simds
    }

    /// The model of the waves so far.
    pub fn model(&self) -> Result<Model> {
        let forest = Forest::new(&self.graph, &self.program);
        let cycles: Vec<f64> = (forest.loops.iter())
            .map(|found| found.body.iter().map(|&row| self.graph.cycles(row) as f64).sum())
            .collect();
        let hot = hottest_innermost(&forest, &cycles);
        let focus = self.choose_focus(&forest, &cycles, hot)?;
        Ok(Model {
            program: self.program.clone(),
            scope: self.scope.clone(),
            lds_latency: self.lds_latencies.percentiles([95]).map_or(DEFAULT_LDS_LATENCY, |[p95]| p95),
            lost_at: self.lost_at.clone(),
            forest,
            hot,
            focus,
        })
    }

    /// The loop to explain, or `None` for whole waves. `cycles` are those of each loop.
    fn choose_focus(&self, forest: &Forest, cycles: &[f64], hot: Option<usize>) -> Result<Option<usize>> {
        if self.scope.whole_wave {
            return Ok(None);
        }
        if let Some(chosen) = self.scope.chosen_loop {
            return self.find_loop(forest, chosen).map(Some);
        }
        if self.scope.iterations.is_some() {
            return hot.map(Some).ok_or_else(|| {
                Code::NoLoop
                    .error("the waves ran no loop, so there are no iterations to choose")
                    .hint("leave out --iterations, or use --cycles")
            });
        }
        // The hot loop if it has enough of the time, else the nearest such loop around it, else the largest.
        let is_large = |&id: &usize| cycles[id] >= FOCUS_SHARE * self.graph.total_cycles as f64;
        let around_hot = hot.and_then(|hot| forest.outwards(hot).find(is_large));
        let largest = (0..cycles.len()).filter(is_large).min_by(|&a, &b| cycles[b].total_cmp(&cycles[a]));
        Ok(around_hot.or(largest))
    }

    fn find_loop(&self, forest: &Forest, chosen: u64) -> Result<usize> {
        let headers: Vec<_> =
            forest.loops.iter().map(|found| self.program.pc(found.header).address).collect();
        let by_id = usize::try_from(chosen).ok().filter(|&id| id < headers.len());
        headers.iter().position(|&header| header == chosen).or(by_id).ok_or_else(|| {
            let listed =
                headers.iter().enumerate().take(12).map(|(id, &pc)| format!("{id} ({})", Address(pc)));
            let hint = match listed.collect::<Vec<_>>().join(", ") {
                list if list.is_empty() => "the waves ran no loop; leave out --loop".to_owned(),
                list => format!("the loops are {list}"),
            };
            Code::NoLoop.error(format!("no loop has the id {chosen} or the header {chosen:#x}")).hint(hint)
        })
    }
}

/// Of the loops that hold no other, the one with the most cycles; the first, if several have as many.
fn hottest_innermost(forest: &Forest, cycles: &[f64]) -> Option<usize> {
    let innermost = (0..cycles.len()).filter(|&id| forest.loops[id].descendants_end == id + 1);
    innermost.rev().filter(|&id| cycles[id] > 0.0).max_by(|&a, &b| cycles[a].total_cmp(&cycles[b]))
}
