//! In-trace counters.

use super::facts::Facts;
use crate::{CounterSummary, HardwareCheck, Span};

const MATRIX_COUNTER: &str = "SQ_VALU_MFMA_BUSY_CYCLES";

impl Facts<'_> {
    pub(super) fn counters(&self) -> Vec<CounterSummary> {
        let (names, mut counters) = (&self.trace.info.counter_names, Vec::new());
        for engine in &self.trace.engines {
            let chosen = self.chosen_cycles(engine.health.shader_engine);
            for sample in engine.counters.iter().filter(|sample| Span::any_contains(&chosen, sample.time)) {
                let traced = self.tally.waves.units.contains(&(engine.health.shader_engine, sample.cu));
                for (position, count) in sample.values() {
                    for index in counters.len()..=position {
                        let name = names.get(index).cloned();
                        counters.push(CounterSummary {
                            index,
                            name,
                            samples: 0,
                            total: 0,
                            total_on_traced_units: 0,
                            max: 0,
                        });
                    }
                    let counter = &mut counters[position];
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

    /// Those in which anything of an engine is chosen.
    fn chosen_cycles(&self, engine: u32) -> Vec<Span> {
        if !self.model.scope.follows_waves() {
            return vec![self.model.scope.span()];
        }
        let of_engine = self.tally.chosen.range((engine, 0, 0, 0)..=(engine, u8::MAX, u8::MAX, u8::MAX));
        let mut spans = of_engine.flat_map(|(_, spans)| spans).copied().collect();
        Span::unite(&mut spans);
        spans
    }

    /// A sample spans many instructions, so the two can only be compared over the whole trace.
    pub(super) fn hardware_check(&self) -> Option<HardwareCheck> {
        let counters = if self.model.scope.is_partial() { Vec::new() } else { self.counters() };
        let counter = counters.iter().find(|counter| counter.name.as_deref() == Some(MATRIX_COUNTER))?;
        let (counted_cycles, modelled_cycles) =
            (counter.total_on_traced_units, self.tally.waves.matrix_cycles);
        self.tally.has_pipe().then_some(HardwareCheck { counted_cycles, modelled_cycles })
    }
}
