//! The host's side of a HIP kernel.

use serde::{Deserialize, Serialize};

/// The stub by whose address HIP calls name a kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostFunction {
    /// The SDK's id.
    pub id: u64,
    /// Its kernel's id.
    pub kernel_id: u64,
    /// Its address, which `hipLaunchKernel` gets.
    pub address: u64,
    /// HIP's handle of the binary that registered it.
    pub modules: u64,
}
