//! Puts a page together: of a run, or of a comparison.

use std::collections::BTreeMap;
use std::path::Path;

use att_analysis::{Analysis, CaptureComparison, Report, Scope};
use att_model::{Error, Result, Run, WaveSource};
use att_report::Format;

use crate::command::Command;
use crate::dispatch::{self, Embedded, Shown};
use crate::overview::{Comparison, Overview};
use crate::request::{DEFAULT_INSTRUCTIONS, POINTS, Request};
use crate::run::{self, EmbeddedRun};
use crate::waves::{Packer, Room};
use crate::{html, pack};

/// The rows of each list in the text of a diff.
const TOP_IN_TEXT: usize = 20;

/// A finished page.
#[derive(Debug)]
pub struct Page {
    /// The file's text.
    pub html: String,
    /// How much it holds of each dispatch.
    pub dispatches: Vec<Embedded>,
    /// How much it holds of the other services' records, if there are any.
    pub run: Option<EmbeddedRun>,
    /// What is missing from it, and what limits its figures.
    pub warnings: Vec<Error>,
}

/// A page of the run's records and traces. A trace that cannot be read becomes a warning, unless nothing is left.
pub fn view(run: &Run, request: &Request<'_>) -> Result<Page> {
    let (mut analyses, mut failures, mut verdicts) = (Vec::new(), Vec::new(), BTreeMap::new());
    // A dispatch is packed again only if others leave it much more than an even share, and it needs that.
    let count = run.traces.len().max(1) as u64;
    let even_share = Room { instructions: request.max_instructions / count, points: POINTS / count };
    let mut report_of = |position: usize| {
        let source = run.traces[position].as_ref();
        let mut packer = Packer::new(even_share);
        let analysis = att_analysis::analyse_with_onlooker(source, &request.scope, Some(&mut packer));
        let mut analysis = analysis.inspect_err(|error| {
            let message =
                format!("dispatch {} is left out: {}", source.info().launch.dispatch_id, error.message);
            failures.push(Error { message, ..error.clone() });
        })?;
        let waves = packer.finish(&analysis.trace);
        // These are packed now, and would add up over many dispatches.
        analysis.trace.engines = Vec::new();
        let report = analysis.report.clone();
        analyses.push((position, analysis, waves));
        Ok(report)
    };
    let mut keep_verdict = |position, joined: &Report| {
        verdicts.insert(position, (joined.bound.clone(), joined.findings.clone()));
    };
    let mut explanation =
        att_analysis::explain_with(run, &request.settings, &mut report_of, &mut keep_verdict)?;
    let summary = explanation.run_mut().map(std::mem::take);
    for (position, Analysis { report, .. }, _) in &mut analyses {
        if let Some(verdict) = verdicts.remove(position) {
            (report.bound, report.findings) = verdict;
        }
    }

    let infos: Vec<_> = run.traces.iter().map(|source| source.info()).collect();
    let shown: Vec<_> = analyses
        .iter()
        .map(|(position, analysis, waves)| Shown {
            source: run.traces[*position].as_ref(),
            analysis,
            command: Command::new(request.path, infos[*position], &infos, &request.scope),
            samples: summary.as_ref().map_or(&[], |summary| &summary.samples.instructions),
            waves: Some(waves),
        })
        .collect();
    let mut draft = Draft::new(&shown, failures, request.max_instructions)?;
    let of_traces = trace_warnings(&shown, run.traces.len() > 1);
    let mut embedded = None;
    if let Some(summary) = &summary {
        let positions: Vec<_> = analyses.iter().map(|&(position, ..)| position).collect();
        let packed = run::pack(run, summary, &positions, request)?;
        draft.blobs.extend(packed.blobs);
        draft.overview.run = Some(packed.entry);
        draft.warnings.extend(summary.warnings.iter().cloned().map(Error::from));
        draft.warnings.extend(packed.embedded.warning());
        embedded = Some(packed.embedded);
    }
    draft.warnings.extend(of_traces);
    Ok(Page { run: embedded, ..draft.finish() })
}

fn trace_warnings(shown: &[Shown<'_>], are_several: bool) -> Vec<Error> {
    let mut warnings = Vec::new();
    for Shown { source, analysis, .. } in shown {
        for mut warning in analysis.report.coverage.warnings.iter().cloned().map(Error::from) {
            if are_several {
                warning.message =
                    format!("dispatch {}: {}", source.info().launch.dispatch_id, warning.message);
            }
            warnings.push(warning);
        }
    }
    warnings
}

/// A page with each kernel's before and after side by side. The comparisons' lists must be whole.
pub fn compare(compared: &CaptureComparison<'_>, runs: [(&Path, &Run); 2], scope: &Scope) -> Result<Page> {
    let infos = runs.map(|(_, run)| run.traces.iter().map(|source| source.info()).collect::<Vec<_>>());
    let mut shown = Vec::new();
    for (comparison, sources) in &compared.pairs {
        for (side, analysis) in [&comparison.before, &comparison.after].into_iter().enumerate() {
            let source: &dyn WaveSource = sources[side];
            let command = Command::new(runs[side].0, source.info(), &infos[side], scope);
            shown.push(Shown { source, analysis, command, samples: &[], waves: None });
        }
    }
    let mut draft = Draft::new(&shown, compared.warnings.clone(), DEFAULT_INSTRUCTIONS)?;
    let text = att_report::diff(&compared.diffs, Format::Text, Some(TOP_IN_TEXT));
    draft.overview.comparison = Some(Comparison::new(compared, text));
    // The command has printed these.
    draft.warnings.clear();
    Ok(draft.finish())
}

struct Draft<'a> {
    overview: Overview<'a>,
    blobs: Vec<(String, String)>,
    dispatches: Vec<Embedded>,
    warnings: Vec<Error>,
}

impl<'a> Draft<'a> {
    /// Packs the dispatches. `failures` say why others are missing.
    fn new(shown: &'a [Shown<'a>], failures: Vec<Error>, max_instructions: u64) -> Result<Self> {
        let wants: Vec<_> = shown.iter().map(|it| it.analysis.report.coverage.instructions).collect();
        let shares = att_model::fair_shares(max_instructions, &wants);
        let mut spare = max_instructions - shares.iter().sum::<u64>();
        let (mut blobs, mut dispatches, mut reports) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (dispatch, share)) in shown.iter().zip(shares).enumerate() {
            let room = Room { instructions: share + spare, points: POINTS / shown.len() as u64 };
            let packed = dispatch::pack(dispatch, room)?;
            spare = room.instructions - packed.embedded.embedded_instructions as u64;
            blobs.push((format!("dispatch-{index}"), packed.description));
            blobs.push((format!("columns-{index}"), packed.columns));
            dispatches.push(packed.embedded);
            reports.push((packed.id, &dispatch.analysis.report));
        }
        Ok(Self { overview: Overview::new(reports, &failures), blobs, dispatches, warnings: failures })
    }

    fn finish(mut self) -> Page {
        self.blobs.push(("overview".to_owned(), pack::json(&self.overview)));
        self.warnings.extend(self.dispatches.iter().filter_map(Embedded::warning));
        let html = html::document(&self.overview.title(), &self.blobs);
        Page { html, dispatches: self.dispatches, run: None, warnings: self.warnings }
    }
}
