//! The safe API. Every function may be called from any thread.

use std::sync::Arc;
use std::time::Duration;

use att_capture::options::{Options, Traced};
use att_model::{Code, Error, Result, lock};

use crate::discovery::{self, too_late};
use crate::ledger::{Ledger, RequestId, Trace};
use crate::recorder::Recorder;
use crate::requests;
use crate::tool::{PREPARED, STARTED, Start};

/// The options in force, or else those that would be: the prepared ones, or the variables'.
pub fn options() -> Result<Options> {
    if let Some(recorder) = Recorder::current() {
        return Ok(recorder.options.clone());
    }
    let start = STARTED.get().cloned().and_then(Result::ok).or_else(|| lock(&PREPARED).clone());
    start.map_or_else(Options::from_env, |start| Ok(start.options))
}

/// Sets the options for whenever the SDK starts the tool, in place of the variables.
///
/// Unless they name kernels, launches or regions, nothing is traced but what is asked for. Once the
/// tool has started, any other options than its own are `too_late`.
pub fn prepare(options: Options) -> Result<()> {
    options.validate()?;
    options.check_one_pass()?;
    match STARTED.get() {
        None => *lock(&PREPARED) = Some(Start::embedded(options)),
        Some(started) if started.as_ref().map_err(Error::clone)?.options == options => {}
        Some(_) => return Err(too_late("the tool has started with other options")),
    }
    Ok(())
}

/// Starts the tool through the SDK's `force_configure`. Call it before the GPU runtime starts.
pub fn configure(options: Options) -> Result<()> {
    static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    prepare(options)?;
    if STARTED.get().is_none() {
        discovery::force_configure().inspect_err(|_| *lock(&PREPARED) = None)?;
    }
    check_able()
}

/// Whether the SDK has accepted the tool.
pub fn is_active() -> bool {
    STARTED.get().is_some_and(Result::is_ok)
}

/// Fails if it is known that no trace can come.
fn check_able() -> Result<()> {
    let Some(started) = STARTED.get() else {
        let hint = "call configure first";
        return lock(&PREPARED)
            .as_ref()
            .map(drop)
            .ok_or_else(|| Code::NotConfigured.error("thread trace is not configured").hint(hint));
    };
    started.as_ref().map_err(Error::clone)?;
    let Some(recorder) = Recorder::state() else { return Ok(()) };
    let recorder = recorder.as_ref().map_err(Error::clone)?;
    match recorder.tool.problems.first() {
        Some(problem) if !recorder.tool.setup.is_configured() => Err(problem.clone()),
        _ if recorder.has_ended() => Err(requests::ended()),
        _ => Ok(()),
    }
}

/// Traces the next `count` launches of the kernels that match, whichever thread makes them.
///
/// Without a regex, the options' filters choose the kernels. Pauses, the warm-up, `roctx_range` and
/// `max_traces` do not apply.
pub fn trace_next(kernel_regex: Option<&str>, count: u64, label: Option<&str>) -> Result<RequestId> {
    requests::check_count(count)?;
    if options()?.takes_only_records() {
        let hint = "set the option thread_trace beside those of the other services";
        return Err(Code::ConflictingOptions.error("thread traces are off").hint(hint));
    }
    request(kernel_regex, Some(count), label)
}

fn request(kernel_regex: Option<&str>, count: Option<u64>, label: Option<&str>) -> Result<RequestId> {
    check_able()?;
    requests::make(options, kernel_regex, count, label)
}

/// Makes a request take no more launches. Traces that have begun still arrive.
pub fn cancel(request: RequestId) -> Result<()> {
    issued(request)?.close(request);
    Ok(())
}

fn issued(request: RequestId) -> Result<&'static Ledger> {
    let unknown = || Code::InvalidArgument.error(format!("this process has made no request {}", request.0));
    Some(Ledger::own()).filter(|ledger| ledger.has_issued(request)).ok_or_else(unknown)
}

/// Traces every launch of the matching kernels until [`end_region`], within `max_traces`.
///
/// Each launch gives a trace. With the option `selected_regions`, the region gives one for each GPU,
/// and the other services record only inside regions.
pub fn begin_region(kernel_regex: Option<&str>, label: Option<&str>) -> Result<RequestId> {
    let region = request(kernel_regex, None, label)?;
    if let Some(recorder) = tracing_regions() {
        recorder.resume();
    }
    Ok(region)
}

/// Ends a region. It does not wait for the GPU; [`wait`] does.
pub fn end_region(region: RequestId) -> Result<()> {
    if let Some(recorder) = issued(region)?.close(region).then(tracing_regions).flatten() {
        recorder.pause();
    }
    Ok(())
}

fn tracing_regions() -> Option<&'static Recorder> {
    Recorder::current().filter(|recorder| recorder.options.selected_regions)
}

/// Waits until a request has had all its launches, or was cancelled or ended, and its traces are on
/// disk. With `None`, waits for the traces that have begun. Returns the finished ones, as [`traces`].
/// The records that the other services have made by then are on disk too. So are the counters of the
/// launches so far, and with `None` their records of the kernel trace.
pub fn wait(request: Option<RequestId>, timeout: Duration) -> Result<Vec<Trace>> {
    if !request.map_or(Ok(Ledger::own()), issued)?.wait(request, timeout)
        || !Recorder::current().is_none_or(|recorder| await_records(recorder, request, timeout))
    {
        return Err(Code::Timeout
            .error(format!("the traces or records were not on disk after {timeout:?}"))
            .hint("launch the kernels first, or cancel the request; its regex may match none"));
    }
    if let Some(recorder) = Recorder::current() {
        recorder.backlog.flush(&recorder.store);
        recorder.flush_records();
    }
    Ok(traces(request))
}

/// An application sees a kernel end before the SDK tells of it.
fn await_records(recorder: &Recorder, request: Option<RequestId>, timeout: Duration) -> bool {
    let awaits_launches = request.is_none() && recorder.options.traces(Traced::Kernels);
    recorder.await_counters(timeout) && (!awaits_launches || recorder.await_launches(timeout))
}

/// The finished traces of one request, or all, oldest first.
pub fn traces(request: Option<RequestId>) -> Vec<Trace> {
    let wanted = |trace: &&Trace| request.is_none() || trace.request == request;
    Ledger::own().with_finished(|traces| traces.iter().filter(wanted).cloned().collect())
}

/// The finished trace at this position among them all. Positions never change.
pub fn trace_at(position: usize) -> Option<Trace> {
    Ledger::own().with_finished(|traces| traces.get(position).cloned())
}

/// How many traces have finished.
pub fn trace_count() -> usize {
    Ledger::own().with_finished(|traces| traces.len())
}

/// Calls `callback` for each trace that finishes from now on, in place of any earlier callback.
///
/// It runs on a thread of the tool's, where it holds up neither the GPU nor the application, and may
/// call this API. [`wait`] returns after it has.
pub fn on_trace(callback: impl Fn(&Trace) + Send + Sync + 'static) -> Result<()> {
    Ledger::own().listen(Some(Arc::new(callback)))
}

/// Removes the callback. A call that has begun runs to its end.
pub fn clear_on_trace() -> Result<()> {
    Ledger::own().listen(None)
}

/// Writes the bundles of one request's finished traces, or of all, and returns them with their paths.
pub fn decode(request: Option<RequestId>) -> Result<Vec<Trace>> {
    request.map(issued).transpose()?;
    if let Some(recorder) = Recorder::current() {
        crate::decode::decode(recorder, request)?;
    }
    Ok(traces(request))
}
