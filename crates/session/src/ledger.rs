//! What a harness or a trigger has asked for, and which traces are on their way or on disk.
//!
//! It exists before the SDK has started the tool, since a harness may ask before its first GPU call.
//! Nothing is written to disk under its lock.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use att_capture::filter::KernelFilter;
use att_model::{Result, lock};

use crate::host::{self, PerProcess};
use crate::kernels::KernelState;
use crate::store::Destination;

/// Names a request for traces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub u64);

/// A trace for which no more data will come.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The request that it answers; `None` if the options chose it.
    pub request: Option<RequestId>,
    /// That request's label.
    pub label: Option<String>,
    /// The demangled name of its kernel, or of its first.
    pub kernel: String,
    /// Which launch of that kernel it was, from 1; 0 if the launch was not counted.
    pub launch: u64,
    /// The process-wide dispatch id.
    pub dispatch_id: u64,
    /// The GPU's handle in file names.
    pub agent: u64,
    /// The process folder, which holds its raw files.
    pub folder: PathBuf,
    /// One raw file for each shader engine.
    pub files: Vec<PathBuf>,
    /// Their total size.
    pub bytes: u64,
    /// Whether every shader engine's file is there.
    pub complete: bool,
    /// The viewer bundle, once the trace is decoded.
    pub bundle: Option<PathBuf>,
    /// The per-instruction table, once the trace is decoded.
    pub stats_csv: Option<PathBuf>,
}

/// Called for each finished trace.
pub(crate) type Listener = Arc<dyn Fn(&Trace) + Send + Sync>;

/// Why a launch is to be traced. While it lives, its request is not done.
pub(crate) struct Choice {
    pub request: Option<RequestId>,
    pub label: Option<String>,
    /// `--max-traces` applies. It does not to a request that names its own count.
    pub limited: bool,
    ledger: Option<&'static Ledger>,
}

impl Choice {
    pub fn by_options(label: Option<String>) -> Self {
        Self { request: None, label, limited: true, ledger: None }
    }

    /// Whether a harness's region chose the launch.
    pub fn is_region(&self) -> bool {
        self.request.is_some() && self.limited
    }
}

impl Drop for Choice {
    fn drop(&mut self) {
        if let Some((ledger, id)) = self.ledger.zip(self.request) {
            ledger.change(|state| state.requests.get_mut(&id).map(|request| request.choices -= 1));
        }
    }
}

struct Request {
    /// `None` takes the kernels that the options let through.
    filter: Option<KernelFilter>,
    label: Option<String>,
    /// The launches that it still takes; `None` for all until it is closed.
    remaining: Option<u64>,
    choices: usize,
}

impl Request {
    fn is_armed(&self) -> bool {
        self.remaining != Some(0)
    }
}

struct OpenTrace {
    trace: Trace,
    /// The shader engines that have yet to deliver.
    missing: u64,
    /// By shader engine, the files that no callback has begun to write.
    destinations: BTreeMap<u32, Destination>,
}

#[derive(Default)]
struct State {
    last_request: u64,
    last_trace: u32,
    /// Those that are armed or have a [`Choice`] alive.
    requests: BTreeMap<RequestId, Request>,
    open: BTreeMap<NonZeroU32, OpenTrace>,
    finished: Vec<Trace>,
    listener: Option<Listener>,
    announcer: Option<Thread>,
    /// How many of `finished` the listener is through with.
    announced: usize,
    /// A thread has gone to sleep since the last wake-up.
    has_sleepers: bool,
}

impl State {
    /// Notes and returns whether the caller is about to wait for a change.
    fn sleep_if(&mut self, must_wait: bool) -> bool {
        self.has_sleepers |= must_wait;
        must_wait
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// The newest armed request, or 0. A kernel that none up to it wants takes no lock.
    newest_armed: AtomicU64,
    state: Mutex<State>,
    changed: Condvar,
}

impl Ledger {
    /// This process's ledger.
    pub fn own() -> &'static Self {
        static LEDGER: PerProcess<Ledger> = PerProcess::new();
        LEDGER.get_or_make(|_| Self::default())
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        state.requests.retain(|_, request| request.is_armed() || request.choices > 0);
        let newest = state.requests.iter().rfind(|(_, request)| request.is_armed());
        self.newest_armed.store(newest.map_or(0, |(id, _)| id.0), SeqCst);
        self.wake_sleepers(&mut state);
        result
    }

    /// A wake-up is a system call even if nobody sleeps, and the GPU may be waiting for this thread.
    fn wake_sleepers(&self, state: &mut State) {
        if std::mem::take(&mut state.has_sleepers) {
            self.changed.notify_all();
        }
    }

    pub fn request(
        &self,
        filter: Option<KernelFilter>,
        count: Option<u64>,
        label: Option<String>,
    ) -> RequestId {
        self.change(|state| {
            state.last_request += 1;
            let id = RequestId(state.last_request);
            state.requests.insert(id, Request { filter, label, remaining: count, choices: 0 });
            id
        })
    }

