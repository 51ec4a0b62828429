//! Choosing among the records of a run.
//!
//! Ranks and pids choose processes. Kernels, launch numbers and dispatch ids choose launches, with their counters
//! and samples. GPUs choose those and the GPU's memory operations. A process's calls always stay.

use std::ops::ControlFlow;

use att_model::service::{RecordSource, RecordVisitor, ServiceRecord, Total, TotalOf};
use att_model::{Code, Launch, Origin, Process, Result, Run};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::selection::{Selected, Selection, allows, matches_kernel};

impl Selection {
    /// That no trace is left is an error, which lists those there are. Of a run without traces, some record must be.
    pub fn pick(&self, mut run: Run) -> Result<Selected> {
        let has_passes = run.records.iter().any(|source| source.pass().is_some());
        if has_passes && !run.traces.is_empty() {
            return self.pick_among_passes(run);
        }
        run.records = self.pick_records(std::mem::take(&mut run.records))?;
        if !run.traces.is_empty() {
            return self.pick_traces(run);
        }
        if run.records.is_empty() {
            let error = Code::NothingSelected.error(self.about_side("no record matches the selection"));
            return Err(error.hint("`att-launch report` without selectors lists the kernels and the GPUs"));
        }
        Ok(Selected { run, notes: Vec::new() })
    }

    /// Pids and dispatch ids are those of one pass, so they choose the trace and leave the other passes whole.
    /// A kernel that was not traced is still explained by the other passes.
    fn pick_among_passes(&self, mut run: Run) -> Result<Selected> {
        let (pids, dispatch_ids, ids_or_launches) = Default::default();
        let of_any_pass = Self { pids, dispatch_ids, ids_or_launches, ..self.clone() };
        run.records = of_any_pass.pick_records(std::mem::take(&mut run.records))?;
        let infos: Vec<_> = run.traces.iter().map(|source| source.info()).collect();
        let choice = self.among(&infos);
        if run.records.is_empty() || infos.iter().any(|info| choice.takes(info)) {
            return self.pick_traces(run);
        }
        run.traces.clear();
        let note =
            self.about_side("no thread trace matches the selection, so only the other passes are read");
        self.pick(run).map(|selected| Selected { notes: vec![note], ..selected })
    }

    fn pick_records(&self, mut sources: Vec<Box<dyn RecordSource>>) -> Result<Vec<Box<dyn RecordSource>>> {
        sources.retain(|source| {
            let process = source.process();
            allows(&self.pids, Some(process.pid.into())) && allows(&self.ranks, process.rank.map(u64::from))
        });
        if self.kernel.is_none() && self.gpus.is_empty() && !self.has_numbers() {
            return Ok(sources);
        }
        let mut narrowed = Vec::<Box<dyn RecordSource>>::new();
        for source in sources {
            let (dispatch_ids, totals) =
                (self.dispatch_ids_in(source.as_ref())?, self.totals_in(source.as_ref()));
            let gpus = (!self.gpus.is_empty()).then(|| self.handles_in(source.process()));
            if !dispatch_ids.is_empty() || totals.iter().any(|total| total.of == TotalOf::Launches) {
                narrowed.push(Box::new(Narrowed { source, dispatch_ids, gpus, totals }));
            }
        }
        Ok(narrowed)
    }

    fn has_numbers(&self) -> bool {
        !(self.launches.is_empty() && self.dispatch_ids.is_empty() && self.ids_or_launches.is_empty())
    }

    /// The chosen GPUs. A number is an index if a GPU has that index, and else an agent's number.
    fn handles_in(&self, process: &Process) -> Vec<u64> {
        let find = |number: u64, of: fn(&att_model::Gpu) -> Option<u32>| {
            process.gpus.iter().find(|gpu| of(gpu).map(u64::from) == Some(number)).map(|gpu| gpu.handle)
        };
        self.gpus.iter().map(|&number| find(number, |gpu| gpu.index).unwrap_or(number)).collect()
    }

    /// Sums tell neither their launches nor their GPUs apart.
    fn totals_in(&self, source: &dyn RecordSource) -> Vec<Total> {
        let is_chosen = |total: &&Total| {
            let has_name = self.kernel.as_ref().is_none_or(|pattern| pattern.is_match(&total.name));
            total.of != TotalOf::Launches || has_name && self.gpus.is_empty() && !self.has_numbers()
        };
        source.totals().iter().filter(is_chosen).cloned().collect()
    }

    /// The ids of the chosen launches, sorted.
    fn dispatch_ids_in(&self, source: &dyn RecordSource) -> Result<Vec<u64>> {
        let mut candidates = Candidates::new(self, source.process());
        source.stream(&mut |record| {
            candidates.add(record);
            ControlFlow::Continue(())
        })?;
        let launches = candidates.numbered();
        let is_id =
            |number: &&u64| launches.binary_search_by_key(*number, |launch| launch.dispatch_id).is_ok();
        let (ids, numbers): (Vec<u64>, Vec<u64>) = self.ids_or_launches.iter().partition(is_id);
        let is_chosen = |launch: &&Candidate| {
            let number = Some(u64::from(launch.number)).filter(|&number| number != 0);
            let is_named =
                ids.contains(&launch.dispatch_id) || number.is_some_and(|it| numbers.contains(&it));
            (is_named || self.ids_or_launches.is_empty())
                && allows(&self.launches, number)
                && allows(&self.dispatch_ids, Some(launch.dispatch_id))
                && launch.is_on_chosen_gpu
        };
        Ok(launches.iter().filter(is_chosen).map(|launch| launch.dispatch_id).collect())
    }
}

