//! A kernel, and what it holds while it runs.

use serde::{Deserialize, Serialize};

use crate::names;

/// One kernel of one loaded code object on one GPU, with its sizes as the SDK counts them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    /// The SDK's id. 0 stands for the kernels that the SDK does not know.
    pub id: u64,
    /// Its code object's id.
    pub code_object_id: u64,
    /// Mangled. The SDK's is that of the descriptor, and so ends in `.kd`.
    pub symbol: String,
    /// The name that a file gave it, or that was worked out before.
    #[serde(skip)]
    pub display_name: Option<String>,
    /// The GPU address of its first instruction; 0 if unknown.
    pub address: u64,
    /// Scalar registers.
    pub sgprs: Option<u32>,
    /// Vector registers, without the accumulation registers.
    pub arch_vgprs: Option<u32>,
    /// Accumulation registers.
    pub accum_vgprs: Option<u32>,
    /// Static LDS bytes per workgroup.
    pub lds_bytes: Option<u32>,
    /// Static scratch bytes per work-item.
    pub scratch_bytes: Option<u32>,
    /// Bytes of arguments.
    pub kernarg_bytes: Option<u32>,
    /// Whether the capture's include and exclude filters let it through.
    pub matched: bool,
    /// How often it was launched, which may be more often than launches are listed.
    #[serde(skip)]
    pub launches: u64,
    /// The highest [number](crate::Launch::number) among those.
    #[serde(skip)]
    pub counted_launches: u64,
}

impl Kernel {
    /// A kernel of which only the symbol is known.
    pub fn named(symbol: &str) -> Self {
        Self { symbol: symbol.to_owned(), display_name: Some(names::demangle(symbol)), ..Self::default() }
    }

    /// The demangled name. It is made on request, as a framework loads thousands of kernels and launches few.
    pub fn name(&self) -> String {
        self.display_name.clone().unwrap_or_else(|| names::demangle(&self.symbol))
    }

    /// The symbol of its code.
    pub fn mangled_name(&self) -> &str {
        names::without_kd(&self.symbol)
    }

    /// Its registers and static memory.
    pub fn resources(&self) -> KernelResources {
        KernelResources {
            vgprs: self.arch_vgprs.map(|arch| arch.saturating_add(self.accum_vgprs.unwrap_or(0))),
            agprs: self.accum_vgprs,
            sgprs: self.sgprs,
            lds_bytes: self.lds_bytes,
            scratch_bytes: self.scratch_bytes,
            ..KernelResources::default()
        }
    }
}

/// What a kernel holds while it runs, by the SDK, the compiler's metadata or the trace.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KernelResources {
    /// Vector registers per lane, accumulation registers included.
    pub vgprs: Option<u32>,
    /// The accumulation registers among them.
    pub agprs: Option<u32>,
    /// Scalar registers.
    pub sgprs: Option<u32>,
    /// LDS bytes per workgroup, as launched.
    pub lds_bytes: Option<u32>,
    /// Scratch bytes per work-item.
    pub scratch_bytes: Option<u32>,
    /// Scalar registers that the compiler spilled.
    pub sgpr_spills: Option<u32>,
    /// Vector registers that the compiler spilled.
    pub vgpr_spills: Option<u32>,
    /// Lanes per wave: 32 or 64.
    pub wave_size: Option<u32>,
    /// Whether a workgroup spans a WGP instead of one CU (gfx10 and later).
    pub wgp_mode: Option<bool>,
}

impl KernelResources {
    /// These, with what they do not know taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.or(other.vgprs),
            agprs: self.agprs.or(other.agprs),
            sgprs: self.sgprs.or(other.sgprs),
            lds_bytes: self.lds_bytes.or(other.lds_bytes),
            scratch_bytes: self.scratch_bytes.or(other.scratch_bytes),
            sgpr_spills: self.sgpr_spills.or(other.sgpr_spills),
            vgpr_spills: self.vgpr_spills.or(other.vgpr_spills),
            wave_size: self.wave_size.or(other.wave_size),
            wgp_mode: self.wgp_mode.or(other.wgp_mode),
        }
    }
}
