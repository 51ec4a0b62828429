//! Metrics from basic counters. They are worked out here, as the SDK's own formulas have been wrong.

use std::collections::BTreeMap;

use super::hardware::{Hardware, VECTOR_TYPES};
use super::tally::KernelTally;
use crate::{Metrics, Roof};

/// The operations that one count of `SQ_INSTS_VALU_MFMA_MOPS_*` stands for.
const OPERATIONS_PER_MOP: f64 = 512.0;
const LANES: f64 = 64.0;
pub(super) const SIMDS_PER_CU: f64 = 4.0;
const KIB: f64 = 1024.0;
pub(super) const NO_TIME: &str = "the launches' times";

/// The counters of a kernel's mean counted launch.
pub(super) struct MeanLaunch<'a> {
    kernel: &'a KernelTally,
    pub hardware: &'a Hardware,
}

impl<'a> MeanLaunch<'a> {
    pub fn of(kernel: &'a KernelTally) -> Option<Self> {
        Some(Self { kernel, hardware: kernel.hardware.as_ref()? })
    }

    pub fn metrics(&self) -> Metrics {
        let seconds = self.seconds();
        let (bytes, operations) = (self.bytes(), self.operations());
        let (conflicts, active) = self.pair(["SQ_", "SQC_"], "LDS_BANK_CONFLICT", "LDS_IDX_ACTIVE").unzip();
        let l2 = self.pair(["TCC_", "GL2C_"], "HIT", "MISS");
        let waiting = self.get("SQ_WAIT_ANY").filter(|&cycles| self.is_credible(cycles));
        Metrics {
            launch_ns: self.kernel.counted.times.mean(),
            work_items: self.kernel.counted.work_items.mean(),
            bytes_read: self.bytes_read(),
            bytes_written: self.bytes_written(),
            bytes_per_second: ratio(bytes, seconds),
            share_of_peak_bandwidth: ratio(self.seconds_at_peak_bandwidth(), seconds),
            l2_hit_rate: l2.and_then(|(hits, misses)| ratio(Some(hits), Some(hits + misses))),
            lds_conflict_share: ratio(conflicts, active),
            lds_conflicts_per_access: ratio(conflicts, active.zip(conflicts).map(|(all, lost)| all - lost)),
            matrix_utilization: self
                .per_unit_cycle("SQ_VALU_MFMA_BUSY_CYCLES")
                .map(|busy| busy / SIMDS_PER_CU),
            // The two may be from different passes.
            wait_share: ratio(waiting, self.get("SQ_WAVE_CYCLES")).map(|share| share.min(1.0)),
            matrix_operations: self.matrix_operations(),
            vector_operations: self.vector_operations(),
            operations_per_second: ratio(operations, seconds),
            share_of_peak_operations: ratio(self.seconds_at_peak_rate(), seconds),
            operations_per_byte: ratio(operations, bytes),
            roofline: self.roof(),
        }
    }

