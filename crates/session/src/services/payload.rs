//! The data behind a callback-tracing record.

use att_sys::sdk::rocprofiler_callback_tracing_record_t;

/// # Safety
/// The payload is null or a `T`.
pub(super) unsafe fn payload<T>(record: &rocprofiler_callback_tracing_record_t) -> Option<&T> {
    // SAFETY: the caller's promise.
    unsafe { record.payload.cast::<T>().as_ref() }
}
