//! What rocprofv3's results database adds to its raw files: load addresses, kernels and grids.

use std::path::Path;

use att_capture::scan::{Role, Scan};
use att_decode::{RawDispatch, RawProcess};
use att_model::{Gpu, Kernel, Process, Result};

/// The launches that are read beside the traced ones, to tell which kernels ran untraced.
const FIRST_LAUNCHES: u32 = 20_000;

/// Fills in what `raw` lacks from the database with its prefix. Our own journal says all of that itself.
pub fn add_to(raw: &mut RawProcess, scan: &Scan) -> Result<()> {
    let name = format!("{}{}", raw.prefix, att_formats::rocpd::FILE_SUFFIX);
    let beside = raw.folder.join(&name);
    // Runs with one label in different folders have nothing in common, so only a pid is sought elsewhere.
    let pid = raw.prefix.parse::<u32>().ok();
    let elsewhere = || {
        let named: Vec<&Path> = scan.files(Role::Database).filter(|path| path.ends_with(&name)).collect();
        named.first().copied().filter(|_| pid.is_some() && named.len() == 1)
    };
    let path = Some(beside.as_path()).filter(|path| path.is_file()).or_else(elsewhere);
    let Some(path) = path.filter(|_| raw.journal_folder().is_none()) else { return Ok(()) };

    let traced: Vec<u64> = raw.dispatches.iter().map(|dispatch| dispatch.info.launch.dispatch_id).collect();
    let processes = att_formats::rocpd::read_some(path, FIRST_LAUNCHES, &traced)?;
    let is_alone = processes.len() == 1;
    let Some(process) = processes.into_iter().find(|process| is_alone || Some(process.pid) == pid) else {
        return Ok(());
    };
    for object in process.code_objects.values().filter(|object| object.load_delta != 0) {
        raw.loads.entry(object.id).or_insert(object.load());
    }
    raw.dispatches.iter_mut().for_each(|dispatch| describe(dispatch, &process));
    raw.recorded = Some(process.into());
    Ok(())
}

fn describe(raw: &mut RawDispatch, process: &Process) {
    let info = &mut raw.info;
    let launch = process.launch(info.launch.dispatch_id).filter(|launch| process.kernel_of(launch).is_some());
    (info.host, info.pid) = (process.host.clone(), Some(process.pid));
    if let Some(gpu) = process.gpu(launch.map_or(info.gpu.handle, |launch| launch.shape.agent)) {
        // The files' names give the handle, and the code says which chip it ran on.
        info.gpu = Gpu { handle: info.gpu.handle, gfx_target: info.gpu.gfx_target.take(), ..gpu.clone() };
    }
    if let Some(launch) = launch {
        // rocprofv3 may have cut the name that it shows, so the symbol is demangled anew.
        info.kernel = process.kernel_of(launch).map(|kernel| Kernel { display_name: None, ..kernel.clone() });
        info.launch = *launch;
        info.launch.shape.agent = info.gpu.handle;
        info.resources = launch.shape.resources();
        raw.code_object = info.kernel.as_ref().map(|kernel| kernel.code_object_id);
    }
}
