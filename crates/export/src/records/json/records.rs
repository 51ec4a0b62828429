//! The object that each record becomes. An id that is unknown is 0, as in rocprofv3's files; a size is left out.
//!
//! `size` is that of the SDK's struct.

use std::io::{self, Write};

use att_formats::{OutputSet, TextIds};
use att_model::Launch;
use att_model::service::bit_fields::{self, HARDWARE_ID, Layout, MEMORY_COUNTERS, SNAPSHOT};
use att_model::service::{
    Allocation, Call, CounterValue, DeviceCounters, LaunchCounters, MemoryCopy, PcSample, SampleState,
    ScratchUse, ServiceRecord, SpmSamples, TimedLaunch,
};
use serde_json::Value;

use super::lists::{List, Lists};
use super::strings::Strings;
use crate::records::domain::Domain;
use crate::records::samples;

/// The records of one process, and what they name by number.
pub struct Records<'a> {
    pub lists: Lists<'a>,
    pub strings: Strings,
    pub invalid_samples: u64,
    renames: TextIds,
    instructions: TextIds,
}

/// What every traced record opens with.
struct Head<'a> {
    size: u8,
    kind: &'a str,
    operation: &'a str,
    thread: Option<u64>,
    correlation: Option<u64>,
    /// The key of a kernel's new name.
    external: u64,
    ancestor: Option<u64>,
    time: [u64; 2],
}

impl<'a> Head<'a> {
    fn new(size: u8, kind: &'a str, operation: &'a str, time: [u64; 2]) -> Self {
        Self { size, kind, operation, thread: None, correlation: None, external: 0, ancestor: None, time }
    }
}

impl<'a> Records<'a> {
    pub fn new(output: &'a OutputSet) -> Self {
        let (renames, instructions) = Default::default();
        Self { lists: Lists::new(output), strings: Strings::new(), invalid_samples: 0, renames, instructions }
    }

    pub fn add(&mut self, record: &ServiceRecord<'_>) -> io::Result<()> {
        match record {
            ServiceRecord::Call(it) => self.call(it),
            ServiceRecord::Launch(it) => self.launch(it),
            ServiceRecord::Copy(it) => self.copy(it),
            ServiceRecord::Allocation(it) => self.allocation(it),
            ServiceRecord::Scratch(it) => self.scratch(it),
            ServiceRecord::Counters(it) => self.counters(it),
            ServiceRecord::DeviceCounters(it) => self.device_counters(it),
            ServiceRecord::Spm(it) => self.spm(it),
            ServiceRecord::Sample(it) => self.sample(it),
            ServiceRecord::InvalidSamples(count) => {
                self.invalid_samples = self.invalid_samples.saturating_add(*count);
                Ok(())
            }
        }
    }

