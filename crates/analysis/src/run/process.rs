//! Adds the records of one process to the tally of its pass.
//!
//! Counters and samples name their launch by its id, and may come before it. So they get a second round.

use std::ops::ControlFlow;

use att_model::names::UNKNOWN_KERNEL;
use att_model::service::{CounterValue, RecordSource, ServiceRecord, TimedLaunch, Total, TotalOf};
use att_model::{Gpu, Launch, Process, Result, known};
use rustc_hash::FxHashMap;

use super::dispatch_table::DispatchTable;
use super::hardware::{Hardware, RunSettings};
use super::launch_list::{LaunchEntry, work_items};
use super::launches::{GpuKey, GpuName, Lane};
use super::samples::SampleTally;
use super::tally::{RunNames, Sum, Tally};
use crate::{GpuActivity, Thresholds};

const ACTIVE_CYCLES: &str = "GRBM_GUI_ACTIVE";

/// What the passes of a run share.
pub(super) struct Shared<'a> {
    pub settings: &'a RunSettings,
    pub names: RunNames,
    pub samples: SampleTally,
}

/// `position` tells the process from the others of the run.
pub(super) fn add(
    source: &dyn RecordSource,
    position: usize,
    tally: &mut Tally,
    shared: &mut Shared<'_>,
) -> Result<()> {
    let mut reader = Reader { process: source.process(), tally, shared, own: Own::default() };
    source.totals().iter().for_each(|total| reader.add_total(total));
    let mut needs_second_round = false;
    source.stream(&mut |record| {
        needs_second_round |= !reader.add_timed(record);
        ControlFlow::Continue(())
    })?;
    if needs_second_round {
        source.stream(&mut |record| {
            reader.add_to_launch(record);
            ControlFlow::Continue(())
        })?;
    }
    reader.tally.is_traced |= source.is_traced();
    reader.finish(position);
    Ok(())
}

struct Reader<'a, 's> {
    process: &'a Process,
    tally: &'a mut Tally,
    shared: &'a mut Shared<'s>,
    own: Own,
}

/// The sums that go by the process's own ids.
#[derive(Default)]
struct Own {
    /// The number of each kernel's name, by id.
    names: FxHashMap<u64, usize>,
    /// Each pair of a kernel's id and the name that it ran under, and its position here.
    identities: Vec<(u64, usize)>,
    positions: FxHashMap<(u64, usize), usize>,
    /// That position for each launch.
    launches: DispatchTable,
    /// By agent, and the number of the kernel's own name.
    lanes: FxHashMap<(u64, usize), Lane>,
    /// By agent.
    hardware: FxHashMap<u64, Hardware>,
    /// By the kernel's name and the counter's id.
    counters: FxHashMap<(usize, u64), Sum>,
    grids: FxHashMap<(usize, u64), Sum>,
    spm: FxHashMap<(usize, u64), Sum>,
    /// By agent and the counter's id.
    device_counters: FxHashMap<(u64, u64), Sum>,
    /// The instances of each counter in the record at hand.
    instances: FxHashMap<u64, Sum>,
}

impl Reader<'_, '_> {
    fn add_total(&mut self, total: &Total) {
        let (names, tally) = (&mut self.shared.names, &mut *self.tally);
        let times = match total.of {
            TotalOf::Launches => {
                &mut tally.kernels.entry(names.kernels.number(&total.name)).or_default().times
            }
            TotalOf::Calls(family) => {
                let key =
                    (names.domains.number(&format!("{family}_API")), names.operations.number(&total.name));
                tally.calls.entry(key).or_default()
            }
            TotalOf::Copies => {
                &mut tally.copies.entry(names.operations.number(&total.name)).or_default().times
            }
            TotalOf::Memory => {
                &mut tally.allocations.entry(names.operations.number(&total.name)).or_default().times
            }
        };
        times.add_total(total);
    }

    /// Returns whether the record is done with.
    fn add_timed(&mut self, record: &ServiceRecord<'_>) -> bool {
        let (names, tally) = (&mut self.shared.names, &mut *self.tally);
        match record {
            ServiceRecord::Launch(timed) => _ = self.add_launch(&timed.launch, timed.renamed),
            ServiceRecord::Call(call) => {
                let name = match call.message {
                    Some(text) => names.operations.number_of_text(text),
                    None => names.operations.number(call.function),
                };
                let times = tally.calls.entry((names.domains.number(call.domain), name)).or_default();
                times.add(call.end_ns.checked_sub(call.start_ns));
            }
            ServiceRecord::Copy(it) => {
                tally.copies.entry(names.operations.number(it.direction)).or_default().add(
                    it.start_ns,
                    it.end_ns,
                    it.bytes,
                );
            }
            ServiceRecord::Allocation(it) => {
                let sums = tally.allocations.entry(names.operations.number(it.operation)).or_default();
                sums.add(it.start_ns, it.end_ns, Some(it.bytes));
            }
            ServiceRecord::Scratch(it) => {
                let sums = tally.allocations.entry(names.operations.number(it.operation)).or_default();
                sums.add(it.start_ns, it.end_ns, it.bytes);
            }
            ServiceRecord::DeviceCounters(device) => {
                self.add_device_counters(device.agent, &device.values, device.start_ns == device.end_ns)
            }
            ServiceRecord::InvalidSamples(count) => {
                self.shared.samples.invalid = self.shared.samples.invalid.saturating_add(*count);
            }
            _ => return false,
        }
        true
    }

