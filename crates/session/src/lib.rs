//! The SDK callbacks and the safe Rust API.
//!
//! This is all that runs inside the traced application. It exports no symbol, so a harness can link
//! it beside its own `rocprofiler_configure`.
//!
//! ```no_run
//! # fn main() -> att_session::Result<()> {
//! use std::time::Duration;
//!
//! att_session::configure(att_session::Options::default())?;
//! let request = att_session::trace_next(Some("gemm"), 1, Some("tuned"))?;
//! // Launch the kernel here.
//! att_session::wait(Some(request), Duration::from_secs(60))?;
//! for trace in att_session::decode(Some(request))? {
//!     println!("{}: {:?}", trace.kernel, trace.bundle);
//! }
//! # Ok(())
//! # }
//! ```

mod agents;
mod api;
mod awaited;
mod backlog;
mod buffers;
mod code_objects;
mod counter_catalogue;
mod counter_faults;
mod counter_list;
mod counter_plan;
mod counter_setup;
mod decode;
mod device_readings;
mod discovery;
mod exit;
mod fork;
mod gpus;
mod handover;
mod host;
mod kept_text;
mod kernels;
mod launch_hold;
mod launcher;
mod launches;
mod ledger;
mod log;
mod measured_launches;
mod measuring;
mod neighbours;
mod other_threads;
mod pauses;
mod process_folder;
mod queues;
mod recorder;
mod records;
mod registration;
mod requests;
mod results;
mod sampling_support;
mod services;
mod setup;
mod spm_support;
mod store;
mod successor;
mod survey;
mod timers;
mod tool;
mod traces;
mod triggers;
mod window_end;
mod window_start;
mod window_state;

pub use api::{
    begin_region, cancel, clear_on_trace, configure, decode, end_region, is_active, on_trace, options,
    prepare, trace_at, trace_count, trace_next, traces, wait,
};
pub use att_capture::options::Options;
pub use att_model::{Error, Result};
pub use ledger::{RequestId, Trace};
pub use registration::{configure_discovered, rocprofiler_configure, rocprofiler_configure_attach};
pub use survey::survey;
