//! Turns the items of the lists of records into records.

use std::io;

use att_model::known;
use att_model::service::bit_fields::{HARDWARE_ID, MEMORY_COUNTERS, SNAPSHOT, packed};
use att_model::service::{
    Allocation, Argument, Call, CounterValue, DeviceCounters, LaunchCounters, MemoryCopy, PcSample,
    SampleState, ScratchUse, ServiceRecord, SpmSamples, TimedLaunch,
};

use super::cursor::parse;
use super::shapes::{Address, Count, Counted, Sample, Sampled, Traced};
use super::tables::Tables;
use crate::records::sample_names;

/// Reads one item of the list with that key.
pub(super) fn read(
    list: &str,
    text: &str,
    tables: &Tables,
    take: &mut dyn FnMut(&ServiceRecord<'_>),
) -> io::Result<()> {
    match list {
        "counter_collection" | "spm_counter_collection" | "device_counter_collection" => {
            // A derived counter can be one of these, which JSON has no words for.
            let finite;
            let counted = match parse(text) {
                Ok(counted) => counted,
                Err(_) => {
                    finite =
                        text.replace("NaN", "null").replace("-Infinity", "null").replace("Infinity", "null");
                    parse(&finite)?
                }
            };
            take(&counters(&counted, list, tables));
        }
        "pc_sample_host_trap" | "pc_sample_stochastic" => take(&sample(&parse(text)?, tables)),
        "kernel_dispatch" | "memory_copy" | "memory_allocation" | "scratch_memory" => {
            take(&on_device(list, &parse(text)?, tables));
        }
        _ if list.ends_with("_api") => take(&call(&parse(text)?, tables)),
        // KFD's events, and whatever later releases add, count as calls if they have a kind and a time.
        _ => {
            let traced = parse::<Traced<'_>>(text).unwrap_or_default();
            if traced.kind != 0 && traced.start_timestamp.max(traced.timestamp) != 0 {
                take(&call(&traced, tables));
            }
        }
    }
    Ok(())
}

/// The names of a record's kind and operation.
fn names<'a>(traced: &Traced<'_>, tables: &'a Tables) -> (&'a str, &'a str) {
    let kind = tables.kinds.get(traced.kind);
    let operation = kind.and_then(|kind| kind.operations.get(usize::try_from(traced.operation).ok()?));
    (kind.map_or("unknown", |kind| &kind.kind), operation.map_or("unknown", String::as_str))
}

fn call<'a>(traced: &'a Traced<'_>, tables: &'a Tables) -> ServiceRecord<'a> {
    let (domain, function) = names(traced, tables);
    let arguments =
        traced.args.iter().map(|it| Argument { type_name: &it.type_name, name: &it.name, value: &it.value });
    let correlation = traced.correlation_id.internal;
    ServiceRecord::Call(Call {
        domain,
        function,
        message: domain.starts_with("MARKER").then(|| tables.markers.get(correlation)).flatten(),
        thread: traced.thread_id,
        correlation,
        parent: known(traced.correlation_id.ancestor),
        start_ns: traced.start_timestamp.max(traced.timestamp),
        end_ns: traced.end_timestamp.max(traced.timestamp),
        arguments: arguments.collect(),
        hip_error: traced.retval.hip_error.map(|error| error as u32),
    })
}

