//! `--kernel-trace`: a record of each launch, when it has completed.
//!
//! The SDK keeps a word for the tool from a launch's enqueueing to its completion. It carries the
//! launch's number, or 0 for none, or [`LEFT_OUT`].

use att_model::service::TimedLaunch;
use att_model::{Launch, Shape, known};
use att_sys::sdk::*;

use super::{marker_trace, streams};
use crate::recorder::Recorder;

const LEFT_OUT: u64 = u64::MAX;

/// Runs on the launching thread.
pub(super) fn on_enqueue(launch: &Launch, scratch: &mut rocprofiler_user_data_t) -> Option<()> {
    let recorder = Recorder::current()?;
    let is_kept =
        if recorder.filters_tracing { passes_filters(recorder, launch) } else { !recorder.gate.is_paused() };
    scratch.value = if is_kept { launch.number.unwrap_or(0) } else { LEFT_OUT };
    if is_kept && let Some(names) = &recorder.new_names {
        names.give(launch.dispatch_id, marker_trace::launch_name(recorder)?);
    }
    Some(())
}

fn passes_filters(recorder: &Recorder, launch: &Launch) -> bool {
    let kernel = recorder.kernels.get(launch.shape.kernel_id).or_else(|| recorder.kernels.get(0));
    kernel.is_some_and(|kernel| {
        kernel.matched && recorder.launch_filter.selects(&kernel.symbol, kernel.code_mark, launch)
    }) && !recorder.leaves_out_gpu(launch.shape.agent)
}

/// Runs on the runtime's thread, which other completions wait for.
pub(super) fn on_complete(
    record: &rocprofiler_callback_tracing_record_t,
    data: &rocprofiler_callback_tracing_kernel_dispatch_data_t,
    shape: Shape,
    scratch: rocprofiler_user_data_t,
) -> Option<()> {
    let recorder = Recorder::current().filter(|_| scratch.value != LEFT_OUT)?;
    let launch = Launch {
        dispatch_id: data.dispatch_info.dispatch_id,
        number: known(scratch.value),
        shape: Shape { kernel_id: recorder.kernels.known_id(shape.kernel_id), ..shape },
        start_ns: known(data.start_timestamp),
        end_ns: known(data.end_timestamp),
    };
    let renamed = recorder.new_names.as_ref().and_then(|names| names.take(launch.dispatch_id));
    let timed = TimedLaunch {
        launch,
        correlation: known(record.correlation_id.internal),
        stream: streams::stream_of(record.correlation_id.external),
        renamed: renamed.as_deref(),
    };
    recorder.records.encode(|encoder| encoder.push_launch(&timed));
    Some(())
}
