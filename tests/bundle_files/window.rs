//! Windows: the arithmetic on the sample, and the known figures of real loops.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::Path;

use att_analysis::window::{Interval, Located, Marker, Window};
use att_bundle::Bundle;
use att_model::Result;
use att_testkit::{entries, shared_or_skip};
use regex::Regex;
use serde_json::json;

use crate::bundle_files::sample::{Sample, WAVE};

/// Measures by both ways to a wave, which must agree.
fn measure(folder: &Path, marker: Marker, wave: Option<&str>, interval: Interval) -> Result<Window> {
    let (bundle, wave) = (Bundle::open(folder)?, wave.map(|name| name.parse().unwrap()));
    let window = super::locate(&bundle, &marker, wave).and_then(|found| found.window(interval));
    assert_eq!(window, Located::in_source(&bundle, &marker, wave).and_then(|found| found.window(interval)));
    window
}

fn between(first: i64, last: i64) -> Interval {
    Interval { first: Some(first), last: Some(last), ..Interval::default() }
}

fn text(pattern: &str) -> Marker {
    Marker::Text(Regex::new(pattern).unwrap())
}

#[test]
fn the_label_is_skipped_and_the_lowest_wave_with_the_marker_is_taken() {
    let sample = Sample::new();
    for marker in [Marker::Address(256), Marker::CodeId(1), text("v_add|_Z1kv")] {
        let window = measure(&sample.ui(), marker, None, Interval::default()).unwrap();
        assert_eq!((window.wave.as_str(), window.start_cycle, window.end_cycle), (WAVE, 100, 131));
        assert_eq!(
            (window.first_iteration, window.last_iteration, window.iteration_cycles),
            (0, 1, vec![13, 18])
        );
    }
    // Both waves end, and the lower one comes later in the stream.
    let found = measure(&sample.ui(), text("endpgm"), None, Interval::default());
    assert_eq!(found.unwrap_err().message, "need marker occurrence 1, but only 1 exist");
}

#[test]
fn a_barrier_counts_once_unless_a_stride_is_given() {
    let sample = Sample::new();
    let cycles = |offset, stride| {
        let interval = Interval { offset, stride: NonZeroUsize::new(stride), ..Interval::default() };
        let window = measure(&sample.ui(), text("barrier"), None, interval).unwrap();
        assert_eq!(window.marker.raw_occurrences, 6);
        window.iteration_cycles
    };
    assert_eq!([cycles(0, 0), cycles(0, 2), cycles(1, 0)], [vec![13, 20], vec![13, 20], vec![20]]);
    assert_eq!([cycles(0, 1), cycles(4, 1)], [vec![4, 9, 4, 16, 4], vec![4]]);
}

#[test]
fn numbering_and_unrolling_are_recorded() {
    let interval = Interval { one_based: true, unroll: NonZeroU32::new(4), ..between(2, 2) };
    let window = measure(&Sample::new().ui(), Marker::CodeId(1), Some(WAVE), interval).unwrap();
    assert_eq!((window.numbering, window.first_iteration, window.start_cycle), ("one-based", 2, 113));
    assert_eq!((window.unroll, window.logical_iterations, window.cycles_per_logical_iteration), (4, 4, 4.5));
}

