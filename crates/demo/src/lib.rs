//! The synthetic application of the demo: real kernels, timed by a model. No GPU ever ran them.

mod application;
mod counters;
mod journal;
mod kept_text;
mod kernels;
mod program;
mod timing;
mod trace;
mod units;

use std::fs;
use std::path::Path;

use att_capture::layout::{DISASSEMBLY, JOURNAL, RECORDS};
use att_capture::records;
use att_model::{IoContext, Result};

use crate::journal::Traced;
use crate::kernels::{ADD, Kernel, SCALE, SLOW_GEMM, TUNED_GEMM};

/// The GEMM's name.
pub const KERNEL: &str = kernels::GEMM_NAME;

/// Its source file. The line info names it relative to the capture's folder.
pub const SOURCE_FILE: &str = "synthetic_gemm.hip";

/// A version of the GEMM.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// Each tile is loaded just before it is used.
    Slow,
    /// The next tile is loaded while this one is multiplied.
    Tuned,
}

impl Variant {
    fn gemm(self) -> &'static Kernel {
        match self {
            Self::Slow => &SLOW_GEMM,
            Self::Tuned => &TUNED_GEMM,
        }
    }
}

/// Writes a raw capture of the GEMM alone into `folder`: one trace, its code object, a journal and [`SOURCE_FILE`].
/// The bytes are the same every time.
pub fn write_capture(folder: &Path, variant: Variant) -> Result<()> {
    let traced = [(variant.gemm(), 1)];
    write_traces(folder, &traced)?;
    write(folder, JOURNAL, &journal::text("synthetic GPU", &traced, Vec::new()))
}

/// Writes the same for each kernel of the whole application, with the records of its run, every launch's counters,
/// and the text of the instructions.
pub fn write_application(folder: &Path, variant: Variant) -> Result<()> {
    let gemm = variant.gemm();
    // In the order of a step, which has two additions.
    let traced = [(gemm, 1), (&ADD, 2), (&SCALE, 4)];
    write_traces(folder, &traced)?;
    kept_text::of(&traced, folder)?.add_to(&folder.join(DISASSEMBLY))?;
    let mut bytes = records::HEADER.to_vec();
    application::run(gemm).iter().for_each(|record| records::append(record, &mut bytes));
    write(folder, RECORDS, &bytes)?;
    // The product's name gives the peak of its memory.
    write(folder, JOURNAL, &journal::text("synthetic MI300X", &traced, journal::counter_tables(gemm)))
}

fn write_traces(folder: &Path, traced: &[Traced<'_>]) -> Result<()> {
    fs::create_dir_all(folder).at("create", folder)?;
    for &(kernel, dispatch_id) in traced {
        write(folder, &journal::trace_file(dispatch_id), &kernel.modelled().trace)?;
        write(folder, &journal::code_object_file(kernel), kernel.code_object)?;
        write(folder, &format!("{}.hip", kernel.name), kernel.source.as_bytes())?;
    }
    Ok(())
}

fn write(folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    fs::write(folder.join(name), bytes).at("write", folder.join(name))
}
