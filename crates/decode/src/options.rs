//! How a capture is decoded.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::Originals;
use crate::decoder::Isolation;
use att_capture::options::DecoderChoice;
use att_model::{WaveKey, WavePattern};

/// More threads than this only wait for the disk.
const MOST_THREADS_BY_DEFAULT: usize = 16;

/// How a capture is decoded.
#[derive(Debug, Clone, Default)]
pub struct DecodeOptions {
    /// Which decoder runs.
    pub decoder: DecoderChoice,
    /// Where to look first for AMD's library.
    pub decoder_dirs: Vec<PathBuf>,
    /// Where AMD's library runs.
    pub isolation: Isolation,
    /// Code object ids with their load addresses. These outrank what the capture's files say.
    pub load_addresses: Vec<(u64, u64)>,
    /// Leave a PC absolute where the trace does, as rocprofv3 would.
    pub keep_absolute_pcs: bool,
    /// The names of the in-trace counters, for a capture that does not record them.
    pub counter_names: Vec<String>,
    /// Further folders in which to look for source files.
    pub source_dirs: Vec<PathBuf>,
    /// The bundles of the capture that the application replays, whose source copies serve again.
    pub replayed_bundles: Vec<PathBuf>,
    /// The files that a bundle's problems name, where the capture's are temporary copies.
    pub originals: Originals,
    /// The dispatches to decode, by id; all if empty.
    pub dispatch_ids: Vec<u64>,
    /// Keep the waves of a first stream in a temporary file, for a command that reads them again.
    pub keep_waves: bool,
    /// Which waves get a file.
    pub wave_files: WaveFiles,
    /// What to do about a bundle that is already there.
    pub existing: Existing,
    /// The number of threads; by default one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Counts the work as it is done.
    pub progress: Arc<Progress>,
}

impl DecodeOptions {
    pub(crate) fn threads(&self) -> usize {
        let cores = || {
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS_BY_DEFAULT))
        };
        self.jobs.map_or_else(cores, NonZeroUsize::get)
    }
}

/// What to do about a bundle that is already there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Existing {
    /// Keep it and make the missing ones. It is an error if none is missing.
    #[default]
    Refuse,
    /// The same, but never an error.
    Keep,
    /// Replace it.
    Replace,
}

/// The work done so far.
#[derive(Debug, Default)]
pub struct Progress {
    /// Trace files to decode.
    pub files: AtomicU64,
    /// Those that are done.
    pub files_done: AtomicU64,
    /// Instructions decoded.
    pub instructions: AtomicU64,
}

/// Which waves get a file. The statistics always cover all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum WaveFiles {
    /// Every wave.
    #[default]
    All,
    /// Those that match one of these; none if the list is empty.
    Only(Vec<WavePattern>),
}

impl WaveFiles {
    /// Whether no wave gets a file.
    pub(crate) fn is_none(&self) -> bool {
        matches!(self, Self::Only(patterns) if patterns.is_empty())
    }

    pub(crate) fn includes(&self, key: WaveKey) -> bool {
        match self {
            Self::All => true,
            Self::Only(patterns) => patterns.iter().any(|pattern| pattern.matches(key)),
        }
    }
}
