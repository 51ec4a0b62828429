//! The bytes of a bundle are the same for any number of threads.

use std::fs;
use std::path::Path;

use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Gfx9Op, Issue, Location};
use att_testkit::{scratch, shared_or_skip};

use crate::decode::{assert_same_bundles, decode, three_traces, trace_name, waves};
use crate::support::Run;

/// Returns the number of waves of each engine of each dispatch.
fn decode_with_few_and_many_threads(capture: &Path) -> Vec<Vec<u64>> {
    let [(one, result), (seven, _)] = ["1", "7"].map(|jobs| {
        let output = scratch();
        let result =
            decode(capture).args(["--json", "--jobs", jobs, "--output"]).arg(output.path()).succeeds();
        (output, result)
    });
    assert_same_bundles(one.path(), seven.path());
    waves(&result.json())
}

#[test]
fn real_captures() {
    let shared = shared_or_skip!();
    // Rows that later engines add one by one; several functions; several dispatches; tokens out of order.
    for name in ["gfx942-mi300_gemmv2", "gfx942-mi300_pc2", "gfx1200-gemm64marked", "gfx1100-gemm64marked"] {
        decode_with_few_and_many_threads(&shared.capture(name).folder);
    }
}

/// 400 short waves, one after another, and perhaps one that outlives them all.
fn many_waves(shader_engine: u8, with_straggler: bool) -> Vec<u8> {
    let mut trace = Gfx9Encoder::new(Gfx9Chip::Gfx942, shader_engine, 1);
    let place = |slot| Location { cu: 1, simd: 0, slot };
    let run = |trace: &mut Gfx9Encoder, slot| {
        let now = trace.now();
        trace.wave_start(place(slot), 0).at(now + 40).issue(0, &[(slot, Issue::Issued)]);
        trace.inst(0, slot, Gfx9Op::VALU).at(now + 100);
    };
    if with_straggler {
        run(&mut trace, 1);
    }
    for _ in 0..400 {
        run(&mut trace, 0);
        trace.wave_end(place(0));
    }
    if with_straggler {
        trace.wave_end(place(1));
    }
    trace.finish()
}

#[test]
fn states_that_are_written_ahead_even_of_a_long_wave() {
    let capture = three_traces();
    for (engine, dispatch, with_straggler) in [(0, 1, false), (1, 1, false), (0, 2, true)] {
        let path = capture.path().join(trace_name(engine.into(), dispatch));
        fs::write(path, many_waves(engine, with_straggler)).unwrap();
    }
    assert_eq!(decode_with_few_and_many_threads(capture.path()), [vec![400, 400], vec![401]]);
}
