//! The cells of each table's rows. An id that is unknown is 0, as in rocprofv3's files; a size is empty.

use std::io;

use att_formats::cells;
use att_formats::table::Cell::{self, Digits};
use att_model::service::{
    Allocation, Call, DeviceCounters, LaunchCounters, MemoryCopy, PcSample, ScratchUse, ServiceRecord,
    SpmSamples, TimedLaunch,
};
use att_model::{Launch, Property, work_items};

use crate::records::agents::{self, Agent};
use crate::records::domain::Domain;
use crate::records::stats::Line;
use crate::records::subject::{Subject, sums};
use crate::records::{numbers, samples};

/// Takes a row, in parts.
pub type AddRow<'a> = dyn FnMut(&[&[Cell<'_>]]) -> io::Result<()> + 'a;

/// The rows of one record.
pub fn record(subject: &Subject<'_>, record: &ServiceRecord<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    match record {
        ServiceRecord::Call(it) => call(subject, it, add),
        ServiceRecord::Launch(it) => launch(subject, it, add),
        ServiceRecord::Copy(it) => copy(subject, it, add),
        ServiceRecord::Allocation(it) => allocation(subject, it, add),
        ServiceRecord::Scratch(it) => scratch(subject, it, add),
        ServiceRecord::Counters(it) => counters(subject, it, add),
        ServiceRecord::DeviceCounters(it) => device_counters(subject, it, add),
        ServiceRecord::Spm(it) => spm(subject, it, add),
        ServiceRecord::Sample(it) => sample(it, add),
        ServiceRecord::InvalidSamples(_) => Ok(()),
    }
}

fn id(id: Option<u64>) -> u64 {
    id.unwrap_or(0)
}

fn call(subject: &Subject<'_>, call: &Call<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    let (name, pid) = (call.message.unwrap_or(call.function), subject.process.pid);
    add(&[&cells![call.domain, name, pid, call.thread, call.correlation, call.start_ns, call.end_ns]])
}

fn resources(subject: &Subject<'_>, launch: &Launch) -> [Cell<'static>; 5] {
    let kernel = subject.kernel(launch);
    let registers = kernel.map_or([None; 3], |kernel| [kernel.arch_vgprs, kernel.accum_vgprs, kernel.sgprs]);
    let scratch = launch.shape.scratch_bytes.or(kernel.and_then(|kernel| kernel.scratch_bytes));
    cells![subject.lds_block_size(launch), scratch, registers[0], registers[1], registers[2]]
}

fn each_of<const N: usize, T: Into<Cell<'static>>>(values: Option<[T; N]>) -> [Cell<'static>; N] {
    values.map_or([Cell::Null; N], |values| values.map(Into::into))
}

fn launch(subject: &Subject<'_>, timed: &TimedLaunch<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    let (launch, shape) = (&timed.launch, &timed.launch.shape);
    let (agent, name) = (subject.agents.label(shape.agent), subject.launch_name(launch, timed.renamed));
    add(&[
        &cells![Domain::Kernel.title(), &*agent, shape.queue, id(timed.stream), id(shape.thread)],
        &cells![
            launch.dispatch_id,
            shape.kernel_id,
            name,
            id(timed.correlation),
            launch.start_ns,
            launch.end_ns
        ],
        &resources(subject, launch),
        &each_of(shape.workgroup),
        &each_of(shape.grid),
    ])
}

fn copy(subject: &Subject<'_>, copy: &MemoryCopy<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    let [source, destination] = [copy.source, copy.destination].map(|agent| subject.agents.label(agent));
    add(&[
        &cells![Domain::Copy.title(), copy.direction, id(copy.stream), &*source, &*destination],
        &cells![id(copy.correlation), copy.start_ns, copy.end_ns],
    ])
}

fn allocation(subject: &Subject<'_>, allocation: &Allocation<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    let (agent, address) = (subject.agents.label(allocation.agent), format!("{:#018x}", allocation.address));
    add(&[
        &cells![Domain::Allocation.title(), allocation.operation, &*agent, allocation.bytes, &*address],
        &cells![id(allocation.correlation), allocation.start_ns, allocation.end_ns],
    ])
}

