//! What each GPU did from its first launch to its last: kernels, collectives, and the gaps between them.
//!
//! Start-up must not make a busy application look idle. Weights are loaded before the main kernel first runs, modules
//! before each kernel's first launch, and data is read or checked in a few long pauses. So a gap counts only if it is
//! none of those: if it recurs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;

use att_model::names::{is_of_runtime, truncate};
use rustc_hash::FxHashMap;

use super::intervals::Intervals;
use super::launches::Lane;
use super::spans::{Holes, Span, Spans};
use super::tally::{Names, Tally};
use crate::GpuActivity;

/// A gap recurs if this many before the same kernel, itself included, are at least a quarter as long.
const RECURRENCES: usize = 3;
const ALIKE: u64 = 4;

/// Whether it is a kernel of RCCL, which spends its time on the links or waiting for other ranks.
pub(super) fn is_collective(kernel: &str) -> bool {
    ["nccl", "rccl", "msccl"].iter().any(|library| truncate(kernel).starts_with(library))
}

pub(super) struct Activity<'a> {
    gpu: GpuActivity,
    pub lanes: Vec<(usize, &'a Lane)>,
    /// In which a kernel ran that is no collective.
    pub work_ns: u64,
    /// In which only collectives ran, apart from start-up, in which the ranks connect.
    pub collectives: Intervals,
    /// The gaps that recur.
    pub gaps: Intervals,
    /// Their time, by the name of the kernel that ends them.
    pub gaps_before: FxHashMap<usize, u64>,
    /// The time of gaps that recur too, but in which launches may have run that were not recorded.
    pub unknown_ns: u64,
}

fn is_start_up(span: Span, main_start: u64) -> bool {
    span.is_first || span.start <= main_start
}

struct Gap {
    start: u64,
    end: u64,
    /// The name of the kernel that ends it.
    before: usize,
    /// Whether no launch that went unrecorded can have run in it.
    is_known: bool,
}

impl<'a> Activity<'a> {
    pub fn of_each_gpu(tally: &'a Tally, names: &Names) -> Vec<Self> {
        let mut by_gpu = BTreeMap::<_, Vec<_>>::new();
        for (kernel, lane) in tally.lanes.iter() {
            by_gpu.entry(&lane.gpu_key).or_default().push((kernel, lane));
        }
        let holes = Holes::of(&tally.lanes);
        let all = by_gpu.into_iter().map(|(key, lanes)| Self::new(&tally.gpus[key], lanes, &holes, names));
        all.filter(|activity| activity.gpu.launches > 0).collect()
    }

