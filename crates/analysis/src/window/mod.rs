//! The clock range of some iterations of a loop, in one wave.

mod marker;

use std::num::{NonZeroU32, NonZeroUsize};

use att_model::{Category, Code, CodeIndex, Error, Instruction, Result};
use serde::Serialize;

pub use marker::{Located, Marker};

/// Which iterations, and how the marker's occurrences count.
#[derive(Debug, Clone, Copy, Default)]
pub struct Interval {
    /// The first iteration; by default the first there is.
    pub first: Option<i64>,
    /// The last, included; by default the last that has an end.
    pub last: Option<i64>,
    /// Both count from 1.
    pub one_based: bool,
    /// How many occurrences are passed over.
    pub offset: usize,
    /// Keeps every so many occurrences. If it is given, a barrier's two records count as two.
    pub stride: Option<NonZeroUsize>,
    /// How many iterations of the source's loop one period of the marker holds.
    pub unroll: Option<NonZeroU32>,
}

/// A measured window.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Window {
    /// The wave's file.
    pub wave: String,
    /// `zero-based` or `one-based`.
    pub numbering: &'static str,
    /// The first iteration, in that numbering.
    pub first_iteration: i64,
    /// The last.
    pub last_iteration: i64,
    /// The marker's first attempt to issue in the first iteration.
    pub start_cycle: i64,
    /// The same in the iteration after the last.
    pub end_cycle: i64,
    /// From the start to the end.
    pub duration_cycles: i64,
    /// The cycles of each iteration.
    pub iteration_cycles: Vec<i64>,
    /// As in [`Interval`]; 1 if it was not given.
    pub unroll: u32,
    /// The iterations times `unroll`.
    pub logical_iterations: u64,
    /// The duration over those.
    pub cycles_per_logical_iteration: f64,
    /// The marker.
    pub marker: MarkerFacts,
    /// What makes the figures doubtful.
    pub warnings: Vec<Error>,
}

/// The marker of a [`Window`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct MarkerFacts {
    /// Its row id.
    pub code_id: u32,
    /// Its address, in hexadecimal.
    pub pc: String,
    /// Its text.
    pub instruction: String,
    /// Its records in the wave.
    pub raw_occurrences: usize,
    /// Those among them that were the second record of one barrier, and did not count.
    pub merged_barrier_records: usize,
    /// The occurrences that are left after the offset and the stride.
    pub occurrences: usize,
    /// As in [`Interval`]; 1 if it was not given.
    pub occurrence_stride: usize,
    /// As in [`Interval`].
    pub occurrence_offset: usize,
}

impl Located {
    /// Measures iterations. Iteration n runs from the marker's occurrence n to its occurrence n + 1.
    pub fn window(&self, interval: Interval) -> Result<Window> {
        let records = &self.wave.instructions;
        let all = Vec::from_iter((0..records.len()).filter(|&place| records[place].code == self.index));
        let mut counted = all.clone();
        if interval.stride.is_none() && self.row.mnemonic().starts_with("s_barrier") {
            counted.retain(|&place| !is_barrier_exit(&records[..=place]));
        }
        let stride = interval.stride.map_or(1, usize::from);
        let kept: Vec<_> = counted.iter().copied().skip(interval.offset).step_by(stride).collect();
        let (first, last) = interval.resolve(kept.len())?;
        let times: Vec<_> = kept[first..=last + 1].iter().map(|&place| records[place].time).collect();

        let (start_cycle, end_cycle) = (times[0], times[times.len() - 1]);
        let unroll = interval.unroll.map_or(1, u32::from);
        let logical_iterations = (times.len() as u64 - 1) * u64::from(unroll);
        let base = i64::from(interval.one_based);
        Ok(Window {
            wave: format!("{}.json", self.wave.key),
            numbering: if interval.one_based { "one-based" } else { "zero-based" },
            first_iteration: first as i64 + base,
            last_iteration: last as i64 + base,
            start_cycle,
            end_cycle,
            duration_cycles: end_cycle - start_cycle,
            iteration_cycles: times.windows(2).map(|pair| pair[1] - pair[0]).collect(),
            unroll,
            logical_iterations,
            cycles_per_logical_iteration: (end_cycle - start_cycle) as f64 / logical_iterations as f64,
            marker: MarkerFacts {
                code_id: self.row.id,
                pc: format!("{:#x}", self.row.pc.address),
                instruction: self.row.text.clone(),
                raw_occurrences: all.len(),
                merged_barrier_records: all.len() - counted.len(),
                occurrences: kept.len(),
                occurrence_stride: stride,
                occurrence_offset: interval.offset,
            },
            warnings: doubts(&records[..kept[last + 1]], kept[first]),
        })
    }
}

impl Interval {
    /// The first and last iteration from 0, both of which have an end among so many occurrences.
    fn resolve(self, occurrences: usize) -> Result<(usize, usize)> {
        let base = i128::from(self.one_based);
        let highest = occurrences as i128 - 2;
        let first = self.first.map_or(0, |first| i128::from(first) - base);
        let last = self.last.map_or(highest.max(first), |last| i128::from(last) - base);
        if first < 0 || last < first {
            let message = format!("invalid iteration interval: {} to {}", first + base, last + base);
            let hint = format!("iterations count from {base}, and --last is not below --first");
            return Err(Code::IntervalInvalid.error(message).hint(hint));
        }
        if last > highest {
            let message = format!("need marker occurrence {}, but only {occurrences} exist", last + 1);
            return Err(Code::IntervalInvalid.error(message).hint(match highest {
                ..0 => "a window needs two occurrences; choose an instruction in a loop".into(),
                _ => format!(
                    "an iteration ends at the next occurrence, so --last can be at most {}",
                    highest + base
                ),
            }));
        }
        Ok((first as usize, last as usize))
    }
}

/// Whether the last record is the wait of a barrier whose entry is the record before it.
fn is_barrier_exit(records: &[Instruction]) -> bool {
    matches!(records, [.., entry, exit]
        if entry.code == exit.code && (entry.category, exit.category) == (Category::MESSAGE, Category::IMMED))
}

/// What spoils a window that starts at the record `start` and ends with `records`.
fn doubts(records: &[Instruction], start: usize) -> Vec<Error> {
    let is_switch = |record: &Instruction| record.category == Category::CONTEXT;
    let lacking =
        records.iter().filter(|record| record.code == CodeIndex::NONE && !is_switch(record)).count();
    let mut doubts = Vec::new();
    if lacking > 0 {
        let message = format!(
            "{lacking} instructions before the window's end have no PC, so iterations may have been missed"
        );
        doubts.push(Code::OutOfStep.error(message).hint("try another wave with --wave"));
    }
    if records[start..].iter().any(is_switch) {
        let message = "the wave was switched out within the window, and that time is counted";
        doubts.push(Code::ContextSwitch.error(message).hint("choose other iterations"));
    }
    doubts
}
