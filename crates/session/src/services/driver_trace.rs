//! The kernel driver's events: page migrations and faults, unmappings, and evictions of queues.
//!
//! Each becomes a call on the process's main thread, with its fields as arguments.

use std::fs::File;
use std::path::Path;

use att_capture::records::Encoder;
use att_model::service::{Argument, Call, ServiceRecord};
use att_model::{Code, Property, Result};
use att_sys::sdk::*;

use super::buffered::Buffered;

/// The SDK aborts the process if it cannot open the driver's device, as under WSL or on a login node.
pub(super) fn check_access(device: &Path) -> Result<()> {
    File::options().read(true).write(true).open(device).map(drop).map_err(|cause| {
        Code::ServiceUnavailable
            .error(format!(
                "the driver's events are not recorded, as {} cannot be opened: {cause}",
                device.display()
            ))
            .hint("att-launch probe says why; --kfd-trace=no leaves them out")
    })
}

enum Field {
    Address(u64),
    Agent(rocprofiler_agent_id_t),
    Number(i64),
}

struct Event<'a> {
    operation: i32,
    pid: u32,
    times_ns: (u64, u64),
    fields: &'a [(&'a str, Field)],
}

impl Event<'_> {
    fn push(&self, record: &Buffered<'_>, encoder: &mut Encoder) {
        let print = |field: &Field| match *field {
            Field::Address(address) => ("address", format!("{address:#x}")),
            Field::Agent(agent) => {
                ("node id", node_of(record, agent).unwrap_or_else(|| "unknown".to_owned()))
            }
            Field::Number(number) => ("number", number.to_string()),
        };
        let printed: Vec<_> = self.fields.iter().map(|(name, field)| (name, print(field))).collect();
        encoder.push(&ServiceRecord::Call(Call {
            domain: record.kind.name,
            function: record.kind.operation(self.operation),
            thread: self.pid.into(),
            start_ns: self.times_ns.0,
            end_ns: self.times_ns.1,
            arguments: printed
                .iter()
                .map(|(name, (type_name, value))| Argument { type_name, name, value })
                .collect(),
            ..Call::default()
        }));
    }
}

/// A handle would mean nothing to whoever reads the text.
fn node_of(record: &Buffered<'_>, agent: rocprofiler_agent_id_t) -> Option<String> {
    let listed = record.recorder.tool.setup.agents.iter().find(|listed| listed.handle == agent.handle)?;
    let Property::Number(node) = listed.values.get("logical_node_id")? else { return None };
    Some(node.to_string())
}

/// # Safety
/// The record is that of a whole page migration.
pub(super) unsafe fn page_migration(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_kfd_page_migrate_record_t = unsafe { record.read() };
    let fields = &[
        ("start_address", Field::Address(raw.start_address)),
        ("end_address", Field::Address(raw.end_address)),
        ("src_agent", Field::Agent(raw.src_agent)),
        ("dst_agent", Field::Agent(raw.dst_agent)),
        ("prefetch_agent", Field::Agent(raw.prefetch_agent)),
        ("preferred_agent", Field::Agent(raw.preferred_agent)),
        ("error_code", Field::Number(raw.error_code.into())),
    ];
    let times_ns = (raw.start_timestamp, raw.end_timestamp);
    Event { operation: raw.operation, pid: raw.pid, times_ns, fields }.push(&record, encoder);
}

/// # Safety
/// The record is that of a whole page fault.
pub(super) unsafe fn page_fault(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_kfd_page_fault_record_t = unsafe { record.read() };
    let fields = &[("agent", Field::Agent(raw.agent_id)), ("address", Field::Address(raw.address))];
    let times_ns = (raw.start_timestamp, raw.end_timestamp);
    Event { operation: raw.operation, pid: raw.pid, times_ns, fields }.push(&record, encoder);
}

/// # Safety
/// The record is that of an unmapping.
pub(super) unsafe fn unmapping(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t = unsafe { record.read() };
    let fields = &[
        ("agent", Field::Agent(raw.agent_id)),
        ("start_address", Field::Address(raw.start_address)),
        ("end_address", Field::Address(raw.end_address)),
    ];
    let times_ns = (raw.timestamp, raw.timestamp);
    Event { operation: raw.operation, pid: raw.pid, times_ns, fields }.push(&record, encoder);
}

/// # Safety
/// The record is that of a queue, from its eviction to its return.
pub(super) unsafe fn queue_eviction(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_kfd_queue_record_t = unsafe { record.read() };
    let fields = &[("agent", Field::Agent(raw.agent_id))];
    let times_ns = (raw.start_timestamp, raw.end_timestamp);
    Event { operation: raw.operation, pid: raw.pid, times_ns, fields }.push(&record, encoder);
}

/// # Safety
/// The record is the driver's count of lost events.
pub(super) unsafe fn dropped_events(record: Buffered<'_>, encoder: &mut Encoder) {
    // SAFETY: the caller's promise.
    let raw: rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t = unsafe { record.read() };
    let fields = &[("count", Field::Number(raw.count.into()))];
    let times_ns = (raw.timestamp, raw.timestamp);
    Event { operation: raw.operation, pid: raw.pid, times_ns, fields }.push(&record, encoder);
}
