//! One process's capture: its filters and its background work.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use att_capture::filter::{Budget, Gate, KernelFilter, LaunchFilter};
use att_capture::journal::{Entry, Mode, Settings};
use att_capture::layout::triggers::Request;
use att_capture::options::Options;
use att_model::{Code, Error, Result, names};

use crate::backlog::Backlog;
use crate::handover::Handover;
use crate::host::{self, PerProcess};
use crate::kernels::{KernelState, KernelTable};
use crate::ledger::Ledger;
use crate::measuring::Measuring;
use crate::process_folder::Folder;
use crate::records::RecordQueue;
use crate::store::Store;
use crate::tool::Tool;
use crate::triggers::{POLL_PERIOD, Triggers};
use crate::window_state::Windows;
use crate::{counter_faults, neighbours, requests};

/// How often the counts are journalled once launches are too many to list.
const COUNTS_PERIOD: Duration = Duration::from_secs(10);

pub(crate) static RECORDER: PerProcess<Result<Recorder>> = PerProcess::new();

pub(crate) struct Recorder {
    pub tool: &'static Tool,
    pub options: Options,
    /// Only requests choose launches; the options choose none.
    pub idle: bool,
    pub mode: Mode,
    /// The kernel, launch and GPU filters choose the records of tracing.
    pub filters_tracing: bool,
    pub prefix: String,
    pub store: Store,
    pub backlog: Backlog,
    pub records: RecordQueue,
    /// With `--kernel-rename`, the names of the launches in flight.
    pub new_names: Option<Handover<Arc<str>>>,
    /// `None` without counters, SPM and PC sampling.
    pub measuring: Option<Measuring>,
    pub kernels: KernelTable,
    /// Of each code object's ELF file, by its id.
    pub file_sizes: Mutex<rustc_hash::FxHashMap<u64, u64>>,
    pub kernel_filter: KernelFilter,
    pub launch_filter: LaunchFilter,
    pub gate: Gate,
    pub budget: Budget,
    pub windows: Windows,
    pub ledger: &'static Ledger,
    pub triggers: Option<Triggers>,
    /// No trace may begin any more.
    pub exiting: RwLock<bool>,
    /// Held while the pausable contexts are started or stopped.
    pub switching: Mutex<()>,
    pub has_timers: AtomicBool,
    pid: u32,
    rocm_libraries: Vec<String>,
    launched: AtomicBool,
    ended: AtomicBool,
}

