//! The tracing services, from the SDK's callbacks and buffers to the file of records.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use att_capture::Options;
use att_capture::journal::{Journal, Mode};
use att_capture::layout::{RECORDS, process_folders};
use att_model::service::ServiceRecord;
use att_model::{Origin, Property};

use crate::support::Run;
use crate::tool::records::Records;
use crate::tool::stage::{LIBRARY, Settings, Stage, said, traced};

const KERNELS: (&str, &str) = ("kernel_trace", "1");
const HIP: (&str, &str) = ("hip_runtime_trace", "1");

#[track_caller]
fn trace(settings: Settings, flags: &str) -> (Journal, Records) {
    let stage = Stage::new();
    let run = stage.injected(settings, flags).succeeds();
    assert_eq!(said(&run), [""; 0]);
    (stage.journal(), Records::of_only_process(&stage.root()))
}

#[track_caller]
fn trace_program(settings: Settings, source: &str) -> Records {
    let stage = Stage::new();
    stage.injected(settings, "--").arg(stage.compile(source, &[])).succeeds();
    Records::of_only_process(&stage.root())
}

fn dispatch_ids(records: &Records) -> Vec<u64> {
    records.launches().iter().map(|timed| timed.launch.dispatch_id).collect()
}

#[test]
fn a_kernel_trace_has_every_launch_as_the_journal_has_it_and_no_thread_trace() {
    let (journal, records) = trace(&[KERNELS], "--runtime-kernels --gpus 2");
    let launches: Vec<_> = records.launches().iter().map(|timed| timed.launch).collect();
    assert_eq!((launches.len(), records.0.len()), (48, 48));
    assert_eq!(launches, journal.process.launches);
    assert!(records.launches().iter().all(|timed| timed.stream == Some(timed.launch.shape.queue)));
    assert!(journal.traces.is_empty() && journal.process.code_objects.values().all(|it| it.file.is_none()));
    assert_eq!(
        (journal.settings.unwrap().mode, journal.header.records_origin),
        (Mode::List, Origin::Synthetic)
    );
}

#[test]
fn a_service_that_is_off_leaves_no_file_and_watches_nothing() {
    let stage = Stage::new();
    stage.injected(&[("sys_trace", "false")], "").succeeds();
    assert_eq!(traced(&stage.journal()), [(1, 1)]);
    assert!(!process_folders(&stage.root()).unwrap()[0].join(RECORDS).exists());

    let (journal, records) = trace(&[HIP], "");
    assert!(journal.process.launches.is_empty() && journal.process.kernels.is_empty());
    assert!(records.calls().iter().all(|call| call.domain == "HIP_RUNTIME_API_EXT"));
    assert_eq!(records.calls().len(), records.0.len());
}

#[test]
fn the_journal_describes_every_agent() {
    let (journal, _) = trace(&[KERNELS], "");
    let [cpu, gpu] = &journal.process.agents[..] else { panic!("{journal:#?}") };
    assert_eq!([&cpu.values["type"], &gpu.values["type"]], [&Property::Number(1), &Property::Number(2)]);
    let listed = &journal.process.gpus[0];
    assert_eq!(gpu.handle, listed.handle);
    assert_eq!(gpu.values["name"], Property::Text(listed.gfx_target.clone().unwrap()));
    assert_eq!(gpu.values["cu_count"], Property::Number(listed.compute_units.unwrap().into()));
}

#[test]
fn the_sets_take_each_kind_and_a_switch_takes_one_out() {
    let kinds = |settings: Settings| {
        let kind = |record: &ServiceRecord<'static>| match record {
            ServiceRecord::Call(call) => call.domain,
            ServiceRecord::Launch(_) => "launch",
            ServiceRecord::Copy(copy) => copy.direction,
            ServiceRecord::Allocation(allocation) => allocation.operation,
            ServiceRecord::Scratch(scratch) => scratch.operation,
            other => panic!("{other:?}"),
        };
        trace(settings, "--range step=1").1.0.iter().map(kind).collect::<BTreeSet<_>>()
    };
    let runtime = "HIP_RUNTIME_API_EXT KFD_EVENT_DROPPED_EVENTS KFD_EVENT_UNMAP_FROM_GPU KFD_PAGE_FAULT \
                   KFD_PAGE_MIGRATE KFD_QUEUE MARKER_CORE_RANGE_API MEMORY_ALLOCATION_ALLOCATE \
                   MEMORY_ALLOCATION_FREE MEMORY_COPY_HOST_TO_DEVICE OMPT RCCL_API ROCDECODE_API_EXT ROCJPEG_API \
                   SCRATCH_MEMORY_ALLOC launch";
    let mut expected: BTreeSet<_> = runtime.split(' ').collect();
    assert_eq!(kinds(&[("runtime_trace", "1")]), expected);
    expected.insert("HIP_COMPILER_API_EXT");
    assert_eq!(kinds(&[("sys_trace", "1"), ("hsa_trace", "no")]), expected);
    expected.extend(["HSA_CORE_API", "HSA_AMD_EXT_API", "HSA_IMAGE_EXT_API", "HSA_FINALIZE_EXT_API"]);
    assert_eq!(kinds(&[("sys_trace", "1")]), expected);
}

