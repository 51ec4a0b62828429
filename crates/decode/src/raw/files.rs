//! The raw files of one process, one dispatch and one shader engine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_capture::layout::{self, prefix::Prefix};
use att_capture::scan::ProcessFiles;
use att_model::{CodeObjectLoad, DispatchInfo, Pc, Process};
use att_rocm::{CodeFile, KeptText, Mapping};

/// The hardware writes a trace in blocks of this size, after the profiler's header on gfx9.
pub(crate) const BLOCK: usize = 32;
pub(crate) const GFX9_HEADER: usize = 8;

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
    /// What its journal or rocprofv3's database says that it ran.
    pub recorded: Option<Arc<Process>>,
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
    /// Its kernel's entry point, once [`crate::RawCapture::identify_kernels`] has found it.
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

impl RawProcess {
    pub(super) fn new(files: &ProcessFiles) -> Self {
        let mut process =
            Self { folder: files.folder.clone(), prefix: files.prefix.clone(), ..Self::default() };
        for (&id, (path, chip)) in &files.code_objects {
            process.code_objects.insert(id, CodeFile { path: path.clone(), gfx_target: chip.clone() });
        }
        // Without a journal, the chip is known only if all the code is for one.
        let mut chips = process.code_objects.values().filter_map(|file| file.gfx_target.clone());
        let gfx_target = chips.next().filter(|first| chips.all(|other| other == *first));
        for dispatch in &files.dispatches {
            let mut info = DispatchInfo::numbered(dispatch.name.agent, dispatch.name.dispatch);
            info.gpu.gfx_target.clone_from(&gfx_target);
            info.pid = files.prefix.parse().ok();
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

    /// The folder of its journal, if it has one.
    pub fn journal_folder(&self) -> Option<PathBuf> {
        Prefix { folder: self.folder.clone(), name: self.prefix.clone() }.journal_folder()
    }

    /// Where the text of its instructions is kept, if it is.
    pub fn text_file(&self) -> PathBuf {
        self.journal_folder().unwrap_or_else(|| self.folder.clone()).join(layout::DISASSEMBLY)
    }

    pub(crate) fn code(&self) -> att_rocm::ProcessCode {
        att_rocm::ProcessCode::new(self.code_objects.clone(), self.rocm_folder().map(Path::to_owned))
            .with_kept_text(self.text_file())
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
        let is_cut = |trace: Mapping| trace.is_empty() || ends_inside_a_block(&trace);
        !layout::is_compressed(&self.path) && Mapping::open(&self.path).is_ok_and(is_cut)
    }
}

impl RawDispatch {
    /// Whether `kept` has all the text that it needs.
    pub fn has_text_in(&self, kept: &KeptText) -> bool {
        kept.dispatches.contains(&(self.info.gpu.handle, self.info.launch.dispatch_id))
    }

    /// The architecture's major version, by the first sound header or else by the chip's name.
    pub fn gfxip(&self) -> Option<u8> {
        self.header()
            .map(|header| header.gfxip)
            .or_else(|| att_model::gfxip(self.info.gpu.gfx_target.as_deref()?))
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
        att_sqtt::without_stale_tail(file, self.info.gpu.gfx_target.as_deref())
    }

    /// The code objects that any engine's markers announce. Some captures have markers on only a few.
    pub(crate) fn announced_loads(&self) -> Vec<CodeObjectLoad> {
        self.mappings().flat_map(|bytes| att_sqtt::code_object_loads(self.trace_in(&bytes))).collect()
    }
}

pub(crate) fn ends_inside_a_block(trace: &[u8]) -> bool {
    let header =
        if att_sqtt::identify(trace).is_some_and(|header| header.gfxip == 9) { GFX9_HEADER } else { 0 };
    !(trace.len() - header).is_multiple_of(BLOCK)
}
