//! Which kernels of a timed run matter, and a typical launch of each.
//!
//! The records are read twice: for what each kernel cost, and then for the launches of the costliest alone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::time::Duration;

use att_model::service::{RecordSource, ServiceRecord};
use att_model::{Kernel, Launch, Result};

/// How many kernels are chosen unless the user says. One with less than a hundredth of the time then is not.
const USUAL_TOP: usize = 5;
const LEAST_SHARE: u64 = 100;

/// An autotuner times each candidate at least this often.
const FEWEST_TRIALS: usize = 3;

/// What the names hold of kernels that wait for other GPUs: RCCL's, and the all-reduces of vLLM and aiter.
const COLLECTIVES: [&str; 8] =
    ["nccl", "rccl", "msccl", "rocshmem", "cross_device_reduce", "allreduce", "all_reduce", "deep_ep"];

/// What may be chosen.
pub struct Candidates<'a> {
    /// The most kernels.
    pub top: Option<usize>,
    /// Launches in this much time after a process's first are passed over.
    pub after: Duration,
    /// Whether a kernel may be. It is asked once for each.
    pub kernel: &'a dyn Fn(&Kernel) -> bool,
    /// Whether a launch of such a kernel may be.
    pub launch: &'a dyn Fn(&Launch) -> bool,
}

/// A kernel's typical launch.
#[derive(Debug, Clone)]
pub struct TypicalLaunch {
    /// The position of its process among the sources.
    pub source: usize,
    /// Its kernel.
    pub kernel: Kernel,
    /// The launch.
    pub launch: Launch,
    /// The number of an earlier launch of the same code and grid. An autotuner launches for a set time, so another
    /// run has other numbers, and may end before it reaches a launch that comes soon after the tuning.
    pub spare: Option<u64>,
    /// Whether other code ran under the same name.
    pub has_namesakes: bool,
}

/// What is worth measuring.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    /// The costliest kernel's first. None is of a collective.
    pub launches: Vec<TypicalLaunch>,
    /// The name of a collective that ran.
    pub collective: Option<String>,
}

/// A process's position, and the handle of a GPU there.
type Place = (usize, u64);

/// The time that each symbol took in each place.
type Costs<'a> = BTreeMap<&'a str, BTreeMap<Place, u64>>;

/// Chooses among the timed launches of one pass.
pub fn choose_launches(sources: &[Box<dyn RecordSource>], candidates: &Candidates<'_>) -> Result<Choice> {
    let (costs, collective) = costs(sources, candidates)?;
    let places = costliest(&costs, candidates.top);
    let mut launches: BTreeMap<_, _> = places.iter().map(|&place| (place, Vec::new())).collect();
    for position in places.iter().map(|(_, place)| place.0).collect::<BTreeSet<_>>() {
        let source = &*sources[position];
        each_launch(source, candidates.after, &mut |launch| {
            let Some(kernel) = source.process().kernels.get(&launch.shape.kernel_id) else { return };
            if let Some(own) = launches.get_mut(&(&*kernel.symbol, (position, launch.shape.agent)))
                && (candidates.launch)(launch)
            {
                own.push(*launch);
            }
        })?;
    }
    let typical = |place @ (_, (source, _))| {
        let mut launches = launches.remove(&place)?;
        launches.sort_unstable_by_key(|launch| launch.dispatch_id);
        let (launch, spare) = typical_launch(&launches)?;
        Some(TypicalLaunch {
            source,
            kernel: sources[source].process().kernels.get(&launch.shape.kernel_id)?.clone(),
            has_namesakes: launches.iter().any(|other| other.shape.kernel_id != launch.shape.kernel_id),
            launch,
            spare,
        })
    };
    Ok(Choice { launches: places.into_iter().filter_map(typical).collect(), collective })
}

