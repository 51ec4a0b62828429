//! The machine: one CPU, and copies of the recorded GPU.

use std::ffi::{CString, c_void};
use std::sync::LazyLock;

use att_replay_plan::MAX_GPUS;
use att_sys::sdk::*;

use crate::capture::{c_string, plan};
use crate::status::random_base;

/// Modelled: a capture does not say.
pub const GPU_MEMORY: u64 = 64 << 30;
pub const CUS_PER_ENGINE: u32 = 16;

static MEMORY_BANK: rocprofiler_agent_mem_bank_t = rocprofiler_agent_mem_bank_t {
    heap_type: HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC,
    att_unused_4: [0; 3],
    size_in_bytes: GPU_MEMORY,
};

pub struct Machine {
    /// The CPU's handle. Those of the GPUs follow it.
    cpu: u64,
    gpu_count: usize,
    /// The GPUs that the HSA runtime may use, by index among all.
    pub hsa_gpus: Vec<usize>,
    /// The GPUs of the application, in its order.
    pub hip_gpus: Vec<usize>,
    /// What the SDK says of both. Unlike the runtimes, it takes a shared id for all its GPUs, and
    /// heeds `GPU_DEVICE_ORDINAL`.
    claimed_hsa_gpus: Vec<usize>,
    claimed_hip_gpus: Vec<usize>,
}

/// The unique id of the first GPU. Those of the others follow it, unless they share it.
const FIRST_UNIQUE_ID: u64 = 0xA77 << 52;

pub static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let hsa = listed(&["ROCR_VISIBLE_DEVICES"]);
    let hip = listed(&["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]);
    let highest = hsa.as_ref().or(hip.as_ref()).and_then(|list| list.iter().max().copied()).unwrap_or(0);
    let needed = highest.min(MAX_GPUS as usize - 1) + 1;
    let gpu_count = plan().scenario.gpus.map_or(needed, |count| count as usize);
    let hsa_gpus = choose((0..gpu_count).collect(), hsa);
    let hip_gpus = choose(hsa_gpus.clone(), hip.clone());

    let names_shared_id = plan().scenario.shared_gpu_id
        && std::env::var("ROCR_VISIBLE_DEVICES").is_ok_and(|list| list.contains("GPU-"));
    let claimed_hsa_gpus = if names_shared_id { (0..gpu_count).collect() } else { hsa_gpus.clone() };
    let claimed_hip_gpus = choose(claimed_hsa_gpus.clone(), hip.or_else(|| listed(&["GPU_DEVICE_ORDINAL"])));
    Machine { cpu: random_base(), gpu_count, hsa_gpus, hip_gpus, claimed_hsa_gpus, claimed_hip_gpus }
});

/// The indices in the first of those variables that is set. A UUID stands for its own position, and
/// one that the GPUs share ends the list.
fn listed(variables: &[&str]) -> Option<Vec<usize>> {
    let text = variables.iter().find_map(|name| std::env::var(name).ok())?;
    let index = |(position, entry): (usize, &str)| {
        if entry.starts_with("GPU-") && !plan().scenario.shared_gpu_id {
            Some(position)
        } else {
            entry.parse().ok()
        }
    };
    Some(text.split(',').map(str::trim).enumerate().map_while(index).collect())
}

/// As in the runtimes, a list ends at its first entry that names no GPU.
fn choose(gpus: Vec<usize>, list: Option<Vec<usize>>) -> Vec<usize> {
    let Some(list) = list else { return gpus };
    list.into_iter().map_while(|index| gpus.get(index).copied()).collect()
}

impl Machine {
    pub fn handle(&self, gpu: usize) -> rocprofiler_agent_id_t {
        rocprofiler_agent_id_t { handle: self.cpu + 1 + gpu as u64 }
    }

    /// The application's GPU at that position. With too few, they take turns.
    pub fn hip_gpu(&self, position: usize) -> usize {
        position.checked_rem(self.hip_gpus.len()).map_or(0, |position| self.hip_gpus[position])
    }

    pub fn cpu(&self) -> rocprofiler_agent_id_t {
        rocprofiler_agent_id_t { handle: self.cpu }
    }

    pub fn gpu(&self, agent: rocprofiler_agent_id_t) -> Option<usize> {
        agent.handle.checked_sub(self.cpu + 1).map(|gpu| gpu as usize).filter(|gpu| *gpu < self.gpu_count)
    }

    pub fn is_cpu(&self, agent: rocprofiler_agent_id_t) -> bool {
        agent.handle == self.cpu
    }
}

