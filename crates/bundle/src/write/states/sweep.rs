//! Merges the runs of one state into its file, one window of cycles at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use crate::write::spill::{Appender, Spill, Spilled, put_varint, take_varint};
use crate::write::text::{Clock, Text};

/// Cycles per step of the sweep: its counts stay in the first-level cache.
const WINDOW: usize = 1 << 12;

/// A run's origin, and where it begins and ends among the changes of all runs.
pub(super) type StoredRun = (i64, usize, usize);

/// A file that is written up to some cycle.
pub(super) struct Sweep {
    /// The first cycle that is not written.
    reached: i64,
    waiting: BinaryHeap<Reverse<StoredRun>>,
    /// The runs that it has reached, with their later changes as offsets.
    active: Vec<Cursor<Range<usize>>>,
    count: i32,
    last_time: i64,
    text: Text<Appender>,
    /// The counts come first in the file, so the times wait here as differences.
    steps: Spill,
}

impl Sweep {
    /// Starts the file `name`, in place of what an earlier sweep has left.
    pub fn new(name: &str, ui_folder: &Path, scratch: &Path) -> io::Result<Self> {
        let mut text = Text::new(Appender::create(ui_folder.join(name))?);
        text.push(format!(r#"{{"name":"{name}","state":["#));
        Ok(Self {
            reached: i64::MIN,
            waiting: BinaryHeap::new(),
            active: Vec::new(),
            count: 0,
            last_time: 0,
            text,
            steps: Spill::new(scratch.join(name)),
        })
    }

    /// Takes more runs, or is of no more use if one begins in what is written.
    pub fn with(mut self, runs: &[StoredRun]) -> Option<Self> {
        self.waiting.extend(runs.iter().copied().map(Reverse));
        runs.iter().all(|&(origin, ..)| origin >= self.reached).then_some(self)
    }

    /// Writes the count at each distinct time, in whole windows before `horizon`.
    pub fn advance(&mut self, changes: &Spilled, horizon: i64) -> io::Result<()> {
        let mut window = Window { base: 0, sums: [0; WINDOW], touched: [0; WINDOW] };
        let (mut list, mut new_steps) = ([0; WINDOW], Vec::new());
        while let Some(base) = self.next_time().filter(|base| base + WINDOW as i64 <= horizon) {
            (window.base, self.reached) = (base, base + WINDOW as i64);
            while let Some(&Reverse((origin, start, end))) = self.waiting.peek()
                && origin < self.reached
            {
                self.waiting.pop();
                self.active
                    .extend(Cursor::after(origin, &changes[start..end]).map(|first| first.parked(end)));
            }
            self.active.retain_mut(|cursor| {
                let rest = window.add(cursor.resumed(changes));
                rest.map(|rest| *cursor = rest.parked(cursor.rest.end)).is_some()
            });
            self.write_counts(&mut window, &mut list, &mut new_steps);
            if self.steps.len() % Spilled::RESIDENT + new_steps.len() >= Spilled::RESIDENT {
                changes.release_pages();
            }
            self.steps.write_all(&new_steps)?;
            new_steps.clear();
        }
        Ok(())
    }

    fn next_time(&self) -> Option<i64> {
        let origin = self.waiting.peek().map(|&Reverse((origin, ..))| origin);
        self.active.iter().map(|cursor| cursor.time).chain(origin).min()
    }

    #[inline(never)]
    fn write_counts(&mut self, window: &mut Window, list: &mut [u16; WINDOW], steps: &mut Vec<u8>) {
        let (mut count, mut last_time) = (self.count, self.last_time);
        self.text.lines(window.take_touched(list), |line, &at| {
            count += std::mem::take(&mut window.sums[usize::from(at) % WINDOW]);
            line.number(count);
            let time = window.base + i64::from(at);
            put_varint(steps, (time - std::mem::replace(&mut last_time, time)) as u64);
        });
        (self.count, self.last_time) = (count, last_time);
    }

    /// Writes the rest of the file.
    pub fn finish(mut self, changes: &Spilled) -> io::Result<()> {
        self.advance(changes, i64::MAX)?;
        changes.release_pages();
        self.text.end_list();
        self.text.push(r#","time":["#);
        write_times(&self.steps.finish()?, &mut self.text);
        self.text.end_list();
        self.text.push("}");
        self.text.finish().map(drop)
    }
}

/// A run at its next change.
struct Cursor<Rest> {
    time: i64,
    change: i32,
    rest: Rest,
}

impl<'a> Cursor<&'a [u8]> {
    #[inline(always)]
    fn after(time: i64, mut rest: &'a [u8]) -> Option<Self> {
        let step = take_varint(&mut rest)?;
        Some(Self { time: time + (step >> 1) as i64, change: 1 - 2 * (step & 1) as i32, rest })
    }

    /// `end` is the offset at which the run ends.
    fn parked(self, end: usize) -> Cursor<Range<usize>> {
        Cursor { time: self.time, change: self.change, rest: end - self.rest.len()..end }
    }
}

impl Cursor<Range<usize>> {
    fn resumed<'a>(&self, changes: &'a [u8]) -> Cursor<&'a [u8]> {
        Cursor { time: self.time, change: self.change, rest: &changes[self.rest.clone()] }
    }
}

/// The changes of all waves within [`WINDOW`] cycles.
struct Window {
    base: i64,
    sums: [i32; WINDOW],
    /// 1 where any wave changed, even if the sum is 0. As bits, each store would wait for the last.
    touched: [u8; WINDOW],
}

impl Window {
    /// Takes a run's changes up to the window's end, and returns what is left of it.
    #[inline(always)]
    fn add<'a>(&mut self, mut cursor: Cursor<&'a [u8]>) -> Option<Cursor<&'a [u8]>> {
        while let at @ ..WINDOW = (cursor.time - self.base) as usize {
            self.sums[at] += cursor.change;
            self.touched[at] = 1;
            cursor = Cursor::after(cursor.time, cursor.rest)?;
        }
        Some(cursor)
    }

    /// Lists the touched cycles in `list`, and forgets them.
    fn take_touched<'a>(&mut self, list: &'a mut [u16; WINDOW]) -> &'a [u16] {
        /// Multiplying by this gathers the low bits of eight bytes in the top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut length = 0;
        for (first, group) in (0..).step_by(64).zip(self.touched.as_chunks::<64>().0) {
            let bytes =
                group.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56);
            let mut bits = bytes.rfold(0, |bits, byte| bits << 8 | byte);
            while bits != 0 {
                list[length % WINDOW] = first + bits.trailing_zeros() as u16;
                (bits, length) = (bits & (bits - 1), length + 1);
            }
        }
        self.touched.fill(0);
        &list[..length]
    }
}

#[inline(never)]
fn write_times(steps: &Spilled, text: &mut Text<impl Write>) {
    let (mut time, mut clock, mut rest) = (0, Clock::default(), &steps[..]);
    while !rest.is_empty() {
        text.lines(std::iter::from_fn(|| take_varint(&mut rest)).take(Spilled::RESIDENT), |line, step| {
            time += step as i64;
            line.time(&mut clock, time);
        });
        steps.release_pages();
    }
}