#[test]
fn what_cannot_be_measured_is_explained() {
    let (sample, add, whole) = (Sample::new(), Marker::CodeId(1), Interval::default());
    for (marker, wave, interval, message) in [
        (add.clone(), None, between(-1, 0), "invalid iteration interval"),
        (add.clone(), None, between(1, 0), "invalid iteration interval"),
        (add.clone(), None, Interval { one_based: true, ..between(0, 1) }, "invalid iteration interval"),
        (add.clone(), None, between(0, 2), "need marker occurrence 3, but only 3 exist"),
        (add.clone(), None, between(0, i64::MAX), "but only 3 exist"),
        (add.clone(), Some("se0_sm0_sl0_wv0"), whole, "se0_sm0_sl0_wv0 never ran row 1"),
        (add, Some("se9_sm0_sl0_wv0"), whole, "there is no wave"),
        (Marker::CodeId(0), None, whole, "matches 0"),
        (text("^s_"), None, whole, "matches 2:\nrow 2 at 0x104: s_barrier\nrow 3"),
    ] {
        let error = measure(&sample.ui(), marker, wave, interval).unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn a_lost_pc_or_a_context_switch_is_a_warning() {
    for (category, code) in [(11, "out_of_step"), (10, "context_switch")] {
        let sample = Sample::new();
        sample.set(WAVE, "/wave/instructions/4", Some(json!([117, category, 0, 4, 0])));
        let warnings = |interval| measure(&sample.ui(), Marker::CodeId(1), None, interval).unwrap().warnings;
        assert_eq!((warnings(between(0, 0)), &warnings(between(1, 1))[0].code[..]), (vec![], code));
    }
}

/// A marker: its wave, address, row id, mnemonic and records; the clocks of its occurrences 0, 1, 10 and 15.
type Known = (&'static str, u64, u32, &'static str, usize, [i64; 4]);

const FIRST: &str = "se0_sm0_sl0_wv0.json";
const SECOND_ENGINE: &str = "se1_sm0_sl0_wv0.json";

#[rustfmt::skip]
const KNOWN: [(&str, u64, &[Known]); 7] = [
    ("gfx950-triton_gemm_before", 20, &[
        (FIRST, 0x1f40, 436, "s_mov_b32", 31, [29252, 36072, 71392, 89504]),
        (FIRST, 0x1f54, 441, "s_barrier", 62, [30412, 36092, 71412, 89524]),
    ]),
    ("gfx950-triton_gemm_after", 20, &[
        (FIRST, 0x1f74, 448, "s_add_u32", 31, [28320, 33508, 62044, 77772]),
        (FIRST, 0x1fa4, 460, "s_barrier", 62, [28656, 33560, 62096, 77824]),
    ]),
    ("gfx950-gemm64marked", 3, &[("se0_sm0_sl6_wv0.json", 0x17ac, 35, "v_lshl_add_u64", 16, [502748, 505424, 519756, 528012])]),
    ("gfx1100-gemm64marked", 3, &[(FIRST, 0x17c8, 35, "v_add_co_u32", 16, [1059609, 1061163, 1067026, 1070266])]),
    ("gfx1200-gemm64marked", 3, &[(FIRST, 0x17c4, 34, "v_add_co_u32", 16, [43081, 44688, 54555, 60108])]),
    ("gfx1100-gemm64solo", 1, &[(SECOND_ENGINE, 0x2000010077c8, 31, "v_add_co_u32", 16, [1288810, 1290873, 1299312, 1303492])]),
    ("gfx1201-wmma", 1, &[(SECOND_ENGINE, 0x200001006104, 2, "v_wmma_f32_16x16x16_f16", 20, [27774, 27852, 29292, 30092])]),
];

#[test]
fn real_loops_give_their_known_figures() {
    let shared = shared_or_skip!();
    let mut bundles_seen = 0;
    for (name, dispatch, markers) in KNOWN {
        let capture = shared.capture(name);
        for (root, is_published) in [(capture.expected_bundle(), false), (capture.published_bundle(), true)] {
            let Some(root) = root else { continue };
            let is_wanted = |path: &Path| {
                att_bundle::names::BundleName::of(path).is_some_and(|name| name.dispatch == dispatch)
            };
            let bundle =
                Bundle::open(&entries(root.path()).into_iter().find(|path| is_wanted(path)).unwrap())
                    .unwrap();
            markers.iter().for_each(|known| check_known(&bundle, known, is_published));
            bundles_seen += 1;
        }
    }
    assert_eq!(bundles_seen, 9);
}

fn check_known(bundle: &Bundle, &(wave, address, id, mnemonic, records, clocks): &Known, is_published: bool) {
    let found = super::locate(bundle, &Marker::Address(address), None).unwrap();
    let (start, window) = (found.window(between(0, 0)).unwrap(), found.window(between(10, 14)).unwrap());
    assert_eq!([start.start_cycle, start.end_cycle, window.start_cycle, window.end_cycle], clocks);
    assert_eq!(
        (window.duration_cycles, window.iteration_cycles.iter().sum()),
        (clocks[3] - clocks[2], clocks[3] - clocks[2])
    );
    assert_eq!((window.wave.as_str(), window.marker.code_id), (wave, id));
    assert!(window.marker.instruction.starts_with(mnemonic));

    // Older decoders give a barrier one record.
    let is_doubled = mnemonic == "s_barrier" && !is_published;
    let trips = if mnemonic == "s_barrier" { records / 2 } else { records };
    assert_eq!(
        (window.marker.raw_occurrences, window.marker.occurrences),
        (if is_doubled { records } else { trips }, trips)
    );
    assert!(found.window(between(10, trips as i64 - 1)).is_err());
    let with_stride =
        |stride| found.window(Interval { stride: NonZeroUsize::new(stride), ..between(10, 14) }).unwrap();
    assert_eq!(with_stride(if is_doubled { 2 } else { 1 }).iteration_cycles, window.iteration_cycles);
    if is_doubled && address == 0x1f54 {
        assert_eq!((with_stride(1).start_cycle, with_stride(1).end_cycle), (51732, 59880));
    }
}
