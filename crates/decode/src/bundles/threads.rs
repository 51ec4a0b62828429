//! A fixed number of threads that share long tasks, and the short jobs that those tasks hand off.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use att_model::{Error, Result, lock};
use crossbeam_channel::{Sender, bounded};

const MOST_JOBS: usize = 256;

/// Where a task hands off its jobs.
pub(super) struct JobQueue<'a, Job> {
    queue: Sender<(usize, Job)>,
    shared: &'a Shared<'a, Job>,
}

struct Shared<'a, Job> {
    work: &'a (dyn Fn(Job) -> Result<()> + Sync),
    /// The sizes of the queued jobs, and the most that they may add up to.
    queued: AtomicUsize,
    limit: usize,
    failed: AtomicBool,
    error: Mutex<Option<Error>>,
}

impl<Job> Shared<'_, Job> {
    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            lock(&self.error).get_or_insert(error);
            self.failed.store(true, Relaxed);
        }
    }
}

impl<Job> JobQueue<'_, Job> {
    /// Queues a job. If the others are too far behind, the task does it itself, so that no thread
    /// ever waits for room.
    pub fn submit(&self, size: usize, job: Job) {
        let has_room = self.shared.queued.fetch_add(size, Relaxed) < self.shared.limit;
        let refused = if has_room {
            self.queue.try_send((size, job)).err().map(|full| full.into_inner().1)
        } else {
            Some(job)
        };
        if let Some(job) = refused {
            self.shared.queued.fetch_sub(size, Relaxed);
            self.shared.note((self.shared.work)(job));
        }
    }

    /// Queues a job that can be left out, and is if the others are too far behind.
    pub fn offer(&self, job: Job) {
        if self.shared.queued.load(Relaxed) < self.shared.limit {
            let _ = self.queue.try_send((0, job));
        }
    }

    /// Whether a task or a job has failed, so that there is no point in going on.
    pub fn failed(&self) -> bool {
        self.shared.failed.load(Relaxed)
    }
}

/// Starts `tasks` in order on `threads` threads, the caller's among them. A thread that finds no
/// task left does the queued jobs, whose sizes may add up to about `limit`. Returns the first error.
pub(super) fn run<Task, Job: Send>(
    threads: usize,
    tasks: impl Iterator<Item = Task> + Send,
    perform: impl Fn(Task, &JobQueue<'_, Job>) -> Result<()> + Sync,
    limit: usize,
    work: impl Fn(Job) -> Result<()> + Sync,
) -> Result<()> {
    let limit = if threads > 1 { limit } else { 0 };
    let shared = Shared {
        work: &work,
        queued: AtomicUsize::new(0),
        limit,
        failed: AtomicBool::new(false),
        error: Mutex::new(None),
    };
    let (tasks, (queue, jobs)) = (Mutex::new(tasks), bounded(MOST_JOBS));
    let serve = |queue| {
        let job_queue = JobQueue { queue, shared: &shared };
        while let Some(task) = (!job_queue.failed()).then(|| lock(&tasks).next()).flatten() {
            shared.note(perform(task, &job_queue));
        }
        drop(job_queue);
        for (size, job) in &jobs {
            shared.queued.fetch_sub(size, Relaxed);
            shared.note(work(job));
        }
    };
    std::thread::scope(|scope| {
        for queue in std::iter::repeat_n(&queue, threads - 1).cloned() {
            // With fewer threads than were asked for, the work is only slower.
            let _ = std::thread::Builder::new().spawn_scoped(scope, || serve(queue));
        }
        serve(queue);
    });
    lock(&shared.error).take().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_is_done_once_with_any_number_of_threads() {
        for threads in [1, 2, 7] {
            let sum = AtomicUsize::new(0);
            let perform = |task: usize, job_queue: &JobQueue<'_, usize>| {
                (0..500).for_each(|job| job_queue.submit(3, task * 500 + job));
                Ok(())
            };
            let work = |job| {
                sum.fetch_add(job, Relaxed);
                Ok(())
            };
            assert_eq!(run(threads, 0..4, perform, 10, work), Ok(()));
            assert_eq!(sum.into_inner(), 1999 * 1000);
        }
    }

    #[test]
    fn an_offered_job_is_done_only_if_another_thread_has_room() {
        for (threads, expected) in [(1, 0), (2, 1)] {
            let done = AtomicUsize::new(0);
            let perform = |(), job_queue: &JobQueue<'_, ()>| {
                job_queue.offer(());
                Ok(())
            };
            let work = |()| {
                done.fetch_add(1, Relaxed);
                Ok(())
            };
            assert_eq!(run(threads, [()].into_iter(), perform, 10, work), Ok(()));
            assert_eq!(done.into_inner(), expected);
        }
    }

    #[test]
    fn a_failed_job_ends_the_run_with_its_error() {
        let started = AtomicUsize::new(0);
        let perform = |_, job_queue: &JobQueue<'_, ()>| {
            started.fetch_add(1, Relaxed);
            job_queue.submit(1, ());
            Ok(())
        };
        assert_eq!(
            run(1, 0..4, perform, 10, |()| Err(Error::new("disk_full", ""))).unwrap_err().code,
            "disk_full"
        );
        assert_eq!(started.into_inner(), 1);
    }
}
