//! The life of the SDK and of the GPU runtime: configure, initialise, start, finalise.

use std::ffi::c_int;
use std::sync::Mutex;
use std::time::Duration;

use att_model::lock;
use att_sys::sdk::*;

use crate::discovery::{self, Entry, Tool};
use crate::fatal::{Callback, die};
use crate::state::registry::{Client, Progress};
use crate::state::state;
use crate::{code_objects, contexts, hsa, queue, status, tracer, tracing};

/// Held through a start-up, so that other threads wait for its end.
pub static STARTING: Mutex<()> = Mutex::new(());

/// What a runtime does as it starts. Returns whether it reports to the SDK from now on.
fn register() -> bool {
    if discovery::sdk_is_wanted() {
        initialize_tools(None);
    }
    discovery::registration_is_enabled() && state().registry.initialized == Progress::Done
}

/// Starts ROCTx, once. Returns whether it reports to the SDK.
pub fn start_roctx() -> bool {
    Callback::forbid("a ROCTx call", &[Callback::Configure, Callback::Initialize]);
    let _starting = lock(&STARTING);
    let known = state().registry.roctx_reports;
    let reports = known.unwrap_or_else(register);
    let registry = &mut state().registry;
    registry.roctx_reports = Some(reports);
    reports || (registry.attachable && registry.intercepting)
}

/// Starts the GPU runtime, once: `hsa_init`.
pub fn start_runtime() -> Result<(), String> {
    use Callback::{Buffer, Configure, Initialize, ShaderData};
    Callback::forbid("a call to the GPU runtime", &[Configure, Initialize, ShaderData, Buffer]);
    if state().forked {
        return Err("a forked child cannot use its parent's GPU runtime".into());
    }
    let _starting = lock(&STARTING);
    if state().running {
        return Ok(());
    }
    let reports = register();
    queue::start_signal_thread()?;
    state().running = true;
    state().registry.attachable = !reports && discovery::attaching_is_prepared();
    if reports {
        intercept();
    }
    Ok(())
}

/// Hands the GPU runtime to the SDK, which only now builds what the tools configured.
pub fn intercept() {
    tracer::build_all();
    state().registry.intercepting = true;
    tracing::announce_runtimes();
    hsa::offer_table();
}

/// Calls every tool's `configure`, then every `initialize`. Returns false if that has begun before.
pub fn initialize_tools(forced: Option<Tool>) -> bool {
    {
        let registry = &mut state().registry;
        if registry.initialized != Progress::No {
            return false;
        }
        registry.initialized = Progress::Underway;
    }
    let first_handle = status::random_base() as u32;
    let tools = discovery::find_tools(forced).into_iter().zip(0..);
    let clients: Vec<_> =
        tools.filter_map(|(tool, priority)| configure(tool, priority, first_handle + priority)).collect();
    state().registry.clients.clone_from(&clients);
    for client in clients {
        let Some(initialize) = client.result.initialize else { continue };
        state().registry.initializing = Some(client.handle);
        // SAFETY: the tool's own function and data. The SDK ignores its result.
        Callback::Initialize
            .run(|| unsafe { initialize(Some(finalize_on_request), client.result.tool_data) });
    }
    state().registry.initializing = None;
    // Registered last, so it runs before any handler that `initialize` registered.
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(finalize_all) };
    state().registry.initialized = Progress::Done;
    true
}

fn configure(tool: Tool, priority: u32, handle: u32) -> Option<Client> {
    fn call<T: Copy>(entry: Entry<T>, priority: u32, id: &mut rocprofiler_client_id_t) -> Option<T> {
        let (number, text) = status::version();
        // SAFETY: the tool returns null or its result, which is copied at once.
        Callback::Configure.run(|| unsafe { entry(number, text.as_ptr(), priority, id).as_ref().copied() })
    }
    // Tools keep this pointer.
    let id = Box::leak(Box::<rocprofiler_client_id_t>::default());
    (id.size, id.handle) = (size_of_val(id), handle);
    let result = call(tool.configure, priority, id)?;
    // The SDK asks for the attach result whenever it is exported, except in ROCm 7.0.
    let attach = tool.configure_attach.filter(|_| !crate::capture::plan().scenario.rocm_7_0);
    Some(Client { handle, result, attach: attach.and_then(|entry| call(entry, priority, id)) })
}

extern "C" fn finalize_on_request(id: rocprofiler_client_id_t) {
    Callback::forbid("finalising", &[Callback::Initialize, Callback::Dispatch, Callback::ShaderData]);
    if state().registry.clients.len() == 1 {
        return finalize_all();
    }
    // Beside other tools it stops first and drains second, which loses the traces in flight.
    contexts::stop_all_of(id.handle);
    queue::drain();
    finalize(id.handle);
}

extern "C" fn finalize_all() {
    Callback::forbid("exit", &[Callback::Dispatch, Callback::ShaderData]);
    {
        let registry = &mut state().registry;
        if registry.finalized != Progress::No {
            return;
        }
        registry.finalized = Progress::Underway;
        registry.tearing_down = std::mem::take(&mut registry.intercepting);
    }
    hang_if_forked_while_busy();
    queue::drain_intercepted();
    contexts::destroy_tracers();
    code_objects::unload_all();
    let clients = state().registry.clients.clone();
    for client in clients {
        contexts::stop_all_of(client.handle);
        finalize(client.handle);
    }
    let registry = &mut state().registry;
    (registry.finalized, registry.tearing_down) = (Progress::Done, false);
}

/// A child has no GPU to finish its parent's kernels or to stop its traces, but the SDK waits for both.
fn hang_if_forked_while_busy() {
    /// Long enough for a tool to notice, and short enough for a test to fail.
    const HANG: Duration = Duration::from_secs(20);
    let is_stuck = {
        let state = state();
        let has_open_trace = state.contexts.all.iter().any(|context| context.recording);
        state.forked && (state.queue.intercepted > 0 || has_open_trace)
    };
    if is_stuck {
        std::thread::sleep(HANG);
        die("a forked child exits with a kernel in flight or a device trace open: the SDK would hang");
    }
}

fn finalize(handle: u32) {
    let client = state().registry.clients.extract_if(.., |client| client.handle == handle).next();
    if let Some(rocprofiler_tool_configure_result_t { finalize: Some(finalize), tool_data, .. }) =
        client.map(|client| client.result)
    {
        // SAFETY: the tool's own function and data.
        unsafe { finalize(tool_data) };
    }
}

/// After the runtime has started this succeeds, but the runtime never reports to the SDK.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_force_configure(configure: rocprofiler_configure_func_t) -> Status {
    if initialize_tools(configure.map(|configure| Tool { configure, configure_attach: None })) {
        ROCPROFILER_STATUS_SUCCESS
    } else {
        ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_is_initialized(progress: *mut c_int) -> Status {
    // SAFETY: writable, by the SDK's contract.
    unsafe { progress.write(state().registry.initialized as c_int) };
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_is_finalized(progress: *mut c_int) -> Status {
    // SAFETY: writable, by the SDK's contract.
    unsafe { progress.write(state().registry.finalized as c_int) };
    ROCPROFILER_STATUS_SUCCESS
}
