//! For tests: a library with the C ABI of AMD's `librocprof-trace-decoder`.
//!
//! A test depends on this crate, which makes cargo build the library, and calls [`install`].
//! The copy has the exports, record types and failures of the release that it poses as. Its waves
//! always come from the built-in decoder, so they follow the rules of 0.2.0.

mod exports;
mod records;

use std::fs;
use std::path::{Path, PathBuf};

/// The file beside an installed copy that makes it pose as 0.1.6.
const OLD_RELEASE_FILE: &str = "standin-poses-as-0.1.6";
/// The file beside an installed copy that holds the trace on which it aborts.
const FATAL_TRACE_FILE: &str = "standin-aborts-on";
/// The file beside an installed copy that, if it exists, grows by a byte with each trace.
const COUNT_FILE: &str = "standin-traces-parsed";

/// Which of AMD's releases to pose as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    /// Only `parse_data`. No events or dispatches; record type 5 is a debug text.
    V0_1_6,
    /// Also the handle API. Its `parse_data` aborts on damaged gfx9 data.
    V0_2_0,
}

/// Puts the library in `folder` under AMD's file name, and returns its path.
///
/// # Panics
/// If the caller is no test that cargo built, or the folder cannot be written.
pub fn install(folder: &Path, release: Release) -> PathBuf {
    let built = std::env::current_exe().expect("a path").with_file_name("libatt_decoder_standin.so");
    let mut library = fs::read(&built).unwrap_or_else(|cause| panic!("{}: {cause}", built.display()));
    fs::create_dir_all(folder).expect("a writable folder");
    if release == Release::V0_1_6 {
        hide_handle_api(&mut library);
        fs::write(folder.join(OLD_RELEASE_FILE), "").expect("a writable folder");
    }
    let path = folder.join("librocprof-trace-decoder.so");
    fs::write(&path, library).expect("a writable folder");
    path
}

/// Makes the copy in `folder` abort its process, in either entry point, once it has delivered the
/// first wave of exactly this trace, or at its end if it has no wave.
pub fn abort_on(folder: &Path, trace: &[u8]) {
    fs::write(folder.join(FATAL_TRACE_FILE), trace).expect("a writable folder");
}

/// How many traces the copy in `folder` parses during `work`, in any process.
pub fn count_parses(folder: &Path, work: impl FnOnce()) -> usize {
    fs::write(folder.join(COUNT_FILE), "").expect("a writable folder");
    work();
    fs::read(folder.join(COUNT_FILE)).expect("it was just made").len()
}

/// Callers tell the releases apart by their exports, so those that 0.1.6 lacks are misspelt.
fn hide_handle_api(library: &mut [u8]) {
    for function in ["create_handle", "destroy_handle", "set_isa_callback", "parse"] {
        let name = format!("rocprof_trace_decoder_{function}\0");
        // The loader's names come first in the file.
        let start = library.windows(name.len()).position(|window| window == name.as_bytes());
        library[start.expect("the library exports it")] = b'_';
    }
}
