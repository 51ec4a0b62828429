//! The SDK's ways to complain and to die.

use std::cell::Cell;
use std::io::Write;

// It has no destructor, so it outlives the start of `exit`.
thread_local!(static INSIDE: Cell<Option<Callback>> = const { Cell::new(None) });

/// The calls into a tool during which some SDK functions are fatal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Callback {
    Configure,
    Initialize,
    Dispatch,
    ShaderData,
    Buffer,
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

pub fn warn(message: &str) {
    let _ = std::io::stderr().write_all(format!("replay: {message}\n").as_bytes());
}

pub fn die(message: &str) -> ! {
    warn(message);
    std::process::abort()
}

pub fn segfault(cause: &str) -> ! {
    warn(&format!("{cause}: the SDK would crash"));
    // SAFETY: the process is meant to end here, past any handler.
    unsafe {
        libc::signal(libc::SIGSEGV, libc::SIG_DFL);
        libc::raise(libc::SIGSEGV);
    }
    std::process::abort()
}
