//! The synthetic demo capture: a real kernel, timed by a model. No GPU ever ran it.

mod journal;
mod program;
mod timing;
mod trace;
mod units;

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use att_model::{IoContext, Result};

pub use crate::journal::KERNEL;
use crate::program::Program;

/// The kernel's source file. The line info names it relative to the capture's folder.
pub const SOURCE_FILE: &str = "synthetic_gemm.hip";

/// A version of the kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// Each tile is loaded just before it is used.
    Slow,
    /// The next tile is loaded while this one is multiplied.
    Tuned,
}

impl Variant {
    fn code_object(self) -> &'static [u8] {
        match self {
            Self::Slow => include_bytes!("../kernel/slow.hsaco"),
            Self::Tuned => include_bytes!("../kernel/tuned.hsaco"),
        }
    }

    /// Its trace, and the address of its first instruction. The tests ask hundreds of times.
    fn trace(self) -> &'static (Vec<u8>, u64) {
        static TRACES: [OnceLock<(Vec<u8>, u64)>; 2] = [const { OnceLock::new() }; 2];
        TRACES[self as usize].get_or_init(|| {
            let program = Program::parse(self.listing());
            let launch = journal::launch(program.entry);
            let trace =
                trace::encode(&timing::simulate(&program), journal::TARGET_CU, journal::LOAD, &launch);
            (trace, launch.entry_address)
        })
    }

    fn listing(self) -> &'static str {
        match self {
            Self::Slow => include_str!("../kernel/slow.lst"),
            Self::Tuned => include_str!("../kernel/tuned.lst"),
        }
    }
}

/// Writes a raw capture into `folder`: one trace, its code object, a journal and [`SOURCE_FILE`].
/// The bytes are the same every time.
pub fn write_capture(folder: &Path, variant: Variant) -> Result<()> {
    let (trace, entry_address) = variant.trace();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.join(name), bytes).at("write", folder.join(name));
    fs::create_dir_all(folder).at("create", folder)?;
    write(&journal::trace_file(), trace)?;
    write(&journal::code_object_file(), variant.code_object())?;
    write(SOURCE_FILE, include_bytes!("../kernel/synthetic_gemm.hip"))?;
    write(att_capture::layout::JOURNAL, &journal::text(*entry_address, trace.len() as u64))
}
