//! Metrics from basic counters. They are worked out here, as the SDK's own formulas have been wrong.

use std::collections::BTreeMap;

use super::hardware::Hardware;
use super::tally::KernelTally;
use crate::{Metrics, Roof};

/// The operations that one count of `SQ_INSTS_VALU_MFMA_MOPS_*` stands for.
const OPERATIONS_PER_MOP: f64 = 512.0;
const LANES: f64 = 64.0;
const SIMDS_PER_CU: f64 = 4.0;
const KIB: f64 = 1024.0;

/// The counters of a kernel's mean launch.
pub(super) struct MeanLaunch<'a> {
    kernel: &'a KernelTally,
    hardware: &'a Hardware,
}

impl<'a> MeanLaunch<'a> {
    pub fn of(kernel: &'a KernelTally) -> Option<Self> {
        Some(Self { kernel, hardware: kernel.hardware.as_ref()? })
    }

    pub fn metrics(&self) -> Metrics {
        let seconds = self.kernel.times.durations().mean_ns.map(|mean| mean * 1e-9);
        let (bytes_read, bytes_written) = (self.bytes_read(), self.bytes_written());
        let bytes = bytes_read.zip(bytes_written).map(|(read, written)| read + written);
        let (matrix_operations, vector_operations) = (self.matrix_operations(), self.vector_operations());
        let operations =
            matrix_operations.values().chain(vector_operations.values()).copied().reduce(|sum, it| sum + it);
        let at_peak_bandwidth = ratio(bytes, self.hardware.peak_bandwidth);
        let at_peak_rate = operations.and(self.seconds_at_peak(&matrix_operations, &vector_operations));
        let (conflicts, active) = self.pair(["SQ_", "SQC_"], "LDS_BANK_CONFLICT", "LDS_IDX_ACTIVE").unzip();
        let l2 = self.pair(["TCC_", "GL2C_"], "HIT", "MISS");
        Metrics {
            bytes_read,
            bytes_written,
            bytes_per_second: ratio(bytes, seconds),
            share_of_peak_bandwidth: ratio(at_peak_bandwidth, seconds),
            l2_hit_rate: l2.and_then(|(hits, misses)| ratio(Some(hits), Some(hits + misses))),
            lds_conflict_share: ratio(conflicts, active),
            lds_conflicts_per_access: ratio(conflicts, active.zip(conflicts).map(|(all, lost)| all - lost)),
            matrix_utilization: ratio(self.get("SQ_VALU_MFMA_BUSY_CYCLES"), self.simd_cycles()),
            matrix_operations,
            vector_operations,
            operations_per_second: ratio(operations, seconds),
            share_of_peak_operations: ratio(at_peak_rate, seconds),
            operations_per_byte: ratio(operations, bytes),
            roofline: at_peak_rate
                .zip(at_peak_bandwidth)
                .map(|(compute, memory)| if compute > memory { Roof::Compute } else { Roof::Memory }),
        }
    }

