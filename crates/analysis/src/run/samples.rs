//! Counts PC samples by instruction, source line and reason.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use att_model::CodeRow;
use att_model::service::{PcSample, SampleState};
use rustc_hash::FxHashMap;

use super::tally::Names;
use crate::summary::own_source_line;
use crate::{Address, SampleCounts, SampledInstruction, SampledLine, Samples};

/// A kernel's name by number, and a code object with an offset.
type Place = (Option<usize>, Option<(u64, u64)>);

#[derive(Default)]
pub(super) struct SampleTally {
    pub invalid: u64,
    /// By place, and then by instruction and source, joined by a line end.
    places: FxHashMap<Place, FxHashMap<String, SampleCounts>>,
    texts: String,
}

impl SampleTally {
    pub fn add(&mut self, sample: &PcSample<'_>, kernel: Option<usize>) {
        self.texts.clear();
        self.texts.extend([sample.instruction.unwrap_or_default(), "\n", sample.source.unwrap_or_default()]);
        let at_place = self.places.entry((kernel, sample.pc)).or_default();
        let counts = match at_place.get_mut(&self.texts) {
            Some(counts) => counts,
            None => at_place.entry(self.texts.clone()).or_default(),
        };
        counts.total += 1;
        match sample.state {
            // A wave that issued has a reason too, which means nothing.
            Some(state) if state.issued => counts.issued += 1,
            Some(state) => {
                let reason =
                    SampleState::STALL_REASONS.get(usize::from(state.stall_reason)).unwrap_or(&"UNKNOWN");
                *counts.stall_reasons.entry(reason).or_default() += 1;
            }
            None => {}
        }
    }

    /// The samples of each kernel, by its name's number.
    pub fn by_kernel(&self) -> FxHashMap<usize, u64> {
        let mut totals = FxHashMap::default();
        for ((kernel, _), at_place) in &self.places {
            if let Some(kernel) = kernel {
                *totals.entry(*kernel).or_default() +=
                    at_place.values().map(|counts| counts.total).sum::<u64>();
            }
        }
        totals
    }

    pub fn finish(self, kernels: &Names) -> Samples {
        let mut all = Samples { invalid: self.invalid, ..Samples::default() };
        let mut lines = BTreeMap::<_, SampleCounts>::new();
        for ((kernel, pc), at_place) in self.places {
            for (texts, counts) in at_place {
                let (text, comment) = texts.split_once('\n').unwrap_or_default();
                let source = own_source_line(&CodeRow { source: comment.to_owned(), ..CodeRow::default() });
                all.counts += &counts;
                source.iter().for_each(|line| *lines.entry(line.clone()).or_default() += &counts);
                all.instructions.push(SampledInstruction {
                    kernel: kernel.map(|kernel| kernels.name(kernel).to_owned()),
                    code_object: pc.map(|(object, _)| object),
                    pc: pc.map(|(_, offset)| Address(offset)),
                    text: att_model::known(text.to_owned()),
                    source,
                    counts,
                });
            }
        }
        all.instructions.sort_by(|a, b| order(a).cmp(&order(b)));
        all.lines = lines.into_iter().map(|(source, counts)| SampledLine { source, counts }).collect();
        all.lines.sort_by_key(|line| Reverse(line.counts.total));
        all
    }
}

fn order(it: &SampledInstruction) -> impl Ord {
    (Reverse(it.counts.total), it.code_object, it.pc, &it.text, &it.source, &it.kernel)
}
