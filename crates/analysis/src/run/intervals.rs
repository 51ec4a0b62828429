//! Stretches of time that do not overlap.

/// In order. There can be one for each launch, so their ends are not stored.
#[derive(Debug, Default)]
pub(super) struct Intervals(Vec<Interval>);

#[derive(Debug, Clone, Copy)]
struct Interval {
    start: u64,
    /// Its length, and that of all before it.
    sum: u64,
}

impl Intervals {
    /// Adds a stretch that starts no earlier than any so far.
    pub fn push(&mut self, start: u64, end: u64) {
        let last_end = self.0.len().checked_sub(1).map(|last| self.end(last));
        match last_end.zip(self.0.last_mut()) {
            Some((last_end, last)) if start <= last_end => last.sum += end.saturating_sub(last_end),
            _ if start < end => self.0.push(Interval { start, sum: self.total() + (end - start) }),
            _ => {}
        }
    }

    pub fn total(&self) -> u64 {
        self.length_of_first(self.0.len())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The time that lies between `start` and `end`.
    pub fn within(&self, start: u64, end: u64) -> u64 {
        let until = |time| match self.begun(time) {
            0 => 0,
            count => self.length_of_first(count) - self.end(count - 1).saturating_sub(time),
        };
        until(end).saturating_sub(until(start))
    }

    /// The whole length of those that begin between `start` and `end`.
    pub fn begun_within(&self, start: u64, end: u64) -> u64 {
        self.length_of_first(self.begun(end)).saturating_sub(self.length_of_first(self.begun(start)))
    }

    /// The parts that `other` does not cover.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for (mut start, end) in self.stretches(0) {
            let covers = other.stretches(other.begun(start).saturating_sub(1));
            for (cover_start, cover_end) in covers.take_while(|&(cover_start, _)| cover_start < end) {
                rest.push(start, cover_start.max(start));
                start = cover_end.clamp(start, end);
            }
            rest.push(start, end);
        }
        rest
    }

    fn stretches(&self, first: usize) -> impl Iterator<Item = (u64, u64)> {
        (first..self.0.len()).map(|position| (self.0[position].start, self.end(position)))
    }

    fn end(&self, position: usize) -> u64 {
        self.0[position].start + (self.0[position].sum - self.length_of_first(position))
    }

    fn length_of_first(&self, count: usize) -> u64 {
        self.0[..count].last().map_or(0, |last| last.sum)
    }

    /// How many begin before `time`.
    fn begun(&self, time: u64) -> usize {
        self.0.partition_point(|it| it.start < time)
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
