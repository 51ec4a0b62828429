//! `wstates*.json`: how many waves are in each state over time.
//!
//! This merges the timelines of all waves. Each wave leaves a sorted run of its changes for each
//! state, about a byte apiece. At the end the runs are swept one window of cycles at a time.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use att_model::{IoContext, Result, Wave};

use crate::names;
use crate::spill::{Spill, put_varint, take_varint};
use crate::text::{Clock, Text};

/// The states that a decoder gives.
pub(crate) const STATES: usize = 5;
/// Cycles per step of the sweep: its counts stay in the first-level cache.
const WINDOW: usize = 1 << 12;
/// Times beyond this come only from damaged traces. Clamping them keeps all sums in range.
const LATEST: i64 = 1 << 60;

/// One wave's entries into and exits from one state: each the cycles since the previous one,
/// doubled, plus 1 for an exit.
#[derive(Debug, Default)]
pub(crate) struct Run {
    origin: i64,
    last: i64,
    changes: Vec<u8>,
}

impl Run {
    #[inline(always)]
    fn push(&mut self, time: i64, exit: bool) {
        put_varint(&mut self.changes, ((time - self.last) as u64) << 1 | u64::from(exit));
        self.last = time;
    }

    /// For a span that begins after the last change, and is not of negative length.
    #[inline(always)]
    fn push_span(&mut self, start: i64, end: i64) {
        let (gap, length) = (start - self.last, end - start);
        if gap | length < 64 {
            self.changes.extend_from_slice(&[2 * gap as u8, 2 * length as u8 + 1]);
            self.last = end;
        } else {
            self.push(start, false);
            self.push(end, true);
        }
    }

    fn restart(&mut self, origin: i64) {
        (self.origin, self.last) = (origin, origin);
        self.changes.clear();
    }
}

/// Splits a wave's timeline by state.
pub(crate) fn split(wave: &Wave, runs: &mut [Run; STATES]) {
    let begin = wave.begin.clamp(-LATEST, LATEST);
    let spans = wave.timeline.iter().scan(begin, |clock, span| {
        let start = std::mem::replace(clock, *clock + i64::from(span.duration));
        Some((usize::from(span.state.0), start, *clock))
    });
    let spans = spans.filter(|&(state, ..)| state < STATES);
    // Unlike `all`, this is vectorised.
    if wave.timeline.iter().fold(0, |signs, span| signs | span.duration) >= 0 {
        runs.iter_mut().for_each(|run| run.restart(begin));
        spans.for_each(|(state, start, end)| runs[state].push_span(start, end));
    } else {
        // An inserted gfx12 barrier wait can have a negative length.
        let mut changes: Vec<_> =
            spans.flat_map(|(state, start, end)| [(start, false, state), (end, true, state)]).collect();
        changes.sort();
        runs.iter_mut().for_each(|run| run.restart(changes.first().map_or(begin, |change| change.0)));
        changes.into_iter().for_each(|(time, exit, state)| runs[state].push(time, exit));
    }
}

/// The runs of all waves for one state.
#[derive(Debug)]
pub(crate) struct StateLog {
    state: u8,
    scratch: PathBuf,
    changes: Spill,
    runs: Vec<(i64, Range<usize>)>,
}

