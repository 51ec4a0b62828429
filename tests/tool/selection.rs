//! Which launches are traced, and what the journal says of the others.

use std::os::unix::process::ExitStatusExt;

use att_capture::journal::Mode;
use att_capture::layout::process_folders;
use att_model::Origin;

use crate::support::Run;
use crate::tool::stage::{Settings, Stage, record, said, traced};

/// A round is the recorded kernel, then this one.
const TWO_KERNELS: &str = "--kernel _Z5scaleIfEvPT_i";

#[track_caller]
fn chosen(settings: Settings, flags: &str) -> Vec<(u64, u64)> {
    traced(&record(settings, flags).0)
}

#[test]
fn the_first_launch_of_each_kernel_but_the_runtimes_is_the_default() {
    let (journal, run) = record(&[], &format!("--runtime-kernels --launches 2 {TWO_KERNELS}"));
    let kernels: Vec<_> =
        journal.traces.iter().map(|trace| journal.dispatch_info(trace).kernel_title()).collect();
    assert_eq!(kernels, ["synthetic_gemm", "void scale<float>(float*, int)"]);
    assert!(journal.process.kernels.values().any(|kernel| !kernel.matched && kernel.launches > 0));
    assert_eq!((journal.header.origin, said(&run)), (Origin::Synthetic, vec![]));
    assert!(
        journal.process.end_ns.is_some()
            && journal.process.launches.iter().all(|launch| launch.duration_ns() > Some(0))
    );
}

#[test]
fn regexes_see_the_chosen_form_of_a_name() {
    for (settings, expected) in [
        (&[("kernel_regex", "<float>")][..], &[(1, 2)][..]),
        (&[("exclude_regex", "<float>")], &[(1, 1)]),
        (&[("kernel_regex", "^scale$")], &[]),
        (&[("kernel_regex", "^scale$"), ("truncate_kernels", "1")], &[(1, 2)]),
        (&[("kernel_regex", r"^_Z5.*\.kd$"), ("mangled_kernels", "1")], &[(1, 2)]),
    ] {
        assert_eq!(chosen(settings, TWO_KERNELS), expected, "{settings:?}");
    }
}

#[test]
fn launches_are_chosen_by_number_or_by_dispatch_id() {
    assert_eq!(
        chosen(&[("kernel_regex", "gemm"), ("dispatch", "2,6-7")], TWO_KERNELS),
        [(2, 3), (6, 11), (7, 13)]
    );
    assert_eq!(chosen(&[("dispatch_id", "4-5")], TWO_KERNELS), [(2, 4), (3, 5)]);
}

#[test]
fn only_the_chosen_gpus_get_a_buffer() {
    let gpus = |settings: Settings, variables: Settings| {
        let stage = Stage::new();
        stage.injected(settings, "--gpus 3").envs(variables.iter().copied()).succeeds();
        let journal = stage.journal();
        let traced: Vec<_> =
            journal.traces.iter().filter_map(|trace| journal.dispatch_info(trace).gpu.index).collect();
        assert_eq!(stage.configured().len(), traced.len());
        (traced, journal.problems.first().map(|problem| problem.code.clone()))
    };
    assert_eq!(gpus(&[("gpu_index", "0,2")], &[]), (vec![0, 2], None));
    assert_eq!(gpus(&[("gpu_name", "GFX942")], &[("HIP_VISIBLE_DEVICES", "1")]), (vec![1], None));
    assert_eq!(gpus(&[("consecutive_kernels", "1")], &[("ROCR_VISIBLE_DEVICES", "2")]), (vec![2], None));
    assert_eq!(gpus(&[("gpu_name", "gfx1100")], &[]), (vec![], Some("no_gpu_selected".into())));
}

#[test]
fn gpu_device_ordinal_hides_no_gpu_from_hip() {
    let stage = Stage::new();
    stage.injected(&[], "--gpus 3").env("GPU_DEVICE_ORDINAL", "1").succeeds();
    let journal = stage.journal();
    let gpus: Vec<_> = journal.traces.iter().map(|trace| journal.dispatch_info(trace).gpu.index).collect();
    assert_eq!(gpus, [Some(0), Some(1), Some(2)]);
}

