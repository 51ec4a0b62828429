//! How near a kernel is to the GPU's peaks, by its counters.

use att_model::units::{amount, bytes};
use serde::Serialize;

use super::BoundKind;

/// A part of the GPU that has a peak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    /// The bytes that leave L2, a second. They include hits in the Infinity Cache, so the share can pass 1.
    MemoryBandwidth,
    /// Matrix operations a second. The peak is that of the kernel's own mix of types.
    MatrixOperations,
    /// Floating-point vector operations a second, as if every lane were active.
    VectorOperations,
    /// The cycles in which the matrix pipes are busy.
    MatrixPipe,
    /// The cycles in which the vector units are busy, with any instruction.
    VectorUnit,
    /// The cycles in which the LDS is busy, its bank conflicts included.
    LdsPort,
}

impl Resource {
    /// Its name in a table.
    pub fn description(self) -> &'static str {
        match self {
            Self::MemoryBandwidth => "memory bandwidth",
            Self::MatrixOperations => "matrix operations",
            Self::VectorOperations => "vector operations",
            Self::MatrixPipe => "matrix pipe busy",
            Self::VectorUnit => "vector unit busy",
            Self::LdsPort => "LDS busy",
        }
    }

    /// A rate of it, with its unit.
    pub fn rate(self, per_second: f64) -> String {
        match self {
            Self::MemoryBandwidth => format!("{}/s", bytes(per_second)),
            _ if per_second < 999.5 => format!("{} op/s", amount(per_second)),
            _ => format!("{}op/s", amount(per_second)),
        }
    }

    /// The limit that it is when it is saturated.
    pub(crate) fn bound(self) -> BoundKind {
        match self {
            Self::MemoryBandwidth => BoundKind::MemoryBandwidth,
            Self::MatrixOperations | Self::MatrixPipe => BoundKind::Matrix,
            Self::VectorOperations | Self::VectorUnit => BoundKind::VectorIssue,
            Self::LdsPort => BoundKind::Lds,
        }
    }
}

/// One row of the speed-of-light table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpeedOfLight {
    /// The resource.
    pub resource: Resource,
    /// Bytes or operations a second. Null for a resource that is measured in busy cycles.
    pub achieved: Option<f64>,
    /// The published peak, in the same unit.
    pub peak: Option<f64>,
    /// The share of the peak. Null means unknown.
    pub share: Option<f64>,
    /// The figures are lower limits.
    pub at_least: bool,
    /// What is lacking, where the share is unknown or a lower limit.
    pub lacks: Option<String>,
}

impl SpeedOfLight {
    /// What it says, as part of a sentence. Its share must be known.
    pub(crate) fn clause(&self) -> String {
        let at_least = if self.at_least { "at least " } else { "" };
        let share = format!("{at_least}{:.0}%", 100.0 * self.share.unwrap_or_default());
        let subject = match self.resource {
            Resource::MatrixPipe => return format!("the matrix pipes are busy {share} of the time"),
            Resource::VectorUnit => return format!("the vector units are busy {share} of the time"),
            Resource::LdsPort => return format!("the LDS is busy {share} of the time"),
            Resource::MemoryBandwidth => "the traffic beyond L2 is",
            Resource::MatrixOperations => "matrix work runs at",
            Resource::VectorOperations => "vector work runs at",
        };
        format!("{subject} {}, {share} of the peak", self.resource.rate(self.achieved.unwrap_or_default()))
    }
}

/// A kernel's point, and the roofs of its GPU.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Roofline {
    /// Across: operations for each byte that leaves L2. It is 0 for a copy.
    pub operations_per_byte: f64,
    /// Up: operations a second.
    pub operations_per_second: f64,
    /// The slope, in bytes a second.
    pub peak_bandwidth: Option<f64>,
    /// The flat roof for the kernel's own mix of types, in operations a second.
    pub peak_operations: Option<f64>,
    /// The flat roofs: that of the vector units, and that of each matrix type that ran.
    pub roofs: Vec<FlatRoof>,
    /// The types that were not counted, such as `matrix F8`. With any, the point may lie further up and right.
    pub uncounted: Vec<String>,
}

/// The most operations of one type that a GPU can do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FlatRoof {
    /// `vector`, or such as `matrix BF16`.
    pub name: String,
    /// The peak.
    pub operations_per_second: f64,
}
