//! Above the kernels: why the GPUs are mostly idle, if they are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_model::names::truncate;
use att_model::units::{time, whole_time};
use att_model::{Result, Run, counted, shortened};

use super::activity::{Activity, is_collective};
use super::host::{ByName, Host};
use super::tally::Names;
use crate::rules::words::{percent, sentences};
use crate::{Finding, IdleCause, Rule, Source, Thresholds};

/// The GPUs are mostly idle beyond this share of the steady time.
const MOSTLY: f64 = 0.5;
/// A call or a kernel is named if it has this share of a cause's time.
const STANDS_OUT: f64 = 0.25;
/// Gaps shorter than this on average are what launching costs, and no work of the host's.
const LAUNCH_COST_NS: f64 = 50_000.0;
const NAME_WIDTH: usize = 60;

/// One finding for each cause that matters, the greatest first.
pub(super) fn findings(run: &Run, activities: &[Activity<'_>], names: &Names) -> Result<Vec<Finding>> {
    let sum = |of: fn(&Activity<'_>) -> u64| activities.iter().map(of).fold(0, u64::saturating_add);
    let (gaps_ns, collective_ns) = (sum(|it| it.gaps.total()), sum(|it| it.collectives.total()));
    let idle_ns = gaps_ns.saturating_add(collective_ns);
    let steady_ns = idle_ns.saturating_add(sum(|it| it.work_ns));
    // The GPU may have been busy wherever launches are missing.
    if idle_ns as f64 <= MOSTLY * steady_ns.saturating_add(sum(|it| it.unknown_ns)) as f64 {
        return Ok(Vec::new());
    }
    let host = Host::read(run, activities)?;
    let copies_ns = host.copy_calls.total().max(host.copies_ns).min(gaps_ns);
    let in_rccl_ns = host.collective_calls.total().min(gaps_ns - copies_ns);
    let idle = Idle { host, activities, names, steady_ns, gaps_ns };
    let mut findings = vec![
        idle.launch_gaps(gaps_ns - copies_ns - in_rccl_ns),
        idle.copies(copies_ns),
        idle.collectives(collective_ns.saturating_add(in_rccl_ns)),
    ];
    findings.sort_by(|a, b| b.share.total_cmp(&a.share));
    findings.retain(|finding| finding.share >= Thresholds::default().large);
    Ok(findings)
}

struct Idle<'a> {
    host: Host,
    activities: &'a [Activity<'a>],
    names: &'a Names,
    /// The GPUs' time without start-up and pauses that do not recur.
    steady_ns: u64,
    gaps_ns: u64,
}

