//! The table of options.

use std::ffi::OsStr;
use std::time::Duration;

use super::text::*;
use super::{Definition, Field, Group, Shape};
use crate::options::counting::{parse_names, parse_sets};
use crate::options::periods::parse_periods;
use crate::options::values::parse_counters;
use crate::options::{
    AgentIndex, Counter, DecodeMode, DecoderChoice, Layout, LogLevel, OmptCategories, Options, OutputFormat,
    OwnLaunches, Period, SamplingMethod, SamplingUnit, SpmUnit, SummaryUnit, TimeUnit, format_size,
    parse_duration, parse_size,
};

/// Stands between regexes, as in rocprofv3's variable, since any single character may be part of one.
const GROUP_SEPARATOR: &str = "##@@##";

/// Builds the table. A row names a field of [`Options`], and how its text is read and written.
macro_rules! table {
    ($($key:ident $(as $flag:literal)? $(-$short:literal)? [$($alias:literal),*] $group:ident $shape:expr,
       $help:literal, $read:expr, $write:expr;)*) => {
        &[$(Definition {
            key: stringify!($key),
            own_flag: table!(@optional $($flag)?),
            short: table!(@optional $($short)?),
            aliases: &[$($alias),*],
            group: Group::$group,
            shape: { use Shape::*; $shape },
            help: $help,
            field: Field {
                get: |options| ($write)(&options.$key),
                set: |options, value| {
                    let read: fn(&OsStr) -> Result<_, String> = $read;
                    read(value).map(|value| options.$key = value)
                },
                reset: |options| options.$key = Options::default().$key,
            },
        }),*]
    };
    (@optional) => { None };
    (@optional $value:literal) => { Some($value) };
}

