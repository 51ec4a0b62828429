//! What is measured on each trace.

use std::collections::BTreeMap;

use crate::measure::{Usage, seconds, watch};
use crate::step::{Bench, Step, report};
use crate::traces::{self, Trace};

/// For the 1 GB traces, whose runs outlast the quiet spells of a shared machine.
const LONG_ROUNDS: usize = 3;

/// The seconds of each step that was run.
pub type Times = BTreeMap<Step, f64>;

/// Everything that is measured on one trace.
pub struct Row {
    pub trace: Trace,
    pub bundle_bytes: u64,
    pub rounds: Vec<Times>,
    pub decode: Usage,
    pub decode_with_16_jobs: Usage,
    pub decode_with_library: Option<Usage>,
    pub report: Usage,
}

impl Row {
    pub fn measure(bench: &Bench<'_>, steps: &[Step], rounds: usize, trace: Trace) -> Self {
        eprintln!("measuring {}", trace.name);
        bench.prepare(&trace);
        let round = |number: usize| {
            // The later of two like commands finds more of its memory at hand, so they change places.
            let mut steps = steps.to_vec();
            steps[..2].rotate_left(number % 2);
            steps.into_iter().filter_map(|step| Some((step, bench.time(step, &trace)?))).collect()
        };
        let watch = |mut command| watch(&mut command, Some(&bench.output()));
        Self {
            bundle_bytes: traces::size_of_tree(&bench.bundle()),
            rounds: (0..rounds).map(round).collect(),
            decode: watch(bench.decode(&trace, &[])),
            decode_with_16_jobs: watch(bench.decode(&trace, &["--jobs", "16"])),
            decode_with_library: bench.library.as_ref().map(|_| watch(bench.decode_with_library(&trace))),
            report: watch(report(&trace)),
            trace,
        }
    }

    pub fn best(&self) -> Times {
        let best = |step| self.rounds.iter().map(|round| round[&step]).fold(f64::INFINITY, f64::min);
        self.rounds[0].keys().map(|&step| (step, best(step))).collect()
    }
}

/// The memory that a persistent kernel's waves take, and that of waves ten times as long.
pub struct LongWaves {
    pub decode: [Usage; 2],
    pub report: [Usage; 2],
}

impl LongWaves {
    pub fn measure(bench: &Bench<'_>) -> Self {
        eprintln!("measuring {}", traces::LONG_WAVES);
        let [(decode, report), (longer_decode, longer_report)] = [1, 10].map(|factor| {
            let trace = traces::long_waves(factor, bench.scratch);
            let usage = |mut command| watch(&mut command, Some(&bench.output()));
            let usages = (usage(bench.decode(&trace, &[])), usage(report(&trace)));
            std::fs::remove_dir_all(&trace.folder).expect("it was made here");
            usages
        });
        Self { decode: [decode, longer_decode], report: [report, longer_report] }
    }
}

/// By what factors a 1 GB trace costs more than its 100 MB twin.
pub struct Growth {
    pub name: String,
    pub time: f64,
    pub memory: f64,
}

impl Growth {
    /// Without wave files, as those would take 11 GB.
    ///
    /// A short run finds a quiet moment more easily than a long one. So these are mean times, of one long
    /// run between ten short ones in each round.
    pub fn measure(bench: &Bench<'_>, small: &Trace) -> Option<Self> {
        let (huge, output) = (small.ten_times_larger(bench.scratch)?, bench.output());
        eprintln!("measuring {}", huge.name);
        let command = |trace| bench.decode(trace, &["--stats-only"]);
        let time = |trace, runs| (0..runs).map(|_| seconds(&mut command(trace), Some(&output))).sum::<f64>();
        let [huge_mib, small_mib] =
            [&huge, small].map(|trace| watch(&mut command(trace), Some(&output)).anonymous_mib);
        let (mut huge_time, mut small_time) = (0.0, 0.0);
        for _ in 0..LONG_ROUNDS {
            small_time += time(small, 5) / 10.0;
            huge_time += time(&huge, 1);
            small_time += time(small, 5) / 10.0;
        }
        std::fs::remove_dir_all(&huge.folder).expect("it was made here");
        Some(Self { name: small.name.clone(), time: huge_time / small_time, memory: huge_mib / small_mib })
    }
}
