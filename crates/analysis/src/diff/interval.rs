//! A confidence interval for the change between two means: Welch's t test, with launches as a second level.
//!
//! All variances here are relative, as shares of the squared mean, which makes them those of its logarithm.
//! So the interval does not depend on the unit, and swapping the sides inverts it.

use crate::batches::Batch;
use crate::{CONFIDENCE, Interval, LAUNCH_NOISE};

/// One source of a mean's variance.
#[derive(Debug, Clone, Copy)]
struct Variance {
    value: f64,
    /// The degrees of freedom with which it was estimated.
    freedom: f64,
}

/// The interval around `ratio`, the second mean over the first. Each side is its launches, and each launch its
/// batches of workgroups. A side of one workgroup shows no spread, and so allows none.
pub(super) fn of_ratio(ratio: f64, sides: [&[&[Batch]]; 2]) -> Option<Interval> {
    let parts = [variances(sides[0])?, variances(sides[1])?].concat();
    let total: f64 = parts.iter().map(|part| part.value).sum();
    // Satterthwaite's degrees of freedom for a sum of variances.
    let freedom = total.powi(2) / parts.iter().map(|part| part.value.powi(2) / part.freedom).sum::<f64>();
    let factor = (student_t(freedom) * total.sqrt()).exp();
    let percent = |ratio: f64| 100.0 * (ratio - 1.0);
    Some(Interval { low: percent(ratio / factor), high: percent(ratio * factor), confidence: CONFIDENCE })
}

/// What makes the mean of one side uncertain.
fn variances(launches: &[&[Batch]]) -> Option<Vec<Variance>> {
    let totals: Vec<_> = launches.iter().map(|batches| Batch::sum(batches)).collect();
    let all_cycles = Batch::sum(&totals).cycles as f64;
    let (mut parts, mut assumed) = (Vec::new(), 0.0);
    for (batches, total) in launches.iter().zip(&totals) {
        let weight = (total.cycles as f64 / all_cycles).powi(2);
        if let Some(within) = variance_of_mean(batches) {
            parts.push(Variance { value: weight * within.value, ..within });
        }
        assumed += weight * LAUNCH_NOISE.powi(2);
    }
    // Launches that differ by more than the rest explains add that excess. A few that happen to agree take
    // nothing away.
    if let Some(between) = variance_of_mean(&totals) {
        let explained = assumed + parts.iter().map(|part| part.value).sum::<f64>();
        parts.push(Variance { value: (between.value - explained).max(0.0), ..between });
    }
    if parts.is_empty() {
        return None;
    }
    parts.push(Variance { value: assumed, freedom: f64::INFINITY });
    Some(parts)
}

/// Of cycles over iterations, where batches may differ in size: the variance of a ratio estimator.
fn variance_of_mean(batches: &[Batch]) -> Option<Variance> {
    let (count, total) = (batches.len() as f64, Batch::sum(batches));
    if batches.len() < 2 || total.cycles == 0 {
        return None;
    }
    let mut squares = 0.0;
    for batch in batches {
        let share_of_cycles = batch.cycles as f64 / total.cycles as f64;
        let share_of_iterations = batch.iterations as f64 / total.iterations as f64;
        squares += (share_of_cycles - share_of_iterations).powi(2);
    }
    Some(Variance { value: squares * count / (count - 1.0), freedom: count - 1.0 })
}