/// A launch of a kernel that the selection lets through.
#[derive(Clone, Copy)]
struct Candidate {
    dispatch_id: u64,
    /// The same for all kernels of one name.
    kernel: u32,
    /// 0 if it has none.
    number: u32,
    is_on_chosen_gpu: bool,
}

struct Candidates<'a> {
    selection: &'a Selection,
    process: &'a Process,
    handles: Vec<u64>,
    /// By kernel id: the index of its name, and whether that matches.
    kernels: FxHashMap<u64, (u32, bool)>,
    names: FxHashMap<String, u32>,
    launches: Vec<Candidate>,
    /// The chosen ids that samples have, for a file of samples alone.
    sampled: FxHashSet<u64>,
}

impl<'a> Candidates<'a> {
    fn new(selection: &'a Selection, process: &'a Process) -> Self {
        let (kernels, names, launches, sampled) = Default::default();
        Self { selection, process, handles: selection.handles_in(process), kernels, names, launches, sampled }
    }

    fn add(&mut self, record: &ServiceRecord<'_>) {
        let selection = self.selection;
        match record {
            ServiceRecord::Launch(timed) => self.add_launch(&timed.launch, timed.renamed),
            ServiceRecord::Counters(counted) => self.add_launch(&counted.launch, counted.renamed.as_deref()),
            ServiceRecord::Spm(spm) => self.add_launch(&spm.launch, None),
            ServiceRecord::Sample(sample) if selection.kernel.is_none() && selection.gpus.is_empty() => {
                let id = sample.dispatch_id;
                let is_asked_for =
                    selection.dispatch_ids.contains(&id) || selection.ids_or_launches.contains(&id);
                self.sampled.extend(is_asked_for.then_some(id));
            }
            _ => {}
        }
    }

    fn add_launch(&mut self, launch: &Launch, range: Option<&str>) {
        let pattern = self.selection.kernel.as_ref();
        let (kernel, has_name) = *self.kernels.entry(launch.shape.kernel_id).or_insert_with(|| {
            let (kernel, next) = (self.process.kernel_of(launch), self.names.len() as u32);
            let index =
                *self.names.entry(kernel.map(|kernel| kernel.name()).unwrap_or_default()).or_insert(next);
            (
                index,
                pattern.is_none_or(|pattern| kernel.is_some_and(|kernel| matches_kernel(pattern, kernel))),
            )
        });
        if has_name || pattern.zip(range).is_some_and(|(pattern, range)| pattern.is_match(range)) {
            self.launches.push(Candidate {
                dispatch_id: launch.dispatch_id,
                kernel,
                number: launch.number.and_then(|number| number.try_into().ok()).unwrap_or(0),
                is_on_chosen_gpu: allows(&self.handles, Some(launch.shape.agent)),
            });
        }
    }

    /// Each once, by dispatch id. rocprofv3's have no numbers, so they get their place among those recorded.
    fn numbered(self) -> Vec<Candidate> {
        let Self { mut launches, names, sampled, .. } = self;
        launches.sort_unstable_by_key(|launch| (launch.dispatch_id, launch.number == 0));
        launches.dedup_by_key(|launch| launch.dispatch_id);
        if launches.iter().all(|launch| launch.number == 0) {
            let mut counts = vec![0_u32; names.len()];
            for launch in &mut launches {
                counts[launch.kernel as usize] += 1;
                launch.number = counts[launch.kernel as usize];
            }
        }
        if launches.is_empty() {
            let unknown =
                |dispatch_id| Candidate { dispatch_id, kernel: 0, number: 0, is_on_chosen_gpu: true };
            launches.extend(sampled.into_iter().map(unknown));
            launches.sort_unstable_by_key(|launch| launch.dispatch_id);
        }
        launches
    }
}

/// The chosen records of one process.
struct Narrowed {
    source: Box<dyn RecordSource>,
    dispatch_ids: Vec<u64>,
    /// By handle, if any were chosen.
    gpus: Option<Vec<u64>>,
    totals: Vec<Total>,
}

impl Narrowed {
    fn keeps(&self, record: &ServiceRecord<'_>) -> bool {
        let has_launch = |dispatch_id| self.dispatch_ids.binary_search(&dispatch_id).is_ok();
        let has_gpu = |agent: Option<u64>| self.gpus.as_ref().is_none_or(|gpus| allows(gpus, agent));
        match record {
            ServiceRecord::Launch(timed) => has_launch(timed.launch.dispatch_id),
            ServiceRecord::Counters(counted) => has_launch(counted.launch.dispatch_id),
            ServiceRecord::Spm(spm) => has_launch(spm.launch.dispatch_id),
            ServiceRecord::Sample(sample) => has_launch(sample.dispatch_id),
            ServiceRecord::Copy(copy) => has_gpu(copy.source) || has_gpu(copy.destination),
            // A free names no agent.
            ServiceRecord::Allocation(allocation) => allocation.agent.is_none() || has_gpu(allocation.agent),
            ServiceRecord::Scratch(scratch) => has_gpu(Some(scratch.agent)),
            ServiceRecord::DeviceCounters(device) => has_gpu(Some(device.agent)),
            _ => true,
        }
    }
}

impl RecordSource for Narrowed {
    fn process(&self) -> &Process {
        self.source.process()
    }

    fn origin(&self) -> Origin {
        self.source.origin()
    }

    fn stream(&self, visit: &mut RecordVisitor<'_>) -> Result<()> {
        self.source
            .stream(&mut |record| if self.keeps(record) { visit(record) } else { ControlFlow::Continue(()) })
    }

    fn pass(&self) -> Option<u32> {
        self.source.pass()
    }

    fn is_traced(&self) -> bool {
        self.source.is_traced()
    }

    fn totals(&self) -> &[Total] {
        &self.totals
    }
}
