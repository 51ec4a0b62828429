//! What must be known of a whole dispatch before any one wave can be explained.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use att_model::{Code, CodeIndex, CodeTable, Event, Pc, Result, Trace, Wave, WaveSource};

use crate::histogram::Histogram;
use crate::isa::{Op, Program};
use crate::loops::{Forest, Graph};
use crate::{Address, Class, Scope, Span, Timeline};

/// The LDS latency is estimated from this many instructions at the trace's start.
pub(crate) const SAMPLED_INSTRUCTIONS: usize = 1 << 20;
/// A shorter wave counts as this many, for its own size.
const LEAST_WAVE_WEIGHT: usize = 16;
/// The LDS latency when none was measured.
const DEFAULT_LDS_LATENCY: u64 = 128;
/// A loop with less of the waves' time than this does not explain the kernel.
const FOCUS_SHARE: f64 = 0.2;

/// The code and loops of a dispatch. It turns each wave into a [`Timeline`].
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) program: Program,
    pub(crate) forest: Forest,
    pub(crate) scope: Scope,
    pub(crate) lds_latency: u64,
    pub(crate) lost_at: BTreeMap<u32, i64>,
    pub(crate) hot: Option<usize>,
    pub(crate) focus: Option<usize>,
}

impl Model {
    /// Finds the loops in one cheap pass. [`crate::analyse`] gives a model too.
    pub fn survey(source: &dyn WaveSource, scope: &Scope) -> Result<(Self, Trace)> {
        let mut survey = Survey::new(source, scope);
        let trace = survey.read(source, &mut |_, _, _| {})?;
        Ok((survey.model()?, trace))
    }

    /// Explains one wave of the dispatch.
    pub fn timeline(&self, wave: &Wave) -> Timeline {
        let mut timeline = Timeline::default();
        self.fill(wave, &mut timeline);
        timeline
    }

    /// As [`Self::timeline`], reusing the buffers of an earlier one.
    pub fn fill(&self, wave: &Wave, timeline: &mut Timeline) {
        timeline.copy_records(wave);
        self.explain_records(wave, timeline);
    }

    /// As [`Self::fill`] without the copy: it swaps the wave's instructions for a spent buffer.
    pub(crate) fn fill_taking(&self, wave: &mut Wave, timeline: &mut Timeline) {
        std::mem::swap(&mut timeline.records, &mut wave.instructions);
        self.explain_records(wave, timeline);
    }

    fn explain_records(&self, wave: &Wave, timeline: &mut Timeline) {
        timeline.cut(wave, &self.program, self.lds_latency);
        if let Some(&lost_at) = self.lost_at.get(&wave.key.shader_engine) {
            timeline.resolved_until = timeline.resolved_until.min(lost_at);
        }
        self.forest.walk(timeline, &self.program);
    }

    /// The cycles of a wave that the scope chose, if any.
    pub fn chosen_span(&self, wave: &Wave, timeline: &Timeline) -> Option<Span> {
        let mut span = timeline.span.clip(self.scope.span());
        if let Some(numbers) = &self.scope.iterations {
            let chosen =
                |pass: &&crate::Iteration| Some(pass.loop_id) == self.focus && numbers.contains(&pass.number);
            let mut passes = timeline.iterations.iter().filter(chosen).map(|pass| pass.span);
            let first = passes.next()?;
            span = span.clip(Span::new(first.start, passes.next_back().unwrap_or(first).end));
        }
        (self.scope.has_wave(wave.key) && span.cycles() > 0).then_some(span)
    }

    /// When a wave was in the focus, within the chosen cycles. Iterations that follow each other are one stay.
    pub(crate) fn stays(&self, timeline: &Timeline) -> Vec<Span> {
        let mut stays = Vec::<Span>::new();
        for pass in timeline.iterations.iter().filter(|pass| pass.full && Some(pass.loop_id) == self.focus) {
            match stays.last_mut() {
                Some(stay) if stay.end == pass.span.start => stay.end = pass.span.end,
                _ => stays.push(pass.span),
            }
        }
        stays.extend(self.focus.is_none().then_some(timeline.span));
        stays.iter_mut().for_each(|stay| *stay = stay.clip(self.scope.span()));
        stays
    }

    /// The row of each loop's header, by the loop's id.
    pub fn loop_headers(&self) -> impl ExactSizeIterator<Item = CodeIndex> {
        self.forest.loops.iter().map(|found| CodeIndex(found.header as u32))
    }

