//! The device service: consecutive kernels and selected regions.

use att_capture::journal::Journal;
use serde_json::{Value, json};

use crate::support::Run;
use crate::tool::stage::{Settings, Stage, record, traced};

/// The replay runtime delivers a recording only if its kernel finished inside the trace.
#[track_caller]
fn windows(settings: Settings, flags: &str) -> Vec<(u64, u64)> {
    let (journal, _): (Journal, _) = record(settings, flags);
    assert!(journal.traces.iter().all(|trace| trace.engines[0].bytes > 1000), "{:#?}", journal.traces);
    traced(&journal)
}

/// The dispatch ids of the kernels that ran under a device trace.
fn seen_by_the_gpu(stage: &Stage) -> Vec<u64> {
    stage.logged("in_device_trace").iter().map(|entry| entry["dispatch_id"].as_u64().unwrap()).collect()
}

const THREE_SLOW_KERNELS: &str = "--kernel second --kernel third --kernel-time 20";

#[test]
fn a_trace_leaves_out_what_its_queue_still_held() {
    let stage = Stage::new();
    let settings = [("consecutive_kernels", "1"), ("kernel_regex", "third"), ("dispatch", "1,2")];
    stage.injected(&settings, &format!("{THREE_SLOW_KERNELS} --launches 2")).succeeds();
    assert_eq!(seen_by_the_gpu(&stage), [3, 6]);
}

#[test]
fn other_threads_do_not_overtake_a_launch_that_waits_for_its_queue() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/overtaking.c", &[]);
    let settings = [("consecutive_kernels", "2"), ("kernel_regex", "second")];
    stage.injected(&settings, "--kernel second --kernel-time 100 --").arg(program).succeeds();
    let mut seen = seen_by_the_gpu(&stage);
    seen.sort_unstable();
    assert_eq!(seen, [6, 7]);
}

#[test]
fn a_window_inside_a_graph_holds_that_graph_and_no_other() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/graphs.c", &[]);
    let settings = [("consecutive_kernels", "1"), ("dispatch_id", "5")];
    stage.injected(&settings, &format!("{THREE_SLOW_KERNELS} --")).arg(program).succeeds();
    assert_eq!((traced(&stage.journal()), seen_by_the_gpu(&stage)), (vec![(2, 5)], vec![4, 5, 6]));
}

#[test]
fn a_graphs_launches_share_an_id_even_where_the_sdk_would_give_each_its_own() {
    let graph_ids = |settings: Settings| {
        let stage = Stage::new();
        let program = stage.compile("tests/tool/programs/graphs.c", &[]);
        stage.injected(settings, "--kernel second --split-graph-ids --").arg(program).succeeds();
        stage.logged("graph").into_iter().map(|graph| graph["correlation_ids"].clone()).collect::<Value>()
    };
    assert_eq!(graph_ids(&[("consecutive_kernels", "1")]), json!([[1, 1], [2, 2], [3, 3]]));
    // A dispatch trace has no use for the ids, and traces no HIP call.
    assert_eq!(graph_ids(&[]), json!([[1, 2], [3, 4], [5, 6]]));
}

#[test]
fn a_window_needs_no_later_launch_to_end_it() {
    assert_eq!(windows(&[("consecutive_kernels", "3"), ("dispatch", "6")], "--crash exit-now"), [(6, 6)]);
}

#[test]
fn a_window_that_is_open_at_exit_is_kept() {
    assert_eq!(windows(&[("consecutive_kernels", "100"), ("dispatch", "6")], ""), [(6, 6)]);
    assert_eq!(windows(&[("consecutive_kernels", "100")], "--forks 1 --fork-when running"), [(1, 1)]);
}

#[test]
fn a_chosen_launch_extends_an_open_window_and_else_opens_the_next() {
    assert_eq!(
        windows(&[("consecutive_kernels", "2"), ("dispatch", "1,2,3,6,8")], ""),
        [(1, 1), (6, 6), (8, 8)]
    );
}

#[test]
fn a_window_gives_one_trace_for_each_gpu_that_it_reaches() {
    assert_eq!(windows(&[("consecutive_kernels", "2"), ("dispatch_id", "5")], "--gpus 3"), [(2, 5), (2, 6)]);
}

#[test]
fn each_region_gives_one_trace_even_one_that_begins_before_the_runtime() {
    let regions = ("selected_regions", "1");
    assert_eq!(windows(&[regions], "--resume 1-2 --resume 3 --resume 7-8"), [(1, 1), (3, 3), (4, 7)]);
    assert_eq!(windows(&[regions], ""), []);
}

#[test]
fn nested_regions_count_only_on_request() {
    let (regions, nested) = (("selected_regions", "1"), "--resume 2-7 --resume 3-4");
    let counted = |settings: Settings| {
        record(settings, nested).0.process.kernels.values().map(|kernel| kernel.counted_launches).max()
    };
    assert_eq!(
        (counted(&[regions]), counted(&[regions, ("selected_regions_ref_count", "1")])),
        (Some(3), Some(6))
    );
}

#[test]
fn the_limit_on_traces_covers_windows() {
    let (journal, _) = record(&[("consecutive_kernels", "1"), ("dispatch", "all"), ("max_traces", "3")], "");
    assert_eq!((traced(&journal).len(), journal.max_traces_hit), (3, Some(3)));
}
