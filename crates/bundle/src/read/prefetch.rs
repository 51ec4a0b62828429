//! Reads ahead of a consumer on other threads, without changing the order.

use std::ops::ControlFlow;
use std::thread;

use att_model::Result;
use crossbeam_channel::bounded;

/// More readers than this only wait for the consumer, each holding its items.
const MOST_READERS: usize = 4;

/// Runs `read` for each job and hands its item to `take`, in the order of the jobs.
///
/// Each reader has two items, which go round: one is filled while the other waits or is used.
pub(crate) fn in_order<J: Sync, T: Default + Send>(
    jobs: &[J],
    read: impl Fn(&J, &mut T) -> Result<()> + Sync,
    mut take: impl FnMut(&mut T) -> ControlFlow<()>,
) -> Result<()> {
    let readers = thread::available_parallelism().map_or(1, usize::from).min(MOST_READERS).min(jobs.len());
    thread::scope(|scope| {
        let start_reader = |first| {
            let (give_back, spent) = bounded::<T>(2);
            let (deliver, filled) = bounded(2);
            let read = &read;
            scope.spawn(move || {
                let items = [T::default(), T::default()].into_iter().chain(spent);
                for (job, mut item) in jobs.iter().skip(first).step_by(readers).zip(items) {
                    if deliver.send(read(job, &mut item).map(|()| item)).is_err() {
                        break;
                    }
                }
            });
            (filled, give_back)
        };
        let lanes: Vec<_> = (0..readers).map(start_reader).collect();
        for (filled, give_back) in lanes.iter().cycle().take(jobs.len()) {
            // A reader only stops early by panicking, which the scope passes on.
            let Ok(item) = filled.recv() else { break };
            let mut item = item?;
            if take(&mut item).is_break() {
                break;
            }
            // The reader is gone once its last job is done.
            let _ = give_back.send(item);
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use att_model::Error;

    use super::*;

    fn collect(fail_at: u32, stop_at: u32) -> (Vec<u32>, Result<()>) {
        let mut seen = Vec::new();
        let read = |&job: &u32, item: &mut u32| {
            *item = job;
            if job == fail_at { Err(Error::new("test", "no")) } else { Ok(()) }
        };
        let outcome = in_order(&Vec::from_iter(0..50), read, |&mut item| {
            seen.push(item);
            if item == stop_at { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        (seen, outcome)
    }

    #[test]
    fn items_come_in_order_up_to_a_break_or_an_error() {
        assert_eq!(collect(99, 99), (Vec::from_iter(0..50), Ok(())));
        assert_eq!(collect(8, 7), (Vec::from_iter(0..8), Ok(())));
        assert_eq!(collect(7, 99), (Vec::from_iter(0..7), Err(Error::new("test", "no"))));
    }
}
