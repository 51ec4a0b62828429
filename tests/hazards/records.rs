//! The same hazards with tracing on, whose buffers, threads and file are further things to trip over.

use super::{Hazard, Way, assert_unharmed};
use crate::machine::scene::Scene;
use crate::support::Run;
use crate::tool::records::Records;

fn traced(program: &str) -> Hazard {
    Hazard::new(program).options(&["--sys-trace"])
}

#[test]
fn the_application_is_unharmed_and_each_finished_launch_has_its_record() {
    for (program, launches) in [
        ("close_all", 2),
        ("exit_on_thread", 1),
        ("exit_while_launching", 4),
        ("fork_busy", 1),
        ("fork_after", 1),
    ] {
        let hazard = traced(program);
        let root = hazard.root(Way::Injected);
        assert_unharmed(
            Way::Injected,
            &hazard.traced(Way::Injected, &root).finish(),
            &hazard.alone().finish(),
        );
        let records = Records::of_only_process(&root);
        let counts = [records.launches().len(), records.calls_of("hipLaunchKernel").len()];
        assert!(counts.iter().all(|&count| count >= launches), "{program}: {counts:?}");
    }
}

#[test]
fn the_application_is_unharmed_by_counters_and_samples() {
    let services: [&[&str]; 3] = [
        &["--pmc=SQ_WAVES"],
        &["--device-counters=SQ_WAVES", "--device-counter-interval=1ms"],
        &["--pc-sampling-beta-enabled", "--pc-sampling-method=host_trap"],
    ];
    for options in services {
        for program in ["exit_while_launching", "fork_busy", "shut_down"] {
            let hazard = Hazard::new(program).options(options);
            let root = hazard.root(Way::Injected);
            assert_unharmed(
                Way::Injected,
                &hazard.traced(Way::Injected, &root).finish(),
                &hazard.alone().finish(),
            );
            let records = Records::of_only_process(&root);
            let count = records.counters().len() + records.device_counters().len() + records.samples().len();
            assert!(count > 0, "{program} {options:?}");
        }
    }
}

#[test]
fn a_launch_waits_while_an_sdk_that_has_counted_finalises() {
    let scene = Scene::new();
    let program = vec![scene.compile("hazards/programs/launch_in_teardown.c", &["-rdynamic"]).into()];
    let hazard = Hazard { scene, program, options: vec!["--pmc=SQ_WAVES"], replay_flags: &[] };
    let root = hazard.root(Way::Injected);
    hazard.traced(Way::Injected, &root).exits(3);
    assert_eq!(Records::of_only_process(&root).counters().len(), 1);
}

#[test]
fn a_limit_on_file_sizes_ends_the_records_and_not_the_application() {
    let hazard = traced("file_size_limit");
    let root = hazard.root(Way::Injected);
    let run = hazard.traced(Way::Injected, &root).succeeds();
    assert!(run.stderr.contains("records.bin") && run.stderr.contains("ulimit -f"), "{run:#?}");
    assert!((1..2000).contains(&Records::of_only_process(&root).calls_of("hipLaunchKernel").len()));
}