fn on_device<'a>(list: &str, traced: &Traced<'_>, tables: &'a Tables) -> ServiceRecord<'a> {
    let (_, operation) = names(traced, tables);
    let (start_ns, end_ns) = (traced.start_timestamp, traced.end_timestamp);
    let (thread, correlation) = (known(traced.thread_id), known(traced.correlation_id.internal));
    let stream = traced.stream_id.map(|id| id.handle);
    let address = |address: &Option<Address>| address.as_ref().and_then(Address::number);
    match list {
        "kernel_dispatch" => ServiceRecord::Launch(TimedLaunch {
            launch: traced.launch(traced.thread_id),
            correlation,
            stream,
            renamed: tables.ranges.get(traced.correlation_id.external),
        }),
        "memory_copy" => ServiceRecord::Copy(MemoryCopy {
            direction: operation,
            source: known(traced.src_agent_id.handle),
            destination: known(traced.dst_agent_id.handle),
            bytes: traced.bytes,
            source_address: address(&traced.src_address),
            destination_address: address(&traced.dst_address),
            thread,
            correlation,
            stream,
            start_ns,
            end_ns,
        }),
        "memory_allocation" => ServiceRecord::Allocation(Allocation {
            operation,
            agent: known(traced.agent_id.handle),
            address: address(&traced.address).unwrap_or(0),
            bytes: traced.allocation_size.unwrap_or(0),
            thread,
            correlation,
            stream,
            start_ns,
            end_ns,
        }),
        _ => ServiceRecord::Scratch(ScratchUse {
            operation,
            agent: traced.agent_id.handle,
            queue: traced.queue_id.handle,
            flags: traced.flags,
            bytes: traced.allocation_size,
            thread,
            correlation,
            start_ns,
            end_ns,
        }),
    }
}

fn counters(counted: &Counted<'_>, list: &str, tables: &Tables) -> ServiceRecord<'static> {
    let launch = counted.dispatch_data.launch(counted.thread_id);
    let correlation = known(counted.dispatch_data.correlation_id.internal);
    let value = |count: &Count| CounterValue {
        counter: count.counter_id.handle,
        value: count.value.unwrap_or(f64::NAN),
        place: count.instance_id.and_then(|instance| tables.places.get(&instance).copied()),
    };
    if list.starts_with("spm") {
        let values = counted.records.iter().map(|count| (count.timestamp, value(count))).collect();
        return ServiceRecord::Spm(SpmSamples {
            launch,
            correlation,
            is_after_loss: counted.data_lost,
            values,
        });
    }
    let (stream, values) =
        (counted.stream_id.map(|id| id.handle), counted.records.iter().map(value).collect());
    if list.starts_with("device") {
        let (agent, start_ns, end_ns) =
            (counted.agent_id.handle, counted.start_timestamp, counted.end_timestamp);
        return ServiceRecord::DeviceCounters(DeviceCounters { agent, start_ns, end_ns, values });
    }
    let renamed = tables.ranges.get(counted.dispatch_data.correlation_id.external).map(str::to_owned);
    ServiceRecord::Counters(LaunchCounters { launch, correlation, stream, values, renamed })
}

fn sample<'a>(Sampled { record, inst_index }: &Sampled<'_>, tables: &'a Tables) -> ServiceRecord<'a> {
    let index = inst_index.and_then(|index| usize::try_from(index).ok());
    let text = |texts: &'a [String]| known(texts.get(index?)?.as_str());
    ServiceRecord::Sample(PcSample {
        time_ns: record.timestamp,
        dispatch_id: record.dispatch_id,
        correlation: known(record.corr_id.internal),
        pc: record.pc.map(|pc| (pc.code_object_id, pc.code_object_offset)),
        instruction: text(&tables.instructions),
        source: text(&tables.comments),
        exec_mask: record.exec_mask,
        hardware_id: record
            .hw_id
            .as_ref()
            .map(|fields| packed(HARDWARE_ID, |name| fields.get(name).copied())),
        workgroup: record.wrkgrp_id.map(Into::into),
        wave_in_workgroup: record.wave_in_grp,
        state: record.wave_issued.map(|issued| state(record, issued != 0)),
    })
}

fn state(record: &Sample<'_>, issued: bool) -> SampleState {
    let reason = record.snapshot.get("stall_reason").map_or("", |name| name.get().trim_matches('"'));
    let stall_reason = sample_names::stall_reason(reason);
    let bits = packed(SNAPSHOT, |name| record.snapshot.get(name)?.get().parse().ok()) as u32;
    SampleState {
        issued,
        instruction_type: sample_names::instruction_type(record.inst_type),
        stall_reason,
        resident_waves: record.wave_cnt,
        snapshot: Some(bits | u32::from(stall_reason & 0xF)),
        memory_counters: record
            .memory_counters
            .as_ref()
            .map(|it| packed(MEMORY_COUNTERS, |name| it.get(name).copied())),
    }
}
