//! Choosing among the traced dispatches.
//!
//! A *launch number* counts one kernel's launches from 1. A *dispatch id* counts those of all the
//! process's kernels, and is the number in file names.

use std::collections::BTreeSet;

use att_decode::RawCapture;
use att_model::{Code, DispatchInfo, Error, Kernel, Result, Run, shell_quoted, shortened};
use regex::Regex;

/// How many dispatches an error lists.
const LISTED: usize = 8;
/// How much of a kernel's name it shows.
const LONGEST_NAME: usize = 80;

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
    /// In a comparison, `before` or `after`. Notes and errors then name it, and its own flag.
    pub side: Option<&'static str>,
}

/// What a [`Selection`] left of a run.
pub struct Selected {
    /// The run, with the chosen traces and records alone. If it had traces, at least one is left.
    pub run: Run,
    /// How a number of [`Selection::ids_or_launches`] was read, where that may surprise.
    pub notes: Vec<String>,
}

/// A selection whose numbers have got their meaning from the dispatches at hand.
pub(crate) struct Choice<'a> {
    selection: &'a Selection,
    meanings: Vec<Meaning>,
    pub notes: Vec<String>,
}

impl Choice<'_> {
    pub fn takes(&self, info: &DispatchInfo) -> bool {
        let is_named = self.meanings.is_empty() || self.meanings.iter().any(|meaning| meaning.names(info));
        is_named && self.selection.passes(info)
    }
}

impl Selection {
    /// That no trace is left is an error, which lists those there are.
    pub(crate) fn pick_traces(&self, mut run: Run) -> Result<Selected> {
        let all: Vec<&DispatchInfo> = run.traces.iter().map(|source| source.info()).collect();
        let choice = self.among(&all);
        if !all.iter().any(|info| choice.takes(info)) {
            let error = self.never_traced(&run, &all).unwrap_or_else(|| nothing_selected(&all));
            return Err(Error { message: self.about_side(&error.message), ..error });
        }
        run.traces.retain(|source| choice.takes(source.info()));
        Ok(Selected { run, notes: choice.notes })
    }

    /// The same for a capture that is yet to be decoded.
    pub fn pick_raw(&self, mut capture: RawCapture) -> Result<RawCapture> {
        let all: Vec<&DispatchInfo> = capture.dispatches().map(|(_, dispatch)| &dispatch.info).collect();
        let choice = self.among(&all);
        if !all.iter().any(|info| choice.takes(info)) {
            return Err(nothing_selected(&all));
        }
        for process in &mut capture.processes {
            process.dispatches.retain(|dispatch| choice.takes(&dispatch.info));
        }
        Ok(capture)
    }

    pub(crate) fn among(&self, all: &[&DispatchInfo]) -> Choice<'_> {
        let candidates: Vec<_> = all.iter().copied().filter(|info| self.passes(info)).collect();
        let meanings: Vec<_> =
            self.ids_or_launches.iter().map(|&number| Meaning::of(number, &candidates)).collect();
        let launch_flag = self.side.map_or("--launch".into(), |side| format!("--{side}-launch"));
        let notes = meanings.iter().filter_map(|meaning| meaning.note(&candidates, &launch_flag));
        let notes = notes.map(|note| self.about_side(&note)).collect();
        Choice { selection: self, meanings, notes }
    }

    pub(crate) fn about_side(&self, text: &str) -> String {
        self.side.map_or(text.into(), |side| format!("{side}: {text}"))
    }

    /// The error for a kernel that ran, but of which no launch was traced.
    fn never_traced(&self, run: &Run, traced: &[&DispatchInfo]) -> Option<Error> {
        let pattern = self.kernel.as_ref().filter(|_| !traced.iter().any(|info| self.has_name_of(info)))?;
        let kernel = run.launched_kernels().find(|kernel| matches_kernel(pattern, kernel))?;
        let name = shortened(&kernel.name(), LONGEST_NAME);
        let hint = format!(
            "capture again with --kernel-regex {}; {}",
            shell_quoted(&[pattern.as_str()]),
            traced_dispatches(traced)
        );
        Some(Code::NothingSelected.error(format!("{name} ran, but was not traced")).hint(hint))
    }

    fn has_name_of(&self, info: &DispatchInfo) -> bool {
        let Some(pattern) = &self.kernel else { return true };
        info.kernel.as_ref().is_some_and(|kernel| matches_kernel(pattern, kernel))
            || info.label.as_ref().is_some_and(|label| pattern.is_match(label))
    }

    /// Whether it passes the filters that have only one meaning.
    fn passes(&self, info: &DispatchInfo) -> bool {
        self.has_name_of(info)
            && allows(&self.launches, info.launch.number)
            && allows(&self.dispatch_ids, Some(info.launch.dispatch_id))
            && allows(&self.ranks, info.rank.map(u64::from))
            && (allows(&self.gpus, info.gpu.index.map(u64::from))
                || allows(&self.gpus, Some(info.gpu.handle)))
            && allows(&self.pids, info.pid.map(u64::from))
    }
}

