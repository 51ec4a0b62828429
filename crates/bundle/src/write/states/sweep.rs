//! Merges the runs of one state into its file, one window of cycles at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use crate::write::line::{Clock, SMALL};
use crate::write::spill::{Appender, Spill, Spilled, put_varint, take_varint};
use crate::write::text::Text;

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
        let (mut list, mut new_steps) = ([0; _], Vec::new());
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
            let touched = window.take_touched(&mut list);
            self.count = write_counts(&mut self.text, self.count, &mut window.sums, touched);
            self.last_time = list_steps(self.last_time, base, touched, &mut new_steps);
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

    /// Lists the touched cycles in `list`, and forgets them. Eight are looked at in a step, without a branch.
    #[inline(never)]
    fn take_touched<'a>(&mut self, list: &'a mut [u16; WINDOW + 8]) -> &'a [u16] {
        /// Multiplying by this gathers the low bits of eight bytes in the top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut length = 0;
        for (first, group) in (0..).step_by(64).zip(self.touched.as_chunks_mut::<64>().0) {
            let words: [u64; 8] = std::array::from_fn(|word| u64::from_le_bytes(group.as_chunks().0[word]));
            if words.iter().fold(0, |any, word| any | word) == 0 {
                continue;
            }
            *group = [0; _];
            for (first, word) in (first..).step_by(8).zip(words) {
                let (places, count) = &SET_BITS[(word.wrapping_mul(GATHER) >> 56) as usize];
                list[length.min(WINDOW)..][..8].copy_from_slice(&places.map(|place| first + place));
                length += usize::from(*count);
            }
        }
        &list[..length]
    }
}

/// For each byte, the places of its set bits, and how many they are.
static SET_BITS: [([u16; 8], u8); 256] = {
    let (mut table, mut byte) = ([([0; 8], 0); 256], 0_usize);
    while byte < 256 {
        let ((places, count), mut rest) = (&mut table[byte], byte);
        while rest != 0 {
            places[*count as usize] = rest.trailing_zeros() as u16;
            (*count, rest) = (*count + 1, rest & (rest - 1));
        }
        byte += 1;
    }
    table
};

/// Writes the count after each touched cycle, and returns the last. It clears their sums.
#[inline(never)]
fn write_counts(
    text: &mut Text<impl Write>,
    mut count: i32,
    sums: &mut [i32; WINDOW],
    mut touched: &[u16],
) -> i32 {
    while let Some(&at) = touched.split_off_first() {
        count += std::mem::take(&mut sums[usize::from(at)]);
        text.lines([count], |line, count| line.number(count));
        touched = text.usual_lines(touched, |line, &at| {
            let sum = &mut sums[usize::from(at) % WINDOW];
            (((count + *sum) as usize) < SMALL).then(|| {
                count += std::mem::take(sum);
                line.small(count as usize);
            })
        });
    }
    count
}

/// Adds the cycles from each time to the next, and returns the last time.
#[inline(never)]
fn list_steps(last_time: i64, base: i64, touched: &[u16], steps: &mut Vec<u8>) -> i64 {
    let (Some(&first), Some(&last)) = (touched.first(), touched.last()) else { return last_time };
    put_varint(steps, (base + i64::from(first) - last_time) as u64);
    for (earlier, later) in touched.chunks(64).zip(touched[1..].chunks(64)) {
        let differences = later.iter().zip(earlier).map(|(later, earlier)| later - earlier);
        // Both passes of the usual case are vectorised.
        if differences.clone().fold(0, |any, step| any | step) < 0x80 {
            steps.extend(differences.map(|step| step as u8));
        } else {
            differences.for_each(|step| put_varint(steps, step.into()));
        }
    }
    base + i64::from(last)
}

#[inline(never)]
fn write_times(steps: &Spilled, text: &mut Text<impl Write>) {
    let (mut time, mut clock, mut rest) = (0, Clock::default(), &steps[..]);
    while !rest.is_empty() {
        let release_at = rest.len().saturating_sub(Spilled::RESIDENT);
        while rest.len() > release_at {
            time += take_varint(&mut rest).expect("a whole step") as i64;
            text.lines([time], |line, time| line.time(&mut clock, time));
            rest = text.usual_lines(rest, |line, &step| {
                let since = clock.since(time + i64::from(step)).filter(|_| step < 0x80)?;
                time += i64::from(step);
                line.near_time(&clock, since);
                Some(())
            });
        }
        steps.release_pages();
    }
}
