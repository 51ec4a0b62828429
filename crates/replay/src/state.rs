//! The runtime's one piece of shared state. Its lock is never held while a tool's code runs.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::sync::{LazyLock, Mutex, MutexGuard};

use att_model::lock;

use crate::code_objects::Loader;
use crate::contexts::Contexts;
use crate::markers::Ranges;
use crate::queue::Queue;
use crate::registration::Registry;

#[derive(Default)]
pub struct State {
    pub registry: Registry,
    pub contexts: Contexts,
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

// Neither has a destructor, so both outlive the start of `exit`.
thread_local! {
    static HELD: Cell<Option<ManuallyDrop<Guard>>> = const { Cell::new(None) };
    static INSIDE: Cell<Option<Callback>> = const { Cell::new(None) };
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

/// The calls into a tool during which some SDK functions are fatal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callback {
    Configure,
    Initialize,
    Dispatch,
    ShaderData,
}

impl Callback {
    pub fn run<T>(self, call: impl FnOnce() -> T) -> T {
        let outer = INSIDE.replace(Some(self));
        let result = call();
        INSIDE.set(outer);
        result
    }

    /// Ends the process if this thread is inside one of those callbacks.
    pub fn forbid(action: &str, callbacks: &[Self]) {
        if let Some(inside) = INSIDE.get().filter(|inside| callbacks.contains(inside)) {
            die(&format!("{action} inside the {inside:?} callback: the SDK would hang or abort"));
        }
    }
}

/// A base for handles. The SDK's are random, so a tool may assume nothing about them.
pub fn random_base() -> u64 {
    255 + RandomState::new().hash_one(std::process::id()) % (65_536 - 255)
}

pub fn warn(message: &str) {
    let _ = std::io::stderr().write_all(format!("replay: {message}\n").as_bytes());
}

pub fn die(message: &str) -> ! {
    warn(message);
    std::process::abort()
}
