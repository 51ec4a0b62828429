//! The SDK's calls that start and end a tool: configure, initialize, finalize, attach and detach.

use std::ffi::{OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{env, fs, ptr};

use att_capture::journal::Entry;
use att_capture::options::{Options, VARIABLE_PREFIX};
use att_model::{Code, Error, Result, lock};
use att_sys::sdk::*;

use crate::counter_list::LentList;
use crate::host::{self, shielded};
use crate::process_folder::Folder;
use crate::recorder::{Recorder, untraced};
use crate::setup::Setup;
use crate::store::Store;
use crate::tool::{PREPARED, STARTED, SdkCopy, Start, Tool};
use crate::{decode, fork, neighbours, services};

/// Our `rocprofiler_configure`, for a harness to call from its own and return the result of.
///
/// It takes the options of [`prepare`](crate::prepare), or else the `ROCP_ATT_*` variables.
///
/// # Safety
/// The arguments are those that the SDK passed.
pub unsafe extern "C" fn rocprofiler_configure(
    _version: u32,
    runtime_version: *const c_char,
    _priority: u32,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    // SAFETY: the caller's promise.
    unsafe { configure_as(Start::injected, runtime_version, client) }
}

/// As [`rocprofiler_configure`], for the tool library's exported symbol. The SDK also finds that in an
/// application which only links the library for its API, and which then chooses its own launches.
///
/// # Safety
/// The arguments are those that the SDK passed.
pub unsafe fn configure_discovered(
    runtime_version: *const c_char,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    let start =
        |options| if neighbours::is_embedded() { Start::embedded(options) } else { Start::injected(options) };
    // SAFETY: the caller's promise.
    unsafe { configure_as(start, runtime_version, client) }
}

unsafe fn configure_as(
    start: fn(Options) -> Start,
    runtime_version: *const c_char,
    client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_result_t {
    if shielded(|| accept(start, runtime_version.cast())) != Some(true) {
        return ptr::null_mut();
    }
    // SAFETY: the client is null or the SDK's, and the name is static.
    if let Some(client) = unsafe { client.as_mut() } {
        client.name = c"att-launch".as_ptr();
    }
    Box::into_raw(Box::new(rocprofiler_tool_configure_result_t {
        size: size_of::<rocprofiler_tool_configure_result_t>(),
        initialize: Some(initialize),
        finalize: Some(finalize),
        tool_data: ptr::null_mut(),
    }))
}

/// Whether to become a tool of the SDK that holds `caller`. Only the first call can be accepted.
fn accept(start: fn(Options) -> Start, caller: *const c_void) -> bool {
    if STARTED.get().is_some() {
        if let Some((recorder, other)) = Recorder::current().zip(att_sys::library_containing(caller))
            && other != recorder.tool.sdk_copy.path
        {
            let paths = [&recorder.tool.sdk_copy.path, &other].map(|path| path.display().to_string());
            recorder.store.problem(neighbours::two_copies(&paths));
        }
        return false;
    }
    let prepared = lock(&PREPARED).clone();
    let start = prepared
        .map_or_else(|| Options::from_env().map(start), Ok)
        .inspect_err(|problem| host::say(&untraced(problem)));
    let start = start.and_then(|start| {
        crate::log::start(start.options.log);
        check_wanted(&start.options).inspect_err(|reason| tracing::info!("{reason}"))?;
        Ok(start)
    });
    let accepted = start.is_ok();
    STARTED.set(start).is_ok() && accepted
}

fn check_wanted(options: &Options) -> Result<()> {
    if !options.selects_rank(options.rank()) {
        return Err(Code::RankNotSelected.error("the option `ranks` leaves this process out"));
    }
    neighbours::active_twin().map_or(Ok(()), |twin| {
        let message = format!("another copy of the tool traces this process: {}", twin.display());
        Err(Code::AlreadyTraced.error(message))
    })
}

/// The loader's lock may be held here, so this waits for no thread.
unsafe extern "C" fn initialize(sdk_function: rocprofiler_client_finalize_t, _: *mut c_void) -> c_int {
    shielded(|| {
        let start = STARTED.get()?.clone().ok()?;
        let in_sdk = sdk_function.map_or(ptr::null(), |function| function as *const c_void);
        let recorder = Recorder::install(set_up(start, in_sdk))?;
        recorder.tool.problems.iter().for_each(|problem| recorder.store.problem(problem.clone()));
        recorder.check_rocm_libraries();
        resume(recorder);
        Some(())
    });
    0
}

fn set_up(Start { options, idle }: Start, in_sdk: *const c_void) -> Result<Recorder> {
    // SAFETY: the address is a function of the SDK, which is never unloaded.
    let found = unsafe {
        Sdk::containing(in_sdk).or_else(|cause| {
            Sdk::global().map(|sdk| (sdk, sdk.path().unwrap_or_default())).map_err(|_| cause)
        })
    };
    let (sdk, sdk_path) =
        found.map_err(|cause| Code::SdkUnusable.error(format!("cannot use rocprofiler-sdk: {cause}")))?;
    let version = sdk.version().map(|part| part.to_string()).join(".");
    let sdk_copy = SdkCopy { path: sdk_path, version, rocprofv3: neighbours::tracing_rocprofv3() };
    let folder = Folder::create(&options, &sdk_copy)?;
    // The demangler's first use takes the loader's lock, which is unsafe under the SDK's own locks.
    att_model::names::demangle("_Z1fv");
    let mut setup = Setup::new(sdk);
    let problems =
        configure_services(&mut setup, &sdk_copy, &options, &folder.store).unwrap_or_else(|all| vec![all]);
    Recorder::new(Tool { setup, sdk_copy, problems }.install(), folder, options, idle)
}

/// Returns what keeps single GPUs from being traced, or fails with what keeps all.
fn configure_services(
    setup: &mut Setup,
    sdk_copy: &SdkCopy,
    options: &Options,
    store: &Store,
) -> Result<Vec<Error>> {
    if let Some(path) = &sdk_copy.rocprofv3 {
        let message =
            format!("the process runs under rocprofv3 --att ({path}), and two tools cannot trace one GPU");
        return Err(Code::UnderRocprofv3.error(message).hint("run it with only one of them"));
    }
    let reads_counters = options.counter_service().is_some() || options.extra_counters.is_some();
    let needs_no_list = !options.wants_thread_trace() && !reads_counters;
    let lent_list =
        if needs_no_list { None } else { LentList::for_sdk(&sdk_copy.path, &sdk_copy.version, store)? };
    setup.lacks_counter_list = lent_list.as_ref().is_some_and(|list| list.is_empty);
    Ok(services::configure(setup, options))
}

fn resume(recorder: &'static Recorder) {
    if let Err(problem) = recorder.tool.setup.start() {
        recorder.store.problem(problem);
    }
    if !recorder.tool.setup.buffers.ids.is_empty() {
        fork::guard_buffers();
    }
    recorder.follow_gate();
    recorder.start_timers();
    recorder.listen();
}

unsafe extern "C" fn finalize(_: *mut c_void) {
    fork::notice_finalize();
    end_capture();
}

unsafe extern "C" fn detach(_: *mut c_void) {
    end_capture();
    shielded(forget_attached_options);
}

/// The SDK has stopped our contexts by now.
fn end_capture() {
    shielded(|| Recorder::current().filter(|recorder| recorder.end()).map(decode::at_end));
}

/// Our `rocprofiler_configure_attach`, through which ROCm loads the tool into a running process.
pub extern "C" fn rocprofiler_configure_attach(
    _version: u32,
    _runtime_version: *const c_char,
    _priority: u32,
    _client: *mut rocprofiler_client_id_t,
) -> *mut rocprofiler_tool_configure_attach_result_t {
    Box::into_raw(Box::new(rocprofiler_tool_configure_attach_result_t {
        size: size_of::<rocprofiler_tool_configure_attach_result_t>(),
        tool_attach: Some(attach),
        tool_detach: Some(detach),
        tool_data: ptr::null_mut(),
    }))
}

unsafe extern "C" fn attach(
    _: rocprofiler_client_detach_t,
    _: *mut rocprofiler_context_id_t,
    _: u64,
    _: *mut c_void,
) -> c_int {
    let attached = shielded(|| {
        let mut recorder = Recorder::current()?;
        if recorder.has_ended() {
            // On failure the ended recorder stays, for the next attach to start from.
            let next = reattach(recorder).inspect_err(|problem| host::say(&untraced(problem))).ok()?;
            recorder = Recorder::install(Ok(next))?;
            resume(recorder);
        }
        recorder.store.record(&[Entry::Attached(host::now_ns())]);
        Some(())
    });
    if attached.flatten().is_some() { 0 } else { -1 }
}

/// An attach can only set variables, so the next would inherit the filters that it leaves out.
fn forget_attached_options() {
    let Ok(at_start) = fs::read("/proc/self/environ") else { return };
    for (name, _) in env::vars_os() {
        if name.as_bytes().starts_with(VARIABLE_PREFIX.as_bytes()) {
            let mut entries = at_start.split(|&byte| byte == 0);
            let original = entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
            host::set_variable(&name, original.map(OsStr::from_bytes));
        }
    }
}

/// A later attach brings new variables, and starts a new capture. The services stay as they are.
fn reattach(earlier: &Recorder) -> Result<Recorder> {
    let Start { options, idle } = Start::injected(Options::from_env()?);
    let fixed = |options: &Options| {
        let gpus = (options.gpu_index.clone(), options.gpu_name.clone());
        let switches = [
            options.serialize_all,
            options.counters_target_only,
            options.wants_thread_trace(),
            options.renames_kernels(),
            options.uses_device_service(),
            options.roctx_range.is_some(),
        ];
        let counters = options.counter_service().map(|(service, sets)| (service, sets.to_vec()));
        let measuring = (counters, options.spm_sample_interval, options.sampling());
        (
            options.settings(),
            options.sampled_counters(),
            gpus,
            switches,
            measuring,
            options.traced().collect::<Vec<_>>(),
        )
    };
    if fixed(&options) != fixed(&earlier.options) {
        let message =
            "the SDK keeps the GPUs, the services, the mode and the hardware parameters of the first attach";
        return Err(Code::TooLate.error(message).hint("attach with those again, or restart the application"));
    }
    earlier.successor(options, idle)
}