    /// Why a metric is missing.
    pub fn doubt(&self) -> Option<&'static str> {
        let lacks_requests = self.bytes_read_by_requests().is_none();
        if lacks_requests && self.fetched().is_some() && self.bytes_read().is_none() {
            return Some(
                "up to ROCm 7.11, FETCH_SIZE leaves out the largest requests on gfx950 and gfx12, so it is only \
                 a lower limit; collect the RDREQ counters of each size instead",
            );
        }
        if !self.kernel.unlike.is_empty() {
            return Some(
                "some of a kernel's counters are from launches of another size, and so are in no metric",
            );
        }
        let needs_chip = lacks_requests && self.hardware.chip.is_none() && self.get("TCC_BUBBLE").is_some();
        needs_chip.then_some("the bytes read depend on the chip, which the files do not name")
    }

    /// A counter over all its instances, which is what its `_sum` is too.
    pub fn get(&self, name: &str) -> Option<f64> {
        let usable =
            |name: &str| self.kernel.counters.get(name).filter(|_| !self.kernel.unlike.contains(name));
        usable(&format!("{name}_sum")).or_else(|| usable(name))?.mean()
    }

    /// Whether a figure is more than what a counter gives that does not count.
    pub fn is_credible(&self, figure: f64) -> bool {
        figure > 0.0 || !self.hardware.may_read_zero()
    }

    pub fn seconds(&self) -> Option<f64> {
        self.kernel.counted.times.mean().map(|mean| mean * 1e-9)
    }

    /// A counter for each CU and cycle.
    ///
    /// `GRBM_GUI_ACTIVE` counts the profiler's packets too, and the launch's own time at the highest clock
    /// overstates a slower one. So the lesser of the two is the nearer.
    pub fn per_unit_cycle(&self, counter: &str) -> Option<f64> {
        let cycles = self.kernel.cycles.mean().into_iter().chain(self.cycles_by_time()).reduce(f64::min)?;
        ratio(self.get(counter), Some(cycles * f64::from(self.hardware.compute_units?)))
    }

    /// Which of the two is missing, so that the cycles may be far too many.
    pub fn cycles_lack(&self) -> Option<&'static str> {
        let by_counter = self.kernel.cycles.mean().is_none().then_some("GRBM_GUI_ACTIVE");
        self.cycles_by_time().is_none().then_some(NO_TIME).or(by_counter)
    }

    fn cycles_by_time(&self) -> Option<f64> {
        Some(self.kernel.counted.own_times.mean()? * 1e-9 * self.hardware.clock_hz()?)
    }

    /// Two counters of the first block that has both.
    fn pair(&self, blocks: [&str; 2], first: &str, second: &str) -> Option<(f64, f64)> {
        blocks
            .iter()
            .find_map(|block| self.get(&format!("{block}{first}")).zip(self.get(&format!("{block}{second}"))))
    }

    pub fn bytes(&self) -> Option<f64> {
        Some(self.bytes_read()? + self.bytes_written()?)
    }

    /// The bytes that are certain, where [`Self::bytes`] are unknown.
    pub fn least_bytes(&self) -> Option<f64> {
        self.bytes_read().or(self.fetched()).into_iter().chain(self.bytes_written()).reduce(|a, b| a + b)
    }

    fn bytes_read(&self) -> Option<f64> {
        let may_be_short = self.hardware.is_chip("gfx950") || self.hardware.is_chip("gfx12");
        let by_requests = self.bytes_read_by_requests().filter(|&bytes| self.is_credible(bytes));
        by_requests.or(self.fetched().filter(|_| !may_be_short))
    }

    fn fetched(&self) -> Option<f64> {
        self.get("FETCH_SIZE").map(|size| KIB * size).filter(|&bytes| self.is_credible(bytes))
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
        by_requests.or_else(|| Some(KIB * self.get("WRITE_SIZE")?)).filter(|&bytes| self.is_credible(bytes))
    }

    pub fn matrix_operations(&self) -> BTreeMap<String, f64> {
        let of_type = |kind: &str| {
            Some((
                kind.to_owned(),
                OPERATIONS_PER_MOP * self.get(&format!("SQ_INSTS_VALU_MFMA_MOPS_{kind}"))?,
            ))
        };
        self.hardware.matrix_types().iter().copied().filter_map(of_type).collect()
    }

    /// Of the types that have all four of their counters.
    pub fn vector_operations(&self) -> BTreeMap<String, f64> {
        let of_type = |kind: &str| {
            let count = |operation: &str| self.get(&format!("SQ_INSTS_VALU_{operation}_{kind}"));
            Some((
                kind.to_owned(),
                LANES * (count("ADD")? + count("MUL")? + count("TRANS")? + 2.0 * count("FMA")?),
            ))
        };
        VECTOR_TYPES.into_iter().filter_map(of_type).collect()
    }

    /// Of the types that were counted.
    pub fn operations(&self) -> Option<f64> {
        self.matrix_operations()
            .into_values()
            .chain(self.vector_operations().into_values())
            .reduce(|a, b| a + b)
    }

    /// The matrix types that may have run and were not counted.
    pub fn uncounted_matrix_types(&self) -> Vec<&'static str> {
        let (counted, none_ran) =
            (self.matrix_operations(), self.get("SQ_VALU_MFMA_BUSY_CYCLES") == Some(0.0));
        self.hardware
            .matrix_types()
            .iter()
            .copied()
            .filter(|&it| !none_ran && !counted.contains_key(it))
            .collect()
    }

    pub fn uncounted_vector_types(&self) -> Vec<&'static str> {
        let counted = self.vector_operations();
        VECTOR_TYPES.into_iter().filter(|&it| !counted.contains_key(it)).collect()
    }

    pub fn matrix_seconds_at_peak(&self) -> Option<f64> {
        let operations = self.matrix_operations();
        operations
            .into_iter()
            .try_fold(0.0, |sum, (kind, count)| Some(sum + count / self.hardware.matrix_peak(&kind)?))
    }

    /// The matrix and the vector units work side by side, so the slower of them decides.
    pub fn seconds_at_peak_rate(&self) -> Option<f64> {
        let vector = self.vector_operations().values().fold(0.0, |sum, count| sum + count);
        self.operations()?;
        Some(self.matrix_seconds_at_peak()?.max(vector / self.hardware.vector_peak()?))
    }

    fn seconds_at_peak_bandwidth(&self) -> Option<f64> {
        ratio(self.bytes(), self.hardware.peak_bandwidth)
    }

    /// Operations that were not counted could only move it towards compute.
    pub fn roof(&self) -> Option<Roof> {
        if self.seconds_at_peak_rate()? > self.seconds_at_peak_bandwidth()? {
            return Some(Roof::Compute);
        }
        let has_all = self.uncounted_matrix_types().is_empty() && self.uncounted_vector_types().is_empty();
        has_all.then_some(Roof::Memory)
    }
}

pub(super) fn ratio(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some(part? / whole.filter(|&whole| whole > 0.0)?)
}
