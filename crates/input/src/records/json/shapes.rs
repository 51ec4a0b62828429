//! The objects of `results.json`, with the keys that are read. Releases differ, so most may be absent.

use std::borrow::Cow;
use std::collections::BTreeMap;

use att_model::{Launch, Shape, known};
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Id {
    pub handle: u64,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Correlation {
    pub internal: u64,
    pub external: u64,
    pub ancestor: u64,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Size {
    x: u32,
    y: u32,
    z: u32,
}

impl From<Size> for [u32; 3] {
    fn from(Size { x, y, z }: Size) -> Self {
        [x, y, z]
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Address {
    Number(u64),
    Text(String),
    Object(Id),
}

impl Address {
    pub fn number(&self) -> Option<u64> {
        match self {
            Self::Number(number) | Self::Object(Id { handle: number }) => Some(*number),
            Self::Text(text) => att_model::parse_integer(text).ok(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DispatchInfo {
    agent_id: Id,
    queue_id: Id,
    kernel_id: u64,
    dispatch_id: u64,
    private_segment_size: Option<u32>,
    group_segment_size: Option<u32>,
    workgroup_size: Size,
    grid_size: Size,
}

/// Any record of tracing, and the launch that a record of counters is about.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Traced<'a> {
    pub kind: usize,
    pub operation: i64,
    pub thread_id: u64,
    pub correlation_id: Correlation,
    pub start_timestamp: u64,
    pub end_timestamp: u64,
    /// Of an event that takes no time.
    pub timestamp: u64,
    pub stream_id: Option<Id>,
    pub dispatch_info: DispatchInfo,
    pub agent_id: Id,
    pub queue_id: Id,
    pub src_agent_id: Id,
    pub dst_agent_id: Id,
    pub bytes: Option<u64>,
    pub src_address: Option<Address>,
    pub dst_address: Option<Address>,
    pub address: Option<Address>,
    pub allocation_size: Option<u64>,
    pub flags: u32,
    #[serde(borrow)]
    pub args: Vec<Argument<'a>>,
    pub retval: Returned,
}

/// What a call returned. Other APIs have other keys.
#[derive(Default, Deserialize)]
pub(super) struct Returned {
    /// Of a function that returns something else it is any 32 bits, with or without a sign.
    #[serde(rename = "hipError_t_retval")]
    pub hip_error: Option<i64>,
}

impl Traced<'_> {
    pub fn launch(&self, thread: u64) -> Launch {
        let info = &self.dispatch_info;
        let shape = Shape {
            kernel_id: info.kernel_id,
            agent: info.agent_id.handle,
            queue: info.queue_id.handle,
            thread: known(thread),
            grid: known(info.grid_size.into()),
            workgroup: known(info.workgroup_size.into()),
            lds_bytes: info.group_segment_size,
            scratch_bytes: info.private_segment_size,
        };
        let (start_ns, end_ns) = (known(self.start_timestamp), known(self.end_timestamp));
        Launch { dispatch_id: info.dispatch_id, number: None, shape, start_ns, end_ns }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Argument<'a> {
    #[serde(borrow, rename = "type")]
    pub type_name: Cow<'a, str>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub value: Cow<'a, str>,
}

/// The counters of a launch, summed or streamed, or those of a device.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Counted<'a> {
    pub thread_id: u64,
    #[serde(borrow)]
    pub dispatch_data: Traced<'a>,
    pub records: Vec<Count>,
    /// Only our files have these: the first for SPM, and the others for the counters of a device.
    pub data_lost: bool,
    pub agent_id: Id,
    pub start_timestamp: u64,
    pub end_timestamp: u64,
    pub stream_id: Option<Id>,
}

#[derive(Deserialize)]
pub(super) struct Count {
    pub counter_id: Id,
    pub value: Option<f64>,
    #[serde(default)]
    pub timestamp: u64,
    pub instance_id: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Sampled<'a> {
    #[serde(borrow)]
    pub record: Sample<'a>,
    /// -1 if the instruction is unknown.
    pub inst_index: Option<i64>,
}

/// Bit fields by name.
pub(super) type Fields<'a> = BTreeMap<&'a str, u64>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Sample<'a> {
    #[serde(borrow)]
    pub hw_id: Option<Fields<'a>>,
    pub pc: Option<Pc>,
    pub exec_mask: u64,
    pub timestamp: u64,
    pub dispatch_id: u64,
    pub corr_id: Correlation,
    pub wrkgrp_id: Option<Size>,
    pub wave_in_grp: Option<u8>,
    pub wave_issued: Option<u8>,
    pub inst_type: &'a str,
    pub wave_cnt: u32,
    #[serde(borrow)]
    pub snapshot: BTreeMap<&'a str, &'a serde_json::value::RawValue>,
    #[serde(borrow)]
    pub memory_counters: Option<Fields<'a>>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Pc {
    pub code_object_id: u64,
    pub code_object_offset: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub node: Node,
    pub pid: u32,
    pub init_time: u64,
    pub fini_time: u64,
    pub command: Vec<String>,
    /// Only our files have these two.
    pub origin: String,
    pub invalid_pc_samples: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub hostname: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Counter {
    pub id: Id,
    pub name: String,
    pub description: String,
    pub block: String,
    pub expression: String,
    pub instances: Vec<Instance>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Instance {
    pub instance_id: u64,
    pub dimensions: Vec<Dimension>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Dimension {
    pub dimension_name: String,
    pub index: u16,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct CodeObject {
    pub code_object_id: u64,
    pub agent_id: Id,
    pub uri: String,
    pub load_base: u64,
    /// Signed in the SDK, and written either way.
    pub load_delta: i128,
    pub load_size: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KernelSymbol {
    pub kernel_id: u64,
    pub code_object_id: u64,
    pub kernel_name: String,
    pub formatted_kernel_name: String,
    pub kernel_address: Option<Address>,
    pub kernarg_segment_size: Option<u32>,
    pub group_segment_size: Option<u32>,
    pub private_segment_size: Option<u32>,
    pub sgpr_count: Option<u32>,
    pub arch_vgpr_count: Option<u32>,
    pub accum_vgpr_count: Option<u32>,
}

/// The name of a kind of records, and those of its operations.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KindNames {
    pub kind: String,
    pub operations: Vec<String>,
}

/// An entry of a map from a number to a text.
#[derive(Deserialize)]
pub(super) struct Entry<'a> {
    pub key: u64,
    #[serde(borrow)]
    pub value: Cow<'a, str>,
}
