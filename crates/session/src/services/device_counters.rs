//! `--device-counters`: a whole GPU's counters over time. The recorder starts and reads them.

use std::ffi::c_void;
use std::ptr;

use att_model::Result;
use att_sys::sdk::*;

use crate::host::shielded;
use crate::setup::{Setup, needed};
use crate::tool::Tool;

/// Each GPU gets a context, so that only those that the application uses are ever started.
pub(super) fn configure(setup: &mut Setup) -> Result<()> {
    let configure = needed(setup.sdk.configure_device_counting_service, "device counters")?;
    for position in 0..setup.gpus.len() {
        if setup.gpus[position].counters.is_empty() {
            continue;
        }
        let (context, gpu, no_buffer) =
            (setup.create_context()?, setup.gpus[position].id(), Default::default());
        // SAFETY: the callback lives as long as the process.
        let status = unsafe { configure(context, no_buffer, gpu, Some(on_start), ptr::null_mut()) };
        setup.check("to read a GPU's counters", status)?;
        setup.gpus[position].counters.device_context = Some(context);
    }
    Ok(())
}

/// The SDK asks for the counters at each start of the context.
unsafe extern "C" fn on_start(
    context: rocprofiler_context_id_t,
    gpu: rocprofiler_agent_id_t,
    set_config: rocprofiler_device_counting_agent_cb_t,
    _: *mut c_void,
) {
    shielded(|| {
        let config = Tool::get()?.setup.gpu(gpu.handle)?.counters.next_config(1)?;
        // SAFETY: the SDK's own function, with a config of that GPU.
        Some(unsafe { set_config?(context, config) })
    });
}
