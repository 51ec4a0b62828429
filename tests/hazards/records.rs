//! The same hazards with tracing on, whose buffers, threads and file are further things to trip over.

use super::{Hazard, Way, assert_unharmed};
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
fn a_limit_on_file_sizes_ends_the_records_and_not_the_application() {
    let hazard = traced("file_size_limit");
    let root = hazard.root(Way::Injected);
    let run = hazard.traced(Way::Injected, &root).succeeds();
    assert!(run.stderr.contains("records.bin") && run.stderr.contains("ulimit -f"), "{run:#?}");
    assert!((1..2000).contains(&Records::of_only_process(&root).calls_of("hipLaunchKernel").len()));
}
