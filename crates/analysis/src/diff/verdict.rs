//! Whether two sides can be compared, and whether their difference is more than noise.

use std::collections::BTreeSet;

use att_model::Code;

use super::decoders::DecoderEffect;
use super::interval;
use super::launches::{is_same_count, trips_per_wave};
use super::pair::Pair;
use super::pairing::{ALIKE, Mix};
use super::work::{self, Work};
use crate::{Basis, Change, Interval, Subject, Verdict, Warning};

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
    pub(super) fn verdict(&self, total: Change) -> (Verdict, Option<Interval>, Vec<Warning>) {
        let mut doubts = Doubts::default();
        self.check_provenance(&mut doubts);
        self.check_code(&mut doubts);
        self.check_work(&mut doubts);
        if doubts.fatal {
            return (Verdict::NotComparable, None, doubts.warnings);
        }
        let [before, after] = self.launches.each_ref().map(|side| side.batches());
        let interval = interval::of_ratio(total.after / total.before, [&before, &after]);
        let verdict = match interval {
            _ if total.change == 0.0 => Verdict::Unchanged,
            None => Verdict::TooFewWorkgroups,
            Some(interval) if interval.high < 0.0 => Verdict::Faster,
            Some(interval) if interval.low > 0.0 => Verdict::Slower,
            Some(_) => Verdict::WithinNoise,
        };
        (verdict, interval, doubts.warnings)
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
        if self.sides.iter().any(|side| side.report.dispatch.grid.is_none())
            && let [Some(before), Some(after)] = self.sides.map(work::waves_per_engine)
            && !is_same_count([before, after])
        {
            let message = format!("the grids differ: a shader engine ran {before:.0} and {after:.0} waves");
            doubts.add(false, Code::LaunchesDiffer, message);
        }
        let decoder_effect = DecoderEffect::of(self.sides);
        if decoder_effect != DecoderEffect::None {
            let which = if self.sides[0].trace.old_decoder { "first" } else { "second" };
            let message = format!(
                "only the {which} trace may come from a decoder before 0.2, which books stalls otherwise; \
                 compare the raw traces"
            );
            doubts.add(decoder_effect == DecoderEffect::Everything, Code::DecodersDiffer, message);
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
                let whole_waves = side.model.focus.is_none();
                doubts.add(whole_waves, Code::TraceTruncated, format!("the {which} trace is incomplete"));
            }
        }
    }

    fn check_code(&self, doubts: &mut Doubts) {
        let [before, after] = self.sides.map(|side| Mix::new(work::mnemonics(side)));
        let similarity = before.similarity(&after);
        if similarity < ALIKE {
            let names = self.sides.map(|side| side.report.dispatch.kernel.as_ref());
            let message =
                format!("only {:.0}% of the instructions are of the same kinds", 100.0 * similarity);
            doubts.add(names[0].is_none() || names[0] != names[1], Code::CodeDiffers, message);
        }
        let opcodes = self.sides.map(work::matrix_opcodes);
        if opcodes[0] != opcodes[1] {
            let [before, after] = opcodes.map(listed);
            let message = format!("the matrix instructions differ: {before} and {after}");
            doubts.add(false, Code::MatrixOpcodesDiffer, message);
        }
    }

    fn check_work(&self, doubts: &mut Doubts) {
        let unit = self.launches[0].last().1.unit();
        let matrix_cycles = self.sides.map(work::matrix_cycles);
        if self.work == Work::Unknown {
            let message =
                format!("the work is cut otherwise, and nothing tells how much of it each {unit} does");
            doubts.add(true, Code::WorkDiffers, message);
        } else if self.piped && work::differ(matrix_cycles) {
            let [before, after] = matrix_cycles;
            let mut message = format!("the matrix cycles per {unit} differ: {before:.0} and {after:.0}");
            if self.work == Work::Equal {
                message += &format!(", for what is taken to be the same work in each {unit}");
            }
            doubts.add(false, Code::WorkDiffers, message);
        }
        if work::occupancy_differs(self.sides) {
            let [before, after] = self.sides.map(|side| side.report.occupancy.observed_peak);
            let message =
                format!("a SIMD holds {before} and {after} waves, so a wave's cycles do not show throughput");
            let counts_the_simd =
                matches!(self.basis, Basis::CyclesPerMatrixCycle | Basis::SimdCyclesPerWave);
            doubts.add(!counts_the_simd, Code::OccupancyDiffers, message);
        }
        let [before, after] = self.sides.map(|side| trips_per_wave(side).round());
        if before != after && self.basis == Basis::CyclesPerIteration {
            let message = format!(
                "a wave makes {before} and {after} trips of the loop: the problem size or the unrolling differs"
            );
            doubts.add(false, Code::TripsDiffer, message);
        }
    }
}

fn listed(names: BTreeSet<&str>) -> String {
    if names.is_empty() { "none".into() } else { Vec::from_iter(names).join(", ") }
}
