//! Tells the passes of a run from its ranks: ranks add up, and passes repeat each other.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use att_model::service::{RecordSource, TotalOf};
use att_model::{Process, Result, Run};

use super::launches::Lanes;
use super::process::{self, Shared};
use super::tally::{KernelTally, Tally};

/// What the processes of one pass have in common.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Pass<'a> {
    /// The number of their folder.
    Numbered(u32),
    /// Without one: the counters that they collected, if any.
    Counting(BTreeSet<&'a str>),
}

/// `None` for a process that ran no kernel, and so could be of any pass.
fn pass_of(source: &dyn RecordSource) -> Option<Pass<'_>> {
    let process = source.process();
    let has_launches = process.launched_kernels().next().is_some()
        || source.totals().iter().any(|total| total.of == TotalOf::Launches);
    let counters: BTreeSet<_> = process.counters.values().map(|counter| counter.name.as_str()).collect();
    source
        .pass()
        .map(Pass::Numbered)
        .or((has_launches || !counters.is_empty()).then_some(Pass::Counting(counters)))
}

/// The passes of a run, joined.
pub(super) struct Joined {
    /// The timed pass, with what it lacks filled in from the others.
    pub tally: Tally,
    pub passes: usize,
    /// How many counted launches have no partner in the timed pass, by their kernel's name.
    pub unmatched: BTreeMap<usize, u64>,
}

pub(super) fn join(run: &Run, shared: &mut Shared<'_>) -> Result<Joined> {
    let (mut passes, mut of_any_pass) = (BTreeMap::<_, (usize, Tally)>::new(), Vec::new());
    for (position, source) in run.records.iter().map(AsRef::as_ref).enumerate() {
        let Some(pass) = pass_of(source) else {
            of_any_pass.push((position, source));
            continue;
        };
        let first = if let Pass::Numbered(number) = pass { number as usize } else { position };
        let (_, tally) = passes.entry(pass).or_insert((first, Tally::default()));
        process::add(source, position, tally, shared)?;
        // rocprofv3's records do not say so themselves. Across passes a pid may come again, as in containers.
        tally.is_traced |= source.pass().is_none() && has_trace_of(run, source.process());
    }
    // A pass that only took thread traces has left no records.
    let has_pass_of_traces = !run.traces.is_empty()
        && passes.iter().all(|(pass, (_, tally))| matches!(pass, Pass::Numbered(_)) && !tally.is_traced)
        && !run.records.iter().any(|source| has_trace_of(run, source.process()));
    let count = (passes.len() + usize::from(has_pass_of_traces)).max(1);
    let mut ranked = Vec::from_iter(passes.into_values());
    ranked.sort_by_key(|(first, it)| {
        (it.kernels.is_empty(), it.is_serialised, it.is_traced, it.is_sampled, *first)
    });
    let mut ranked = ranked.into_iter().map(|(_, tally)| tally);
    let mut timed = ranked.next().unwrap_or_default();
    for (position, source) in of_any_pass {
        process::add(source, position, &mut timed, shared)?;
    }

    let mut unmatched = BTreeMap::new();
    time_counted_launches(&mut timed, None, &mut unmatched);
    for mut other in ranked {
        // A table of statistics has no launches to be partners.
        let partners = Some(&timed.lanes).filter(|lanes| !lanes.is_empty());
        let mut of_this_pass = BTreeMap::new();
        time_counted_launches(&mut other, partners, &mut of_this_pass);
        // Passes count the same launches again.
        for (kernel, launches) in of_this_pass {
            let known = unmatched.entry(kernel).or_default();
            *known = launches.max(*known);
        }
        if timed.lanes.is_empty() && !other.lanes.is_empty() {
            (timed.lanes, timed.gpus) = (take(&mut other.lanes), take(&mut other.gpus));
            timed.is_serialised |= other.is_serialised;
            timed.is_traced |= other.is_traced;
            timed.sources.append(&mut other.sources);
        }
        timed.fill_from(other);
    }
    Ok(Joined { tally: timed, passes: count, unmatched })
}

fn has_trace_of(run: &Run, process: &Process) -> bool {
    run.traces.iter().any(|trace| trace.info().pid.is_none_or(|pid| pid == process.pid || process.pid == 0))
}

/// Gives each kernel the grids and the times of its counted launches. Without `partners`, the times are their own.
fn time_counted_launches(pass: &mut Tally, partners: Option<&Lanes>, unmatched: &mut BTreeMap<usize, u64>) {
    for (kernel, lane) in pass.lanes.iter() {
        for (place, launch) in lane.counted_launches() {
            let partner = partners.map(|lanes| lanes.partner(kernel, &lane.wanted(place)));
            if let Some(None) = partner {
                *unmatched.entry(launch.name()).or_default() += 1;
            }
            let own = launch.duration_ns();
            let timed = partner.map_or(own, |found| found?.1.duration_ns());
            let counted = &mut pass.kernels.entry(launch.name()).or_default().counted;
            for (sum, figure) in [
                (&mut counted.work_items, launch.work_items()),
                (&mut counted.times, timed.or(own)),
                (&mut counted.partner_times, timed),
                (&mut counted.own_times, own),
            ] {
                figure.into_iter().for_each(|figure| sum.add(figure as f64));
            }
        }
    }
    pass.kernels.values_mut().for_each(KernelTally::mark_unlike);
}
