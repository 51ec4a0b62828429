//! Which of the SDK's services a capture uses.

use att_model::{Code, Error};

use super::{Group, Options};

impl Options {
    /// How many services are asked for, thread trace aside.
    fn other_services(&self) -> usize {
        [self.wants_tracing(), self.measures()].into_iter().filter(|&is_wanted| is_wanted).count()
    }

    /// Whether any is. They all write to the file of records.
    pub fn wants_other_service(&self) -> bool {
        self.other_services() > 0
    }

    /// Whether thread traces are taken: on request, or if nothing else is asked for.
    pub fn wants_thread_trace(&self) -> bool {
        !self.list_only && self.thread_trace.unwrap_or_else(|| !self.wants_other_service())
    }

    /// Whether what is recorded points into the code objects, which must then be saved.
    pub fn needs_code(&self) -> bool {
        self.wants_thread_trace() || self.sampling().is_some()
    }

    /// Whether other services are on and thread traces are off.
    pub fn takes_only_records(&self) -> bool {
        self.wants_other_service() && !self.wants_thread_trace()
    }

    /// A warning about the options of a thread trace that were set, if other services have turned it off.
    pub fn idle_trace_options(&self) -> Option<Error> {
        let set = self.changes().map(|(option, _)| option).filter(|option| match option.key {
            "consecutive_kernels" | "max_traces" => true,
            "thread_trace" => false,
            _ => option.group == Group::Hardware,
        });
        let flags: Vec<_> = set.map(|option| format!("--{}", option.flag())).collect();
        (self.takes_only_records() && !self.list_only && !flags.is_empty()).then(|| {
            Code::OptionDropped
                .error(format!("thread trace is off, so this has no effect: {}", flags.join(", ")))
                .hint("add --att to take thread traces beside the other services")
        })
    }

    /// Whether the SDK's device service takes them, instead of its dispatch service.
    pub fn uses_device_service(&self) -> bool {
        (self.consecutive_kernels > 0 || self.selected_regions) && self.wants_thread_trace()
    }

    /// Whether tracing is the only service. The filters then choose its records. Otherwise they choose
    /// the other service's launches, and the trace stays whole, as in rocprofv3.
    pub fn wants_only_tracing(&self) -> bool {
        self.wants_tracing() && self.other_services() == 1 && !self.wants_thread_trace()
    }
}
