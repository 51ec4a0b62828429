//! Counting launches, and choosing those to trace.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering::Relaxed;

use att_capture::filter::{RangeStack, UNKNOWN_KERNEL};
use att_capture::journal::Mode;
use att_model::{Kernel, Launch, Shape};

use crate::kernels::KernelState;
use crate::ledger::Choice;
use crate::recorder::Recorder;
use crate::{exit, host};

/// The journal's thread is woken for this many launches of a matching kernel, and any kernel's first.
/// So a short run that is killed still tells what ran, and a long one pays next to nothing.
const URGENT_LAUNCHES: u64 = 64;

/// What became of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Counted {
    /// Its number among its kernel's, if the gate admitted it.
    pub number: Option<u64>,
    /// Its trace, if the dispatch service is to take one.
    pub trace: Option<NonZeroU32>,
    /// Whether counters, SPM or PC sampling cover it.
    pub is_measured: bool,
}

impl Recorder {
    /// Counts a launch, and begins its thread trace if it is chosen.
    pub fn launch(&'static self, dispatch_id: u64, mut shape: Shape, ranges: RangeStack) -> Option<Counted> {
        if self.is_first_launch() {
            self.start_background_work();
        }
        let kernel = self.kernels.get(shape.kernel_id).or_else(|| self.unknown_kernel())?;
        shape.kernel_id = kernel.id;
        let launches = kernel.launches.fetch_add(1, Relaxed) + 1;
        let is_counted = self.gate.admits(ranges, host::now_ns);
        let number = is_counted.then(|| kernel.counted.fetch_add(1, Relaxed) + 1);
        self.backlog.enqueued(dispatch_id, number.unwrap_or(0), shape);
        if launches == 1 || (kernel.matched && launches <= URGENT_LAUNCHES) {
            self.backlog.urgent_counts(kernel.counts());
        }
        tracing::trace!(dispatch_id, kernel = kernel.id, number, "launch");

        let launch = Launch { dispatch_id, number, shape, start_ns: None, end_ns: None };
        let gpu = self.tool.setup.gpu(shape.agent).filter(|gpu| gpu.agent.selected);
        let choice = || gpu.and_then(|_| self.choose(kernel, &launch));
        let trace = match self.mode {
            Mode::List => None,
            Mode::Dispatch => gpu.and_then(|gpu| self.begin_trace(gpu, &launch, &choice()?)),
            Mode::Consecutive | Mode::Regions => {
                self.launch_in_window(gpu, &launch, choice());
                None
            }
        };
        Some(Counted { number, trace, is_measured: self.measure(gpu, kernel, &launch) })
    }

    /// At the first launch the runtime has loaded its libraries.
    fn start_background_work(&'static self) {
        // For an SDK that has not shown us the runtime's table.
        exit::guard_endings();
        self.check_rocm_libraries();
        self.listen();
        self.spawn("att-journal", || self.keep_journal());
    }

    fn unknown_kernel(&self) -> Option<&KernelState> {
        self.kernels
            .get(0)
            .or_else(|| self.add_kernel(Kernel { symbol: UNKNOWN_KERNEL.to_owned(), ..Kernel::default() }))
    }

    fn choose(&self, kernel: &KernelState, launch: &Launch) -> Option<Choice> {
        let choice = self.ledger.choose(kernel).or_else(|| {
            let is_selected = !self.idle
                && kernel.matched
                && self.launch_filter.selects(&kernel.symbol, kernel.code_mark, launch);
            is_selected.then(|| Choice::by_options(self.options.roctx_range.clone()))
        });
        choice.filter(|choice| !(choice.limited && self.budget.has_refused()))
    }

    pub fn complete(&self, dispatch_id: u64, start_ns: u64, end_ns: u64) {
        self.backlog.completed(dispatch_id, start_ns, end_ns);
        self.complete_in_window(dispatch_id);
    }
}
