//! The GPU, the grid and the options, in words.

use att_model::{DispatchInfo, KernelResources, Shape, TraceSettings, thousands};

/// The GPU, as far as it is known.
pub fn gpu(info: &DispatchInfo) -> String {
    let number = info.gpu.index.map_or("GPU".to_owned(), |index| format!("GPU {index}"));
    let known: Vec<_> =
        [&info.gpu.name, &info.gpu.gfx_target].into_iter().flatten().map(String::as_str).collect();
    if known.is_empty() { number } else { format!("{number}: {}", known.join(", ")) }
}

/// Names and values. What every trace has, but this one does not record, is "unknown".
pub fn list(info: &DispatchInfo) -> Vec<(&'static str, String)> {
    let always = [
        ("Chip", info.gpu.gfx_target.clone()),
        ("Grid", info.launch.shape.grid.map(size)),
        ("Workgroup", info.launch.shape.workgroup.map(size)),
        ("Options", info.settings.map(options)),
    ];
    let if_known = [
        ("GPU", (info.gpu.name.is_some() || info.gpu.index.is_some()).then(|| gpu(info))),
        ("Counters", Some(info.counter_names.join(", "))),
        ("Registers", Some(registers(&info.resources))),
        ("Scratch", bytes(info.resources.scratch_bytes)),
        ("Dispatch", Some(info.launch.dispatch_id.to_string())),
        ("Launch", info.launch.number.map(|launch| launch.to_string())),
        ("Run", info.run_folder.clone()),
        ("Label", info.label.clone()),
        ("Host", info.host.clone()),
        ("Rank", info.rank.map(|rank| rank.to_string())),
        ("Decoder", info.decoder.clone()),
    ];
    let always = always.map(|(name, value)| (name, value.unwrap_or_else(|| "unknown".into())));
    always.into_iter().chain(if_known.into_iter().filter_map(|(name, value)| Some((name, value?)))).collect()
}

/// What is known of a launch's grid, registers and memory.
pub fn of_launch(shape: &Shape, resources: &KernelResources) -> Vec<(&'static str, String)> {
    let facts = [
        ("Grid", shape.grid.map(size)),
        ("Workgroup", shape.workgroup.map(size)),
        ("Registers", att_model::known(registers(resources))),
        ("LDS", bytes(resources.lds_bytes)),
        ("Scratch", bytes(resources.scratch_bytes)),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

fn size([x, y, z]: [u32; 3]) -> String {
    format!("{} × {} × {} work-items", thousands(x), thousands(y), thousands(z))
}

fn registers(resources: &KernelResources) -> String {
    let counts = [("VGPRs", resources.vgprs), ("of them AGPRs", resources.agprs), ("SGPRs", resources.sgprs)];
    let known =
        counts.iter().filter_map(|&(name, count)| Some(format!("{} {name}", count.filter(|&n| n > 0)?)));
    known.collect::<Vec<_>>().join(", ")
}

fn bytes(count: Option<u32>) -> Option<String> {
    count.filter(|&count| count > 0).map(|count| format!("{} bytes", thousands(count)))
}

fn options(settings: TraceSettings) -> String {
    let TraceSettings { target_cu, shader_engine_mask, simd_select, buffer_size, .. } = settings;
    let period = match settings.counter_period {
        0 => String::new(),
        period => format!(", counter period {period}"),
    };
    format!(
        "target CU {target_cu}, shader engine mask {shader_engine_mask:#x}, SIMD select {simd_select:#x}, \
         buffer {} MiB{period}{}",
        buffer_size as f64 / f64::from(1 << 20),
        if settings.occupancy_only { ", occupancy only" } else { "" }
    )
}
