//! Decodes a few dispatches of one process side by side: first all their waves, then the files
//! that cover a whole dispatch.

use std::mem::take;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use crate::decoder::Decoder;
use att_bundle::{BundleWriter, Closing, EngineFiles, EngineWriter, KernelNumbers, OutputFolder, Sidecar};
use att_model::{
    BlockStore, Code, CodeTable, Instruction, PackedPart, Record, Result, Spares, StateSpan, Wave, lock,
};

use super::horizon::{EngineHorizon, Horizon};
use super::result::{Decoded, DecodedDispatch, bundle_name};
use super::shared::{self, Both, Reader};
use super::threads::{self, JobQueue};
use crate::collector::Collector;
use crate::dispatch::{Dispatch, Process};
use crate::engine::{self, EngineSink, Finished};
use crate::listing::Listing;
use crate::source_files::SourceFiles;
use crate::{DecodeOptions, RawDispatch, RawSource, WaveFiles};

/// Instructions that may wait for a thread to write them: about 30 MB.
const QUEUED_INSTRUCTIONS: usize = 1 << 20;
/// The same without wave files. Counting alone is too quick to be worth that memory.
const QUEUED_FOR_COUNTING: usize = 1 << 15;
/// So many packed instructions count as one there.
const PACKING: usize = 8;

/// A dispatch on its way into a bundle.
struct PendingBundle {
    dispatch: Arc<Dispatch>,
    listing: Listing,
    bundle: BundleWriter,
    horizon: Horizon,
    engines: Mutex<Vec<(Finished, EngineFiles)>>,
}

impl PendingBundle {
    fn new(
        process: &Arc<Process>,
        raw: &RawDispatch,
        output: &OutputFolder,
        store: &Arc<BlockStore>,
        options: &DecodeOptions,
    ) -> Result<Self> {
        let bundle = BundleWriter::new(output, bundle_name(raw), raw.gfxip().unwrap_or(9), store.clone())?;
        Ok(Self {
            dispatch: Arc::new(Dispatch::new(process, raw, options)),
            listing: Listing::new(raw.traces.len()),
            bundle,
            horizon: Horizon::new(raw.traces.len()),
            engines: Mutex::default(),
        })
    }

    /// Puts the bundle in its place, unless the reading failed or an earlier bundle holds more.
    fn publish(
        self,
        mut result: DecodedDispatch,
        sidecar: &Sidecar,
        output: &OutputFolder,
    ) -> Result<Decoded> {
        result.failed = is_failed_read(&result);
        if result.failed {
            return Ok(Decoded { dispatches: vec![result], warnings: Vec::new() });
        }
        match self.bundle.publish(sidecar) {
            Ok(warnings) => Ok(Decoded { dispatches: vec![result], warnings }),
            Err(refusal) if refusal.code == Code::BundleHasMore => {
                // The problems say why the new one has less.
                let warnings = result.problems().cloned().chain([refusal]).collect();
                let kept = DecodedDispatch::kept(&self.dispatch.raw, output.path());
                Ok(Decoded { dispatches: vec![kept], warnings })
            }
            Err(error) => Err(error),
        }
    }
}

/// What one thread decodes of a dispatch.
#[derive(Clone, Copy)]
enum Part<'a> {
    Engine(usize),
    /// A stream gives the engines in their order.
    AllFor(Reader<'a>),
}