    /// A moment may have several readings of one counter. Over a stretch of time they are its instances.
    fn add_device_counters(&mut self, agent: u64, values: &[CounterValue], is_moment: bool) {
        self.own.gather(values);
        self.tally.not_finite += not_finite(values);
        for (counter, instances) in self.own.instances.drain() {
            let sum = self.own.device_counters.entry((agent, counter)).or_default();
            if is_moment { sum.merge(instances) } else { sum.add(instances.total) }
        }
    }

    /// Returns the number of the kernel's name.
    fn add_launch(&mut self, launch: &Launch, renamed: Option<&str>) -> usize {
        let (own_name, id) = (self.own_name(launch), launch.shape.kernel_id);
        let compute_units = self.hardware(launch.shape.agent).compute_units;
        let own = &mut self.own;
        let name = renamed.map_or(own_name, |range| self.shared.names.kernels.number_of_text(range));
        let position = *own.positions.entry((id, name)).or_insert_with(|| {
            own.identities.push((id, name));
            own.identities.len() - 1
        });
        own.launches.set(launch.dispatch_id, position);
        let kernel = self.tally.kernels.entry(name).or_default();
        kernel.times.add(launch.duration_ns());
        kernel.launch_times_ns.extend(launch.duration_ns().map(|duration| duration as f32));
        let workgroups = work_items(launch.shape.grid).zip(work_items(launch.shape.workgroup));
        if let Some((workgroups, units)) = workgroups.map(|(all, each)| all.div_ceil(each)).zip(compute_units)
            && (workgroups as f64) < Thresholds::default().filled * f64::from(units)
        {
            let small = &mut kernel.small_grids;
            small.time_ns = small.time_ns.saturating_add(launch.duration_ns().unwrap_or(0));
            small.largest = small.largest.max((workgroups, units));
        }
        let lane = own.lanes.entry((launch.shape.agent, own_name)).or_default();
        lane.launches.push(LaunchEntry::new(launch, name));
        lane.threads.extend(launch.shape.thread);
        let first = lane.firsts.entry(id).or_insert(u64::MAX);
        *first = launch.start_ns.unwrap_or(u64::MAX).min(*first);
        name
    }

    /// The number of the kernel's name, whichever range the launch is named after.
    fn own_name(&mut self, launch: &Launch) -> usize {
        *self.own.names.entry(launch.shape.kernel_id).or_insert_with(|| {
            let name = self.process.kernel_of(launch).map(|kernel| kernel.name()).and_then(known);
            self.shared.names.kernels.number(name.as_deref().unwrap_or(UNKNOWN_KERNEL))
        })
    }

    fn hardware(&mut self, agent: u64) -> &Hardware {
        let describe = || Hardware::of(self.process, agent, self.shared.settings);
        self.own.hardware.entry(agent).or_insert_with(describe)
    }

    fn add_to_launch(&mut self, record: &ServiceRecord<'_>) {
        match record {
            ServiceRecord::Counters(counted) => self.add_counters(&counted.timed(), &counted.values),
            ServiceRecord::Spm(spm) => {
                let name = self.counted_kernel(&spm.launch, None);
                self.tally.spm_losses += u64::from(spm.is_after_loss);
                self.tally.not_finite += not_finite(spm.values.iter().map(|(_, value)| value));
                for (_, value) in spm.values.iter().filter(|(_, value)| value.value.is_finite()) {
                    self.own.spm.entry((name, value.counter)).or_default().add(value.value);
                }
            }
            ServiceRecord::Sample(sample) => {
                let kernel =
                    self.own.launches.get(sample.dispatch_id).map(|position| self.own.identities[position].1);
                self.shared.samples.add(sample, kernel);
                self.tally.is_sampled = true;
            }
            _ => {}
        }
    }

