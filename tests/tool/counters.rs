//! Counters: of each launch, of a whole GPU, and streamed.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use att_capture::journal::Journal;
use att_model::Origin;
use att_model::service::CounterValue;
use att_testkit::{driver_tree, shared_or_skip};

use crate::support::{Run, att_launch};
use crate::tool::records::Records;
use crate::tool::stage::{LIBRARY, Settings, Stage, said, traced};

const WAVES: (&str, &str) = ("pmc", "SQ_WAVES");
const SPM: (&str, &str) = ("spm_beta_enabled", "true");
const FIVE_TCC: &str = "TCC_HIT TCC_MISS TCC_REQ TCC_READ TCC_WRITE";

pub fn collect(settings: Settings, flags: &str) -> (Journal, Records) {
    let stage = Stage::new();
    stage.injected(settings, flags).succeeds();
    (stage.journal(), Records::of_only_process(&stage.root()))
}

fn sums<'a>(journal: &Journal, values: impl IntoIterator<Item = &'a CounterValue>) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::new();
    for value in values {
        *sums.entry(journal.process.counters[&value.counter].name.clone()).or_default() += value.value;
    }
    sums
}

fn waves_of_a_launch(journal: &Journal) -> f64 {
    f64::from(journal.process.launches[0].shape.grid.unwrap().iter().product::<u32>() / 64)
}

fn dispatch_ids(settings: Settings, flags: &str) -> Vec<u64> {
    collect(settings, flags).1.counters().iter().map(|record| record.launch.dispatch_id).collect()
}

/// The application runs on untraced, and the tool says why in one line.
#[track_caller]
pub fn assert_refused(settings: Settings, flags: &str, code: &str, words: &str) {
    let stage = Stage::new();
    let run = stage.injected(settings, flags).succeeds();
    assert_eq!((&*stage.journal().problems[0].code, stage.journal().settings), (code, None), "{run:?}");
    assert!(matches!(said(&run)[..], [line] if line.contains(words)), "{run:?}");
}

#[test]
fn every_launch_has_each_instance_of_each_counter_whatever_the_limit_on_traces() {
    let (journal, records) = collect(&[("pmc", "SQ_WAVES,GPU_UTIL"), ("max_traces", "1")], "--launches 3");
    assert_eq!(
        (journal.header.records_origin, journal.traces.len(), journal.problems.len()),
        (Origin::Synthetic, 0, 0)
    );
    assert_eq!(records.counters().len(), 3);
    for (record, launch) in records.counters().into_iter().zip(&journal.process.launches) {
        assert_eq!(record.launch, *launch);
        let expected = [("GPU_UTIL".into(), 100.0), ("SQ_WAVES".into(), waves_of_a_launch(&journal))];
        assert_eq!(sums(&journal, &record.values), expected.into());
        let engines = record.values.iter().map(|value| value.place.unwrap()[2]);
        assert!(engines.eq((0..32).chain([0])));
    }
    let kinds: Vec<_> =
        journal.process.counters.values().map(|it| (it.block.as_deref(), it.expression.is_some())).collect();
    assert_eq!(kinds, [(None, true), (Some("SQ"), false)]);
}

#[test]
fn the_filters_choose_the_launches() {
    let two_kernels = "--launches 3 --kernel other";
    assert_eq!(dispatch_ids(&[WAVES], "--launches 1 --runtime-kernels"), [1, 2, 3]);
    assert_eq!(dispatch_ids(&[WAVES, ("kernel_regex", "other"), ("dispatch", "2-")], two_kernels), [4, 6]);
    assert_eq!(dispatch_ids(&[WAVES, ("gpu_index", "1")], "--launches 2 --gpus 2"), [2, 4]);
    assert_eq!(dispatch_ids(&[("pmc", "SQ_WAVES:device=0")], "--launches 2 --gpus 2"), [1, 3]);
    assert_eq!(dispatch_ids(&[WAVES], "--launches 4 --pause 2-3"), [1, 4]);
    assert_eq!(dispatch_ids(&[WAVES, ("roctx_range", "step")], "--launches 4 --range step=3"), [3]);
}

#[test]
fn a_thread_trace_beside_them_keeps_its_own_default_and_its_word() {
    let (journal, records) = collect(&[WAVES, ("thread_trace", "true")], "--launches 2 --runtime-kernels");
    assert_eq!((traced(&journal), records.counters().len()), (vec![(1, 3)], 6));
}

#[test]
fn no_launch_is_lost_among_threads_or_at_a_kill() {
    let mut ids = dispatch_ids(&[WAVES], "--threads 4 --launches 25");
    ids.sort_unstable();
    assert!(ids.into_iter().eq(1..=100));
    let stage = Stage::new();
    stage.injected(&[WAVES], "--crash kill").finish();
    assert_eq!(Records::of_only_process(&stage.root()).counters().len(), 8);
}

