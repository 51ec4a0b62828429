//! What stands for equal work on two sides, and so what their cycles may be divided by.
//!
//! Two versions of a kernel are taken to solve one problem. An iteration of each is the same share of it only if
//! the work is cut alike; if not, it has to be counted.

use std::collections::{BTreeMap, BTreeSet};

use att_model::CodeIndex;

use super::launches::{cycles_per_wave, is_same_count, trips_per_wave};
use crate::Analysis;
use crate::isa::matrix::is_matrix;

/// Amounts of matrix work that differ by less than this share are equal.
const SAME_WORK: f64 = 0.01;
/// Iterations whose lengths in instructions are this far apart were unrolled.
const UNROLLED: f64 = 1.5;
/// A change outside the loop counts from this share of a wave's life. A smaller one is lost in the noise.
const NOTABLE_REST: f64 = 0.05;

/// How much an iteration of the second side does, beside one of the first. Without a loop, that is a wave.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Work {
    Equal,
    /// So many times the matrix work.
    Matrix(f64),
    Unknown,
}

impl Work {
    pub fn of(sides: [&Analysis; 2]) -> Self {
        let piped = sides.into_iter().all(has_pipe_budget);
        let same_opcodes = matrix_opcodes(sides[0]) == matrix_opcodes(sides[1]);
        let one_kernel = !names_differ(sides);
        // Where the size is not known, a larger tile looks like the same launch. Its matrix cycles tell.
        let same_launch = is_same_size(sides).unwrap_or(!(piped && same_opcodes));
        // Two kernels may match in size by chance, so their matrix work must agree as well.
        let same_problem = one_kernel || is_same_count(sides.map(multiply_adds));
        if same_launch && same_problem && is_same_count(sides.map(trips_per_wave)) {
            return Self::Equal;
        }
        if piped && same_opcodes {
            return Self::of_matrix(sides.map(matrix_cycles));
        }
        // Another opcode does other work in a cycle. Its shape is a weaker guide than a whole wave of the same
        // launch, since a tile may be padded.
        if piped && one_kernel && !same_launch {
            return Self::of_matrix(sides.map(multiply_adds));
        }
        if !piped && has_same_accesses(sides) { Self::Equal } else { Self::Unknown }
    }

    fn of_matrix(amounts: [f64; 2]) -> Self {
        if amounts.contains(&0.0) {
            Self::Unknown
        } else if differ(amounts) {
            Self::Matrix(amounts[1] / amounts[0])
        } else {
            Self::Equal
        }
    }
}

/// Whether whole waves compare better than the iterations of two paired loops.
pub(super) fn needs_whole_waves(sides: [&Analysis; 2]) -> bool {
    let whole_traces = sides.iter().all(|side| side.report.coverage.complete);
    if !whole_traces || is_same_size(sides) == Some(false) {
        return false;
    }
    let piped = sides.into_iter().all(has_pipe_budget);
    match Work::of(sides) {
        Work::Unknown => true,
        Work::Matrix(_) => false,
        // Only a pipe shows what a SIMD gets done within a loop.
        Work::Equal if occupancy_differs(sides) => !piped && is_same_count(sides.map(trips_per_wave)),
        Work::Equal => is_same_count(sides.map(trips_per_wave)) && changed_most_outside_the_loop(sides),
    }
}

/// A loop gets faster, too, by leaving its work to the prologue.
fn changed_most_outside_the_loop(sides: [&Analysis; 2]) -> bool {
    let lives = sides.map(cycles_per_wave);
    let [before, after] = sides.map(|side| {
        let share = side.report.focus_loop().map_or(0.0, |found| found.share);
        share * cycles_per_wave(side)
    });
    let inside = after - before;
    let outside = lives[1] - lives[0] - inside;
    outside.abs() > inside.abs().max(NOTABLE_REST * lives[0].max(lives[1]))
}

fn names_differ(sides: [&Analysis; 2]) -> bool {
    matches!(sides.map(|side| &side.report.dispatch.kernel), [Some(before), Some(after)] if before != after)
}

/// Whether both launches have as many work-items. A bundle does not say, but shows the waves of an engine.
pub(super) fn is_same_size(sides: [&Analysis; 2]) -> Option<bool> {
    if let [Some(before), Some(after)] = sides.map(|side| side.report.dispatch.grid) {
        let items = |grid: [u32; 3]| grid.into_iter().map(u128::from).product::<u128>();
        return Some(items(before) == items(after));
    }
    Some(is_same_count([waves_per_engine(sides[0])?, waves_per_engine(sides[1])?]))
}

/// The waves that started on any CU, as a mean over the engines that had some.
pub(super) fn waves_per_engine(side: &Analysis) -> Option<f64> {
    let (mut waves, mut engines) = (0, 0);
    for engine in side.trace.engines.iter().filter(|engine| !engine.health.waves_by_cu.is_empty()) {
        waves += engine.health.waves_by_cu.iter().map(|(_, count)| count).sum::<u64>();
        engines += 1;
    }
    (engines > 0 && side.report.coverage.complete).then(|| waves as f64 / f64::from(engines))
}