    /// Starts an object, which the caller ends.
    fn open(&mut self, domain: Domain, head: &Head<'_>) -> io::Result<&mut (impl Write + use<>)> {
        let (kind, operation) = self.strings.operation(head.kind, head.operation);
        let (size, thread, [start, end]) = (head.size, head.thread.unwrap_or(0), head.time);
        let out = self.lists.next(List::Trace(domain))?;
        write!(out, r#"{{"size":{size},"kind":{kind},"operation":{operation},"thread_id":{thread},"#)?;
        write!(
            out,
            r#""correlation_id":{{"internal":{},"external":{}"#,
            head.correlation.unwrap_or(0),
            head.external
        )?;
        optional(out, "ancestor", head.ancestor)?;
        write!(out, r#"}},"start_timestamp":{start},"end_timestamp":{end}"#)?;
        Ok(out)
    }

    fn text_entry(&mut self, list: List, key: u64, value: &str) -> io::Result<()> {
        let out = self.lists.next(list)?;
        write!(out, r#"{{"key":{key},"value":"#)?;
        serde_json::to_writer(&mut *out, value)?;
        out.write_all(b"}")
    }

    fn call(&mut self, call: &Call<'_>) -> io::Result<()> {
        if let Some(message) = call.message {
            self.text_entry(List::Messages, call.correlation, message)?;
        }
        let domain = Domain::of_call(call.domain);
        let has_arguments =
            !call.arguments.is_empty() || (domain == Domain::Hip && call.domain.ends_with("_EXT"));
        let head = Head {
            thread: Some(call.thread),
            correlation: Some(call.correlation),
            ancestor: call.parent.or(Some(0)),
            ..Head::new(
                if has_arguments { 176 } else { 64 },
                call.domain,
                call.function,
                [call.start_ns, call.end_ns],
            )
        };
        let out = self.open(domain, &head)?;
        if has_arguments {
            out.write_all(br#","args":["#)?;
            for (position, argument) in call.arguments.iter().enumerate() {
                let keys = [
                    if position == 0 { r#"{"type":"# } else { r#",{"type":"# },
                    r#","name":"#,
                    r#","value":"#,
                ];
                for (key, text) in keys.into_iter().zip([argument.type_name, argument.name, argument.value]) {
                    out.write_all(key.as_bytes())?;
                    serde_json::to_writer(&mut *out, text)?;
                }
                out.write_all(b"}")?;
            }
            out.write_all(b"]")?;
        }
        if let Some(error) = call.hip_error {
            write!(out, r#","retval":{{"hipError_t_retval":{error}}}"#)?;
        }
        out.write_all(b"}")
    }

    /// The key of a kernel's new name, or 0.
    fn renamed(&mut self, name: Option<&str>) -> io::Result<u64> {
        let Some(name) = name else { return Ok(0) };
        let (number, is_new) = self.renames.id(name);
        if is_new {
            self.text_entry(List::Renames, number + 1, name)?;
        }
        Ok(number + 1)
    }

    fn launch(&mut self, timed: &TimedLaunch<'_>) -> io::Result<()> {
        let launch = &timed.launch;
        let head = Head {
            thread: launch.shape.thread,
            correlation: timed.correlation,
            external: self.renamed(timed.renamed)?,
            ..Head::new(184, Domain::Kernel.title(), "KERNEL_DISPATCH_COMPLETE", times(launch))
        };
        let out = self.open(Domain::Kernel, &head)?;
        dispatch_info(out, launch)?;
        handle(out, "stream_id", timed.stream)?;
        out.write_all(b"}")
    }

    fn copy(&mut self, copy: &MemoryCopy<'_>) -> io::Result<()> {
        let head = Head::new(96, Domain::Copy.title(), copy.direction, [copy.start_ns, copy.end_ns]);
        let out =
            self.open(Domain::Copy, &Head { thread: copy.thread, correlation: copy.correlation, ..head })?;
        handle(out, "dst_agent_id", copy.destination)?;
        handle(out, "src_agent_id", copy.source)?;
        optional(out, "bytes", copy.bytes)?;
        handle(out, "stream_id", copy.stream)?;
        out.write_all(b"}")
    }

    fn allocation(&mut self, it: &Allocation<'_>) -> io::Result<()> {
        let head = Head::new(88, Domain::Allocation.title(), it.operation, [it.start_ns, it.end_ns]);
        let out =
            self.open(Domain::Allocation, &Head { thread: it.thread, correlation: it.correlation, ..head })?;
        handle(out, "agent_id", it.agent)?;
        write!(out, r#","address":"{:#018x}","allocation_size":{}"#, it.address, it.bytes)?;
        handle(out, "stream_id", it.stream)?;
        out.write_all(b"}")
    }

    fn scratch(&mut self, it: &ScratchUse<'_>) -> io::Result<()> {
        let head = Head::new(96, Domain::Scratch.title(), it.operation, [it.start_ns, it.end_ns]);
        let out =
            self.open(Domain::Scratch, &Head { thread: it.thread, correlation: it.correlation, ..head })?;
        handle(out, "agent_id", Some(it.agent))?;
        handle(out, "queue_id", Some(it.queue))?;
        optional(out, "allocation_size", it.bytes)?;
        write!(out, r#","flags":{}}}"#, it.flags)
    }

    fn counters(&mut self, counters: &LaunchCounters) -> io::Result<()> {
        let external = self.renamed(counters.renamed.as_deref())?;
        let (launch, out) = (&counters.launch, self.lists.next(List::Counters)?);
        open_counted_launch(out, launch, (counters.correlation, external), counters.stream)?;
        let values = counters.values.iter().map(|value| (None, value));
        close_with_values(out, &mut self.strings, launch.shape.agent, values)
    }

    fn spm(&mut self, samples: &SpmSamples) -> io::Result<()> {
        let (launch, out) = (&samples.launch, self.lists.next(List::Spm)?);
        open_counted_launch(out, launch, (samples.correlation, 0), None)?;
        if samples.is_after_loss {
            out.write_all(br#","data_lost":true"#)?;
        }
        let values = samples.values.iter().map(|(time, value)| (Some(*time), value));
        close_with_values(out, &mut self.strings, launch.shape.agent, values)
    }

    fn device_counters(&mut self, counters: &DeviceCounters) -> io::Result<()> {
        let out = self.lists.next(List::DeviceCounters)?;
        write!(out, r#"{{"start_timestamp":{},"end_timestamp":{}"#, counters.start_ns, counters.end_ns)?;
        handle(out, "agent_id", Some(counters.agent))?;
        close_with_values(
            out,
            &mut self.strings,
            counters.agent,
            counters.values.iter().map(|value| (None, value)),
        )
    }

    /// The position of a sample's instruction in the lists of them, or -1.
    fn instruction(&mut self, sample: &PcSample<'_>) -> io::Result<i64> {
        let Some(instruction) = sample.instruction else { return Ok(-1) };
        let comment = sample.source.unwrap_or_default();
        let (position, is_new) = self.instructions.id(&format!("{:?}{instruction}\0{comment}", sample.pc));
        if is_new {
            serde_json::to_writer(self.lists.next(List::Instructions)?, instruction)?;
            serde_json::to_writer(self.lists.next(List::Comments)?, comment)?;
        }
        Ok(position.cast_signed())
    }

    fn sample(&mut self, sample: &PcSample<'_>) -> io::Result<()> {
        let instruction = self.instruction(sample)?;
        let out = self.lists.next(if sample.state.is_some() { List::Stochastic } else { List::HostTrap })?;
        let PcSample { exec_mask, time_ns, dispatch_id, .. } = sample;
        write!(
            out,
            r#"{{"record":{{"exec_mask":{exec_mask},"timestamp":{time_ns},"dispatch_id":{dispatch_id}"#
        )?;
        write!(out, r#","corr_id":{{"internal":{},"external":0}}"#, sample.correlation.unwrap_or(0))?;
        if let Some((code_object, offset)) = sample.pc {
            write!(out, r#","pc":{{"code_object_id":{code_object},"code_object_offset":{offset}}}"#)?;
        }
        spelled_out(out, "hw_id", HARDWARE_ID, sample.hardware_id)?;
        three_sizes(out, "wrkgrp_id", sample.workgroup)?;
        optional(out, "wave_in_grp", sample.wave_in_workgroup)?;
        sample.state.into_iter().try_for_each(|state| sample_state(out, state))?;
        write!(out, r#"}},"inst_index":{instruction}}}"#)
    }
}

fn times(launch: &Launch) -> [u64; 2] {
    [launch.start_ns, launch.end_ns].map(Option::unwrap_or_default)
}

fn open_counted_launch(
    out: &mut impl Write,
    launch: &Launch,
    (correlation, external): (Option<u64>, u64),
    stream: Option<u64>,
) -> io::Result<()> {
    let ([start, end], thread) = (times(launch), launch.shape.thread.unwrap_or(0));
    write!(out, r#"{{"thread_id":{thread},"dispatch_data":{{"size":168,"#)?;
    write!(out, r#""correlation_id":{{"internal":{},"external":{external}}}"#, correlation.unwrap_or(0))?;
    write!(out, r#","start_timestamp":{start},"end_timestamp":{end}"#)?;
    dispatch_info(out, launch)?;
    out.write_all(b"}")?;
    handle(out, "stream_id", stream)
}

/// A streamed value comes with its time.
fn close_with_values<'v>(
    out: &mut impl Write,
    strings: &mut Strings,
    agent: u64,
    values: impl Iterator<Item = (Option<u64>, &'v CounterValue)>,
) -> io::Result<()> {
    out.write_all(br#","records":["#)?;
    for (position, (time, value)) in values.enumerate() {
        let (comma, instance) = (if position == 0 { "" } else { "," }, strings.instance(agent, value));
        write!(
            out,
            r#"{comma}{{"counter_id":{{"handle":{}}},"value":{}"#,
            value.counter,
            Value::from(value.value)
        )?;
        optional(out, "timestamp", time)?;
        optional(out, "instance_id", value.place.map(|_| instance))?;
        out.write_all(b"}")?;
    }
    out.write_all(b"]}")
}

// Each of the functions below writes members of an object that has some already.

fn dispatch_info(out: &mut impl Write, launch: &Launch) -> io::Result<()> {
    let shape = &launch.shape;
    write!(
        out,
        r#","dispatch_info":{{"size":72,"kernel_id":{},"dispatch_id":{}"#,
        shape.kernel_id, launch.dispatch_id
    )?;
    handle(out, "agent_id", Some(shape.agent))?;
    handle(out, "queue_id", Some(shape.queue))?;
    optional(out, "private_segment_size", shape.scratch_bytes)?;
    optional(out, "group_segment_size", shape.lds_bytes)?;
    three_sizes(out, "workgroup_size", shape.workgroup)?;
    three_sizes(out, "grid_size", shape.grid)?;
    out.write_all(b"}")
}

fn sample_state(out: &mut impl Write, state: SampleState) -> io::Result<()> {
    let [has_counters, issued] = [state.memory_counters.is_some(), state.issued].map(u8::from);
    write!(out, r#","flags":{{"has_mem_cnt":{has_counters}}},"wave_issued":{issued}"#)?;
    write!(
        out,
        r#","inst_type":"{}","wave_cnt":{}"#,
        samples::instruction_type(state),
        state.resident_waves
    )?;
    write!(out, r#","snapshot":{{"stall_reason":"{}""#, samples::stall_reason(state))?;
    for (name, value) in state.snapshot.into_iter().flat_map(|word| bit_fields::fields(SNAPSHOT, word.into()))
    {
        optional(out, name, Some(value))?;
    }
    out.write_all(b"}")?;
    spelled_out(out, "memory_counters", MEMORY_COUNTERS, state.memory_counters)
}

fn spelled_out(out: &mut impl Write, key: &str, layout: Layout, word: Option<u64>) -> io::Result<()> {
    let Some(word) = word else { return Ok(()) };
    write!(out, r#","{key}":"#)?;
    for (position, (name, value)) in bit_fields::fields(layout, word).enumerate() {
        write!(out, r#"{}"{name}":{value}"#, if position == 0 { '{' } else { ',' })?;
    }
    out.write_all(b"}")
}

fn three_sizes(out: &mut impl Write, key: &str, sizes: Option<[u32; 3]>) -> io::Result<()> {
    sizes.map_or(Ok(()), |[x, y, z]| write!(out, r#","{key}":{{"x":{x},"y":{y},"z":{z}}}"#))
}

fn handle(out: &mut impl Write, key: &str, id: Option<u64>) -> io::Result<()> {
    write!(out, r#","{key}":{{"handle":{}}}"#, id.unwrap_or(0))
}

fn optional(out: &mut impl Write, key: &str, number: Option<impl Into<u64>>) -> io::Result<()> {
    number.map_or(Ok(()), |number| write!(out, r#","{key}":{}"#, number.into()))
}