#[test]
fn openmps_categories_choose_its_events() {
    let events = |categories| {
        let (_, records) = trace(&[("ompt_trace", categories)], "");
        records.calls().iter().map(|call| call.function).collect::<Vec<_>>().join(" ")
    };
    let expected = ["omp_thread_begin omp_task_create", "omp_task_create", ""];
    assert_eq!(["true", "task,sync", "mutex"].map(events), expected);
}

#[test]
fn without_access_to_the_driver_only_its_events_are_left_out() {
    let (journal, records) = trace(&[("sys_trace", "1")], "--nameless-gpus");
    assert_eq!((journal.problems.len(), records.launches().len()), (0, 8));

    let stage = Stage::new();
    stage.injected(&[KERNELS, ("kfd_trace", "1")], "--nameless-gpus").succeeds();
    let [problem] = &stage.journal().problems[..] else { panic!("{:#?}", stage.journal()) };
    assert!(problem.message.contains("the driver's events are not recorded"), "{problem}");
}

#[test]
fn work_is_joined_to_its_call_and_stream_and_a_call_to_its_arguments() {
    let (journal, records) = trace(&[("sys_trace", "1")], "");
    let launch_calls = records.calls_of("hipLaunchKernel");
    assert_eq!(launch_calls.len(), 8);
    for (timed, call) in records.launches().iter().zip(&launch_calls) {
        assert_eq!(
            (timed.correlation, timed.launch.shape.thread),
            (Some(call.correlation), Some(call.thread))
        );
        assert!(call.start_ns <= call.end_ns && Some(call.start_ns) <= timed.launch.start_ns);
    }
    let (hip, hsa) =
        (records.calls_of("hipMemcpyAsync")[0], records.calls_of("hsa_amd_memory_async_copy")[0]);
    assert_eq!((hip.parent, hsa.parent), (None, Some(hip.correlation)));
    let size = &hip.arguments[2];
    assert_eq!(
        (hip.arguments.len(), size.type_name, size.name, size.value),
        (4, "unsigned long", "sizeBytes", "1048576")
    );

    let [cpu, gpu] = [0, 1].map(|position| Some(journal.process.agents[position].handle));
    let mut owners = Vec::new();
    for record in &records.0 {
        match record {
            ServiceRecord::Copy(copy) => {
                assert_eq!((copy.source, copy.destination, copy.bytes), (cpu, gpu, Some(1 << 20)));
                assert_eq!((copy.correlation, copy.stream), (Some(hsa.correlation), Some(1)));
                assert_eq!(format!("{:#x}", copy.destination_address.unwrap()), hip.arguments[0].value);
            }
            ServiceRecord::Allocation(it) => owners.push((it.agent, it.bytes, it.stream)),
            _ => {}
        }
    }
    assert_eq!(owners, [(gpu, 1 << 20, None), (None, 0, None)]);
    let migration = records.calls_of("ROCPROFILER_KFD_PAGE_MIGRATE_PREFETCH")[0];
    let values: Vec<_> = migration.arguments.iter().map(|argument| argument.value).collect();
    assert_eq!(values, ["0x7f0000000000", "0x7f0000100000", "0", "1", "1", "unknown", "0"]);
}

#[test]
fn a_text_argument_is_never_read_after_its_call() {
    let (_, records) = trace(&[HIP], "");
    let arguments = &records.calls_of("hipModuleGetFunction")[0].arguments;
    let shown: Vec<_> = arguments.iter().map(|it| [it.type_name, it.name, it.value]).collect();
    assert_eq!(shown, [["void*", "module", "(null)"], ["char const*", "kname", "0x550000000000"]]);
}

#[test]
fn a_record_is_read_no_further_than_its_size() {
    for (flags, bytes) in [("", Some(1 << 20)), ("--rocm-7-0", None)] {
        let (_, records) = trace(&[("scratch_memory_trace", "1")], flags);
        assert!(matches!(&records.0[..], [ServiceRecord::Scratch(it)] if it.bytes == bytes), "{records:?}");
    }
}

