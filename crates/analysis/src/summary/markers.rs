//! The markers that waves wrote with `s_ttracedata`.

use std::collections::BTreeMap;

use att_model::{EngineRecords, MarkerLayout, Occupancy, ShaderData};
use rustc_hash::FxHashMap;

use super::facts::{Facts, ratio};
use crate::{Marker, Span};

/// CU, SIMD and wave slot.
type Slot = (u8, u8, u8);

/// The writes of one value.
#[derive(Default)]
struct Sums {
    count: u64,
    /// How many of them the same wave followed with another marker, and after how many cycles in all.
    followed: u64,
    cycles: u64,
}

/// One wave's values so far.
#[derive(Default)]
struct Stream {
    /// How many waves had begun in its slot, itself included.
    wave: usize,
    payload_left: u64,
    /// The value and the time of its last marker.
    last: Option<(u64, i64)>,
}

impl Stream {
    /// The marker that the wave's next value is, unless it is data of the marker before.
    fn marker(&mut self, data: &ShaderData, layout: Option<&MarkerLayout>) -> Option<u64> {
        // A trap can come between a marker and its data.
        let Some(layout) = layout.filter(|_| !data.is_from_trap_handler()) else { return Some(data.value) };
        if self.payload_left > 0 {
            self.payload_left -= 1;
            return None;
        }
        let marker = layout.without_clock(data.value);
        self.payload_left = layout.payload_after(marker);
        Some(marker)
    }
}

impl Facts<'_> {
    pub(super) fn markers(&self) -> Vec<Marker> {
        let mut sums = BTreeMap::new();
        for engine in self.trace.engines.iter().filter(|engine| !engine.shader_data.is_empty()) {
            self.add_markers(engine, &mut sums);
        }
        let describe = |(value, sums): (u64, Sums)| Marker {
            value,
            name: self.trace.marker_names.get(&(value >> 2)).cloned(),
            count: sums.count,
            cycles_to_next: ratio(sums.cycles, sums.followed),
        };
        let mut markers: Vec<_> = sums.into_iter().map(describe).collect();
        markers.sort_by_key(|marker| std::cmp::Reverse(marker.count));
        markers
    }

    fn add_markers(&self, engine: &EngineRecords, sums: &mut BTreeMap<u64, Sums>) {
        let scope = &self.model.scope;
        let mut begins = FxHashMap::<Slot, Vec<&Occupancy>>::default();
        for begin in engine.occupancy.iter().filter(|change| change.start) {
            begins.entry((begin.cu, begin.simd, begin.slot)).or_default().push(begin);
        }
        let mut streams = FxHashMap::<Slot, Stream>::default();
        for data in &engine.shader_data {
            let slot = (data.cu, data.simd, data.slot);
            let in_slot = begins.get(&slot).map_or(&[][..], Vec::as_slice);
            let wave = in_slot.partition_point(|begin| begin.time <= data.time);
            let stream = streams.entry(slot).or_default();
            if stream.wave != wave {
                *stream = Stream { wave, ..Stream::default() };
            }
            // Before the scope is applied: a marker outside it may have its data inside.
            let Some(marker) = stream.marker(data, self.layout_of(in_slot[..wave].last().copied())) else {
                continue;
            };
            let chosen = self.tally.chosen.get(&(engine.health.shader_engine, data.cu, data.simd, data.slot));
            let is_of_chosen_wave = chosen.is_some_and(|spans| Span::any_contains(spans, data.time));
            if !scope.span().contains(data.time) || scope.follows_waves() && !is_of_chosen_wave {
                continue;
            }
            sums.entry(marker).or_default().count += 1;
            if let Some((previous, time)) = stream.last.replace((marker, data.time)) {
                let sums = sums.entry(previous).or_default();
                sums.followed += 1;
                sums.cycles = sums.cycles.saturating_add(Span::new(time, data.time).cycles());
            }
        }
    }

    /// That of the wave's code object. Where the trace does not name the object, the only one.
    fn layout_of(&self, begin: Option<&Occupancy>) -> Option<&MarkerLayout> {
        let layouts = &self.trace.marker_layouts;
        match begin.map(|begin| begin.pc.code_object) {
            Some(object @ 1..) => layouts.get(&object),
            _ if layouts.len() == 1 => layouts.values().next(),
            _ => None,
        }
    }
}
