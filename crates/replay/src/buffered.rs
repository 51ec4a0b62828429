//! Buffered tracing: signing a buffer up for a kind, and finding those that take a record.

use att_sys::sdk::*;

use crate::capture::plan;
use crate::fatal::die;
use crate::kinds::{self, Kind, Operation};
use crate::state::contexts::BufferedService;
use crate::state::state;
use crate::tracing::items;
use crate::{buffers, contexts};

/// A record of that struct with its size, kind and operation, and these fields.
macro_rules! record {
    ($operation:expr, $record:ident { $($fields:tt)* }) => {
        $record { size: size_of::<$record>() as u64, kind: $operation.kind, operation: $operation.number, $($fields)* }
    };
}
pub(crate) use record;

/// The buffers that take a record, each with its context. As in the SDK they are chosen when the work
/// begins, and a context that stops meanwhile still gets it.
pub struct Takers {
    kind: Kind,
    buffers: Vec<(usize, rocprofiler_buffer_id_t)>,
}

impl Takers {
    pub fn of(Operation { kind, number }: Operation) -> Self {
        let state = state();
        let takes = |service: &&BufferedService| {
            service.kind == kind && (service.operations.is_empty() || service.operations.contains(&number))
        };
        let active =
            state.contexts.all.iter().enumerate().filter(|(_, it)| it.active && state.registry.intercepting);
        let buffers =
            active.filter_map(|(index, context)| Some((index, context.buffered.iter().find(takes)?.buffer)));
        Self { kind, buffers: buffers.collect() }
    }

    pub fn are_any(&self) -> bool {
        !self.buffers.is_empty()
    }

    /// Gives each the record that `make` makes for its context.
    pub fn give<Record: Copy>(&self, make: impl Fn(usize) -> Record) {
        for &(context, buffer) in &self.buffers {
            buffers::emplace(buffer, ROCPROFILER_BUFFER_CATEGORY_TRACING, self.kind, &make(context));
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprofiler_configure_buffer_tracing_service(
    context: rocprofiler_context_id_t,
    kind: Kind,
    operations: *const i32,
    count: usize,
    buffer: rocprofiler_buffer_id_t,
) -> Status {
    if kinds::name(kind).is_none() {
        die(&format!("buffer tracing kind {kind} is out of range: the SDK would throw a C++ exception"));
    }
    if plan().scenario.nameless_gpus
        && kinds::name(kind).is_some_and(|name| name.to_bytes().starts_with(b"KFD"))
    {
        die("the driver's events are traced, and its device cannot be opened: the SDK would abort");
    }
    // SAFETY: the SDK's contract.
    let operations = unsafe { items(operations, count) }.to_vec();
    let found = buffers::find(&mut state(), buffer).map(drop);
    contexts::configure(context, |context| {
        found?;
        if context.buffered.iter().any(|service| service.kind == kind) {
            return Err(ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED);
        }
        context.buffered.push(BufferedService { kind, operations, buffer });
        Ok(())
    })
}
