//! A raw capture, ours or rocprofv3's: which processes traced what, and in which files.

mod files;
mod results_json;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use att_capture::journal::Journal;
use att_capture::layout::JOURNAL;
use att_capture::options::wider_engine_capacity;
use att_model::{CodeObjectLoad, DispatchInfo, Error, Pc, Result};
use att_trace::{CodeFile, Mapping};

/// The SDK's flag for a trace that overflowed its buffer.
const GPU_BUFFER_FULL: u32 = 2;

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
    /// Its code objects by id. A path may end in `.zst`; the caller must then unpack it.
    pub code_objects: BTreeMap<u64, CodeFile>,
    /// Their load addresses by id, where known.
    pub loads: BTreeMap<u64, CodeObjectLoad>,
    /// Its traced dispatches, by ascending id.
    pub dispatches: Vec<RawDispatch>,
    /// The folder of the SDK that it loaded, if it ran on this machine.
    pub rocm_folder: Option<PathBuf>,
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
    /// The file. It may end in `.zst`; the caller must then unpack it.
    pub path: PathBuf,
    /// The SDK said that the buffer overflowed.
    pub overflowed: bool,
    /// Its size when it was captured, if a journal says.
    pub recorded_bytes: Option<u64>,
}

impl RawCapture {
    /// Lists the traces in a folder and below it, or one `.att` file with the code objects beside it.
    /// There may be none.
    pub fn find(path: &Path) -> Result<Self> {
        let mut capture = files::find(path)?;
        for process in &mut capture.processes {
            capture.warnings.extend(results_json::add_loads(process).err());
            capture.warnings.extend(process.add_journal().err());
        }
        Ok(capture)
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
    pub(crate) fn code(&self) -> att_trace::ProcessCode {
        att_trace::ProcessCode::new(self.code_objects.clone(), self.rocm_folder.clone())
    }

    fn add_journal(&mut self) -> Result<()> {
        if !self.folder.join(JOURNAL).is_file() {
            return Ok(());
        }
        let journal = Journal::read_without_launches(&self.folder)?;
        self.loads.extend(journal.loads().into_iter().map(|load| (load.id, load)));
        // Libraries are loaded from there, so a capture must not be able to name just any folder.
        let sdk = journal
            .process
            .sdk_path
            .as_deref()
            .map(Path::new)
            .filter(|sdk| is_installed_sdk(sdk, &self.folder));
        self.rocm_folder = sdk.and_then(Path::parent).map(Path::to_owned);
        for dispatch in &mut self.dispatches {
            let Some(trace) = journal.trace(dispatch.info.agent, dispatch.info.dispatch_id) else {
                dispatch.info.origin = journal.process.origin;
                continue;
            };
            dispatch.info = journal.dispatch_info(trace);
            dispatch.code_object =
                journal.kernels.get(&trace.launch.shape.kernel_id).map(|kernel| kernel.code_object_id);
            dispatch.capacity = Some(trace.capacity).filter(|&capacity| capacity > 0);
            dispatch.wider_capacity = journal.settings.as_ref().map(|settings| {
                wider_engine_capacity(settings.trace.buffer_size, trace.engine_mask.count_ones())
            });
            for file in &mut dispatch.traces {
                let engine = trace.engines.iter().find(|engine| engine.shader_engine == file.shader_engine);
                file.recorded_bytes = engine.map(|engine| engine.bytes);
                file.overflowed =
                    engine.and_then(|engine| engine.flags).is_some_and(|flags| flags & GPU_BUFFER_FULL != 0);
            }
        }
        Ok(())
    }
}

/// Whether `sdk` is an SDK on this machine, as opposed to a file that came with the capture.
///
/// A path that the loader gave is absolute and not under `/proc`, whose links could lead into the
/// working directory; and an installation does not lie beside or inside a process folder.
fn is_installed_sdk(sdk: &Path, process_folder: &Path) -> bool {
    let named =
        sdk.file_name().is_some_and(|name| name.to_string_lossy().starts_with("librocprofiler-sdk.so"));
    let root = process_folder.canonicalize().ok().and_then(|folder| Some(folder.parent()?.to_owned()));
    let outside = sdk.canonicalize().ok().zip(root).is_some_and(|(sdk, root)| !sdk.starts_with(root));
    named && outside && sdk.is_absolute() && !["/proc", "/dev"].iter().any(|special| sdk.starts_with(special))
}

impl RawDispatch {
    /// The architecture's major version, by the first sound header or else by the chip's name.
    pub fn gfxip(&self) -> Option<u8> {
        self.header()
            .map(|header| header.gfxip)
            .or_else(|| att_trace::gfxip(self.info.gfx_target.as_deref()?))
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
