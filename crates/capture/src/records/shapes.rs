//! The short form of launches. A `shape` record fills a slot with what the launches of a kernel mostly share,
//! and each `ran` record names that slot. That takes half off a launch. A `counted` record adds a launch's counters.

use att_model::service::{CounterValue, LaunchCounters, TimedLaunch};
use att_model::{Launch, Shape, known};
use serde::Deserialize;

use super::pack::{self, Pack};
use super::with_length;

/// How the three kinds of record start.
pub(super) const SHAPE: &[u8] = b"\x81\xA5shape";
pub(super) const RAN: &[u8] = b"\x81\xA3ran";
pub(super) const COUNTED: &[u8] = b"\x81\xA7counted";

/// As many as MessagePack numbers in one byte.
const SLOTS: usize = 128;

/// What the slots hold at some place in the file.
#[derive(Debug, Default)]
pub(super) struct Shapes(Vec<Option<Shape>>);

#[derive(Deserialize)]
struct StoredLaunch<'a> {
    slot: usize,
    dispatch_id: u64,
    number: u64,
    start_ns: u64,
    duration_ns: u64,
    correlation: Option<u64>,
    stream: Option<u64>,
    renamed: Option<&'a str>,
}

impl Shapes {
    pub fn forget(&mut self) {
        self.0.clear();
    }

    fn fill(&mut self, slot: usize, shape: Shape) {
        self.0.resize(self.0.len().max(slot + 1), None);
        self.0[slot] = Some(shape);
    }

    /// Appends a launch, after its shape if the slot holds another.
    #[inline]
    pub fn append(&mut self, timed: &TimedLaunch<'_>, out: &mut Vec<u8>) {
        let slot = self.slot_for(&timed.launch.shape, out);
        with_length(out, |out| {
            out.extend_from_slice(RAN);
            pack_launch(slot, timed, out);
        });
    }

    /// The same, for a launch with its counters.
    #[inline]
    pub fn append_counted(
        &mut self,
        timed: &TimedLaunch<'_>,
        values: impl Iterator<Item = CounterValue>,
        out: &mut Vec<u8>,
    ) {
        let slot = self.slot_for(&timed.launch.shape, out);
        with_length(out, |out| {
            out.extend_from_slice(COUNTED);
            pack::array_header(2, out);
            pack_launch(slot, timed, out);
            pack::array_of_unknown_length(values, out);
        });
    }

    #[inline(always)]
    fn slot_for(&mut self, shape: &Shape, out: &mut Vec<u8>) -> u64 {
        let slot = shape.kernel_id % SLOTS as u64;
        if !matches!(self.0.get(slot as usize), Some(Some(held)) if held == shape) {
            self.fill(slot as usize, *shape);
            with_length(out, |out| {
                out.extend_from_slice(SHAPE);
                (slot, *shape).pack(out);
            });
        }
        slot
    }

    /// Takes what follows [`SHAPE`]. `None` if it is damaged.
    pub fn learn(&mut self, fields: &[u8]) -> Option<()> {
        let (slot, shape): (usize, Shape) = rmp_serde::from_slice(fields).ok()?;
        (slot < SLOTS).then(|| self.fill(slot, shape))
    }

    /// The launch in what follows [`RAN`]. `None` if it is damaged, or its slot is empty.
    pub fn launch<'a>(&self, fields: &'a [u8]) -> Option<TimedLaunch<'a>> {
        self.whole(rmp_serde::from_slice(fields).ok()?)
    }

    /// The same, for what follows [`COUNTED`].
    pub fn counters(&self, fields: &[u8]) -> Option<LaunchCounters> {
        let (stored, values) = rmp_serde::from_slice(fields).ok()?;
        let TimedLaunch { launch, correlation, stream, renamed } = self.whole(stored)?;
        Some(LaunchCounters { launch, correlation, stream, values, renamed: renamed.map(str::to_owned) })
    }

    fn whole<'a>(&self, stored: StoredLaunch<'a>) -> Option<TimedLaunch<'a>> {
        let StoredLaunch { slot, dispatch_id, number, start_ns, duration_ns, correlation, stream, renamed } =
            stored;
        let launch = Launch {
            dispatch_id,
            number: known(number),
            shape: (*self.0.get(slot)?)?,
            start_ns: known(start_ns),
            end_ns: known(start_ns.wrapping_add(duration_ns)),
        };
        Some(TimedLaunch { launch, correlation, stream, renamed })
    }
}

/// As a [`StoredLaunch`].
#[inline(always)]
fn pack_launch(slot: u64, timed: &TimedLaunch<'_>, out: &mut Vec<u8>) {
    let TimedLaunch { launch, correlation, stream, renamed } = timed;
    let (start_ns, end_ns) = (launch.start_ns.unwrap_or(0), launch.end_ns.unwrap_or(0));
    pack::array_header(8, out);
    slot.pack(out);
    launch.dispatch_id.pack(out);
    launch.number.unwrap_or(0).pack(out);
    start_ns.pack(out);
    end_ns.wrapping_sub(start_ns).pack(out);
    correlation.pack(out);
    stream.pack(out);
    renamed.pack(out);
}
