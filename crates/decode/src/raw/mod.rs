//! A raw capture, ours or rocprofv3's: which processes traced what, and in which files.

mod journal;
mod results_json;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use att_capture::layout;
use att_capture::scan::{ProcessFiles, Role, Scan};
use att_model::{CodeObjectLoad, DispatchInfo, Error, Pc, Result};
use att_rocm::{CodeFile, Mapping};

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

/// What one process left.
#[derive(Debug, Clone, Default)]
pub struct RawProcess {
    /// The folder of its files.
    pub folder: PathBuf,
    /// What their names start with: the pid, or a label.
    pub prefix: String,
    /// Its code objects by id. A file may be compressed; the caller must then unpack it.
    pub code_objects: BTreeMap<u64, CodeFile>,
    /// Their load addresses by id, where known.
    pub loads: BTreeMap<u64, CodeObjectLoad>,
    /// Its traced dispatches, by ascending id.
    pub dispatches: Vec<RawDispatch>,
    /// The file of the SDK that it loaded, as its journal says.
    pub sdk_path: Option<PathBuf>,
    /// It has just run on this machine, so the paths in its files may be followed.
    pub live: bool,
}

/// One traced dispatch.
#[derive(Debug, Clone, Default)]
pub struct RawDispatch {
    /// What is known of it without decoding.
    pub info: DispatchInfo,
    /// Its files, by ascending shader engine.
    pub traces: Vec<RawTrace>,
    /// The id of its kernel's code object.
    pub code_object: Option<u64>,
    /// Its kernel's entry point, once [`RawCapture::identify_kernels`] has found it.
    pub entry: Option<Pc>,
    /// The bytes that each engine could hold.
    pub capacity: Option<u64>,
    /// What it could hold instead under some SDKs.
    pub wider_capacity: Option<u64>,
}

/// The trace of one shader engine.
#[derive(Debug, Clone, Default)]
pub struct RawTrace {
    /// The shader engine.
    pub shader_engine: u32,
    /// The file. It may be compressed; the caller must then unpack it.
    pub path: PathBuf,
    /// The SDK said that the buffer overflowed.
    pub overflowed: bool,
    /// Its size when it was captured, if a journal says.
    pub recorded_bytes: Option<u64>,
    /// The journal names it, but there is no such file.
    pub missing: bool,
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
        let traced: BTreeSet<&Path> = scan.processes.iter().map(|process| process.folder.as_path()).collect();
        let untraced =
            scan.files(Role::Journal).filter_map(Path::parent).filter(|folder| !traced.contains(folder));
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
                *dispatch = crate::kernel::identify(
                    dispatch,
                    &code,
                    &crate::placement::Placement::new(&process.loads, dispatch),
                );
            }
        }
    }
}

impl RawProcess {
    fn new(files: &ProcessFiles) -> Self {
        let mut process =
            Self { folder: files.folder.clone(), prefix: files.prefix.clone(), ..Self::default() };
        for (&id, (path, chip)) in &files.code_objects {
            process.code_objects.insert(id, CodeFile { path: path.clone(), gfx_target: chip.clone() });
        }
        // Without a journal, the chip is known only if all the code is for one.
        let mut chips = process.code_objects.values().filter_map(|file| file.gfx_target.clone());
        let gfx_target = chips.next().filter(|first| chips.all(|other| other == *first));
        for dispatch in &files.dispatches {
            let info = DispatchInfo {
                agent: dispatch.name.agent,
                dispatch_id: dispatch.name.dispatch,
                gfx_target: gfx_target.clone(),
                pid: files.prefix.parse().ok(),
                ..DispatchInfo::default()
            };
            let trace = |(&shader_engine, path): (&u32, &PathBuf)| RawTrace {
                shader_engine,
                path: path.clone(),
                ..RawTrace::default()
            };
            let traces = dispatch.traces.iter().map(trace).collect();
            process.dispatches.push(RawDispatch { info, traces, ..RawDispatch::default() });
        }
        process
    }

    pub(crate) fn code(&self) -> att_rocm::ProcessCode {
        att_rocm::ProcessCode::new(self.code_objects.clone(), self.rocm_folder().map(Path::to_owned))
    }

    /// The folder of the SDK that it loaded. Libraries are loaded from there, so a capture that may
    /// have come from elsewhere has no say.
    pub fn rocm_folder(&self) -> Option<&Path> {
        self.sdk_path.as_deref().filter(|_| self.live)?.parent()
    }
}

impl RawTrace {
    /// Whether its size alone shows that it was cut: it is empty, or ends inside one of the GPU's blocks.
    pub fn is_plainly_cut(&self) -> bool {
        let is_cut = |trace: Mapping| trace.is_empty() || crate::health::ends_inside_a_block(&trace);
        !layout::is_compressed(&self.path) && Mapping::open(&self.path).is_ok_and(is_cut)
    }
}

impl RawDispatch {
    /// The architecture's major version, by the first sound header or else by the chip's name.
    pub fn gfxip(&self) -> Option<u8> {
        self.header()
            .map(|header| header.gfxip)
            .or_else(|| att_model::gfxip(self.info.gfx_target.as_deref()?))
    }

    pub(crate) fn header(&self) -> Option<att_sqtt::Header> {
        self.mappings().find_map(|bytes| att_sqtt::identify(&bytes))
    }

    /// The traces that can be read. Decoding reports the others.
    pub(crate) fn mappings(&self) -> impl Iterator<Item = Mapping> {
        self.traces.iter().filter_map(|trace| Mapping::open(&trace.path).ok())
    }

    /// The part of one of its files that is this dispatch's trace.
    pub(crate) fn trace_in<'a>(&self, file: &'a [u8]) -> &'a [u8] {
        att_sqtt::without_stale_tail(file, self.info.gfx_target.as_deref())
    }

    /// The code objects that any engine's markers announce. Some captures have markers on only a few.
    pub(crate) fn announced_loads(&self) -> Vec<CodeObjectLoad> {
        self.mappings().flat_map(|bytes| att_sqtt::code_object_loads(self.trace_in(&bytes))).collect()
    }
}