/// Visits the numbered launches from `after` on.
fn each_launch(source: &dyn RecordSource, after: Duration, visit: &mut dyn FnMut(&Launch)) -> Result<()> {
    let mut first_ns = None;
    source.stream(&mut |record| {
        if let ServiceRecord::Launch(timed) = record {
            let start_ns = timed.launch.start_ns.unwrap_or(0);
            let elapsed = Duration::from_nanos(start_ns.saturating_sub(*first_ns.get_or_insert(start_ns)));
            if elapsed >= after && timed.launch.number.is_some() {
                visit(&timed.launch);
            }
        }
        ControlFlow::Continue(())
    })
}

/// Launches without times weigh by their number.
fn cost(launch: &Launch) -> u64 {
    launch.duration_ns().unwrap_or(0).max(1)
}

/// The costs of the candidates, and the name of a collective.
fn costs<'a>(
    sources: &'a [Box<dyn RecordSource>],
    candidates: &Candidates<'_>,
) -> Result<(Costs<'a>, Option<String>)> {
    let (mut costs, mut collective) = (Costs::new(), None);
    for (position, source) in sources.iter().enumerate() {
        let mut by_kernel = BTreeMap::<(u64, u64), u64>::new();
        each_launch(&**source, candidates.after, &mut |launch| {
            if (candidates.launch)(launch) {
                let sum = by_kernel.entry((launch.shape.kernel_id, launch.shape.agent)).or_default();
                *sum = sum.saturating_add(cost(launch));
            }
        })?;
        // One that the filters leave out would be serialised all the same.
        let process = source.process();
        collective =
            collective.or(process.launched_kernels().find(|it| may_wait_for_others(it)).map(Kernel::name));
        for ((id, agent), cost) in by_kernel {
            let kernel = process.kernels.get(&id);
            if let Some(kernel) = kernel.filter(|it| !may_wait_for_others(it) && (candidates.kernel)(it)) {
                let sum = costs.entry(&kernel.symbol).or_default().entry((position, agent)).or_default();
                *sum = sum.saturating_add(cost);
            }
        }
    }
    Ok((costs, collective))
}

/// It errs on the safe side, as a wrong yes costs only counters.
fn may_wait_for_others(kernel: &Kernel) -> bool {
    let symbol = kernel.symbol.to_lowercase();
    COLLECTIVES.iter().any(|part| symbol.contains(part))
}

/// The kernels that matter, each with the place in which to measure it. Ranks that do the same work all give
/// way to the busiest.
fn costliest<'a>(costs: &Costs<'a>, top: Option<usize>) -> Vec<(&'a str, Place)> {
    let mut busy = BTreeMap::<Place, u64>::new();
    for (&place, &cost) in costs.values().flatten() {
        let sum = busy.entry(place).or_default();
        *sum = sum.saturating_add(cost);
    }
    let total = |places: &BTreeMap<Place, u64>| places.values().copied().fold(0, u64::saturating_add);
    let least = if top.is_some() { 0 } else { total(&busy) / LEAST_SHARE };
    let mut ranked: Vec<_> = costs.iter().collect();
    ranked.sort_by_cached_key(|(_, places)| Reverse(total(places)));
    ranked.truncate(top.unwrap_or(USUAL_TOP));
    let mut chosen = Vec::new();
    for (&symbol, places) in ranked {
        if total(places) < least && !chosen.is_empty() {
            break;
        }
        let most = places.values().copied().max().unwrap_or(0);
        let typical = places.iter().filter(|&(_, &cost)| cost >= most / 2).map(|(&place, _)| place);
        chosen.extend(typical.min_by_key(|place| Reverse(busy[place])).map(|place| (symbol, place)));
    }
    chosen
}

/// The launches of one code object with one grid, by their positions among those of the name.
type Variant = Vec<usize>;

