//! Counters and bytes in use, as values over time.

use std::collections::BTreeMap;
use std::ops::Range;

use att_export::records::timeline::{Levels, Quantity, Subject, sums};
use att_model::service::ServiceRecord;
use serde::Serialize;

use super::events::exact;
use crate::pack::columns;

columns! {
    /// `point_launch` is the dispatch id of a launch's counter.
    PointColumns: point_start, point_length, point_launch, point_value
}

impl PointColumns {
    pub fn append(&mut self, other: &Self) {
        self.point_start.bytes.extend(&other.point_start.bytes);
        self.point_length.bytes.extend(&other.point_length.bytes);
        self.point_launch.bytes.extend(&other.point_launch.bytes);
        self.point_value.bytes.extend(&other.point_value.bytes);
    }
}

/// What is plotted of an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plotted {
    Other(Quantity),
    /// The counter with that id, as it was streamed.
    Streamed(u64),
}

/// A finished plot.
#[derive(Debug, Serialize)]
pub struct Plot {
    #[serde(skip)]
    pub agent: u64,
    kind: &'static str,
    name: String,
    points: u64,
    /// When the first point of its process begins that did not fit.
    known_until: Option<i64>,
    #[serde(skip)]
    pub columns: PointColumns,
}

/// The plots of one process. Points come by their starts.
pub struct Plots {
    plots: BTreeMap<(u64, Plotted), (u64, PointColumns)>,
    levels: Levels,
    zero: i64,
    pub room: u64,
    pub left_out: u64,
    known_until: Option<i64>,
}

impl Plots {
    pub fn new(zero: i64, room: u64) -> Self {
        Self { plots: BTreeMap::new(), levels: Levels::default(), zero, room, left_out: 0, known_until: None }
    }

    pub fn add(&mut self, record: &ServiceRecord<'_>, time: &Range<i64>) {
        let (agent, launch, values, quantity): (_, _, _, fn(u64) -> Quantity) = match record {
            ServiceRecord::Counters(it) => {
                (it.launch.shape.agent, it.launch.dispatch_id, &it.values, Quantity::LaunchCounter)
            }
            ServiceRecord::DeviceCounters(it) => (it.agent, 0, &it.values, Quantity::DeviceCounter),
            _ => {
                self.levels.add(record, time);
                return self.take_levels();
            }
        };
        for (counter, sum) in sums(values) {
            self.point((agent, Plotted::Other(quantity(counter))), time, launch, sum);
        }
    }

    fn take_levels(&mut self) {
        for ((agent, quantity), time, bytes) in std::mem::take(&mut self.levels.points) {
            self.point((agent, Plotted::Other(quantity)), &(time..time), 0, bytes);
        }
    }

    pub fn point(&mut self, plot: (u64, Plotted), time: &Range<i64>, launch: u64, value: f64) {
        if !value.is_finite() {
            return;
        }
        let start = exact(time.start.abs_diff(self.zero));
        let Some(rest) = self.room.checked_sub(1) else {
            self.left_out += 1;
            self.known_until.get_or_insert(start);
            return;
        };
        self.room = rest;
        let (points, columns) = self.plots.entry(plot).or_default();
        *points += 1;
        columns.point_start.push_delta(start);
        columns.point_length.push(exact(time.end.abs_diff(time.start)));
        columns.point_launch.push_delta(exact(launch));
        columns.point_value.push_float(value);
    }

    /// Takes the plots out, by agent, kind and name.
    pub fn finish(&mut self, subject: &Subject<'_>) -> Vec<Plot> {
        self.levels.end_copies(i64::MAX);
        self.take_levels();
        let described = |((agent, plotted), (points, columns))| {
            let (kind, name) = match plotted {
                Plotted::Other(Quantity::Copying) => ("level", "Bytes being copied to it".into()),
                Plotted::Other(Quantity::Allocated) => ("level", "Bytes allocated".into()),
                Plotted::Other(Quantity::Scratch) => ("level", "Bytes of scratch".into()),
                Plotted::Other(Quantity::LaunchCounter(id)) => ("launch", subject.counter_name(id)),
                Plotted::Other(Quantity::DeviceCounter(id)) => ("device", subject.counter_name(id)),
                Plotted::Streamed(id) => ("spm", subject.counter_name(id)),
            };
            Plot { agent, kind, name: name.into_owned(), points, known_until: self.known_until, columns }
        };
        let mut plots: Vec<_> = std::mem::take(&mut self.plots).into_iter().map(described).collect();
        plots.sort_by_cached_key(|plot| (plot.agent, plot.kind, plot.name.clone()));
        plots
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_beyond_the_room_are_counted_and_the_first_tells_how_far_the_plots_are_known() {
        let mut plots = Plots::new(100, 2);
        for start in [100, 110, 120, 130] {
            plots.point((1, Plotted::Streamed(1)), &(start..start + 10), 0, 1.0);
        }
        assert_eq!((plots.room, plots.left_out, plots.known_until), (0, 2, Some(20)));
    }
}