/// The 97.5th percentile of Student's t, which leaves [`CONFIDENCE`] between its two tails.
pub(crate) fn student_t(freedom: f64) -> f64 {
    const FROM_ONE: [f64; 4] = [12.706, 4.303, 3.182, 2.776];
    const NORMAL: f64 = 1.96;
    let freedom = freedom.max(1.0);
    match FROM_ONE.get(freedom as usize - 1..).unwrap_or_default() {
        // The curve is convex, so its chord errs on the wide side.
        [below, above, ..] => below + (above - below) * freedom.fract(),
        // Cornish and Fisher's expansion.
        _ => NORMAL + 2.372 / freedom + 2.823 / freedom.powi(2) + 2.556 / freedom.powi(3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::batches::Batches;

    #[test]
    fn the_percentiles_are_those_of_the_tables() {
        let tables = [(1.0, 12.706), (3.0, 3.182), (4.0, 2.776), (9.0, 2.262), (30.0, 2.042)];
        for (freedom, percentile) in tables.into_iter().chain([(f64::INFINITY, 1.96)]) {
            assert!((student_t(freedom) - percentile).abs() < 0.01, "{freedom}");
        }
    }

    /// Normal deviates from a seeded generator.
    struct Noise(u64);

    impl Noise {
        fn next(&mut self) -> f64 {
            let mut sum = 0.0;
            for _ in 0..12 {
                self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                sum += (self.0 >> 32) as f64 / f64::from(u32::MAX);
            }
            sum - 6.0
        }
    }

    /// A synthetic side. The spreads are standard deviations, as shares of the mean.
    #[derive(Debug, Clone, Copy)]
    struct Capture {
        launches: usize,
        workgroups: usize,
        launch_spread: f64,
        workgroup_spread: f64,
        /// Between a workgroup and the next.
        correlation: f64,
    }

    impl Capture {
        fn launch(self, mean: f64, noise: &mut Noise) -> Batches {
            let mean = mean * (self.launch_spread * noise.next()).exp();
            let (mut batches, mut deviation) = (Batches::default(), noise.next());
            for _ in 0..self.workgroups {
                let fresh = (1.0 - self.correlation.powi(2)).sqrt() * noise.next();
                deviation = self.correlation * deviation + fresh;
                let cycles = mean * (self.workgroup_spread * deviation).exp();
                batches.add(Batch { iterations: 1, cycles: cycles as u64 });
            }
            batches
        }

        /// The share of 1,000 comparisons whose interval leaves out no change.
        fn called_changed(self, true_ratio: f64) -> f64 {
            let (mut noise, mut called) = (Noise(1), 0);
            for _ in 0..1000 {
                let sides = [1e5, 1e5 * true_ratio].map(|mean| {
                    (0..self.launches).map(|_| self.launch(mean, &mut noise)).collect::<Vec<_>>()
                });
                let [before, after] =
                    sides.each_ref().map(|side| side.iter().map(Batches::as_slice).collect::<Vec<_>>());
                let cycles = |side: &[&[Batch]]| Batch::sum(&side.concat()).cycles as f64;
                let interval = of_ratio(cycles(&after) / cycles(&before), [&before, &after]).unwrap();
                called += u32::from(interval.high < 0.0 || interval.low > 0.0);
            }
            f64::from(called) / 1000.0
        }
    }

    const USUAL: Capture = Capture {
        launches: 1,
        workgroups: 6,
        launch_spread: LAUNCH_NOISE,
        workgroup_spread: 0.05,
        correlation: 0.0,
    };

    #[test]
    fn equal_sides_are_called_changed_about_one_time_in_twenty() {
        for capture in [
            USUAL,
            Capture { workgroups: 2, ..USUAL },
            Capture { workgroups: 3, workgroup_spread: 0.2, ..USUAL },
            Capture { workgroups: 200, ..USUAL },
            Capture { workgroups: 200, workgroup_spread: 0.2, correlation: 0.7, ..USUAL },
            Capture { launches: 4, workgroups: 1, ..USUAL },
            Capture { launches: 5, launch_spread: 5.0 * LAUNCH_NOISE, ..USUAL },
        ] {
            let share = capture.called_changed(1.0);
            assert!((0.03..0.07).contains(&share), "{share} of {capture:?}");
        }
    }

    #[test]
    fn a_real_change_is_found_and_more_launches_find_a_smaller_one() {
        assert!(USUAL.called_changed(0.85) > 0.9);
        assert!(USUAL.called_changed(0.95) < 0.4);
        assert!(Capture { launches: 8, ..USUAL }.called_changed(0.95) > 0.8);
    }
}
