//! Hazards in the life of the traced process.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use att_capture::journal::Journal;
use att_capture::layout::process_folders;

use super::{BOTH_WAYS, Hazard, Way, bundles, raw_traces};
use crate::machine::scene::{files_under, name_of};

fn journal(hazard: &Hazard, way: Way) -> Journal {
    Journal::read_without_launches(&process_folders(&hazard.root(way)).unwrap()[0]).unwrap()
}

#[test]
fn exit_from_another_thread() {
    assert_eq!(Hazard::new("exit_on_thread").survives(&BOTH_WAYS, 2).status.code(), Some(3));
}

#[test]
fn exit_while_another_thread_launches() {
    for options in [&["--dispatch=1"][..], &["--dispatch=all"], &["--consecutive-kernels=1000"]] {
        let hazard = Hazard { replay_flags: &["--kernel-time=20"], ..Hazard::new("exit_while_launching") };
        let hazard = hazard.options(options);
        assert_eq!(hazard.survives(&[Way::Launcher], 1).status.code(), Some(3));
        let journal = journal(&hazard, Way::Launcher);
        assert!(journal.traces.iter().all(|trace| trace.is_complete()), "{options:?}: {journal:#?}");
    }
}

#[test]
fn a_launch_from_an_exit_handler() {
    Hazard::new("exit_handler_launches").survives(&[Way::Launcher], 2);
}

#[test]
fn shutting_the_runtime_down_before_a_trace_is_read() {
    Hazard { replay_flags: &["--delivery-delay=300"], ..Hazard::new("shut_down") }.survives(&BOTH_WAYS, 1);
}

#[test]
fn exit_without_handlers() {
    assert_eq!(Hazard::new("exit_now").survives(&BOTH_WAYS, 1).status.code(), Some(4));
}

#[test]
fn exit_handlers_that_end_the_runtime_before_a_trace_is_read() {
    let hazard = Hazard { replay_flags: &["--delivery-delay=300"], ..Hazard::new("exit_torn_down") };
    // The process can end before the runtime has logged the delivery, so the bundle is the witness.
    assert_eq!(hazard.survives(&[Way::Launcher], 0).status.code(), Some(6));
    assert_eq!(bundles(&hazard.root(Way::Launcher)).len(), 1);
}

#[test]
fn abort() {
    assert_eq!(Hazard::new("abort").survives(&BOTH_WAYS, 1).status.signal(), Some(libc::SIGABRT));
}

#[test]
fn segfault() {
    assert_eq!(Hazard::new("segfault").survives(&BOTH_WAYS, 1).status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn sigint_sigterm_and_sigkill() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        let hazard = Hazard::new("signal").argument(signal.to_string()).options(&[]);
        assert_eq!(hazard.survives(&BOTH_WAYS, 1).status.signal(), Some(signal));
    }
}

#[test]
fn fork_before_start_up() {
    assert_eq!(Hazard::new("fork_before").survives(&BOTH_WAYS, 2).stdout, "child status 0\n");
}

#[test]
fn fork_once_the_tool_is_initialised() {
    assert_eq!(Hazard::new("fork_initialized").survives(&BOTH_WAYS, 2).stdout, "child status 0\n");
}

#[test]
fn fork_after_start_up() {
    assert_eq!(Hazard::new("fork_after").survives(&BOTH_WAYS, 2).stdout, "child status 1280\n");
}

#[test]
fn fork_and_exit_with_a_device_trace_open() {
    // The window goes on after the fork, in a second trace.
    let alone = Hazard::new("fork_in_window").options(&["--consecutive-kernels=5"]).survives(&BOTH_WAYS, 2);
    assert_eq!(alone.stdout, "the oldest exit handler ran\nchild status 1280\nthe oldest exit handler ran\n");
}

#[test]
fn a_fork_waits_for_the_kernels_in_flight() {
    let hazard = Hazard { replay_flags: &["--kernel-time=100"], ..Hazard::new("fork_and_vanish") };
    // The process can end before the runtime has logged the delivery, so the bundle is the witness.
    hazard.survives(&[Way::Launcher], 0);
    assert_eq!(bundles(&hazard.root(Way::Launcher)).len(), 1);
}

#[test]
fn fork_and_exit_with_a_kernel_that_outlasts_the_forks_wait() {
    for options in [["--dispatch=1"], ["--consecutive-kernels=5"]] {
        let hazard = Hazard { replay_flags: &["--kernel-time=2000"], ..Hazard::new("fork_busy") };
        let alone = hazard.options(&options).survives(&[Way::Launcher], 1);
        assert!(alone.stdout.ends_with("still in the buffer\nchild status 1280\n"), "{alone:?}");
    }
}

#[test]
fn exec() {
    let hazard = Hazard::new("exec");
    hazard.survives(&BOTH_WAYS, 1);
    // The two images can draw the same agent handle, so the log alone cannot count them.
    assert_eq!(BOTH_WAYS.map(|way| raw_traces(&hazard.root(way)).len()), [2, 2]);
}

#[test]
fn start_up_under_dlopen() {
    let hazard = Hazard::new("dlopen");
    let library = hazard.scene.compile("hazards/programs/dlopen.c", &["-shared", "-DLIBRARY"]);
    hazard.argument(library).survives(&BOTH_WAYS, 2);
}

#[test]
fn a_code_object_unloaded_between_two_shader_callbacks() {
    let hazard = Hazard::new("unload_between").options(&["--shader-engine-mask=0x3"]);
    let first = &raw_traces(&hazard.scene.capture)[0];
    fs::copy(first, first.with_file_name(name_of(first).replace("engine_0", "engine_1"))).unwrap();
    hazard.survives(&[Way::Launcher], 1);
    assert_eq!(hazard.scene.log("delivered").len(), 2);
}

#[test]
fn sixteen_threads_launching_at_once() {
    let hazard = Hazard::new("threads").options(&["--dispatch=1,2,1600,3200,3201"]);
    hazard.survives(&[Way::Launcher], 4);
    let mut numbers: Vec<_> =
        journal(&hazard, Way::Launcher).traces.iter().map(|it| it.launch.number).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 1600, 3200].map(Some));
}

#[test]
fn ten_thousand_code_objects() {
    let hazard = Hazard::new("many_objects").options(&[]);
    hazard.survives(&[Way::Injected], 1);
    let saved = files_under(&hazard.root(Way::Injected))
        .iter()
        .filter(|file| name_of(file).ends_with(".out"))
        .count();
    assert_eq!((journal(&hazard, Way::Injected).process.code_objects.len(), saved), (10_000, 10_000));
}

#[test]
fn a_million_launches() {
    let hazard = Hazard::new("million_launches").options(&["--dispatch=1000000"]);
    let run = hazard.loses_nothing(Way::Injected, 1);
    assert_eq!((run.status.code(), &*run.stdout), (Some(0), "grew by less than 32 MiB\n"));
    assert_eq!(hazard.scene.log("delivered")[0].1["dispatch_id"], 1_000_000);
}

#[test]
fn every_descriptor_closed_and_used_again() {
    assert_eq!(Hazard::new("close_all").survives(&[Way::Launcher], 2).stdout, "0 ".repeat(16));
}