    pub fn has_issued(&self, id: RequestId) -> bool {
        (1..=lock(&self.state).last_request).contains(&id.0)
    }

    /// Makes a request take no more launches. Returns whether it still took any.
    pub fn close(&self, id: RequestId) -> bool {
        self.change(|state| {
            state.requests.get_mut(&id).is_some_and(|request| request.remaining.replace(0) != Some(0))
        })
    }

    pub fn close_requests(&self) {
        self.change(|state| state.requests.values_mut().for_each(|request| request.remaining = Some(0)));
    }

    /// Gives a launch to the newest request that wants its kernel, so an inner region wins.
    pub fn choose(&'static self, kernel: &KernelState) -> Option<Choice> {
        if self.newest_armed.load(SeqCst) <= kernel.unwanted_through.load(SeqCst) {
            return None;
        }
        self.change(|state| {
            let wants = |request: &Request| {
                request.filter.as_ref().map_or(kernel.matched, |filter| filter.matches(&kernel.symbol))
            };
            let Some((&id, request)) =
                state.requests.iter_mut().rfind(|(_, request)| request.is_armed() && wants(request))
            else {
                kernel.unwanted_through.store(state.last_request, SeqCst);
                return None;
            };
            request.remaining = request.remaining.map(|count| count - 1);
            request.choices += 1;
            let (label, limited) = (request.label.clone(), request.remaining.is_none());
            Some(Choice { request: Some(id), label, limited, ledger: Some(self) })
        })
    }

    /// Starts to await a trace's data from each shader engine that has a destination, and numbers it.
    pub fn open(&self, trace: Trace, destinations: BTreeMap<u32, Destination>) -> NonZeroU32 {
        let missing = destinations.keys().map(|engine| 1 << engine).sum();
        let mut state = lock(&self.state);
        let number = NonZeroU32::new(state.last_trace.wrapping_add(1)).unwrap_or(NonZeroU32::MIN);
        state.last_trace = number.get();
        state
            .open
            .insert(number, OpenTrace { trace: Trace { complete: true, ..trace }, missing, destinations });
        number
    }

    /// The number and dispatch id of the trace that an engine's data belongs to, and where the data
    /// goes. Without a number it is the GPU's oldest trace, as a GPU takes one at a time.
    pub fn accept(
        &self,
        number: Option<NonZeroU32>,
        agent: u64,
        engine: u32,
    ) -> Option<(NonZeroU32, u64, Destination)> {
        let mut state = lock(&self.state);
        let numbers = number.unwrap_or(NonZeroU32::MIN)..=number.unwrap_or(NonZeroU32::MAX);
        let mut candidates = state.open.range_mut(numbers).filter(|(_, open)| open.trace.agent == agent);
        candidates.find_map(|(&number, open)| {
            Some((number, open.trace.dispatch_id, open.destinations.remove(&engine)?))
        })
    }

    /// `saved` is the engine's file and its size, unless it could not be written.
    pub fn delivered(&self, number: NonZeroU32, engine: u32, saved: Option<(PathBuf, u64)>) {
        let mut state = lock(&self.state);
        let Some(OpenTrace { trace, missing, .. }) = state.open.get_mut(&number) else { return };
        *missing &= !(1 << engine);
        trace.complete &= saved.is_some();
        if let Some((file, bytes)) = saved {
            trace.files.push(file);
            trace.bytes += bytes;
        }
        if *missing == 0 {
            let finished = state.open.remove(&number).map(|open| open.trace);
            state.finished.extend(finished);
            self.wake_sleepers(&mut state);
        }
    }

    /// Finishes one open trace, or all. Returns them with the masks of their missing engines.
    pub fn abandon(&self, only: Option<NonZeroU32>) -> Vec<(Trace, u64)> {
        self.change(|state| {
            let open = state.open.extract_if(.., |&number, _| only.is_none_or(|only| only == number));
            let lost: Vec<_> =
                open.map(|(_, open)| (Trace { complete: false, ..open.trace }, open.missing)).collect();
            state.finished.extend(lost.iter().map(|(trace, _)| trace.clone()));
            lost
        })
    }

    /// Reads or amends the finished traces, which are in the order in which they finished.
    pub fn with_finished<T>(&self, body: impl FnOnce(&mut [Trace]) -> T) -> T {
        body(&mut lock(&self.state).finished)
    }

    /// Waits until a request is done, or else until the traces begun so far are. `false` on timeout.
    pub fn wait(&self, request: Option<RequestId>, timeout: Duration) -> bool {
        let state = lock(&self.state);
        let begun = state.last_trace;
        let in_listener =
            state.announcer.as_ref().is_some_and(|announcer| announcer.id() == thread::current().id());
        let pending = |state: &State| {
            let concerns = |trace: &Trace| request.is_none() || trace.request == request;
            let unannounced = if in_listener || state.listener.is_none() {
                &[]
            } else {
                &state.finished[state.announced..]
            };
            request.is_some_and(|id| state.requests.contains_key(&id))
                || state.open.iter().any(|(number, open)| {
                    concerns(&open.trace) && (request.is_some() || number.get() <= begun)
                })
                || unannounced.iter().any(concerns)
        };
        self.wait_while(state, timeout, pending)
    }