/// Every option, in the order of the manual.
pub static DEFINITIONS: &[Definition] = table! {
    output -'d' ["output-directory"] Output Path("DIR"),
        "The capture root, which must be absent or empty; takes %pid%-style keys. Without it, a new folder",
        some_pattern, shown_path;
    name -'o' ["output-file"] Output Value("LABEL"),
        "The prefix of the raw files; takes %pid%-style keys. Without it, the process id",
        some_text, shown_if_set;
    layout [] Output Choice(Layout::WORDS),
        "Where the launcher puts the files. A service flag, -d, -o or -i without --output means rocprofv3: its places, in any folder",
        |value| text(value)?.parse(), shown;
    kernel_regex ["kernel-include-regex"] Selection Value("RE"),
        "Trace kernels whose name holds a match. Without it, all but the runtime's __amd_rocclr_*",
        regex, shown_if_set;
    exclude_regex ["kernel-exclude-regex"] Selection Value("RE"),
        "Never trace kernels whose name holds a match",
        regex, shown_if_set;
    mangled_kernels -'M' [] Selection Switch,
        "Match the regexes against the mangled symbol, which ends in .kd",
        switch, shown;
    truncate_kernels -'T' [] Selection Switch,
        "Match the regexes against the bare name, without namespaces, templates or parameters",
        switch, shown;
    dispatch as "launch" ["kernel-iteration-range"] Selection List("N", ","),
        "Which launches of each kernel to trace, from 1: 6, 1,3,5-8, 100- or all. Without it, the first. Also spelt --dispatch",
        ranges_from_one, shown_if_set;
    dispatch_id [] Selection List("ID", ","),
        "Trace these process-wide dispatch ids, which count the launches of all kernels from 1",
        ranges_from_one, shown_if_set;
    launch_of [] Selection List("SYMBOL@N", ";"),
        "Trace only these kernels, by mangled symbol, and of each its own launches: gemm@6 copy@2-3",
        |value| text(value)?.split(';').map(str::parse).collect(),
        |all: &[OwnLaunches]| all.iter().map(shown).collect::<Vec<_>>().join(OsStr::new(";"));
    gpu_index ["att-gpu-index"] Selection List("N", ","),
        "Trace only these GPUs, counted from 0 among all the machine's, hidden ones too",
        ranges, shown_if_set;
    gpu_name [] Selection Value("TEXT"),
        "Trace only GPUs whose chip or product name holds this text, such as gfx942 or MI300",
        some_text, shown_if_set;
    after [] Selection Value("SECONDS"),
        "Let the application warm up: start counting launches this long after its first",
        |value| parse_duration(text(value)?).map(Some),
        |time: &Option<Duration>| shown_if_set(&time.map(|time| time.as_secs_f64()));
    roctx_range [] Selection Value("NAME"),
        "Count and trace only launches inside ROCTx ranges of this name",
        some_text, shown_if_set;
    max_traces [] Selection Value("N"),
        "The most traces that one process takes; 0 lifts the limit. Without it 32, but no limit for launches that you list, or in rocprofv3's layout",
        |value| number(value, 0..=u64::MAX, "it must be 0 (no limit) or more").map(Some), shown_if_set;
    ranks ["profile-mpi-ranks"] Selection List("RANK", ","),
        "Trace only these MPI, Slurm or torchrun ranks, such as 0-3,8",
        ranges, shown_if_set;
    rank_variable ["mpi-world-rank-variable"] Selection Value("NAME"),
        "The variable that holds a process's rank, for other job launchers",
        some_text, shown_if_set;
    size_variable ["mpi-world-size-variable"] Selection Value("NAME"),
        "The variable that holds the number of ranks",
        some_text, shown_if_set;
    consecutive_kernels ["att-consecutive-kernels"] Selection Value("N"),
        "Take one trace of N kernels in a row, starting at each chosen launch",
        |value| number(value, 0..=u64::MAX, "it must be 0 (off) to 4294967295"), shown;
    selected_regions [] Selection Switch,
        "Take one trace from each roctxProfilerResume to the next roctxProfilerPause",
        switch, shown;
    selected_regions_ref_count [] Selection Switch,
        "Of nested resume and pause calls, only the outermost act",
        switch, shown;
    on_trigger [] Selection Switch,
        "Trace nothing until att-launch trigger asks",
        switch, shown;
    collection_period -'P' [] Selection List("DELAY:DURATION:REPEAT", ","),
        "Wait for DELAY and then record for DURATION, REPEAT times or for ever if that is 0. ROCTx pauses are then ignored",
        |value| parse_periods(text(value)?),
        |periods: &[Period]| periods.iter().map(shown).collect::<Vec<_>>().join(OsStr::new(","));
    collection_period_unit [] Selection Choice(TimeUnit::WORDS),
        "The unit of those times",
        |value| text(value)?.parse(), shown;
    thread_trace ["att", "advanced-thread-trace"] Hardware Switch,
        "Take thread traces. They are on unless another service is asked for",
        some_switch, shown_if_set;
    target_cu ["att-target-cu"] Hardware Value("N"),
        "The CU (gfx9) or WGP (gfx10 and later) of each shader engine that yields instructions, 0 to 15",
        |value| number(value, 0..=15, "it must be 0 to 15"), shown;
    shader_engine_mask ["att-shader-engine-mask"] Hardware Value("MASK"),
        "The shader engines to trace, one bit each",
        |value| number(value, 1..=0xFFFF_FFFF, "it must be 0x1 to 0xFFFFFFFF"), shown_in_hex;
    simd_select ["att-simd-select"] Hardware Value("MASK"),
        "On gfx9 a mask of SIMDs; later the index of one SIMD, where 0xF means 3",
        |value| number(value, 0..=0xF, "it must be 0x0 to 0xF"), shown_in_hex;
    buffer_size ["att-buffer-size"] Hardware Value("SIZE"),
        "GPU memory for the trace, shared by the shader engines: bytes, or K, M or G",
        |value| parse_size(text(value)?), |bytes: &u64| format_size(*bytes).into();
    counters ["att-perfcounters"] Hardware List("NAME[:MASK]", ","),
        "Sample up to 8 SQ_* counters into the trace, each with an optional SIMD mask (gfx9)",
        |value| parse_counters(text(value)?),
        |counters: &[Counter]| counters.iter().map(shown).collect::<Vec<_>>().join(OsStr::new(","));
    counter_period ["att-perfcounter-ctrl"] Hardware Value("N"),
        "The counters' sampling period, 1 to 32; one that is too short loses data",
        |value| number(value, 0..=32, "it must be 1 to 32, or 0 for off"), shown;
    counters_target_only ["att-perfcounter-target-only"] Hardware Switch,
        "Sample counters on the target CU only, which allows a shorter period",
        switch, shown;
    activity ["att-activity"] Hardware Value("N"),
        "Sample the counters of the viewer's summary with period N; 8 suits most kernels (gfx9)",
        activity, shown;
    occupancy_only ["att-no-detail"] Hardware Switch,
        "Trace only the starts and ends of waves, no instructions",
        switch, shown;
    serialize_all ["att-serialize-all"] Hardware Switch,
        "Serialise untraced kernels too, which keeps other queues' waves out of the trace",
        switch, shown;
    sys_trace -'s' [] Tracing Switch,
        "Record all that the switches below offer. A switch that is set to false takes its part out",
        switch, shown;
    runtime_trace -'r' [] Tracing Switch,
        "The same without HSA and the compiler's HIP calls",
        switch, shown;
    kernel_trace [] Tracing Switch,
        "Record each launch with its times on the GPU, its stream and the call that made it",
        some_switch, shown_if_set;
    hip_trace [] Tracing Switch,
        "Record HIP calls with their arguments: both of the next two",
        some_switch, shown_if_set;
    hip_runtime_trace [] Tracing Switch,
        "Record the HIP calls that the program makes itself",
        some_switch, shown_if_set;
    hip_compiler_trace [] Tracing Switch,
        "Record the HIP calls that the compiler adds, such as __hipRegisterFunction",
        some_switch, shown_if_set;
    hsa_trace [] Tracing Switch,
        "Record HSA calls: all of the next four",
        some_switch, shown_if_set;
    hsa_core_trace [] Tracing Switch,
        "Record HSA's core calls",
        some_switch, shown_if_set;
    hsa_amd_trace [] Tracing Switch,
        "Record the calls of AMD's extension of HSA",
        some_switch, shown_if_set;
    hsa_image_trace [] Tracing Switch,
        "Record the calls of HSA's image extension",
        some_switch, shown_if_set;
    hsa_finalizer_trace [] Tracing Switch,
        "Record the calls of HSA's finalizer extension",
        some_switch, shown_if_set;
    marker_trace [] Tracing Switch,
        "Record ROCTx ranges and marks",
        some_switch, shown_if_set;
    rccl_trace [] Tracing Switch,
        "Record RCCL calls",
        some_switch, shown_if_set;
    memory_copy_trace [] Tracing Switch,
        "Record the runtime's copies",
        some_switch, shown_if_set;
    memory_allocation_trace [] Tracing Switch,
        "Record the HSA runtime's allocations and frees",
        some_switch, shown_if_set;
    scratch_memory_trace [] Tracing Switch,
        "Record when scratch memory is allocated, freed and reclaimed",
        some_switch, shown_if_set;
    kfd_trace [] Tracing Switch,
        "Record the driver's events: all of the next four",
        some_switch, shown_if_set;
    kfd_page_migration_trace [] Tracing Switch,
        "Record page migrations",
        some_switch, shown_if_set;
    kfd_page_mapping_trace [] Tracing Switch,
        "Record page faults and unmappings",
        some_switch, shown_if_set;
    kfd_queue_trace [] Tracing Switch,
        "Record evictions of queues",
        some_switch, shown_if_set;
    kfd_dropped_events_trace [] Tracing Switch,
        "Record how many of its events the driver lost",
        some_switch, shown_if_set;
    ompt_trace [] Tracing Switch,
        "Record OpenMP's events: all, or those of thread, parallel, task, sync, mutex, target, device and error",
        ompt, shown_if_set;
    rocdecode_trace [] Tracing Switch,
        "Record rocDecode calls with their arguments",
        some_switch, shown_if_set;
    rocjpeg_trace [] Tracing Switch,
        "Record rocJPEG calls",
        some_switch, shown_if_set;
    kernel_rename [] Tracing Switch,
        "Name each recorded launch after the innermost pushed ROCTx range around it",
        switch, shown;
    pmc [] Counting Sets("NAME"),
        "Collect these counters for each launch. A set that does not fit the hardware, and each further --pmc, takes another run",
        |value| parse_sets(text(value)?), |sets: &[Vec<String>]| shown_sets(sets);
    pmc_groups [] Counting Sets("NAME"),
        "Collect sets of counters in one run, by turns from launch to launch",
        |value| parse_sets(text(value)?), |sets: &[Vec<String>]| shown_sets(sets);
    pmc_group_interval [] Counting Value("N"),
        "The launches for which each of those sets keeps its turn",
        |value| number(value, 1..=u64::MAX, "it must be 1 or more"), shown;
    extra_counters -'E' [] Counting Path("FILE"),
        "Define further counters, in the YAML of the SDK's own list",
        some_file, shown_path;
    device_counters [] Counting List("NAME", ","),
        "Read these basic counters of the whole GPU over time, without serialising its kernels",
        |value| parse_names(text(value)?), |names: &[String]| names.join(",").into();
    device_counter_interval [] Counting Value("SECONDS"),
        "The time from one such reading to the next, 1ms or more",
        reading_interval, |time: &Duration| shown(&time.as_secs_f64());
    spm_beta_enabled [] Counting Switch,
        "Allow SPM, which the SDK offers as a beta",
        switch, shown;
    spm [] Counting List("NAME", ","),
        "Stream these basic counters during each launch (gfx942 and gfx950, from ROCm 7.14)",
        |value| parse_names(text(value)?), |names: &[String]| names.join(",").into();
    spm_sample_interval [] Counting Value("N"),
        "The shader cycles that each streamed value covers, a multiple of 32",
        |value| number(value, 1..=u64::MAX, "it must be 32 to 65504"), shown;
    spm_sample_interval_unit [] Counting Choice(SpmUnit::WORDS),
        "That interval's unit, of which there is only one",
        |value| text(value)?.parse().map(Some), shown_if_set;
    pc_sampling_beta_enabled [] Counting Switch,
        "Allow PC sampling, which can hang a GPU until the machine is restarted",
        switch, shown;
    pc_sampling_method [] Counting Choice(SamplingMethod::WORDS),
        "Sample where the waves of all CUs are; stochastic samples also say why a wave stalls",
        |value| text(value)?.parse().map(Some), shown_if_set;
    pc_sampling_unit [] Counting Choice(SamplingUnit::WORDS),
        "What the interval counts. Without it, cycles for stochastic and time, in microseconds, for host_trap",
        |value| text(value)?.parse().map(Some), shown_if_set;
    pc_sampling_interval [] Counting Value("N"),
        "The interval between samples. Without it, 1048576 cycles or 500 microseconds",
        |value| number(value, 1..=u64::MAX, "it must be 1 or more").map(Some), shown_if_set;
    output_format -'f' [] Results List("FORMAT", ","),
        "Write each process's results as csv, json, pftrace, otf2 or rocpd. Without it, rocpd",
        formats, |formats: &[OutputFormat]| formats.iter().map(shown).collect::<Vec<_>>().join(OsStr::new(","));
    stats [] Results Switch,
        "Add each name's calls and times: as files of their own to csv, and as a summary to json",
        switch, shown;
    summary -'S' [] Results Switch,
        "Print one table of all that was timed",
        switch, shown;
    summary_per_domain -'D' [] Results Switch,
        "Print such a table for each domain, such as HIP_API",
        switch, shown;
    summary_groups [] Results List("RE", GROUP_SEPARATOR),
        "Print one for the domains that each regex matches whole, such as .*_API",
        regexes, |groups: &[String]| groups.join(GROUP_SEPARATOR).into();
    summary_output_file [] Results Value("NAME"),
        "Where those tables go: stdout, or a file PREFIX_NAME.txt among the results. Without it, stderr",
        some_text, shown_if_set;
    summary_units -'u' [] Results Choice(SummaryUnit::WORDS),
        "The unit of their times",
        |value| text(value)?.parse(), shown;
    group_by_queue [] Results Switch,
        "Give pftrace a track for each queue, in place of each stream",
        switch, shown;
    agent_index -'A' [] Results Choice(AgentIndex::WORDS),
        "How the results number agents: among those that the process sees, by the driver's node, or GPUs and CPUs apart",
        |value| text(value)?.parse(), shown;
    log ["log-level"] Tool Choice(LogLevel::WORDS),
        "How much the tool library logs to standard error; env lists the variables that the launcher sets",
        |value| text(value)?.parse(), shown;
    preload [] Application List("LIBRARY", ":"),
        "Put these libraries first in the application's LD_PRELOAD",
        paths, shown_paths;
    kokkos_trace [] Application Switch,
        "Load ROCm's tool for Kokkos, which names kernels and regions; implies --marker-trace and --kernel-rename",
        switch, shown;
    rocm_root [] Application Path("DIR"),
        "A ROCm to fall back on: its lib goes last in the application's LD_LIBRARY_PATH",
        some_file, shown_path;
    list_only [] Injection Switch,
        "Record the kernels and their launches, and trace nothing",
        switch, shown;
    decode [] Injection Choice(DecodeMode::WORDS),
        "How to decode at exit; auto runs a launcher if one is known, and else decodes in the process",
        |value| text(value)?.parse(), shown;
    launcher [] Injection Path("FILE"),
        "The att-launch program that decodes at exit",
        some_file, shown_path;
    run_id [] Injection Value("TEXT"),
        "A launcher's tag for the journals of its processes. With it, the tool prints no message itself",
        some_text, shown_if_set;
    destination [] Injection Path("DIR"),
        "The folder to which a launcher will move the files. Each process expands its keys, and tells that launcher",
        some_path, shown_path;
    decoder [] Decoder Choice(DecoderChoice::WORDS),
        "Which decoder runs; auto takes AMD's library from 0.2 on, and else the built-in one",
        |value| text(value)?.parse(), shown;
    decoder_dir ["att-library-path"] Decoder List("DIR", ":"),
        "Where to look first for AMD's decoder library",
        paths, shown_paths;
};

