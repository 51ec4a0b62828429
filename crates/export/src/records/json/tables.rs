//! What a JSON file says of the process itself: its code, its kernels and its statistics.

use std::collections::BTreeMap;
use std::io::{self, Write};

use att_model::service::Times;
use att_model::{CodeObject, HostFunction, Kernel, names};
use serde_json::{Value, json};

use crate::Format;
use crate::records::settings::Settings;
use crate::records::stats::Stats;
use crate::records::subject::Subject;

/// How many blank entries a table may get so that its positions are its ids.
const MOST_BLANKS: u64 = 1 << 18;

pub fn metadata(subject: &Subject<'_>, formats: &[Format], invalid_samples: u64) -> Value {
    let process = subject.process;
    let mut metadata = json!({
        "node": {"hostname": process.host.as_deref().unwrap_or_default()}, "pid": process.pid,
        "init_time": process.start_ns.unwrap_or(0), "fini_time": process.end_ns.unwrap_or(0),
        "command": subject.command(), "config": config(&subject.settings, formats),
    });
    if subject.origin.label().is_some() {
        metadata["origin"] = subject.origin.name().into();
    }
    if invalid_samples > 0 {
        metadata["invalid_pc_samples"] = invalid_samples.into();
    }
    metadata
}

/// Those of rocprofv3's settings that have a meaning here. Its paths are left out, as files are moved and sent.
fn config(settings: &Settings, formats: &[Format]) -> Value {
    let has = |format| formats.contains(&format);
    let mut config = json!({
        "csv_output": has(Format::Csv), "json_output": has(Format::Json), "pftrace_output": has(Format::Perfetto),
        "otf2_output": has(Format::Otf2), "rocpd_output": has(Format::Rocpd),
        "group_by_queue": settings.group_by_queue,
    });
    if let Some(flags) = settings.capture {
        config["kernel_rename"] = flags.kernel_rename.into();
        config["summary"] = flags.summary.into();
        config["summary_per_domain"] = flags.summary_per_domain.into();
    }
    config
}

/// A table's entries, with `None` for the ids between them, as scripts take an id for a position.
fn by_position<T>(table: &BTreeMap<u64, T>) -> Vec<Option<&T>> {
    let last = table.keys().next_back().copied().unwrap_or(0);
    if last > table.len() as u64 + MOST_BLANKS {
        return table.values().map(Some).collect();
    }
    (0..=last).map(|id| table.get(&id)).collect()
}

pub fn code_object_files(subject: &Subject<'_>) -> Value {
    let objects = by_position(&subject.process.code_objects).into_iter();
    objects.map(|object| object.and_then(|object| object.file.as_deref()).unwrap_or("")).collect()
}

pub fn code_objects(subject: &Subject<'_>) -> Value {
    let blank = CodeObject::default();
    let describe = |listed: Option<&CodeObject>| {
        let object = listed.unwrap_or(&blank);
        let uri = object.uri.as_deref().unwrap_or_default();
        let storage =
            ["file:", "memory:"].iter().position(|scheme| uri.starts_with(scheme)).map_or(0, |at| at + 1);
        json!({
            "size": listed.map_or(0, |_| 88), "code_object_id": object.id,
            "agent_id": {"handle": object.agent.unwrap_or(0)}, "uri": uri, "load_base": object.load_base,
            "load_size": object.load_size, "load_delta": object.load_delta, "storage_type": storage,
        })
    };
    by_position(&subject.process.code_objects).into_iter().map(describe).collect()
}

pub fn write_kernels(subject: &Subject<'_>, out: &mut impl Write) -> io::Result<()> {
    let zero = Some(0);
    let (sgprs, arch_vgprs, accum_vgprs, lds_bytes, scratch_bytes) = (zero, zero, zero, zero, zero);
    let blank = Kernel { sgprs, arch_vgprs, accum_vgprs, lds_bytes, scratch_bytes, ..Kernel::default() };
    let blank = kernel(&blank, 0, "");
    let describe = |listed: Option<&Kernel>| {
        listed.map_or(blank.clone(), |it| kernel(it, 88, subject.kernel_name(it.id)))
    };
    write_array(by_position(&subject.process.kernels).into_iter().map(describe), out)
}

