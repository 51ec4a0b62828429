//! One launch of a kernel.

use serde::{Deserialize, Serialize};

use crate::{KernelResources, blank_is_unknown};

/// One launch of a kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// The process-wide id, which file names hold.
    pub dispatch_id: u64,
    /// The number that `--launch` selects by: per kernel, from 1. A launch in a pause, in the warm-up or
    /// outside the chosen range has none, and neither have rocprofv3's.
    #[serde(with = "blank_is_unknown")]
    pub number: Option<u64>,
    /// Kernel, GPU and grid.
    pub shape: Shape,
    /// When it began on the GPU.
    #[serde(with = "blank_is_unknown")]
    pub start_ns: Option<u64>,
    /// When it ended.
    #[serde(with = "blank_is_unknown")]
    pub end_ns: Option<u64>,
}

impl Launch {
    /// Its time on the GPU, if it was seen to complete.
    pub fn duration_ns(&self) -> Option<u64> {
        self.end_ns?.checked_sub(self.start_ns?)
    }
}

/// What launches of a kernel usually have in common.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    /// The kernel's id.
    pub kernel_id: u64,
    /// The [handle](crate::Gpu::handle) of its GPU.
    pub agent: u64,
    /// The queue's handle.
    pub queue: u64,
    /// The launching thread.
    #[serde(with = "blank_is_unknown")]
    pub thread: Option<u64>,
    /// The grid, in work-items.
    #[serde(with = "blank_is_unknown")]
    pub grid: Option<[u32; 3]>,
    /// The workgroup, in work-items.
    #[serde(with = "blank_is_unknown")]
    pub workgroup: Option<[u32; 3]>,
    /// LDS bytes per workgroup, dynamic ones included.
    pub lds_bytes: Option<u32>,
    /// Scratch bytes per work-item.
    pub scratch_bytes: Option<u32>,
}

/// The work-items in a grid or a workgroup, if its sizes are known. rocprofv3's count wraps at 32 bits.
pub fn work_items(sizes: Option<[u32; 3]>) -> Option<u64> {
    Some(sizes?.into_iter().map(u64::from).fold(1, u64::saturating_mul))
}

impl Shape {
    /// The memory that the launch asked for. Without a grid its packet was not seen, and zeros mean nothing.
    pub fn resources(&self) -> KernelResources {
        let (lds_bytes, scratch_bytes) =
            if self.grid.is_some() { (self.lds_bytes, self.scratch_bytes) } else { (None, None) };
        KernelResources { lds_bytes, scratch_bytes, ..KernelResources::default() }
    }
}
