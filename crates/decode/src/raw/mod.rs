//! A raw capture, ours or rocprofv3's: which processes traced what, and in which files.

mod files;
mod journal;
mod results_json;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use att_capture::scan::{Role, Scan};
use att_model::{CodeObjectLoad, Error, Result};

use crate::kernel;
use crate::placement::Placement;
pub(crate) use files::{BLOCK, GFX9_HEADER, ends_inside_a_block};
pub use files::{RawDispatch, RawProcess, RawTrace};

/// The raw files under a path.
#[derive(Debug, Clone, Default)]
pub struct RawCapture {
    /// The folder that was searched, or the one that holds the single trace that was named.
    pub root: PathBuf,
    /// The processes that left a trace, by folder and prefix.
    pub processes: Vec<RawProcess>,
    /// What could not be read, though the traces can do without it.
    pub warnings: Vec<Error>,
}

impl RawCapture {
    /// Lists the traces in a folder and below it, or one `.att` file with the code objects beside it.
    /// There may be none.
    pub fn find(path: &Path) -> Result<Self> {
        Scan::of(path).map(|scan| Self::new(&scan))
    }

    /// The traces of a scan, in its order, with what the journals and rocprofv3's `results.json` add.
    pub fn new(scan: &Scan) -> Self {
        let mut capture =
            Self { root: scan.root.clone(), processes: Vec::new(), warnings: scan.warnings.clone() };
        for files in &scan.processes {
            let mut process = RawProcess::new(files);
            capture.warnings.extend(results_json::add_loads(&mut process).err());
            capture.warnings.extend(journal::add_to(&mut process, !scan.is_one_file));
            capture.processes.push(process);
        }
        let traced: BTreeSet<_> = capture.processes.iter().filter_map(RawProcess::journal_folder).collect();
        let untraced =
            scan.files(Role::Journal).filter_map(Path::parent).filter(|folder| !traced.contains(*folder));
        capture.warnings.extend(untraced.filter_map(journal::lost_traces));
        capture
    }

    /// Says that the capture has just been taken on this machine: its source files and its ROCm are
    /// then read from where it names them.
    #[must_use]
    pub fn taken_here(mut self) -> Self {
        self.processes.iter_mut().for_each(|process| process.live = true);
        self
    }

    /// All dispatches, each with its process.
    pub fn dispatches(&self) -> impl Iterator<Item = (&RawProcess, &RawDispatch)> {
        self.processes
            .iter()
            .flat_map(|process| process.dispatches.iter().map(move |dispatch| (process, dispatch)))
    }

    /// Takes these load addresses, by code object id, over all others.
    pub fn set_load_addresses(&mut self, addresses: &[(u64, u64)]) {
        for process in &mut self.processes {
            process
                .loads
                .extend(addresses.iter().map(|&(id, address)| (id, CodeObjectLoad { id, address, size: 0 })));
        }
    }

    /// Fills in each dispatch's kernel, entry point and resources, and the load addresses that the
    /// traces announce. It needs no disassembler.
    pub fn identify_kernels(&mut self) {
        for process in &mut self.processes {
            let announced: Vec<_> =
                process.dispatches.iter().flat_map(RawDispatch::announced_loads).collect();
            announced.into_iter().for_each(|load| _ = process.loads.entry(load.id).or_insert(load));
            let code = process.code();
            for dispatch in &mut process.dispatches {
                *dispatch = kernel::identify(dispatch, &code, &Placement::new(&process.loads, dispatch));
            }
        }
    }
}
