//! Being a guest: threads, panics, forks and stderr, none of which may disturb the application.

use std::ffi::OsStr;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::time::{Duration, Instant};
use std::{env, io, mem, ptr, thread};

use att_model::{Code, Result, printable};

/// Runs the body of a callback. A panic ends there, and gives `None`.
pub(crate) fn shielded<T>(body: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(body)).ok()
}

/// The SDK's clock.
pub(crate) fn now_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it stores one time. rustix would read the vDSO by itself, which Valgrind has unmapped.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Waits for something that nobody announces. `false` if it has not happened after `patience`.
pub(crate) fn poll_until(patience: Duration, mut has_happened: impl FnMut() -> bool) -> bool {
    const PERIOD: Duration = Duration::from_millis(1);
    let start = Instant::now();
    while !has_happened() {
        if start.elapsed() >= patience {
            return false;
        }
        thread::sleep(PERIOD);
    }
    true
}

/// Starts a thread that is never joined and takes none of the application's signals.
pub(crate) fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<thread::Thread> {
    // SAFETY: the sets are plain data, and the caller's mask is put back.
    let spawned = unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = thread::Builder::new().name(name.to_owned()).spawn(body);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        spawned
    };
    spawned
        .map(|handle| handle.thread().clone())
        .map_err(|cause| Code::NoThread.error(format!("cannot start the thread {name}: {cause}")))
}

/// Sets or removes a variable. Only for the SDK's start-up and detach.
pub(crate) fn set_variable(name: &OsStr, value: Option<&OsStr>) {
    // SAFETY: as safe as the SDK's own start-up and attach, which set variables in the same process.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}

/// Sets one of the SDK's switches, unless a launcher has.
pub(crate) fn switch_on(name: &str) {
    if env::var_os(name).is_none_or(|value| value != "1") {
        set_variable(name.as_ref(), Some("1".as_ref()));
    }
}

/// Writes one line to the application's stderr.
pub(crate) fn say(text: &impl ToString) {
    let line = format!("att-launch: {}\n", printable(&text.to_string().replace('\n', "; ")));
    let _ = io::Write::write_all(&mut Stderr, line.as_bytes());
}

/// Stderr without Rust's lock, which a fork may have copied, and without raising SIGPIPE.
struct Stderr;

impl io::Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = libc::pollfd { fd: libc::STDERR_FILENO, events: 0, revents: 0 };
        // SAFETY: both calls keep within the memory that they are given.
        let written = unsafe {
            libc::poll(&mut state, 1, 0);
            if state.revents == 0 { libc::write(state.fd, bytes.as_ptr().cast(), bytes.len()) } else { 0 }
        };
        written.try_into().map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One more than the forks between the first process and this one. Cheaper to ask than the pid.
static GENERATION: AtomicU64 = AtomicU64::new(1);

fn watch_forks() {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Relaxed);
    }
    if !WATCHING.swap(true, Relaxed) {
        // SAFETY: the handler touches one atomic, which is allowed between fork and exec.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}

/// A value that a forked child does not share: it has none of the threads that held its locks.
///
/// Values are never freed, as the SDK's threads may call back until the process is gone.
pub(crate) struct PerProcess<T: 'static> {
    latest: AtomicPtr<(u64, T)>,
    /// The generation in which a thread is making the value.
    making: AtomicU64,
    shared: PhantomData<&'static T>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self { latest: AtomicPtr::new(ptr::null_mut()), making: AtomicU64::new(0), shared: PhantomData }
    }

    fn latest(&self) -> Option<&'static (u64, T)> {
        // SAFETY: the pointer is null or a leaked box.
        unsafe { self.latest.load(Acquire).as_ref() }
    }

    /// This process's value.
    pub fn get(&self) -> Option<&'static T> {
        self.latest().filter(|(made_in, _)| *made_in == GENERATION.load(Relaxed)).map(|(_, value)| value)
    }

    /// Replaces it.
    pub fn set(&self, value: T) -> &'static T {
        watch_forks();
        let slot = Box::into_raw(Box::new((GENERATION.load(Relaxed), value)));
        self.latest.store(slot, Release);
        // SAFETY: the box is leaked, and only ever read.
        unsafe { &(*slot).1 }
    }

    /// This process's value; if it has none, what `make` makes of an ancestor's.
    pub fn get_or_make(&self, make: impl FnOnce(Option<&'static T>) -> T) -> &'static T {
        let generation = GENERATION.load(Relaxed);
        loop {
            if let Some(value) = self.get() {
                return value;
            }
            if self.making.swap(generation, AcqRel) != generation {
                break;
            }
            thread::yield_now();
        }
        let made = panic::catch_unwind(AssertUnwindSafe(|| {
            self.get().unwrap_or_else(|| self.set(make(self.latest().map(|(_, value)| value))))
        }));
        self.making.store(0, Release);
        made.unwrap_or_else(|cause| panic::resume_unwind(cause))
    }
}
