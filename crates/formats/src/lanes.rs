//! Spreads the spans of a row over lanes.
//!
//! Spans on one track of Perfetto or OTF2 must nest, but those of a row may overlap freely. With a track for
//! each lane, every span keeps its true times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// How many lanes are tried in order. Real traces need a few; the bound keeps a crafted one from taking long.
const TRIED_IN_ORDER: usize = 64;

/// The lanes of one row.
#[derive(Debug, Default)]
pub struct Lanes {
    /// If spans nest in the first lane: the ends of those that are open there, innermost last.
    open: Option<Vec<i64>>,
    /// When the last span ends in each of the lanes that are tried in order.
    busy_until: Vec<i64>,
    /// The same for the other lanes, each with its number, soonest first.
    further: BinaryHeap<Reverse<(i64, usize)>>,
}

impl Lanes {
    /// Lanes for spans that come by their starts, outer ones first. Those that nest share the first lane.
    pub fn nesting() -> Self {
        Self { open: Some(Vec::new()), ..Self::default() }
    }

    /// The lane of a span. A new lane's number is the count of those before it.
    pub fn place(&mut self, time: &Range<i64>) -> usize {
        let Some(open) = &mut self.open else { return self.free_lane(time) };
        while open.pop_if(|end| *end <= time.start).is_some() {}
        if open.last().is_some_and(|&end| end < time.end) {
            return 1 + self.free_lane(time);
        }
        open.push(time.end);
        0
    }

    fn free_lane(&mut self, time: &Range<i64>) -> usize {
        if let Some(lane) = self.busy_until.iter().position(|&end| end <= time.start) {
            self.busy_until[lane] = time.end;
            return lane;
        }
        if self.busy_until.len() < TRIED_IN_ORDER {
            self.busy_until.push(time.end);
            return self.busy_until.len() - 1;
        }
        let mut lane = TRIED_IN_ORDER + self.further.len();
        if let Some(&Reverse((end, soonest))) = self.further.peek()
            && end <= time.start
        {
            self.further.pop();
            lane = soonest;
        }
        self.further.push(Reverse((time.end, lane)));
        lane
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn touching_spans_share_a_lane_and_overlapping_ones_do_not() {
        let mut lanes = Lanes::default();
        let spans = [0..10, 10..20, 15..30, 20..40, 30..31, 5..6];
        assert_eq!(spans.map(|time| lanes.place(&time)), [0, 0, 1, 0, 1, 2]);
    }

    #[test]
    fn only_a_span_that_outlasts_its_encloser_leaves_the_nest() {
        let mut lanes = Lanes::nesting();
        let spans = [0..100, 0..50, 10..50, 40..60, 45..70, 50..100, 100..100];
        assert_eq!(spans.map(|time| lanes.place(&time)), [0, 0, 0, 1, 2, 0, 0]);
    }

    #[test]
    fn there_are_never_more_lanes_than_spans_at_once() {
        let mut lanes = Lanes::default();
        assert_eq!((0..1000).map(|start| lanes.place(&(start..start + 200))).max(), Some(199));
    }
}
