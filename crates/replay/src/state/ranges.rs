//! The ROCTx ranges that are open.

use std::collections::HashMap;

use att_sys::sdk::rocprofiler_callback_tracing_marker_api_data_t;

use super::contexts::{Event, Listener};

/// One call, or one whole range, between its two phases.
pub struct Span {
    pub listeners: Vec<Listener>,
    pub event: Event,
    pub operation: i32,
    pub payload: rocprofiler_callback_tracing_marker_api_data_t,
}

/// A range, with the overwritten copy of its name that its end points to.
pub struct Range(pub Span, pub Option<Vec<u8>>);

#[derive(Default)]
pub struct Ranges {
    /// Pushed ranges by thread.
    pub stacks: HashMap<u64, Vec<Range>>,
    pub started: HashMap<u64, Range>,
    pub ids: u64,
}
