//! Batches, streaming, and what a sink may do.

use std::ops::ControlFlow;

use att_model::{Record, RecordSink, Wave};
use att_sqtt::Outcome;
use att_sqtt::encode::{Gfx9Op, Location};

use crate::support::{Decoded, HOME, Listing, gfx9_wave, rdna_wave, run};

const BATCH: usize = 65_536;
const MANY: i64 = 70_000;
const ELSEWHERE: Location = Location { cu: 2, simd: 1, slot: 3 };

/// All records, and the length of the longest batch.
fn collect(decode: impl FnOnce(&mut RecordSink<'_>) -> Outcome) -> (Decoded, usize) {
    let (mut decoded, mut longest) = (Decoded::default(), 0);
    decoded.outcome = decode(&mut |record| {
        longest = longest.max(match record {
            Record::Occupancy(batch) => batch.len(),
            Record::Counters(batch) => batch.len(),
            Record::Realtime(batch) => batch.len(),
            Record::ShaderData(batch) => batch.len(),
            _ => 0,
        });
        decoded.add(record)
    });
    (decoded, longest)
}

fn assert_streams_alike(bytes: &[u8]) {
    let (held, longest_held) = collect(|sink| att_sqtt::decode(bytes, &mut Listing::default(), sink));
    let (streamed, longest) =
        collect(|sink| att_sqtt::decode_streaming(bytes, &mut Listing::default(), sink));
    assert!(held == streamed, "the records differ");
    assert!(longest_held > 2 * MANY as usize && longest <= BATCH + 2, "{longest_held}, {longest}");
}

#[test]
fn streaming_gives_the_same_records_in_bounded_batches() {
    let (mut gfx9, mut rdna) = (gfx9_wave(), rdna_wave(12));
    for round in 0..MANY {
        let time = 3000 + 20 * round;
        gfx9.at(time).wave_start(ELSEWHERE, 0).wave_end(ELSEWHERE).shader_data(HOME, 1);
        gfx9.counters(0, 0, [1; 4]).realtime(time as u64);
        rdna.at(time)
            .wave_start(ELSEWHERE, 32)
            .wave_end(ELSEWHERE)
            .realtime(time as u64)
            .realtime(time as u64 + 2);
        if round % 20_000 == 0 {
            let older = Location { slot: 4 + (round / 20_000) as u8, ..ELSEWHERE };
            gfx9.wave_end(older);
            rdna.wave_end(older);
        }
    }
    assert_streams_alike(&gfx9.finish());
    assert_streams_alike(&rdna.finish());
}

#[test]
fn double_buffering_lets_occupancy_go_early() {
    let mut trace = gfx9_wave();
    for _ in 0..MANY {
        trace.wave_start(ELSEWHERE, 0).wave_end(ELSEWHERE);
    }
    let mut bytes = trace.finish();
    bytes[4] |= 1;
    assert_eq!(collect(|sink| att_sqtt::decode(&bytes, &mut Listing::default(), sink)).1, BATCH + 1);
}

fn three_waves() -> Vec<u8> {
    let mut trace = gfx9_wave();
    for time in [2100, 2200, 2300] {
        run(trace.wave_start(HOME, 0), time, Gfx9Op::VALU).wave_end(HOME);
    }
    trace.finish()
}

#[test]
fn a_break_ends_the_decoding_at_any_record() {
    for bytes in [three_waves(), rdna_wave(11).at(200).wave_end(HOME).wave_start(HOME, 32).finish()] {
        for wanted in 1..=6 {
            let mut received = 0;
            let outcome = att_sqtt::decode(&bytes, &mut Listing::default(), &mut |_| {
                received += 1;
                if received == wanted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            assert_eq!((received, outcome.failure), (wanted, None));
        }
    }
}

#[test]
fn the_buffers_that_a_sink_leaves_are_reused() {
    let mut seen = Vec::new();
    att_sqtt::decode(&three_waves(), &mut Listing::default(), &mut |record| {
        if let Record::Wave { wave, .. } = record {
            seen.push((wave.instructions.len(), wave.instructions.capacity() >= 5000));
            *wave = Wave { instructions: vec![wave.instructions[0]; 5000], ..Wave::default() };
        }
        ControlFlow::Continue(())
    });
    assert_eq!(seen, [(1, false), (1, true), (1, true)]);
}
