//! The few messages of Perfetto's trace format that the writer uses, with their field numbers.

use prost::Message;

/// A trace is a run of these, each as field 1.
#[derive(Message)]
pub struct Packet {
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<Event>,
    #[prost(message, optional, tag = "12")]
    pub interned: Option<Interned>,
    #[prost(uint32, tag = "13")]
    pub sequence_flags: u32,
    #[prost(message, optional, tag = "60")]
    pub track: Option<Track>,
}

impl Packet {
    /// The key of a packet in a trace: field 1, with a length.
    pub const KEY: u8 = 1 << 3 | 2;
    /// The packet starts a sequence afresh.
    pub const CLEARS_STATE: u32 = 1;
    /// The packet uses text that earlier ones interned.
    pub const NEEDS_STATE: u32 = 2;
}

/// `TrackDescriptor`.
#[derive(Clone, Message)]
pub struct Track {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, optional, tag = "3")]
    pub process: Option<Process>,
    #[prost(uint64, optional, tag = "5")]
    pub parent: Option<u64>,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<Counter>,
    #[prost(int32, tag = "11")]
    pub child_ordering: i32,
    #[prost(int32, tag = "12")]
    pub rank: i32,
}

impl Track {
    /// The children are sorted by their `rank`.
    pub const BY_RANK: i32 = 3;
}

/// `ProcessDescriptor`.
#[derive(Clone, Message)]
pub struct Process {
    #[prost(int32, tag = "1")]
    pub pid: i32,
    #[prost(string, tag = "6")]
    pub name: String,
}

/// `CounterDescriptor`.
#[derive(Clone, Message)]
pub struct Counter {
    #[prost(string, tag = "6")]
    pub unit: String,
}

/// `TrackEvent`.
#[derive(Message)]
pub struct Event {
    #[prost(uint64, optional, tag = "3")]
    pub category: Option<u64>,
    #[prost(message, repeated, tag = "4")]
    pub details: Vec<Detail>,
    #[prost(int32, tag = "9")]
    pub kind: i32,
    #[prost(uint64, optional, tag = "10")]
    pub name: Option<u64>,
    #[prost(uint64, tag = "11")]
    pub track: u64,
    #[prost(uint64, optional, tag = "34")]
    pub location: Option<u64>,
    #[prost(double, optional, tag = "44")]
    pub value: Option<f64>,
    #[prost(fixed64, repeated, packed = "false", tag = "47")]
    pub flows: Vec<u64>,
    #[prost(fixed64, repeated, packed = "false", tag = "48")]
    pub ending_flows: Vec<u64>,
}

impl Event {
    pub const SLICE_BEGIN: i32 = 1;
    pub const SLICE_END: i32 = 2;
    pub const COUNTER: i32 = 4;
}

/// `DebugAnnotation`.
#[derive(Clone, Message)]
pub struct Detail {
    #[prost(uint64, tag = "1")]
    pub name: u64,
    #[prost(int64, optional, tag = "4")]
    pub integer: Option<i64>,
    #[prost(uint64, optional, tag = "17")]
    pub text: Option<u64>,
}

/// `InternedData`: what later events name by number.
#[derive(Message)]
pub struct Interned {
    #[prost(message, repeated, tag = "1")]
    pub categories: Vec<Text>,
    #[prost(message, repeated, tag = "2")]
    pub names: Vec<Text>,
    #[prost(message, repeated, tag = "3")]
    pub detail_names: Vec<Text>,
    #[prost(message, repeated, tag = "4")]
    pub locations: Vec<Location>,
    #[prost(message, repeated, tag = "29")]
    pub detail_texts: Vec<Text>,
}

/// `EventCategory`, `EventName`, `DebugAnnotationName` and `InternedString`, which are encoded alike.
#[derive(Message)]
pub struct Text {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub text: String,
}

/// `SourceLocation`.
#[derive(Message)]
pub struct Location {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub file: String,
    #[prost(uint32, optional, tag = "4")]
    pub line: Option<u32>,
}
