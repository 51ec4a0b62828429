//! A process as rows: its GPUs, code objects, kernels and launches.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use att_model::{CodeObject, Error, Gpu, IoContext, Kernel, Launch, Process, Result};
use rusqlite::params;

use super::write::{Writer, fill};

const UNKNOWN: &str = "unknown";

/// Writes a results database. The file appears whole or not at all, and never replaces another.
pub fn write(path: &Path, process: &Process) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let (file, _in_use) = att_model::partial_file(folder).at("write", path)?;
    fill(file.path(), &(&process.host, process.pid, process.start_ns), |writer| writer.process(process))
        .map_err(|error| Error { message: format!("{}: {}", path.display(), error.message), ..error })?;
    file.persist_noclobber(path).map(drop).map_err(io::Error::from).at("write", path)
}

impl Writer<'_> {
    /// Adds the process, with its launched kernels. A GPU, kernel or code object that is named but not
    /// listed gets a row that says "unknown".
    pub fn process(&mut self, process: &Process) -> Result<()> {
        self.node_row(process.host.as_deref().unwrap_or(UNKNOWN))?;
        self.process_row(process.pid.into(), process.parent_pid, &process.command, Some(lifetime(process)))?;
        self.threads_and_queues(process)?;
        self.gpus(process)?;
        self.code(process)?;
        process.launches.iter().try_for_each(|launch| self.launch(process, launch))
    }

    fn threads_and_queues(&mut self, process: &Process) -> Result<()> {
        let (node, pid) = (self.node, i64::from(process.pid));
        let shapes = || process.launches.iter().map(|launch| &launch.shape);
        let threads = shapes().filter_map(|shape| shape.thread.map(u64::cast_signed));
        for tid in threads.chain([pid]).collect::<BTreeSet<_>>() {
            self.thread_row(pid, tid, if tid == pid { "main" } else { "thread" })?;
        }
        self.insert("info_stream", "id nid pid name", params![0, node, pid, "Default Stream"])?;
        let queues: BTreeSet<_> = shapes().map(|shape| shape.queue).chain([0]).collect();
        for (position, queue) in queues.into_iter().enumerate() {
            let name =
                position.checked_sub(1).map_or("Default Queue".into(), |index| format!("Queue {index}"));
            self.insert("info_queue", "id nid pid name", params![queue.cast_signed(), node, pid, name])?;
        }
        Ok(())
    }

    fn gpus(&mut self, process: &Process) -> Result<()> {
        let launched_on = process.launches.iter().map(|launch| launch.shape.agent);
        let loaded_on = process.code_objects.values().filter_map(|object| object.agent);
        let listed = process.gpus.iter().map(|gpu| gpu.handle);
        let handles: BTreeSet<u64> = launched_on.chain(loaded_on).chain(listed).collect();
        let rows: BTreeMap<i64, u64> = handles.into_iter().map(|it| (gpu_row(process, it), it)).collect();
        let (node, pid, unknown) = (self.node, process.pid, Gpu::default());
        for (id, handle) in rows {
            let gpu = process.gpu(handle).unwrap_or(&unknown);
            let chip = gpu.gfx_target.as_deref().unwrap_or(UNKNOWN);
            let (index, product) = (gpu.index.unwrap_or(0), gpu.name.as_deref().unwrap_or(chip));
            self.insert(
                "info_agent",
                "id nid pid type absolute_index logical_index type_index name vendor_name product_name user_name",
                params![id, node, pid, "GPU", id, id, index, chip, "AMD", product, product],
            )?;
        }
        Ok(())
    }

    /// The code objects, and the kernels in them that were launched.
    fn code(&mut self, process: &Process) -> Result<()> {
        let unknown = Kernel::named(UNKNOWN);
        let listed = process.launches.iter().map(|launch| launch.shape.kernel_id);
        let launched: BTreeSet<u64> =
            process.launched_kernels().map(|kernel| kernel.id).chain(listed).collect();
        let kernel = |id: &u64| process.kernels.get(id).unwrap_or(&unknown);
        let holders = launched.iter().map(|id| kernel(id).code_object_id);
        for id in holders.chain(process.code_objects.keys().copied()).collect::<BTreeSet<_>>() {
            self.code_object(process, id, process.code_objects.get(&id))?;
        }
        launched.iter().try_for_each(|id| self.kernel(process.pid, *id, kernel(id)))
    }

    fn code_object(&mut self, process: &Process, id: u64, object: Option<&CodeObject>) -> Result<()> {
        // The readers' joins drop a code object without a GPU, and its kernels with it.
        let first_gpu = process.gpus.first().map(|gpu| gpu.handle);
        let any_gpu = first_gpu.or(process.launches.first().map(|launch| launch.shape.agent));
        let gpu = object.and_then(|object| object.agent).or(any_gpu).map(|handle| gpu_row(process, handle));
        let uri = object.and_then(|object| object.uri.as_deref());
        let place = object.map(|it| [it.load_base, it.load_size, it.load_delta].map(u64::cast_signed));
        let [base, size, delta] = place.map_or([None; 3], |place| place.map(Some));
        let node = self.node;
        let values = params![id.cast_signed(), node, process.pid, gpu, uri, base, size, delta];
        self.insert("info_code_object", "id nid pid agent_id uri load_base load_size load_delta", values)
            .map(drop)
    }

    fn kernel(&mut self, pid: u32, id: u64, kernel: &Kernel) -> Result<()> {
        let (node, symbol) = (self.node, format!("{}.kd", kernel.mangled_name()));
        let Kernel { code_object_id, lds_bytes, scratch_bytes, sgprs, arch_vgprs, accum_vgprs, .. } = kernel;
        #[rustfmt::skip]
        let values = params![
            id.cast_signed(), node, pid, code_object_id.cast_signed(), symbol, kernel.name(),
            lds_bytes, scratch_bytes, sgprs, arch_vgprs, accum_vgprs,
        ];
        let columns = "id nid pid code_object_id kernel_name display_name
            group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count";
        self.insert("info_kernel_symbol", columns, values).map(drop)
    }

    fn launch(&mut self, process: &Process, launch: &Launch) -> Result<()> {
        let (node, pid, shape) = (self.node, i64::from(process.pid), &launch.shape);
        let [id, kernel, queue] = [launch.dispatch_id, shape.kernel_id, shape.queue].map(u64::cast_signed);
        let (event, region) = (self.event("KERNEL_DISPATCH", &[])?.0, self.string("")?.0);
        // A launch that was never seen to complete has no times, and the format cannot say so.
        let (start, end) = span(launch.start_ns.or(process.start_ns), launch.end_ns);
        let tid = shape.thread.map_or(pid, u64::cast_signed);
        let [grid, workgroup] = [shape.grid, shape.workgroup].map(Option::unwrap_or_default);
        #[rustfmt::skip]
        let values = params![
            node, pid, tid, gpu_row(process, shape.agent), kernel, id, queue, 0, start, end,
            shape.scratch_bytes, shape.lds_bytes, workgroup[0], workgroup[1], workgroup[2],
            grid[0], grid[1], grid[2], region, event,
        ];
        let columns = "nid pid tid agent_id kernel_id dispatch_id queue_id stream_id start end
            private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z
            grid_size_x grid_size_y grid_size_z region_name_id event_id";
        self.insert("kernel_dispatch", columns, values).map(drop)
    }
}

/// The id of a GPU's row. rocprofv3 takes the driver's node for it.
fn gpu_row(process: &Process, handle: u64) -> i64 {
    process.gpu(handle).and_then(|gpu| gpu.node_id).map_or(handle.cast_signed(), i64::from)
}

/// The process's own times, widened to hold every launch.
fn lifetime(process: &Process) -> (i64, i64) {
    let start = process.launches.iter().filter_map(|launch| launch.start_ns).chain(process.start_ns).min();
    let ends = process.launches.iter().filter_map(|launch| launch.end_ns.max(launch.start_ns));
    span(start, ends.chain(process.end_ns).max())
}

/// Times as Optiq needs them: above 0, and in order.
fn span(start: Option<u64>, end: Option<u64>) -> (i64, i64) {
    let stored = |time: Option<u64>| i64::try_from(time.unwrap_or(0)).unwrap_or(i64::MAX);
    let start = stored(start).max(1);
    (start, stored(end).max(start))
}
