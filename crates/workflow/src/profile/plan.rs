//! The runs after the first: what each is for, and which fit in `--passes`.

use std::collections::BTreeMap;

use att_capture::Options;
use att_capture::offer::GpuOffer;
use att_capture::options::{CounterService, Ranges};
use att_model::{Code, Error, Gpu, Result, counted};

use super::counter_sets;
use super::settings::Settings;
use crate::manifest::{PassEntry, Service};
use crate::processes::shortened;
use crate::runner::Runner;

/// Where nothing tells the chip before the first run, there is room for as many runs as this one takes.
const CHIP_WITH_MOST_COUNTERS: &str = "gfx950";

/// Some runs, and what is left out.
#[derive(Debug, Default)]
pub struct Plan {
    /// The most valuable first.
    pub runs: Vec<Options>,
    /// Each with its reason.
    pub left_out: Vec<PassEntry>,
}

/// All that can be known before the application runs.
pub struct Planner<'a> {
    settings: &'a Settings,
    /// The runs for the services that the user named.
    named: Vec<Options>,
    /// For each kind of GPU that the application sees: the counters of each run, or why there are none.
    counter_sets: BTreeMap<String, Result<Vec<Vec<String>>>>,
    /// The most runs after the first.
    room: usize,
}

impl<'a> Planner<'a> {
    /// Asks the SDK what it offers. It refuses only what the user named.
    pub fn new(settings: &'a Settings, runner: &mut Runner<'_>) -> Result<Self> {
        let job = settings.measuring();
        let named =
            if job.measures() { runner.split_into_passes(std::slice::from_ref(&job))? } else { Vec::new() };
        let mut counter_sets = BTreeMap::new();
        let plain = job.without_measuring();
        match runner.surroundings().ask(&plain, true) {
            Ok(offer) => {
                for gpu in &offer.gpus {
                    let chip = gpu.gfx_target.clone().unwrap_or_default();
                    counter_sets
                        .entry(chip.clone())
                        .or_insert_with(|| confirmed_sets(&chip, gpu, &plain, runner));
                }
            }
            Err(_) => {
                let chips = runner.stack.gpus.iter().filter_map(|gpu| gpu.spec.gfx_target.clone());
                counter_sets.extend(chips.map(|chip| (chip.clone(), counter_sets::for_chip(&chip, None))));
            }
        }
        let named = named.into_iter().map(|(_, options)| options).collect();
        let room = settings.passes.map_or(usize::MAX, |passes| passes - 1);
        let mut planner = Self { settings, named, counter_sets, room };
        planner.room = planner.longest().runs.len();
        Ok(planner)
    }

    /// The plan for the kind of GPU that takes most runs.
    pub fn longest(&self) -> Plan {
        let plans = self.counter_sets.keys().map(|chip| self.plan(chip, None, None));
        plans
            .max_by_key(|plan| plan.runs.len())
            .unwrap_or_else(|| self.plan(CHIP_WITH_MOST_COUNTERS, None, None))
    }

    /// The plan for the GPU of the costliest kernel, in an application that may have run a `collective`.
    pub fn for_gpu(&self, gpu: &Gpu, collective: Option<&str>) -> Plan {
        let no_trace = self.settings.thread_trace().and_then(|options| options.check_against(gpu).err());
        let deadlock = collective.filter(|_| !self.settings.serialize_collectives).map(may_deadlock);
        self.plan(gpu.gfx_target.as_deref().unwrap_or_default(), no_trace, deadlock)
    }

    fn plan(&self, chip: &str, no_trace: Option<Error>, deadlock: Option<Error>) -> Plan {
        let mut plan = Plan::default();
        if let Some(options) = self.settings.thread_trace() {
            let reason = no_trace.or(deadlock.clone().filter(|_| options.serialize_all));
            plan.add(options, reason);
        }
        let mut wanted = self.named.clone();
        let plain = self.settings.measuring().without_measuring();
        match self.counter_sets.get(chip).cloned().unwrap_or_else(|| counter_sets::for_chip(chip, None)) {
            Ok(sets) => {
                wanted.extend(sets.into_iter().map(|names| Options { pmc: vec![names], ..plain.clone() }))
            }
            Err(reason) => {
                let entry = PassEntry { services: vec![Service::Counters], ..PassEntry::default() };
                plan.left_out.push(PassEntry { error: Some(reason.into()), ..entry });
            }
        }
        for options in wanted {
            let reason = deadlock.clone().filter(|_| serializes_all(&options));
            plan.add(options, reason);
        }
        plan.fit_in(self.room);
        plan
    }
}

impl Plan {
    fn add(&mut self, options: Options, obstacle: Option<Error>) {
        match obstacle {
            Some(reason) => self.leave_out(&options, reason),
            None => self.runs.push(options),
        }
    }

    /// Runs of one kind that are left out for one reason make one entry.
    pub fn leave_out(&mut self, options: &Options, reason: Error) {
        let entry = PassEntry::left_out(options, reason);
        match self.left_out.last_mut() {
            Some(last) if last.services == entry.services && last.error == entry.error => {
                last.counters.extend(entry.counters)
            }
            _ => self.left_out.push(entry),
        }
    }

    /// The thread trace has a run to itself where there is room, so that a fault of the counters cannot cost it.
    fn fit_in(&mut self, room: usize) {
        let needed = self.runs.len();
        if let [trace, next, ..] = &self.runs[..]
            && (1..needed).contains(&room)
            && trace.wants_thread_trace()
            && next.sampling().is_none()
            && let [joined] = &(Options { thread_trace: Some(true), ..next.clone() }).passes()[..]
        {
            self.runs.splice(..2, [joined.clone()]);
        }
        for options in self.runs.split_off(room.min(self.runs.len())) {
            let reason = Code::PassLeftOut
                .error(format!("there is room for only {}", counted(room as u64 + 1, "run")))
                .hint(format!("--passes {} takes all", needed + 1));
            self.leave_out(&options, reason);
        }
    }
}

/// Whether no two kernels of a GPU can run at once.
pub fn serializes_all(options: &Options) -> bool {
    options.counter_service().is_some_and(|(service, _)| service != CounterService::Device)
}

fn may_deadlock(collective: &str) -> Error {
    Code::PassLeftOut
        .error(format!(
            "all kernels would be serialised, which can deadlock a collective such as {}",
            shortened(collective)
        ))
        .hint(
            "profile the kernels on one GPU, or take the risk with --serialize-collectives --timeout SECONDS",
        )
}

/// The sets for one chip, split further where the SDK finds that they do not fit.
fn confirmed_sets(
    chip: &str,
    gpu: &GpuOffer,
    plain: &Options,
    runner: &Runner<'_>,
) -> Result<Vec<Vec<String>>> {
    let pmc = counter_sets::for_chip(chip, Some(gpu))?;
    let gpu_index = Some(Ranges::only(gpu.index));
    Ok(runner.surroundings().ask(&Options { pmc, gpu_index, ..plain.clone() }, false)?.parts.concat())
}
