//! The RDNA rules, above all those that no real capture exercises.

use att_model::{Category as C, Event, Info};
use att_sqtt::encode::{Location, RdnaEncoder};

use crate::support::{HOME, OBJECT, decode, rdna_wave};

const BARRIER: u8 = 19;
/// EVENT_SYNC, which only moves the clock.
const INERT: u128 = 0xE1;

#[test]
fn before_gfx12_a_ready_token_overtakes_the_tokens_of_its_cycle() {
    let timings = |gfxip| {
        let mut trace = rdna_wave(gfxip);
        decode(&trace.at(110).valu(0).ready(1).at(120).valu(0).finish(), &[]).timings()
    };
    assert_eq!(timings(10), [(C::VALU, 109, 1, 2), (C::VALU, 120, 0, 1)]);
    assert_eq!(timings(11), timings(10));
    assert_eq!(timings(12), [(C::VALU, 110, 0, 1), (C::VALU, 110, 10, 11)]);
}

#[test]
fn before_gfx12_a_barrier_lasts_until_the_waves_next_token() {
    let mut trace = rdna_wave(11);
    trace.at(110).valu(0).at(115).inst(0, BARRIER).at(200).valu(0).at(205).wave_end(HOME);
    let decoded = decode(&trace.finish(), &[]);
    assert_eq!(
        decoded.timings()[1..],
        [(C::MESSAGE, 111, 4, 89), (C::VALU, 200, 0, 1), (C::MESSAGE, 201, 0, 4)]
    );
    assert_eq!(decoded.states(), [("IDLE", 10), ("EXEC", 1), ("WAIT", 90), ("EXEC", 4)]);
}

#[test]
fn a_trap_hides_its_handler_and_the_pc_may_come_late() {
    for gfxip in 10..=12 {
        let mut trace = rdna_wave(gfxip);
        trace.at(110).valu(0).at(120).inst(0, 6).at(130).valu(0).at(150).inst(0, 117);
        trace.at(160).valu(0).at(161).wave_end(HOME).new_pc(0, OBJECT.address + 8);
        let decoded = decode(&trace.finish(), &["v_a", "v_b", "v_c"]);
        assert_eq!(decoded.timings(), [(C::VALU, 110, 0, 1), (C::CONTEXT, 120, 0, 31), (C::VALU, 160, 0, 1)]);
        assert_eq!(decoded.lines(0), [0, -1, 2]);
    }
}

#[test]
fn after_a_loss_a_launch_ends_what_ran_at_its_location() {
    for gfxip in [11, 12] {
        let mut trace = rdna_wave(gfxip);
        trace.at(110).token(INERT).packet_lost().at(200).wave_start(HOME, 32).at(300).token(INERT);
        let decoded = decode(&trace.at(400).wave_start(HOME, 32).finish(), &[]);
        assert_eq!(decoded.starts_and_ends().len(), if gfxip == 11 { 3 } else { 4 });
        // gfx11 still holds the first inert token when it reads of the loss.
        let loss = decoded.events.last().unwrap();
        assert_eq!((loss.kind, loss.time), (Event::PACKET_LOSS, if gfxip == 11 { 110 } else { 300 }));
        assert_eq!(decoded.infos, [Info::WaveIncomplete, Info::DataLost]);
        assert_eq!(decoded.waves.iter().map(|wave| wave.begin).collect::<Vec<_>>(), [100, 200, 400]);
    }
    let decoded = decode(&rdna_wave(10).packet_lost().finish(), &[]);
    assert_eq!((decoded.events[1].kind, decoded.infos[1]), (Event::PACKET_LOSS, Info::DataLost));
}

#[test]
fn a_restore_continues_the_saved_wave_or_opens_one() {
    let (mut trace, other) = (rdna_wave(11), Location { slot: 5, ..HOME });
    trace
        .at(200)
        .wave_start(HOME, 66)
        .at(300)
        .wave_start(HOME, 68)
        .wave_start(other, 68)
        .wave_start(HOME, 80);
    let decoded = decode(&trace.finish(), &[]);
    assert_eq!(decoded.starts_and_ends(), [(100, 0, true), (200, 0, false), (300, 0, true), (300, 5, true)]);
    assert_eq!(decoded.timings(), [(C::CONTEXT, 200, 0, 101)]);
    assert_eq!(decoded.waves.iter().map(|wave| wave.contexts).collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn gfx12_skips_the_bytes_that_extend_a_start() {
    let start_in_workgroup_9 = 0b1_1100 | 32 << 25 | 9 << 33;
    let mut bytes = RdnaEncoder::new(12, 0, 0).token(start_in_workgroup_9).finish();
    // Two extension bytes with padding between them, then an INST for slot 0.
    bytes[13..17].copy_from_slice(&[0xFF, 0x00, 0x03, 0x02]);
    let decoded = decode(&bytes, &[]);
    assert_eq!((decoded.occupancy[0].is_ext, decoded.occupancy[0].workgroup_id), (true, 9));
    assert_eq!((decoded.timings(), decoded.outcome.unknown_tokens), (vec![(C::SALU, 0, 0, 1)], 0));
}

#[test]
fn gfx12_averages_realtime_readings_that_do_not_advance() {
    let readings = |gfxip| {
        let mut trace = rdna_wave(gfxip);
        let found = decode(&trace.at(200).realtime(50).at(300).realtime(40).finish(), &[]).realtime;
        found.iter().map(|each| (each.shader_clock, each.realtime_clock)).collect::<Vec<_>>()
    };
    assert_eq!(readings(10), [(200, 50), (300, 40)]);
    assert_eq!(readings(11), readings(10));
    assert_eq!(readings(12), [(250, 45)]);
}

#[test]
fn shader_data_and_the_other_simd_have_their_records() {
    let at = Location { cu: 0x85, simd: 3, slot: 17 };
    for gfxip in 10..=12 {
        let decoded =
            decode(&rdna_wave(gfxip).at(150).shader_data(at, 0xDEAD_BEEF).inst(0, 82).finish(), &[]);
        let data = decoded.shader_data[0];
        assert_eq!((data.time, data.value, data.cu, data.simd, data.slot), (150, 0xDEAD_BEEF, 0x85, 3, 17));
        let other: Vec<_> = decoded.other_simd.iter().map(|each| (each.category, each.cycles)).collect();
        assert_eq!(other, if gfxip == 10 { vec![] } else { vec![(C::LDS, 3)] });
        assert!(decoded.waves[0].instructions.is_empty());
    }
}

#[test]
fn a_cut_token_is_zero_filled_before_gfx12_and_dropped_on_it() {
    for (gfxip, instructions) in [(11, 1), (12, 0)] {
        let bytes = rdna_wave(gfxip).inst(0, 115).finish();
        let decoded = decode(&bytes[..att_sqtt::used_bytes(&bytes) - 1], &[]);
        assert_eq!((decoded.waves[0].instructions.len(), decoded.outcome.cut_token), (instructions, true));
    }
}

#[test]
fn unassigned_patterns_are_counted() {
    let decoded = decode(&rdna_wave(12).token(0b0111).token(0b010_0110).valu(0).finish(), &[]);
    assert_eq!((decoded.outcome.unknown_tokens, decoded.waves[0].instructions.len()), (2, 1));
}
