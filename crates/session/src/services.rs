//! The SDK's contexts and services. They can be set up only once, inside `initialize`.

use std::ops::Range;
use std::ptr;

use att_capture::options::Options;
use att_model::{Code, Error, Result};
use att_sys::sdk::*;

use crate::gpus::{self, Gpu};
use crate::{callbacks, shader, shut_down};

/// The SDKs that get a HIP graph's launches as one batch, but give each a correlation id of its own.
const SPLIT_GRAPH_IDS: Range<[u32; 3]> = [1, 1, 0]..[1, 3, 0];

/// What the tool has set up, which a forked child inherits.
pub(crate) struct Services {
    pub sdk: Sdk,
    pub gpus: Vec<Gpu>,
    /// The SDK has been given an empty list of counters, for want of its own.
    pub lacks_counter_list: bool,
    /// The contexts that run all the time, in the order in which they must start.
    standing: Vec<rocprofiler_context_id_t>,
}

impl Services {
    /// Lists the GPUs, and sets nothing up.
    pub fn new(sdk: Sdk) -> Self {
        Self { sdk, gpus: gpus::list(&sdk), lacks_counter_list: false, standing: Vec::new() }
    }

    pub fn gpu(&self, handle: u64) -> Option<&Gpu> {
        self.gpus.iter().find(|gpu| gpu.agent.handle == handle)
    }

    /// Whether any callback will come.
    pub fn is_configured(&self) -> bool {
        !self.standing.is_empty()
    }

    /// Configures the GPUs that can be traced, and returns what is wrong with the others.
    pub fn configure(&mut self, options: &Options) -> Vec<Error> {
        let mut problems = Vec::new();
        if let Err(problem) = self.configure_all(options, &mut problems) {
            problems.push(problem);
        }
        problems
    }

    fn configure_all(&mut self, options: &Options, problems: &mut Vec<Error>) -> Result<()> {
        let chosen = gpus::chosen(&self.gpus, options)?;
        // Only one dispatch-trace context of a process gets callbacks, so all GPUs share it.
        let by_dispatch = !options.list_only && !options.uses_device_service();
        let shared = by_dispatch.then(|| self.create_context()).transpose()?;
        for position in chosen {
            let configured =
                if options.list_only { Ok(()) } else { self.configure_gpu(position, shared, options) };
            let gpu = &mut self.gpus[position];
            gpu.agent.selected = configured.is_ok();
            if let Err(problem) = configured {
                problems.push(Error {
                    message: format!("{} is not traced: {}", gpu.describe(), problem.message),
                    ..problem
                });
            }
        }
        if self.gpus.iter().any(|gpu| gpu.agent.selected) {
            // Starting the tracer while dispatches are already being watched can hang the next traced kernel.
            self.standing = shared.into_iter().chain([self.configure_callbacks(options)?]).collect();
            self.ask_for_hsa_table();
        }
        Ok(())
    }

    fn configure_gpu(
        &mut self,
        position: usize,
        shared: Option<rocprofiler_context_id_t>,
        options: &Options,
    ) -> Result<()> {
        let sdk = self.sdk;
        let mut parameters = self.gpus[position].plan(&sdk, options, self.lacks_counter_list)?;
        let (agent, count, parameters) =
            (self.gpus[position].id(), parameters.len(), parameters.as_mut_ptr());
        let missing = || Code::SdkTooOld.error("this rocprofiler-sdk has no thread trace");
        let status = if let Some(context) = shared {
            let configure = sdk.configure_dispatch_thread_trace_service.ok_or_else(missing)?;
            let on_dispatch = Some(callbacks::on_dispatch as _);
            // SAFETY: the SDK copies the parameters, and the callbacks live as long as the process.
            unsafe {
                configure(
                    context,
                    agent,
                    parameters,
                    count,
                    on_dispatch,
                    Some(shader::entry),
                    ptr::null_mut(),
                )
            }
        } else {
            let configure = sdk.configure_device_thread_trace_service.ok_or_else(missing)?;
            // Stopping a context stops all its GPUs, so each has its own.
            let context = self.create_context()?;
            self.gpus[position].device_context = Some(context);
            // SAFETY: as above.
            unsafe { configure(context, agent, parameters, count, Some(shader::entry), shader::cookie(None)) }
        };
        self.check("the thread-trace parameters", status).map_err(|refusal| match too_new(options) {
            Some(hint) if status == ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT => refusal.hint(hint),
            _ => refusal,
        })
    }

    fn configure_callbacks(&self, options: &Options) -> Result<rocprofiler_context_id_t> {
        let context = self.create_context()?;
        let kinds = [
            ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT,
            ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH,
            ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API,
        ];
        let ranges = options.roctx_range.is_some().then_some(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API);
        for kind in kinds.into_iter().chain(ranges) {
            self.trace_calls(context, kind, &[])?;
        }
        if options.uses_device_service() && SPLIT_GRAPH_IDS.contains(&self.sdk.version()) {
            // Launches inside a traced call take its id, by which a window knows their batch.
            let graph_launches = [
                ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch,
                ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch_spt,
            ];
            self.trace_calls(context, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, &graph_launches)?;
        }
        Ok(context)
    }

    /// No `operations` stands for all.
    fn trace_calls(
        &self,
        context: rocprofiler_context_id_t,
        kind: rocprofiler_callback_tracing_kind_t,
        operations: &[i32],
    ) -> Result<()> {
        let (configure, on_record) =
            (self.sdk.configure_callback_tracing_service, Some(callbacks::on_record as _));
        let first = operations.first().map_or(ptr::null(), |_| operations.as_ptr());
        // SAFETY: the SDK copies the operations, and the callback lives as long as the process.
        let status = unsafe { configure(context, kind, first, operations.len(), on_record, ptr::null_mut()) };
        self.check(&format!("callback tracing of kind {kind}"), status)
    }

    /// Tracing works without it, so a refusal is no problem.
    fn ask_for_hsa_table(&self) {
        if let Some(ask) = self.sdk.at_intercept_table_registration {
            // SAFETY: the callback lives as long as the process.
            unsafe { ask(Some(shut_down::on_hsa_table), ROCPROFILER_HSA_TABLE as _, ptr::null_mut()) };
        }
    }

    fn create_context(&self) -> Result<rocprofiler_context_id_t> {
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

    fn check(&self, subject: &str, status: Status) -> Result<()> {
        if status == ROCPROFILER_STATUS_SUCCESS {
            return Ok(());
        }
        Err(Code::SdkRefused
            .error(format!("rocprofiler-sdk refused {subject}: {}", self.sdk.describe(status)))
            .hint("ROCPROFILER_LOG_LEVEL=info shows its reasons"))
    }
}

/// The advice for an option that the SDK of ROCm 7.0 refuses.
fn too_new(options: &Options) -> Option<String> {
    let used = [
        (options.occupancy_only, "--occupancy-only"),
        (options.counters_target_only, "--counters-target-only"),
        (options.buffer_size > i32::MAX as u64, "a --buffer-size of 2G or more"),
    ];
    let names: Vec<_> = used.into_iter().filter_map(|(used, name)| used.then_some(name)).collect();
    (!names.is_empty()).then(|| format!("leave out {}, or use ROCm 7.1 or later", names.join(" and ")))
}
