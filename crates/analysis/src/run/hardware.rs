//! What the metrics need to know of a GPU: its size, and its published peaks.

use att_model::{Process, Property};

/// What the user says of the GPUs, where the records do not.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunSettings {
    /// The chip.
    pub gfx_target: Option<String>,
    /// The memory's peak, in bytes per second. It also replaces the published one.
    pub peak_bandwidth: Option<f64>,
}

/// Each product with its CUs and its memory's peak in bytes per second. A partition has fewer CUs, and an
/// unknown share of that peak.
const PRODUCTS: [(&str, u32, f64); 4] = [
    ("MI210", 104, 1.6384e12),
    ("MI300X", 304, 5.3e12),
    ("MI325X", 304, 6.0e12),
    // MI350X and MI355X, which may call themselves `AMD Radeon Graphics`.
    ("gfx950", 256, 8.0e12),
];

/// The vector operations that a CU can do in a cycle, on the chips that count them by type.
const VECTOR_RATE: f64 = 128.0;

/// The types by which operations are counted. Later chips add matrix types at the end.
pub(super) const VECTOR_TYPES: [&str; 3] = ["F32", "F16", "F64"];
const MATRIX_TYPES: [&str; 7] = ["F16", "BF16", "F32", "F64", "I8", "F8", "F6F4"];

#[derive(Debug, Clone, Default)]
pub(super) struct Hardware {
    pub chip: Option<String>,
    pub compute_units: Option<u32>,
    xccs: Option<u64>,
    clock_mhz: Option<u64>,
    pub peak_bandwidth: Option<f64>,
}

impl Hardware {
    pub fn of(process: &Process, handle: u64, settings: &RunSettings) -> Self {
        let gpu = process.gpu(handle).cloned().unwrap_or_default();
        let agent = process.agents.iter().find(|agent| agent.handle == handle);
        let property = |name| match agent?.values.get(name)? {
            Property::Number(number) => att_model::known(*number),
            Property::Text(_) => None,
        };
        let product = gpu.name.unwrap_or_default();
        let chip = gpu.gfx_target.or_else(|| settings.gfx_target.clone());
        let is_named = |name: &str| product.contains(name) || chip.as_deref() == Some(name);
        let published =
            PRODUCTS.iter().find(|(name, units, _)| is_named(name) && gpu.compute_units == Some(*units));
        Self {
            chip,
            compute_units: gpu.compute_units,
            xccs: property("num_xcc"),
            clock_mhz: property("max_engine_clk_fcompute"),
            peak_bandwidth: settings.peak_bandwidth.or(published.map(|product| product.2)),
        }
    }

    pub fn is_chip(&self, start: &str) -> bool {
        self.chip.as_ref().is_some_and(|chip| chip.starts_with(start))
    }

    /// Whether it is RDNA, which counts no operations by type and has no matrix counters.
    pub fn is_rdna(&self) -> bool {
        self.is_chip("gfx1")
    }

    /// At the performance level `auto`, many counters of gfx11 and gfx12 read 0 with no error.
    pub fn may_read_zero(&self) -> bool {
        self.is_chip("gfx11") || self.is_chip("gfx12")
    }

    /// The types of matrix operation that it counts. Of an unknown chip, all.
    pub fn matrix_types(&self) -> &'static [&'static str] {
        matrix_types(self.chip.as_deref().unwrap_or_default())
    }

    /// Its cycles in a second at the highest clock.
    pub fn clock_hz(&self) -> Option<f64> {
        Some(self.clock_mhz? as f64 * 1e6)
    }

    /// Its XCCs, where it is known how many it has.
    pub fn xccs(&self) -> Option<u64> {
        self.xccs.or(["gfx90", "gfx10", "gfx11", "gfx120"].iter().any(|chip| self.is_chip(chip)).then_some(1))
    }

    /// Vector operations per second.
    pub fn vector_peak(&self) -> Option<f64> {
        Some(VECTOR_RATE * self.unit_cycles_per_second()?)
    }

    /// Matrix operations of a type per second.
    pub fn matrix_peak(&self, kind: &str) -> Option<f64> {
        let generation = ["gfx90a", "gfx94", "gfx950"].into_iter().position(|chip| self.is_chip(chip))?;
        let per_unit_and_cycle = match kind {
            "F64" => [256.0, 256.0, 128.0],
            "F32" => [256.0; 3],
            "F16" | "BF16" => [1024.0, 2048.0, 4096.0],
            "I8" | "F8" => [1024.0, 4096.0, 8192.0],
            "F6F4" => [16384.0; 3],
            _ => return None,
        };
        Some(per_unit_and_cycle[generation] * self.unit_cycles_per_second()?)
    }

    fn unit_cycles_per_second(&self) -> Option<f64> {
        Some(f64::from(self.compute_units?) * self.clock_hz()?)
    }
}

pub(super) fn matrix_types(chip: &str) -> &'static [&'static str] {
    match chip {
        "gfx90a" => &MATRIX_TYPES[..5],
        _ if chip.starts_with("gfx94") => &MATRIX_TYPES[..6],
        _ => &MATRIX_TYPES,
    }
}
