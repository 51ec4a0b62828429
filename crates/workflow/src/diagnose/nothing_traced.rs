//! Why no launch was traced: the first step on the way that no launch got past.

use att_analysis::steady_launch;
use att_capture::Options;
use att_capture::journal::FLUSH_PERIOD;
use att_model::units::whole_time;
use att_model::{Code, Kernel, counted, thousands};

use super::evidence::Evidence;
use super::finding::{Finding, LISTED};
use super::no_match;
use crate::processes::{TracedProcess, shortened};

/// The cause. If it is one of the processes' own `problems`, it is taken out of them.
pub fn explain(evidence: &Evidence, problems: &mut Vec<Finding>) -> Finding {
    let processes = evidence.processes;
    if processes.is_empty() {
        return not_loaded(evidence);
    }
    if let Some(finding) = super::died_in_setup::explain(processes) {
        return finding;
    }
    let launched: Vec<&Kernel> = processes.iter().flat_map(TracedProcess::launched_kernels).collect();
    let could_trace = |process: &TracedProcess| {
        process.journal.settings.is_some() && process.journal.selected_gpus().next().is_some()
    };
    let began = processes.iter().any(|process| !process.journal.traces.is_empty());
    // Where the filters cannot be to blame, what the tool itself reported is the cause.
    let reported = problems.iter().position(|problem| problem.error.code != Code::OptionDropped);
    if let Some(position) = reported
        && (began || launched.is_empty() || !processes.iter().any(could_trace))
    {
        return problems.remove(position);
    }
    if began {
        let message = "a trace began, but the application ended before the GPU delivered it".to_owned();
        let hint = "synchronise the device and let the application exit normally, or trace an earlier launch";
        return Finding::new(Code::TraceNotDelivered, message, hint);
    }
    let mut finding = none_chosen(evidence, &launched);
    if processes.iter().any(|process| !process.journal.finalised) {
        finding.error.message += &format!(
            "\na process skipped its exit handlers, so the launches of its last {} ms may be uncounted",
            FLUSH_PERIOD.as_millis()
        );
    }
    finding
}

/// Why the filters chose no launch of the kernels that ran.
pub fn none_chosen(evidence: &Evidence, launched: &[&Kernel]) -> Finding {
    let Evidence { options, processes, .. } = *evidence;
    if launched.is_empty() {
        return no_kernel_launched();
    }
    if !options.launch_of.is_empty() {
        return not_among_launches(options);
    }
    if !launched.iter().any(|kernel| kernel.matched) {
        return no_match::explain(options, launched);
    }
    other_gpu(processes)
        .or_else(|| never_asked(options))
        .or_else(|| not_counted(evidence))
        .or_else(|| wrong_id(evidence))
        .unwrap_or_else(|| too_few(evidence))
}

/// The finding for a run that loaded the tool, and did nothing more.
pub fn no_kernel_launched() -> Finding {
    let message = "the application started the GPU runtime, but launched no kernel".to_owned();
    Finding::new(Code::NoKernelLaunched, message, "check its arguments, and that it sees a GPU")
}

fn not_among_launches(options: &Options) -> Finding {
    let listed: String = options.launch_of.iter().take(LISTED).map(|own| format!("\n{own}")).collect();
    let hint = "att-launch kernels --json gives each kernel's symbol, grid and number of launches";
    Finding::new(Code::TooFewLaunches, format!("no launch of --launch-of was made:{listed}"), hint)
}

