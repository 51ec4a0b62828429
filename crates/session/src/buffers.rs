//! The SDK's buffers, in which records wait until one is full or is flushed.

use std::slice;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use att_sys::sdk::{Sdk, rocprofiler_buffer_id_t, rocprofiler_record_header_t};

use crate::host;

/// How long a thread waits for another's flush, which may be stuck on a disk.
const PATIENCE: Duration = Duration::from_secs(5);

/// Neither a fork nor the SDK's end may fall into a flush, so each first takes the [`Turn`].
#[derive(Default)]
pub(crate) struct Buffers {
    pub ids: Vec<rocprofiler_buffer_id_t>,
    is_taken: AtomicBool,
    is_abandoned: AtomicBool,
}

/// The right to flush, until it is dropped.
pub(crate) struct Turn<'a>(&'a Buffers);

impl Buffers {
    /// `None` if there is nothing to flush, or the wait was in vain.
    pub fn take_turn(&self) -> Option<Turn<'_>> {
        let is_in_use = !self.ids.is_empty() && !self.is_abandoned.load(Relaxed);
        (is_in_use && host::poll_until(PATIENCE, || !self.is_taken.swap(true, Acquire))).then(|| Turn(self))
    }

    /// For a forked child in which a thread that it does not have may hold a buffer's lock.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
    }
}

impl Turn<'_> {
    /// Returns when the callbacks have had the records. It must not be called from one of them.
    pub fn flush(&self, sdk: &Sdk) {
        let Some(flush) = sdk.flush_buffer else { return };
        // A buffer has two halves, and a record that met the last flush lies in the idle one.
        for &buffer in self.0.ids.iter().chain(&self.0.ids) {
            // SAFETY: the buffer is one of ours.
            unsafe { flush(buffer) };
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.is_taken.store(false, Release);
    }
}

/// The records of one category among those that a buffer's callback gets.
///
/// # Safety
/// The first two are the callback's arguments, and it has not returned.
pub(crate) unsafe fn records_in(
    headers: *mut *mut rocprofiler_record_header_t,
    count: usize,
    category: u32,
) -> impl Iterator<Item = rocprofiler_record_header_t> {
    // SAFETY: the SDK passes `count` pointers to headers.
    let pointers = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(headers, count) } };
    // SAFETY: as above.
    let headers = pointers.iter().filter_map(|pointer| unsafe { pointer.as_ref() }).copied();
    headers.filter(move |header| header.category == category && !header.payload.is_null())
}
