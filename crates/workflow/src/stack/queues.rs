//! The SDK's two ways of watching a queue, each of which has had a fault with HIP graphs and collectives.
//!
//! The inline way is the default from SDK 1.3.2 on, where no dispatch trace is configured. Before 1.4.2
//! it deadlocks when more kernels wait for each other than it has threads. The other way is ROCr's
//! intercept queue, which in some releases copies a batch of any size into room for 256 packets.

use std::path::Path;

use att_capture::Options;
use att_model::{Code, Error};
use att_rocm::Installation;
use att_rocm::search_path::{HSA, version_numbers};

use super::Stack;
use crate::application::{Cause, Ending};
use crate::environment::switch;
use crate::processes::TracedProcess;

/// Chooses the inline way.
pub(super) const INTERPOSITION: &str = "ROCPROFILER_QUEUE_INTERPOSITION";
const FIRST_INLINE_SDK: &[u32] = &[1, 3, 2];
const FIRST_SOUND_INLINE_SDK: &[u32] = &[1, 4, 2];
const OVERFLOWING_RELEASES: [[u32; 2]; 3] = [[7, 2], [7, 11], [7, 12]];

const OVERFLOW: &str = "overflows a buffer under any profiler when over 256 packets are queued at once, \
                        as by HIP graphs and collectives";
const REMEDY: &str = "run without graphs (in vLLM, --enforce-eager), or use ROCm 7.13 or later";

fn has_dispatch_trace(options: &Options) -> bool {
    options.wants_thread_trace() && !options.uses_device_service()
}

impl Stack {
    /// An SDK of unknown version counts too: the intercept queue serves every dispatch trace anyway.
    pub(super) fn inline_queues_can_hang(&self, options: &Options) -> bool {
        !has_dispatch_trace(options)
            && self.sdk_version().is_none_or(|version| version < FIRST_SOUND_INLINE_SDK)
    }

    /// The warning for a new SDK on an old ROCr, where avoiding one fault means meeting the other.
    pub(super) fn no_sound_queue(&self, options: &Options) -> Option<Error> {
        if switch(INTERPOSITION).is_some() || !self.inline_queues_can_hang(options) {
            return None;
        }
        let [major, minor] = self.rocm.as_ref()?.release().filter(|it| OVERFLOWING_RELEASES.contains(it))?;
        self.sdk_version().filter(|&version| version >= FIRST_INLINE_SDK)?;
        let message = format!(
            "the ROCr of ROCm {major}.{minor} {OVERFLOW}; this SDK's way round that ({INTERPOSITION}=1) can hang on them"
        );
        Some(Code::QueueOverflow.error(message).hint(REMEDY))
    }

    /// The hint for an application that SIGSEGV ended, unless ROCr's overflow is ruled out.
    pub fn crash_hint(
        &self,
        ending: &Ending,
        options: &Options,
        processes: &[TracedProcess],
    ) -> Option<String> {
        // A shell or `uv run` in between reports the signal as this status.
        if ending.cause != Cause::Itself || i32::from(ending.exit_code()) != 128 + libc::SIGSEGV {
            return None;
        }
        let mut crashed = processes.iter().filter(|process| !process.journal.finalised);
        let process = crashed.find(|process| !ran_inline(options, process))?;
        match self.release_loaded_by(process) {
            Some(release @ [major, minor]) => OVERFLOWING_RELEASES
                .contains(&release)
                .then(|| format!("the ROCr of ROCm {major}.{minor} {OVERFLOW}; {REMEDY}")),
            None => Some(format!(
                "its ROCm release is unknown, but the ROCr of 7.2, 7.11 and 7.12 {OVERFLOW}; on those, {REMEDY}"
            )),
        }
    }

    fn release_loaded_by(&self, process: &TracedProcess) -> Option<[u32; 2]> {
        let libraries = process.journal.header.rocm_libraries.iter();
        match libraries.map(Path::new).find(|path| path.to_string_lossy().contains(HSA)) {
            Some(runtime) => {
                Installation { folder: runtime.parent()?.to_owned(), is_certain: true }.release()
            }
            None => self.rocm.as_ref()?.release(),
        }
    }
}

fn ran_inline(options: &Options, process: &TracedProcess) -> bool {
    let version = version_numbers(process.journal.header.sdk_version.as_ref());
    let is_chosen = switch(INTERPOSITION).unwrap_or(&version[..] >= FIRST_SOUND_INLINE_SDK);
    !has_dispatch_trace(options) && &version[..] >= FIRST_INLINE_SDK && is_chosen
}
