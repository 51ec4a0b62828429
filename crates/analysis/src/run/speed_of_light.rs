//! A kernel against the GPU's peaks: the speed-of-light table and the roofline.

use super::metrics::{MeanLaunch, NO_TIME, SIMDS_PER_CU, ratio};
use crate::{FlatRoof, Resource, Roofline, SpeedOfLight};

const SIMDS_PER_RDNA_CU: f64 = 2.0;
const NO_SIZE: &str = "the GPU's chip, CUs and clock";
const NO_COUNTER_ON_RDNA: &str = "a counter, which RDNA does not have";

impl MeanLaunch<'_> {
    pub fn speed_of_light(&self) -> Vec<SpeedOfLight> {
        if self.hardware.is_rdna() {
            // An instruction takes at least a cycle, and two CUs share an LDS.
            let at_least = |row| lower_limit(row, Some("a measured peak on RDNA".into()));
            return vec![
                self.bandwidth(),
                unknown(Resource::MatrixOperations, NO_COUNTER_ON_RDNA),
                unknown(Resource::VectorOperations, NO_COUNTER_ON_RDNA),
                unknown(Resource::MatrixPipe, NO_COUNTER_ON_RDNA),
                at_least(self.busy(Resource::VectorUnit, "SQ_INSTS_VALU", SIMDS_PER_RDNA_CU)),
                at_least(self.busy(Resource::LdsPort, "SQC_LDS_IDX_ACTIVE", 1.0)),
            ];
        }
        vec![
            self.bandwidth(),
            self.matrix_rate(),
            self.vector_rate(),
            self.busy(Resource::MatrixPipe, "SQ_VALU_MFMA_BUSY_CYCLES", SIMDS_PER_CU),
            // It counts every fourth cycle, on each of four SIMDs.
            self.busy(Resource::VectorUnit, "SQ_ACTIVE_INST_VALU", 1.0),
            self.busy(Resource::LdsPort, "SQ_LDS_IDX_ACTIVE", 1.0),
        ]
    }

    pub fn roofline(&self) -> Option<Roofline> {
        let operations = self.operations();
        let roof = |name, peak: Option<f64>| Some(FlatRoof { name, operations_per_second: peak? });
        let matrix_types = self.matrix_operations().into_iter().filter(|&(_, count)| count > 0.0);
        let matrix_roofs =
            matrix_types.map(|(kind, _)| roof(format!("matrix {kind}"), self.hardware.matrix_peak(&kind)));
        let matrix = self.uncounted_matrix_types().into_iter().map(|kind| format!("matrix {kind}"));
        let vector = self.uncounted_vector_types().into_iter().map(|kind| format!("vector {kind}"));
        Some(Roofline {
            operations_per_byte: ratio(operations, self.bytes())?,
            operations_per_second: ratio(operations, self.seconds())?,
            peak_bandwidth: self.hardware.peak_bandwidth,
            peak_operations: ratio(operations, self.seconds_at_peak_rate()),
            roofs: [roof("vector".into(), self.hardware.vector_peak())]
                .into_iter()
                .chain(matrix_roofs)
                .flatten()
                .collect(),
            uncounted: matrix.chain(vector).collect(),
        })
    }

    fn bandwidth(&self) -> SpeedOfLight {
        let Some(bytes) = self.bytes().or(self.least_bytes()) else {
            return unknown(Resource::MemoryBandwidth, "the counters of L2's requests");
        };
        let peak = self.hardware.peak_bandwidth;
        let row = self.rate(Resource::MemoryBandwidth, bytes, peak, "the peak (--peak-bandwidth)");
        lower_limit(row, self.bytes().is_none().then(|| "a part of the bytes".into()))
    }

    fn matrix_rate(&self) -> SpeedOfLight {
        let (counted, uncounted) = (self.matrix_operations(), self.uncounted_matrix_types());
        if counted.is_empty() && !uncounted.is_empty() {
            return unknown(Resource::MatrixOperations, "SQ_INSTS_VALU_MFMA_MOPS_*");
        }
        let operations = counted.values().fold(0.0, |sum, count| sum + count);
        let peak = ratio(Some(operations), self.matrix_seconds_at_peak());
        lower_limit(self.rate(Resource::MatrixOperations, operations, peak, NO_SIZE), types(&uncounted))
    }

    fn vector_rate(&self) -> SpeedOfLight {
        let Some(operations) = self.vector_operations().into_values().reduce(|a, b| a + b) else {
            return unknown(Resource::VectorOperations, "SQ_INSTS_VALU_{ADD,MUL,FMA,TRANS}_*");
        };
        let row = self.rate(Resource::VectorOperations, operations, self.hardware.vector_peak(), NO_SIZE);
        lower_limit(row, types(&self.uncounted_vector_types()))
    }

    fn rate(&self, resource: Resource, amount: f64, peak: Option<f64>, no_peak: &str) -> SpeedOfLight {
        let achieved = ratio(Some(amount), self.seconds());
        // Nothing is no share of any peak.
        let share = if amount == 0.0 { Some(0.0) } else { ratio(achieved, peak) };
        let lacks = share.is_none().then(|| if achieved.is_none() { NO_TIME } else { no_peak }.into());
        SpeedOfLight { resource, achieved, peak, share, at_least: false, lacks }
    }

    /// `full` is what the counter adds in a cycle of a CU whose resource is always busy.
    fn busy(&self, resource: Resource, counter: &str, full: f64) -> SpeedOfLight {
        let Some(count) = self.get(counter) else { return unknown(resource, counter) };
        if !self.is_credible(count) {
            return unknown(resource, &format!("{counter}, whose 0 may be false"));
        }
        let Some(share) = self.per_unit_cycle(counter).or((count == 0.0).then_some(0.0)) else {
            return unknown(resource, NO_SIZE);
        };
        let row = SpeedOfLight { share: Some(share / full), lacks: None, ..unknown(resource, "") };
        lower_limit(row, self.cycles_lack().filter(|_| count > 0.0).map(str::to_owned))
    }
}

fn unknown(resource: Resource, lacks: &str) -> SpeedOfLight {
    SpeedOfLight {
        resource,
        achieved: None,
        peak: None,
        share: None,
        at_least: false,
        lacks: Some(lacks.into()),
    }
}

/// Marks the row's figures as too low, if it `lacks` something.
fn lower_limit(row: SpeedOfLight, lacks: Option<String>) -> SpeedOfLight {
    let at_least = row.at_least || lacks.is_some() && row.share.or(row.achieved).is_some();
    SpeedOfLight { at_least, lacks: row.lacks.or(lacks), ..row }
}

fn types(uncounted: &[&str]) -> Option<String> {
    (!uncounted.is_empty()).then(|| format!("the counters of {}", uncounted.join(", ")))
}
