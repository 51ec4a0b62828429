//! The tools, and how far the SDK and the runtimes have got.

use att_sys::sdk::*;

/// As `rocprofiler_is_initialized` and `rocprofiler_is_finalized` report it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    No = 0,
    Underway = -1,
    Done = 1,
}

/// A tool that did not opt out.
#[derive(Clone, Copy)]
pub struct Client {
    pub handle: u32,
    pub result: rocprofiler_tool_configure_result_t,
    pub attach: Option<rocprofiler_tool_configure_attach_result_t>,
}

// SAFETY: the pointers are the tool's own, and are only handed back to it.
unsafe impl Send for Client {}

#[derive(Default)]
pub struct Registry {
    pub initialized: Progress,
    pub finalized: Progress,
    /// Those not yet finalised.
    pub clients: Vec<Client>,
    /// The client whose `initialize` is running.
    pub initializing: Option<u32>,
    /// Whether the GPU runtime reports to the SDK.
    pub intercepting: bool,
    /// Whether it did until the SDK began to finalise, which is not over yet.
    pub tearing_down: bool,
    /// Whether the runtime started ready to be attached to.
    pub attachable: bool,
    /// Whether ROCTx has started, and if so whether it reports to the SDK.
    pub roctx_reports: Option<bool>,
}
