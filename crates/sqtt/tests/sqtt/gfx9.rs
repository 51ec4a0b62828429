//! The gfx9 rules, above all those that no real capture exercises.

use att_model::{Category as C, Event, Info};
use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Gfx9Op, Issue, Launch, Location, Marker};

use crate::support::{HOME, decode, gfx9_wave, run};

const ELSEWHERE: Location = Location { cu: 2, simd: 1, slot: 3 };

/// A write to USERDATA_3.
fn realtime_word(word: u32) -> u64 {
    u64::from(word) << 32 | 0xC343_8002
}

#[test]
fn a_stall_and_a_wait_are_charged_to_their_instructions() {
    let mut trace = gfx9_wave();
    run(&mut trace, 2100, Gfx9Op::SALU).at(2120).issue(0, &[(0, Issue::Stalled)]);
    run(&mut trace, 2160, Gfx9Op::VALU).at(2300).issue(0, &[(0, Issue::Immediate)]).at(2320).wave_end(HOME);
    let decoded = decode(&trace.finish(), &[]);
    assert_eq!(
        decoded.timings(),
        [(C::SALU, 2100, 0, 4), (C::VALU, 2120, 40, 44), (C::IMMED, 2164, 140, 140)]
    );
    let states = [("IDLE", 100), ("EXEC", 20), ("STALL", 40), ("EXEC", 4), ("WAIT", 140), ("EXEC", 20)];
    assert_eq!(decoded.states(), states);
    assert_eq!((decoded.waves[0].end, decoded.waves[0].truncated), (2324, false));
}

#[test]
fn a_replay_lengthens_the_access_that_it_repeats_and_an_export_vanishes() {
    let mut trace = gfx9_wave();
    for (time, op) in [(2100, 2), (2104, 5), (2200, 21), (2300, 21), (2400, 8)] {
        run(&mut trace, time, Gfx9Op(op));
    }
    let timings = decode(&trace.wave_end(HOME).finish(), &[]).timings();
    assert_eq!(timings, [(C::VMEM, 2100, 100, 104), (C::VALU, 2104, 0, 4)]);
}

#[test]
fn a_wave_that_is_older_than_the_trace_starts_at_the_front_unless_packets_were_lost() {
    let mut trace = gfx9_wave();
    trace.at(2100).wave_end(ELSEWHERE).wave_end(Location { slot: 4, ..ELSEWHERE });
    let decoded = decode(&trace.packet_lost().wave_end(ELSEWHERE).finish(), &[]);
    let expected = [(0, 4, true), (0, 3, true), (2000, 0, true), (0, 3, false), (0, 4, false)];
    assert_eq!(decoded.starts_and_ends(), expected);
    assert_eq!(decoded.events.last().map(|event| event.kind), Some(Event::PACKET_LOSS));
    assert_eq!(decoded.infos, [Info::WaveIncomplete, Info::DataLost]);
}

#[test]
fn an_inst_token_opens_a_wave_whose_start_was_missed() {
    let mut trace = Gfx9Encoder::new(Gfx9Chip::Gfx90a, 0, HOME.cu);
    run(&mut trace, 2000, Gfx9Op::VALU);
    let decoded = decode(&run(&mut trace, 2040, Gfx9Op::LDS).wave_end(HOME).finish(), &[]);
    assert_eq!((decoded.waves[0].begin, decoded.timings()), (2000, vec![(C::LDS, 2040, 0, 4)]));
}

#[test]
fn a_cut_wave_keeps_its_open_issue() {
    let mut trace = gfx9_wave();
    run(&mut trace, 2100, Gfx9Op::VALU).at(2104).issue(0, &[(0, Issue::Issued)]);
    let decoded = decode(&trace.finish(), &["v_mov", "v_mov"]);
    assert_eq!(decoded.timings()[1], (C::PENDING, 2104, 0, 0));
    assert_eq!(
        (decoded.lines(0), decoded.waves[0].end, decoded.waves[0].truncated),
        (vec![0, -1], 2108, true)
    );
    assert_eq!(decoded.infos, [Info::WaveIncomplete]);
}

#[test]
fn a_reset_that_no_timestamp_dates_keeps_its_delta() {
    const RESET: u64 = 0x20A0;
    let mut trace = gfx9_wave();
    let decoded = decode(&trace.token(RESET).token(RESET).shader_data(HOME, 1).finish(), &[]);
    assert_eq!(decoded.shader_data[0].time, 2040, "the second reset is used up by the first");
}

#[test]
fn short_realtime_readings_carry_into_the_high_half() {
    let mut trace = gfx9_wave();
    trace.realtime(0x5_FFFF_FFF0);
    for word in [7, 0x10, 2 << 12 | 9, 7, 7, 4 << 12 | 5, 99, 1, 8, 2] {
        trace.token(realtime_word(word));
    }
    let clocks: Vec<_> =
        decode(&trace.finish(), &[]).realtime.iter().map(|each| each.realtime_clock).collect();
    assert_eq!(clocks, [0x5_FFFF_FFF0, 0x6_0000_0010, 0x8_0000_0002]);
}

#[test]
fn pauses_of_a_counter_series_get_zero_samples() {
    let series = |announced_first: bool| {
        let mut trace = gfx9_wave();
        trace.marker(Marker::CounterInterval(if announced_first { 100 } else { 0 }));
        for time in [2100, 2200, 2600] {
            trace.at(time).counters(0, 0, [1, 2, 3, 8191]);
        }
        trace.marker(Marker::CounterInterval(if announced_first { 0 } else { 100 }));
        let samples = decode(&trace.finish(), &[]).counters;
        samples.iter().map(|sample| (sample.time, sample.counts[3])).collect::<Vec<_>>()
    };
    assert_eq!(series(true), [(2100, 8191), (2200, 8191), (2600, 0), (2600, 8191)]);
    assert_eq!(series(false), [(2100, 8191), (2200, 8191), (2300, 0), (2600, 8191)]);
}

#[test]
fn a_dispatch_has_the_chips_lds_granule() {
    let launch = Launch {
        workgroup: [256, 2, 1],
        vgprs: 100,
        sgprs: 40,
        user_sgprs: 6,
        lds_bytes: 2000,
        ..Launch::default()
    };
    for (chip, lds_size) in [(Gfx9Chip::Gfx942, 2048), (Gfx9Chip::Gfx950, 2560)] {
        let found = decode(&Gfx9Encoder::new(chip, 0, 0).dispatch(&launch).finish(), &[]).dispatches[0];
        assert_eq!((found.vgprs, found.sgprs, found.user_sgprs, found.lds_size), (104, 48, 6, lds_size));
        assert_eq!(found.thread_dim, launch.workgroup);
    }
}
