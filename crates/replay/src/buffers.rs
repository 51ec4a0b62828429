//! Buffers: a record waits in one until the watermark or a flush, and nothing flushes it at exit.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::thread;

use att_model::lock;
use att_sys::sdk::*;

use crate::contexts::status_of;
use crate::fatal::{Callback, die};
use crate::state::buffers::{Buffer, Waiting};
use crate::state::registry::Progress;
use crate::state::{State, state};
use crate::status::random_base;

static FIRST_HANDLE: LazyLock<u64> = LazyLock::new(random_base);

/// The buffer with that handle.
pub fn find(state: &mut State, id: rocprofiler_buffer_id_t) -> Result<&mut Buffer, Status> {
    let index = id.handle.checked_sub(*FIRST_HANDLE);
    index
        .and_then(|index| state.buffers.get_mut(index as usize))
        .ok_or(ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND)
}

/// Puts a copy of a record in. The caller waits for the flush that this may cause, as for a full buffer.
pub fn emplace<Record: Copy>(id: rocprofiler_buffer_id_t, category: u32, kind: u32, record: &Record) {
    let size = size_of::<Record>();
    let mut words = Box::<[u64]>::new_uninit_slice(size.div_ceil(8));
    // SAFETY: the words have room for it.
    unsafe { words.as_mut_ptr().cast::<Record>().write_unaligned(*record) };
    let is_due = {
        let state = &mut *state();
        let Ok(buffer) = find(state, id) else { return };
        if size > buffer.capacity || (buffer.bytes + size > buffer.capacity && !buffer.is_lossless) {
            buffer.dropped += 1;
            return;
        }
        buffer.waiting.push(Waiting { category, kind, words });
        buffer.bytes += size;
        buffer.bytes >= buffer.watermark.min(buffer.capacity)
    };
    if is_due {
        rocprofiler_flush_buffer(id);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_create_buffer(
    context: rocprofiler_context_id_t,
    capacity: usize,
    watermark: usize,
    policy: rocprofiler_buffer_policy_t,
    callback: rocprofiler_buffer_tracing_cb_t,
    data: *mut c_void,
    id: *mut rocprofiler_buffer_id_t,
) -> Status {
    // SAFETY: valid, by the SDK's contract.
    let (state, id) = (&mut *state(), unsafe { &mut *id });
    if state.registry.initialized != Progress::Underway {
        return ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED;
    }
    if find(state, *id).is_ok() {
        return ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED;
    }
    id.handle = *FIRST_HANDLE + state.buffers.len() as u64;
    state.buffers.push(Buffer {
        context,
        capacity,
        watermark,
        is_lossless: policy == ROCPROFILER_BUFFER_POLICY_LOSSLESS,
        callback,
        data: data as usize,
        waiting: Vec::new(),
        bytes: 0,
        dropped: 0,
        flushing: Box::leak(Box::default()),
    });
    ROCPROFILER_STATUS_SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn rocprofiler_flush_buffer(id: rocprofiler_buffer_id_t) -> Status {
    Callback::forbid("flush_buffer", &[Callback::Buffer]);
    if state().registry.finalized == Progress::Done {
        die("flush_buffer after finalisation: the SDK could abort");
    }
    status_of(flush(id))
}

fn flush(id: rocprofiler_buffer_id_t) -> Result<(), Status> {
    let flushing = find(&mut state(), id)?.flushing;
    let _flushing = lock(flushing);
    let (mut records, callback, context, data, dropped) = {
        let state = &mut *state();
        let buffer = find(state, id)?;
        buffer.bytes = 0;
        (std::mem::take(&mut buffer.waiting), buffer.callback, buffer.context, buffer.data, buffer.dropped)
    };
    let Some(callback) = callback.filter(|_| !records.is_empty()) else { return Ok(()) };
    let deliver = move || {
        let mut headers: Vec<_> = records.iter_mut().map(header_of).collect();
        let mut pointers: Vec<_> = headers.iter_mut().map(std::ptr::from_mut).collect();
        // SAFETY: the tool's own callback and data, with that many headers.
        Callback::Buffer.run(|| unsafe {
            callback(context, id, pointers.as_mut_ptr(), pointers.len(), data as *mut c_void, dropped)
        });
        // The SDK uses the memory again.
        records.iter_mut().for_each(|record| record.words.fill(MaybeUninit::new(u64::MAX)));
    };
    let delivered =
        thread::Builder::new().name("replay-buffers".into()).spawn(deliver).map(|thread| thread.join());
    if !matches!(delivered, Ok(Ok(()))) {
        die("the thread of the buffer callback failed");
    }
    Ok(())
}

fn header_of(record: &mut Waiting) -> rocprofiler_record_header_t {
    let Waiting { category, kind, words } = record;
    rocprofiler_record_header_t { category: *category, kind: *kind, payload: words.as_mut_ptr().cast() }
}
