//! From addresses to code objects.

use att_model::{CodeObjectLoad, Event, Pc};
use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Launch, Marker, RdnaEncoder};

use crate::support::{HOME, OBJECT, decode, launch};

/// Where a kernel at 0x2100 lies after these markers, on every architecture.
fn entry_after(markers: &[Marker]) -> Pc {
    let launch = Launch { entry_address: 0x2100, ..Launch::default() };
    let mut gfx9 = Gfx9Encoder::new(Gfx9Chip::Gfx950, 0, 0);
    let mut traces =
        vec![markers.iter().fold(&mut gfx9, |trace, &each| trace.marker(each)).dispatch(&launch).finish()];
    for gfxip in 10..=12 {
        let mut rdna = RdnaEncoder::new(gfxip, 0, 0);
        traces.push(
            markers.iter().fold(&mut rdna, |trace, &each| trace.marker(each)).dispatch(&launch).finish(),
        );
    }
    let mut entries: Vec<_> = traces.iter().map(|bytes| decode(bytes, &[]).dispatches[0].entry).collect();
    entries.dedup();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries[0]
}

fn load(id: u64, address: u64, size: u64) -> Marker {
    Marker::Load(CodeObjectLoad { id, address, size })
}

#[test]
fn loads_unloads_and_overlaps_decide_the_code_object() {
    use Marker::{Begin, Unload};
    let (first, absolute) = (load(1, 0x2000, 0x1000), Pc::new(0, 0x2100));
    assert_eq!(entry_after(&[Begin, first]), Pc::new(1, 0x100));
    assert_eq!(entry_after(&[first]), absolute, "nothing counts before the magic word");
    assert_eq!(entry_after(&[Begin, first, Unload(1)]), absolute);
    assert_eq!(entry_after(&[Begin, first, load(1, 0x2100, 0x10)]), Pc::new(1, 0x100), "it is still loaded");
    assert_eq!(entry_after(&[Begin, first, load(2, 0x2FFF, 0x10)]), absolute, "an overlap evicts it");
    assert_eq!(entry_after(&[Begin, first, load(2, 0x3000, 0x10), load(3, 0x2100, 0)]), Pc::new(1, 0x100));
    assert_eq!(entry_after(&[Begin, first, load(1 << 40, 0x1000, u64::MAX)]), Pc::new(1 << 40, 0x1100));
}

#[test]
fn an_object_from_before_the_trace_may_be_announced_after_its_waves() {
    for (marker, id) in [(Marker::Preloaded(OBJECT), OBJECT.id), (Marker::Load(OBJECT), 0)] {
        let mut trace = RdnaEncoder::new(12, HOME.cu, HOME.simd);
        trace.marker(Marker::Begin).dispatch(&launch()).wave_start(HOME, 32).valu(0).marker(marker);
        let decoded = decode(&trace.finish(), &["v_mov"]);
        assert_eq!(decoded.occupancy[0].pc.code_object, id);
        assert_eq!(decoded.lines(0), [if id == 0 { -1 } else { 0 }]);
    }
}

#[test]
fn only_markers_with_an_effect_give_events_and_loads() {
    let mut trace = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, 0);
    trace.marker(Marker::Begin).marker(Marker::RealtimeFrequency(100_000_000));
    for marker in [Marker::Load(OBJECT), Marker::Unload(OBJECT.id)] {
        trace.marker(marker).marker(marker);
    }
    let decoded = decode(&trace.finish(), &[]);
    let events: Vec<_> = decoded.events.iter().map(|event| (event.kind, event.payload)).collect();
    assert_eq!(events, [(Event::CODE_OBJECT_LOAD, OBJECT.id), (Event::CODE_OBJECT_UNLOAD, OBJECT.id)]);
    assert_eq!((decoded.outcome.loads, decoded.frequency), (vec![OBJECT], Some(100_000_000)));
    assert_eq!(att_sqtt::code_object_loads(&trace.finish()), [OBJECT]);
}
