//! Turns what the other services recorded into the runtime's plan.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use att_model::service::{Call, LaunchCounters, MemoryCopy, PcSample, RecordSource, ServiceRecord};
use att_model::{Launch, Process, Property, Result, known, names};
use att_replay_plan::*;
use att_sys::sdk::*;

/// Fills the plan from the first source. The others, as further passes, add only their counters.
/// A kernel that the plan has already keeps its code and its traces.
pub fn add(plan: &mut Plan, first: &dyn RecordSource, others: &[Box<dyn RecordSource>]) -> Result<()> {
    plan.origin = plan.origin.max(first.origin());
    let in_traces = std::mem::take(&mut plan.counter_names);
    let mut builder = Builder::new(plan, first.process());
    in_traces.into_iter().for_each(|name| _ = builder.counter_names.number(name));
    first.stream(&mut |record| {
        builder.add(record);
        ControlFlow::Continue(())
    })?;
    for pass in others {
        pass.stream(&mut |record| {
            if let ServiceRecord::Counters(counted) = record {
                builder.add_counters(pass.process(), counted);
            }
            ControlFlow::Continue(())
        })?;
    }
    builder.finish();
    Ok(())
}

/// Numbers things in the order in which they first come.
struct Numbering<Key>(HashMap<Key, usize>);

impl<Key: std::hash::Hash + Eq> Numbering<Key> {
    fn new() -> Self {
        Self(HashMap::new())
    }

    fn number(&mut self, key: Key) -> usize {
        let next = self.0.len();
        *self.0.entry(key).or_insert(next)
    }

    fn in_order(self) -> Vec<Key> {
        let by_number: BTreeMap<_, _> = self.0.into_iter().map(|(key, number)| (number, key)).collect();
        by_number.into_values().collect()
    }
}

struct Builder<'a> {
    plan: &'a mut Plan,
    process: &'a Process,
    /// By dispatch id.
    launches: BTreeMap<u64, RecordedLaunch>,
    /// By dispatch id. They may come before their launch, or have none.
    samples: BTreeMap<u64, Vec<RecordedSample>>,
    events: Vec<(Occasion, RecordedEvent)>,
    kernel_ids: Numbering<u64>,
    gpu_handles: Numbering<u64>,
    counter_names: Numbering<String>,
    operations: Numbering<(String, String)>,
}

impl<'a> Builder<'a> {
    fn new(plan: &'a mut Plan, process: &'a Process) -> Self {
        Self {
            plan,
            process,
            launches: BTreeMap::new(),
            samples: BTreeMap::new(),
            events: Vec::new(),
            kernel_ids: Numbering::new(),
            gpu_handles: Numbering::new(),
            counter_names: Numbering::new(),
            operations: Numbering::new(),
        }
    }

    fn add(&mut self, record: &ServiceRecord<'_>) {
        match record {
            ServiceRecord::Launch(timed) => self.add_launch(&timed.launch, timed.correlation, timed.stream),
            ServiceRecord::Counters(counted) => {
                self.add_launch(&counted.launch, counted.correlation, counted.stream);
                self.add_counters(self.process, counted);
            }
            ServiceRecord::Sample(sample) => self.add_sample(sample),
            ServiceRecord::Call(call) => self.add_call(call),
            ServiceRecord::Copy(copy) => self.add_copy(copy),
            ServiceRecord::Allocation(it) => {
                let work = MemoryWork::Allocation {
                    owner: self.owner(it.agent),
                    address: it.address,
                    bytes: it.bytes,
                };
                let occasion = occasion((it.start_ns, it.end_ns), it.thread, it.correlation, it.stream);
                self.add_memory(occasion, "MEMORY_ALLOCATION", it.operation, work);
            }
            ServiceRecord::Scratch(it) => {
                let owner = self.owner(Some(it.agent));
                let work = MemoryWork::Scratch { owner, queue: it.queue, flags: it.flags, bytes: it.bytes };
                let occasion = occasion((it.start_ns, it.end_ns), it.thread, it.correlation, None);
                self.add_memory(occasion, "SCRATCH_MEMORY", it.operation, work);
            }
            _ => {}
        }
    }