#[test]
fn an_id_that_partitions_share_names_no_gpu() {
    let with_visible = |list: &str| {
        let stage = Stage::new();
        let mut command = stage.injected(&[("consecutive_kernels", "1")], "--gpus 3 --shared-gpu-id");
        let run = command.env("ROCR_VISIBLE_DEVICES", list).finish();
        (run, stage.journal())
    };
    let (run, journal) = with_visible("1,GPU-a770000000000000");
    let selected: Vec<_> =
        journal.process.gpus.iter().map(|gpu| journal.engine_masks.contains_key(&gpu.handle)).collect();
    assert_eq!(
        (run.status.code(), selected, traced(&journal)),
        (Some(0), vec![false, true, false], vec![(1, 1)])
    );

    // The application finds no GPU, as it would without the tool.
    let (run, journal) = with_visible("GPU-a770000000000000");
    assert_eq!((run.status.code(), &*journal.problems[0].code), (Some(1), "no_gpu_selected"));
    assert!(said(&run)[0].contains("GPUs 0, 1, 2 share the id GPU-a770000000000000"), "{run:?}");
}

#[test]
fn the_warm_up_is_neither_traced_nor_counted() {
    let [(number, dispatch_id)] = chosen(&[("after", "0.1")], "--launches 3 --interval 110")[..] else {
        panic!()
    };
    assert_eq!((number, dispatch_id), (1, 2));
    assert_eq!(chosen(&[("after", "3600")], ""), []);
}

#[test]
fn a_roctx_range_is_chosen_by_name_and_labels_the_trace() {
    let (journal, _) = record(
        &[("roctx_range", "step"), ("dispatch", "2-3")],
        "--range load=1-2 --range step=4-5 --range step=7",
    );
    assert_eq!(traced(&journal), [(2, 5), (3, 7)]);
    assert_eq!(journal.traces[0].label.as_deref(), Some("step"));
    assert!(
        journal.process.kernels.values().any(|kernel| (kernel.launches, kernel.counted_launches) == (8, 3))
    );
}

#[test]
fn launches_in_a_pause_are_not_counted() {
    assert_eq!(chosen(&[("dispatch", "2")], "--pause 2-5"), [(2, 6)]);
}

#[test]
fn the_limit_on_traces_says_when_it_bites() {
    let (journal, run) = record(&[("dispatch", "all")], "--launches 40");
    assert_eq!((traced(&journal).len(), journal.max_traces_hit), (32, Some(32)));
    assert!(matches!(said(&run)[..], [line] if line.contains("ROCP_ATT_MAX_TRACES")), "{run:?}");
    assert_eq!(record(&[("dispatch", "all"), ("max_traces", "8")], "").0.max_traces_hit, None);
}

#[test]
fn a_rank_that_is_left_out_runs_with_no_tool() {
    let stage = Stage::new();
    for rank in ["0", "1", "2"] {
        stage.injected(&[("ranks", "1")], "").envs([("PMI_RANK", rank), ("PMI_SIZE", "3")]).succeeds();
    }
    assert_eq!((stage.journal().process.rank, stage.configured().len()), (Some(1), 1));
}

#[test]
fn listing_saves_nothing_but_the_journal() {
    let stage = Stage::new();
    stage.injected(&[("list_only", "1")], TWO_KERNELS).succeeds();
    let journal = stage.journal();
    assert_eq!((journal.settings.unwrap().mode, journal.process.launches.len()), (Mode::List, 16));
    assert_eq!(
        (att_testkit::entries(&process_folders(&stage.root()).unwrap()[0]).len(), stage.configured().len()),
        (1, 0)
    );
}

#[test]
fn a_killed_run_still_tells_how_often_its_kernel_ran() {
    for ending in ["kill", "exit-now"] {
        let stage = Stage::new();
        let flags = format!("--launches 2 --interval 500 --crash {ending}");
        stage.injected(&[("dispatch", "9")], &flags).finish();
        let journal = stage.journal();
        assert_eq!(
            (journal.process.kernels.values().map(|kernel| kernel.launches).max(), journal.process.end_ns),
            (Some(2), None)
        );
    }
}

#[test]
fn an_early_launch_is_journalled_without_waiting_for_the_writers_timer() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/timerless_writer.c", &["-rdynamic"]);
    let run = stage.injected(&[("dispatch", "9")], "--").arg(program).finish();
    let counted = stage.journal().process.kernels.values().map(|kernel| kernel.launches).max();
    assert_eq!((run.status.signal(), counted), (Some(libc::SIGKILL), Some(3)));
}