    /// The name of a launch that has counters. If nothing else has told of the launch, this does.
    fn counted_kernel(&mut self, launch: &Launch, renamed: Option<&str>) -> usize {
        let identity =
            self.own.launches.get(launch.dispatch_id).map(|position| self.own.identities[position]);
        let name = match identity {
            Some((kernel_id, name)) if kernel_id == launch.shape.kernel_id => name,
            _ => self.add_launch(launch, renamed),
        };
        self.tally.kernels.entry(name).or_default().is_serialised = true;
        self.tally.is_serialised = true;
        name
    }

    fn add_counters(&mut self, timed: &TimedLaunch<'_>, values: &[CounterValue]) {
        let launch = &timed.launch;
        let (name, agent) = (self.counted_kernel(launch, timed.renamed), launch.shape.agent);
        self.own.gather(values);
        self.tally.not_finite += not_finite(values);
        let own_name = self.own_name(launch);
        self.own.lanes.entry((agent, own_name)).or_default().counted.push(launch.dispatch_id);
        if self.tally.kernels.entry(name).or_default().hardware.is_none() {
            self.tally.kernels.entry(name).or_default().hardware = Some(self.hardware(agent).clone());
        }
        let xccs = self.hardware(agent).xccs();
        let kernel = self.tally.kernels.entry(name).or_default();
        for (counter, instances) in self.own.instances.drain() {
            self.own.counters.entry((name, counter)).or_default().add(instances.total);
            if let Some(grid) = work_items(launch.shape.grid) {
                self.own.grids.entry((name, counter)).or_default().add(grid as f64);
            }
            if self.process.counters.get(&counter).is_some_and(|info| info.name == ACTIVE_CYCLES) {
                // Each XCC counts the same cycles, and a CSV has their sum.
                let of_one = xccs.map(|xccs| instances.total / xccs as f64);
                let cycles = if instances.readings > 1 { Some(instances.max) } else { of_one };
                cycles.into_iter().for_each(|cycles| kernel.cycles.add(cycles));
            }
        }
    }

    /// Turns the process's ids into what the pass goes by.
    fn finish(self, position: usize) {
        let Self { process, tally, own, .. } = self;
        let counter_name =
            |id| process.counters.get(&id).map_or_else(|| format!("counter {id}"), |info| info.name.clone());
        for ((kernel, counter), sum) in own.counters {
            tally
                .kernels
                .entry(kernel)
                .or_default()
                .counters
                .entry(counter_name(counter))
                .or_default()
                .merge(sum);
        }
        for ((kernel, counter), sum) in own.grids {
            tally
                .kernels
                .entry(kernel)
                .or_default()
                .grids
                .entry(counter_name(counter))
                .or_default()
                .merge(sum);
        }
        for ((kernel, counter), sum) in own.spm {
            tally.kernels.entry(kernel).or_default().spm.entry(counter_name(counter)).or_default().merge(sum);
        }
        for ((agent, counter), sum) in own.device_counters {
            let key = (process.gpu(agent).map(Gpu::number), counter_name(counter));
            tally.device_counters.entry(key).or_default().merge(sum);
        }
        let gpus: FxHashMap<u64, &Gpu> = process.gpus.iter().map(|gpu| (gpu.handle, gpu)).collect();
        // Ids count from 1, or in the Compute Profiler's files from 0.
        let ids = own.lanes.values().flat_map(|lane| lane.launches.iter()).map(|launch| launch.dispatch_id);
        let is_whole = ids.clone().max().is_some_and(|last| last <= ids.count() as u64);
        for ((handle, kernel), lane) in own.lanes {
            let gpu = gpus.get(&handle).map_or(Gpu { handle, ..Gpu::default() }, |&gpu| gpu.clone());
            let host = process.host.clone();
            let gpu_key = GpuKey { process: host.is_none().then_some(position), host, number: gpu.number() };
            let gpu_name = GpuName::of(&gpu);
            tally.gpus.entry(gpu_key.clone()).or_insert_with(|| GpuActivity {
                host: process.host.clone(),
                pid: known(process.pid).filter(|_| process.host.is_none()),
                gpu: gpu.number(),
                gfx_target: gpu.gfx_target,
                name: gpu.name,
                ..GpuActivity::default()
            });
            let (source, pid, rank) = (position, process.pid, process.rank);
            tally
                .lanes
                .add(kernel, Lane { source, pid, rank, agent: handle, gpu_name, gpu_key, is_whole, ..lane });
        }
        tally.sources.push(position);
    }
}

fn not_finite<'a>(values: impl IntoIterator<Item = &'a CounterValue>) -> u64 {
    values.into_iter().filter(|value| !value.value.is_finite()).count() as u64
}

impl Own {
    /// Sums a record's values by counter into [`Self::instances`].
    fn gather(&mut self, values: &[CounterValue]) {
        for value in values.iter().filter(|value| value.value.is_finite()) {
            self.instances.entry(value.counter).or_default().add(value.value);
        }
    }
}