    /// Why a metric is missing or may be wrong.
    pub fn doubt(&self) -> Option<&'static str> {
        let from_requests = self.bytes_read_by_requests();
        if from_requests.is_none() && self.hardware.is_chip("gfx950") && self.get("FETCH_SIZE").is_some() {
            return Some(
                "up to ROCm 7.11, FETCH_SIZE on gfx950 is half of what was read; collect TCC_EA0_RDREQ_128B, \
                 TCC_EA0_RDREQ_64B and TCC_EA0_RDREQ_32B instead",
            );
        }
        let needs_chip =
            from_requests.is_none() && self.hardware.chip.is_none() && self.get("TCC_BUBBLE").is_some();
        needs_chip.then_some("the bytes read depend on the chip, which the files do not name")
    }

    /// A counter over all its instances, which is what its `_sum` is too.
    fn get(&self, name: &str) -> Option<f64> {
        let counters = &self.kernel.counters;
        counters.get(&format!("{name}_sum")).or_else(|| counters.get(name))?.mean()
    }

    /// Two counters of the first block that has both.
    fn pair(&self, blocks: [&str; 2], first: &str, second: &str) -> Option<(f64, f64)> {
        blocks
            .iter()
            .find_map(|block| self.get(&format!("{block}{first}")).zip(self.get(&format!("{block}{second}"))))
    }

    fn bytes_read(&self) -> Option<f64> {
        self.bytes_read_by_requests().or_else(|| Some(KIB * self.get("FETCH_SIZE")?))
    }

    /// Each chip has counters of its own, so only gfx942's formula needs the chip's name.
    fn bytes_read_by_requests(&self) -> Option<f64> {
        let by_size = |block: &str, sizes: &[u32]| -> Option<f64> {
            sizes
                .iter()
                .map(|&size| Some(f64::from(size) * self.get(&format!("{block}RDREQ_{size}B"))?))
                .sum()
        };
        let mostly_64 = |block: &str, of_128: f64| {
            let (all, of_32) = (self.get(&format!("{block}RDREQ"))?, self.get(&format!("{block}RDREQ_32B"))?);
            Some(128.0 * of_128 + 32.0 * of_32 + 64.0 * (all - of_128 - of_32))
        };
        by_size("TCC_EA0_", &[32, 64, 128])
            .or_else(|| {
                mostly_64("TCC_EA0_", self.get("TCC_BUBBLE").filter(|_| self.hardware.is_chip("gfx94"))?)
            })
            .or_else(|| mostly_64("TCC_EA_", 0.0))
            .or_else(|| by_size("GL2C_EA_", &[32, 64, 128, 256]))
            .or_else(|| by_size("GL2C_EA_", &[32, 64, 96, 128]).filter(|_| !self.hardware.is_chip("gfx12")))
    }

    fn bytes_written(&self) -> Option<f64> {
        let requests = [("TCC_EA_", "TCC_EA_"), ("TCC_EA0_", "TCC_EA0_"), ("GL2C_MC_", "GL2C_EA_")];
        let by_requests = requests.into_iter().find_map(|(all, of_64)| {
            let (all, of_64) = (self.get(&format!("{all}WRREQ"))?, self.get(&format!("{of_64}WRREQ_64B"))?);
            Some(64.0 * of_64 + 32.0 * (all - of_64))
        });
        by_requests.or_else(|| Some(KIB * self.get("WRITE_SIZE")?))
    }

    fn simd_cycles(&self) -> Option<f64> {
        Some(self.kernel.cycles.mean()? * SIMDS_PER_CU * f64::from(self.hardware.compute_units?))
    }

    fn matrix_operations(&self) -> BTreeMap<String, f64> {
        let of_type = |kind: &str| {
            Some((
                kind.to_owned(),
                OPERATIONS_PER_MOP * self.get(&format!("SQ_INSTS_VALU_MFMA_MOPS_{kind}"))?,
            ))
        };
        ["F64", "F32", "F16", "BF16", "I8", "F8", "F6F4"].into_iter().filter_map(of_type).collect()
    }

    /// Of the types that have all four of their counters.
    fn vector_operations(&self) -> BTreeMap<String, f64> {
        let of_type = |kind: &str| {
            let count = |operation: &str| self.get(&format!("SQ_INSTS_VALU_{operation}_{kind}"));
            Some((
                kind.to_owned(),
                LANES * (count("ADD")? + count("MUL")? + count("TRANS")? + 2.0 * count("FMA")?),
            ))
        };
        ["F64", "F32", "F16"].into_iter().filter_map(of_type).collect()
    }

    /// The matrix and the vector units work side by side, so the slower of them decides.
    fn seconds_at_peak(&self, matrix: &BTreeMap<String, f64>, vector: &BTreeMap<String, f64>) -> Option<f64> {
        let matrix: Option<f64> =
            matrix.iter().map(|(kind, count)| Some(count / self.hardware.matrix_peak(kind)?)).sum();
        let vector = vector.values().fold(0.0, |sum, count| sum + count) / self.hardware.vector_peak()?;
        Some(if matrix? > vector { matrix? } else { vector })
    }
}

fn ratio(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some(part? / whole.filter(|&whole| whole > 0.0)?)
}
