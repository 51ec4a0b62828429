//! RealtimeLog of the constant-rate clock.

use att_model::{Realtime, Record};

use crate::delivery::{BATCH, Delivery, Flow};

#[derive(Debug, Default)]
pub(super) struct RealtimeLog {
    pending: Vec<Realtime>,
    /// How many AMD's decoder would hold. Its batches decide which readings can merge.
    held_by_amd: usize,
}

impl RealtimeLog {
    /// With `merges`, a reading that is not later on both clocks is averaged into the last one.
    pub fn add(&mut self, new: Realtime, merges: bool, out: &mut Delivery<'_>) -> Flow {
        if merges
            && let Some(last) = self.pending.last_mut()
            && (new.shader_clock <= last.shader_clock || new.realtime_clock <= last.realtime_clock)
        {
            last.shader_clock = last.shader_clock.midpoint(new.shader_clock);
            last.realtime_clock = last.realtime_clock.midpoint(new.realtime_clock);
            return Flow::Continue(());
        }
        if out.is_due_early(self.pending.len()) {
            out.flush(&mut self.pending, |batch| Record::Realtime(batch))?;
        }
        self.pending.push(new);
        self.held_by_amd += 1;
        Flow::Continue(())
    }

    pub fn flush_if_full(&mut self, out: &mut Delivery<'_>) -> Flow {
        if self.held_by_amd >= BATCH { self.flush(out) } else { Flow::Continue(()) }
    }

    pub fn flush(&mut self, out: &mut Delivery<'_>) -> Flow {
        self.held_by_amd = 0;
        out.flush(&mut self.pending, |batch| Record::Realtime(batch))
    }
}