/// Of one name's launches on one GPU, in order: a launch of the variant that costs most once the tuning is over,
/// and its [spare](TypicalLaunch::spare).
fn typical_launch(launches: &[Launch]) -> Option<(Launch, Option<u64>)> {
    let mut variants = BTreeMap::<_, Variant>::new();
    for (position, launch) in launches.iter().enumerate() {
        variants.entry((launch.shape.kernel_id, launch.shape.grid)).or_default().push(position);
    }
    let trial_ends = ends_of_trials(launches, variants.values().collect());
    let after_tuning = |variant: &Variant| -> Vec<&Launch> {
        let tuned_at = variant.last().and_then(|last| trial_ends.range(..=last).next_back());
        variant
            .iter()
            .filter(|&position| Some(position) > tuned_at)
            .map(|&position| &launches[position])
            .collect()
    };
    // A first launch is cold, and its time must not decide.
    let warm_cost = |launches: &[&Launch]| {
        let warm = launches.iter().filter(|launch| launch.number != Some(1));
        (
            warm.map(|launch| cost(launch)).fold(0, u64::saturating_add),
            launches.last().map(|it| it.dispatch_id),
        )
    };
    let tuned = variants.values().map(|variant| (variant, after_tuning(variant)));
    let (variant, steady) = tuned.max_by_key(|(_, steady)| warm_cost(steady))?;
    let typical = *steady_launch(&steady)?;

    let (number, last) = (typical.number?, steady.last()?.number?);
    let may_be_missed = steady.len() < variant.len() && last.saturating_sub(number) < number / 4;
    let spare = launches[variant[variant.len() / 2]].number.filter(|&spare| may_be_missed && spare != number);
    Some((typical, spare))
}

/// Where each candidate that an autotuner tried and dropped had its last launch.
///
/// Such a variant runs in one burst and never again, among other code of its name. One burst alone may as well be
/// a phase of the application, unless the code before it comes back afterwards.
fn ends_of_trials(launches: &[Launch], variants: Vec<&Variant>) -> BTreeSet<usize> {
    let kernel_at = |position: usize| launches.get(position).map(|launch| launch.shape.kernel_id);
    let mut bursts = Vec::new();
    for variant in variants.into_iter().filter(|variant| variant.len() >= FEWEST_TRIALS) {
        let (first, last) = (variant[0], variant[variant.len() - 1]);
        let is_dropped = kernel_at(last + 1).is_some_and(|next| Some(next) != kernel_at(last));
        if last - first + 1 == variant.len() && is_dropped {
            bursts.push((first, last));
        }
    }
    if let [(first, last)] = bursts[..]
        && first.checked_sub(1).and_then(kernel_at) != kernel_at(last + 1)
    {
        return BTreeSet::new();
    }
    bursts.into_iter().map(|(_, last)| last).collect()
}

/// A launch that shows the kernel in steady state: of the later half of `launches`, the first
/// whose time is within 2% of that half's median. `launches` are one kernel's, in order.
pub fn steady_launch<'a>(launches: &[&'a Launch]) -> Option<&'a Launch> {
    let counted: Vec<&Launch> = launches.iter().copied().filter(|launch| launch.number.is_some()).collect();
    let later = &counted[counted.len() / 2..];
    let mut times: Vec<u64> = later.iter().filter_map(|launch| launch.duration_ns()).collect();
    // Of the two in the middle it takes the shorter, as whatever disturbs a launch slows it.
    let Some(last) = times.len().checked_sub(1) else { return later.first().copied() };
    let typical = *times.select_nth_unstable(last / 2).1;
    let is_typical = |time: u64| time.abs_diff(typical) <= typical / 50;
    later.iter().copied().find(|launch| launch.duration_ns().is_some_and(is_typical))
}

#[cfg(test)]
mod tests {
    use att_model::service::{MemoryRecords, TimedLaunch};
    use att_model::{Process, Shape};

    use super::*;

