//! A raw dispatch as a [`WaveSource`], decoded on other threads while the visitor works.

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use att_model::{
    BlockStore, CodeTable, DispatchInfo, EngineRecords, Error, Instruction, IoContext, Record, Relay, Result,
    Spares, StateSpan, Trace, Wave, WaveSource, WaveVisitor, lock, relay,
};

use crate::dispatch::{Dispatch, processes};
use crate::engine::{self, EngineSink};
use crate::kept::{KeptWaves, WaveFile};
use crate::listing::Listing;
use crate::source_files::SourceFiles;
use crate::{DecodeOptions, RawCapture};

/// One dispatch of a raw capture.
pub struct RawSource {
    dispatch: Dispatch,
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
        dispatch,
        root: capture.root.clone(),
        source_dirs: options.source_dirs.clone(),
        more_threads: if options.threads() > 1 { 2 } else { 0 },
        table: Mutex::default(),
        wave_file: wave_file.clone(),
        kept: OnceLock::new(),
    };
    Ok((dispatches.map(source).collect(), warnings))
}

type Queue = Relay<(Arc<CodeTable>, Wave)>;

fn enqueue(waves: &mut Queue, code: &Arc<CodeTable>, wave: Wave) -> ControlFlow<()> {
    let size = wave.instructions.capacity();
    waves.send((code.clone(), wave), size)
}

fn queue_kept(kept: &KeptWaves, trace: &Trace, mut waves: Queue, spent: &Spares) -> Result<Trace> {
    let mut buffer = Vec::new();
    for position in 0..kept.len() {
        let wave = kept.read(position, spent.take(), &mut buffer);
        if enqueue(&mut waves, &trace.code, wave.at("read a temporary file in", std::env::temp_dir())?)
            .is_break()
        {
            break;
        }
    }
    Ok(trace.clone())
}

struct Sink<'a> {
    waves: Queue,
    spent: &'a Spares,
    /// The pieces of the wave that comes next, joined.
    long: Option<Wave>,
    kept: Option<KeptWaves>,
    buffer: Vec<u8>,
    records: EngineRecords,
    stopped: bool,
}

impl EngineSink for Sink<'_> {
    fn piece(&mut self, instructions: &[Instruction], states: &[StateSpan]) {
        let long = self.long.get_or_insert_with(|| self.spent.take().emptied());
        long.instructions.extend_from_slice(instructions);
        long.timeline.extend_from_slice(states);
    }

    fn wave(&mut self, code: &Arc<CodeTable>, wave: &mut Wave) -> ControlFlow<()> {
        if self.long.is_some() {
            self.piece(&wave.instructions, &wave.timeline);
        }
        let wave = match self.long.take() {
            Some(Wave { instructions, timeline, .. }) => Wave { instructions, timeline, ..*wave },
            None => std::mem::replace(wave, self.spent.take()),
        };
        // On a full disk the keeping ends, and a later stream decodes again.
        self.kept.take_if(|kept| kept.push(&wave, &mut self.buffer).is_err());
        let flow = enqueue(&mut self.waves, code, wave);
        self.stopped = flow.is_break();
        flow
    }

    fn record(&mut self, record: &Record<'_>) -> ControlFlow<()> {
        let records = &mut self.records;
        match *record {
            Record::Occupancy(batch) => records.occupancy.extend_from_slice(batch),
            Record::EarlierOccupancy(batch) => drop(records.occupancy.splice(..0, batch.iter().copied())),
            Record::Counters(batch) => records.counters.extend_from_slice(batch),
            Record::ShaderData(batch) => records.shader_data.extend_from_slice(batch),
            Record::Realtime(batch) => records.realtime.extend_from_slice(batch),
            Record::RealtimeFrequency(hertz) => records.realtime_frequency = Some(hertz),
            Record::Event(event) => records.events.push(event),
            Record::Dispatch(dispatch) => records.dispatches.push(dispatch),
            Record::GfxIp(_) | Record::Wave { .. } | Record::Info(_) | Record::OtherSimd(_) => {}
        }
        ControlFlow::Continue(())
    }
}

impl RawSource {
    fn decode(&self, waves: Queue, spent: &Spares) -> Result<Trace> {
        let listing = Listing::new(self.dispatch.raw.traces.len());
        let info = self.info().clone();
        let mut trace = Trace { old_decoder: info.names_old_decoder(), info, ..Trace::default() };
        let kept = self.wave_file.clone().map(KeptWaves::new);
        let mut sink = Sink {
            waves,
            spent,
            long: None,
            kept,
            buffer: Vec::new(),
            records: EngineRecords::default(),
            stopped: false,
        };
        let store = BlockStore::new(std::env::temp_dir());
        for position in 0..self.dispatch.raw.traces.len() {
            let health =
                engine::decode(&self.dispatch, &listing, position, &store, self.more_threads, &mut sink)?
                    .health;
            trace.engines.push(EngineRecords { health, ..std::mem::take(&mut sink.records) });
            if sink.stopped {
                break;
            }
        }
        // The visitor need not wait for the rest.
        drop(sink.waves);
        trace.code = listing.table();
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
        let ((waves, queue), spent) = (relay(), &Spares::default());
        std::thread::scope(|scope| {
            let decoder = scope.spawn(move || match self.kept.get() {
                Some((kept, trace)) => queue_kept(kept, trace, waves, spent),
                None => self.decode(waves, spent),
            });
            for (code, mut wave) in queue {
                if visit(&code, &mut wave).is_break() {
                    break;
                }
                spent.give_back(wave);
            }
            decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn source_text(&self, path: &str) -> Option<String> {
        let table = lock(&self.table).clone();
        let (_, bytes) =
            SourceFiles::new(&self.dispatch, &table, &[&self.root], &self.source_dirs).read(path)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