#[test]
fn none_that_has_arrived_is_lost_at_an_end_without_exit_handlers() {
    // A GPU fault ends in an abort.
    for ending in ["abort", "segv", "term", "exit-now"] {
        let stage = Stage::new();
        stage.injected(&[WAVES], &format!("--crash {ending}")).finish();
        assert!(!stage.journal().finalised, "{ending}");
        assert_eq!(Records::of_only_process(&stage.root()).counters().len(), 8, "{ending}");
    }
}

#[test]
fn a_long_run_is_whole_at_its_exit_and_reaches_the_disk_before_a_kill() {
    assert!(dispatch_ids(&[WAVES], "--launches 600").into_iter().eq(1..=600));

    let stage = Stage::new();
    // It then sleeps, so that nothing but the tool's own thread can write the last records.
    let mut server = stage
        .injected(&[WAVES], "--threads 150 --kernel scale --launches 1 --interval 600000")
        .spawn()
        .unwrap();
    let on_disk = || {
        let records = if stage.root().exists() { Records::of_processes(&stage.root()) } else { Vec::new() };
        records.iter().map(|records| records.counters().len()).sum::<usize>()
    };
    let start = Instant::now();
    while on_disk() < 300 && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!((on_disk(), stage.journal().finalised), (300, false));
}

#[test]
fn groups_take_turns_and_one_that_does_not_fit_becomes_two() {
    let groups = format!("SQ_WAVES; {FIVE_TCC}");
    let (journal, records) = collect(&[("pmc_groups", &groups), ("pmc_group_interval", "2")], "");
    let sizes: Vec<_> =
        records.counters().iter().map(|record| sums(&journal, &record.values).len()).collect();
    assert_eq!(sizes, [1, 1, 4, 4, 1, 1, 1, 1]);
    assert!(sums(&journal, &records.counters()[4].values).contains_key("TCC_WRITE"));
}

#[test]
fn without_a_launcher_what_takes_several_runs_is_refused() {
    assert_refused(
        &[("pmc", FIVE_TCC)],
        "",
        "counters_do_not_fit",
        "2 runs: TCC_HIT,TCC_MISS,TCC_REQ,TCC_READ; TCC_WRITE",
    );
    let run = Stage::new().injected(&[WAVES, ("device_counters", "GRBM_COUNT")], "").succeeds();
    assert!(matches!(said(&run)[..], [line] if line.contains("a run each")), "{run:?}");
    let (journal, records) = collect(&[("pmc", FIVE_TCC), ("run_id", "1")], "--launches 1");
    assert_eq!(sums(&journal, &records.counters()[0].values).len(), 4);
    assert_eq!(journal.counters_left, [["TCC_WRITE"]]);
}

#[test]
fn a_counter_that_the_service_lacks_is_refused_with_the_nearest() {
    assert_refused(&[("pmc", "sq_wave")], "", "unknown_counter", "the closest are SQ_WAVES,");
    assert_refused(&[("pmc", "SQ_WAVES:device=3")], "", "unknown_counter", "not in use");
    assert_refused(&[("device_counters", "TCC_HIT_sum")], "", "unknown_counter", "(use TCC_HIT)");
    assert_refused(&[SPM, ("spm", "GRBM_COUNT")], "", "unknown_counter", "--spm cannot collect");
    assert_refused(&[SPM, ("spm", "SQ_WAVES")], "--rocm-7-0", "service_unavailable", "no SPM");
    assert_refused(&[WAVES], "--wheel-sdk", "no_counter_list", "ROCPROFILER_METRICS_PATH");
}

#[test]
fn extra_counters_are_collected_and_a_bad_one_never_reaches_the_sdks_parser() {
    for (expression, is_sound) in
        [("2 * reduce(SQ_WAVES,sum)", true), ("SQ_WAVEZ", false), ("SQ_WAVES +", false)]
    {
        let stage = Stage::new();
        let definition = format!("{{architectures: [gfx942], expression: '{expression}'}}");
        let counter = format!("{{name: TWICE, description: waves, definitions: [{definition}]}}");
        fs::write(stage.path("extra.yaml"), format!("rocprofiler-sdk:\n  counters:\n  - {counter}\n"))
            .unwrap();
        stage.injected(&[("pmc", "TWICE"), ("extra_counters", "extra.yaml")], "").succeeds();
        let (journal, records) = (stage.journal(), Records::of_only_process(&stage.root()));
        if is_sound {
            assert_eq!(
                sums(&journal, &records.counters()[0].values)["TWICE"],
                2.0 * waves_of_a_launch(&journal)
            );
        } else {
            assert_eq!(journal.problems[0].code, "extra_counters_invalid");
        }
    }
}

