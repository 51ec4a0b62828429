//! `wstates*.json`: how many waves are in each state over time.
//!
//! This merges the timelines of all waves. Each wave leaves a run of its changes for each state, and
//! a sweep merges the runs. To leave less for the end, it may go ahead to a guessed horizon. If a wave
//! then begins before that, the file is written anew at the end, so a wrong guess only costs time.

mod run;
mod sweep;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use att_model::{IoContext, Result, lock};

pub(crate) use self::run::{Run, STATES, split};
use self::sweep::{StoredRun, Sweep};
use crate::names;
use crate::write::spill::Spill;

/// The runs of all waves for one state.
pub(crate) struct StateLog {
    name: String,
    ui_folder: PathBuf,
    scratch: PathBuf,
    stored: Mutex<Stored>,
    /// Locked before `stored`, and for longer.
    ahead: Mutex<Ahead>,
}

struct Stored {
    changes: Spill,
    runs: Vec<StoredRun>,
}

#[derive(Default)]
enum Ahead {
    #[default]
    NotBegun,
    /// With the number of runs that the sweep has.
    Underway(Sweep, usize),
    GivenUp,
}

impl StateLog {
    pub fn new(state: u8, ui_folder: &Path, scratch: &Path) -> Self {
        let changes = Spill::new(scratch.join(format!("state{state}")));
        Self {
            name: names::wave_states(state),
            ui_folder: ui_folder.to_owned(),
            scratch: scratch.to_owned(),
            stored: Mutex::new(Stored { changes, runs: Vec::new() }),
            ahead: Mutex::default(),
        }
    }

    pub fn size(&self) -> usize {
        lock(&self.stored).changes.len()
    }

    pub fn add(&self, run: &Run) -> Result<()> {
        let Stored { changes, runs } = &mut *lock(&self.stored);
        if !run.changes.is_empty() {
            runs.push((run.origin, changes.len(), changes.len() + run.changes.len()));
        }
        changes.write_all(&run.changes).at("write in", &self.scratch)
    }

    /// Writes the file up to `horizon`, unless another thread is at it.
    pub fn go_ahead(&self, horizon: i64) -> Result<()> {
        let Ok(mut ahead) = self.ahead.try_lock() else { return Ok(()) };
        let next = self.advanced(std::mem::take(&mut ahead), horizon);
        *ahead = next.at("write", self.ui_folder.join(&self.name))?;
        Ok(())
    }

    fn advanced(&self, ahead: Ahead, horizon: i64) -> io::Result<Ahead> {
        let (sweep, taken) = match ahead {
            Ahead::NotBegun if self.size() > 0 => (self.new_sweep()?, 0),
            Ahead::Underway(sweep, taken) => (sweep, taken),
            idle => return Ok(idle),
        };
        let mut stored = lock(&self.stored);
        let Some(mut sweep) = sweep.with(&stored.runs[taken..]) else { return Ok(Ahead::GivenUp) };
        let (changes, taken) = (stored.changes.so_far()?, stored.runs.len());
        drop(stored);
        sweep.advance(&changes, horizon)?;
        Ok(Ahead::Underway(sweep, taken))
    }

    fn new_sweep(&self) -> io::Result<Sweep> {
        Sweep::new(&self.name, &self.ui_folder, &self.scratch)
    }

    /// Once all waves are in: finishes the file, if any wave was ever in this state.
    pub fn write(&self) -> Result<()> {
        let ahead = std::mem::take(&mut *lock(&self.ahead));
        self.finish(ahead, &mut lock(&self.stored)).at("write", self.ui_folder.join(&self.name))
    }

    fn finish(&self, ahead: Ahead, stored: &mut Stored) -> io::Result<()> {
        let runs = std::mem::take(&mut stored.runs);
        let sweep = match ahead {
            _ if runs.is_empty() => return Ok(()),
            Ahead::Underway(sweep, taken) => sweep.with(&runs[taken..]),
            Ahead::NotBegun | Ahead::GivenUp => None,
        };
        let sweep = match sweep {
            Some(sweep) => sweep,
            None => self.new_sweep()?.with(&runs).expect("it has written nothing"),
        };
        sweep.finish(&stored.changes.finish()?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use att_model::{StateSpan, Wave, WaveState};
    use proptest::prelude::*;

    use super::*;

    fn any_wave() -> impl Strategy<Value = Wave> {
        let duration = prop_oneof![20 => 0..40, 2 => 3000..9000, 1 => -30..0, 1 => Just(i32::MAX)];
        let span =
            (1..4_u8, duration).prop_map(|(state, duration)| StateSpan { state: WaveState(state), duration });
        (0..40_000_i64, prop::collection::vec(span, 0..30)).prop_map(|(begin, timeline)| Wave {
            begin,
            timeline,
            ..Wave::default()
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_sweep_equals_a_plain_merge_whatever_the_guesses(
            mut waves in prop::collection::vec((any_wave(), prop::option::of(-8000..5000_i64)), 0..12),
            in_order: bool,
        ) {
            let (folder, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let (log, mut runs) = (StateLog::new(2, folder.path(), scratch.path()), Default::default());
            let mut changes = BTreeMap::<i64, i64>::new();
            if in_order {
                waves.sort_by_key(|(wave, _)| wave.begin);
            }
            for (wave, error) in &waves {
                error.iter().for_each(|error| log.go_ahead(wave.begin + error).unwrap());
                split(wave.begin, &wave.timeline, &mut runs);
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
            log.write().unwrap();
            let counts: Vec<i64> = changes.values().scan(0, |count, change| { *count += change; Some(*count) }).collect();
            let expected = serde_json::json!({"name": "wstates2.json", "state": counts, "time": changes.keys().collect::<Vec<_>>()});
            let written = std::fs::read_to_string(folder.path().join("wstates2.json")).ok();
            prop_assert_eq!(written, (!changes.is_empty()).then(|| expected.to_string()));
        }
    }

    #[test]
    fn a_right_guess_writes_ahead_and_a_wrong_one_leaves_no_trace() {
        let span = |state| StateSpan { state: WaveState(state), duration: 1 };
        let long = Wave { begin: 10, timeline: [span(2), span(3)].repeat(400_000), ..Wave::default() };
        let late = |begin| Wave { begin, timeline: vec![span(2)], ..Wave::default() };
        let written = |late: &Wave, horizon| {
            let (folder, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            let (log, mut runs) = (StateLog::new(2, folder.path(), scratch.path()), Default::default());
            let read = || std::fs::read(folder.path().join("wstates2.json")).unwrap();
            split(long.begin, &long.timeline, &mut runs);
            log.add(&runs[2]).and_then(|()| log.go_ahead(horizon)).unwrap();
            let ahead = read().len();
            split(late.begin, &late.timeline, &mut runs);
            log.add(&runs[2]).and_then(|()| log.go_ahead(horizon)).unwrap();
            let given_up = matches!(*lock(&log.ahead), Ahead::GivenUp);
            log.write().unwrap();
            (ahead > 1_000_000, given_up, read())
        };
        for (late, is_wrong) in [(late(700_000), false), (late(5), true)] {
            let (ahead, plain) = (written(&late, 700_000), written(&late, 0));
            assert_eq!([(ahead.0, ahead.1), (plain.0, plain.1)], [(true, is_wrong), (false, false)]);
            assert!(ahead.2 == plain.2);
        }
    }
}