pub(crate) fn matches_kernel(pattern: &Regex, kernel: &Kernel) -> bool {
    pattern.is_match(&kernel.name()) || pattern.is_match(kernel.mangled_name())
}

pub(crate) fn allows(wanted: &[u64], value: Option<u64>) -> bool {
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
        let is_id = candidates.iter().any(|info| info.launch.dispatch_id == number);
        if is_id { Self::DispatchId(number) } else { Self::Launch(number) }
    }

    fn names(self, info: &DispatchInfo) -> bool {
        match self {
            Self::DispatchId(id) => info.launch.dispatch_id == id,
            Self::Launch(launch) => info.launch.number == Some(launch),
        }
    }

    /// Nothing need be said unless the number, as a launch number, names a trace with another id.
    fn note(self, candidates: &[&DispatchInfo], launch_flag: &str) -> Option<String> {
        let (Self::DispatchId(number) | Self::Launch(number)) = self;
        let launches = candidates.iter().filter(|info| info.launch.number == Some(number));
        let other_ids: BTreeSet<u64> =
            launches.map(|info| info.launch.dispatch_id).filter(|&id| id != number).collect();
        if other_ids.is_empty() {
            return None;
        }
        let ids = other_ids.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        Some(match self {
            Self::DispatchId(_) => format!(
                "took dispatch id {number}; for launch {number} (dispatch id {ids}), use {launch_flag} {number}"
            ),
            Self::Launch(_) => {
                format!("took launch {number} (dispatch id {ids}), as no trace has dispatch id {number}")
            }
        })
    }
}

fn nothing_selected(all: &[&DispatchInfo]) -> Error {
    Code::NothingSelected.error("no traced dispatch matches the selection").hint(traced_dispatches(all))
}

fn traced_dispatches(all: &[&DispatchInfo]) -> String {
    let mut listed: Vec<_> = all.iter().take(LISTED).map(|info| describe(info)).collect();
    if all.len() > LISTED {
        listed.push(format!("and {} more", all.len() - LISTED));
    }
    format!("the traced dispatches are:\n{}", listed.join("\n"))
}

/// The flags that select it, and its kernel.
fn describe(info: &DispatchInfo) -> String {
    let launch = info.launch.number.map(|launch| format!(" --launch {launch}")).unwrap_or_default();
    let rank = info.rank.map(|rank| format!(" --rank {rank}")).unwrap_or_default();
    let pid = info.pid.map(|pid| format!(" --pid {pid}")).unwrap_or_default();
    let (gpu, kernel) = (info.gpu.number(), shortened(&info.kernel_title(), LONGEST_NAME));
    format!("--dispatch-id {}{launch} --gpu {gpu}{rank}{pid}: {kernel}", info.launch.dispatch_id)
}
