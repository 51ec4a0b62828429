//! The quantities that a timeline plots: bytes in use or on their way, and hardware counters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use att_model::service::ServiceRecord;
use rustc_hash::FxHashMap;

use crate::records::subject::sums;

/// One plotted quantity of an agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quantity {
    /// Bytes that are being copied to it.
    Copying,
    /// Bytes that are allocated on it.
    Allocated,
    /// Bytes of its scratch memory.
    Scratch,
    /// The counter with that id, during a launch.
    LaunchCounter(u64),
    /// The counter with that id, over the whole device.
    DeviceCounter(u64),
}

/// An agent's handle, and what is plotted of it.
pub type Plot = (u64, Quantity);

/// Follows records that come by their starts.
#[derive(Debug, Default)]
pub struct Levels {
    /// New points: each is a plot, a time, and the value from then on.
    pub points: Vec<(Plot, i64, f64)>,
    bytes: FxHashMap<Plot, f64>,
    /// The agent and the size of each allocation, by its address.
    allocations: FxHashMap<u64, (u64, u64)>,
    /// The bytes of each agent, queue and region.
    scratch: FxHashMap<(u64, u64, u32), u64>,
    /// The end, the destination and the size of each copy that is under way.
    copies: BinaryHeap<Reverse<(i64, u64, u64)>>,
}

impl Levels {
    /// Takes the next record.
    pub fn add(&mut self, record: &ServiceRecord<'_>, time: &Range<i64>) {
        const ALTERNATE_REGION: u32 = 2;
        self.end_copies(time.start);
        match record {
            ServiceRecord::Copy(copy) => {
                let Some((agent, bytes)) = copy.destination.zip(copy.bytes) else { return };
                self.change((agent, Quantity::Copying), time.start, bytes as f64);
                self.copies.push(Reverse((time.end, agent, bytes)));
            }
            ServiceRecord::Allocation(it) if it.operation.contains("FREE") => {
                let Some((agent, bytes)) = self.allocations.remove(&it.address) else { return };
                self.change((agent, Quantity::Allocated), time.start, -(bytes as f64));
            }
            ServiceRecord::Allocation(it) => {
                let Some(agent) = it.agent else { return };
                self.allocations.insert(it.address, (agent, it.bytes));
                self.change((agent, Quantity::Allocated), time.start, it.bytes as f64);
            }
            ServiceRecord::Scratch(it) => {
                let Some(bytes) = it.bytes else { return };
                let now = if it.operation.ends_with("ALLOC") { bytes } else { 0 };
                let before = self.scratch.insert((it.agent, it.queue, it.flags & ALTERNATE_REGION), now);
                self.change(
                    (it.agent, Quantity::Scratch),
                    time.start,
                    now as f64 - before.unwrap_or(0) as f64,
                );
            }
            ServiceRecord::Counters(it) => {
                for (counter, sum) in sums(&it.values) {
                    let plot = (it.launch.shape.agent, Quantity::LaunchCounter(counter));
                    self.points.extend([(plot, time.start, sum), (plot, time.end, 0.0)]);
                }
            }
            ServiceRecord::DeviceCounters(it) => {
                for (counter, sum) in sums(&it.values) {
                    self.points.push(((it.agent, Quantity::DeviceCounter(counter)), time.start, sum));
                }
            }
            _ => {}
        }
    }

    /// Ends the copies that are over by `now`.
    pub fn end_copies(&mut self, now: i64) {
        while let Some(&Reverse((end, agent, bytes))) = self.copies.peek()
            && end <= now
        {
            self.copies.pop();
            self.change((agent, Quantity::Copying), end, -(bytes as f64));
        }
    }

    fn change(&mut self, plot: Plot, time: i64, bytes: f64) {
        let level = self.bytes.entry(plot).or_default();
        *level += bytes;
        self.points.push((plot, time, *level));
    }
}