impl StateLog {
    pub fn new(state: u8, scratch: &Path) -> Self {
        let changes = Spill::new(scratch.join(format!("state{state}")));
        Self { state, scratch: scratch.to_owned(), changes, runs: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.changes.len()
    }

    pub fn add(&mut self, run: &Run) -> Result<()> {
        if !run.changes.is_empty() {
            self.runs.push((run.origin, self.changes.len()..self.changes.len() + run.changes.len()));
        }
        self.changes.write_all(&run.changes).at("write in", &self.scratch)
    }

    /// Writes this state's file, if any wave was ever in it.
    pub fn write(mut self, ui_folder: &Path) -> Result<()> {
        if self.runs.is_empty() {
            return Ok(());
        }
        self.runs.sort_unstable_by_key(|(origin, _)| std::cmp::Reverse(*origin));
        let name = names::wave_states(self.state);
        Text::file(&ui_folder.join(&name), |text| {
            text.push(format!(r#"{{"name":"{name}","state":["#));
            // The counts come first in the file, so the times wait as differences.
            let mut steps = Spill::new(self.scratch.join(format!("times{}", self.state)));
            sweep(&self.changes.finish()?, self.runs, text, &mut steps)?;
            text.end_list();
            text.push(r#","time":["#);
            write_times(&steps.finish()?, text);
            text.end_list();
            text.push("}");
            Ok(())
        })
    }
}

/// A run that the sweep has reached, at its next change.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    time: i64,
    change: i32,
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn after(time: i64, mut rest: &'a [u8]) -> Option<Self> {
        let step = take_varint(&mut rest)?;
        Some(Self { time: time + (step >> 1) as i64, change: 1 - 2 * (step & 1) as i32, rest })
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
    fn add<'a>(&mut self, mut cursor: Cursor<'a>) -> Option<Cursor<'a>> {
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

/// Writes the count at each distinct time to `counts`, and the steps between those times to
/// `steps`. `waiting` is sorted by falling origin.
fn sweep(
    changes: &[u8],
    mut waiting: Vec<(i64, Range<usize>)>,
    counts: &mut Text<impl Write>,
    steps: &mut Spill,
) -> io::Result<()> {
    let mut active: Vec<Cursor<'_>> = Vec::new();
    let (mut window, mut list) = (Window { base: 0, sums: [0; WINDOW], touched: [0; WINDOW] }, [0; WINDOW]);
    let (mut count, mut previous, mut new_steps) = (0_i32, 0_i64, Vec::new());
    while let Some(base) =
        active.iter().map(|cursor| cursor.time).chain(waiting.last().map(|run| run.0)).min()
    {
        window.base = base;
        while let Some((origin, range)) = waiting.pop_if(|run| run.0 < base + WINDOW as i64) {
            active.extend(Cursor::after(origin, &changes[range]));
        }
        active.retain_mut(|cursor| window.add(*cursor).map(|rest| *cursor = rest).is_some());
        counts.lines(window.take_touched(&mut list), |line, &at| {
            count += std::mem::take(&mut window.sums[usize::from(at) % WINDOW]);
            line.number(count);
            let time = base + i64::from(at);
            put_varint(&mut new_steps, (time - std::mem::replace(&mut previous, time)) as u64);
        });
        steps.write_all(&new_steps)?;
        new_steps.clear();
    }
    Ok(())
}

#[inline(never)]
fn write_times(mut steps: &[u8], text: &mut Text<impl Write>) {
    let (mut time, mut clock) = (0, Clock::default());
    text.lines(std::iter::from_fn(|| take_varint(&mut steps)), |line, step| {
        time += step as i64;
        line.time(&mut clock, time);
    });
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use att_model::{StateSpan, WaveState};
    use proptest::prelude::*;

    use super::*;

    fn any_wave() -> impl Strategy<Value = Wave> {
        let duration = prop_oneof![20 => 0..40, 2 => 3000..9000, 1 => -30..0, 1 => Just(i32::MAX)];
        let span =
            (1..4_u8, duration).prop_map(|(state, duration)| StateSpan { state: WaveState(state), duration });
        (0..20_000_i64, prop::collection::vec(span, 0..30)).prop_map(|(begin, timeline)| Wave {
            begin,
            timeline,
            ..Wave::default()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_sweep_equals_a_plain_merge(waves in prop::collection::vec(any_wave(), 0..12)) {
            let folder = tempfile::tempdir().unwrap();
            let (mut log, mut runs) = (StateLog::new(2, folder.path()), Default::default());
            let mut changes = BTreeMap::<i64, i64>::new();
            for wave in &waves {
                split(wave, &mut runs);
                log.add(&runs[2]).unwrap();
                let mut time = wave.begin;
                for span in &wave.timeline {
                    if span.state == WaveState::EXEC {
                        *changes.entry(time).or_default() += 1;
                        *changes.entry(time + i64::from(span.duration)).or_default() -= 1;
                    }
                    time += i64::from(span.duration);
                }
            }
            log.write(folder.path()).unwrap();
            let counts: Vec<i64> = changes.values().scan(0, |count, change| { *count += change; Some(*count) }).collect();
            let expected = serde_json::json!({"name": "wstates2.json", "state": counts, "time": changes.keys().collect::<Vec<_>>()});
            let written = std::fs::read_to_string(folder.path().join("wstates2.json")).ok();
            prop_assert_eq!(written, (!changes.is_empty()).then(|| expected.to_string()));
        }
    }
}
