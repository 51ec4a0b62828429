//! The functions of `include/att_replay.h`, which documents them.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use att_model::Origin;
use att_sys::sdk::*;

use crate::agents::MACHINE;
use crate::capture::{c_string, plan};
use crate::fatal::warn;
use crate::registration::start_runtime;
use crate::state::state;
use crate::{attach, code_objects, hsa, markers, playback, queue, synthetic_calls};

fn status(outcome: Result<(), String>) -> c_int {
    outcome.inspect_err(|cause| warn(cause)).is_err().into()
}

/// # Safety
/// `text` is null or a C string.
unsafe fn optional<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Starts the runtime. Returns the kernel's index, and the GPU's among all of the machine's.
fn target(kernel: u32, gpu: u32) -> Result<(usize, usize), String> {
    start_runtime()?;
    if kernel >= att_replay_kernel_count() {
        return Err(format!("there is no kernel {kernel}: the capture has {}", att_replay_kernel_count()));
    }
    match MACHINE.hip_gpus.get(gpu as usize) {
        Some(gpu) => Ok((kernel as usize, *gpu)),
        None => Err(format!("there is no GPU {gpu}: {} are visible", att_replay_gpu_count())),
    }
}

fn code_object(kernel: u32, gpu: u32) -> Result<(usize, usize), String> {
    let (index, gpu) = target(kernel, gpu)?;
    let symbol = plan().kernels[index].symbol;
    Ok((
        symbol.ok_or_else(|| format!("the capture does not say which code object holds kernel {kernel}"))?.0,
        gpu,
    ))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_start() -> c_int {
    status(start_runtime())
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_shut_down() -> c_int {
    status(start_runtime().map(|()| hsa::shut_down()))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_gpu_count() -> u32 {
    MACHINE.hip_gpus.len() as u32
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_kernel_count() -> u32 {
    plan().kernels.len() as u32
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_kernel_name(kernel: u32) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> = LazyLock::new(|| {
        let name = |kernel| plan().symbol_of(kernel).map_or("unknown", |symbol| &symbol.name);
        plan().kernels.iter().map(name).map(c_string).collect()
    });
    NAMES.get(kernel as usize).map_or(std::ptr::null(), |name| name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_origin() -> u32 {
    if plan().origin == Origin::Synthetic { 2 } else { 1 }
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_records_origin() -> u32 {
    if plan().run.is_some() { att_replay_origin() } else { 2 }
}

/// The recording's file of instruction text, which lets a capture of it be decoded without a disassembler.
#[unsafe(no_mangle)]
extern "C" fn att_replay_kept_text(size: &mut usize) -> *const u8 {
    let bytes = plan().kept_text.map_or(&[][..], |blob| crate::capture::CAPTURE.bytes(blob));
    *size = bytes.len();
    bytes.as_ptr()
}

/// What stands for `/dev/kfd`, for a tool that must know whether it can be opened.
#[unsafe(no_mangle)]
extern "C" fn att_replay_driver_device() -> *const std::ffi::c_char {
    if plan().scenario.nameless_gpus { c"/dev/null/kfd" } else { c"/dev/null" }.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_load(kernel: u32, gpu: u32) -> c_int {
    status(code_object(kernel, gpu).map(|(object, gpu)| code_objects::load(object, gpu)))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_unload(kernel: u32, gpu: u32) -> c_int {
    status(code_object(kernel, gpu).and_then(|(object, gpu)| code_objects::unload(object, gpu)))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_launch(kernel: u32, gpu: u32) -> c_int {
    status(
        target(kernel, gpu)
            .map(|(kernel, gpu)| synthetic_calls::launch(kernel, gpu, || queue::launch(kernel, gpu))),
    )
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_launch_graph(gpu: u32) -> c_int {
    status(target(0, gpu).map(|(_, gpu)| synthetic_calls::launch_graph(gpu, || queue::launch_graph(gpu))))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_play() -> c_int {
    status(start_runtime().and_then(|()| playback::play()))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_synchronize() -> c_int {
    status(start_runtime().map(|()| synthetic_calls::synchronize(queue::synchronize)))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_drain() -> c_int {
    status(start_runtime().map(|()| queue::drain()))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_on_delivery(hook: Option<extern "C" fn(u32)>) -> c_int {
    state().queue.on_delivery = hook;
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_replay_mark(text: *const c_char) -> c_int {
    // SAFETY: the header's contract.
    markers::mark(unsafe { optional(text) });
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_replay_range_push(name: *const c_char) -> c_int {
    // SAFETY: the header's contract.
    markers::push(unsafe { optional(name) });
    0
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_range_pop() -> c_int {
    status(markers::pop())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_replay_range_start(name: *const c_char) -> u64 {
    // SAFETY: the header's contract.
    markers::start(unsafe { optional(name) })
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_range_stop(range: u64) -> c_int {
    status(markers::stop(range))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_pause() -> c_int {
    markers::control(ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause);
    0
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_resume() -> c_int {
    markers::control(ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn att_replay_attach(tool: *const c_char, variables: *const *const c_char) -> c_int {
    // SAFETY: the header's contract: C strings, in a list that is null or ends in null.
    let (tool, variables) = unsafe {
        let entries =
            (0..).map_while(|index| variables.as_ref().and_then(|_| optional(*variables.add(index))));
        (optional(tool).unwrap_or_default(), entries.map(CStr::to_bytes).collect::<Vec<_>>())
    };
    status(attach::attach(OsStr::from_bytes(tool.to_bytes()), &variables))
}

#[unsafe(no_mangle)]
extern "C" fn att_replay_detach() -> c_int {
    status(attach::detach())
}

/// The one HSA function on offer: by its status a tool learns whether the runtime has started.
#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_info(_attribute: u32, _value: *mut std::ffi::c_void) -> u32 {
    const HSA_STATUS_ERROR_NOT_INITIALIZED: u32 = 0x100B;
    if state().running { 0 } else { HSA_STATUS_ERROR_NOT_INITIALIZED }
}
