//! Lets the finding of tokens run ahead of their use, on a thread of its own.

use std::ops::ControlFlow::Continue;

use att_model::{Spares, relay};

use crate::delivery::Flow;

/// Takes a batch. It may swap it for a spent one.
pub(crate) type Filled<'a, Batch> = dyn FnMut(&mut Batch) -> Flow + 'a;

/// Gives the batches that `scan` fills to `apply`, until that breaks. Each takes the memory of `size` instructions.
/// `None` if no thread was to be had.
pub(crate) fn on_own_thread<Batch: Default + Send>(
    scan: impl FnOnce(&mut Filled<'_, Batch>) -> Flow + Send,
    size: usize,
    apply: &mut Filled<'_, Batch>,
) -> Option<Flow> {
    let spares = &Spares::<Batch>::default();
    std::thread::scope(|scope| {
        let (mut sender, batches) = relay();
        let scan_ahead =
            move || scan(&mut |batch| sender.send(std::mem::replace(batch, spares.take()), size));
        std::thread::Builder::new().spawn_scoped(scope, scan_ahead).ok()?;
        Some({ batches }.try_for_each(|mut batch| {
            apply(&mut batch)?;
            spares.give_back(batch);
            Continue(())
        }))
    })
}
