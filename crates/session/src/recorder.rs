//! One process's capture: its folder, its filters and its background work.

use std::path::{self, PathBuf};
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, UNIX_EPOCH};

use att_capture::filter::{Budget, Gate, KernelFilter, LaunchFilter};
use att_capture::journal::{self, Entry, Mode, Settings};
use att_capture::layout;
use att_capture::options::{Options, keys};
use att_model::{Error, IoContext, Result};

use crate::backlog::Backlog;
use crate::host::{self, PerProcess};
use crate::kernels::{KernelState, KernelTable};
use crate::ledger::Ledger;
use crate::registration::{SdkCopy, Tool};
use crate::store::Store;
use crate::triggers::Triggers;
use crate::windows::Windows;
use crate::{exit, neighbours};

/// How often the counts are journalled once launches are too many to list.
const COUNTS_PERIOD: Duration = Duration::from_secs(10);

static RECORDER: PerProcess<Result<Recorder>> = PerProcess::new();

pub(crate) struct Recorder {
    pub tool: &'static Tool,
    pub options: Options,
    /// Only requests choose launches; the options choose none.
    pub idle: bool,
    pub prefix: String,
    pub store: Store,
    pub backlog: Backlog,
    pub kernels: KernelTable,
    pub kernel_filter: KernelFilter,
    pub launch_filter: LaunchFilter,
    pub gate: Gate,
    pub budget: Budget,
    pub windows: Windows,
    pub ledger: &'static Ledger,
    pub triggers: Option<Triggers>,
    /// No trace may begin any more.
    pub exiting: RwLock<bool>,
    pid: u32,
    rocm_libraries: Vec<String>,
    launched: AtomicBool,
    ended: AtomicBool,
}

/// A process folder with the journal's first line. It is made before any service, which costs GPU
/// memory, and in which the SDK may kill the process.
pub(crate) struct Folder {
    pub store: Store,
    process: keys::Process,
    prefix: String,
    rocm_libraries: Vec<String>,
}

impl Folder {
    pub fn create(options: &Options, sdk: &SdkCopy) -> Result<Self> {
        let process = keys::Process::current(options);
        let root = match &options.output {
            Some(pattern) => PathBuf::from(process.expand(pattern.as_os_str())),
            None => format!("att-trace-{}-{}", process.started_as("%Y%m%d-%H%M%S"), process.pid).into(),
        };
        // The application may change its directory.
        let root = path::absolute(&root).at("find", &root)?;
        let folder = layout::create_process_folder(&root, &process.hostname, process.pid)?;
        // Only a launcher tags its run, and it reports what the journal holds.
        let store = Store::create(folder, options.run_id.is_some())?;
        let (prefix, rocm_libraries) = (options.prefix(&process), neighbours::rocm_libraries());
        let folder = Self { store, process, prefix, rocm_libraries };
        folder.introduce(options, sdk);
        Ok(folder)
    }

    fn introduce(&self, options: &Options, sdk: &SdkCopy) {
        let process = &self.process;
        self.store.record(&[Entry::Process(journal::Process {
            version: journal::VERSION,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            host: process.hostname.clone(),
            pid: process.pid,
            parent_pid: std::os::unix::process::parent_id(),
            prefix: self.prefix.clone(),
            rank: process.rank.map(|own| own.rank),
            run_id: options.run_id.clone(),
            command: att_capture::secrets::redacted(&process.command),
            started_ns: host::now_ns(),
            started_unix: process.started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            sdk_version: sdk.version.clone(),
            sdk_path: Some(sdk.path.display().to_string()),
            rocm_libraries: self.rocm_libraries.clone(),
            rocprofv3: sdk.rocprofv3.clone(),
            attached: false,
            origin: sdk.origin(),
        })]);
    }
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

