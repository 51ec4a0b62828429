//! Makes the files that the kernel driver would show.

use std::fs;
use std::path::Path;

/// Writes a file under `root`, with its folders.
pub fn put(root: &Path, file: &str, text: &str) {
    let path = root.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("{text}\n")).unwrap();
}

/// Adds the CPU node, `/dev/kfd`, and an idle GPU with 32 shader engines at `node`, from 1.
pub fn add_gpu(root: &Path, node: u32, gfx_target_version: u32) {
    let (nodes, minor) = ("sys/class/kfd/kfd/topology/nodes", 127 + node);
    put(root, &format!("{nodes}/0/properties"), "cpu_cores_count 64\nsimd_count 0");
    let properties = format!(
        "cpu_cores_count 0\nsimd_count 1216\narray_count 32\nsimd_arrays_per_engine 1\nsimd_per_cu 4\n\
         gfx_target_version {gfx_target_version}\nlocation_id {}\ndomain 0\ndrm_render_minor {minor}\nunique_id {}",
        node << 8,
        0xAB00 + node,
    );
    put(root, &format!("{nodes}/{node}/properties"), &properties);
    put(root, &format!("{nodes}/{node}/gpu_id"), &(5000 + node).to_string());
    put(root, &format!("{nodes}/{node}/mem_banks/0/properties"), "heap_type 1\nsize_in_bytes 206141652992");
    put(root, &format!("dev/dri/renderD{minor}"), "");
    put(root, "dev/kfd", "");
    set_load(root, node, 0);
}

/// Sets how busy the GPU at `node` is.
pub fn set_load(root: &Path, node: u32, percent: u32) {
    put(root, &format!("sys/class/drm/renderD{}/device/gpu_busy_percent", 127 + node), &percent.to_string());
}

/// Adds a process that holds memory on the GPU at `node`.
pub fn add_holder(root: &Path, node: u32, pid: u32, name: &str, bytes: u64) {
    put(root, &format!("sys/class/kfd/kfd/proc/{pid}/vram_{}", 5000 + node), &bytes.to_string());
    put(root, &format!("proc/{pid}/comm"), name);
}
