//! A process's journal as a rocpd results database.

use std::path::{Path, PathBuf};

use att_capture::journal::{self, Journal};
use att_capture::names::without_kd;
use att_model::Result;

use crate::command_line;

/// Writes `<prefix>_results.db` into `folder`, with the prefix of the process's raw files.
pub fn write(journal: &Journal, folder: &Path) -> Result<PathBuf> {
    let prefix = journal.process.prefix.replace('/', "-");
    let path = folder.join(format!("{prefix}{}", att_formats::rocpd::FILE_SUFFIX));
    att_formats::rocpd::write(&path, &process(journal))?;
    Ok(path)
}

fn process(journal: &Journal) -> att_formats::rocpd::Process {
    let node = |handle| journal.agent(handle).map(|agent| u64::from(agent.node_id));
    let code_object = |(object, load): (&journal::CodeObject, _)| att_formats::rocpd::CodeObject {
        load,
        agent: node(object.agent),
        uri: Some(object.uri.clone()),
    };
    let dispatch = |launch: &journal::Launch| {
        // A launch that was never seen to complete has no times, and the format cannot say so.
        let start = if launch.start_ns > 0 { launch.start_ns } else { journal.process.started_ns };
        att_formats::rocpd::Dispatch {
            id: launch.dispatch_id,
            agent: node(launch.shape.agent).unwrap_or_default(),
            kernel: launch.shape.kernel_id,
            queue: launch.shape.queue,
            thread: Some(launch.shape.thread).filter(|&thread| thread > 0),
            start,
            end: launch.end_ns.max(start),
            grid: launch.shape.grid,
            workgroup: launch.shape.workgroup,
            lds_bytes: Some(launch.shape.lds_bytes),
            scratch_bytes: Some(launch.shape.scratch_bytes),
        }
    };
    att_formats::rocpd::Process {
        host: journal.process.host.clone(),
        pid: journal.process.pid,
        parent_pid: Some(journal.process.parent_pid),
        command: command_line::quoted(&journal.process.command),
        start: journal.process.started_ns,
        end: journal.ended_ns.unwrap_or(journal.process.started_ns),
        agents: journal.agents.iter().map(agent).collect(),
        code_objects: journal.code_objects.values().zip(journal.loads()).map(code_object).collect(),
        kernels: journal.kernels.values().filter(|kernel| kernel.launches > 0).map(kernel).collect(),
        dispatches: journal.launches.iter().map(dispatch).collect(),
    }
}

fn agent(agent: &journal::Agent) -> att_formats::rocpd::Agent {
    att_formats::rocpd::Agent {
        id: agent.node_id.into(),
        handle: Some(agent.handle),
        gpu_index: agent.index,
        gfx_target: agent.gfx_target.clone(),
        product_name: agent.product.clone(),
    }
}

fn kernel(kernel: &journal::Kernel) -> att_formats::rocpd::Kernel {
    att_formats::rocpd::Kernel {
        id: kernel.id,
        code_object: kernel.code_object_id,
        mangled_name: without_kd(&kernel.symbol).to_owned(),
        display_name: kernel.name(),
        sgprs: Some(kernel.sgprs),
        arch_vgprs: Some(kernel.arch_vgprs),
        accum_vgprs: Some(kernel.accum_vgprs),
        lds_bytes: Some(kernel.lds_bytes),
        scratch_bytes: Some(kernel.scratch_bytes),
    }
}
