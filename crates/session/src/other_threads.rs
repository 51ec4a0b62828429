//! Waiting for the other threads to get out of a few microseconds of SDK code that no callback marks.
//!
//! A fixed pause will not do, as a busy machine can hold a thread off the CPU for any time.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::host::poll_until;

const THREADS: &str = "/proc/self/task";

/// For threads that get no CPU at all.
const PATIENCE: Duration = Duration::from_millis(500);

/// CPU time is counted in ticks, so two are at least one whole one.
const ENOUGH_TICKS: u64 = 2;

/// Waits until each other thread has been seen asleep, or has had its turn on a CPU.
pub(crate) fn let_them_move_on() {
    // A thread that slept on a lock in the first round has been woken by the second.
    for _ in 0..2 {
        let mut busy = busy_threads();
        poll_until(PATIENCE, || {
            busy.retain(|(folder, at_first)| {
                ticks_if_busy(folder).is_some_and(|now| now < at_first + ENOUGH_TICKS)
            });
            busy.is_empty()
        });
    }
}

/// The folder in `/proc` of each other thread that is busy, and its CPU time.
fn busy_threads() -> Vec<(PathBuf, u64)> {
    let own = own_folder();
    let threads = fs::read_dir(THREADS).into_iter().flatten().flatten();
    let others = threads.map(|thread| thread.path()).filter(|folder| *folder != own);
    others.filter_map(|folder| ticks_if_busy(&folder).map(|ticks| (folder, ticks))).collect()
}

fn own_folder() -> PathBuf {
    let link = fs::read_link("/proc/thread-self").unwrap_or_default();
    Path::new(THREADS).join(link.file_name().unwrap_or_default())
}

/// A thread's CPU time, if it runs, or waits for a CPU or a page.
fn ticks_if_busy(folder: &Path) -> Option<u64> {
    let stat = fs::read(folder.join("stat")).ok()?;
    // The thread's name comes before, in parentheses, and may hold any bytes.
    let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let mut fields = after_name.split_whitespace();
    let (state, user_ticks, system_ticks) = (fields.next()?, fields.nth(10)?, fields.next()?);
    matches!(state, "R" | "D").then_some(user_ticks.parse::<u64>().ok()? + system_ticks.parse::<u64>().ok()?)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::sync::mpsc;
    use std::thread;

    use super::*;

    #[test]
    fn a_thread_is_busy_and_gains_ticks_until_it_sleeps() {
        static MAY_SLEEP: AtomicBool = AtomicBool::new(false);
        let (sender, its_folder) = mpsc::channel();
        let spin_then_sleep = move || {
            sender.send(own_folder()).unwrap();
            while !MAY_SLEEP.load(Relaxed) {
                std::hint::spin_loop();
            }
            loop {
                thread::park();
            }
        };
        thread::Builder::new().name("a) S (b".into()).spawn(spin_then_sleep).unwrap();
        let folder = its_folder.recv().unwrap();
        let is_busy_after = |least| busy_threads().iter().any(|(it, ticks)| *it == folder && *ticks >= least);
        assert!(poll_until(Duration::from_secs(60), || is_busy_after(ENOUGH_TICKS)));
        MAY_SLEEP.store(true, Relaxed);
        assert!(poll_until(Duration::from_secs(60), || !is_busy_after(0)));
    }
}
