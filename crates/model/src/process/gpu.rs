//! A GPU, whether the SDK, the kernel driver or a file describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::GfxVersion;

/// A GPU, or one partition of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Gpu {
    /// What launches, code objects and file names call it: the SDK's agent. It means nothing across runs.
    #[serde(skip)]
    pub handle: u64,
    /// Its position among all the machine's GPUs, as `--gpu-index` counts.
    pub index: Option<u32>,
    /// The kernel driver's node.
    pub node_id: Option<u32>,
    /// The chip, such as `gfx942`.
    pub gfx_target: Option<String>,
    /// The product's name.
    pub name: Option<String>,
    /// Shader engines, over all XCCs.
    pub shader_engines: Option<u32>,
    /// Compute units.
    pub compute_units: Option<u32>,
    /// Bytes of memory.
    pub memory_bytes: Option<u64>,
}

impl Gpu {
    /// The version that its chip's name spells.
    pub fn version(&self) -> Option<GfxVersion> {
        GfxVersion::of_name(self.gfx_target.as_deref()?)
    }

    /// The number that `--gpu` selects it by when a trace is read: its index, or else its handle.
    pub fn number(&self) -> u64 {
        self.index.map_or(self.handle, u64::from)
    }
}

/// The SDK's whole description of a GPU or a CPU, which rocprofv3's files carry.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentProperties {
    /// As [`Gpu::handle`].
    pub handle: u64,
    /// By the name of the SDK's field, such as `logical_node_id` or `max_engine_clk_fcompute`.
    pub values: BTreeMap<String, Property>,
}

/// One value of [`AgentProperties`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Property {
    /// A count, a size or an id.
    Number(u64),
    /// A name.
    Text(String),
}