fn kernel(kernel: &Kernel, size: u8, shown_name: &str) -> Value {
    let name = kernel.name();
    let mut record = json!({
        "size": size, "kernel_id": kernel.id, "code_object_id": kernel.code_object_id, "kernel_name": kernel.symbol,
        "kernel_address": {"handle": kernel.address}, "formatted_kernel_name": shown_name,
        "truncated_kernel_name": names::truncate(&name), "demangled_kernel_name": name,
    });
    let sizes = [
        ("kernarg_segment_size", kernel.kernarg_bytes),
        ("group_segment_size", kernel.lds_bytes),
        ("private_segment_size", kernel.scratch_bytes),
        ("sgpr_count", kernel.sgprs),
        ("arch_vgpr_count", kernel.arch_vgprs),
        ("accum_vgpr_count", kernel.accum_vgprs),
    ];
    for (key, size) in sizes.into_iter().filter(|(_, size)| size.is_some()) {
        record[key] = size.into();
    }
    record
}

pub fn write_host_functions(subject: &Subject<'_>, out: &mut impl Write) -> io::Result<()> {
    let process = subject.process;
    let by_id = process.host_functions.iter().map(|function| (function.id, *function)).collect();
    let blank = Kernel::default();
    let describe = |listed: Option<&HostFunction>| {
        let function = listed.copied().unwrap_or_default();
        let kernel = listed.and_then(|it| process.kernels.get(&it.kernel_id));
        let shown_name = kernel.map_or("", |kernel| subject.kernel_name(kernel.id));
        let kernel = kernel.unwrap_or(&blank);
        let name = kernel.name();
        json!({
            "size": listed.map_or(0, |_| 120), "host_function_id": function.id, "kernel_id": function.kernel_id,
            "code_object_id": kernel.code_object_id, "host_function": {"handle": function.address},
            "modules": {"handle": function.modules}, "device_function": names::without_kd(&kernel.symbol),
            "formatted_host_function_name": shown_name, "truncated_host_function_name": names::truncate(&name),
            "demangled_host_function_name": name,
        })
    };
    write_array(by_position(&by_id).into_iter().map(describe), out)
}

pub fn write_summary(stats: &Stats, out: &mut impl Write) -> io::Result<()> {
    out.write_all(b"[")?;
    for (position, total) in stats.by_domain().iter().enumerate() {
        let comma = if position == 0 { "" } else { "," };
        write!(out, "{comma}{{\"domain\":\"{}\",\"stats\":{{{}", total.name, members(&total.durations))?;
        out.write_all(b",\"operations\":")?;
        let lines = stats.by_name(&[total.domain]);
        let entry =
            |name, durations| format!("{{\"key\":{},\"value\":{{{}}}}}", json!(name), members(durations));
        write_array(lines.iter().map(|line| entry(line.name, &line.durations)), out)?;
        out.write_all(b"}}")?;
    }
    out.write_all(b"]")
}

fn members(durations: &Times) -> String {
    let Times { count, sum, squares, extremes, .. } = durations;
    let (min, max) = extremes.unwrap_or_default();
    let [mean, deviation, variance] =
        [durations.mean(), durations.deviation(), durations.variance()].map(Value::from);
    format!(
        "\"count\":{count},\"sum\":{sum},\"sqr\":{squares},\"min\":{min},\"max\":{max},\
         \"mean\":{mean},\"stddev\":{deviation},\"variance\":{variance}"
    )
}

fn write_array(
    elements: impl Iterator<Item = impl std::fmt::Display>,
    out: &mut impl Write,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (position, element) in elements.enumerate() {
        write!(out, "{}{element}", if position == 0 { "" } else { ",\n" })?;
    }
    out.write_all(b"]")
}