fn scratch(subject: &Subject<'_>, scratch: &ScratchUse<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    let agent = subject.agents.label(scratch.agent);
    add(&[
        &cells![Domain::Scratch.title(), scratch.operation, &*agent, scratch.queue, id(scratch.thread)],
        &cells![scratch.flags, scratch.start_ns, scratch.end_ns, scratch.bytes],
    ])
}

fn counters(subject: &Subject<'_>, counters: &LaunchCounters, add: &mut AddRow<'_>) -> io::Result<()> {
    let (launch, shape) = (&counters.launch, &counters.launch.shape);
    let (agent, kernel) =
        (subject.agents.label(shape.agent), subject.launch_name(launch, counters.renamed.as_deref()));
    for (counter, sum) in sums(&counters.values) {
        let (name, value) = (subject.counter_name(counter), numbers::counter_value(sum));
        add(&[
            &cells![id(counters.correlation), launch.dispatch_id, &*agent, shape.queue, subject.process.pid],
            &cells![
                id(shape.thread),
                work_items(shape.grid),
                shape.kernel_id,
                kernel,
                work_items(shape.workgroup)
            ],
            &resources(subject, launch),
            &cells![&*name, Digits(&value), launch.start_ns, launch.end_ns],
        ])?;
    }
    Ok(())
}

fn device_counters(subject: &Subject<'_>, counters: &DeviceCounters, add: &mut AddRow<'_>) -> io::Result<()> {
    let (agent, pid) = (subject.agents.label(counters.agent), subject.process.pid);
    for (counter, sum) in sums(&counters.values) {
        let (name, value) = (subject.counter_name(counter), numbers::counter_value(sum));
        add(&[&cells![&*agent, pid, &*name, Digits(&value), counters.start_ns, counters.end_ns]])?;
    }
    Ok(())
}

fn spm(subject: &Subject<'_>, samples: &SpmSamples, add: &mut AddRow<'_>) -> io::Result<()> {
    let (launch, pid) = (&samples.launch, subject.process.pid);
    let agent = subject.agents.label(launch.shape.agent);
    for (time, count) in &samples.values {
        let (name, value) = (subject.counter_name(count.counter), numbers::counter_value(count.value));
        add(&[
            &cells![id(samples.correlation), launch.dispatch_id, &*agent, pid, launch.shape.kernel_id],
            &cells![subject.kernel_name(launch.shape.kernel_id), &*name, Digits(&value), *time],
            &each_of(count.place),
            &cells![u8::from(samples.is_after_loss)],
        ])?;
    }
    Ok(())
}

fn sample(sample: &PcSample<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    // Without its instruction, only the comment can tell one sample's place from another's.
    let place = sample.pc.filter(|_| sample.instruction.is_none()).map(|pc| match pc {
        (0, address) => format!("Unrecognized code object id, physical virtual address of PC:{address}"),
        (code_object, offset) => format!("code object {code_object}, offset {offset}"),
    });
    let (instruction, comment) =
        (sample.instruction.unwrap_or(""), sample.source.or(place.as_deref()).unwrap_or(""));
    let common = cells![
        sample.time_ns,
        sample.exec_mask,
        sample.dispatch_id,
        instruction,
        comment,
        id(sample.correlation)
    ];
    let Some(state) = sample.state else { return add(&[&common]) };
    let (kind, reason) = (samples::instruction_type(state), samples::stall_reason(state));
    add(&[&common, &cells![u8::from(state.issued), &*kind, &*reason, state.resident_waves]])
}

pub fn stats(line: &Line<'_>, add: &mut AddRow<'_>) -> io::Result<()> {
    let (times, percent) = (&line.durations, numbers::percentage(line.percent));
    let [mean, deviation] = [times.mean(), times.deviation()].map(numbers::statistic);
    let (min, max) = times.extremes.unwrap_or_default();
    add(&[
        &cells![line.name, times.count, times.sum, Digits(&mean), Digits(&percent)],
        &cells![min, max, Digits(&deviation)],
    ])
}

pub fn agent(agent: &Agent, add: &mut AddRow<'_>) -> io::Result<()> {
    add(&[&agents::COLUMNS.map(|column| match agent.values.get(&column.to_lowercase()) {
        Some(Property::Number(number)) => Cell::Unsigned(*number),
        Some(Property::Text(text)) => Cell::Text(text),
        None => Cell::Null,
    })])
}
