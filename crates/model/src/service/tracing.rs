//! The records of tracing. Kinds and operations go by the SDK's names, as their numbers change between releases.

use serde::{Deserialize, Serialize};

use crate::Launch;

/// A call of an API, or a ROCTx range or mark.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Call<'a> {
    /// The SDK's name for its kind, such as `HIP_RUNTIME_API_EXT`.
    pub domain: &'a str,
    /// The function.
    pub function: &'a str,
    /// The text of a range or mark.
    pub message: Option<&'a str>,
    /// The calling thread.
    pub thread: u64,
    /// Its number among the process's traced calls.
    pub correlation: u64,
    /// That of the call in which it was made.
    pub parent: Option<u64>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
    /// Its arguments, where they were recorded.
    pub arguments: Vec<Argument<'a>>,
    /// What a HIP call returned, read as a `hipError_t`, which most functions return.
    pub hip_error: Option<u32>,
}

/// An argument of a call, as the SDK prints it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Argument<'a> {
    /// Its C type.
    pub type_name: &'a str,
    /// Its name.
    pub name: &'a str,
    /// Its value.
    pub value: &'a str,
}

/// A launch that was seen to complete.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct TimedLaunch<'a> {
    /// The launch, with its times.
    pub launch: Launch,
    /// The [`Call::correlation`] of the call that made it.
    pub correlation: Option<u64>,
    /// Its HIP stream.
    pub stream: Option<u64>,
    /// The ROCTx range that `--kernel-rename` names it after.
    pub renamed: Option<&'a str>,
}

/// A copy by the runtime.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct MemoryCopy<'a> {
    /// Such as `MEMORY_COPY_HOST_TO_DEVICE`.
    pub direction: &'a str,
    /// The agent that it read.
    pub source: Option<u64>,
    /// The agent that it wrote.
    pub destination: Option<u64>,
    /// Its size, which rocprofv3's CSV leaves out.
    pub bytes: Option<u64>,
    /// Where it read.
    pub source_address: Option<u64>,
    /// Where it wrote.
    pub destination_address: Option<u64>,
    /// The thread that asked for it.
    pub thread: Option<u64>,
    /// The [`Call::correlation`] of the call that caused it.
    pub correlation: Option<u64>,
    /// Its HIP stream.
    pub stream: Option<u64>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

/// Memory that the HSA runtime allocated or freed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Allocation<'a> {
    /// Such as `MEMORY_ALLOCATION_ALLOCATE`.
    pub operation: &'a str,
    /// Its owner. A free has none.
    pub agent: Option<u64>,
    /// Its address, by which a free is paired with it.
    pub address: u64,
    /// Its size; 0 for a free.
    pub bytes: u64,
    /// The thread that asked for it.
    pub thread: Option<u64>,
    /// The [`Call::correlation`] of the call that caused it.
    pub correlation: Option<u64>,
    /// Its HIP stream.
    pub stream: Option<u64>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

/// Scratch memory that was allocated, freed or reclaimed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct ScratchUse<'a> {
    /// Such as `SCRATCH_MEMORY_ALLOC`.
    pub operation: &'a str,
    /// Its GPU.
    pub agent: u64,
    /// Its queue.
    pub queue: u64,
    /// 1: for one use. 2: the alternate region.
    pub flags: u32,
    /// Its size, which ROCm 7.0 does not give.
    pub bytes: Option<u64>,
    /// The thread that asked for it.
    pub thread: Option<u64>,
    /// The [`Call::correlation`] of the call that caused it.
    pub correlation: Option<u64>,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}
