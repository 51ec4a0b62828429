//! Bytes that are no whole trace.

use att_sqtt::encode::{Gfx9Op, Issue, Location, Marker, RdnaEncoder};
use att_sqtt::{Failure, FailureKind};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{HOME, decode, gfx9_wave, rdna_wave, run, seeded};

const CODE: [&str; 7] = [
    "v_a",
    "s_barrier_wait -1",
    "s_add",
    "s_barrier",
    "s_waitcnt 0",
    "v_mfma_scale_f32",
    "s_cbranch_scc0 65529",
];

fn refusal(bytes: &[u8]) -> (FailureKind, String) {
    assert_eq!(att_sqtt::identify(bytes), None);
    let failure = decode(bytes, &[]).outcome.failure.unwrap();
    (failure.kind, failure.to_string())
}

#[test]
fn each_kind_of_unreadable_file_has_its_own_failure() {
    for bytes in [&[][..], &[0x11, 0x02], &gfx9_wave().finish()[..8]] {
        assert_eq!(refusal(bytes).0, FailureKind::Empty);
    }
    assert_eq!(refusal(&[0; 4096]), (FailureKind::AllZeros, "it holds only zeros".into()));
    for bytes in
        [&[0xFF; 64][..], b"\x7fELF and so on", &[0x11, 0, 0, 0, 0, 0, 0, 0, 1], &[0x12, 2, 0, 0, 0, 0, 0, 0]]
    {
        assert_eq!(refusal(bytes).0, FailureKind::NotATrace);
    }
    let header = |version: u64| (0x11 | version << 7).to_le_bytes();
    assert_eq!(refusal(&header(5)).0, FailureKind::UnsupportedVersion(5));
    assert!(refusal(&header(5)).1.starts_with("it is a gfx1250 trace"));
    assert!(refusal(&header(9)).1.contains("format version 9"));
}

#[test]
fn a_header_names_the_target() {
    let header = att_sqtt::identify(&gfx9_wave().finish()).unwrap();
    assert_eq!((header.gfxip, header.version, header.target_cu, header.target_simd), (9, 5, 1, None));
    let header = att_sqtt::identify(&RdnaEncoder::new(11, 0x83, 2).finish()).unwrap();
    assert_eq!((header.gfxip, header.version, header.target_cu, header.target_simd), (11, 3, 0x83, Some(2)));
}

#[test]
fn an_impossible_slot_is_damage_and_what_came_before_it_is_kept() {
    for rounds in [1, 500] {
        let mut trace = gfx9_wave();
        (0..rounds).for_each(|round| _ = run(&mut trace, 2100 + 4 * round, Gfx9Op::VALU));
        let offset = att_sqtt::used_bytes(&trace.finish());
        trace.inst(0, 12, Gfx9Op::VALU);
        (0..rounds).for_each(|round| _ = run(&mut trace, 9000 + 4 * round, Gfx9Op::VALU));
        let decoded = decode(&trace.finish(), &[]);
        assert_eq!(decoded.outcome.failure, Some(Failure { kind: FailureKind::Damaged, offset }));
        assert_eq!((decoded.waves[0].instructions.len() as i64, decoded.waves[0].truncated), (rounds, true));
    }
    let failure = decode(&gfx9_wave().wave_end(Location { slot: 10, ..HOME }).finish(), &[]).outcome.failure;
    assert!(failure.unwrap().to_string().starts_with("it is damaged at byte "));
}

#[test]
fn an_issue_that_a_removal_has_left_beyond_the_wave_is_damage() {
    let mut trace = gfx9_wave();
    trace.issue(0, &[(0, Issue::Issued)]).issue(0, &[(0, Issue::Issued)]).inst(0, 0, Gfx9Op(8)).inst(
        0,
        0,
        Gfx9Op::VALU,
    );
    assert_eq!(
        decode(&trace.finish(), &[]).outcome.failure.map(|failure| failure.kind),
        Some(FailureKind::Damaged)
    );
}

#[test]
fn repeated_counter_intervals_cannot_multiply_the_samples_without_bound() {
    let mut trace = gfx9_wave();
    trace.counters(0, 0, [1; 4]).at(1 << 40).counters(0, 0, [1; 4]);
    for step in 0..200 {
        trace.marker(Marker::CounterInterval(1_000_000 - 5000 * step));
    }
    let bytes = trace.finish();
    assert!((10..=bytes.len()).contains(&decode(&bytes, &[]).counters.len()));
}

/// A trace of a wave that loops roughly through [`CODE`].
fn whole_trace(gfxip: u8) -> Vec<u8> {
    if gfxip == 9 {
        let mut trace = gfx9_wave();
        for time in (2100..).step_by(40).take(200) {
            run(&mut trace, time, Gfx9Op([5, 1, 15, 28, 12][time as usize / 40 % 5]));
            trace.issue(0, &[(0, Issue::Immediate), (1, Issue::Stalled)]);
        }
        return trace.wave_end(HOME).finish();
    }
    let mut trace = rdna_wave(gfxip);
    for time in (200..).step_by(9).take(200) {
        trace.at(time).valu(0).ready(1).at(time + 3).inst(0, [0, 19, 3][time as usize / 9 % 3]).immediates(3);
    }
    trace.wave_end(HOME).finish()
}

/// What holds for any bytes at all.
fn check(bytes: &[u8]) {
    let decoded = decode(bytes, &CODE);
    let instructions = decoded.waves.iter().flat_map(|wave| &wave.instructions);
    assert!(instructions.clone().count() <= 11 * bytes.len());
    assert!(instructions.clone().all(|each| each.stall < 1 << 24));
    assert!(instructions.filter_map(|each| each.code.get()).all(|code| code < decoded.pcs.len()));
    assert!(decoded.outcome.failure.is_none_or(|failure| failure.offset <= bytes.len()));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_bytes_after_a_wave_start_decode(gfxip in 9..=12_u8, noise in vec(any::<u8>(), 0..1500)) {
        let start = if gfxip == 9 { gfx9_wave().finish() } else { rdna_wave(gfxip).finish() };
        check(&[start, noise].concat());
    }

    #[test]
    fn flipped_bits_and_cuts_decode(gfxip in 9..=12_u8, flips in vec(any::<Index>(), 0..20), cut: Index) {
        let mut bytes = whole_trace(gfxip);
        for flip in flips {
            let bit = flip.index(8 * bytes.len());
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        check(&bytes);
        check(&bytes[..cut.index(bytes.len())]);
    }

    #[test]
    fn trailing_zeros_change_nothing(gfxip in 9..=12_u8, zeros in 0..2000_usize) {
        let bytes = whole_trace(gfxip);
        prop_assert_eq!(decode(&[bytes.clone(), vec![0; zeros]].concat(), &CODE), decode(&bytes, &CODE));
    }
}
