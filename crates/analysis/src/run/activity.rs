//! What each GPU did from its first launch to its last: kernels, collectives, and the gaps between them.
//!
//! Start-up must not make a busy application look idle. So a gap counts only if it recurs: modules are loaded and
//! kernels compiled before a kernel's first launch, and data is read or checked in a few long pauses.

use std::collections::BTreeMap;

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
    ["ncclDevKernel", "ncclKernel", "rcclKernel", "mscclKernel"].iter().any(|name| kernel.contains(name))
}

pub(super) struct Activity<'a> {
    gpu: GpuActivity,
    pub lanes: Vec<(usize, &'a Lane)>,
    /// In which a kernel ran that is no collective.
    pub work_ns: u64,
    /// In which only collectives ran, apart from the first launch of each, which connects the ranks.
    pub collectives: Intervals,
    /// The gaps that recur.
    pub gaps: Intervals,
    /// Their time, by the name of the kernel that ends them.
    pub gaps_before: FxHashMap<usize, u64>,
}

#[derive(Clone, Copy)]
struct Span {
    start: u64,
    end: u64,
    /// Its position among the GPU's lanes.
    lane: u32,
    /// How many dispatch ids of its process, from the first recorded one up to its own, were not recorded.
    unrecorded: u32,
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
        let with_gpu =
            by_gpu.into_iter().filter_map(|(key, lanes)| Some((tally.gpus.get(key.as_ref()?)?, lanes)));
        let all = with_gpu.map(|(gpu, lanes)| Self::new(gpu, lanes, &ids, names));
        all.filter(|activity| activity.gpu.launches > 0).collect()
    }

    fn new(
        gpu: &GpuActivity,
        lanes: Vec<(usize, &'a Lane)>,
        ids: &FxHashMap<usize, Vec<u64>>,
        names: &Names,
    ) -> Self {
        let spans = spans(&lanes, ids);
        // Where launches are missing, other kernels may have run beside a collective.
        let has_all = spans.iter().all(|span| span.unrecorded == 0);
        let are_collectives: Vec<_> =
            lanes.iter().map(|&(kernel, _)| is_collective(names.name(kernel))).collect();
        let [mut busy, mut work, mut collectives] = <[Intervals; 3]>::default();
        let (mut gaps, mut seen, mut latest) = (Vec::new(), FxHashSet::default(), None::<Span>);
        for &span in &spans {
            let (kernel, lane) = lanes[span.lane as usize];
            let is_first = seen.insert(span.lane);
            busy.push(span.start, span.end);
            if !are_collectives[span.lane as usize] {
                work.push(span.start, span.end);
            } else if has_all && !is_first {
                collectives.push(span.start, span.end);
            }
            if let Some(last) = latest.filter(|last| last.end < span.start && !is_first) {
                let is_same_process = lanes[last.lane as usize].1.source == lane.source;
                if has_all || is_same_process && last.unrecorded == span.unrecorded {
                    gaps.push(Gap { start: last.end, end: span.start, before: kernel });
                }
            }
            latest = latest.filter(|last| last.end > span.end).or(Some(span));
        }
        let span_ns = latest.zip(spans.first()).map_or(0, |(last, first)| last.end - first.start);
        let (launches, busy_ns) = (spans.len() as u64, busy.total());
        let busy_share = (span_ns > 0).then(|| busy_ns as f64 / span_ns as f64);
        let (gaps, gaps_before) = recurring(&gaps);
        Self {
            gpu: GpuActivity { launches, busy_ns, span_ns, busy_share, ..gpu.clone() },
            lanes,
            work_ns: work.total(),
            collectives: collectives.without(&work),
            gaps,
            gaps_before,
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

/// The launches that have times, by their start.
fn spans(lanes: &[(usize, &Lane)], ids: &FxHashMap<usize, Vec<u64>>) -> Vec<Span> {
    let mut spans = Vec::new();
    for (position, (_, lane)) in (0..).zip(lanes) {
        let ids = &ids[&lane.source];
        for launch in &lane.launches {
            let Some((start, end)) = launch.times() else { continue };
            let recorded = ids.partition_point(|&id| id < launch.dispatch_id) as u64;
            let unrecorded = (launch.dispatch_id - ids[0] - recorded).try_into().unwrap_or(u32::MAX);
            spans.push(Span { start, end, lane: position, unrecorded });
        }
    }
    spans.sort_unstable_by_key(|span| (span.start, span.end));
    spans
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
