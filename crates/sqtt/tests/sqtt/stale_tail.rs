//! Where a gfx115x trace ends in a buffer that held a longer one.

use att_sqtt::encode::RdnaEncoder;
use att_sqtt::without_stale_tail;

use crate::support::{HOME, rdna_wave};

const LINE: usize = 32;

/// A wave of that many instructions, and the stop.
fn stopped(instructions: i64) -> RdnaEncoder {
    let mut trace = rdna_wave(11);
    for step in 0..instructions {
        trace.at(110 + step).valu(0);
    }
    trace.wave_end(HOME).stop();
    trace
}

/// What the hardware writes of it: no line after the last token's.
fn lines(trace: &RdnaEncoder) -> Vec<u8> {
    let mut bytes = trace.finish();
    bytes.truncate(bytes.len() - LINE);
    bytes
}

fn over_a_longer_trace(trace: &[u8]) -> Vec<u8> {
    let mut buffer = stopped(5000).finish();
    buffer[..trace.len()].copy_from_slice(trace);
    buffer
}

#[test]
fn the_trace_ends_with_the_line_of_its_stop_wherever_that_lies() {
    for instructions in (0..64).chain(2000..2064) {
        let trace = lines(&stopped(instructions));
        let buffer = over_a_longer_trace(&trace);
        for chip in [Some("gfx1150"), Some("gfx1153"), None] {
            assert_eq!(without_stale_tail(&buffer, chip), trace, "{instructions} on {chip:?}");
        }
    }
}

#[test]
fn a_token_after_the_stop_is_kept_whole_or_not_at_all() {
    for instructions in 0..64 {
        let mut trace = stopped(instructions);
        let (without, with) = (lines(&trace), lines(trace.realtime(0xF_FFFF_FFFF)));
        let buffer = over_a_longer_trace(&with);
        let kept = without_stale_tail(&buffer, Some("gfx1151"));
        assert!(kept == with || kept == without, "{instructions}");
    }
}

#[test]
fn other_chips_and_a_trace_that_never_stopped_stay_whole() {
    let buffer = over_a_longer_trace(&lines(&stopped(3)));
    assert_eq!(without_stale_tail(&buffer, Some("gfx1100")), buffer);
    let unstopped = rdna_wave(11).at(110).valu(0).finish();
    let cut_in_its_last_line = &buffer[..lines(&stopped(3)).len() - 1];
    for whole in [&unstopped, cut_in_its_last_line, &rdna_wave(12).stop().finish()] {
        assert_eq!(without_stale_tail(whole, None), whole);
    }
}
