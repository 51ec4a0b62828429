//! The SDK, its GPUs and our contexts. Contexts can be made only once, inside `initialize`.

use std::ptr;

use att_model::{Code, Result};
use att_sys::sdk::*;

use crate::gpus::{self, SdkGpu};

/// What callback tracing calls with each record.
pub(crate) type OnRecord = unsafe extern "C" fn(
    rocprofiler_callback_tracing_record_t,
    *mut rocprofiler_user_data_t,
    *mut std::ffi::c_void,
);

/// What the tool has set up, which a forked child inherits.
pub(crate) struct Setup {
    pub sdk: Sdk,
    pub gpus: Vec<SdkGpu>,
    /// The SDK has been given an empty list of counters, for want of its own.
    pub lacks_counter_list: bool,
    /// The contexts that run all the time, in the order in which they must start.
    pub standing: Vec<rocprofiler_context_id_t>,
}

impl Setup {
    /// Lists the GPUs, and sets nothing up.
    pub fn new(sdk: Sdk) -> Self {
        Self { sdk, gpus: gpus::list(&sdk), lacks_counter_list: false, standing: Vec::new() }
    }

    pub fn gpu(&self, handle: u64) -> Option<&SdkGpu> {
        self.gpus.iter().find(|gpu| gpu.agent.spec.handle == handle)
    }

    /// Whether any callback will come.
    pub fn is_configured(&self) -> bool {
        !self.standing.is_empty()
    }

    /// Has `on_record` called for these operations of a kind; for all, if there are none.
    pub fn trace_calls(
        &self,
        context: rocprofiler_context_id_t,
        kind: rocprofiler_callback_tracing_kind_t,
        operations: &[i32],
        on_record: OnRecord,
    ) -> Result<()> {
        let (configure, on_record) = (self.sdk.configure_callback_tracing_service, Some(on_record));
        let first = operations.first().map_or(ptr::null(), |_| operations.as_ptr());
        // SAFETY: the SDK copies the operations, and the callback lives as long as the process.
        let status = unsafe { configure(context, kind, first, operations.len(), on_record, ptr::null_mut()) };
        self.check(&format!("callback tracing of kind {kind}"), status)
    }

    pub fn create_context(&self) -> Result<rocprofiler_context_id_t> {
        let mut context = rocprofiler_context_id_t::default();
        // SAFETY: this runs inside `initialize`, and the handle is 0.
        self.check("a new context", unsafe { (self.sdk.create_context)(&mut context) })?;
        Ok(context)
    }

    /// Starts the standing contexts.
    pub fn start(&self) -> Result<()> {
        self.standing.iter().try_for_each(|&context| self.start_context(context))
    }

    /// Stops them for good, which loses the traces in flight. Launches then pass the SDK by.
    pub fn stop(&self) {
        for &context in &self.standing {
            // Another tool may have stopped it.
            let _ = self.stop_context(context);
        }
    }

    pub fn start_context(&self, context: rocprofiler_context_id_t) -> Result<()> {
        // SAFETY: the context is one of ours.
        self.check("to start a context", unsafe { (self.sdk.start_context)(context) })
    }

    /// The SDK delivers the data of a device trace on this thread, before this returns.
    pub fn stop_context(&self, context: rocprofiler_context_id_t) -> Result<()> {
        // SAFETY: the context is one of ours, and this is no thread-trace callback.
        self.check("to stop a trace", unsafe { (self.sdk.stop_context)(context) })
    }

    /// Turns the SDK's refusal of `subject` into an error.
    pub fn check(&self, subject: &str, status: Status) -> Result<()> {
        if status == ROCPROFILER_STATUS_SUCCESS {
            return Ok(());
        }
        Err(Code::SdkRefused
            .error(format!("rocprofiler-sdk refused {subject}: {}", self.sdk.describe(status)))
            .hint("ROCPROFILER_LOG_LEVEL=info shows its reasons"))
    }
}
