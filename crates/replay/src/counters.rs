//! The counters that the GPU offers by name, usable in a trace or not.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::sync::LazyLock;

use att_replay_plan::CallbackForm;
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::capture::{c_string, plan};
use crate::fatal::die;
use crate::status::random_base;

/// The end of a derived counter's name.
const DERIVED: &str = "_sum";

const EVERYWHERE: &str = "GRBM_COUNT SQ_WAVES_sum SQ_WAVES SQ_WAVE_CYCLES SQ_BUSY_CYCLES SQ_INSTS_VALU \
    SQ_INSTS_SALU SQ_INSTS_SMEM SQ_INSTS_LDS SQ_INSTS_FLAT SQ_WAIT_ANY SQ_WAIT_INST_ANY SQ_WAIT_INST_LDS";

const ON_GFX9: &str = "SQ_CYCLES SQ_BUSY_CU_CYCLES SQ_VALU_MFMA_BUSY_CYCLES SQ_ACTIVE_INST_ANY \
    SQ_ACTIVE_INST_VALU SQ_ACTIVE_INST_LDS SQ_ACTIVE_INST_VMEM SQ_ACTIVE_INST_FLAT SQ_ACTIVE_INST_SCA \
    SQ_ACTIVE_INST_MISC SQ_INSTS SQ_INSTS_MFMA SQ_INSTS_VMEM SQ_INSTS_VMEM_RD SQ_INSTS_VMEM_WR SQ_INSTS_BRANCH \
    SQ_INST_LEVEL_VMEM SQ_INST_LEVEL_LDS SQ_INST_LEVEL_SMEM SQ_LEVEL_WAVES SQ_IFETCH SQ_LDS_BANK_CONFLICT \
    SQ_LDS_IDX_ACTIVE SQ_LDS_ADDR_CONFLICT SQ_LDS_UNALIGNED_STALL";

/// The first id, and the names in the order of their ids.
static COUNTERS: LazyLock<(u64, Vec<CString>)> = LazyLock::new(|| {
    let own = if plan().chip.generation() == 9 { ON_GFX9 } else { "" };
    let recorded = plan().counter_names.iter().filter_map(|name| name.split(':').next());
    let mut names: Vec<_> =
        EVERYWHERE.split_whitespace().chain(own.split_whitespace()).chain(recorded).collect();
    if plan().scenario.wheel_sdk {
        let list = read_list();
        names.retain(|name| list.split_whitespace().any(|word| word == *name));
    }
    names.sort_unstable();
    names.dedup();
    (random_base(), names.into_iter().map(c_string).collect())
});

/// The file of counters, for an SDK that has none of its own.
fn read_list() -> String {
    let name =
        if plan().scenario.callback_form == CallbackForm::A { "counter_defs.yaml" } else { "config.yaml" };
    let folder = std::env::var_os("ROCPROFILER_METRICS_PATH");
    let Some(list) = folder.and_then(|folder| std::fs::read_to_string(Path::new(&folder).join(name)).ok())
    else {
        die(&format!("there is no {name} in ROCPROFILER_METRICS_PATH: the SDK would abort"));
    };
    if !(list.contains("rocprofiler-sdk:") && list.contains("counters:")) {
        die(&format!("{name} is no list of counters: the SDK could abort"));
    }
    list
}

/// The SDK reads its list once, at the latest when a trace is configured.
pub fn load() {
    LazyLock::force(&COUNTERS);
}

fn name(id: u64) -> Option<&'static CString> {
    let (first, names) = &*COUNTERS;
    names.get(id.checked_sub(*first)? as usize)
}

/// The counter's name, if a trace on this GPU can hold it.
pub fn traceable(id: u64) -> Option<&'static str> {
    let name = name(id)?.to_str().ok()?;
    (plan().chip.generation() == 9 && name.starts_with("SQ_") && !name.ends_with(DERIVED)).then_some(name)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_iterate_agent_supported_counters(
    agent: rocprofiler_agent_id_t,
    callback: rocprofiler_available_counters_cb_t,
    data: *mut c_void,
) -> Status {
    let Some(callback) = callback else { return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT };
    if MACHINE.gpu(agent).is_none() {
        return ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND;
    }
    let (first, names) = &*COUNTERS;
    let mut ids: Vec<_> =
        (*first..).take(names.len()).map(|handle| rocprofiler_counter_id_t { handle }).collect();
    // SAFETY: the tool's own callback, with that many ids.
    unsafe { callback(agent, ids.as_mut_ptr(), ids.len(), data) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_counter_info(
    id: rocprofiler_counter_id_t,
    version: rocprofiler_counter_info_version_id_t,
    info: *mut c_void,
) -> Status {
    // Version 1 changed its layout between releases, so no tool can rely on it.
    if version != ROCPROFILER_COUNTER_INFO_VERSION_0 {
        return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI;
    }
    let Some(name) = name(id.handle) else { return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND };
    let derived = name.to_bytes().ends_with(DERIVED.as_bytes());
    let block = if name.to_bytes().starts_with(b"SQ_") { c"SQ" } else { c"GRBM" };
    let found = rocprofiler_counter_info_v0_t {
        id,
        name: name.as_ptr(),
        description: c"".as_ptr(),
        block: if derived { c"" } else { block }.as_ptr(),
        expression: if derived { c"reduce(SQ_WAVES,sum)" } else { c"" }.as_ptr(),
        att_flags: if derived { ATT_COUNTER_IS_DERIVED } else { 0 },
    };
    // SAFETY: version 0 means that `info` has room for this struct.
    unsafe { info.cast::<rocprofiler_counter_info_v0_t>().write(found) };
    ROCPROFILER_STATUS_SUCCESS
}