/// What a thread that decodes leaves to others.
enum Job<'a> {
    Wave(&'a BundleWriter, Arc<CodeTable>, Wave, Box<PackedPart>),
    StatesUntil(&'a BundleWriter, i64),
}

struct Sink<'a, 'run> {
    bundle: &'a BundleWriter,
    jobs: &'run JobQueue<'run, Job<'a>>,
    spent: &'run Spares,
    store: &'run Arc<BlockStore>,
    /// The pieces of the wave that comes next.
    packed: PackedPart,
    options: &'run DecodeOptions,
    horizon: EngineHorizon<'a>,
    writer: EngineWriter,
    status: Result<()>,
}

impl Sink<'_, '_> {
    fn flow(&self) -> ControlFlow<()> {
        if self.status.is_err() || self.jobs.failed() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl EngineSink for Sink<'_, '_> {
    fn needs_states(&self) -> bool {
        !self.options.wave_files.is_none()
    }

    fn piece(&mut self, instructions: &[Instruction], states: &[StateSpan]) {
        self.options.progress.instructions.fetch_add(instructions.len() as u64, Relaxed);
        self.packed.instructions.extend(instructions, self.store);
        self.packed.timeline.extend(states, self.store);
    }

    fn wave(&mut self, code: &Arc<CodeTable>, wave: &mut Wave) -> ControlFlow<()> {
        self.options.progress.instructions.fetch_add(wave.instructions.len() as u64, Relaxed);
        let (packed, begin) = (Box::new(take(&mut self.packed)), wave.begin);
        let size = wave.instructions.capacity() + packed.instructions.len() / PACKING;
        self.jobs.submit(size, Job::Wave(self.bundle, code.clone(), take(wave), packed));
        if let Some(horizon) = self.horizon.note(begin) {
            self.jobs.offer(Job::StatesUntil(self.bundle, horizon));
        }
        *wave = self.spent.take();
        self.flow()
    }

    fn record(&mut self, record: &Record<'_>) -> ControlFlow<()> {
        if self.status.is_ok() {
            self.status = self.writer.add(record);
        }
        self.flow()
    }
}

/// `read` is the position of a dispatch that has a reader.
pub(super) fn decode(
    process: &Arc<Process>,
    dispatches: &[&RawDispatch],
    output: &OutputFolder,
    root: &Path,
    kernels: &mut KernelNumbers,
    read: Option<(usize, Reader<'_>)>,
    options: &DecodeOptions,
) -> Result<Decoded> {
    let store = BlockStore::new(output.path());
    let start = |raw: &&RawDispatch| PendingBundle::new(process, raw, output, &store, options);
    let batch = dispatches.iter().map(start).collect::<Result<Vec<_>>>()?;
    std::thread::scope(|scope| {
        let prepare = || batch.iter().for_each(|pending| pending.dispatch.prepare_disassembler());
        if may_fork(process, &batch) {
            // A child must not be forked while another thread is in the middle of loading a library.
            prepare();
        } else if options.threads() > 1 {
            // Loading is slow, so it overlaps the first waves. If no thread starts, the decoder loads it.
            let _ = std::thread::Builder::new().spawn_scoped(scope, prepare);
        }
        write_waves(&batch, &store, read, root, options)
    })?;
    let results = close(&batch, &[output.path(), root], kernels, options)?;
    let mut decoded = Decoded::default();
    for (pending, (result, sidecar)) in batch.into_iter().zip(results) {
        decoded.absorb(pending.publish(result, &sidecar, output)?);
    }
    Ok(decoded)
}

/// Whether AMD's library, which runs in a forked child, decodes any of the batch.
fn may_fork(process: &Process, batch: &[PendingBundle]) -> bool {
    match process.decoder {
        Decoder::Builtin => false,
        Decoder::Library(..) => true,
        Decoder::BuiltinOr(..) => batch.iter().any(|pending| pending.dispatch.raw.info.names_old_decoder()),
    }
}

/// Whether the bundle would show a fault of the reading, and not what the capture holds.
fn is_failed_read(result: &DecodedDispatch) -> bool {
    let has = |code: Code| result.problems().any(|problem| problem.code == code);
    let has_nothing = result.engines.iter().all(|engine| engine.waves == 0 && engine.waves_by_cu.is_empty());
    has(Code::FileUnreadable) || has_nothing && (has(Code::TraceInvalid) || has(Code::DecoderCrashed))
}

fn write_waves<'a>(
    batch: &'a [PendingBundle],
    store: &Arc<BlockStore>,
    read: Option<(usize, Reader<'_>)>,
    root: &Path,
    options: &DecodeOptions,
) -> Result<()> {
    let spent = Spares::default();
    // The dispatch with a reader takes longest, so it comes first.
    let others = batch.iter().enumerate().filter(|&(index, _)| read.is_none_or(|(read, _)| read != index));
    let engines = others.flat_map(|(_, pending)| {
        (0..pending.dispatch.raw.traces.len()).map(move |position| (pending, Part::Engine(position)))
    });
    let parts = read.map(|(index, reader)| (&batch[index], Part::AllFor(reader))).into_iter().chain(engines);
    let threads_each = options.threads() / parts.clone().count().max(1);
    let write_engine = |pending: &'a PendingBundle,
                        position: usize,
                        jobs: &JobQueue<'_, Job<'a>>,
                        collector: Option<&mut Collector<'_>>| {
        let writer = pending.bundle.engine(pending.dispatch.raw.traces[position].shader_engine);
        let (bundle, horizon) = (&pending.bundle, pending.horizon.engine(position));
        let mut sink = Sink {
            bundle,
            jobs,
            spent: &spent,
            store,
            packed: PackedPart::default(),
            options,
            horizon,
            writer,
            status: Ok(()),
        };
        let (both, more_threads) =
            (&mut Both(&mut sink, collector), more_threads(&pending.dispatch.raw, threads_each));
        let finished =
            engine::decode(&pending.dispatch, &pending.listing, position, store, more_threads, both)?;
        let health = finished.health.clone();
        let files = sink.status.and_then(|()| sink.writer.finish())?;
        lock(&pending.engines).push((finished, files));
        options.progress.files_done.fetch_add(1, Relaxed);
        Ok(health)
    };
    let write_part = |(pending, part): (&'a PendingBundle, Part<'_>), jobs: &JobQueue<'_, Job<'a>>| match part
    {
        Part::Engine(position) => write_engine(pending, position, jobs, None).map(drop),
        Part::AllFor(reader) => shared::write_and_read(
            RawSource::new(pending.dispatch.clone(), root, options),
            reader,
            (&pending.listing, store),
            pending.dispatch.raw.traces.len(),
            &|position, collector| write_engine(pending, position, jobs, collector),
        ),
    };
    let limit = if options.wave_files.is_none() { QUEUED_FOR_COUNTING } else { QUEUED_INSTRUCTIONS };
    threads::run(options.threads(), parts, write_part, limit, |job| match job {
        Job::Wave(bundle, code, wave, packed) => {
            bundle.add_wave(&code, &wave, *packed, options.wave_files.includes(wave.key))?;
            spent.give_back(wave);
            Ok(())
        }
        Job::StatesUntil(bundle, horizon) => bundle.write_states_until(horizon),
    })
}

/// How many threads an engine that has so many may start to read its trace.
///
/// Splitting the reading costs some CPU time, and two threads are kept busy without, by an engine and the writing of
/// its waves. But gfx9's waves take so long to build that the writer would wait.
fn more_threads(dispatch: &RawDispatch, threads: usize) -> usize {
    threads.saturating_sub(if dispatch.gfxip() == Some(9) { 1 } else { 2 })
}

type Task<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;

/// `folders` starts with the output folder.
fn close(
    batch: &[PendingBundle],
    folders: &[&Path],
    kernels: &mut KernelNumbers,
    options: &DecodeOptions,
) -> Result<Vec<(DecodedDispatch, Sidecar)>> {
    let (mut results, mut tasks) = (Vec::new(), Vec::<(usize, Task<'_>)>::new());
    for PendingBundle { dispatch, listing, bundle, engines, .. } in batch {
        let mut engines = take(&mut *lock(engines));
        engines.sort_by_key(|(finished, _)| finished.health.shader_engine);
        let (finished, files): (Vec<Finished>, Vec<_>) = engines.into_iter().unzip();
        if let Some(loads) = finished.iter().map(|engine| engine.loads.as_deref()).collect::<Option<Vec<_>>>()
        {
            dispatch.placement.learn(loads.concat());
        }
        let table = listing.table();
        let mut closing = Closing::new(files, kernels, |entry| {
            (dispatch.shown(entry), dispatch.kernel_at(dispatch.shown(entry)))
        });
        closing.markers = dispatch.markers(&table);
        closing.marker_layouts = dispatch.marker_layouts(&table);
        let executions = finished.iter().map(|engine| engine.executions).sum();
        let mut sidecar = Sidecar {
            schema_version: Sidecar::VERSION,
            dispatch: dispatch.raw.info.clone(),
            engines: finished.into_iter().map(|engine| engine.health).collect(),
            partial: options.wave_files != WaveFiles::All,
        };
        for problem in sidecar.engines.iter_mut().flat_map(|engine| &mut engine.problems) {
            problem.message = options.originals.named_in(&problem.message);
        }
        let mut result = DecodedDispatch::written(sidecar.clone(), folders[0], &table, &bundle.costs(&table));
        result.executions = Some(executions);
        let sources = SourceFiles::new(dispatch, &table, folders, &options.source_dirs)
            .with_copies_in(&options.replayed_bundles)
            .read_all(&table);
        result.sources_missing = sources.missing;
        for (source, content) in sources.found {
            closing.sources.push((source.path.clone(), content));
            result.sources.push(source);
        }
        results.push((result, sidecar.clone()));
        tasks.extend(bundle.state_jobs().map(|(size, job)| (size, Box::new(job) as Task<'_>)));
        tasks.push((closing.size(), Box::new(move || bundle.close(closing, &table, &sidecar))));
    }
    // The largest first, so that the threads end together.
    tasks.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    threads::run(options.threads(), tasks.into_iter(), |(_, task), _| task(), 0, |()| Ok(()))?;
    Ok(results)
}