#[test]
fn a_devices_readings_lie_end_to_end_and_add_up_to_its_work() {
    // More instances than the tool first makes room for.
    let counters = ("device_counters", "SQ_WAVES TA_TA_BUSY TD_TD_BUSY");
    let (journal, records) =
        collect(&[counters, ("device_counter_interval", "2ms")], "--launches 5 --interval 5");
    let readings = records.device_counters();
    assert!(
        journal.problems.is_empty() && readings.windows(2).all(|pair| pair[0].end_ns == pair[1].start_ns)
    );
    let total = sums(&journal, readings.iter().flat_map(|reading| &reading.values));
    assert_eq!((total.len(), total["SQ_WAVES"]), (3, 5.0 * waves_of_a_launch(&journal)));

    let (journal, records) =
        collect(&[counters, ("dispatch", "4-"), ("device_counter_interval", "1h")], "--launches 5");
    let [only] = records.device_counters()[..] else { panic!("{records:?}") };
    assert_eq!(sums(&journal, &only.values)["SQ_WAVES"], 2.0 * waves_of_a_launch(&journal));
}

#[test]
fn streamed_values_add_up_to_the_launch_and_a_loss_is_marked_and_told() {
    let (journal, records) = collect(&[SPM, ("spm", "SQ_WAVES"), ("dispatch", "2")], "");
    let [part] = records.spm()[..] else { panic!("{records:?}") };
    assert_eq!((part.launch.number, part.is_after_loss, journal.problems.len()), (Some(2), false, 0));
    assert_eq!(
        sums(&journal, part.values.iter().map(|(_, value)| value))["SQ_WAVES"],
        waves_of_a_launch(&journal)
    );
    assert_eq!(part.values[32].0 - part.values[0].0, 4096);

    let (journal, records) =
        collect(&[SPM, ("spm", "SQ_WAVES"), ("spm_sample_interval", "32")], "--launches 2");
    assert!(records.spm().len() == 2 && records.spm().iter().all(|part| part.is_after_loss));
    assert!(matches!(&journal.problems[..], [problem] if problem.code == "spm_data_lost"));
}

#[test]
fn a_harness_has_its_counters_on_disk_after_waiting_and_is_told_of_a_bad_one() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/counting_harness.c", &["-latt_launch"]);
    stage.replay("--delivery-delay 5 --kernel-time 5 --").arg(&program).arg("SQ_WAVES").succeeds();
    assert_eq!(Records::of_only_process(&stage.root()).counters().len(), 3);
    for refused in ["SQ_WAVEZ", "SQ_WAVES;GRBM_COUNT"] {
        stage.replay("--").arg(&program).arg(refused).exits(2);
    }
}

#[test]
fn counters_that_are_zero_or_wrong_for_a_known_reason_say_so() {
    let shared = shared_or_skip!();
    let doubts = |trace: &str, counters: &str, flags: &str| {
        let stage = Stage::new();
        driver_tree::add_gpu(&stage.path("system"), 1, 110_000);
        driver_tree::put(
            &stage.path("system"),
            "sys/class/drm/renderD128/device/power_dpm_force_performance_level",
            "auto",
        );
        let mut command = att_launch(["replay"]);
        command
            .arg(shared.capture(trace).folder)
            .args(flags.split_whitespace())
            .env("ROCP_TOOL_LIBRARIES", &*LIBRARY);
        command.env("ROCP_ATT_OUTPUT", stage.root()).env("ROCP_ATT_PMC", counters);
        command
            .envs(trace.starts_with("gfx11").then(|| ("ATT_LAUNCH_SYSTEM_ROOT", stage.path("system"))))
            .succeeds();
        stage
            .journal()
            .problems
            .iter()
            .map(|problem| format!("{}: {problem}", problem.code))
            .collect::<String>()
    };
    let gated = doubts("gfx1100-syncwmma", "SQ_WAVES", "--fault zeros");
    assert!(
        gated.starts_with("counters_suspect: SQ_WAVES read only 0") && gated.contains("level=auto"),
        "{gated}"
    );
    assert_eq!(doubts("gfx1100-syncwmma", "SQ_WAVES", ""), "");
    assert!(doubts("gfx950-gemm64marked", "FETCH_SIZE", "--rocm-7-0").contains("about half"));
    assert_eq!(doubts("gfx950-gemm64marked", "FETCH_SIZE", "--fault zeros"), "");
}
