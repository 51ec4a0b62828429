//! Occupancy and counters, as values over time.

use std::collections::{BTreeMap, BTreeSet};

use att_model::{EngineRecords, Occupancy, Trace};
use serde::Serialize;

use crate::pack::Columns;

#[derive(Debug, Serialize)]
pub struct TrackEntry {
    se: u32,
    cu: Option<u8>,
    name: String,
    /// Its points are a counter's samples, not changes of a level.
    sampled: bool,
    /// The cycles that a sample counts; 0 for a level.
    period: i64,
    points: usize,
}

type Points = Vec<(i64, i64)>;

/// Packs whole tracks of at most `room` points together, and says how many did not fit.
/// Those of the CUs without instructions go last.
pub fn pack(
    trace: &Trace,
    traced: &BTreeSet<(u32, u8)>,
    mut room: u64,
    columns: &mut Columns,
) -> (Vec<TrackEntry>, usize) {
    let names = &trace.info.counter_names;
    let mut tracks: Vec<_> = trace.engines.iter().flat_map(|engine| of_engine(engine, names)).collect();
    tracks.sort_by_key(|(track, _)| track.cu.is_some_and(|cu| !traced.contains(&(track.se, cu))));
    let count = tracks.len();
    let mut entries = Vec::new();
    for (entry, points) in tracks {
        let Some(rest) = room.checked_sub(points.len() as u64) else { continue };
        room = rest;
        (columns.point_time.last, columns.point_value.last) = (0, 0);
        for (time, value) in points {
            columns.point_time.push_delta(time);
            columns.point_value.push_delta(value);
        }
        entries.push(entry);
    }
    let left_out = count - entries.len();
    (entries, left_out)
}

fn of_engine(engine: &EngineRecords, counter_names: &[String]) -> Vec<(TrackEntry, Points)> {
    let se = engine.health.shader_engine;
    let track = |cu, name: String, sampled, points: Points| {
        let period = if sampled { period(&points) } else { 0 };
        (TrackEntry { se, cu, name, sampled, period, points: points.len() }, points)
    };
    let mut tracks =
        vec![track(None, "Occupancy: waves on all CUs".into(), false, levels(engine.occupancy.iter()))];
    for cu in engine.occupancy.iter().map(|record| record.cu).collect::<BTreeSet<_>>() {
        let records = engine.occupancy.iter().filter(|record| record.cu == cu);
        tracks.push(track(Some(cu), "Occupancy: waves".into(), false, levels(records)));
    }
    let mut counters = BTreeMap::<(u8, usize), Points>::new();
    for sample in &engine.counters {
        for (column, count) in sample.values() {
            counters.entry((sample.cu, column)).or_default().push((sample.time, count.into()));
        }
    }
    for ((cu, column), mut points) in counters {
        let name = match counter_names.get(column) {
            Some(name) => name.clone(),
            None if counter_names.is_empty() => format!("Counter {column}"),
            // The hardware fills a bank up to four.
            None => continue,
        };
        points.sort_by_key(|&(time, _)| time);
        tracks.push(track(Some(cu), name, true, points));
    }
    tracks.retain(|(_, points)| !points.is_empty());
    tracks
}

/// The median distance of samples, which pauses and their filling zeros do not change.
fn period(points: &Points) -> i64 {
    let mut distances: Vec<_> =
        points.windows(2).map(|pair| pair[1].0.saturating_sub(pair[0].0)).filter(|&gap| gap > 0).collect();
    distances.sort_unstable();
    distances.get(distances.len().saturating_sub(1) / 2).copied().unwrap_or(0)
}

/// How many waves run from each time on at which that changes.
fn levels<'a>(records: impl Iterator<Item = &'a Occupancy>) -> Points {
    let mut steps: Vec<_> = records.map(|record| (record.time, if record.start { 1 } else { -1 })).collect();
    steps.sort_unstable();
    let mut level = 0;
    let changes = steps.chunk_by(|one, other| one.0 == other.0).filter_map(|together| {
        let change: i64 = together.iter().map(|&(_, step)| step).sum();
        level += change;
        (change != 0).then_some((together[0].0, level))
    });
    changes.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_that_takes_over_a_slot_leaves_the_level_as_it_is() {
        let records = [(0, true), (0, false), (8, true), (12, true), (20, false), (20, true), (30, false)]
            .map(|(time, start)| Occupancy { time, start, ..Occupancy::default() });
        assert_eq!(levels(records.iter()), [(8, 1), (12, 2), (30, 1)]);
    }
}
