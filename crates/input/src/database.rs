//! What rocprofv3's results database adds to its raw files: load addresses, kernels and grids.

use std::path::Path;

use att_capture::layout::JOURNAL;
use att_capture::scan::{Role, Scan};
use att_decode::{RawDispatch, RawProcess};
use att_formats::rocpd::Process;
use att_model::Result;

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
    let Some(path) = path.filter(|_| !raw.folder.join(JOURNAL).is_file()) else { return Ok(()) };

    let processes = att_formats::rocpd::read(path)?;
    let is_ours = |process: &&Process| processes.len() == 1 || Some(process.pid) == pid;
    let Some(process) = processes.iter().find(is_ours) else { return Ok(()) };
    for object in process.code_objects.iter().filter(|object| object.load.address != 0) {
        raw.loads.entry(object.load.id).or_insert(object.load);
    }
    raw.dispatches.iter_mut().for_each(|dispatch| describe(dispatch, process));
    Ok(())
}

fn describe(raw: &mut RawDispatch, process: &Process) {
    let info = &mut raw.info;
    info.host = Some(process.host.clone()).filter(|host| !host.is_empty());
    info.pid = Some(process.pid);
    let launch = process.dispatch(info.dispatch_id);
    let is_ours = |agent: &&att_formats::rocpd::Agent| match launch {
        Some((dispatch, _)) => agent.id == dispatch.agent,
        None => agent.handle == Some(info.agent),
    };
    if let Some(agent) = process.agents.iter().find(is_ours) {
        info.gpu_index = Some(agent.gpu_index);
        info.gpu_name = Some(agent.product_name.clone()).filter(|name| !name.is_empty());
    }
    if let Some((dispatch, kernel)) = launch {
        (info.grid, info.workgroup) = (Some(dispatch.grid), Some(dispatch.workgroup));
        (info.resources.lds_bytes, info.resources.scratch_bytes) =
            (dispatch.lds_bytes, dispatch.scratch_bytes);
        info.mangled_kernel = Some(kernel.mangled_name.clone());
        info.kernel = Some(att_capture::names::demangle(&kernel.mangled_name));
        raw.code_object = Some(kernel.code_object);
    }
}
