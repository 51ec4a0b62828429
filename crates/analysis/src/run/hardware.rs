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
const PRODUCTS: [(&str, u32, f64); 5] = [
    ("MI210", 104, 1.6384e12),
    ("MI300X", 304, 5.3e12),
    ("MI325X", 304, 6.0e12),
    ("MI350", 256, 8.0e12),
    ("MI355X", 256, 8.0e12),
];

/// The vector operations that a CU can do in a cycle, on the chips that count them by type.
const VECTOR_RATE: f64 = 128.0;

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
        let published = PRODUCTS
            .iter()
            .find(|(name, units, _)| product.contains(name) && gpu.compute_units == Some(*units));
        Self {
            chip: gpu.gfx_target.or_else(|| settings.gfx_target.clone()),
            compute_units: gpu.compute_units,
            xccs: property("num_xcc"),
            clock_mhz: property("max_engine_clk_fcompute"),
            peak_bandwidth: settings.peak_bandwidth.or(published.map(|product| product.2)),
        }
    }

    pub fn is_chip(&self, start: &str) -> bool {
        self.chip.as_ref().is_some_and(|chip| chip.starts_with(start))
    }

    /// Its XCCs, where it is known how many it has.
    pub fn xccs(&self) -> Option<u64> {
        self.xccs.or(self.is_chip("gfx90").then_some(1))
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
        Some(f64::from(self.compute_units?) * self.clock_mhz? as f64 * 1e6)
    }
}
