//! Tells the passes of a run from its ranks: ranks add up, and passes repeat each other.

use std::collections::{BTreeMap, BTreeSet};

use att_model::Result;
use att_model::service::{RecordSource, TotalOf};

use super::process::{self, Shared};
use super::tally::Tally;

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

/// The sums of the run, and how many passes it had.
pub(super) fn tally(sources: &[Box<dyn RecordSource>], shared: &mut Shared<'_>) -> Result<(Tally, usize)> {
    let (mut passes, mut of_any_pass) = (BTreeMap::<_, (usize, Tally)>::new(), Vec::new());
    for (position, source) in sources.iter().map(AsRef::as_ref).enumerate() {
        match pass_of(source) {
            Some(pass) => {
                let first = if let Pass::Numbered(number) = pass { number as usize } else { position };
                process::add(
                    source,
                    position,
                    &mut passes.entry(pass).or_insert((first, Tally::default())).1,
                    shared,
                )?;
            }
            None => of_any_pass.push((position, source)),
        }
    }
    let count = passes.len().max(1);
    let mut ranked = Vec::from_iter(passes.into_values());
    ranked.sort_by_key(|(first, tally)| (tally.is_serialised, tally.is_sampled, *first));
    let mut ranked = ranked.into_iter().map(|(_, tally)| tally);
    let mut best = ranked.next().unwrap_or_default();
    for (position, source) in of_any_pass {
        process::add(source, position, &mut best, shared)?;
    }
    ranked.for_each(|other| best.fill_from(other));
    Ok((best, count))
}
