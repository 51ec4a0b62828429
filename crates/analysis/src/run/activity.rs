//! What each GPU did from its first launch to its last: kernels, collectives, and the gaps between them.
//!
//! Start-up must not make a busy application look idle. Weights are loaded before the main kernel first runs, modules
//! before each kernel's first launch, and data is read or checked in a few long pauses. So a gap counts only if it is
//! none of those: if it recurs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem::take;

use att_model::names::truncate;
use rustc_hash::{FxHashMap, FxHashSet};

use super::intervals::Intervals;
use super::launches::Lane;
use super::tally::{Names, Tally};
use crate::GpuActivity;

/// A gap recurs if this many before the same kernel, itself included, are at least a quarter as long.
const RECURRENCES: usize = 3;
const ALIKE: u64 = 4;

/// Whether it is a kernel of RCCL, which spends its time on the links or waiting for other ranks.
pub(super) fn is_collective(kernel: &str) -> bool {
    ["nccl", "rccl", "msccl"].iter().any(|library| truncate(kernel).starts_with(library))
}

/// Whether HIP itself launches it, for a copy or a fill.
pub(super) fn is_of_runtime(kernel: &str) -> bool {
    kernel.starts_with("__amd_rocclr_")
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

#[derive(Clone, Copy)]
struct Span {
    start: u64,
    end: u64,
    /// Its position among the GPU's lanes.
    lane: u32,
    /// How many dispatch ids of its process, from the first recorded one up to its own, were not recorded.
    unrecorded: u32,
    /// Whether it is its kernel's first.
    is_first: bool,
}

impl Span {
    fn is_start_up(&self, main_start: u64) -> bool {
        self.is_first || self.start <= main_start
    }
}

struct Gap {
    start: u64,
    end: u64,
    /// The name of the kernel that ends it.
    before: usize,
}

impl<'a> Activity<'a> {
    pub fn of_each_gpu(tally: &'a Tally, names: &Names) -> Vec<Self> {
        let (mut by_gpu, mut ids) = (BTreeMap::<_, Vec<_>>::new(), FxHashMap::<_, Vec<u64>>::default());
        for (kernel, lane) in tally.lanes.iter() {
            by_gpu.entry(&lane.gpu_key).or_default().push((kernel, lane));
            ids.entry(lane.source).or_default().extend(lane.launches.iter().map(|launch| launch.dispatch_id));
        }
        for ids in ids.values_mut() {
            ids.sort_unstable();
            ids.dedup();
        }
        let all = by_gpu.into_iter().map(|(key, lanes)| Self::new(&tally.gpus[key], lanes, &ids, names));
        all.filter(|activity| activity.gpu.launches > 0).collect()
    }

    fn new(
        gpu: &GpuActivity,
        lanes: Vec<(usize, &'a Lane)>,
        ids: &FxHashMap<usize, Vec<u64>>,
        names: &Names,
    ) -> Self {
        let spans = spans(&lanes, ids);
        let (launches, first_start) = (spans.len() as u64, spans.first().map_or(0, |first| first.start));
        let main_start = main_start(&lanes, names);
        let has_all = spans.iter().all(|span| span.unrecorded == 0);
        // Where launches are missing, other kernels may have run beside a collective.
        let are_collectives: Vec<_> =
            lanes.iter().map(|it| has_all && is_collective(names.name(it.0))).collect();
        let (collectives, other_work_ns) = collectives(&spans, &are_collectives, main_start).unzip();

        let (mut gaps, mut unknown, mut busy_ns, mut latest) = (Vec::new(), Vec::new(), 0, None::<Span>);
        for span in spans {
            let (kernel, lane) = lanes[span.lane as usize];
            busy_ns += span.end.saturating_sub(latest.map_or(0, |last| last.end).max(span.start));
            if let Some(last) = latest.filter(|last| last.end < span.start && !span.is_start_up(main_start)) {
                let is_same_process = lanes[last.lane as usize].1.source == lane.source;
                let is_known = has_all || is_same_process && last.unrecorded == span.unrecorded;
                let list = if is_known { &mut gaps } else { &mut unknown };
                list.push(Gap { start: last.end, end: span.start, before: kernel });
            }
            latest = latest.filter(|last| last.end > span.end).or(Some(span));
        }
        let span_ns = latest.map_or(0, |last| last.end - first_start);
        let busy_share = (span_ns > 0).then(|| busy_ns as f64 / span_ns as f64);
        let (gaps, gaps_before) = recurring(&gaps);
        Self {
            gpu: GpuActivity { launches, busy_ns, span_ns, busy_share, ..gpu.clone() },
            lanes,
            work_ns: other_work_ns.unwrap_or(busy_ns),
            collectives: collectives.unwrap_or_default(),
            gaps,
            gaps_before,
            unknown_ns: recurring(&unknown).0.total(),
        }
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

/// The launches that have times, by their start.
fn spans(lanes: &[(usize, &Lane)], ids: &FxHashMap<usize, Vec<u64>>) -> Vec<Span> {
    let mut spans = Vec::new();
    for (position, (_, lane)) in (0..).zip(lanes) {
        let (ids, firsts) = (&ids[&lane.source], FxHashSet::from_iter(lane.firsts.values()));
        for launch in &lane.launches {
            let Some((start, end)) = launch.times() else { continue };
            let recorded = ids.partition_point(|&id| id < launch.dispatch_id) as u64;
            let unrecorded = (launch.dispatch_id - ids[0] - recorded).try_into().unwrap_or(u32::MAX);
            spans.push(Span { start, end, lane: position, unrecorded, is_first: firsts.contains(&start) });
        }
    }
    spans.sort_unstable_by_key(|span| (span.start, span.end));
    spans
}

/// When collectives ran alone, and for how long other kernels ran. `None` if no lane is a collective's.
fn collectives(spans: &[Span], are_collectives: &[bool], main_start: u64) -> Option<(Intervals, u64)> {
    if !are_collectives.contains(&true) {
        return None;
    }
    let (mut work, mut collectives) = (Intervals::default(), Intervals::default());
    // After a new kernel, a collective waits for the ranks that take longer to load it.
    let mut follows_new_kernel = false;
    for span in spans {
        if !are_collectives[span.lane as usize] {
            work.push(span.start, span.end);
            follows_new_kernel |= span.is_first;
        } else if !take(&mut follows_new_kernel) && !span.is_start_up(main_start) {
            collectives.push(span.start, span.end);
        }
    }
    Some((collectives.without(&work), work.total()))
}

fn recurring(gaps: &[Gap]) -> (Intervals, FxHashMap<usize, u64>) {
    let mut longest = FxHashMap::<usize, [u64; RECURRENCES]>::default();
    for gap in gaps {
        let lengths = longest.entry(gap.before).or_default();
        lengths[0] = lengths[0].max(gap.end - gap.start);
        lengths.sort_unstable();
    }
    let (mut all, mut by_kernel) = (Intervals::default(), FxHashMap::default());
    for gap in gaps.iter().filter(|gap| gap.end - gap.start <= longest[&gap.before][0].saturating_mul(ALIKE))
    {
        all.push(gap.start, gap.end);
        *by_kernel.entry(gap.before).or_default() += gap.end - gap.start;
    }
    (all, by_kernel)
}
