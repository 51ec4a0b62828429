//! Correlation ids: the SDK's own, and the word that a tool attaches to a record.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use att_sys::sdk::*;

use crate::contexts;
use crate::state::contexts::{Event, ExternalIds, id};
use crate::state::state;
use crate::tracing::items;

type RequestKind = rocprofiler_external_correlation_id_request_kind_t;

/// The last kind of request that SDK 1.3.2 has.
const LAST_REQUEST_KIND: RequestKind = 18;

// It has no destructor, so it outlives the start of `exit`.
thread_local! {
    /// The id of the innermost traced call or pushed range, or 0.
    static INNERMOST: Cell<u64> = const { Cell::new(0) };
}

/// A call or range on this thread. Only one that is traced gets an id.
pub fn new_event(is_traced: bool) -> Event {
    static LATEST: AtomicU64 = AtomicU64::new(0);
    let correlation = if is_traced { LATEST.fetch_add(1, Relaxed) + 1 } else { 0 };
    Event { ancestor: INNERMOST.get(), ..Event::on_this_thread(correlation) }
}

/// Work that the runtime does. It shares the id of the traced call or range around it, if there is one.
pub fn caused_event(is_traced: bool) -> Event {
    match INNERMOST.get() {
        0 => new_event(is_traced),
        cause => Event::on_this_thread(cause),
    }
}

pub fn enter(event: Event) {
    if event.correlation != 0 {
        INNERMOST.set(event.correlation);
    }
}

pub fn leave(event: Event) {
    if event.correlation != 0 {
        INNERMOST.set(event.ancestor);
    }
}

/// Asks a context's tool for its word, on the thread that causes the work.
pub fn external_id(
    context: usize,
    kind: RequestKind,
    operation: i32,
    event: Event,
) -> rocprofiler_user_data_t {
    let request = state().contexts.all[context].external_ids.as_ref().and_then(|offer| {
        (offer.kinds.is_empty() || offer.kinds.contains(&kind)).then_some((offer.callback?, offer.data))
    });
    let Some((callback, data)) = request else { return Default::default() };
    let mut word = rocprofiler_user_data_t::default();
    // SAFETY: the tool's own callback and data.
    let refusal = unsafe {
        callback(
            event.thread,
            id(context),
            kind,
            operation,
            event.correlation,
            &mut word,
            data as *mut c_void,
        )
    };
    if refusal == 0 { word } else { Default::default() }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_external_correlation_id_request_service(
    context: rocprofiler_context_id_t,
    kinds: *const RequestKind,
    count: usize,
    callback: rocprofiler_external_correlation_id_request_cb_t,
    data: *mut c_void,
) -> Status {
    // SAFETY: the SDK's contract.
    let listed = unsafe { items(kinds, count) }.to_vec();
    contexts::configure(context, |context| {
        if callback.is_none() || (!kinds.is_null() && count == 0) {
            return Err(ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT);
        }
        if context.external_ids.is_some() {
            return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
        }
        if listed.iter().any(|kind| !(1..=LAST_REQUEST_KIND).contains(kind)) {
            return Err(ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND);
        }
        context.external_ids = Some(ExternalIds { kinds: listed, callback, data: data as usize });
        Ok(())
    })
}
