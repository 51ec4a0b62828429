//! Setting tracing up, and emptying its buffer.
//!
//! Launches and markers come by callback. All else shares one buffer, so that the application's threads
//! run none of our code for a call.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;

use att_capture::options::{OmptCategories, Options, Traced};
use att_model::{Error, Result};
use att_sys::sdk::*;

use super::buffered::{Copies, Translate};
use super::kinds::Kind;
use super::{call_trace, driver_trace, marker_trace, memory_trace, streams};
use crate::buffers::records_in;
use crate::host::shielded;
use crate::recorder::Recorder;
use crate::setup::{Setup, needed};
use crate::tool::driver_device;

/// What is buffered, under the SDK's name for its kind.
const BUFFERED: [(Traced, &str, Translate); 18] = [
    (Traced::HipRuntime, "HIP_RUNTIME_API_EXT", call_trace::hip),
    (Traced::HipCompiler, "HIP_COMPILER_API_EXT", call_trace::hip),
    (Traced::HsaCore, "HSA_CORE_API", call_trace::plain),
    (Traced::HsaAmd, "HSA_AMD_EXT_API", call_trace::plain),
    (Traced::HsaImage, "HSA_IMAGE_EXT_API", call_trace::plain),
    (Traced::HsaFinalizer, "HSA_FINALIZE_EXT_API", call_trace::plain),
    (Traced::Rccl, "RCCL_API", call_trace::plain),
    (Traced::Ompt, "OMPT", call_trace::plain),
    (Traced::Rocdecode, "ROCDECODE_API_EXT", call_trace::with_arguments),
    (Traced::Rocjpeg, "ROCJPEG_API", call_trace::plain),
    (Traced::Copies, "MEMORY_COPY", memory_trace::copy),
    (Traced::Allocations, "MEMORY_ALLOCATION", memory_trace::allocation),
    (Traced::Scratch, "SCRATCH_MEMORY", memory_trace::scratch),
    (Traced::PageMigrations, "KFD_PAGE_MIGRATE", driver_trace::page_migration),
    (Traced::PageMappings, "KFD_PAGE_FAULT", driver_trace::page_fault),
    (Traced::PageMappings, "KFD_EVENT_UNMAP_FROM_GPU", driver_trace::unmapping),
    (Traced::QueueEvictions, "KFD_QUEUE", driver_trace::queue_eviction),
    (Traced::DroppedEvents, "KFD_EVENT_DROPPED_EVENTS", driver_trace::dropped_events),
];

/// The kinds that the SDK has accepted. It initialises a tool only once.
static ACCEPTED: OnceLock<Vec<(Kind, Translate)>> = OnceLock::new();

/// `callbacks` is the standing context that watches launches. A part that the SDK refuses becomes one of
/// the `problems`, and the others go on.
pub(super) fn configure(
    setup: &mut Setup,
    callbacks: rocprofiler_context_id_t,
    options: &Options,
    problems: &mut Vec<Error>,
) -> Result<()> {
    let has_streams = [Traced::Kernels, Traced::Copies, Traced::Allocations];
    if has_streams.into_iter().any(|what| options.traces(what)) {
        problems.extend(follow_streams(setup, callbacks).err());
    }
    if options.follows_ranges() {
        let known_to_sdk = Kind::find(&setup.sdk, marker_trace::RANGES);
        problems.extend(known_to_sdk.and_then(|_| marker_trace::configure(setup, options)).err());
    }
    if BUFFERED.iter().any(|&(what, ..)| options.traces(what)) {
        configure_buffered(setup, options, problems)?;
    }
    Ok(())
}

fn follow_streams(setup: &Setup, callbacks: rocprofiler_context_id_t) -> Result<()> {
    Kind::find(&setup.sdk, "HIP_STREAM")?;
    streams::follow(setup, callbacks)?;
    streams::attach(setup, callbacks, &[ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH])
}

fn configure_buffered(setup: &mut Setup, options: &Options, problems: &mut Vec<Error>) -> Result<()> {
    let context = setup.create_context()?;
    let buffer = setup.create_buffer(context, Some(on_records), ptr::null_mut())?;
    let with_streams = [
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY,
        ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_ALLOCATION,
    ];
    problems.extend(streams::attach(setup, context, &with_streams).err());

    let mut accepted = Vec::new();
    for (what, name, translate) in BUFFERED.into_iter().filter(|&(what, ..)| options.traces(what)) {
        let is_the_drivers = name.starts_with("KFD");
        let access =
            if is_the_drivers { driver_trace::check_access(&driver_device(&setup.sdk)) } else { Ok(()) };
        match access.and_then(|()| trace_kind(setup, (context, buffer), name, options)) {
            Ok(kind) => accepted.push((kind, translate)),
            // Older drivers have no events, which is no news to whoever only asked for everything.
            Err(refusal) if is_the_drivers && options.switch_of(what).is_none() => {
                ::tracing::info!("{refusal}");
            }
            Err(refusal) => problems.push(refusal),
        }
    }
    ACCEPTED.get_or_init(|| accepted);
    setup.pausable.push(context);
    Ok(())
}

fn trace_kind(
    setup: &Setup,
    (context, buffer): (rocprofiler_context_id_t, rocprofiler_buffer_id_t),
    name: &'static str,
    options: &Options,
) -> Result<Kind> {
    let configure = needed(setup.sdk.configure_buffer_tracing_service, "buffered tracing")?;
    let kind = Kind::find(&setup.sdk, name)?;
    let categories =
        options.ompt_trace.filter(|&categories| name == "OMPT" && categories != OmptCategories::ALL);
    let operations = categories.map(|categories| kind.operations_named(|event| categories.hold(event)));
    let (first, count) = match &operations {
        // No list stands for all.
        None => (ptr::null(), 0),
        Some(operations) if operations.is_empty() => return Ok(kind),
        Some(operations) => (operations.as_ptr(), operations.len()),
    };
    // SAFETY: the SDK has that kind, and copies the operations.
    let status = unsafe { configure(context, kind.number, first, count, buffer) };
    setup.check(&format!("to trace {name}"), status).map(|()| kind)
}

/// Runs on a thread of the SDK's. The records are gone when it returns.
unsafe extern "C" fn on_records(
    _: rocprofiler_context_id_t,
    _: rocprofiler_buffer_id_t,
    headers: *mut *mut rocprofiler_record_header_t,
    count: usize,
    _: *mut c_void,
    _dropped: u64,
) {
    shielded(|| {
        let (recorder, accepted) = (Recorder::current_or_forked()?, ACCEPTED.get()?);
        // SAFETY: these are the callback's arguments.
        let copies =
            unsafe { Copies::of(records_in(headers, count, ROCPROFILER_BUFFER_CATEGORY_TRACING), accepted) };
        recorder.records.defer(Box::new(|encoder| copies.translate(recorder, encoder)), &recorder.store);
        Some(())
    });
}