    /// A launch that two services recorded counts once.
    fn add_launch(&mut self, launch: &Launch, correlation: Option<u64>, stream: Option<u64>) {
        let Launch { dispatch_id, shape, start_ns, end_ns, .. } = *launch;
        self.launches.entry(dispatch_id).or_insert_with(|| RecordedLaunch {
            occasion: occasion(start_ns.zip(end_ns).unwrap_or_default(), shape.thread, correlation, stream),
            kernel: self.kernel_ids.number(shape.kernel_id),
            gpu: self.gpu_handles.number(shape.agent),
            shape,
            ..RecordedLaunch::default()
        });
    }

    fn add_counters(&mut self, process: &Process, counted: &LaunchCounters) {
        let Some(launch) = self.launches.get_mut(&counted.launch.dispatch_id) else { return };
        let symbol = |process: &Process, id| process.kernels.get(&id).map(|kernel| kernel.symbol.clone());
        // Another pass may have given that id to another kernel.
        if symbol(process, counted.launch.shape.kernel_id) != symbol(self.process, launch.shape.kernel_id) {
            return;
        }
        let mut sums = BTreeMap::<usize, f64>::new();
        for value in &counted.values {
            if let Some(counter) = process.counters.get(&value.counter) {
                *sums.entry(self.counter_names.number(counter.name.clone())).or_default() += value.value;
            }
        }
        // Of two passes with the same counter, the first holds.
        sums.extend(launch.counters.drain(..));
        launch.counters.extend(sums);
    }

    fn add_sample(&mut self, sample: &PcSample<'_>) {
        self.samples.entry(sample.dispatch_id).or_default().push(RecordedSample {
            time_ns: sample.time_ns,
            offset: sample.pc.map(|(_, offset)| offset),
            exec_mask: sample.exec_mask,
            hardware_id: sample.hardware_id.unwrap_or(0),
            state: sample.state,
        });
    }

    fn add_call(&mut self, call: &Call<'_>) {
        let event = match (call.domain, call.message) {
            (_, Some(text)) => RecordedEvent::Marker(marker_operation(call), text.to_owned()),
            // The driver's events have records of their own, and a pause would pause the replay.
            (domain, None) if domain.starts_with("KFD") || domain.starts_with("MARKER") => return,
            // Older files name the kinds without arguments.
            (domain @ ("HIP_RUNTIME_API" | "HIP_COMPILER_API" | "ROCDECODE_API"), None) => {
                RecordedEvent::Call(
                    self.operations.number((format!("{domain}_EXT"), call.function.to_owned())),
                )
            }
            (domain, None) => {
                RecordedEvent::Call(self.operations.number((domain.to_owned(), call.function.to_owned())))
            }
        };
        let occasion =
            occasion((call.start_ns, call.end_ns), Some(call.thread), Some(call.correlation), None);
        self.events.push((Occasion { parent: call.parent.unwrap_or(0), ..occasion }, event));
    }

    fn add_copy(&mut self, copy: &MemoryCopy<'_>) {
        let mut end = |is_host, agent, address: Option<u64>| {
            (if is_host { Owner::Cpu } else { self.owner(agent) }, address.unwrap_or(0))
        };
        let work = MemoryWork::Copy {
            source: end(copy.direction.contains("HOST_TO"), copy.source, copy.source_address),
            destination: end(copy.direction.contains("TO_HOST"), copy.destination, copy.destination_address),
            bytes: copy.bytes.unwrap_or(0),
        };
        let occasion = occasion((copy.start_ns, copy.end_ns), copy.thread, copy.correlation, copy.stream);
        self.add_memory(occasion, "MEMORY_COPY", copy.direction, work);
    }

    fn add_memory(&mut self, occasion: Occasion, kind: &str, name: &str, work: MemoryWork) {
        let operation = self.operations.number((kind.to_owned(), name.to_owned()));
        self.events.push((occasion, RecordedEvent::Memory(operation, work)));
    }

    fn owner(&mut self, agent: Option<u64>) -> Owner {
        let Some(handle) = agent else { return Owner::Nobody };
        let is_listed = self.process.agents.iter().any(|listed| listed.handle == handle);
        if is_listed && self.process.gpu(handle).is_none() {
            Owner::Cpu
        } else {
            Owner::Gpu(self.gpu_handles.number(handle))
        }
    }