    /// As [`Self::current`], but a forked child gets a folder of its own.
    pub fn current_or_forked() -> Option<&'static Self> {
        let made = RECORDER.get_or_make(|parent| {
            let parent =
                parent.expect("callbacks start after the first recorder").as_ref().map_err(Error::clone)?;
            let child = parent.successor(parent.options.clone(), parent.idle).inspect_err(host::say)?;
            child.gate.inherit(&parent.gate);
            Ok(child)
        });
        made.as_ref().ok()
    }

    /// Makes this the process's recorder.
    pub fn install(recorder: Result<Self>) -> Option<&'static Self> {
        RECORDER.set(recorder).as_ref().inspect_err(|problem| host::say(&untraced(problem))).ok()
    }

    /// A recorder with a new folder, for a forked child or a later attach.
    pub fn successor(&self, mut options: Options, idle: bool) -> Result<Self> {
        if options.output.is_none() {
            options.output = self.store.folder.parent().map(keys::escape);
        }
        let successor = Self::new(self.tool, Folder::create(&options, &self.tool.sdk_copy)?, options, idle)?;
        successor.inherit_code(self);
        Ok(successor)
    }

    pub fn new(tool: &'static Tool, folder: Folder, options: Options, idle: bool) -> Result<Self> {
        let Folder { store, process, prefix, rocm_libraries } = folder;
        let listens = options.on_trigger && tool.services.is_configured();
        let recorder = Self {
            tool,
            idle,
            prefix,
            backlog: Backlog::new(),
            kernels: KernelTable::new(),
            kernel_filter: KernelFilter::new(&options)?,
            launch_filter: LaunchFilter::new(&options),
            gate: Gate::new(&options),
            budget: Budget::new(options.max_traces),
            windows: Windows::default(),
            ledger: Ledger::own(),
            triggers: listens.then(|| Triggers::create(&store.folder)).transpose()?,
            exiting: false.into(),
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
        let mut entries: Vec<_> =
            tool.services.gpus.iter().map(|gpu| Entry::Agent(gpu.agent.clone())).collect();
        if tool.services.is_configured() {
            let counter_names = options.sampled_counters().iter().map(ToString::to_string).collect();
            entries.push(Entry::Settings(Settings {
                mode: self.mode(),
                trace: options.settings(),
                counter_names,
            }));
        }
        self.store.record(&entries);
        tracing::info!(folder = %self.store.folder.display(), mode = ?self.mode(), idle = self.idle, "recording");
    }

    pub fn mode(&self) -> Mode {
        match &self.options {
            options if options.list_only => Mode::List,
            options if options.selected_regions => Mode::Regions,
            options if options.consecutive_kernels > 0 => Mode::Consecutive,
            _ => Mode::Dispatch,
        }
    }

    /// Starts the background work at the first launch. By then the runtime has loaded its libraries.
    pub fn notice_launch(&'static self) {
        if self.launched.load(Relaxed) || self.launched.swap(true, Relaxed) {
            return;
        }
        // For an SDK that has not shown us the runtime's table.
        exit::guard_endings();
        self.check_rocm_libraries();
        self.listen();
        if let Err(problem) = host::spawn("att-journal", || self.keep_journal()) {
            self.store.problem(problem);
        }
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

    fn keep_journal(&self) {
        let (mut counted_at, mut counted) = (Instant::now(), 0);
        while !self.has_ended() {
            self.backlog.flush_and_wait(&self.store);
            if self.backlog.unlisted() > counted && counted_at.elapsed() > COUNTS_PERIOD {
                (counted_at, counted) = (Instant::now(), self.backlog.unlisted());
                self.record_counts();
            }
        }
    }

    fn record_counts(&self) {
        let counts = self.kernels.iter().map(KernelState::counts).filter(|&(_, launches, _)| launches > 0);
        self.store.record(&[Entry::Counts(counts.collect())]);
    }

    pub fn has_ended(&self) -> bool {
        self.ended.load(Relaxed)
    }

    /// Whether this is the process that made it. Unlike [`Self::current`], it sees through a raw `clone`.
    pub fn is_own(&self) -> bool {
        self.pid == std::process::id()
    }

    /// Completes the journal, when the SDK has stopped our contexts. Returns whether this call did.
    pub fn end(&self) -> bool {
        if !self.is_own() || self.ended.swap(true, Relaxed) {
            return false;
        }
        self.abandon_traces(None);
        self.ledger.close_requests();
        self.check_rocm_libraries();
        self.backlog.flush(&self.store);
        self.record_counts();
        self.store.record(&[Entry::End(host::now_ns())]);
        self.stop_listening();
        true
    }
}

/// The line for a problem that leaves the application running untraced.
pub(crate) fn untraced(problem: &Error) -> String {
    format!("{problem}; the application runs untraced")
}
