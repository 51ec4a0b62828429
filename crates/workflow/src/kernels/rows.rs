//! The kernels that an application launched, to choose from.

use std::collections::{BTreeMap, BTreeSet};

use att_analysis::steady_launch;
use att_capture::Options;
use att_model::units::whole_time;
use att_model::{Kernel, KernelResources, Launch, printable, thousands};
use serde::Serialize;

use crate::processes::{TracedProcess, regex_for, shortened};
use crate::timing::median;

/// One kernel, over all processes and GPUs.
#[derive(Debug, Clone, Serialize)]
pub struct KernelRow {
    /// The demangled name.
    pub name: String,
    /// The symbol.
    pub mangled_name: String,
    /// Whether the filters let it through.
    pub matched: bool,
    /// How often it was launched.
    pub launches: u64,
    /// How often it was loaded and launched: once for each process, GPU and reload. Each counts its own launches.
    pub instances: u64,
    /// The grid, in work-items, that took most of its time.
    pub grid: Option<[u32; 3]>,
    /// The workgroup of that grid.
    pub workgroup: Option<[u32; 3]>,
    /// How many different grids it had.
    pub grids: u64,
    /// Registers and memory.
    pub resources: KernelResources,
    /// The time of all launches that were timed.
    pub total_ns: Option<u64>,
    /// Their median.
    pub median_ns: Option<u64>,
    /// A launch of `grid` in steady state, for `--launch`.
    pub steady_launch: Option<u64>,
}

/// One loaded copy of a kernel, and its launches.
type Instance<'a> = (&'a Kernel, Vec<&'a Launch>);

/// Every kernel that was launched, the costliest first.
pub fn list(processes: &[TracedProcess]) -> Vec<KernelRow> {
    let mut by_symbol: BTreeMap<&str, Vec<Instance>> = BTreeMap::new();
    for process in processes {
        let mut launches = process.launches_by_kernel();
        for kernel in process.launched_kernels() {
            by_symbol
                .entry(&kernel.symbol)
                .or_default()
                .push((kernel, launches.remove(&kernel.id).unwrap_or_default()));
        }
    }
    let mut rows: Vec<_> = by_symbol.values().map(|instances| row(instances)).collect();
    rows.sort_by_key(|row| std::cmp::Reverse((row.total_ns, row.launches)));
    rows
}

/// What launches weigh: their time, or without times their number.
fn cost(launches: &[&Launch]) -> (u64, usize) {
    (launches.iter().filter_map(|launch| launch.duration_ns()).fold(0, u64::saturating_add), launches.len())
}

fn row(instances: &[Instance]) -> KernelRow {
    let all: Vec<&Launch> = instances.iter().flat_map(|(_, launches)| launches.iter().copied()).collect();
    // An autotuner leaves many kernels of one name, and the one that it chose runs longest.
    let (kernel, launches) =
        instances.iter().max_by_key(|(_, launches)| cost(launches)).expect("a symbol has a kernel");
    let mut by_grid: BTreeMap<Option<[u32; 3]>, Vec<&Launch>> = BTreeMap::new();
    for launch in launches {
        by_grid.entry(launch.shape.grid).or_default().push(launch);
    }
    let main = by_grid.values().max_by_key(|launches| cost(launches));
    let shape = main.map(|launches| launches[0].shape).filter(|shape| shape.grid.is_some());
    let median_ns = median(all.iter().filter_map(|launch| launch.duration_ns()).collect());
    let grids: BTreeSet<_> = all.iter().map(|launch| launch.shape.grid).collect();
    let resources = kernel.resources();
    KernelRow {
        name: kernel.name(),
        mangled_name: kernel.mangled_name().to_owned(),
        matched: kernel.matched,
        launches: instances.iter().map(|(kernel, _)| kernel.launches).sum(),
        instances: instances.len() as u64,
        grid: shape.and_then(|shape| shape.grid),
        workgroup: shape.and_then(|shape| shape.workgroup),
        grids: grids.len() as u64,
        resources: KernelResources {
            lds_bytes: shape.and_then(|shape| shape.lds_bytes).or(resources.lds_bytes),
            ..resources
        },
        total_ns: median_ns.map(|_| cost(&all).0),
        median_ns,
        steady_launch: main.and_then(|launches| steady_launch(launches)?.number),
    }
}

/// `options`, changed to trace the costliest kernel that the filters let through, in steady state.
pub fn suggest(options: &Options, processes: &[TracedProcess], rows: &[KernelRow]) -> Option<Options> {
    let (row, launch) =
        rows.iter().filter(|row| row.matched).find_map(|row| Some((row, row.steady_launch?)))?;
    let kernels: Vec<&Kernel> = processes.iter().flat_map(TracedProcess::launched_kernels).collect();
    let kernel = kernels.iter().find(|kernel| kernel.mangled_name() == row.mangled_name)?;
    Some(Options {
        kernel_regex: Some(regex_for(options, kernel, &kernels)),
        dispatch: Some(att_capture::options::Ranges::only(launch)),
        dispatch_id: None,
        ..options.clone()
    })
}

/// The rows as a table.
pub fn table(rows: &[KernelRow]) -> String {
    let all_time: u64 = rows.iter().filter_map(|row| row.total_ns).fold(1, u64::saturating_add);
    let known = |value: Option<String>| value.unwrap_or_else(|| "unknown".to_owned());
    let size = |size: Option<[u32; 3]>| known(size.map(|[x, y, z]| format!("{x}x{y}x{z}")));
    let count = |count: Option<u32>| known(count.map(thousands));
    let cells = |row: &KernelRow| {
        [
            known(row.total_ns.map(|time| format!("{:.1}%", 100.0 * time as f64 / all_time as f64))),
            known(row.total_ns.map(whole_time)),
            thousands(row.launches),
            known(row.median_ns.map(whole_time)),
            size(row.grid) + if row.grids > 1 { "+" } else { "" },
            size(row.workgroup),
            count(row.resources.vgprs),
            count(row.resources.sgprs),
            count(row.resources.lds_bytes),
            printable(&shortened(&row.name)).into_owned(),
        ]
    };
    let head =
        ["share", "time", "launches", "median", "grid", "workgroup", "VGPRs", "SGPRs", "LDS", "kernel"];
    let lines: Vec<[String; 10]> =
        std::iter::once(head.map(String::from)).chain(rows.iter().map(cells)).collect();
    let right_aligned = head.map(|name| name != "kernel");
    let mut text = att_model::aligned_columns(&lines, &right_aligned).join("\n") + "\n";
    if rows.iter().any(|row| row.grids > 1) {
        text += "+ marks a kernel with several grids; the one that took most time is shown.\n";
    }
    text
}
