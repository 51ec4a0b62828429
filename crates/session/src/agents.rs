//! The machine's CPUs and GPUs, as the SDK describes them.

use std::collections::BTreeMap;
use std::ffi::c_void;

use att_model::{AgentProperties, Property};
use att_sys::sdk::*;

/// Asks the SDK for them.
pub(crate) fn list(sdk: &Sdk) -> Vec<rocprofiler_agent_v0_t> {
    unsafe extern "C" fn collect(
        _: rocprofiler_agent_version_t,
        agents: *mut *const c_void,
        count: usize,
        found: *mut c_void,
    ) -> Status {
        // SAFETY: `found` is the vector below, and the SDK passes `count` agents of at least our size.
        unsafe {
            let agents = (0..count).map(|index| *agents.add(index).read().cast::<rocprofiler_agent_v0_t>());
            (*found.cast::<Vec<rocprofiler_agent_v0_t>>()).extend(agents);
        }
        ROCPROFILER_STATUS_SUCCESS
    }
    let mut agents = Vec::<rocprofiler_agent_v0_t>::new();
    let (size, found) = (size_of::<rocprofiler_agent_v0_t>(), (&raw mut agents).cast());
    // SAFETY: the callback runs before this returns.
    unsafe { (sdk.query_available_agents)(ROCPROFILER_AGENT_INFO_VERSION_0, Some(collect), size, found) };
    agents
}

/// Its fields by the SDK's names. Bit fields stay whole words, and an extent becomes `_x`, `_y` and `_z`.
pub(crate) fn properties(agent: &rocprofiler_agent_v0_t) -> AgentProperties {
    macro_rules! numbers {
        ($($field:ident)*) => { [$((stringify!($field), agent.$field as u64)),*] };
    }
    let numbers = numbers! {
        size cpu_cores_count simd_count mem_banks_count caches_count io_links_count cpu_core_id_base simd_id_base
        max_waves_per_simd lds_size_in_kb gds_size_in_kb num_gws wave_front_size num_xcc cu_count array_count
        num_shader_banks simd_arrays_per_engine cu_per_simd_array simd_per_cu max_slots_scratch_cu
        gfx_target_version vendor_id device_id location_id domain drm_render_minor num_sdma_engines
        num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues max_engine_clk_ccompute
        max_engine_clk_fcompute sdma_fw_version fw_version capability cu_per_engine max_waves_per_cu family_id
        workgroup_max_size grid_max_size local_mem_size hive_id gpu_id node_id logical_node_id
        logical_node_type_id runtime_visibility
    };
    let mut values = BTreeMap::new();
    for (name, number) in numbers.into_iter().chain([("type", agent.type_.into())]) {
        values.insert(name.to_owned(), Property::Number(number));
    }
    for (name, extent) in
        [("workgroup_max_dim", agent.workgroup_max_dim), ("grid_max_dim", agent.grid_max_dim)]
    {
        for (axis, size) in [("x", extent.x), ("y", extent.y), ("z", extent.z)] {
            values.insert(format!("{name}_{axis}"), Property::Number(size.into()));
        }
    }
    let texts = [
        ("name", agent.name),
        ("vendor_name", agent.vendor_name),
        ("product_name", agent.product_name),
        ("model_name", agent.model_name),
    ];
    for (name, text) in texts {
        // SAFETY: an agent's strings stay valid through finalisation.
        values.insert(name.to_owned(), Property::Text(unsafe { att_sys::text(text) }.unwrap_or_default()));
    }
    AgentProperties { handle: agent.id.handle, values }
}
