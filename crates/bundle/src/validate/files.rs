//! Checks the bulk of a UI folder, file by file and in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use att_model::{Code, EngineHealth, Error, Result, Wave, WaveState};

use super::checks::Progress;
use crate::Sidecar;
use crate::json::REMAKE;
use crate::json::{Scan, Scanner, parse_file};
use crate::read::code::{Listing, Sums};
use crate::read::index::WaveFile;
use crate::read::wave::WaveExtras;
use crate::read::{count_wave, records, wave};
use crate::stats::add;

/// The last category that the viewer has a colour for.
const LAST_CATEGORY: u8 = 15;

/// What a file should be.
#[derive(Debug, Clone, Copy)]
pub enum Kind<'a> {
    Wave(&'a WaveFile),
    WaveStates,
    Counters,
    ShaderData,
    OtherSimd,
    AnyJson,
}

/// One file to check.
#[derive(Debug)]
pub struct Job<'a> {
    pub name: &'a str,
    pub kind: Kind<'a>,
    pub bytes: u64,
}

/// What the files add up to.
#[derive(Debug, Default)]
pub struct Tally {
    /// One for each row of the listing.
    pub sums: Vec<Sums>,
    pub engines: BTreeMap<u32, EngineHealth>,
    /// A bit for each state that a timeline has.
    pub states: u8,
    /// The engines with a wave file that has an error.
    pub damaged_engines: BTreeSet<u32>,
    /// Ascending by file name.
    pub errors: Vec<(String, Error)>,
}

/// Checks the files. Each thread holds one wave and one set of sums, whatever the size of the bundle.
pub fn check(folder: &Path, mut jobs: Vec<Job<'_>>, listing: &Listing, progress: Progress<'_>) -> Tally {
    // The largest first, so that no thread is left alone with one at the end.
    jobs.sort_by_key(|job| std::cmp::Reverse(job.bytes));
    let next = AtomicUsize::new(0);
    let work = || {
        let mut tally = Tally { sums: vec![Sums::default(); listing.sums.len()], ..Tally::default() };
        let mut wave = Wave::default();
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            if let Err(error) = tally.check_file(&folder.join(job.name), job.kind, listing, &mut wave) {
                tally.errors.push((job.name.to_owned(), error));
                if let Kind::Wave(file) = job.kind {
                    tally.damaged_engines.insert(file.key.shader_engine);
                }
            }
            progress(job.bytes);
        }
        tally
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(16).min(jobs.len());
    let mut total = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let joined = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        joined.fold(work(), Tally::merge)
    });
    total.errors.sort_by(|a, b| a.0.cmp(&b.0));
    total
}

impl Tally {
    /// The counts of a whole bundle, by its sidecar.
    pub fn stated_in(sidecar: &Sidecar) -> Self {
        let engines = sidecar.engines.iter().map(|engine| (engine.shader_engine, engine.clone()));
        Self { engines: engines.collect(), ..Self::default() }
    }

    fn check_file(&mut self, path: &Path, kind: Kind<'_>, listing: &Listing, wave: &mut Wave) -> Result<()> {
        match kind {
            Kind::Wave(file) => {
                let extras = parse_file(path, |json| wave::parse(json, listing, wave))?;
                let highest_category = self.add_wave(file.key.shader_engine, wave);
                let Some((code, fault)) = wave_fault(file, wave, &extras, highest_category) else {
                    return Ok(());
                };
                Err(code.error(format!("{} {fault}", path.display())).hint(REMAKE))
            }
            Kind::WaveStates => parse_file(path, wave_states),
            Kind::Counters => parse_file(path, |json| records::counters(json, |_| ())),
            Kind::ShaderData => parse_file(path, |json| records::shader_data(json, |_| ())),
            Kind::OtherSimd => {
                parse_file(path, |json| records::table(json, "instructions", |_, [_, _, _]| Ok(())))
            }
            Kind::AnyJson => parse_file(path, |json| json.skip()),
        }
    }

    /// Returns the wave's highest category, which is found on the way.
    fn add_wave(&mut self, shader_engine: u32, wave: &Wave) -> u8 {
        let (mut done, mut highest_category) = (wave.begin, 0);
        for record in &wave.instructions {
            highest_category = highest_category.max(record.category.0);
            if let Some(sums) = self.sums.get_mut(record.code.0 as usize) {
                add(sums, [1, record.duration.into(), record.stall.into(), (record.time - done).max(0)]);
                done = done.max(record.end());
            }
        }
        self.states |= wave.timeline.iter().fold(0, |states, span| states | 1 << span.state.0.min(7));
        count_wave(self.engines.entry(shader_engine).or_default(), wave);
        highest_category
    }

    fn merge(mut self, other: Self) -> Self {
        self.sums.iter_mut().zip(other.sums).for_each(|(sums, more)| add(sums, more));
        for (shader_engine, more) in other.engines {
            let engine = self.engines.entry(shader_engine).or_default();
            engine.waves += more.waves;
            engine.instructions += more.instructions;
            engine.without_pc += more.without_pc;
        }
        self.states |= other.states;
        self.damaged_engines.extend(other.damaged_engines);
        self.errors.extend(other.errors);
        self
    }
}

/// The first thing that is wrong with a wave file that parses, as a code and the rest of a sentence.
fn wave_fault(file: &WaveFile, wave: &Wave, extras: &WaveExtras, category: u8) -> Option<(Code, String)> {
    let state = wave.timeline.iter().map(|span| span.state).max().unwrap_or_default();
    let (found, listed) = ((extras.id, wave.begin, wave.end), (file.key.number.into(), file.begin, file.end));
    let count = wave.instructions.len() as i64;
    Some(if !file.name.starts_with("se") {
        (
            Code::BundleInvalid,
            "has a name that does not start with `se`, so the viewer finds no code for it".into(),
        )
    } else if let Some(key) = extras.absent_keys.first() {
        (Code::BundleInvalid, format!("lacks the key `{key}`"))
    } else if category > LAST_CATEGORY {
        (Code::BundleInvalid, format!("has the instruction category {category}; the last is {LAST_CATEGORY}"))
    } else if state > WaveState::STALL {
        (Code::BundleInvalid, format!("has the wave state {}; the last is {}", state.0, WaveState::STALL.0))
    } else if let Some(id) = extras.unknown_id {
        (Code::BundleInconsistent, format!("uses the row id {id}, which names no instruction in code.json"))
    } else if found != listed {
        (
            Code::BundleInconsistent,
            format!("has the number, begin and end {found:?}, but filenames.json says {listed:?}"),
        )
    } else {
        let stated = extras.stated_instructions.filter(|&stated| stated != count)?;
        (
            Code::BundleInconsistent,
            format!("has {count} instruction records, but its `num_insts` is {stated}"),
        )
    })
}

/// Two lists of integers of one length.
pub(crate) fn wave_states(json: &mut Scanner<'_>) -> Scan {
    let (mut counts, mut times) = (None, None);
    json.object(|json, key| match key {
        "state" => json.count_integers().map(|length| counts = Some(length)),
        "time" => json.count_integers().map(|length| times = Some(length)),
        _ => json.skip(),
    })?;
    match (json.required("state", counts)?, json.required("time", times)?) {
        (counts, times) if counts == times => Ok(()),
        (counts, times) => Err(json.flaw(format!("there are {counts} states for {times} times"))),
    }
}