/// The finding for a run in which no process loaded the tool.
pub fn not_loaded(evidence: &Evidence) -> Finding {
    if let Some(obstacle) = evidence.obstacle {
        let mut error = obstacle.clone();
        if let Some(ranks) = &evidence.options.ranks {
            error.message += &format!("\n--ranks lets only processes of rank {ranks} load it");
        }
        return error.into();
    }
    let which = evidence.options.ranks.as_ref().map(|ranks| format!(" of rank {ranks}")).unwrap_or_default();
    let message = format!(
        "the tool was never loaded: no process{which} started HIP or HSA, \
         or one turned registration off (ROCPROFILER_REGISTER_ENABLED=0)"
    );
    let ranks = if which.is_empty() { "" } else { "check --ranks; " };
    let hint = format!(
        "{ranks}the application needs ROCm 7.0 or later (att-launch probe) \
         and must inherit the ROCP_* variables, which sudo, ssh and containers drop"
    );
    Finding::new(Code::ToolNotLoaded, message, hint)
}

/// The tool waited for a call that never came.
fn never_asked(options: &Options) -> Option<Finding> {
    if options.on_trigger {
        let message = "no trigger asked for a launch while the application ran".to_owned();
        return Some(Finding::new(
            Code::NeverTriggered,
            message,
            "run att-launch trigger ROOT meanwhile, or leave out --on-trigger",
        ));
    }
    if options.selected_regions {
        let message =
            "no chosen kernel was launched between a roctxProfilerResume(0) and a roctxProfilerPause(0)"
                .to_owned();
        return Some(Finding::new(
            Code::NoRegion,
            message,
            "add the calls, which librocprofiler-sdk-roctx has, or leave out --selected-regions",
        ));
    }
    None
}

/// The matching kernels ran, but only on GPUs that were not traced.
fn other_gpu(processes: &[TracedProcess]) -> Option<Finding> {
    let mut gpus = std::collections::BTreeSet::new();
    for journal in processes.iter().map(|process| &process.journal) {
        let process = &journal.process;
        for kernel in process.launched_kernels().filter(|kernel| kernel.matched) {
            let gpu = process.gpu(process.code_objects.get(&kernel.code_object_id)?.agent?)?;
            if journal.engine_masks.contains_key(&gpu.handle) {
                return None;
            }
            gpus.insert(gpu.index?);
        }
    }
    let gpus = gpus.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let message = format!("the chosen kernels ran only on GPU {gpus}, which was not traced");
    let advice = "use {}, which counts all the machine's GPUs, hidden ones too";
    Some(Finding::with_fix(Code::KernelOnOtherGpu, message, advice, vec![("gpu_index", gpus)]))
}

fn matching<'a>(evidence: &Evidence<'a>) -> impl Iterator<Item = (&'a TracedProcess, &'a Kernel)> + use<'a> {
    let own = |process: &'a TracedProcess| process.launched_kernels().map(move |kernel| (process, kernel));
    evidence.processes.iter().flat_map(own).filter(|(_, kernel)| kernel.matched)
}

/// Every launch fell in the warm-up, outside the range or in a pause.
fn not_counted(evidence: &Evidence) -> Option<Finding> {
    if matching(evidence).any(|(_, kernel)| kernel.counted_launches > 0) {
        return None;
    }
    let ran = format!(
        "the chosen kernels ran {}",
        counted(matching(evidence).map(|(_, kernel)| kernel.launches).sum(), "time")
    );
    if let Some(range) = &evidence.options.roctx_range {
        let message = format!("{ran}, but never inside a ROCTx range named `{range}`");
        return Some(Finding::new(
            Code::NoLaunchCounted,
            message,
            "check the name after --roctx-range; calls into libroctx64 are heard only with librocprofiler-sdk-roctx in LD_PRELOAD",
        ));
    }
    let Some(after) = evidence.options.after else {
        let message = format!("{ran}, but always after a roctxProfilerPause");
        return Some(Finding::new(
            Code::NoLaunchCounted,
            message,
            "call roctxProfilerResume(0) before the launch to trace",
        ));
    };
    let span = evidence.processes.iter().filter_map(launch_span_ns).max().unwrap_or(0);
    let message = format!(
        "{ran}, all in the {} s of --after; the launches spanned {}",
        after.as_secs_f64(),
        whole_time(span)
    );
    // Half of the span leaves launches both to warm up with and to trace.
    Some(Finding::with_fix(
        Code::NoLaunchCounted,
        message,
        "use {}",
        vec![("after", format!("{}ms", span / 2_000_000))],
    ))
}

