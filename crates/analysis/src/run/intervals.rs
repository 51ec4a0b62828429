//! Stretches of time that do not overlap.

/// In order, each with the length of all before it.
#[derive(Debug, Default)]
pub(super) struct Intervals(Vec<Interval>);

#[derive(Debug, Clone, Copy)]
struct Interval {
    start: u64,
    end: u64,
    before: u64,
}

impl Intervals {
    /// Adds a stretch that starts no earlier than any so far.
    pub fn push(&mut self, start: u64, end: u64) {
        let before = self.total();
        match self.0.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ if start < end => self.0.push(Interval { start, end, before }),
            _ => {}
        }
    }

    pub fn total(&self) -> u64 {
        self.0.last().map_or(0, |last| last.before + (last.end - last.start))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The time that lies between `start` and `end`.
    pub fn within(&self, start: u64, end: u64) -> u64 {
        let until = |time| self.last_begun(time).map_or(0, |it| it.before + (it.end.min(time) - it.start));
        until(end).saturating_sub(until(start))
    }

    /// The whole length of those that begin between `start` and `end`.
    pub fn begun_within(&self, start: u64, end: u64) -> u64 {
        let until = |time| self.last_begun(time).map_or(0, |it| it.before + (it.end - it.start));
        until(end).saturating_sub(until(start))
    }

    /// The parts that `other` does not cover.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for &Interval { mut start, end, .. } in &self.0 {
            let first = other.0.partition_point(|cover| cover.end <= start);
            for cover in other.0[first..].iter().take_while(|cover| cover.start < end) {
                rest.push(start, cover.start.max(start));
                start = cover.end.min(end);
            }
            rest.push(start, end);
        }
        rest
    }

    fn last_begun(&self, time: u64) -> Option<&Interval> {
        self.0[..self.0.partition_point(|it| it.start < time)].last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(stretches: &[(u64, u64)]) -> Intervals {
        let mut all = Intervals::default();
        stretches.iter().for_each(|&(start, end)| all.push(start, end));
        all
    }

    #[test]
    fn overlaps_count_once() {
        let all = of(&[(10, 20), (12, 15), (18, 30), (50, 60)]);
        assert_eq!((all.total(), all.count(), all.within(25, 55), all.begun_within(25, 55)), (30, 2, 10, 10));
        let rest = all.without(&of(&[(0, 12), (14, 16), (28, 52)]));
        assert_eq!((rest.total(), rest.count()), (2 + 12 + 8, 3));
    }
}