/// The SDK's struct, with the second half of its uuid.
#[repr(C)]
struct Agent(rocprofiler_agent_v0_t, [u8; 8]);

// SAFETY: an agent never changes, and points only to data that lives for ever.
unsafe impl Sync for Agent {}
// SAFETY: as above.
unsafe impl Send for Agent {}

static AGENTS: LazyLock<Vec<Agent>> = LazyLock::new(|| {
    let cpu = rocprofiler_agent_v0_t {
        type_: ROCPROFILER_AGENT_TYPE_CPU,
        cpu_cores_count: 1,
        runtime_visibility: ATT_VISIBLE_TO_HSA | ATT_VISIBLE_TO_HIP,
        ..node(0, "replay CPU", "replay CPU")
    };
    [cpu].into_iter().chain((0..MACHINE.gpu_count).map(gpu)).map(|agent| Agent(agent, [0; 8])).collect()
});

fn own_size() -> usize {
    size_of::<Agent>() - if plan().scenario.rocm_7_0 { 8 } else { 0 }
}

fn node(number: usize, name: &str, product: &str) -> rocprofiler_agent_v0_t {
    let for_ever = |text| CString::into_raw(c_string(text)).cast_const();
    rocprofiler_agent_v0_t {
        size: own_size() as u64,
        id: rocprofiler_agent_id_t { handle: MACHINE.cpu + number as u64 },
        name: for_ever(name),
        vendor_name: c"AMD".as_ptr(),
        product_name: for_ever(product),
        model_name: c"".as_ptr(),
        node_id: number as u32,
        logical_node_id: number as i32,
        ..Default::default()
    }
}

/// Of each GPU.
pub fn compute_units() -> u32 {
    let chip = &plan().chip;
    chip.compute_units.map_or(chip.shader_engines * CUS_PER_ENGINE, |recorded| recorded.min(1 << 16))
}

fn gpu(index: usize) -> rocprofiler_agent_v0_t {
    let chip = &plan().chip;
    let (name, product) =
        if plan().scenario.nameless_gpus { ("", "") } else { (&*chip.gfx_target, &*chip.product) };
    let (simd_per_cu, wave_front_size, arrays) = if chip.generation() == 9 { (4, 64, 1) } else { (2, 32, 2) };
    let cu_count = compute_units();
    let visible = |gpus: &[usize], bit| if gpus.contains(&index) { bit } else { 0 };
    rocprofiler_agent_v0_t {
        type_: ROCPROFILER_AGENT_TYPE_GPU,
        gfx_target_version: chip.version(),
        num_shader_banks: chip.shader_engines,
        num_xcc: chip.xccs.unwrap_or(1),
        max_engine_clk_fcompute: chip.clock_mhz.unwrap_or(0),
        array_count: chip.shader_engines * arrays,
        simd_arrays_per_engine: arrays,
        cu_per_simd_array: CUS_PER_ENGINE / arrays,
        cu_per_engine: CUS_PER_ENGINE,
        cu_count,
        simd_count: cu_count * simd_per_cu,
        simd_per_cu,
        wave_front_size,
        vendor_id: 0x1002,
        drm_render_minor: 128 + index as u32,
        // The driver leaves `local_mem_size` at 0.
        mem_banks_count: 1,
        mem_banks: &MEMORY_BANK,
        att_unique_id: FIRST_UNIQUE_ID + if plan().scenario.shared_gpu_id { 0 } else { index as u64 },
        logical_node_type_id: index as i32,
        runtime_visibility: visible(&MACHINE.claimed_hsa_gpus, ATT_VISIBLE_TO_HSA)
            | visible(&MACHINE.claimed_hip_gpus, ATT_VISIBLE_TO_HIP),
        ..node(index + 1, name, product)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_available_agents(
    version: rocprofiler_agent_version_t,
    callback: rocprofiler_query_available_agents_cb_t,
    agent_size: usize,
    data: *mut c_void,
) -> Status {
    let Some(callback) = callback.filter(|_| version == ROCPROFILER_AGENT_INFO_VERSION_0) else {
        return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
    };
    if agent_size > own_size() {
        return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI;
    }
    let mut agents: Vec<*const c_void> =
        AGENTS.iter().map(|agent| std::ptr::from_ref(agent).cast()).collect();
    // SAFETY: the tool's own callback, with that many agents.
    unsafe { callback(version, agents.as_mut_ptr(), agents.len(), data) }
}
