//! Traces too long to hold, and waves that make no sense.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use att_analysis::{Model, Onlooker, Report, Scope, Span, Timeline, analyse, analyse_with_onlooker, compare};
use att_model::{
    BlockStore, Category, CodeIndex, DispatchInfo, Instruction, MemorySource, PackedList, PackedWaveVisitor,
    Result, Trace, Wave, WaveKey, WaveSource, WaveVisitor,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::kernel::*;

struct Counted(MemorySource, AtomicUsize);

impl WaveSource for Counted {
    fn info(&self) -> &DispatchInfo {
        self.0.info()
    }

    fn gfxip(&self) -> Option<u8> {
        self.0.gfxip
    }

    fn stream(&self, visit: &mut WaveVisitor<'_>) -> Result<Trace> {
        self.1.fetch_add(1, Relaxed);
        self.0.stream(visit)
    }

    fn source_text(&self, _: &str) -> Option<String> {
        None
    }
}

/// The report, and how often the waves were read for it.
fn read(source: MemorySource) -> (Report, usize) {
    let source = Counted(source, AtomicUsize::new(0));
    (analyse(&source, &Scope::default()).unwrap().report, source.1.into_inner())
}

/// More instructions than are held back, in overlapping waves of uneven speed.
fn long_trace() -> MemorySource {
    let mut source = program(9, &[MFMA, LOAD, "s_waitcnt vmcnt(0)", BRANCH, END, VALU, BRANCH]);
    for wave in 0..1400 {
        let mut steps = passes(&[0, 8, 100 + wave % 7 * 4], 200);
        steps[2].1 += wave % 5 * 4;
        run(&mut source, (wave % 2) as u8, i64::from(wave) * 5000, &steps);
    }
    source
}

#[test]
fn a_long_trace_is_read_once_and_the_order_of_its_waves_does_not_matter() {
    let mut source = long_trace();
    let (streamed, reads) = read(source.clone());
    assert_eq!((reads, streamed.loops[0].full_iterations), (1, 1400 * 199));
    // The first wave comes last, after its neighbours were settled.
    source.waves.rotate_left(1);
    let (overtaken, reads) = read(source);
    assert_eq!(reads, 2);
    assert_eq!(overtaken, streamed);
}

#[test]
fn a_loop_that_only_the_last_wave_runs_is_found() {
    let mut source = long_trace();
    run(&mut source, 0, 8_000_000, &[0, 1, 2, 3, 5, 6, 5, 6, 4].map(|row| (row, 0)));
    let (report, reads) = read(source);
    assert_eq!((reads, report.loops.len(), report.loops[1].total_trips), (2, 2, 2));
}

#[test]
fn an_onlooker_is_left_with_each_wave_once_however_often_they_were_read() {
    #[derive(Default)]
    struct Seen(Vec<(WaveKey, usize)>);
    impl Onlooker for Seen {
        fn start_over(&mut self) {
            self.0.clear();
        }
        fn see(&mut self, _: &Model, wave: &Wave, timeline: &Timeline) {
            self.0.push((wave.key, timeline.records().len()));
        }
    }
    let mut source = long_trace();
    for expected_reads in [1, 2] {
        let (counted, mut seen) = (Counted(source.clone(), AtomicUsize::new(0)), Seen::default());
        analyse_with_onlooker(&counted, &Scope::default(), Some(&mut seen)).unwrap();
        assert_eq!(counted.1.into_inner(), expected_reads);
        assert!(seen.0.into_iter().eq(source.waves.iter().map(|wave| (wave.key, wave.instructions.len()))));
        source.waves.rotate_left(1);
    }
}

/// Gives all but the last instructions of each wave packed.
struct Packing(Counted);

impl WaveSource for Packing {
    fn info(&self) -> &DispatchInfo {
        self.0.info()
    }

    fn gfxip(&self) -> Option<u8> {
        self.0.gfxip()
    }

    fn stream(&self, _: &mut WaveVisitor<'_>) -> Result<Trace> {
        panic!("an analysis needs no whole wave");
    }

    fn stream_instructions(&self, visit: &mut PackedWaveVisitor<'_>) -> Result<Trace> {
        let store = BlockStore::new(std::env::temp_dir());
        self.0.stream(&mut |code, wave| {
            let (mut earlier, count) = (PackedList::default(), wave.instructions.len() - 7);
            earlier.extend(wave.instructions.drain(..count).as_slice(), &store);
            visit(code, wave, earlier)
        })
    }

    fn source_text(&self, _: &str) -> Option<String> {
        None
    }
}

/// Two waves on each SIMD, which take turns at being late for a barrier in each iteration.
fn persistent_workgroup(trips: usize) -> MemorySource {
    let mut source = program(9, &[LOAD, MFMA, READ, MFMA, WAIT, "s_barrier", BRANCH, END]);
    source.trace.info.gpu.gfx_target = Some("gfx942".into());
    for wave in 0..8 {
        let pass = |trip: usize| {
            let wait = ((trip * 7 + wave * 3) % 11 * 20) as u32;
            [0, 4 * (wave % 3) as u32, 0, 8 - 4 * (wave % 3) as u32, wait, 240 - wait, 0]
                .into_iter()
                .enumerate()
        };
        let steps: Vec<_> = (0..trips).flat_map(pass).chain([(7, 0)]).collect();
        run(&mut source, (wave % 4) as u8, 0, &steps);
    }
    source
}

#[test]
fn packed_waves_give_the_report_of_whole_ones_for_any_part() {
    let whole = persistent_workgroup(6000);
    let parts = [
        Scope::default(),
        Scope { whole_wave: true, ..Scope::default() },
        Scope { cycles: Some(Span::new(400_000, 1_300_001)), ..Scope::default() },
    ];
    for scope in parts {
        let packed = analyse(&Packing(Counted(whole.clone(), AtomicUsize::new(0))), &scope).unwrap().report;
        assert!(packed.matrix.is_some() && packed.barriers.is_some());
        assert_eq!(packed, analyse(&whole, &scope).unwrap().report);
    }
}

#[test]
fn long_waves_are_read_once_although_the_first_ones_leave_simds_unseen() {
    let source = Packing(Counted(persistent_workgroup(76_000), AtomicUsize::new(0)));
    let report = analyse(&source, &Scope::default()).unwrap().report;
    assert_eq!((source.0.1.into_inner(), report.barriers.unwrap().meetings), (1, 76_000));
}

fn wild_wave() -> impl Strategy<Value = Wave> {
    let time = || prop_oneof![20 => 0i64..400, 1 => any::<i64>()];
    let duration = prop_oneof![20 => 0..40, 1 => any::<i32>()];
    let record =
        (time(), duration, 0u32..40, 0u32..14, 0u8..15).prop_map(|(time, duration, stall, row, category)| {
            Instruction { time, duration, stall, code: CodeIndex(row), category: Category(category) }
        });
    (0u8..4, time(), time(), prop::collection::vec(record, 0..60), any::<bool>()).prop_map(
        |(simd, begin, end, mut instructions, sort)| {
            instructions.sort_by_key(|record| if sort { record.time } else { 0 });
            let (begin, end) = if sort { (begin.min(0), end.max(400)) } else { (begin, end) };
            Wave { key: WaveKey { simd, ..WaveKey::default() }, begin, end, instructions, ..Wave::default() }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_waves_give_budgets_that_add_up(waves in prop::collection::vec(wild_wave(), 0..7), rows in 3usize..15, gfxip in 9u8..13) {
        let lines = [
            MFMA, "s_barrier", LOAD, "s_waitcnt vmcnt(0) lgkmcnt(0)", READ, BRANCH, END, "s_nop 1", "s_swappc_b64 s0", VALU,
            "s_setpc_b64 s0", "s_load_dword s0", "flat_load_dword v0",
        ];
        let mut source = MemorySource { waves, ..program(gfxip, &lines) };
        for (number, wave) in source.waves.iter_mut().enumerate() {
            wave.key.number = number as u32;
            wave.instructions.iter_mut().for_each(|record| record.code.0 %= rows as u32);
        }
        let analysis = analyse(&source, &Scope::default()).unwrap();
        for wave in &source.waves {
            let timeline = analysis.model.timeline(wave);
            let cycles: u64 = timeline.slices.within(timeline.span).map(|slice| slice.span.cycles()).sum();
            prop_assert_eq!(cycles, timeline.span.cycles());
        }
        for budget in analysis.report.loops.iter().flat_map(|found| [&found.wave_budget, &found.pipe_budget]).flatten() {
            let sum = budget.classes.iter().map(|line| line.cycles).sum::<f64>() + budget.matrix().unwrap_or(0.0);
            prop_assert!((sum - budget.total).abs() <= 1e-9 * budget.total, "{budget:?}");
        }
        let _ = compare(&source, &source, &Scope { cycles: Some(Span::new(50, 300)), ..Scope::default() });
    }
}
