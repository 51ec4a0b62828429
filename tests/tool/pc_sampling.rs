//! PC sampling.

use std::collections::HashSet;

use crate::tool::counters::{assert_refused, collect};
use crate::tool::stage::{record, traced};

const ALLOWED: (&str, &str) = ("pc_sampling_beta_enabled", "true");
const HOST_TRAP: (&str, &str) = ("pc_sampling_method", "host_trap");

/// Ten samplings of five waves in each launch of the first kernel.
const EVERY_10_US: (&str, &str) = ("pc_sampling_interval", "10");

#[test]
fn a_host_trap_sample_leads_to_its_launch_and_to_saved_code() {
    let (journal, records) = collect(&[ALLOWED, HOST_TRAP, EVERY_10_US], "--launches 2");
    assert_eq!((records.samples().len(), records.launches().len(), journal.problems.len()), (100, 2, 0));
    for sample in records.samples() {
        let timed = records.launches()[sample.dispatch_id as usize - 1];
        assert!((timed.launch.start_ns.unwrap()..timed.launch.end_ns.unwrap()).contains(&sample.time_ns));
        assert_eq!((sample.correlation, sample.state, sample.exec_mask), (timed.correlation, None, u64::MAX));
        let (id, offset) = sample.pc.unwrap();
        let object = &journal.process.code_objects[&id];
        assert!(object.file.is_some() && offset < object.load_size);
    }
}

#[test]
fn a_stochastic_sample_is_read_at_either_size_and_invalid_ones_are_counted() {
    let states = ["a", "b"].map(|form| {
        let (journal, records) =
            collect(&[ALLOWED, ("pc_sampling_interval", "16384")], &format!("--callback-form {form}"));
        let invalid: u64 = records.invalid_samples().into_iter().sum();
        assert_eq!((records.samples().len(), invalid, journal.problems.len()), (412, 103, 0));
        records.samples().iter().map(|sample| (sample.pc, sample.state.unwrap())).collect::<Vec<_>>()
    });
    assert_eq!(states[0], states[1]);
    let waits_for_memory = |state: &att_model::service::SampleState| !state.issued && state.stall_reason == 3;
    assert!(states[0].iter().all(|(_, state)| state.memory_counters == Some(waits_for_memory(state).into())));
    assert!(states[0].iter().any(|(_, state)| waits_for_memory(state)));
    assert!(states[0].iter().any(|(_, state)| state.issued && state.instruction_type == 2));

    let (journal, _) = collect(&[ALLOWED, ("pc_sampling_interval", "2048")], "--launches 1");
    assert_eq!(journal.problems[0].code, "samples_invalid");
}

#[test]
fn the_filters_choose_the_samples() {
    let sampled = |filter, flags| {
        let (_, records) = collect(&[ALLOWED, HOST_TRAP, EVERY_10_US, filter], flags);
        records.samples().iter().map(|sample| sample.dispatch_id).collect::<HashSet<_>>()
    };
    assert_eq!(sampled(("kernel_regex", "other"), "--launches 2 --kernel other"), [2, 4].into());
    assert_eq!(sampled(("dispatch", "2"), "--launches 4 --pause 2"), [3].into());
    assert_eq!(sampled(("gpu_index", "1"), "--launches 2 --gpus 2"), [2, 4].into());
}

#[test]
fn it_runs_beside_a_thread_trace_and_never_unasked() {
    let (journal, records) = collect(&[ALLOWED, HOST_TRAP, ("thread_trace", "true")], "");
    assert_eq!((traced(&journal), records.samples().len()), (vec![(1, 1)], 10));
    assert!(collect(&[ALLOWED], "").1.0.is_empty());
    assert_eq!(traced(&record(&[ALLOWED], "").0), [(1, 1)]);
}

#[test]
fn a_gpu_that_another_process_samples_takes_only_that_setting() {
    let flags = "--sampled-elsewhere 10";
    assert_refused(&[ALLOWED, HOST_TRAP], flags, "service_unavailable", "--pc-sampling-interval 10");
    assert!(!collect(&[ALLOWED, HOST_TRAP, EVERY_10_US], flags).1.samples().is_empty());
}
