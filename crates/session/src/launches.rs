//! From a launch to its trace on disk.

use std::num::NonZeroU32;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use att_capture::filter::{Claim, RangeStack, UNKNOWN_KERNEL};
use att_capture::journal::{self, Engine, Entry, Kernel, Launch, Mode, Shape};
use att_capture::layout::TraceFile;
use att_capture::names;
use att_model::Code;

use crate::exit::save_traces_at_exit;
use crate::gpus::Gpu;
use crate::host;
use crate::kernels::KernelState;
use crate::ledger::{Choice, Trace};
use crate::recorder::Recorder;
use crate::shader::Delivery;

/// The journal's thread is woken for this many launches of a matching kernel, and any kernel's first.
/// So a short run that is killed still tells what ran, and a long one pays next to nothing.
const URGENT_LAUNCHES: u64 = 64;

impl Recorder {
    /// Counts a launch, and returns its trace if the dispatch service is to take one.
    pub fn launch(
        &'static self,
        dispatch_id: u64,
        mut shape: Shape,
        ranges: RangeStack,
    ) -> Option<NonZeroU32> {
        self.notice_launch();
        let kernel = self.kernels.get(shape.kernel_id).or_else(|| self.unknown_kernel())?;
        shape.kernel_id = kernel.id;
        let launches = kernel.launches.fetch_add(1, Relaxed) + 1;
        let number =
            if self.gate.admits(ranges, host::now_ns) { kernel.counted.fetch_add(1, Relaxed) + 1 } else { 0 };
        self.backlog.enqueued(dispatch_id, number, shape);
        if launches == 1 || (kernel.matched && launches <= URGENT_LAUNCHES) {
            self.backlog.urgent_counts(kernel.counts());
        }
        tracing::trace!(dispatch_id, kernel = kernel.id, number, "launch");

        let launch = Launch { dispatch_id, number, shape, start_ns: 0, end_ns: 0 };
        let gpu = self.tool.services.gpu(shape.agent).filter(|gpu| gpu.agent.selected);
        let choice = || gpu.and_then(|_| self.choose(kernel, &launch));
        match self.mode() {
            Mode::List => None,
            Mode::Dispatch => self.begin_trace(gpu?, &launch, &choice()?),
            Mode::Consecutive | Mode::Regions => {
                self.launch_in_window(gpu, &launch, choice());
                None
            }
        }
    }

    fn unknown_kernel(&self) -> Option<&KernelState> {
        self.kernels
            .get(0)
            .or_else(|| self.add_kernel(Kernel { symbol: UNKNOWN_KERNEL.to_owned(), ..Kernel::default() }))
    }

    fn choose(&self, kernel: &KernelState, launch: &Launch) -> Option<Choice> {
        let choice = self.ledger.choose(kernel).or_else(|| {
            let counted = !self.idle && kernel.matched && launch.number > 0;
            (counted && self.launch_filter.selects(launch.number, launch.dispatch_id))
                .then(|| Choice::by_options(self.options.roctx_range.clone()))
        });
        choice.filter(|choice| !(choice.limited && self.budget.has_refused()))
    }

    pub fn complete(&self, dispatch_id: u64, start_ns: u64, end_ns: u64) {
        self.backlog.completed(dispatch_id, start_ns, end_ns);
        self.complete_in_window(dispatch_id);
    }

    /// Waits until as many kernels have completed as have been launched by now.
    pub fn await_launches(&self, patience: Duration) -> bool {
        let launched = self.backlog.launch_count();
        host::poll_until(patience, || self.backlog.completion_count() >= launched)
    }

    /// Waits until no trace is open. A device trace is stopped once its kernels have completed, and
    /// the next launch of its window starts another.
    pub fn finish_open_traces(&self, patience: Duration) -> bool {
        host::poll_until(patience, || {
            self.stop_idle_traces();
            !self.ledger.has_open_traces()
        })
    }

    pub fn pause(&self) {
        self.gate.pause();
        if self.gate.is_paused() && self.mode() == Mode::Regions {
            self.end_window();
        }
    }

    /// Journals a trace before the GPU takes it, unless `--max-traces` forbids it or the process exits.
    pub fn begin_trace(&self, gpu: &Gpu, launch: &Launch, choice: &Choice) -> Option<NonZeroU32> {
        // Held until the ledger awaits the trace, so that an exit either forbids it or waits for it.
        let exiting = self.exiting.read().unwrap_or_else(PoisonError::into_inner);
        if *exiting || (choice.limited && !self.claim()) {
            return None;
        }
        save_traces_at_exit();
        let journal::Agent { handle: agent, engine_mask, .. } = gpu.agent;
        let label = choice.label.clone();
        self.store.prepare_files(engine_mask.count_ones() as usize);
        self.backlog.flush(&self.store);
        self.store.record(&[Entry::Trace(journal::Trace {
            agent,
            launch: *launch,
            label: label.clone(),
            engine_mask,
            capacity: gpu.capacity,
            engines: Vec::new(),
        })]);
        let kernel = self.kernels.get(launch.shape.kernel_id).map(|kernel| names::demangle(&kernel.symbol));
        tracing::debug!(dispatch_id = launch.dispatch_id, kernel, "trace begins");
        let trace = Trace {
            request: choice.request,
            label,
            kernel: kernel.unwrap_or_default(),
            launch: launch.number,
            dispatch_id: launch.dispatch_id,
            agent,
            folder: self.store.folder.clone(),
            ..Trace::default()
        };
        // Named now, so that the GPU does not wait for it.
        let files = (0..u64::BITS).filter(|engine| engine_mask >> engine & 1 == 1).map(|shader_engine| {
            let (prefix, dispatch_id) = (self.prefix.clone(), launch.dispatch_id);
            let name = TraceFile { prefix, agent, dispatch_id, shader_engine }.name();
            (shader_engine, self.store.destination(name))
        });
        Some(self.ledger.open(trace, files.collect()))
    }

    fn claim(&self) -> bool {
        let (claim, limit) = (self.budget.claim(), self.options.max_traces);
        if claim == Claim::FirstRefusal {
            self.store.record(&[Entry::MaxTraces(limit)]);
            self.store.note(&format!(
                "stopped tracing after {limit} traces; ROCP_ATT_MAX_TRACES=0 lifts the limit"
            ));
        }
        claim == Claim::Granted
    }

    /// Saves one shader engine's data. The GPU waits meanwhile, so its journal line is only queued.
    pub fn deliver(&self, delivery: &Delivery) {
        let &Delivery { trace, agent, shader_engine, bytes, flags } = delivery;
        let Some((trace, dispatch_id, to)) = self.ledger.accept(trace, agent, shader_engine) else {
            return tracing::warn!(agent, shader_engine, "data that no trace awaits");
        };
        let chip = self.tool.services.gpu(agent).map(|gpu| gpu.agent.gfx_target.as_str());
        let bytes = att_sqtt::without_stale_tail(bytes, chip);
        let size = bytes.len() as u64;
        let saved = self.store.save(&to, bytes).then_some((to.path, size));
        if saved.is_some() {
            let file = to.name;
            self.backlog.engine(Engine { agent, dispatch_id, shader_engine, file, bytes: size, flags });
        }
        tracing::debug!(dispatch_id, shader_engine, size, "trace delivered");
        self.ledger.delivered(trace, shader_engine, saved);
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
}
