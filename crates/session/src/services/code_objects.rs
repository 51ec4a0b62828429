//! Code objects and their kernels, as they are loaded.

use std::ffi::c_void;

use att_model::{CodeObject, HostFunction, Kernel, Result};
use att_sys::sdk::*;

use super::payload::payload;
use crate::code_objects::Image;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::Setup;

pub(super) fn configure(setup: &Setup, context: rocprofiler_context_id_t) -> Result<()> {
    setup.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, &[], on_record)
}

unsafe extern "C" fn on_record(
    record: rocprofiler_callback_tracing_record_t,
    _: *mut rocprofiler_user_data_t,
    _: *mut c_void,
) {
    // SAFETY: the SDK calls this with code-object records alone.
    shielded(|| unsafe { on_code_object(&record) });
}

/// Unloading needs nothing: the copy on disk stays, and ids are never used again.
///
/// # Safety
/// The record is a code-object record in progress.
unsafe fn on_code_object(record: &rocprofiler_callback_tracing_record_t) -> Option<()> {
    // SAFETY: the operation says what the payload is.
    unsafe {
        match (record.operation, record.phase) {
            (ROCPROFILER_CODE_OBJECT_LOAD, ROCPROFILER_CALLBACK_PHASE_LOAD) => on_load(payload(record)?),
            (ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, ROCPROFILER_CALLBACK_PHASE_LOAD) => {
                on_symbol(payload(record)?)
            }
            (ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER, ROCPROFILER_CALLBACK_PHASE_LOAD) => {
                on_host_symbol(payload(record)?)
            }
            _ => None,
        }
    }
}

/// # Safety
/// The payload's pointers are valid.
unsafe fn on_load(data: &rocprofiler_callback_tracing_code_object_load_data_t) -> Option<()> {
    let object = CodeObject {
        id: data.code_object_id,
        agent: Some(data.agent_id.handle),
        file: None,
        // SAFETY: the caller's promise.
        uri: unsafe { att_sys::text(data.uri) },
        load_base: data.load_base,
        load_delta: data.load_delta as u64,
        load_size: data.load_size,
    };
    let image = match data.storage_type {
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY if data.memory_base != 0 => {
            // SAFETY: the caller's promise. Only `write` reads the bytes, so that it is an error and
            // no fault if, before an attach, their owner has unmapped them.
            Image::Memory(unsafe {
                std::slice::from_raw_parts(data.memory_base as *const u8, data.memory_size as usize)
            })
        }
        ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE => Image::File(Some(data.memory_base as i32)),
        _ => Image::File(None),
    };
    Recorder::current_or_forked().map(|recorder| recorder.add_code_object(object, image))
}

/// # Safety
/// The payload's pointers are valid.
unsafe fn on_symbol(
    data: &rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t,
) -> Option<()> {
    let kernel = Kernel {
        id: data.kernel_id,
        code_object_id: data.code_object_id,
        // SAFETY: the caller's promise.
        symbol: unsafe { att_sys::text(data.kernel_name) }.unwrap_or_default(),
        address: data.kernel_address,
        sgprs: Some(data.sgpr_count),
        arch_vgprs: Some(data.arch_vgpr_count),
        accum_vgprs: Some(data.accum_vgpr_count),
        lds_bytes: Some(data.group_segment_size),
        scratch_bytes: Some(data.private_segment_size),
        kernarg_bytes: Some(data.kernarg_segment_size),
        ..Kernel::default()
    };
    Recorder::current_or_forked()?.add_kernel(kernel).map(drop)
}

fn on_host_symbol(
    data: &rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t,
) -> Option<()> {
    let function = HostFunction {
        id: data.host_function_id,
        kernel_id: data.kernel_id,
        address: data.host_function,
        modules: data.modules,
    };
    Recorder::current_or_forked().map(|recorder| recorder.add_host_function(function))
}
