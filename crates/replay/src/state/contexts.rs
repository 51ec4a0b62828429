//! The contexts, and who in them listens to which kind of record.

use std::ffi::c_void;
use std::sync::LazyLock;

use att_sys::sdk::*;

use super::measuring::{LaunchService, Measuring};
use super::tracer::{Mode, Tracer};
use crate::status::random_base;

static FIRST_HANDLE: LazyLock<u64> = LazyLock::new(random_base);

pub type Kind = rocprofiler_callback_tracing_kind_t;

#[derive(Clone, Copy)]
pub struct Service {
    pub kind: Kind,
    /// `None` for all.
    pub operations: Option<&'static [i32]>,
    pub callback: unsafe extern "C" fn(
        rocprofiler_callback_tracing_record_t,
        *mut rocprofiler_user_data_t,
        *mut c_void,
    ),
    pub data: usize,
}

impl Service {
    pub fn covers(&self, operation: i32) -> bool {
        self.operations.is_none_or(|listed| listed.contains(&operation))
    }
}

/// A service that follows one event, with the word that it keeps from phase to phase.
#[derive(Clone, Copy)]
pub struct Listener {
    pub context: usize,
    pub service: Service,
    pub scratch: rocprofiler_user_data_t,
    /// The word that its context has attached to the event.
    pub external: rocprofiler_user_data_t,
}

/// A kind of record that a context collects in a buffer.
pub struct BufferedService {
    pub kind: rocprofiler_buffer_tracing_kind_t,
    /// Empty for all.
    pub operations: Vec<i32>,
    pub buffer: rocprofiler_buffer_id_t,
}

/// A tool's offer to attach a word to records.
pub struct ExternalIds {
    /// Empty for all.
    pub kinds: Vec<rocprofiler_external_correlation_id_request_kind_t>,
    pub callback: rocprofiler_external_correlation_id_request_cb_t,
    pub data: usize,
}

/// What the records of one event have in common.
#[derive(Clone, Copy)]
pub struct Event {
    pub thread: u64,
    pub correlation: u64,
    /// The correlation id of the traced call or range around it, or 0.
    pub ancestor: u64,
}

impl Event {
    pub fn on_this_thread(correlation: u64) -> Self {
        Self { thread: att_sys::thread_id(), correlation, ancestor: 0 }
    }
}

#[derive(Default)]
pub struct Context {
    pub client: u32,
    pub active: bool,
    /// How often it has been stopped. What began before a stop is lost.
    pub stops: u64,
    pub services: Vec<Service>,
    pub buffered: Vec<BufferedService>,
    pub external_ids: Option<ExternalIds>,
    pub measuring: Option<Measuring>,
    /// Set by the first thread-trace call, even one that failed.
    pub mode: Option<Mode>,
    pub tracers: Vec<Tracer>,
    /// Whether a device trace is really running. One started before the runtime is not.
    pub recording: bool,
    /// The code objects below this position have been announced to it.
    pub objects_heard: u64,
}

impl Context {
    /// Gives it that service, or leaves it the one of the same kind that it has for other GPUs.
    pub fn measure_by(&mut self, service: Measuring) -> Result<&mut Measuring, Status> {
        match self.measuring.as_ref().and_then(|own| service.conflict_with(own)) {
            Some(status) => Err(status),
            None => Ok(self.measuring.get_or_insert(service)),
        }
    }
}

#[derive(Default)]
pub struct Contexts {
    pub all: Vec<Context>,
    /// The one dispatch-trace context that gets callbacks.
    pub dispatching: Option<usize>,
    /// That context was started with a kernel in flight, so no traced kernel will ever run.
    pub stuck: bool,
}

pub fn id(index: usize) -> rocprofiler_context_id_t {
    rocprofiler_context_id_t { handle: *FIRST_HANDLE + index as u64 }
}

impl Contexts {
    pub fn index(&self, id: rocprofiler_context_id_t) -> Result<usize, Status> {
        let index = id.handle.checked_sub(*FIRST_HANDLE).map(|index| index as usize);
        index.filter(|index| *index < self.all.len()).ok_or(ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND)
    }

    pub fn ids_of(&self, client: u32) -> Vec<rocprofiler_context_id_t> {
        (0..self.all.len()).filter(|index| self.all[*index].client == client).map(id).collect()
    }

    pub fn traces(&self, kind: Kind, operation: i32) -> bool {
        self.listeners(kind).iter().any(|listener| listener.service.covers(operation))
    }

    /// The services of counters and samples that are running.
    pub fn measuring(&mut self) -> impl Iterator<Item = &mut Measuring> {
        self.all.iter_mut().filter(|context| context.active).filter_map(|context| context.measuring.as_mut())
    }

    pub fn launch_service(&mut self) -> Option<LaunchService> {
        self.measuring()
            .find_map(|it| if let Measuring::EachLaunch(service) = it { Some(*service) } else { None })
    }

    pub fn listeners(&self, kind: Kind) -> Vec<Listener> {
        let listener = |(context, owner): (usize, &Context)| {
            let service = *owner.services.iter().find(|service| owner.active && service.kind == kind)?;
            Some(Listener { context, service, scratch: Default::default(), external: Default::default() })
        };
        self.all.iter().enumerate().filter_map(listener).collect()
    }
}