/// From the start of a process's first timed launch to that of its last.
fn launch_span_ns(process: &TracedProcess) -> Option<u64> {
    let mut starts = process.journal.process.launches.iter().filter_map(|launch| launch.start_ns);
    let first = starts.next()?;
    Some(starts.max()?.saturating_sub(first))
}

/// No matching launch had one of the ids.
fn wrong_id(evidence: &Evidence) -> Option<Finding> {
    let ids = evidence.options.dispatch_id.as_ref()?;
    let (process, kernel) = matching(evidence).max_by_key(|(_, kernel)| kernel.counted_launches)?;
    let launches = process.launches_by_kernel().remove(&kernel.id).unwrap_or_default();
    let own: Vec<String> =
        launches.iter().take(2 * LISTED).map(|launch| launch.dispatch_id.to_string()).collect();
    let message = format!(
        "no chosen launch had dispatch id {ids}: the process launched {}, and {} had ids {}{}",
        counted(process.launched_kernels().map(|kernel| kernel.launches).sum(), "kernel"),
        shortened(&kernel.name()),
        own.join(", "),
        if launches.len() > own.len() { ", ..." } else { "" },
    );
    let fix = vec![("dispatch_id", steady_launch(&launches)?.dispatch_id.to_string())];
    Some(Finding::with_fix(
        Code::DispatchIdNotFound,
        message,
        "use {}, or --launch, which counts each kernel's own launches",
        fix,
    ))
}

fn too_few(evidence: &Evidence) -> Finding {
    let mut kernels: Vec<_> = matching(evidence).collect();
    kernels.sort_by_key(|(_, kernel)| std::cmp::Reverse(kernel.counted_launches));
    let wanted = evidence.options.dispatch.as_ref().map_or_else(|| "1".to_owned(), ToString::to_string);
    let (process, most) = kernels[0];
    let message = match kernels[..] {
        [(_, only)] => format!("--launch {wanted} was never reached: the kernel {}", how_often(only)),
        _ => {
            let lines: String =
                kernels.iter().take(LISTED).map(|(_, kernel)| format!("\n{}", how_often(kernel))).collect();
            format!(
                "--launch {wanted} was never reached; launches count from 1, \
                 for each kernel, GPU and process:{lines}"
            )
        }
    };
    let launches = process.launches_by_kernel().remove(&most.id).unwrap_or_default();
    let steady = steady_launch(&launches).and_then(|launch| launch.number).unwrap_or(most.counted_launches);
    let advice = format!("use {{}}, or any launch from 1 to {}", most.counted_launches);
    Finding::with_fix(Code::TooFewLaunches, message, &advice, vec![("dispatch", steady.to_string())])
}

fn how_often(kernel: &Kernel) -> String {
    let ran = format!("{} ran {}", shortened(&kernel.name()), counted(kernel.launches, "time"));
    if kernel.counted_launches == kernel.launches {
        return ran;
    }
    format!(
        "{ran}, of which {} counted (not in a warm-up or a pause, or outside the range)",
        thousands(kernel.counted_launches)
    )
}

/// The warning for a capture that has traces, but lacks some of the launches that were listed.
pub fn missed_launches(evidence: &Evidence) -> Option<Finding> {
    let wanted = evidence.options.dispatch.as_ref().filter(|_| !evidence.options.on_trigger)?;
    let last = wanted.last()?;
    let (_, most) = matching(evidence).max_by_key(|(_, kernel)| kernel.counted_launches)?;
    (most.counted_launches < last).then(|| {
        let message = format!("part of --launch {wanted} was never reached: the kernel {}", how_often(most));
        Finding::new(
            Code::TooFewLaunches,
            message,
            format!("--launch takes launches from 1 to {}", most.counted_launches),
        )
    })
}
