//! The records of the services beside thread trace, and the report of the whole run.

mod events;
mod members;
mod pass;
mod plots;
mod spm;
mod survey;

use std::collections::BTreeMap;
use std::path::Path;

use att_analysis::{Resource, RunReport};
use att_model::{Code, Error, Result, Run};
use serde::Serialize;

use self::pass::{PassPacker, Room};
use crate::listing::Listing;
use crate::overview::{PassEntry, RunEntry};
use crate::pack;
use crate::request::{POINTS, Request};

/// The entries of each of the report's lists.
const LISTED: usize = 2000;
/// The bytes of names and of arguments.
const TEXT_BYTES: usize = 64 << 20;

/// How much of a run's records the timeline holds. The summary always covers all of them.
#[derive(Debug, Clone, Default, Serialize)]
pub struct EmbeddedRun {
    /// Says so if they are replayed or synthetic.
    pub origin: Option<String>,
    /// The calls, ranges, launches, copies and allocations that have times, over all passes.
    pub events: u64,
    /// Those that fitted.
    pub embedded_events: u64,
    /// What did not fit, in words.
    pub left_out: Vec<String>,
}

impl EmbeddedRun {
    /// Says what did not fit, if anything.
    pub(crate) fn warning(&self) -> Option<Error> {
        const NAMED: usize = 4;
        let more = if self.left_out.len() > NAMED { "; ..." } else { "" };
        let named = self.left_out[..self.left_out.len().min(NAMED)].join("; ");
        let message = format!("the run's timeline lacks {named}{more}; the summary covers them");
        let hint = "choose a part with --kernel, --rank or --gpu, or raise --max-events";
        (!self.left_out.is_empty()).then(|| Code::PageLimit.error(message).hint(hint))
    }
}

pub struct Packed {
    pub blobs: Vec<(String, String)>,
    pub entry: RunEntry,
    pub embedded: EmbeddedRun,
}

/// `page/run/report.js` describes the same from the other side.
#[derive(Serialize)]
struct Description<'a> {
    report: RunReport,
    selection: &'a Option<String>,
    /// The part of each thread trace that the kernels' verdicts rest on.
    trace_selection: Option<String>,
    /// For each of the report's kernels.
    words: Vec<Words>,
    /// For each of its traces, the dispatch of the page.
    dispatches: Vec<Option<usize>>,
    #[serde(flatten)]
    listing: Listing,
}

/// The names that `report` prints for a kernel's bound, first finding and resources.
#[derive(Serialize)]
struct Words {
    bound: &'static str,
    finding: Option<&'static str>,
    resources: Vec<(&'static str, &'static str)>,
}

/// `shown` are the positions in `run.traces` of the page's dispatches.
pub fn pack(run: &Run, summary: &RunReport, shown: &[usize], request: &Request<'_>) -> Result<Packed> {
    let dispatches: Vec<_> =
        (0..summary.traces.len()).map(|trace| shown.iter().position(|&position| position == trace)).collect();
    let partners = summary.traces.iter().zip(&dispatches).filter_map(|(trace, &dispatch)| {
        let partner = trace.partner.as_ref()?;
        Some(((partner.source, partner.dispatch_id), dispatch?))
    });
    let partners = partners.collect();

    let mut embedded = EmbeddedRun { origin: summary.origin.clone(), ..EmbeddedRun::default() };
    let (mut blobs, mut entries) = (Vec::new(), Vec::new());
    // The timed pass comes first, so it is the last to be cut.
    let mut room = Room { events: request.max_events, points: POINTS, text_bytes: TEXT_BYTES };
    let passes = passes(run, summary);
    for (index, (label, sources)) in passes.into_iter().enumerate() {
        let pass = PassPacker::pack(run, &sources, &partners, &mut room)?;
        embedded.events += pass.all_events;
        embedded.embedded_events += pass.embedded_events;
        let which = if index == 0 { String::new() } else { format!("{label}: ") };
        embedded.left_out.extend(pass.left_out.iter().map(|what| format!("{which}{what}")));
        blobs.push((format!("pass-{index}"), pass.description));
        blobs.push((format!("pass-columns-{index}"), pass.columns));
        entries.push(PassEntry { id: pass.id, label });
    }

    let source_text = |path: &str| {
        (request.source_text)(path).or_else(|| run.traces.iter().find_map(|trace| trace.source_text(path)))
    };
    let listing = Listing::of_samples(&summary.samples.instructions, &source_text);
    let mut report = summary.clone();
    (report.samples.instructions, report.samples.lines) = (Vec::new(), Vec::new());
    report.keep_top(LISTED);
    let words = report.kernels.iter().map(Words::of).collect();
    let description = Description {
        report,
        selection: &request.selectors,
        trace_selection: request.scope.description(),
        words,
        dispatches,
        listing,
    };
    blobs.push(("run".to_owned(), pack::json(&description)));

    // A capture of thread traces lists its launches too, and is still about the waves.
    let says_more = summary.undisturbed || summary.passes > 1;
    let entry = RunEntry {
        title: title(request.path),
        origin: summary.origin.clone(),
        comes_first: shown.is_empty() || says_more && !request.scope.is_partial(),
        passes: entries,
    };
    Ok(Packed { blobs, entry, embedded })
}

impl Words {
    fn of(kernel: &att_analysis::KernelSummary) -> Self {
        let unit = |resource| if resource == Resource::MemoryBandwidth { "B/s" } else { "op/s" };
        Self {
            bound: kernel.diagnosis.bound.kind.description(),
            finding: kernel.diagnosis.findings.first().map(|finding| finding.rule.description()),
            resources: kernel
                .speed_of_light
                .iter()
                .map(|row| (row.resource.description(), unit(row.resource)))
                .collect(),
        }
    }
}

/// Each pass's name, and the positions of its processes. Passes repeat each other, so each gets its own timeline.
fn passes(run: &Run, summary: &RunReport) -> Vec<(String, Vec<usize>)> {
    let mut others = BTreeMap::<_, Vec<usize>>::new();
    for (position, source) in run.records.iter().enumerate() {
        if !summary.timed_sources.contains(&position) {
            let counters = source.process().counters.values().map(|counter| &counter.name);
            let mut counters: Vec<_> = counters.filter(|_| source.pass().is_none()).collect();
            counters.sort();
            others.entry((source.pass(), counters)).or_default().push(position);
        }
    }
    let named = others.into_iter().map(|((number, counters), sources)| match (number, counters.first()) {
        (Some(number), _) => (format!("The timeline of pass {number}"), sources),
        (None, Some(counter)) => (format!("The timeline of the pass with {counter}"), sources),
        (None, None) => ("The timeline of another pass".to_owned(), sources),
    });
    [("The whole run".to_owned(), summary.timed_sources.clone())].into_iter().chain(named).collect()
}

/// The name of the path, which tells runs apart better than that of the program.
fn title(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_default();
    path.file_name().map_or("run".to_owned(), |name| name.to_string_lossy().into_owned())
}
