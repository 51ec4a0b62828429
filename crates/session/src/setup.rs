//! The SDK, its GPUs and our contexts. Contexts can be made only once, inside `initialize`.

use std::ffi::c_void;
use std::ptr;

use att_model::{AgentProperties, Code, CounterInfo, Error, Result};
use att_sys::sdk::*;

use crate::agents;
use crate::buffers::Buffers;
use crate::gpus::{self, SdkGpu};

/// What callback tracing calls with each record.
pub(crate) type OnRecord =
    unsafe extern "C" fn(rocprofiler_callback_tracing_record_t, *mut rocprofiler_user_data_t, *mut c_void);

/// A function that some SDKs lack.
pub(crate) fn needed<Function>(function: Option<Function>, service: &str) -> Result<Function> {
    function.ok_or_else(|| Code::SdkTooOld.error(format!("this rocprofiler-sdk has no {service}")))
}

/// What the tool has set up, which a forked child inherits.
pub(crate) struct Setup {
    pub sdk: Sdk,
    /// CPUs included.
    pub agents: Vec<AgentProperties>,
    pub gpus: Vec<SdkGpu>,
    /// The SDK has been given an empty list of counters, for want of its own.
    pub lacks_counter_list: bool,
    /// Counters that did not fit this run, in sets that each fit another.
    pub counters_left: Vec<Vec<String>>,
    /// The contexts that run all the time, in the order in which they must start.
    pub standing: Vec<rocprofiler_context_id_t>,
    /// Those that run except in a pause. None of them watches launches.
    pub pausable: Vec<rocprofiler_context_id_t>,
    pub buffers: Buffers,
}

impl Setup {
    /// Lists the GPUs, and sets nothing up.
    pub fn new(sdk: Sdk) -> Self {
        let agents = agents::list(&sdk);
        Self {
            sdk,
            agents: agents.iter().map(agents::properties).collect(),
            gpus: gpus::list(&agents),
            lacks_counter_list: false,
            counters_left: Vec::new(),
            standing: Vec::new(),
            pausable: Vec::new(),
            buffers: Buffers::default(),
        }
    }

    pub fn gpu(&self, handle: u64) -> Option<&SdkGpu> {
        self.gpus.iter().find(|gpu| gpu.agent.spec.handle == handle)
    }

    /// The counters that any GPU collects. Like GPUs share their ids.
    pub fn counters(&self) -> Vec<&CounterInfo> {
        let mut counters: Vec<_> = self.gpus.iter().flat_map(|gpu| gpu.counters.counters()).collect();
        counters.sort_by_key(|counter| counter.id);
        counters.dedup_by_key(|counter| counter.id);
        counters
    }

    /// Tries something on the GPUs at those positions, and fails only if it works on none. Returns its
    /// results, and the refusals of the other GPUs.
    pub fn on_any_gpu<T>(
        &self,
        positions: &[usize],
        mut attempt: impl FnMut(usize) -> Result<T>,
    ) -> Result<(Vec<T>, Vec<Error>)> {
        let (mut results, mut refusals) = (Vec::new(), Vec::new());
        for &position in positions {
            match attempt(position) {
                Ok(result) => results.push(result),
                Err(refusal) => {
                    let message = format!("{}: {}", self.gpus[position].describe(), refusal.message);
                    refusals.push(Error { message, ..refusal });
                }
            }
        }
        if results.is_empty() && !refusals.is_empty() {
            Err(refusals.remove(0))
        } else {
            Ok((results, refusals))
        }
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

    /// A lossless buffer, which the recorder flushes on a timer, before a fork and at the end. `on_records`
    /// runs on a thread of the SDK's, and gets `data`.
    pub fn create_buffer(
        &mut self,
        context: rocprofiler_context_id_t,
        on_records: rocprofiler_buffer_tracing_cb_t,
        data: *mut c_void,
    ) -> Result<rocprofiler_buffer_id_t> {
        // rocprofv3's sizes. The SDK keeps 16 bytes of index for each byte of a buffer.
        const BYTES: usize = 64 << 10;
        const WATERMARK: usize = 60 << 10;
        let (create, policy) =
            (needed(self.sdk.create_buffer, "buffers")?, ROCPROFILER_BUFFER_POLICY_LOSSLESS);
        let mut buffer = rocprofiler_buffer_id_t::default();
        // SAFETY: this runs inside `initialize`, and the callback lives as long as the process.
        let status = unsafe { create(context, BYTES, WATERMARK, policy, on_records, data, &mut buffer) };
        self.check("a new buffer", status)?;
        self.buffers.ids.push(buffer);
        Ok(buffer)
    }

    /// Starts the standing contexts.
    pub fn start(&self) -> Result<()> {
        self.standing.iter().try_for_each(|&context| self.start_context(context))
    }

    /// Stops them and the pausable ones for good, which loses the traces in flight. Launches then pass the SDK by.
    pub fn stop(&self) {
        self.stop_each(&self.standing);
        self.stop_pausable();
    }

    pub fn stop_pausable(&self) {
        self.stop_each(&self.pausable);
    }

    fn stop_each(&self, contexts: &[rocprofiler_context_id_t]) {
        for &context in contexts {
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
