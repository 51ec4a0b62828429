//! What the tool was started with, and what it has set up.

use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use att_capture::options::Options;
use att_model::{Error, Origin, Result};
use att_sys::sdk::Sdk;

use crate::neighbours;
use crate::setup::Setup;

/// What the tool was started with.
#[derive(Clone)]
pub(crate) struct Start {
    pub options: Options,
    /// Only requests choose launches.
    pub idle: bool,
}

impl Start {
    /// A harness asks for its traces, so its options choose launches only if they name some.
    pub fn embedded(options: Options) -> Self {
        let names_launches = options.kernel_regex.is_some()
            || options.dispatch.is_some()
            || options.dispatch_id.is_some()
            || !options.launch_of.is_empty()
            || options.roctx_range.is_some()
            || options.selected_regions;
        Self { idle: options.on_trigger || !names_launches, options }
    }

    pub fn injected(options: Options) -> Self {
        Self { idle: options.on_trigger, options }
    }
}

/// What a harness has set before the SDK's call.
pub(crate) static PREPARED: Mutex<Option<Start>> = Mutex::new(None);
/// What became of the SDK's first call of `configure`.
pub(crate) static STARTED: OnceLock<Result<Start>> = OnceLock::new();
static TOOL: OnceLock<Tool> = OnceLock::new();

/// What `initialize` has set up. It never changes, so a forked child may use it.
pub(crate) struct Tool {
    pub setup: Setup,
    pub sdk_copy: SdkCopy,
    /// What keeps some or all GPUs from being traced.
    pub problems: Vec<Error>,
}

impl Tool {
    pub fn get() -> Option<&'static Self> {
        TOOL.get()
    }

    /// Makes it the process's tool. The SDK initialises a tool only once.
    pub fn install(self) -> &'static Self {
        TOOL.get_or_init(|| self)
    }
}

/// The file through which that SDK reaches the driver. The replay runtime has its own.
pub(crate) fn driver_device(sdk: &Sdk) -> PathBuf {
    let own = neighbours::symbol(sdk.path().as_deref(), c"att_replay_driver_device").and_then(|address| {
        // SAFETY: only the replay runtime has this function, which returns a static string.
        unsafe { att_sys::text(mem::transmute::<*mut c_void, extern "C" fn() -> *const c_char>(address)()) }
    });
    own.as_deref().unwrap_or("/dev/kfd").into()
}

/// The copy of the SDK that has loaded the tool.
pub(crate) struct SdkCopy {
    pub path: PathBuf,
    pub version: String,
    /// rocprofv3's tool, if it traces threads there too.
    pub rocprofv3: Option<String>,
}

impl SdkCopy {
    /// Where its thread traces come from.
    pub fn origin(&self) -> Origin {
        self.origin_by(c"att_replay_origin")
    }

    /// Where the records of its other services come from.
    pub fn records_origin(&self) -> Origin {
        self.origin_by(c"att_replay_records_origin")
    }

    /// The file of instruction text that came with a replay's recording.
    pub fn replayed_text(&self) -> Option<&'static [u8]> {
        type KeptText = extern "C" fn(&mut usize) -> *const u8;
        let (address, mut size) = (neighbours::symbol(Some(&self.path), c"att_replay_kept_text")?, 0);
        // SAFETY: only the replay runtime has this function, with this signature. It never unmaps the bytes.
        let bytes = unsafe {
            let start = mem::transmute::<*mut c_void, KeptText>(address)(&mut size);
            std::slice::from_raw_parts(start, size)
        };
        (!bytes.is_empty()).then_some(bytes)
    }

    fn origin_by(&self, function: &CStr) -> Origin {
        let origin = neighbours::symbol(Some(&self.path), function).map(|address| {
            // SAFETY: only the replay runtime has these functions, with this signature.
            unsafe { mem::transmute::<*mut c_void, extern "C" fn() -> u32>(address)() }
        });
        match origin {
            None => Origin::Hardware,
            Some(2) => Origin::Synthetic,
            Some(_) => Origin::Replayed,
        }
    }
}
