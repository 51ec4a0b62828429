//! A raw dispatch as a [`WaveSource`], decoded on other threads while the visitor works.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use att_model::{
    BlockStore, CodeTable, DispatchInfo, EngineHealth, EngineRecords, Error, IoContext, PackedList,
    PackedWaveVisitor, Result, Spares, Trace, WaveSource, WaveVisitor, lock, relay,
};

use crate::collector::{Collector, Pieces, Queue, enqueue};
use crate::dispatch::{Dispatch, processes};
use crate::engine;
use crate::kept::{KeptWaves, WaveFile};
use crate::listing::Listing;
use crate::source_files::SourceFiles;
use crate::{DecodeOptions, RawCapture};

/// One dispatch of a raw capture.
pub struct RawSource {
    dispatch: Arc<Dispatch>,
    root: PathBuf,
    source_dirs: Vec<PathBuf>,
    /// The threads that may be started to read the tokens.
    more_threads: usize,
    /// The table of the latest stream.
    table: Mutex<Arc<CodeTable>>,
    /// Where waves are kept, if they are to be.
    wave_file: Option<Arc<WaveFile>>,
    /// All that the first whole stream gave.
    kept: OnceLock<(KeptWaves, Trace)>,
}

/// The dispatches of a capture, in its order, and warnings about the choice of decoder.
pub fn sources(capture: &RawCapture, options: &DecodeOptions) -> Result<(Vec<RawSource>, Vec<Error>)> {
    let (processes, warnings) = processes(capture, options)?;
    let dispatches = processes
        .iter()
        .flat_map(|process| process.raw.dispatches.iter().map(|raw| Dispatch::new(process, raw, options)));
    // Keeping waves only saves time, so without a temporary folder they are decoded again.
    let wave_file = options.keep_waves.then(WaveFile::create).and_then(io::Result::ok);
    let source = |dispatch| RawSource {
        wave_file: wave_file.clone(),
        ..RawSource::new(Arc::new(dispatch), &capture.root, options)
    };
    Ok((dispatches.map(source).collect(), warnings))
}

/// What decodes a dispatch for a stream.
#[derive(Clone, Copy)]
pub(crate) struct Engines<'a> {
    pub listing: &'a Listing,
    pub store: &'a Arc<BlockStore>,
    /// Decodes the trace at a position.
    pub decode: &'a (dyn Fn(usize, &mut Collector<'_>) -> Result<EngineHealth> + Sync),
}

/// How a stream gives a long wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LongWaves {
    Whole,
    Packed,
}

fn queue_kept(kept: &KeptWaves, trace: &Trace, mut waves: Queue, spent: &Spares) -> Result<Trace> {
    let mut buffer = Vec::new();
    for position in 0..kept.len() {
        let wave = kept.read(position, spent.take(), &mut buffer);
        let wave = wave.at("read a temporary file in", std::env::temp_dir())?;
        if enqueue(&mut waves, &trace.code, wave, PackedList::default()).is_break() {
            break;
        }
    }
    Ok(trace.clone())
}

impl RawSource {
    pub(crate) fn new(dispatch: Arc<Dispatch>, root: &Path, options: &DecodeOptions) -> Self {
        Self {
            dispatch,
            root: root.to_owned(),
            source_dirs: options.source_dirs.clone(),
            more_threads: if options.threads() > 1 { 2 } else { 0 },
            table: Mutex::default(),
            wave_file: None,
            kept: OnceLock::new(),
        }
    }

    /// A stream that decodes for itself alone.
    pub(crate) fn stream_alone(&self, form: LongWaves, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        let listing = &Listing::new(self.dispatch.raw.traces.len());
        let store = &BlockStore::new(std::env::temp_dir());
        let decode = &|position, sink: &mut Collector<'_>| {
            Ok(engine::decode(&self.dispatch, listing, position, store, self.more_threads, sink)?.health)
        };
        self.stream_of(Engines { listing, store, decode }, form, visit)
    }

    pub(crate) fn stream_of(
        &self,
        engines: Engines<'_>,
        form: LongWaves,
        visit: &mut PackedWaveVisitor<'_>,
    ) -> Result<Trace> {
        let ((waves, queue), spent) = (relay(), &Spares::default());
        std::thread::scope(|scope| {
            let decoder = scope.spawn(move || match self.kept.get() {
                Some((kept, trace)) => queue_kept(kept, trace, waves, spent),
                None => self.decode(engines, form, waves, spent),
            });
            for (code, mut wave, earlier) in queue {
                if visit(&code, &mut wave, earlier).is_break() {
                    break;
                }
                spent.give_back(wave);
            }
            decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn decode(&self, engines: Engines<'_>, form: LongWaves, waves: Queue, spent: &Spares) -> Result<Trace> {
        let info = self.info().clone();
        let mut trace = Trace { old_decoder: info.names_old_decoder(), info, ..Trace::default() };
        let kept = self.wave_file.clone().map(KeptWaves::new);
        let pieces = match form {
            LongWaves::Packed if kept.is_none() => {
                Pieces::Packed(PackedList::default(), engines.store.clone())
            }
            _ => Pieces::Joined(None),
        };
        let mut sink =
            Collector { waves, spent, pieces, kept, records: EngineRecords::default(), stopped: false };
        for position in 0..self.dispatch.raw.traces.len() {
            let health = (engines.decode)(position, &mut sink)?;
            trace.engines.push(EngineRecords { health, ..std::mem::take(&mut sink.records) });
            if sink.stopped {
                break;
            }
        }
        // The visitor need not wait for the rest.
        drop(sink.waves);
        trace.code = engines.listing.table();
        // A kernel's entry has no id, so no marker in the trace can name it.
        let markers = self.dispatch.markers(&trace.code).into_iter().filter(|marker| marker.kind != 'K');
        trace.marker_names = markers.map(|marker| (marker.id, marker.name)).collect();
        trace.marker_layouts = self.dispatch.marker_layouts(&trace.code);
        self.name_kernels(&mut trace);
        *lock(&self.table) = trace.code.clone();
        if let Some(kept) = sink.kept.filter(|_| !sink.stopped) {
            self.kept.get_or_init(|| (kept, trace.clone()));
        }
        Ok(trace)
    }

    fn name_kernels(&self, trace: &mut Trace) {
        let mut shown = rustc_hash::FxHashMap::default();
        for engine in &mut trace.engines {
            let launched = engine.dispatches.iter_mut().map(|record| &mut record.entry);
            for pc in engine.occupancy.iter_mut().map(|record| &mut record.pc).chain(launched) {
                *pc = *shown.entry(*pc).or_insert_with(|| self.dispatch.shown(*pc));
            }
        }
        trace.kernel_names =
            shown.into_values().filter_map(|pc| Some((pc, self.dispatch.kernel_at(pc)?))).collect();
    }
}

impl WaveSource for RawSource {
    fn info(&self) -> &DispatchInfo {
        &self.dispatch.raw.info
    }

    fn gfxip(&self) -> Option<u8> {
        self.dispatch.raw.gfxip()
    }

    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace> {
        self.stream_alone(LongWaves::Whole, &mut |code, wave, _| visit(code, wave))
    }

    fn stream_instructions(&self, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        self.stream_alone(LongWaves::Packed, visit)
    }

    fn source_text(&self, path: &str) -> Option<String> {
        let table = lock(&self.table).clone();
        let (_, bytes) =
            SourceFiles::new(&self.dispatch, &table, &[&self.root], &self.source_dirs).read(path)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
