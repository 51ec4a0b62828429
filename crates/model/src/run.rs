//! The one model of a run: its processes, with their GPUs, code, kernels and launches, and what was traced.

use std::sync::Arc;

use crate::service::RecordSource;
use crate::{Kernel, Process, WaveSource};

/// What a path holds, whichever files were behind it.
#[derive(Default)]
pub struct Run {
    /// The processes that recorded what they ran. A bundle by itself has none.
    pub processes: Vec<Arc<Process>>,
    /// The thread traces, by process and dispatch id.
    pub traces: Vec<Box<dyn WaveSource>>,
    /// What the other services recorded, for each process that used any.
    pub records: Vec<Box<dyn RecordSource>>,
}

impl Run {
    /// A run of which nothing is known but these traces.
    pub fn of_traces(traces: Vec<Box<dyn WaveSource>>) -> Self {
        Self { traces, ..Self::default() }
    }

    /// The kernels that were launched, traced or not. Each process and GPU has its own copy of a kernel.
    pub fn launched_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.processes.iter().flat_map(|process| process.launched_kernels())
    }
}
