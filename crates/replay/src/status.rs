//! The SDK's version, handles, clock and status names.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::hash::{BuildHasher, RandomState};

use att_replay_plan::CallbackForm;
use att_sys::sdk::*;

use crate::capture::plan;

/// A release that has the scenario's callback form, as a number and as text.
pub fn version() -> (u32, &'static CStr) {
    match plan().scenario.callback_form {
        CallbackForm::A if plan().scenario.split_graph_ids => (10_100, c"1.1.0"),
        CallbackForm::A => (10_000, c"1.0.0"),
        CallbackForm::B | CallbackForm::B7 => (10_302, c"1.3.2"),
        CallbackForm::C64 => (10_305, c"1.3.5"),
        CallbackForm::C96 => (10_500, c"1.5.0"),
    }
}

/// A base for handles. The SDK's are random, so a tool may assume nothing about them.
pub fn random_base() -> u64 {
    255 + RandomState::new().hash_one(std::process::id()) % (65_536 - 255)
}

/// Nanoseconds of the clock of all records.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it fills the struct.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

// It has no destructor, so it outlives the start of `exit`.
thread_local!(static SHOWN_TIME: Cell<Option<u64>> = const { Cell::new(None) });

/// Runs `body` while tools on this thread are told that time.
pub fn with_clock_at(time: u64, body: impl FnOnce()) {
    SHOWN_TIME.set(Some(time));
    body();
    SHOWN_TIME.set(None);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_get_version(
    major: *mut u32,
    minor: *mut u32,
    patch: *mut u32,
) -> Status {
    let (number, _) = version();
    for (place, part) in [(major, number / 10_000), (minor, number / 100 % 100), (patch, number % 100)] {
        // SAFETY: each pointer is null or writable, by the SDK's contract.
        if let Some(place) = unsafe { place.as_mut() } {
            *place = part;
        }
    }
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_get_timestamp(nanoseconds: *mut u64) -> Status {
    // SAFETY: writable, by the SDK's contract.
    unsafe { nanoseconds.write(SHOWN_TIME.get().unwrap_or_else(now)) };
    ROCPROFILER_STATUS_SUCCESS
}

/// Null for the codes that this runtime never returns, as the SDK's is for unknown ones.
#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_get_status_name(status: Status) -> *const c_char {
    macro_rules! name_among {
        ($($code:ident),*) => {
            match status {
                $($code => concat!(stringify!($code), "\0").as_ptr().cast(),)*
                _ => std::ptr::null(),
            }
        };
    }
    name_among!(
        ROCPROFILER_STATUS_SUCCESS,
        ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND,
        ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND,
        ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND,
        ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND,
        ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND,
        ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID,
        ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO,
        ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED,
        ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED,
        ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED,
        ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT,
        ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED,
        ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT,
        ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED,
        ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT,
        ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE,
        ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT,
        ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI,
        ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_get_status_string(status: Status) -> *const c_char {
    rocprofiler_get_status_name(status)
}
