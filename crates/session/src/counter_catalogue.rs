//! The counters that the SDK offers on one GPU, by name.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::slice;

use att_capture::offer::Dimension;
use att_model::{CounterInfo, known};
use att_sys::sdk::*;

/// The SDK's function that lists a GPU's counters for one service.
pub(crate) type Lister =
    unsafe extern "C" fn(rocprofiler_agent_id_t, rocprofiler_available_counters_cb_t, *mut c_void) -> Status;

/// Counters by name. A property of the GPU, such as `simd_count`, has neither a block nor an expression.
pub(crate) type Catalogue = BTreeMap<String, CounterInfo>;

/// It is empty for a chip that the SDK's list lacks.
pub(crate) fn list(sdk: &Sdk, lister: Lister, gpu: rocprofiler_agent_id_t) -> Catalogue {
    unsafe extern "C" fn collect(
        _: rocprofiler_agent_id_t,
        ids: *mut rocprofiler_counter_id_t,
        count: usize,
        found: *mut c_void,
    ) -> Status {
        if count > 0 {
            // SAFETY: `found` is the vector below, and the SDK passes `count` ids.
            unsafe {
                (*found.cast::<Vec<rocprofiler_counter_id_t>>()).extend(slice::from_raw_parts(ids, count))
            };
        }
        ROCPROFILER_STATUS_SUCCESS
    }
    let mut ids = Vec::<rocprofiler_counter_id_t>::new();
    // SAFETY: the callback runs before this returns.
    unsafe { lister(gpu, Some(collect), (&raw mut ids).cast()) };
    ids.into_iter()
        .filter_map(|id| describe(sdk, id))
        .map(|counter| (counter.name.clone(), counter))
        .collect()
}

fn describe(sdk: &Sdk, id: rocprofiler_counter_id_t) -> Option<CounterInfo> {
    let mut info = rocprofiler_counter_info_v0_t::default();
    // SAFETY: the struct is that of the version asked for. Its strings are static, and stay null on failure.
    let [name, description, block, expression] = unsafe {
        (sdk.query_counter_info)(id, ROCPROFILER_COUNTER_INFO_VERSION_0, (&raw mut info).cast());
        [info.name, info.description, info.block, info.expression]
            .map(|text| att_sys::text(text).and_then(known))
    };
    Some(CounterInfo { id: id.handle, name: name?, description, block, expression })
}

/// How a counter's instances are laid out.
pub(crate) fn dimensions(sdk: &Sdk, counter: &CounterInfo) -> Vec<Dimension> {
    unsafe extern "C" fn collect(
        _: rocprofiler_counter_id_t,
        dimensions: *const rocprofiler_counter_record_dimension_info_t,
        count: usize,
        found: *mut c_void,
    ) -> Status {
        for index in 0..count {
            // SAFETY: `found` is the map below, and the SDK passes `count` structs with static names.
            unsafe {
                let rocprofiler_counter_record_dimension_info_t { name, instance_size, id } =
                    *dimensions.add(index);
                let dimension =
                    att_sys::text(name).map(|name| (id, Dimension { name, size: instance_size as u64 }));
                (*found.cast::<BTreeMap<u64, Dimension>>()).extend(dimension);
            }
        }
        ROCPROFILER_STATUS_SUCCESS
    }
    let mut by_id = BTreeMap::<u64, Dimension>::new();
    if let Some(iterate) = sdk.iterate_counter_dimensions {
        // SAFETY: the callback runs before this returns.
        unsafe {
            iterate(rocprofiler_counter_id_t { handle: counter.id }, Some(collect), (&raw mut by_id).cast())
        };
    }
    // The innermost first.
    by_id.into_values().rev().collect()
}

/// The three of `names` that are most like `wanted`, in any letter case.
pub(crate) fn closest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let wanted: String = wanted.chars().take(100).collect::<String>().to_uppercase();
    let mut names: Vec<_> = names.into_iter().map(String::as_str).collect();
    names.sort_by_cached_key(|&name| (strsim::levenshtein(&wanted, &name.to_uppercase()), name));
    names.truncate(3);
    names
}