#[test]
fn ranges_keep_their_text_and_name_the_kernels_inside_them() {
    let settings = [KERNELS, ("marker_trace", "1"), ("kernel_rename", "1")];
    let records = trace_program(&settings, "tests/tool/programs/ranges.c");
    let names: Vec<_> = records.launches().iter().map(|timed| timed.renamed).collect();
    assert_eq!(names, [None, Some("inner"), Some("inner"), Some("outer"), None]);
    let markers = records.calls();
    let texts: Vec<_> = markers.iter().map(|call| (call.function, call.message.unwrap())).collect();
    let (pushed, started) = ("roctxThreadRangeA", "roctxProcessRangeA");
    assert_eq!(
        texts,
        [(pushed, ""), (pushed, "inner"), ("roctxMarkA", "a mark"), (started, "started"), (pushed, "outer")]
    );
    let (inner, mark, outer) = (markers[1], markers[2], markers[4]);
    assert_eq!((inner.parent, mark.start_ns), (Some(outer.correlation), mark.end_ns));
    assert!(
        outer.start_ns <= inner.start_ns && inner.start_ns < inner.end_ns && inner.end_ns <= outer.end_ns
    );

    let renamed_only = trace_program(&[KERNELS, ("kernel_rename", "1")], "tests/tool/programs/ranges.c");
    assert_eq!((renamed_only.calls().len(), renamed_only.launches()[1].renamed), (0, Some("inner")));
    let for_kokkos = trace_program(&[KERNELS, ("kokkos_trace", "1")], "tests/tool/programs/ranges.c");
    assert_eq!(for_kokkos.launches()[1].renamed, Some("inner"));
    let counted =
        trace_program(&[("pmc", "SQ_WAVES"), ("kernel_rename", "1")], "tests/tool/programs/ranges.c");
    assert_eq!(Vec::from_iter(counted.counters().iter().map(|it| it.renamed.as_deref())), names);
}

#[test]
fn the_filters_choose_the_records_unless_they_choose_thread_traces() {
    let kept = |filter: Settings, flags| dispatch_ids(&trace(&[&[KERNELS], filter].concat(), flags).1);
    let (other, third) = (("kernel_regex", "other"), ("dispatch", "3"));
    assert_eq!(kept(&[other, ("dispatch", "2-3")], "--kernel other"), [4, 6]);
    assert_eq!(kept(&[("exclude_regex", "gemm")], "--runtime-kernels --launches 1"), [1, 2]);
    assert_eq!(kept(&[("roctx_range", "step")], "--range step=4-5"), [4, 5]);
    assert_eq!(kept(&[("gpu_index", "1")], "--gpus 2 --launches 2"), [2, 4]);

    let (journal, records) = trace(&[KERNELS, ("thread_trace", "1"), other, third], "--kernel other");
    assert_eq!((traced(&journal), records.launches().len()), (vec![(3, 6)], 16));

    let (journal, records) = trace(&[("memory_copy_trace", "1"), ("gpu_index", "1")], "--gpus 2");
    let second = Some(journal.process.gpus[1].handle);
    assert!(matches!(&records.0[..], [ServiceRecord::Copy(it)] if it.destination == second), "{records:?}");
}

#[test]
fn nothing_is_recorded_in_a_pause_or_outside_the_regions() {
    let (_, records) = trace(&[KERNELS, HIP, ("marker_trace", "1")], "--pause 2-7 --range hidden=3");
    assert_eq!((dispatch_ids(&records), records.calls_of("hipLaunchKernel").len()), (vec![1, 8], 2));
    let markers = records.calls().into_iter().filter(|call| call.domain.starts_with("MARKER"));
    assert_eq!(
        markers.map(|call| call.function).collect::<Vec<_>>(),
        ["roctxProfilerPause", "roctxProfilerResume"]
    );

    let (journal, records) = trace(&[KERNELS, HIP, ("selected_regions", "1")], "--resume 3-4");
    assert_eq!((dispatch_ids(&records), records.calls_of("hipLaunchKernel").len()), (vec![3, 4], 2));
    assert!(journal.traces.is_empty());
}

#[test]
fn only_the_collection_periods_are_recorded_whatever_the_application_says() {
    let in_hours = |period, flags| {
        let (_, records) =
            trace(&[KERNELS, HIP, ("collection_period", period), ("collection_period_unit", "hour")], flags);
        (records.launches().len(), records.calls_of("hipLaunchKernel").len())
    };
    assert_eq!([in_hours("0:1:1", "--pause 2-3"), in_hours("1:1:1", "--resume 2-3")], [(8, 8), (0, 0)]);
}