    fn new(gpu: &GpuActivity, lanes: Vec<(usize, &'a Lane)>, holes: &Holes, names: &Names) -> Self {
        let spans = Spans::new(&lanes, holes);
        let (main_start, has_all) = (main_start(&lanes, names), spans.has_all());
        // Where launches are missing, other kernels may have run beside a collective.
        let are_collectives: Vec<_> =
            lanes.iter().map(|it| has_all && is_collective(names.name(it.0))).collect();
        let (collectives, other_work_ns) = collectives(&spans, &are_collectives, main_start).unzip();

        let gap_between = |last: Span, next: Span| {
            let (kernel, lane) = lanes[next.lane];
            let is_same_process = lanes[last.lane].1.source == lane.source;
            let is_known = has_all || is_same_process && last.unrecorded == next.unrecorded;
            let gap = Gap { start: last.end, end: next.start, before: kernel, is_known };
            (last.end < next.start && !is_start_up(next, main_start)).then_some(gap)
        };
        let (mut gpu, mut longest) = (gpu.clone(), Longest::default());
        let first_start = spans.iter().next().map_or(0, |first| first.start);
        for (last, span) in after_latest(&spans) {
            gpu.launches += 1;
            gpu.busy_ns += span.end.saturating_sub(last.map_or(0, |last| last.end).max(span.start));
            gpu.span_ns = gpu.span_ns.max(span.end - first_start);
            last.and_then(|last| gap_between(last, span)).iter().for_each(|gap| longest.add(gap));
        }
        gpu.busy_share = (gpu.span_ns > 0).then(|| gpu.busy_ns as f64 / gpu.span_ns as f64);

        let (mut gaps, mut gaps_before, mut unknown_ns) = (Intervals::default(), FxHashMap::default(), 0);
        let all_gaps = after_latest(&spans).filter_map(|(last, span)| gap_between(last?, span));
        for gap in all_gaps.filter(|gap| longest.recurs(gap)) {
            if gap.is_known {
                gaps.push(gap.start, gap.end);
                *gaps_before.entry(gap.before).or_default() += gap.end - gap.start;
            } else {
                unknown_ns += gap.end - gap.start;
            }
        }
        let work_ns = other_work_ns.unwrap_or(gpu.busy_ns);
        let collectives = collectives.unwrap_or_default();
        Self { gpu, lanes, work_ns, collectives, gaps, gaps_before, unknown_ns }
    }

    /// Under counters or a thread trace, the gaps are the profiler's own.
    pub fn figures(&self, is_undisturbed: bool) -> GpuActivity {
        let idle_ns = self.gpu.span_ns - self.gpu.busy_ns;
        GpuActivity {
            recurring_idle_ns: is_undisturbed.then(|| self.gaps.total()),
            other_idle_ns: is_undisturbed.then(|| idle_ns - self.gaps.total()),
            collective_ns: is_undisturbed.then(|| self.collectives.total()),
            ..self.gpu.clone()
        }
    }
}

/// When the application's heaviest kernel first starts, of those that it launches again and again.
fn main_start(lanes: &[(usize, &Lane)], names: &Names) -> u64 {
    let is_candidate = |&&(kernel, lane): &&(usize, &Lane)| {
        let name = names.name(kernel);
        lane.launches.len() > RECURRENCES && !is_collective(name) && !is_of_runtime(name)
    };
    let weighed = lanes.iter().filter(is_candidate).filter_map(|(_, lane)| {
        let start = lane.launches.iter().filter_map(|launch| launch.times()).min()?.0;
        Some((lane.total_ns(), Reverse(start)))
    });
    weighed.max().map_or(0, |(_, Reverse(start))| start)
}

/// Each span, after the one of all before it that ends last.
fn after_latest(spans: &Spans<'_>) -> impl Iterator<Item = (Option<Span>, Span)> {
    let mut latest = None::<Span>;
    spans.iter().map(move |span| {
        let last = latest;
        latest = last.filter(|last| last.end > span.end).or(Some(span));
        (last, span)
    })
}

/// When collectives ran alone, and for how long other kernels ran. `None` if no lane is a collective's.
fn collectives(spans: &Spans<'_>, are_collectives: &[bool], main_start: u64) -> Option<(Intervals, u64)> {
    if !are_collectives.contains(&true) {
        return None;
    }
    let (mut work, mut collectives) = (Intervals::default(), Intervals::default());
    // After a new kernel, a collective waits for the ranks that take longer to load it.
    let mut follows_new_kernel = false;
    for span in spans.iter() {
        if !are_collectives[span.lane] {
            work.push(span.start, span.end);
            follows_new_kernel |= span.is_first;
        } else if !take(&mut follows_new_kernel) && !is_start_up(span, main_start) {
            collectives.push(span.start, span.end);
        }
    }
    Some((collectives.without(&work), work.total()))
}

/// The longest gaps before each kernel, ascending. Known gaps and others are judged apart.
#[derive(Default)]
struct Longest(FxHashMap<(usize, bool), [u64; RECURRENCES]>);

impl Longest {
    fn add(&mut self, gap: &Gap) {
        let lengths = self.0.entry((gap.before, gap.is_known)).or_default();
        lengths[0] = lengths[0].max(gap.end - gap.start);
        lengths.sort_unstable();
    }

    fn recurs(&self, gap: &Gap) -> bool {
        gap.end - gap.start <= self.0[&(gap.before, gap.is_known)][0].saturating_mul(ALIKE)
    }
}