impl Recorder {
    /// This process's recorder, or why it has none. `None` before the SDK has started the tool.
    pub fn state() -> Option<&'static Result<Self>> {
        RECORDER.get()
    }

    /// This process's recorder. A forked child has none until it uses the GPU.
    pub fn current() -> Option<&'static Self> {
        RECORDER.get()?.as_ref().ok()
    }

    /// This process's recorder, until the SDK finalises or detaches the tool.
    pub fn running() -> Option<&'static Self> {
        Self::current().filter(|recorder| recorder.is_own() && !recorder.has_ended())
    }

    /// Makes this the process's recorder.
    pub fn install(recorder: Result<Self>) -> Option<&'static Self> {
        RECORDER.set(recorder).as_ref().inspect_err(|problem| host::say(&untraced(problem))).ok()
    }

    pub fn new(tool: &'static Tool, folder: Folder, options: Options, idle: bool) -> Result<Self> {
        let Folder { store, process, prefix, rocm_libraries } = folder;
        let listens = options.on_trigger && tool.setup.is_configured();
        let recorder = Self {
            tool,
            idle,
            mode: mode_of(&options),
            filters_tracing: options.wants_only_tracing(),
            prefix,
            backlog: Backlog::new(),
            records: RecordQueue::new(),
            new_names: options.renames_kernels().then(Handover::new),
            measuring: options.measures().then(|| Measuring::new(&options, &tool.setup.gpus)).transpose()?,
            kernels: KernelTable::new(),
            file_sizes: Mutex::default(),
            kernel_filter: KernelFilter::new(&options)?,
            launch_filter: LaunchFilter::new(&options),
            gate: Gate::new(&options),
            budget: Budget::new(options.trace_limit()),
            windows: Windows::default(),
            ledger: Ledger::own(),
            triggers: listens.then(|| Triggers::create(&store.folder)).transpose()?,
            exiting: false.into(),
            switching: Mutex::default(),
            has_timers: false.into(),
            pid: process.pid,
            rocm_libraries,
            launched: false.into(),
            ended: false.into(),
            options,
            store,
        };
        recorder.record_setup();
        Ok(recorder)
    }

    /// Journals what has been set up.
    fn record_setup(&self) {
        let (tool, options) = (self.tool, &self.options);
        let mut entries: Vec<_> = tool.setup.gpus.iter().map(|gpu| Entry::Agent(gpu.agent.clone())).collect();
        entries.extend(tool.setup.agents.iter().cloned().map(Entry::AgentProperties));
        entries.extend(tool.setup.counters().into_iter().cloned().map(Entry::Counter));
        if !tool.setup.counters_left.is_empty() {
            entries.push(Entry::CountersLeft(tool.setup.counters_left.clone()));
        }
        if tool.setup.is_configured() {
            let fitted = tool.setup.gpus.iter().filter_map(|gpu| gpu.trace_options.as_ref());
            let options = fitted.max_by_key(|fitted| fitted.sampled_counters().len()).unwrap_or(options);
            let counter_names = options.sampled_counters().iter().map(ToString::to_string).collect();
            entries.push(Entry::Settings(Settings {
                mode: self.mode,
                trace: options.settings(),
                counter_names,
                ignores_launches: !options.watches_launches(),
            }));
        }
        self.store.record(&entries);
        tracing::info!(folder = %self.store.folder.display(), mode = ?self.mode, idle = self.idle, "recording");
    }

    /// Whether the GPU filter keeps this agent's work out of the records of tracing. It keeps out no CPU's.
    pub fn leaves_out_gpu(&self, handle: u64) -> bool {
        let has_filter = self.options.gpu_index.is_some() || self.options.gpu_name.is_some();
        self.filters_tracing
            && has_filter
            && self.tool.setup.gpu(handle).is_some_and(|gpu| !gpu.agent.selected)
    }

    /// True for the process's first launch alone.
    pub fn is_first_launch(&self) -> bool {
        !self.launched.load(Relaxed) && !self.launched.swap(true, Relaxed)
    }

    /// Starts serving triggers, if the options ask for that.
    pub fn listen(&'static self) {
        let Some(triggers) = self.triggers.as_ref().filter(|triggers| triggers.claim()) else { return };
        let serve = || {
            while !self.has_ended() {
                self.serve(triggers);
                std::thread::sleep(POLL_PERIOD);
            }
        };
        if let Err(problem) = host::spawn("att-triggers", serve) {
            self.store.problem(problem);
        }
    }

    fn serve(&self, triggers: &Triggers) {
        let accept = |asked: &Request| {
            if self.has_ended() {
                return Err(requests::ended());
            }
            let options = || Ok(self.options.clone());
            requests::make(options, asked.kernel_regex.as_deref(), Some(asked.count), asked.label.as_deref())
        };
        triggers.serve(accept, || self.backlog.flush(&self.store));
    }

    pub fn has_launched(&self) -> bool {
        self.launched.load(Relaxed)
    }

    pub fn check_rocm_libraries(&self) {
        let libraries = neighbours::rocm_libraries();
        if let Some(problem) = neighbours::duplicates(&libraries) {
            self.store.problem(problem);
        }
        if libraries != self.rocm_libraries {
            self.store.record(&[Entry::RocmLibraries(libraries)]);
        }
    }

    /// The work of the journal's thread.
    pub fn keep_journal(&self) {
        let (mut counted_at, mut counted) = (Instant::now(), 0);
        while !self.has_ended() {
            self.backlog.flush_and_wait(&self.store);
            if self.backlog.unlisted() > counted && counted_at.elapsed() > COUNTS_PERIOD {
                (counted_at, counted) = (Instant::now(), self.backlog.unlisted());
                self.record_counts();
            }
        }
    }

    /// Journals what is known to be wrong with the counters and samples.
    fn record_doubts(&self) {
        let (Some(measuring), setup) = (&self.measuring, &self.tool.setup) else { return };
        let zeros = setup.gpus.iter().filter_map(|gpu| counter_faults::zeros(setup, gpu));
        zeros.chain(measuring.too_many_invalid_samples()).for_each(|doubt| self.store.problem(doubt));
    }

    fn record_counts(&self) {
        let counts = self.kernels.iter().map(KernelState::counts).filter(|&(_, launches, _)| launches > 0);
        self.store.record(&[Entry::Counts(counts.collect())]);
    }

    /// Brings to disk what the SDK's buffers and the queue hold.
    pub fn flush_records(&self) {
        // After the end the SDK may be gone. `end` has had its turn by then, or waits for this one.
        if let Some(turn) = self.tool.setup.buffers.take_turn().filter(|_| !self.has_ended()) {
            turn.flush(&self.tool.setup.sdk);
        }
        self.records.flush(&self.store);
    }

    pub fn has_ended(&self) -> bool {
        self.ended.load(Relaxed)
    }

    /// Whether this is the process that made it. Unlike [`Self::current`], it sees through a raw `clone`.
    pub fn is_own(&self) -> bool {
        self.pid == std::process::id()
    }

    /// Gives up on one trace, or on all, whose data can no longer come.
    pub fn abandon_traces(&self, only: Option<NonZeroU32>) {
        for (trace, missing) in self.ledger.abandon(only) {
            let message = format!(
                "the SDK delivered nothing for dispatch {} ({}) from the shader engines {missing:#X}",
                trace.dispatch_id,
                names::truncate(&trace.kernel)
            );
            self.store.problem(Code::TraceNotDelivered.error(message).hint(
                "let the kernel finish before the application exits or the tool detaches, and run no other thread-trace tool",
            ));
        }
    }

    /// Completes the journal, when the SDK has stopped our contexts. Returns whether this call did.
    pub fn end(&self) -> bool {
        if !self.is_own() || self.ended.swap(true, Relaxed) {
            return false;
        }
        self.abandon_traces(None);
        self.ledger.close_requests();
        self.check_rocm_libraries();
        if let Some(turn) = self.tool.setup.buffers.take_turn() {
            turn.flush(&self.tool.setup.sdk);
        }
        self.records.flush(&self.store);
        self.backlog.flush(&self.store);
        self.record_doubts();
        self.record_counts();
        self.store.record(&[Entry::End(host::now_ns())]);
        if let Some(triggers) = &self.triggers {
            self.serve(triggers);
            triggers.close();
        }
        true
    }
}

fn mode_of(options: &Options) -> Mode {
    match options {
        options if !options.wants_thread_trace() => Mode::List,
        options if options.selected_regions => Mode::Regions,
        options if options.consecutive_kernels > 0 => Mode::Consecutive,
        _ => Mode::Dispatch,
    }
}

/// The line for a problem that leaves the application running untraced.
pub(crate) fn untraced(problem: &Error) -> String {
    format!("{problem}; the application runs untraced")
}