    fn finish(self) {
        let Self { plan, process, mut launches, samples, events, mut kernel_ids, gpu_handles, .. } = self;
        for (dispatch_id, samples) in samples {
            let unknown = || RecordedLaunch { kernel: kernel_ids.number(0), ..RecordedLaunch::default() };
            launches.entry(dispatch_id).or_insert_with(unknown).samples = samples;
        }
        plan.code_objects.push(CodeObject::default());
        let traced = std::mem::take(&mut plan.kernels);
        for id in kernel_ids.in_order() {
            add_kernel(plan, process.kernels.get(&id).filter(|kernel| kernel.id != 0), &traced);
        }
        let gpus = gpu_handles.in_order();
        let gpu = gpus
            .first()
            .and_then(|&handle| process.gpu(handle))
            .or(process.gpus.first())
            .cloned()
            .unwrap_or_default();
        let agent = process.agents.iter().find(|agent| agent.handle == gpu.handle);
        let property = |name| match agent?.values.get(name)? {
            Property::Number(number) => known(u32::try_from(*number).ok()?),
            Property::Text(_) => None,
        };
        plan.chip = Chip {
            compute_units: gpu.compute_units,
            xccs: property("num_xcc"),
            clock_mhz: property("max_engine_clk_fcompute"),
            gfx_target: gpu.gfx_target.unwrap_or_else(|| "unknown".to_owned()),
            product: gpu.name.unwrap_or_default(),
            shader_engines: gpu.shader_engines.unwrap_or(1).clamp(1, 64),
        };
        plan.scenario.gpus = plan.scenario.gpus.or((gpus.len() > 1).then(|| MAX_GPUS.min(gpus.len() as u32)));
        plan.counter_names = self.counter_names.in_order();

        let launches: Vec<_> = launches.into_values().collect();
        let occasions =
            launches.iter().map(|launch| &launch.occasion).chain(events.iter().map(|(occasion, _)| occasion));
        let sampled = launches.iter().flat_map(|launch| &launch.samples).map(|sample| sample.time_ns);
        let first_ns =
            occasions.map(|occasion| occasion.start_ns).chain(sampled).filter_map(known).min().unwrap_or(0);
        plan.run = Some(RecordedRun { first_ns, operations: self.operations.in_order(), launches, events });
    }
}

/// Kernels that are not among the `traced` share the last code object, which has no bytes.
fn add_kernel(plan: &mut Plan, recorded: Option<&att_model::Kernel>, traced: &[Kernel]) {
    let is_same = |kernel: &&Kernel| {
        let both = plan.symbol_of(kernel).zip(recorded);
        both.is_some_and(|(symbol, recorded)| symbol.name == recorded.mangled_name())
    };
    let is_taken = |kernel: &&Kernel| plan.kernels.iter().any(|known| known.symbol == kernel.symbol);
    if let Some(kernel) = traced.iter().filter(is_same).find(|kernel| !is_taken(kernel)) {
        return plan.kernels.push(kernel.clone());
    }
    let object = plan.code_objects.len() - 1;
    let symbols = &mut plan.code_objects[object].symbols;
    let lds_bytes = recorded.and_then(|kernel| kernel.lds_bytes).unwrap_or(0);
    plan.kernels.push(Kernel {
        symbol: recorded.map(|_| (object, symbols.len())),
        lds_bytes,
        ..Kernel::default()
    });
    symbols.extend(recorded.map(|kernel| Symbol {
        // A CSV has only the demangled name.
        name: if kernel.symbol.is_empty() {
            kernel.name()
        } else {
            names::without_kd(&kernel.symbol).to_owned()
        },
        entry: 0,
        resources: kernel.resources(),
    }));
}

fn occasion(
    (start_ns, end_ns): (u64, u64),
    thread: Option<u64>,
    correlation: Option<u64>,
    stream: Option<u64>,
) -> Occasion {
    Occasion {
        start_ns,
        end_ns,
        thread: thread.unwrap_or(0),
        correlation: correlation.unwrap_or(0),
        parent: 0,
        stream,
    }
}

fn marker_operation(call: &Call<'_>) -> i32 {
    match call.function {
        "roctxProcessRangeA" | "roctxRangeStartA" => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA,
        _ if call.start_ns == call.end_ns => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA,
        _ => ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA,
    }
}