    /// A process that runs bursts of: kernel id, symbol, grid, launches, and microseconds for each.
    fn process(bursts: &[(u64, &str, u32, u64, u64)]) -> Box<dyn RecordSource> {
        let (mut process, mut records, mut now) = (Process::default(), Vec::new(), 1);
        for &(id, symbol, grid, count, microseconds) in bursts {
            let kernel = process.kernels.entry(id).or_insert(Kernel { id, ..Kernel::named(symbol) });
            for _ in 0..count {
                kernel.launches += 1;
                let launch = Launch {
                    dispatch_id: records.len() as u64 + 1,
                    number: Some(kernel.launches),
                    shape: Shape { kernel_id: id, grid: Some([grid, 1, 1]), ..Shape::default() },
                    start_ns: Some(now),
                    end_ns: Some(now + microseconds * 1000),
                };
                now += microseconds * 1000;
                records.push(ServiceRecord::Launch(TimedLaunch { launch, ..TimedLaunch::default() }));
            }
        }
        Box::new(MemoryRecords { process, records, ..MemoryRecords::default() })
    }

    fn choose(sources: &[Box<dyn RecordSource>], top: Option<usize>) -> Choice {
        let candidates = Candidates { top, after: Duration::ZERO, kernel: &|_| true, launch: &|_| true };
        choose_launches(sources, &candidates).unwrap()
    }

    /// The kernel id, the launch number and the spare of the costliest name.
    fn first(bursts: &[(u64, &str, u32, u64, u64)]) -> (u64, u64, Option<u64>) {
        let typical = &choose(&[process(bursts)], None).launches[0];
        (typical.kernel.id, typical.launch.number.unwrap(), typical.spare)
    }

    #[test]
    fn the_autotuners_winner_is_chosen_past_the_tuning() {
        let trials = [(1, "k", 8, 100, 900), (2, "k", 4, 200, 100), (3, "k", 4, 100, 700)];
        let then = |last| [&trials[..], &[last]].concat();
        assert_eq!(first(&then((2, "k", 4, 1000, 100))), (2, 701, None));
        assert_eq!(first(&then((2, "k", 4, 10, 100))), (2, 206, Some(106)));
        assert_eq!(first(&then((3, "k", 4, 10, 700))), (3, 56, None));
        assert_eq!(first(&[(1, "k", 4, 8, 10), (2, "k", 4, 8, 90), (1, "k", 4, 8, 10)]), (1, 13, None));
    }

    #[test]
    fn without_tuning_the_costliest_shape_is_chosen_past_its_warm_up() {
        assert_eq!(first(&[(1, "k", 8, 10, 900), (1, "k", 4, 20, 10), (1, "k", 2, 20, 10)]), (1, 6, None));
        assert_eq!(first(&[(1, "k", 8, 10, 900), (2, "k", 4, 100, 10)]), (1, 6, None));
        assert_eq!(first(&[(1, "k", 1, 1, 9000), (1, "k", 2, 4, 10)]), (1, 4, None));
        assert_eq!(first(&[(1, "k", 1, 4, 190), (1, "k", 1, 1, 223), (1, "k", 1, 3, 190)]), (1, 6, None));
        assert_eq!(first(&[(1, "k", 1, 2, 70), (1, "k", 1, 1, 90), (1, "k", 1, 1, 70)]), (1, 4, None));
        assert_eq!(first(&[(1, "k", 1, 1, 5)]), (1, 1, None));
    }

    #[test]
    fn ranks_give_way_to_the_busiest_and_collectives_are_never_chosen() {
        let rank = |gemm, copy| {
            let others = [(3, "ncclDevKernel_Generic", 1, 9, 5000), (4, "tiny", 1, 1, 1)];
            process(&[&[(1, "gemm", 1, 9, gemm), (2, "copy", 1, 9, copy)][..], &others].concat())
        };
        let sources = [rank(100, 21), rank(104, 20)];
        let chosen = |top| -> Vec<_> {
            choose(&sources, top).launches.into_iter().map(|it| (it.kernel.symbol, it.source)).collect()
        };
        assert_eq!(chosen(None), [("gemm".into(), 1), ("copy".into(), 1)]);
        assert_eq!((chosen(Some(1)).len(), chosen(Some(9)).len()), (1, 3));
        assert_eq!(choose(&sources, None).collective.as_deref(), Some("ncclDevKernel_Generic"));
    }
}
