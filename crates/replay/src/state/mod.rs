//! The runtime's one piece of shared state. Its lock is never held while a tool's code runs.

pub mod buffers;
pub mod contexts;
pub mod loader;
pub mod measuring;
pub mod queue;
pub mod ranges;
pub mod registry;
pub mod tracer;

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::{LazyLock, Mutex, MutexGuard};

use att_model::lock;

use self::buffers::Buffer;
use self::contexts::Contexts;
use self::loader::Loader;
use self::measuring::Configs;
use self::queue::Queue;
use self::ranges::Ranges;
use self::registry::Registry;

#[derive(Default)]
pub struct State {
    pub registry: Registry,
    pub contexts: Contexts,
    pub buffers: Vec<Buffer>,
    pub counter_configs: Configs,
    pub spm_configs: Configs,
    pub loader: Loader,
    pub queue: Queue,
    pub ranges: Ranges,
    /// Whether the GPU runtime has started.
    pub running: bool,
    /// Whether this is a forked copy of a running runtime, which has no threads and no GPU.
    pub forked: bool,
}

pub type Guard = MutexGuard<'static, State>;

static STATE: LazyLock<Mutex<State>> = LazyLock::new(|| {
    // SAFETY: the handlers live as long as the process, since the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(hold_over_fork), Some(release_after_fork), Some(enter_child)) };
    Mutex::default()
});

pub fn state() -> Guard {
    lock(&STATE)
}

// It has no destructor, so it outlives the start of `exit`.
thread_local! {
    static HELD: Cell<Option<ManuallyDrop<Guard>>> = const { Cell::new(None) };
}

/// Keeps a child from inheriting the lock from a thread that it does not have.
extern "C" fn hold_over_fork() {
    HELD.set(Some(ManuallyDrop::new(state())));
}

extern "C" fn release_after_fork() {
    drop(HELD.take().map(ManuallyDrop::into_inner));
}

extern "C" fn enter_child() {
    release_after_fork();
    let mut state = state();
    state.forked = state.running;
}
