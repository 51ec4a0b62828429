//! What makes a sound capture less useful than it looks.

use std::collections::{BTreeSet, HashSet};

use att_analysis::steady_launch;
use att_capture::Options;
use att_model::names::truncate;
use att_model::units::whole_time;
use att_model::{Code, Kernel, Launch, counted};

use super::evidence::Evidence;
use super::finding::Finding;
use crate::processes::{TracedProcess, shortened};
use crate::timing::atypical;

pub fn findings(evidence: &Evidence) -> Vec<Finding> {
    let atypical = evidence.processes.iter().flat_map(|process| atypical_launches(evidence, process));
    trace_limit(evidence).into_iter().chain(atypical).chain(no_line_info(evidence)).collect()
}

fn trace_limit(evidence: &Evidence) -> Option<Finding> {
    let limit = evidence.processes.iter().find_map(|process| process.journal.max_traces_hit)?;
    let message = format!(
        "tracing stopped after {}, the limit of --max-traces; later launches ran untraced",
        counted(limit, "trace")
    );
    let hint = "choose fewer with --kernel-regex and --launch, or raise --max-traces (0 lifts the limit)";
    Some(Finding::new(Code::MaxTracesReached, message, hint))
}

fn no_line_info(evidence: &Evidence) -> Option<Finding> {
    let bare = evidence.dispatches.iter().filter(|dispatch| dispatch.has_source_lines == Some(false));
    let names: Vec<_> = bare.map(|dispatch| dispatch.info.kernel_name()).collect();
    let kernels: BTreeSet<_> =
        names.iter().map(|name| name.as_deref().map_or("the kernel", truncate)).collect();
    let first = shortened(kernels.first()?);
    let others = if kernels.len() > 1 {
        format!(" and {}", counted(kernels.len() as u64 - 1, "other kernel"))
    } else {
        String::new()
    };
    let hint = "HIP: build with -gline-tables-only, or -g. Triton: run with TRITON_DISABLE_LINE_INFO=0 and \
                TRITON_ALWAYS_COMPILE=1, since a cached kernel stays as it was built";
    Some(Finding::new(
        Code::NoLineInfo,
        format!("no line info in {first}{others}, so no instruction has a source line"),
        hint,
    ))
}

fn atypical_launches(evidence: &Evidence, process: &TracedProcess) -> Vec<Finding> {
    let (journal, options) = (&process.journal, evidence.options);
    if options.uses_device_service() || journal.traces.is_empty() {
        return Vec::new();
    }
    let traced: HashSet<u64> = journal.traces.iter().map(|trace| trace.launch.dispatch_id).collect();
    let by_kernel = process.launches_by_kernel();
    let mut findings = Vec::new();
    for launch in journal.traces.iter().filter_map(|trace| journal.process.launch(trace.launch.dispatch_id)) {
        let kernel_id = launch.shape.kernel_id;
        let Some((kernel, launches)) = journal.process.kernels.get(&kernel_id).zip(by_kernel.get(&kernel_id))
        else {
            continue;
        };
        // Another grid does other work, and tracing itself changes a launch's time.
        let mut peers = launches.clone();
        peers.retain(|peer| peer.shape.grid == launch.shape.grid && !traced.contains(&peer.dispatch_id));
        findings.extend(atypical_launch(options, kernel, launch, &peers));
    }
    // Another launch number would also move the traces that were typical.
    if traced.len() > 1 {
        findings.iter_mut().for_each(|finding| finding.fix.clear());
    }
    findings
}

fn atypical_launch(
    options: &Options,
    kernel: &Kernel,
    launch: &Launch,
    peers: &[&Launch],
) -> Option<Finding> {
    let found = atypical(launch, peers)?;
    let message = format!(
        "the traced launch {} of {} was atypical: it took {}, and the median of the others is {}\n\
         before it: {}; after it: {}",
        launch.number.unwrap_or(0),
        shortened(truncate(&kernel.name())),
        whole_time(found.time_ns),
        whole_time(found.typical_ns),
        format_times(&found.before),
        format_times(&found.after),
    );
    let steady = steady_launch(peers)?;
    let fix = match options.dispatch_id {
        Some(_) => ("dispatch_id", steady.dispatch_id.to_string()),
        None => ("dispatch", steady.number?.to_string()),
    };
    let advice = "for steady state use {}, or warm up with --after SECONDS";
    Some(Finding::with_fix(Code::AtypicalLaunch, message, advice, vec![fix]))
}

fn format_times(times: &[u64]) -> String {
    match times {
        [] => "none".to_owned(),
        _ => times.iter().map(|&time| whole_time(time)).collect::<Vec<_>>().join(", "),
    }
}
