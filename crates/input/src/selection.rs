//! Choosing among the traced dispatches.
//!
//! A *launch number* counts one kernel's launches from 1. A *dispatch id* counts those of all the
//! process's kernels, and is the number in file names.

use std::collections::BTreeSet;

use att_model::{Code, DispatchInfo, Error, Result, WaveSource};
use regex::Regex;

/// How many dispatches an error lists.
const LISTED: usize = 8;

/// Which dispatches to use. An empty list lets all through.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Must match the kernel's name, its symbol or the trace's label.
    pub kernel: Option<Regex>,
    /// Launch numbers.
    pub launches: Vec<u64>,
    /// Dispatch ids.
    pub dispatch_ids: Vec<u64>,
    /// Numbers of either kind. Each is a dispatch id if a trace has that id, and else a launch number.
    pub ids_or_launches: Vec<u64>,
    /// Ranks.
    pub ranks: Vec<u64>,
    /// GPUs, by index or by the agent number in file names.
    pub gpus: Vec<u64>,
    /// Processes.
    pub pids: Vec<u64>,
}

/// The dispatches that a [`Selection`] took.
pub struct Selected {
    /// At least one, in the order that they had.
    pub dispatches: Vec<Box<dyn WaveSource>>,
    /// How a number of [`Selection::ids_or_launches`] was read, where that may surprise.
    pub notes: Vec<String>,
}

impl Selection {
    /// That no dispatch is left is an error, which lists those there are.
    pub fn pick(&self, mut dispatches: Vec<Box<dyn WaveSource>>) -> Result<Selected> {
        let all: Vec<&DispatchInfo> = dispatches.iter().map(|source| source.info()).collect();
        let candidates: Vec<_> = all.iter().copied().filter(|info| self.passes(info)).collect();
        let meanings: Vec<_> =
            self.ids_or_launches.iter().map(|&number| Meaning::of(number, &candidates)).collect();
        let is_chosen = |info: &DispatchInfo| {
            self.passes(info) && (meanings.is_empty() || meanings.iter().any(|meaning| meaning.names(info)))
        };
        if !all.iter().any(|info| is_chosen(info)) {
            return Err(nothing_selected(&all));
        }
        let notes = meanings.iter().filter_map(|meaning| meaning.note(&candidates)).collect();
        dispatches.retain(|source| is_chosen(source.info()));
        Ok(Selected { dispatches, notes })
    }

    /// Whether it passes the filters that have only one meaning.
    fn passes(&self, info: &DispatchInfo) -> bool {
        let mut names = [&info.kernel, &info.mangled_kernel, &info.label].into_iter().flatten();
        self.kernel.as_ref().is_none_or(|pattern| names.any(|name| pattern.is_match(name)))
            && allows(&self.launches, info.launch)
            && allows(&self.dispatch_ids, Some(info.dispatch_id))
            && allows(&self.ranks, info.rank.map(u64::from))
            && (allows(&self.gpus, info.gpu_index.map(u64::from)) || allows(&self.gpus, Some(info.agent)))
            && allows(&self.pids, info.pid.map(u64::from))
    }

    /// The ids of the chosen among `all`, for what can only choose by id. There is at least one.
    pub fn ids_among(&self, all: &[&DispatchInfo]) -> Result<Vec<u64>> {
        let ids: Vec<_> = all.iter().filter(|info| self.passes(info)).map(|info| info.dispatch_id).collect();
        if ids.is_empty() { Err(nothing_selected(all)) } else { Ok(ids) }
    }
}

fn allows(wanted: &[u64], value: Option<u64>) -> bool {
    wanted.is_empty() || value.is_some_and(|value| wanted.contains(&value))
}

/// What a number of either kind stands for.
#[derive(Debug, Clone, Copy)]
enum Meaning {
    DispatchId(u64),
    Launch(u64),
}

impl Meaning {
    /// The id comes first, as every trace has one, and rocprofv3's have no launch number.
    fn of(number: u64, candidates: &[&DispatchInfo]) -> Self {
        let is_id = candidates.iter().any(|info| info.dispatch_id == number);
        if is_id { Self::DispatchId(number) } else { Self::Launch(number) }
    }

    fn names(self, info: &DispatchInfo) -> bool {
        match self {
            Self::DispatchId(id) => info.dispatch_id == id,
            Self::Launch(launch) => info.launch == Some(launch),
        }
    }

    /// Nothing need be said unless the number, as a launch number, names a trace with another id.
    fn note(self, candidates: &[&DispatchInfo]) -> Option<String> {
        let (Self::DispatchId(number) | Self::Launch(number)) = self;
        let launches = candidates.iter().filter(|info| info.launch == Some(number));
        let other_ids: BTreeSet<u64> =
            launches.map(|info| info.dispatch_id).filter(|&id| id != number).collect();
        if other_ids.is_empty() {
            return None;
        }
        let ids = other_ids.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        Some(match self {
            Self::DispatchId(_) => format!(
                "took dispatch id {number}; for launch {number} (dispatch id {ids}), use --launch {number}"
            ),
            Self::Launch(_) => {
                format!("took launch {number} (dispatch id {ids}), as no trace has dispatch id {number}")
            }
        })
    }
}

fn nothing_selected(all: &[&DispatchInfo]) -> Error {
    let mut listed: Vec<_> = all.iter().take(LISTED).map(|info| describe(info)).collect();
    if all.len() > LISTED {
        listed.push(format!("and {} more", all.len() - LISTED));
    }
    let hint = format!("the traced dispatches are:\n{}", listed.join("\n"));
    Code::NothingSelected.error("no traced dispatch matches the selection").hint(hint)
}

/// The flags that select it, and its kernel.
fn describe(info: &DispatchInfo) -> String {
    let launch = info.launch.map(|launch| format!(" --launch {launch}")).unwrap_or_default();
    let rank = info.rank.map(|rank| format!(" --rank {rank}")).unwrap_or_default();
    let pid = info.pid.map(|pid| format!(" --pid {pid}")).unwrap_or_default();
    let kernel: String = info.kernel.as_deref().unwrap_or("unknown kernel").chars().take(80).collect();
    let gpu = info.gpu_index.map_or(info.agent, u64::from);
    format!("--dispatch-id {}{launch} --gpu {gpu}{rank}{pid}: {kernel}", info.dispatch_id)
}