    /// The id of the innermost loop with the most time.
    pub fn hot_loop(&self) -> Option<usize> {
        self.hot
    }

    /// The id of the loop that is explained: the chosen one, else as a rule the hot one.
    pub fn focus_loop(&self) -> Option<usize> {
        self.focus
    }

    /// The cycles for which a row holds the matrix pipe, if it is a known matrix instruction.
    pub fn matrix_cycles(&self, code: CodeIndex) -> Option<u32> {
        match self.program.op(code) {
            Op::Matrix(cycles) => cycles.map(u32::from),
            _ => None,
        }
    }

    /// Whether waves that were measured with `other` need not be measured again.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        (&self.forest, self.focus, &self.lost_at) == (&other.forest, other.focus, &other.lost_at)
    }
}

/// The row and PC of the hot loop's header, if the dispatch has a loop.
pub fn hot_loop(source: &dyn WaveSource) -> Result<Option<(CodeIndex, Pc)>> {
    let (model, _) = Model::survey(source, &Scope::default())?;
    let header = model.hot.map(|id| model.forest.loops[id].header);
    Ok(header.map(|row| (CodeIndex(row as u32), model.program.pc(row))))
}

/// Gathers a [`Model`] from the waves.
#[derive(Debug)]
pub(crate) struct Survey {
    program: Program,
    scope: Scope,
    graph: Graph,
    lds_latencies: Histogram,
    lost_at: BTreeMap<u32, i64>,
    timeline: Timeline,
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
            instructions: 0,
            simds: 0,
            units: BTreeSet::new(),
            latest_end: None,
            lateness: 0,
        }
    }

    /// Surveys every wave that has instructions, and then shows it to `also`.
    pub fn read(
        &mut self,
        source: &dyn WaveSource,
        also: &mut dyn FnMut(&Self, &CodeTable, &mut Wave),
    ) -> Result<Trace> {
        let trace = source.stream(&mut |code, wave| {
            if !wave.instructions.is_empty() {
                self.add(code, wave);
                also(self, code, wave);
            }
            ControlFlow::Continue(())
        })?;
        self.program.extend(&trace.code);
        for engine in &trace.engines {
            let losses = engine.events.iter().filter(|event| event.kind == Event::PACKET_LOSS);
            self.lost_at.extend(losses.map(|event| (engine.health.shader_engine, event.time)).min());
        }
        if !self.lost_at.is_empty() {
            // Edges across a loss never ran, and only now is it known where the losses are.
            self.graph = Graph::default();
            source.stream(&mut |_, wave| {
                self.add_edges(wave);
                ControlFlow::Continue(())
            })?;
        }
        Ok(trace)
    }

    fn add(&mut self, code: &CodeTable, wave: &Wave) {
        self.program.extend(code);
        self.add_edges(wave);
        if self.instructions < SAMPLED_INSTRUCTIONS {
            self.timeline.copy_records(wave);
            self.timeline.cut(wave, &self.program, DEFAULT_LDS_LATENCY);
            let waits = self.timeline.waits.iter().filter(|wait| wait.class == Class::WaitLds);
            let measured = waits.filter(|wait| wait.stall > 0 && wait.culprit.is_some() && !wait.estimated);
            measured.for_each(|wait| self.lds_latencies.add(wait.latency));
        } else {
            self.timeline = Timeline::default();
        }
        self.instructions += wave.instructions.len().max(LEAST_WAVE_WEIGHT);
        self.simds |= 1 << (wave.key.simd % 8);
        let engine = wave.key.shader_engine;
        self.units.insert((engine, wave.cu));
        let earlier = self.latest_end.filter(|&(of, _)| of == engine).map_or(i64::MIN, |(_, end)| end);
        let latest_end = earlier.max(wave.end);
        self.latest_end = Some((engine, latest_end));
        self.lateness = self.lateness.max(Span::new(wave.begin, latest_end).cycles());
    }

    fn add_edges(&mut self, wave: &Wave) {
        let chosen = if self.scope.has_wave(wave.key) { self.scope.span() } else { Span::default() };
        let lost_at = self.lost_at.get(&wave.key.shader_engine).copied().unwrap_or(i64::MAX);
        self.graph.add(wave, &self.program, chosen, lost_at);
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
