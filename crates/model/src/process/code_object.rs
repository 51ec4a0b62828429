//! A code object, and where it was loaded.

use serde::{Deserialize, Serialize};

/// An ELF file of GPU code, loaded on one GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeObject {
    /// The SDK's id.
    pub id: u64,
    /// The [handle](crate::Gpu::handle) of its GPU.
    pub agent: Option<u64>,
    /// The name of its copy in the process folder, if one was saved.
    pub file: Option<String>,
    /// Where the runtime says it came from.
    #[serde(with = "crate::blank_is_unknown")]
    pub uri: Option<String>,
    /// The lowest GPU address.
    pub load_base: u64,
    /// The GPU address of ELF address 0.
    pub load_delta: u64,
    /// Bytes of GPU address space; 0 if unknown.
    pub load_size: u64,
}

impl CodeObject {
    /// Where it lay.
    pub fn load(&self) -> CodeObjectLoad {
        CodeObjectLoad { id: self.id, address: self.load_delta, size: self.load_size }
    }
}

/// Where a code object lay in the GPU's address space: all that a trace's own markers say of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeObjectLoad {
    /// The SDK's id.
    pub id: u64,
    /// The GPU address of ELF address 0.
    pub address: u64,
    /// Bytes from there; 0 if unknown.
    pub size: u64,
}
