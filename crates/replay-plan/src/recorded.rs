//! A run that the other services recorded, as the runtime plays it.

use att_model::Shape;
use att_model::service::SampleState;
use serde::{Deserialize, Serialize};

/// One process's records.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RecordedRun {
    /// Its earliest time, which is played as the present.
    pub first_ns: u64,
    /// The kinds and operations that its events name, as the SDK spells them.
    pub operations: Vec<(String, String)>,
    /// By dispatch id.
    pub launches: Vec<RecordedLaunch>,
    /// All else, in the order of the recording.
    pub events: Vec<(Occasion, RecordedEvent)>,
}

/// When something happened, and what caused it. 0 stands for an unknown time or id.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Occasion {
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// The thread that caused it.
    pub thread: u64,
    /// Its correlation id.
    pub correlation: u64,
    /// That of the call around it.
    pub parent: u64,
    /// Its HIP stream.
    pub stream: Option<u64>,
}

/// A launch, with what was measured of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RecordedLaunch {
    /// When, and from where.
    pub occasion: Occasion,
    /// Its index among the plan's kernels.
    pub kernel: usize,
    /// Its GPU, among those that the run used.
    pub gpu: usize,
    /// Its queue, grid and memory.
    pub shape: Shape,
    /// The sum of each counter, after its index among the plan's counter names.
    pub counters: Vec<(usize, f64)>,
    /// Its PC samples.
    pub samples: Vec<RecordedSample>,
}

/// A PC sample. What the recording does not say is 0.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RecordedSample {
    /// When.
    pub time_ns: u64,
    /// The offset in its code object, if that was recorded.
    pub offset: Option<u64>,
    /// The active lanes.
    pub exec_mask: u64,
    /// Where the wave ran.
    pub hardware_id: u64,
    /// What a stochastic sample adds.
    pub state: Option<SampleState>,
}

/// Anything but a launch. A number is an index among the [operations](RecordedRun::operations).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum RecordedEvent {
    /// A call.
    Call(usize),
    /// A ROCTx range or mark: the SDK's number for its operation, and its text.
    Marker(i32, String),
    /// The runtime's work on memory.
    Memory(usize, MemoryWork),
}

/// What the runtime does with memory.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum MemoryWork {
    /// A copy.
    Copy {
        /// The agent and the address that it reads.
        source: (Owner, u64),
        /// Those that it writes.
        destination: (Owner, u64),
        /// Its size.
        bytes: u64,
    },
    /// An allocation or a free.
    Allocation {
        /// Whose memory it is.
        owner: Owner,
        /// Where.
        address: u64,
        /// Its size.
        bytes: u64,
    },
    /// A change of scratch memory.
    Scratch {
        /// Its GPU.
        owner: Owner,
        /// Its queue.
        queue: u64,
        /// The SDK's flags.
        flags: u32,
        /// Its size, if the SDK gives one.
        bytes: Option<u64>,
    },
}

/// An agent.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Owner {
    /// None.
    Nobody,
    /// The CPU.
    Cpu,
    /// A GPU, by its position among the application's.
    Gpu(usize),
}
