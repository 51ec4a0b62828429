use att_model::{EngineRecords, MarkerLayout, Occupancy, Pc, ShaderData};

use crate::kernel::*;

/// The value, count and cycles to the next of each marker. The wave in slot `n` runs code object `n`, of
/// which only 1 has the layout. Each write is a slot, a time and a value.
fn markers(layout: MarkerLayout, writes: &[(u8, i64, u64)]) -> Vec<(u64, u64, Option<f64>)> {
    let mut source = looping(12, &[(VALU, 96)], 4, 1);
    let begin =
        |slot: u8| Occupancy { pc: Pc::new(slot.into(), 0x1000), slot, start: true, ..Occupancy::default() };
    let write =
        |&(slot, time, value): &(u8, i64, u64)| ShaderData { slot, time, value, ..ShaderData::default() };
    source.trace.engines = vec![EngineRecords {
        occupancy: vec![begin(1), begin(2)],
        shader_data: writes.iter().map(write).collect(),
        ..EngineRecords::default()
    }];
    source.trace.marker_layouts = [(1, layout)].into();
    report(&source).markers.iter().map(|marker| (marker.value, marker.count, marker.cycles_to_next)).collect()
}

#[test]
fn a_payload_is_no_marker_even_if_it_looks_like_one() {
    let layout = MarkerLayout { payloads: [(3, 2)].into(), ..MarkerLayout::default() };
    let writes = [(1, 10, 12), (2, 11, 12), (1, 12, 12), (2, 41, 1), (1, 42, 777), (1, 60, 1)];
    assert_eq!(markers(layout, &writes), [(1, 2, None), (12, 2, Some(40.0))]);
}

#[test]
fn a_clock_sample_is_no_part_of_a_marker() {
    let layout = MarkerLayout { clock_bits: 12, ..MarkerLayout::default() };
    let writes = [(1, 10, 0xABC0_0006), (1, 30, 0xABD0_0006), (2, 40, 0xABC0_0006)];
    assert_eq!(markers(layout, &writes), [(6, 2, Some(20.0)), (0xABC0_0006, 1, None)]);
}
