//! What the SDK's services beside thread trace record: calls, timed launches, memory, counters and samples.
//!
//! A run may have tens of millions of these, so they are streamed, as waves are. Times are nanoseconds of
//! the SDK's clock, an agent is a [handle](crate::Gpu::handle), and `None` always means unknown.
//!
//! A capture stores each record's fields by position. A new field goes last, and none is ever removed.

pub mod bit_fields;
mod counters;
mod sample;
mod times;
mod total;
mod tracing;

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

pub use counters::{CounterValue, DeviceCounters, LaunchCounters, SpmSamples};
pub use sample::{PcSample, SampleState};
pub use times::Times;
pub use total::{Total, TotalOf};
pub use tracing::{Allocation, Argument, Call, MemoryCopy, ScratchUse, TimedLaunch};

use crate::{Origin, Process, Result};

/// One record of a service.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", bound(deserialize = "'de: 'a"))]
pub enum ServiceRecord<'a> {
    /// A call of an API, or a ROCTx range or mark.
    Call(Call<'a>),
    /// A kernel on the GPU.
    Launch(TimedLaunch<'a>),
    /// A copy by the runtime.
    Copy(MemoryCopy<'a>),
    /// Memory that was allocated or freed.
    Allocation(Allocation<'a>),
    /// Scratch memory that was allocated, freed or reclaimed.
    Scratch(ScratchUse<'a>),
    /// The counters of one launch.
    Counters(LaunchCounters),
    /// A whole GPU's counters over a stretch of time.
    DeviceCounters(DeviceCounters),
    /// Counters that the hardware streamed during a launch.
    Spm(SpmSamples),
    /// Where one wave was at one moment.
    Sample(PcSample<'a>),
    /// This many PC samples that the hardware marked invalid.
    InvalidSamples(u64),
}

/// Takes a process's records. `Break` ends the stream early.
pub type RecordVisitor<'v> = dyn FnMut(&ServiceRecord<'_>) -> ControlFlow<()> + 'v;

/// The records of one process, whichever files are behind them.
pub trait RecordSource: Send + Sync {
    /// The process, with every GPU, kernel and counter that its records name.
    fn process(&self) -> &Process;

    /// Where the records come from.
    fn origin(&self) -> Origin;

    /// Gives the records in the order in which they were stored, which is not that of their times. Each call
    /// gives the same.
    fn stream(&self, visit: &mut RecordVisitor<'_>) -> Result<()>;

    /// Which run of the application it was part of, if its folder is named for a pass.
    fn pass(&self) -> Option<u32> {
        None
    }

    /// Whether it is known to have taken thread traces, which disturb its times.
    fn is_traced(&self) -> bool {
        false
    }

    /// The sums of records that are not here themselves.
    fn totals(&self) -> &[Total] {
        &[]
    }
}

/// Records that are held whole in memory.
#[derive(Debug, Clone, Default)]
pub struct MemoryRecords {
    /// Their process.
    pub process: Process,
    /// Where they come from.
    pub origin: Origin,
    /// The records.
    pub records: Vec<ServiceRecord<'static>>,
}

impl RecordSource for MemoryRecords {
    fn process(&self) -> &Process {
        &self.process
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn stream(&self, visit: &mut RecordVisitor<'_>) -> Result<()> {
        let _ = self.records.iter().try_for_each(visit);
        Ok(())
    }
}
