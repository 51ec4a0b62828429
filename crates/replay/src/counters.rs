//! Asking about counters, and making sets of them.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::catalogue::{self, COUNTERS, Counter, Kind};
use crate::contexts::status_of;
use crate::counter_values::{COUNTER_SHIFT, DIMENSIONS, extents};
use crate::state::measuring::Config;
use crate::state::state;
use crate::tracing::items;

/// How many counters of a block the hardware can collect at once.
fn limit_of(block: &str) -> usize {
    match block {
        "SQ" | "SQG" => 8,
        "SPI" => 6,
        "TCC" | "TCA" | "TCP" | "GL2C" | "GL2A" | "GL1C" | "GL1A" => 4,
        _ => 2,
    }
}

/// Lists the counters that `is_offered` lets through.
///
/// # Safety
/// The callback and the data are a tool's.
pub unsafe fn list(
    agent: rocprofiler_agent_id_t,
    is_offered: impl Fn(&Counter) -> bool,
    callback: rocprofiler_available_counters_cb_t,
    data: *mut c_void,
) -> Status {
    let Some(callback) = callback else { return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT };
    if MACHINE.gpu(agent).is_none() {
        return ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND;
    }
    let offered = COUNTERS.iter().filter(|counter| is_offered(counter));
    let mut ids: Vec<_> = offered.map(|counter| rocprofiler_counter_id_t { handle: counter.id }).collect();
    if ids.is_empty() {
        return ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED;
    }
    // SAFETY: the caller's promise, with that many ids.
    unsafe { callback(agent, ids.as_mut_ptr(), ids.len(), data) }
}

/// A set of those counters, and of the `earlier` set's.
pub fn config_of(
    agent: rocprofiler_agent_id_t,
    ids: &[rocprofiler_counter_id_t],
    earlier: Option<&Config>,
) -> Result<Config, Status> {
    let gpu = MACHINE.gpu(agent).ok_or(ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND)?;
    let mut counters = earlier.map_or_else(Vec::new, |earlier| earlier.counters.clone());
    for id in ids {
        let counter = Counter::with_id(id.handle).ok_or(ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND)?;
        if counters.iter().all(|known| known.id != counter.id) {
            counters.push(counter);
        }
    }
    let mut needs = BTreeSet::new();
    counters.iter().for_each(|counter| counter.add_needs(&mut needs));
    let blocks: Vec<_> = needs.into_iter().map(|(block, _)| block).collect();
    if blocks.chunk_by(PartialEq::eq).any(|same| same.len() > limit_of(same[0])) {
        return Err(ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT);
    }
    Ok(Config { gpu, counters, spm_interval: 0 })
}

/// The SDK reads its list once, at the latest when a trace is configured.
pub fn load() {
    LazyLock::force(&COUNTERS);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_load_counter_definition(
    yaml: *const c_char,
    size: usize,
    flags: rocprofiler_counter_flag_t,
) -> Status {
    // Any other flag would replace the whole list.
    if flags != ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION {
        return ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED;
    }
    // SAFETY: the SDK's contract.
    let text = String::from_utf8_lossy(unsafe { items(yaml.cast::<u8>(), size) });
    if catalogue::append(text.into_owned()) { ROCPROFILER_STATUS_SUCCESS } else { ROCPROFILER_STATUS_ERROR }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_iterate_agent_supported_counters(
    agent: rocprofiler_agent_id_t,
    callback: rocprofiler_available_counters_cb_t,
    data: *mut c_void,
) -> Status {
    // SAFETY: the SDK's contract.
    unsafe { list(agent, |_| true, callback, data) }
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
    let Some(counter) = Counter::with_id(id.handle) else {
        return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
    };
    let [name, description, block, expression] = counter.texts.each_ref().map(|text| text.as_ptr());
    let att_flags = match counter.kind {
        Kind::Basic(_) => 0,
        Kind::Derived(_) => ATT_COUNTER_IS_DERIVED,
        Kind::Constant => ATT_COUNTER_IS_CONSTANT,
    };
    let found = rocprofiler_counter_info_v0_t { id, name, description, block, expression, att_flags };
    // SAFETY: version 0 means that `info` has room for this struct.
    unsafe { info.cast::<rocprofiler_counter_info_v0_t>().write(found) };
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_iterate_counter_dimensions(
    id: rocprofiler_counter_id_t,
    callback: rocprofiler_available_dimensions_cb_t,
    data: *mut c_void,
) -> Status {
    let Some((counter, callback)) = Counter::with_id(id.handle).zip(callback) else {
        return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
    };
    let dimension = |name: &CStr, size: u64, id| rocprofiler_counter_record_dimension_info_t {
        name: name.as_ptr(),
        instance_size: size as usize,
        id,
    };
    let [engines, instances] = extents(counter);
    let all = [
        dimension(c"DIMENSION_INSTANCE", instances, ATT_DIMENSION_INSTANCE),
        dimension(c"DIMENSION_SHADER_ENGINE", engines, ATT_DIMENSION_SHADER_ENGINE),
    ];
    // SAFETY: the tool's own callback and data, with that many dimensions.
    unsafe { callback(id, all.as_ptr(), if engines > 1 { 2 } else { 1 }, data) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_create_counter_config(
    agent: rocprofiler_agent_id_t,
    ids: *mut rocprofiler_counter_id_t,
    count: usize,
    id: *mut rocprofiler_counter_config_id_t,
) -> Status {
    // SAFETY: the SDK's contract.
    let (ids, id) = unsafe { (items(ids, count), &mut *id) };
    let earlier = state().counter_configs.get(*id);
    status_of(
        config_of(agent, ids, earlier.as_deref()).map(|config| *id = state().counter_configs.add(config)),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_destroy_counter_config(id: rocprofiler_counter_config_id_t) -> Status {
    state().counter_configs.remove(id);
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_record_counter_id(
    instance: u64,
    counter: *mut rocprofiler_counter_id_t,
) -> Status {
    // SAFETY: writable, by the SDK's contract.
    unsafe { counter.write(rocprofiler_counter_id_t { handle: instance >> COUNTER_SHIFT }) };
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_query_record_dimension_position(
    instance: u64,
    dimension: u64,
    position: *mut usize,
) -> Status {
    let field = DIMENSIONS.iter().find(|(number, ..)| *number == dimension);
    // SAFETY: writable, by the SDK's contract.
    unsafe {
        position.write(field.map_or(0, |(_, shift, bits)| instance >> shift & ((1 << bits) - 1)) as usize)
    };
    ROCPROFILER_STATUS_SUCCESS
}