/// The mean number of waves on a SIMD while it holds any, over all CUs of the traced engines.
pub(super) fn resident_waves(side: &Analysis) -> Option<f64> {
    let (mut wave_cycles, mut busy_cycles) = (0.0, 0.0);
    for engine in &side.trace.engines {
        // For each SIMD, its waves and since when it has had that many.
        let mut simds = BTreeMap::<_, (u32, i64)>::new();
        for change in &engine.occupancy {
            let (waves, since) = simds.entry((change.cu, change.simd)).or_default();
            if *waves > 0 {
                let cycles = change.time.saturating_sub(*since).max(0) as f64;
                wave_cycles += f64::from(*waves) * cycles;
                busy_cycles += cycles;
            }
            *waves = if change.start { *waves + 1 } else { waves.saturating_sub(1) };
            *since = change.time;
        }
    }
    (busy_cycles > 0.0).then(|| wave_cycles / busy_cycles)
}

pub(super) fn occupancy_differs([before, after]: [&Analysis; 2]) -> bool {
    before.report.occupancy.observed_peak != after.report.occupancy.observed_peak
}

pub(super) fn has_pipe_budget(side: &Analysis) -> bool {
    side.report.focus.as_ref().and_then(|focus| focus.budget().matrix()).is_some_and(|busy| busy > 0.0)
}

pub(super) fn differ([a, b]: [f64; 2]) -> bool {
    (a - b).abs() > SAME_WORK * a.max(b)
}

/// The mnemonics of the instructions that ran in the focus.
pub(super) fn mnemonics(side: &Analysis) -> impl Iterator<Item = &str> {
    side.focus_rows.iter().filter(|row| row.hits > 0).map(|row| row.site.mnemonic())
}

pub(super) fn matrix_opcodes(side: &Analysis) -> BTreeSet<&str> {
    mnemonics(side).filter(|mnemonic| is_matrix(mnemonic)).collect()
}

fn per_iteration(side: &Analysis, sum: u64) -> f64 {
    side.report.focus.as_ref().map_or(0.0, |focus| sum as f64 / focus.iterations as f64)
}

/// Those of one wave's own instructions in an iteration.
pub(super) fn matrix_cycles(side: &Analysis) -> f64 {
    let cycles = |row: u32| u64::from(side.model.matrix_cycles(CodeIndex(row)).unwrap_or(0));
    per_iteration(side, side.focus_rows.iter().map(|row| row.hits * cycles(row.site.row)).sum())
}

fn multiply_adds(side: &Analysis) -> f64 {
    let matrix_rows = side.focus_rows.iter().filter(|row| is_matrix(row.site.mnemonic()));
    per_iteration(side, matrix_rows.map(|row| row.hits * multiply_adds_of(row.site.mnemonic())).sum())
}

/// M x N x K times the blocks, as `v_mfma_f32_16x16x4_4b_f16` names them.
fn multiply_adds_of(mnemonic: &str) -> u64 {
    let mut product = 1;
    for word in mnemonic.split('_').filter(|word| word.starts_with(|first: char| first.is_ascii_digit())) {
        // Before gfx942 the type follows K at once, as in `32x32x8f16`.
        for factor in word.split('x') {
            let digits = factor.bytes().take_while(u8::is_ascii_digit).count();
            product *= factor[..digits].parse::<u64>().unwrap_or(1);
        }
    }
    product
}

/// Whether an iteration is about as long and accesses global memory alike, so only the problem's size differs.
fn has_same_accesses(sides: [&Analysis; 2]) -> bool {
    let [a, b] = sides.map(|side| side.report.focus.as_ref().map_or(0.0, |focus| focus.instructions));
    let mut accesses = BTreeMap::<&str, [f64; 2]>::new();
    for (index, side) in sides.into_iter().enumerate() {
        for row in &side.focus_rows {
            let mnemonic = row.site.mnemonic();
            if ["global_", "buffer_", "flat_"].iter().any(|prefix| mnemonic.starts_with(prefix)) {
                accesses.entry(mnemonic).or_default()[index] += per_iteration(side, row.hits);
            }
        }
    }
    a.max(b) < UNROLLED * a.min(b) && accesses.into_values().all(is_same_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opcode_names_its_multiply_adds() {
        assert_eq!(multiply_adds_of("v_mfma_scale_f32_16x16x128_f8f6f4"), 16 * 16 * 128);
        assert_eq!(multiply_adds_of("v_mfma_f32_16x16x4_4b_f16"), 16 * 16 * 4 * 4);
        assert_eq!(multiply_adds_of("v_mfma_f32_32x32x8bf16_1k"), 32 * 32 * 8);
    }
}