/// Scripts pass a negative period to turn the activity counters off.
fn activity(value: &OsStr) -> Result<u32, String> {
    if text(value)?.trim().parse::<i64>().is_ok_and(i64::is_negative) {
        return Ok(0);
    }
    number(value, 0..=32, "it must be 1 to 32, or 0 for off")
}

fn shown_sets(sets: &[Vec<String>]) -> std::ffi::OsString {
    sets.iter().map(|names| names.join(",")).collect::<Vec<_>>().join(";").into()
}

fn reading_interval(value: &OsStr) -> Result<Duration, String> {
    let interval = parse_duration(text(value)?)?;
    if interval < Duration::from_millis(1) { Err("it must be 1ms or more".to_owned()) } else { Ok(interval) }
}

fn formats(value: &OsStr) -> Result<Vec<OutputFormat>, String> {
    let words = text(value)?.split([',', ';', ' ']).filter(|word| !word.is_empty());
    let mut formats = words.map(str::parse).collect::<Result<Vec<_>, _>>()?;
    formats.sort();
    formats.dedup();
    Ok(formats)
}

fn regexes(value: &OsStr) -> Result<Vec<String>, String> {
    text(value)?.split(GROUP_SEPARATOR).filter_map(|pattern| regex(pattern.as_ref()).transpose()).collect()
}

fn ompt(value: &OsStr) -> Result<Option<OmptCategories>, String> {
    match switch(value) {
        Ok(is_on) => Ok(Some(if is_on { OmptCategories::ALL } else { OmptCategories::NONE })),
        Err(_) => OmptCategories::parse(text(value)?).map(Some),
    }
}
