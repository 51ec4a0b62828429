//! A trace, from its line in the journal to its files on disk.

use std::num::NonZeroU32;
use std::sync::PoisonError;

use att_capture::filter::Claim;
use att_capture::journal::{self, Engine, Entry};
use att_capture::layout::TraceFile;
use att_model::{Launch, names};

use crate::exit::save_traces_at_exit;
use crate::gpus::SdkGpu;
use crate::ledger::{Choice, Trace};
use crate::recorder::Recorder;

/// One shader engine's data, which lives only during the callback.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Delivery<'a> {
    pub trace: Option<NonZeroU32>,
    pub agent: u64,
    pub shader_engine: u32,
    pub bytes: &'a [u8],
    pub flags: Option<u32>,
}

impl Recorder {
    /// Journals a trace before the GPU takes it, unless `--max-traces` forbids it or the process exits.
    pub fn begin_trace(&self, gpu: &SdkGpu, launch: &Launch, choice: &Choice) -> Option<NonZeroU32> {
        // Held until the ledger awaits the trace, so that an exit either forbids it or waits for it.
        let exiting = self.exiting.read().unwrap_or_else(PoisonError::into_inner);
        if *exiting || (choice.limited && !self.claim()) {
            return None;
        }
        save_traces_at_exit();
        let (agent, engine_mask) = (gpu.agent.spec.handle, gpu.agent.engine_mask);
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
            launch: launch.number.unwrap_or(0),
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
        let (claim, limit) = (self.budget.claim(), self.options.trace_limit());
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
        let chip = self.tool.setup.gpu(agent).and_then(|gpu| gpu.agent.spec.gfx_target.as_deref());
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
}