    pub fn has_open_traces(&self) -> bool {
        !lock(&self.state).open.is_empty()
    }

    /// Waits for the data of the traces begun so far, but not for the listener. `false` on timeout.
    pub fn wait_for_data(&self, timeout: Duration) -> bool {
        let state = lock(&self.state);
        let begun = state.last_trace;
        self.wait_while(state, timeout, |state| state.open.keys().any(|number| number.get() <= begun))
    }

    fn wait_while(
        &self,
        state: MutexGuard<'_, State>,
        timeout: Duration,
        pending: impl Fn(&State) -> bool,
    ) -> bool {
        let waited = self.changed.wait_timeout_while(state, timeout, |state| state.sleep_if(pending(state)));
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// The listener gets the traces that finish from now on, on a thread where it may take its time.
    pub fn listen(&'static self, listener: Option<Listener>) -> Result<()> {
        let replaced = self.change(|state| {
            if state.announcer.is_none() && listener.is_some() {
                state.announcer = Some(host::spawn("att-callback", || self.announce())?);
            }
            if state.listener.is_none() {
                state.announced = state.finished.len();
            }
            Ok(std::mem::replace(&mut state.listener, listener))
        });
        replaced.map(drop)
    }

    fn announce(&self) {
        loop {
            let quiet = |state: &mut State| {
                state.sleep_if(state.listener.is_none() || state.announced == state.finished.len())
            };
            let state =
                self.changed.wait_while(lock(&self.state), quiet).unwrap_or_else(PoisonError::into_inner);
            let (position, listener) = (state.announced, state.listener.clone());
            let trace = state.finished[position].clone();
            drop(state);
            host::shielded(|| listener.map(|listener| listener(&trace)));
            self.change(|state| state.announced = state.announced.max(position + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use att_capture::options::Options;

    use super::*;

    fn ledger() -> &'static Ledger {
        Box::leak(Box::default())
    }

    fn filter(regex: &str) -> Option<KernelFilter> {
        KernelFilter::new(&Options { kernel_regex: Some(regex.to_owned()), ..Options::default() }).ok()
    }

    #[test]
    fn a_request_takes_its_count_of_its_kernels() {
        let (ledger, kernel) = (ledger(), |name: &str| KernelState::new(1, name.to_owned(), true));
        let (gemm, copy) = (kernel("gemm.kd"), kernel("copy.kd"));
        let takers = || [&copy, &gemm].map(|kernel| ledger.choose(kernel).and_then(|choice| choice.request));
        let counted = Some(ledger.request(filter("gemm"), Some(2), None));
        assert_eq!(takers(), [None, counted]);
        let region = ledger.request(None, None, None);
        assert_eq!(takers(), [Some(region); 2]);
        assert!(ledger.close(region) && !ledger.close(region));
        assert_eq!([takers(), takers()], [[None, counted], [None, None]]);
    }

    #[test]
    fn waiting_ends_when_the_data_is_there_and_the_listener_has_run() {
        let (ledger, (sender, heard)) = (ledger(), std::sync::mpsc::channel());
        ledger.listen(Some(Arc::new(move |trace: &Trace| sender.send(trace.bytes).unwrap()))).unwrap();
        let request = Some(ledger.request(None, Some(1), None));
        assert!(!ledger.wait(request, Duration::ZERO) && ledger.wait(None, Duration::ZERO));
        let choice = ledger.choose(&KernelState::new(1, String::new(), true));
        assert!(!ledger.wait(request, Duration::ZERO));
        let file = |name: &str| Destination { name: name.into(), path: name.into() };
        let files = [(0, file("a")), (2, file("b"))].into();
        let number = ledger.open(Trace { request, agent: 7, dispatch_id: 4, ..Trace::default() }, files);
        drop(choice);

        assert_eq!(
            [1, 2, 2].map(|engine| ledger.accept(None, 7, engine)),
            [None, Some((number, 4, file("b"))), None]
        );
        ledger.delivered(number, 0, Some(("a".into(), 8)));
        assert!(!ledger.wait(request, Duration::ZERO) && !ledger.wait(None, Duration::ZERO));
        ledger.delivered(number, 2, None);
        assert!(ledger.wait(request, Duration::MAX));
        assert_eq!(heard.try_recv(), Ok(8));
        assert!(!ledger.with_finished(|traces| traces[0].complete));
    }

    #[test]
    fn a_delivery_wakes_a_thread_that_waits_for_it() {
        let (ledger, file) = (ledger(), Destination { name: String::new(), path: PathBuf::new() });
        let number = ledger.open(Trace::default(), [(0, file)].into());
        let (sender, woken) = std::sync::mpsc::channel();
        thread::spawn(move || sender.send(ledger.wait(None, Duration::MAX)));
        while !lock(&ledger.state).has_sleepers {
            thread::yield_now();
        }
        ledger.delivered(number, 0, None);
        assert_eq!(woken.recv_timeout(Duration::from_secs(60)), Ok(true));
    }
}
