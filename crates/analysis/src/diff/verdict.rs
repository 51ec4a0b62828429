//! Whether two sides can be compared, and whether their difference is more than noise.

use std::collections::BTreeSet;

use att_model::Code;

use super::pair::Pair;
use super::pairing::{ALIKE, Mix};
use crate::isa::matrix::is_matrix;
use crate::{Basis, Change, Subject, Verdict, Warning, WorkgroupMeans};

const LEAST_WORKGROUPS: u64 = 4;
/// Without matrix work to count, iterations whose lengths in instructions are this far apart were unrolled.
const UNROLLED: f64 = 1.5;

#[derive(Default)]
struct Doubts {
    warnings: Vec<Warning>,
    fatal: bool,
}

impl Doubts {
    fn add(&mut self, fatal: bool, code: Code, message: String) {
        self.warnings.push(code.error(message).into());
        self.fatal |= fatal;
    }
}

impl Pair<'_> {
    pub(super) fn verdict(
        &self,
        total: Change,
        [before, after]: [WorkgroupMeans; 2],
    ) -> (Verdict, Vec<Warning>) {
        let mut doubts = Doubts::default();
        self.check_provenance(&mut doubts);
        self.check_work(&mut doubts);
        let verdict = match () {
            () if doubts.fatal => Verdict::NotComparable,
            () if total.change == 0.0 => Verdict::Unchanged,
            () if before.count.min(after.count) < LEAST_WORKGROUPS => Verdict::TooFewWorkgroups,
            () if after.max < before.min => Verdict::Faster,
            () if after.min > before.max => Verdict::Slower,
            () => Verdict::WithinNoise,
        };
        (verdict, doubts.warnings)
    }

    fn check_provenance(&self, doubts: &mut Doubts) {
        let mut differs = |fatal: bool, code: Code, what: &str, of: fn(&Subject) -> Option<String>| {
            if let [Some(before), Some(after)] = self.sides.map(|side| of(&side.report.dispatch))
                && before != after
            {
                doubts.add(fatal, code, format!("the {what} differ: {before} and {after}"));
            }
        };
        differs(true, Code::GpusDiffer, "GPU generations", |it| Some(format!("gfx{}", it.gfxip?)));
        differs(true, Code::GpusDiffer, "chips", |it| it.gfx_target.clone());
        differs(false, Code::KernelsDiffer, "kernels' names", |it| it.kernel.clone());
        differs(false, Code::LaunchesDiffer, "grids", |it| Some(format!("{:?}", it.grid?)));
        differs(false, Code::LaunchesDiffer, "workgroups", |it| Some(format!("{:?}", it.workgroup?)));
        differs(false, Code::OriginsDiffer, "origins", |it| {
            Some(it.origin.clone().unwrap_or("a GPU".into()))
        });
        if self.decoders_differ() {
            let which = if self.sides[0].trace.old_decoder { "first" } else { "second" };
            let message = format!(
                "only the {which} trace may come from a decoder before 0.2, which books stalls otherwise; \
                 compare the raw traces"
            );
            doubts.add(true, Code::DecodersDiffer, message);
        }
        let simds = self.sides.map(|side| side.report.matrix.as_ref().map(|matrix| matrix.follows_barriers));
        if self.piped && simds[0] != simds[1] {
            doubts.add(
                false,
                Code::SettingsDiffer,
                "only one side traced all four SIMDs, so barriers are charged differently".into(),
            );
        }
        for (side, which) in self.sides.iter().zip(["first", "second"]) {
            if !side.report.coverage.in_step {
                doubts.add(true, Code::OutOfStep, format!("the {which} trace is out of step with its code"));
            } else if !side.report.coverage.complete {
                let whole_waves = self.foci[0].loop_id.is_none();
                doubts.add(whole_waves, Code::TraceTruncated, format!("the {which} trace is incomplete"));
            }
        }
    }

    fn check_work(&self, doubts: &mut Doubts) {
        let mnemonics = self
            .sides
            .map(|side| side.focus_rows.iter().filter(|row| row.hits > 0).map(|row| row.site.mnemonic()));
        let [before, after] = mnemonics.clone().map(Mix::new);
        let similarity = before.similarity(&after);
        if similarity < ALIKE {
            let names = self.sides.map(|side| side.report.dispatch.kernel.as_ref());
            let message =
                format!("only {:.0}% of the instructions are of the same kinds", 100.0 * similarity);
            doubts.add(names[0].is_none() || names[0] != names[1], Code::CodeDiffers, message);
        }
        let opcodes = mnemonics.map(|names| names.filter(|name| is_matrix(name)).collect::<BTreeSet<_>>());
        if opcodes[0] != opcodes[1] {
            let list = |names: BTreeSet<&str>| {
                if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") }
            };
            let [before, after] = opcodes.map(list);
            let message = format!("the matrix instructions differ: {before} and {after}");
            doubts.add(self.matrix_work_differs() || !self.piped, Code::MatrixOpcodesDiffer, message);
        }
        if self.piped && self.matrix_work_differs() {
            let ([before, after], unit) = (self.matrix_cycles(), self.foci[0].unit());
            doubts.add(
                false,
                Code::WorkDiffers,
                format!("the matrix cycles per {unit} differ: {before:.0} and {after:.0}"),
            );
        }
        if self.occupancy_differs() {
            let [before, after] = self.sides.map(|side| side.report.occupancy.observed_peak);
            let message =
                format!("a SIMD holds {before} and {after} waves, so a wave's cycles do not show throughput");
            doubts.add(!self.piped, Code::OccupancyDiffers, message);
        }
        let trips = self
            .sides
            .map(|side| side.report.focus_loop().and_then(|found| found.trips).map(|trips| trips.p50));
        if let [Some(before), Some(after)] = trips
            && before != after
            && self.basis == Basis::CyclesPerIteration
        {
            let [a, b] = self.foci.map(|focus| focus.instructions);
            let message = format!(
                "the loop makes {before} and {after} trips: the problem size or the unrolling differs"
            );
            doubts.add(!self.piped && a.max(b) >= UNROLLED * a.min(b), Code::TripsDiffer, message);
        }
    }
}
