//! Streams the chosen part of each dispatch into a format's writer.

use std::ops::ControlFlow;

use att_analysis::{Model, Scope, Span, Timeline};
use att_model::{Code, CodeTable, Error, Result, Run, Trace, WaveSource};

use crate::engines::{Engine, Footprints};
use crate::excerpt::{Excerpt, LoopsAndWaits};
use crate::heading::Heading;
use crate::limit::largest_share;
use crate::measurement::Measurement;
use crate::{Counts, Cut, Exported, Request, Summary};

/// Wider than [`Span::ALL`], so that a whole export holds even the records of a damaged wave.
const ALL_CYCLES: Span = Span::new(i64::MIN, i64::MAX);

/// A dispatch that is about to be written.
pub struct Dispatch<'a> {
    pub heading: Heading,
    pub source: &'a dyn WaveSource,
    pub code: &'a CodeTable,
    pub engines: Vec<Engine<'a>>,
    pub footprints: &'a Footprints,
    /// The cycles that are exported, at most.
    pub window: Span,
}

/// A format's writer. Each dispatch is opened, given its waves, and closed in turn.
pub trait Sink {
    fn open(&mut self, dispatch: &Dispatch<'_>) -> Result<()>;
    fn wave(
        &mut self,
        dispatch: &Dispatch<'_>,
        excerpt: Excerpt<'_>,
        analysed: &LoopsAndWaits<'_>,
    ) -> Result<()>;
    fn close(&mut self, dispatch: &Dispatch<'_>) -> Result<()>;
}

/// Writes every dispatch that can be read and has something of the selection.
pub fn write(run: &Run, request: &Request, sink: &mut dyn Sink) -> Result<Summary> {
    let sources = &run.traces;
    let names = Heading::names(&sources.iter().map(|source| source.info()).collect::<Vec<_>>());
    let (mut summary, mut first_failure) = (Summary::default(), None);
    let mut limit = SharedLimit { left: request.limit, each: None };
    for (position, name) in names.into_iter().enumerate() {
        match limit.plan(&sources[position..], request) {
            Ok(plan) => {
                summary.warnings.extend(plan.warnings(&name));
                summary.dispatches.push(plan.write(name, sink)?);
            }
            Err(error) => {
                summary.warnings.push(Error {
                    message: format!("{name} is left out: {}", error.message),
                    ..error.clone()
                });
                first_failure.get_or_insert(error);
            }
        }
    }
    // One bad dispatch does not cost the others their export.
    match first_failure {
        Some(error) if summary.dispatches.is_empty() => Err(error),
        _ => Ok(summary),
    }
}

/// What is left of the limit, which the dispatches share.
struct SharedLimit {
    left: u64,
    /// The most that any one may have, once an even share has proved too small for one.
    each: Option<u64>,
}

impl SharedLimit {
    /// Plans the first of the dispatches that remain. The others are measured only if that matters.
    fn plan<'a>(&mut self, sources: &'a [Box<dyn WaveSource>], request: &'a Request) -> Result<Plan<'a>> {
        let (source, later) = (&*sources[0], &sources[1..]);
        let even_share = self.left / sources.len() as u64;
        let mut first = Plan::new(source, request, self.each.unwrap_or(even_share))?;
        if first.cut.is_some() && self.each.is_none() && !later.is_empty() {
            // Small dispatches among the later ones may leave more for this one.
            let later_plans = later.iter().filter_map(|source| Plan::new(&**source, request, 0).ok());
            let sizes: Vec<_> = later_plans.map(|plan| plan.records).chain([first.records]).collect();
            let each = largest_share(self.left, &sizes);
            first = Plan::new(source, request, each)?;
            self.each = Some(each);
        }
        self.left = self.left.saturating_sub(first.records);
        Ok(first)
    }
}

/// Streams the chosen part of each wave. The timeline is that of the wave only where iterations are chosen.
fn each_excerpt(
    source: &dyn WaveSource,
    model: &Model,
    scope: &Scope,
    visit: &mut dyn FnMut(Excerpt<'_>, &mut Timeline) -> ControlFlow<()>,
) -> Result<Trace> {
    let mut timeline = Timeline::default();
    source.stream(&mut |code, wave| {
        let chosen = match scope.iterations {
            _ if !scope.has_wave(wave.key) => None,
            Some(_) => {
                model.fill(wave, &mut timeline);
                model.chosen_span(wave, &timeline)
            }
            None => Some(ALL_CYCLES),
        };
        let window = chosen.map(|chosen| chosen.clip(scope.cycles.unwrap_or(ALL_CYCLES)));
        let excerpt =
            window.map(|window| Excerpt { wave, code, window }).filter(|excerpt| excerpt.is_visible());
        excerpt.map_or(ControlFlow::Continue(()), |excerpt| visit(excerpt, &mut timeline))
    })
}

/// What is known of a dispatch before it is written.
struct Plan<'a> {
    source: &'a dyn WaveSource,
    request: &'a Request,
    model: Model,
    trace: Trace,
    footprints: Footprints,
    /// The records of the whole selection.
    records: u64,
    cut: Option<Cut>,
    /// The chosen waves of the stream, up to the last that begins before the cut.
    waves: usize,
}

impl<'a> Plan<'a> {
    fn new(source: &'a dyn WaveSource, request: &'a Request, limit: u64) -> Result<Self> {
        let (scope, mut measured) = (&request.scope, Measurement::new(request, limit));
        let window = scope.cycles.unwrap_or(ALL_CYCLES);
        let (model, trace) = Model::survey_showing(source, scope, &mut |code, wave| {
            let excerpt = Excerpt { wave, code, window };
            if scope.iterations.is_none() && scope.has_wave(wave.key) && excerpt.is_visible() {
                measured.add_wave(excerpt);
            }
        })?;
        if scope.iterations.is_some() {
            // Where those lie is known only now.
            each_excerpt(source, &model, scope, &mut |excerpt, _| {
                measured.add_wave(excerpt);
                ControlFlow::Continue(())
            })?;
        }
        measured.add_engines(&trace, window);
        let Measurement { histogram, footprints, starts, .. } = measured;
        if footprints.is_empty() && scope.is_partial() {
            return Err(Code::NothingSelected
                .error("no wave ran in the chosen waves, iterations and cycles")
                .hint("see what there is with --format csv --table waves, or --table iterations"));
        }
        let records = histogram.total;
        let cut = histogram.cut().map(|cycle| Cut { cycle, records, limit });
        let last = starts.iter().rposition(|&start| cut.is_none_or(|cut| start < cut.cycle));
        Ok(Self {
            source,
            request,
            model,
            trace,
            footprints,
            records,
            cut,
            waves: last.map_or(0, |last| last + 1),
        })
    }

    fn window(&self) -> Span {
        let chosen = self.request.scope.cycles.unwrap_or(ALL_CYCLES);
        self.cut.map_or(chosen, |cut| chosen.clip(Span::new(i64::MIN, cut.cycle)))
    }

    /// Streams the chosen waves that lie before the cut, each with its timeline.
    fn excerpts(&self, visit: &mut dyn FnMut(Excerpt<'_>, &Timeline) -> Result<()>) -> Result<()> {
        let (scope, mut left, mut outcome) = (&self.request.scope, self.waves, Ok(()));
        each_excerpt(self.source, &self.model, scope, &mut |chosen, timeline| {
            let excerpt = Excerpt { window: chosen.window.clip(self.window()), ..chosen };
            if excerpt.is_visible() {
                if scope.iterations.is_none() {
                    self.model.fill(excerpt.wave, timeline);
                }
                outcome = visit(excerpt, timeline);
            }
            left = left.saturating_sub(1);
            if outcome.is_ok() && left > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    fn warnings(&self, name: &str) -> Vec<Error> {
        let mut warnings: Vec<_> =
            self.trace.engines.iter().flat_map(|engine| engine.health.problems.clone()).collect();
        if self.footprints.is_empty() {
            let hint = "`att-launch validate` says why";
            warnings.push(Code::NoWaves.error(format!("{name} has no traced wave")).hint(hint));
        }
        if let Some(cut) = self.cut {
            let hint = format!(
                "choose a part with --iterations, --wave or --cycles (the rest is --cycles {}-), or all with --max-records 0",
                cut.cycle
            );
            warnings.push(
                Code::ExportCut.error(format!("{name} is too large, so the file has {cut}")).hint(hint),
            );
        }
        warnings
    }

    fn write(&self, name: String, sink: &mut dyn Sink) -> Result<Exported> {
        let (info, scope, window) = (&self.trace.info, &self.request.scope, self.window());
        let chosen = scope.is_partial().then(|| "only the chosen waves, iterations and cycles".to_owned());
        let dispatch = Dispatch {
            heading: Heading {
                info: info.clone(),
                name,
                excerpt: self.cut.map(|cut| cut.to_string()).or(chosen),
            },
            source: self.source,
            code: &self.trace.code,
            engines: self.footprints.engines(&self.trace, scope, window),
            footprints: &self.footprints,
            window,
        };
        let counter_values = dispatch.engines.iter().map(|engine| engine.readings(info).count() as u64).sum();
        let mut counts = Counts { counter_values, ..Counts::default() };
        sink.open(&dispatch)?;
        self.excerpts(&mut |excerpt, timeline| {
            let analysed = LoopsAndWaits::new(excerpt, timeline);
            counts.waves += 1;
            counts.instructions += excerpt.steps().count() as u64;
            counts.iterations += analysed.iterations.len() as u64;
            sink.wave(&dispatch, excerpt, &analysed)
        })?;
        sink.close(&dispatch)?;
        let Heading { info, name, .. } = dispatch.heading;
        Ok(Exported {
            name,
            kernel: info.kernel_name(),
            host: info.host,
            pid: info.pid,
            agent: info.gpu.handle,
            dispatch: info.launch.dispatch_id,
            gfx_target: info.gpu.gfx_target,
            origin: info.origin,
            counts,
            cut: self.cut,
        })
    }
}
