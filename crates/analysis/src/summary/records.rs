//! In-trace counters and `s_ttracedata` markers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Facts, ratio};
use crate::{CounterSummary, HardwareCheck, Marker, Span};

const MATRIX_COUNTER: &str = "SQ_VALU_MFMA_BUSY_CYCLES";
const COUNTERS_PER_BANK: usize = 4;

impl Facts<'_> {
    pub(super) fn counters(&self) -> Vec<CounterSummary> {
        self.counters_within(self.model.scope.span())
    }

    fn counters_within(&self, span: Span) -> Vec<CounterSummary> {
        let (names, mut counters) = (&self.trace.info.counter_names, Vec::new());
        for engine in &self.trace.engines {
            for sample in engine.counters.iter().filter(|sample| span.contains(sample.time)) {
                let first = usize::from(sample.bank) * COUNTERS_PER_BANK;
                counters.extend((counters.len()..first + COUNTERS_PER_BANK).map(|index| {
                    let name = names.get(index).cloned();
                    CounterSummary { index, name, samples: 0, total: 0, total_on_traced_units: 0, max: 0 }
                }));
                let traced = self.tally.waves.units.contains(&(engine.health.shader_engine, sample.cu));
                for (counter, count) in counters[first..].iter_mut().zip(sample.counts) {
                    counter.samples += 1;
                    counter.total += u64::from(count);
                    counter.total_on_traced_units += if traced { count.into() } else { 0 };
                    counter.max = counter.max.max(count);
                }
            }
        }
        // A bank always has four columns, though fewer counters may have been asked for.
        counters.retain(|counter| counter.samples > 0 && (counter.name.is_some() || counter.total > 0));
        counters
    }

    pub(super) fn hardware_check(&self) -> Option<HardwareCheck> {
        let counters = self.counters_within(Span::ALL);
        let counter = counters.iter().find(|counter| counter.name.as_deref() == Some(MATRIX_COUNTER))?;
        let (counted_cycles, modelled_cycles) =
            (counter.total_on_traced_units, self.tally.waves.matrix_cycles);
        self.tally.has_pipe().then_some(HardwareCheck { counted_cycles, modelled_cycles })
    }

    pub(super) fn markers(&self) -> Vec<Marker> {
        // By value: how often it was written, how often another followed, and after how many cycles in all.
        let mut sums = BTreeMap::<u64, (u64, u64, u64)>::new();
        let scope = &self.model.scope;
        for engine in &self.trace.engines {
            let mut begins = FxHashMap::<_, Vec<i64>>::default();
            for begin in
                engine.occupancy.iter().filter(|change| change.start && !engine.shader_data.is_empty())
            {
                begins.entry((begin.cu, begin.simd, begin.slot)).or_default().push(begin.time);
            }
            let mut latest = FxHashMap::default();
            for data in &engine.shader_data {
                if !scope.span().contains(data.time)
                    || !scope.has_simd(engine.health.shader_engine, data.simd)
                {
                    continue;
                }
                let slot = (data.cu, data.simd, data.slot);
                let wave =
                    begins.get(&slot).map(|begins| begins.partition_point(|&begin| begin <= data.time));
                sums.entry(data.value).or_default().0 += 1;
                if let Some((_, value, time)) =
                    latest.insert(slot, (wave, data.value, data.time)).filter(|last| last.0 == wave)
                {
                    let sum = sums.entry(value).or_default();
                    (sum.1, sum.2) = (sum.1 + 1, sum.2.saturating_add(Span::new(time, data.time).cycles()));
                }
            }
        }
        let describe = |(value, (count, followed, cycles)): (u64, _)| {
            let name = self.trace.marker_names.get(&(value >> 2)).cloned();
            Marker { value, name, count, cycles_to_next: ratio(cycles, followed) }
        };
        let mut markers: Vec<_> = sums.into_iter().map(describe).collect();
        markers.sort_by_key(|marker| std::cmp::Reverse(marker.count));
        markers
    }
}
