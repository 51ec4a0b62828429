//! The buffers, and the records that wait in them.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use att_sys::sdk::*;

pub struct Buffer {
    pub context: rocprofiler_context_id_t,
    pub capacity: usize,
    pub watermark: usize,
    pub is_lossless: bool,
    pub callback: rocprofiler_buffer_tracing_cb_t,
    pub data: usize,
    pub waiting: Vec<Waiting>,
    /// Their total size.
    pub bytes: usize,
    pub dropped: u64,
    /// Held through a flush. A child that is forked meanwhile can never flush, as in the SDK.
    pub flushing: &'static Mutex<()>,
}

pub struct Waiting {
    pub category: u32,
    pub kind: u32,
    /// A copy of the record's struct, padding included.
    pub words: Box<[MaybeUninit<u64>]>,
}