impl Idle<'_> {
    fn launch_gaps(&self, time_ns: u64) -> Finding {
        let count = self.activities.iter().map(|it| it.gaps.count() as u64).sum::<u64>();
        let mean_ns = self.gaps_ns as f64 / count.max(1) as f64;
        let (busy_in, waited_in) =
            (standing_out(&self.host.other_calls, time_ns), standing_out(&self.host.after_waits, time_ns));
        let host = match (busy_in, waited_in) {
            (Some((call, part)), _) => Some(format!("The host spends {} of that in {call}.", percent(part))),
            (None, Some((call, part))) => {
                Some(format!("{} of that follows a wait in {call}.", percent(part)))
            }
            (None, None) if self.host.has_calls => Some("The host spends most of that outside HIP.".into()),
            (None, None) => None,
        };
        let advice = match busy_in.map_or("", |(call, _)| call) {
            call if ["Malloc", "Free", "Alloc", "Register"].iter().any(|word| call.contains(word)) => {
                "Allocate once and reuse the buffers, or take them from a pool."
            }
            _ if waited_in.is_some() => {
                "Wait for the GPU less often, so that the host queues the next kernels while earlier ones run."
            }
            call if call.contains("Launch") || mean_ns < LAUNCH_COST_NS => {
                "Launch less often: fuse kernels, give each more work, or replay them as a HIP graph."
            }
            _ => "Shorten the host's work between launches, or do it while earlier kernels run.",
        };
        let kernel = self.kernel_after_gaps();
        let before = kernel
            .map(|(kernel, part)| format!("{} of their time comes before {}.", percent(part), brief(kernel)));
        let gaps = format!("There are {} of {} on average.", counted(count, "gap"), time(mean_ns));
        let cause = IdleCause {
            time_ns,
            call: busy_in.or(waited_in).map(|(call, _)| call.to_owned()),
            range: None,
            kernel: kernel.map(|(kernel, _)| kernel.to_owned()),
        };
        let evidence = sentences([host.as_deref(), Some(&gaps), before.as_deref()]);
        let title = "The GPU is idle between launches.";
        self.finding(Rule::LaunchGaps, cause, &self.host.ranges_in_gaps, [title, &evidence, advice])
    }

    fn copies(&self, time_ns: u64) -> Finding {
        let call = standing_out(&self.host.copy_calls, time_ns);
        let evidence =
            call.map(|(call, part)| format!("The host spends {} of that in {call}.", percent(part)));
        let cause =
            IdleCause { time_ns, call: call.map(|(call, _)| call.to_owned()), range: None, kernel: None };
        let words = [
            "The GPU is idle while data is copied.",
            &evidence.unwrap_or_default(),
            "Keep the data on the GPU, or copy it from pinned memory with hipMemcpyAsync on a stream of its own.",
        ];
        self.finding(Rule::SynchronousCopies, cause, &self.host.ranges_in_copies, words)
    }

    fn collectives(&self, time_ns: u64) -> Finding {
        let mut times = BTreeMap::<&str, u64>::new();
        for (kernel, lane) in self.activities.iter().flat_map(|activity| &activity.lanes) {
            let name = self.names.name(*kernel);
            if is_collective(name) {
                let total = times.entry(name).or_default();
                *total = total.saturating_add(lane.total_ns());
            }
        }
        let kernel = times.into_iter().max_by_key(|&(_, time)| time).map(|(name, _)| name);
        let blocking = standing_out(&self.host.collective_calls, time_ns);
        let commonest = self.host.transfers.greatest();
        let call = match (blocking, commonest) {
            (Some((call, part)), _) => Some(format!("The host spends {} of that in {call}.", percent(part))),
            (None, Some((call, _))) => Some(format!("The commonest call is {call}.")),
            (None, None) => None,
        };
        let cause = IdleCause {
            time_ns,
            call: blocking.map(|it| it.0).or(commonest.map(|it| it.0)).map(str::to_owned),
            range: None,
            kernel: kernel.map(str::to_owned),
        };
        let runs = kernel.map(|kernel| format!("It then runs {} and nothing else.", brief(kernel)));
        let words = [
            "The GPU waits on collectives.",
            &sentences([runs.as_deref(), call.as_deref()]),
            "A collective lasts until the slowest rank joins, so compare the ranks first. Then send fewer and larger \
             messages, and overlap them with other kernels.",
        ];
        self.finding(Rule::Collectives, cause, &self.host.ranges_in_collectives, words)
    }

    fn kernel_after_gaps(&self) -> Option<(&str, f64)> {
        let mut times = BTreeMap::<usize, u64>::new();
        for (&kernel, &time) in self.activities.iter().flat_map(|activity| &activity.gaps_before) {
            let total = times.entry(kernel).or_default();
            *total = total.saturating_add(time);
        }
        let (kernel, time) = times.into_iter().max_by_key(|&(kernel, time)| (time, Reverse(kernel)))?;
        Some((self.names.name(kernel), time as f64 / self.gaps_ns as f64)).filter(|it| it.1 >= STANDS_OUT)
    }

    /// Adds what all causes have: their time and their range.
    fn finding(&self, rule: Rule, cause: IdleCause, ranges: &ByName, words: [&str; 3]) -> Finding {
        let [title, details, advice] = words;
        let share = cause.time_ns as f64 / self.steady_ns as f64;
        let gpus = match self.activities.len() {
            1 => String::new(),
            count => format!(" on {count} GPUs"),
        };
        let amount = format!(
            "That is {} of the {}{gpus} that are left without start-up and one-off pauses.",
            percent(share),
            whole_time(self.steady_ns)
        );
        let range = self.host.innermost(ranges, cause.time_ns);
        let place = range.map(|(range, held)| {
            let part = percent((held as f64 / cause.time_ns as f64).min(1.0));
            format!("The range \"{}\" holds {part} of the idle time.", shortened(range, NAME_WIDTH))
        });
        let evidence =
            sentences([Some(&amount), Some(details).filter(|it| !it.is_empty()), place.as_deref()]);
        let record_more =
            (!self.host.has_calls).then_some("`att-launch profile` also records the calls behind it.");
        let advice = sentences([Some(advice), record_more]);
        Finding {
            idle: Some(IdleCause { range: range.map(|(range, _)| range.to_owned()), ..cause }),
            ..Finding::without_site(rule, Source::Timeline, share, [title, &evidence, &advice])
        }
    }
}

/// The greatest entry with its share of `time_ns`, if that is worth naming.
fn standing_out(calls: &ByName, time_ns: u64) -> Option<(&str, f64)> {
    let (call, time) = calls.greatest()?;
    Some((call, (time as f64 / time_ns.max(1) as f64).min(1.0))).filter(|it| it.1 >= STANDS_OUT)
}

fn brief(kernel: &str) -> String {
    shortened(truncate(kernel), NAME_WIDTH)
}