#[test]
fn a_period_opens_while_a_server_runs_and_a_kill_keeps_what_was_recorded() {
    let stage = Stage::new();
    let mut server =
        stage.injected(&[KERNELS, HIP, ("collection_period", "0.1:3600:1")], "--forever").spawn().unwrap();
    let is_on_disk = || {
        let records = if stage.root().exists() { Records::of_processes(&stage.root()) } else { Vec::new() };
        records.iter().any(|records| !records.launches().is_empty() && !records.calls().is_empty())
    };
    let start = Instant::now();
    while !is_on_disk() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(is_on_disk());
    let (journal, records) = (stage.journal(), Records::of_only_process(&stage.root()));
    assert!(!journal.finalised && records.calls()[0].start_ns >= journal.header.started_ns + 100_000_000);
}

#[test]
fn no_record_of_many_threads_is_lost_or_doubled() {
    let (_, records) = trace(&[KERNELS, HIP], "--threads 4 --launches 500");
    let calls: BTreeSet<_> =
        records.calls_of("hipLaunchKernel").iter().map(|call| Some(call.correlation)).collect();
    assert_eq!((records.launches().len(), records.calls_of("hipLaunchKernel").len()), (2000, 2000));
    assert_eq!(records.launches().iter().map(|timed| timed.correlation).collect::<BTreeSet<_>>(), calls);
}

#[test]
fn each_forked_process_has_its_own_records_alone() {
    for (moment, processes) in [("initialized", 3), ("running", 1)] {
        let stage = Stage::new();
        stage.injected(&[KERNELS, HIP], &format!("--forks 2 --fork-when {moment}")).succeeds();
        let counts =
            |records: &Records| (records.launches().len(), records.calls_of("hipLaunchKernel").len());
        let all: Vec<_> = Records::of_processes(&stage.root()).iter().map(counts).collect();
        assert_eq!(all, vec![(8, 8); processes], "{moment}");
    }
}

#[test]
fn each_attach_gets_the_records_of_its_rounds() {
    let stage = Stage::new();
    let mut command = stage.replay("--attach-during 2 --attach-during 5-7 --attach");
    command.arg(&*LIBRARY).env("ROCP_TOOL_ATTACH", "1");
    for variable in ["OUTPUT=root", "KERNEL_TRACE=1", "HIP_TRACE=1"] {
        command.arg(format!("--attach-env=ROCP_ATT_{variable}"));
    }
    command.succeeds();
    let counts = |records: &Records| (records.launches().len(), records.calls_of("hipLaunchKernel").len());
    assert_eq!(Records::of_processes(&stage.root()).iter().map(counts).collect::<Vec<_>>(), [(1, 1), (3, 3)]);
}

#[test]
fn a_harness_records_a_region_and_has_it_on_disk_after_waiting() {
    let stage = Stage::new();
    let program = stage.compile("tests/tool/programs/traced_harness.c", &["-latt_launch"]);
    stage.replay("--").arg(program).succeeds();
    let records = Records::of_only_process(&stage.root());
    assert_eq!((dispatch_ids(&records), records.calls_of("hipLaunchKernel").len()), (vec![2, 3], 2));
}

#[test]
fn a_rust_harness_has_the_record_of_every_launch_after_waiting() {
    const TEST: &str = "tool::tracing::a_rust_harness_has_the_record_of_every_launch_after_waiting";
    if std::env::var_os(att_replay_plan::LIBRARY_VARIABLE).is_none() {
        // The SDK starts a tool only once, so the harness is this test in a process of its own.
        let (stage, own_path) = (Stage::new(), std::env::current_exe().unwrap());
        stage.replay("--kernel-time 20 --").arg(own_path).args(["--exact", TEST]).succeeds();
        return assert_eq!(Records::of_only_process(&stage.root()).launches().len(), 3);
    }
    // SAFETY: the runtime is preloaded, and `att_replay.h` gives this signature.
    let launch: extern "C" fn(u32, u32) -> i32 =
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"att_replay_launch".as_ptr())) };
    let options = Options { output: Some("root".into()), runtime_trace: true, ..Options::default() };
    att_session::configure(options).unwrap();
    assert_eq!([launch(0, 0), launch(0, 0), launch(0, 0)], [0; 3]);
    att_session::wait(None, Duration::from_secs(60)).unwrap();
    let records = Records::of_only_process("root".as_ref());
    assert_eq!((dispatch_ids(&records), records.calls_of("hipLaunchKernel").len()), (vec![1, 2, 3], 3));
}

#[test]
fn a_range_does_not_join_the_launches_of_a_window_into_one_batch() {
    let settings =
        [("thread_trace", "1"), ("marker_trace", "1"), ("consecutive_kernels", "1"), ("dispatch", "2")];
    let stage = Stage::new();
    stage.injected(&settings, "--kernel other --range step=1-8 --kernel-time 2 --launches 2").succeeds();
    assert_eq!(traced(&stage.journal()), [(2, 3), (2, 4)]);
}
