//! The result of an analysis. These types are the JSON of `report`: fields may be added, never changed.
//!
//! Times are shader cycles, shares run from 0 to 1, and `None` means not measured.

mod bound;
mod context;
mod diagnosis;
mod diff;
mod finding;
mod focus;
mod hotspots;
mod overview;
mod run;
mod run_diff;
mod selection;
mod speed_of_light;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Serialize, Serializer};

pub use bound::*;
pub use context::*;
pub use diagnosis::*;
pub use diff::*;
pub use finding::*;
pub use focus::*;
pub use hotspots::*;
pub use overview::*;
pub use run::*;
pub use run_diff::*;
pub use selection::*;
pub use speed_of_light::*;

/// The version of the JSON that these types make.
pub const SCHEMA_VERSION: u32 = 1;

/// Everything that was learned about one dispatch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Report {
    /// Which dispatch.
    pub dispatch: Subject,
    /// The part of it that the report is about. Null if that is all of it.
    pub selection: Option<ChosenPart>,
    /// What limits it.
    pub bound: Bound,
    /// How much of it was traced, and how well.
    pub coverage: Coverage,
    /// Waves per SIMD, and what limits them.
    pub occupancy: Occupancy,
    /// The matrix pipes over the whole trace, if any matrix instruction ran.
    pub matrix: Option<MatrixUse>,
    /// How the workgroups met at barriers, if they did and whole workgroups were traced.
    pub barriers: Option<Barriers>,
    /// How the waves' lives divide around their loops.
    pub wave_time: WaveTime,
    /// The loops, each before those inside it.
    pub loops: Vec<Loop>,
    /// An instruction in each cycle of the control flow that has no single header, and so no iterations.
    pub irreducible_cycles: Vec<Site>,
    /// The loop that is explained, or else the whole wave. Null if no instruction was traced.
    pub focus: Option<Focus>,
    /// Each wait with the operation that it waited for: those in the focus first, the costliest first.
    pub waits: Vec<WaitSummary>,
    /// Where the cycles went.
    pub hotspots: Hotspots,
    /// Every instruction that ran, by address. In JSON it is null unless it was asked for.
    pub listing: Option<Vec<InstructionCost>>,
    /// The in-trace counters.
    pub counters: Vec<CounterSummary>,
    /// The values of `s_ttracedata`, the commonest first.
    pub markers: Vec<Marker>,
    /// What to try, in the order that is worth trying.
    pub findings: Vec<Finding>,
    /// What `--top` left out.
    pub omitted: Omitted,
}

impl Report {
    /// The loop that is explained.
    pub fn focus_loop(&self) -> Option<&Loop> {
        let id = self.focus.as_ref()?.loop_id?;
        self.loops.iter().find(|found| found.id == id)
    }

    /// Cuts each list that grows with the kernel to its `top` entries, and says how many went. The
    /// listing and the typical iteration's steps stay whole.
    pub fn keep_top(&mut self, top: usize) {
        let focus = self.focus.as_ref().and_then(|focus| focus.loop_id);
        let mut ranked: Vec<_> = self.loops.iter().collect();
        ranked.sort_by_key(|found| Reverse((Some(found.id) == focus, found.hot, found.cycles)));
        let essential = ranked.iter().filter(|found| Some(found.id) == focus || found.hot).count();
        let kept: BTreeSet<_> = ranked.iter().take(top.max(essential)).map(|found| found.id).collect();
        let omitted = &mut self.omitted;
        omitted.loops += self.loops.extract_if(.., |found| !kept.contains(&found.id)).count();
        omitted.irreducible_cycles += cut(&mut self.irreducible_cycles, top);
        omitted.waits += cut(&mut self.waits, top);
        omitted.instructions += cut(&mut self.hotspots.instructions, top);
        omitted.lines += cut(&mut self.hotspots.lines, top);
        omitted.markers += cut(&mut self.markers, top);
    }
}

/// Keeps the first `top` entries, and returns how many went.
fn cut<T>(list: &mut Vec<T>, top: usize) -> usize {
    list.drain(top.min(list.len())..).count()
}

/// How many entries of each list were left out to bound the report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Omitted {
    /// Of `loops`.
    pub loops: usize,
    /// Of `irreducible_cycles`.
    pub irreducible_cycles: usize,
    /// Of `waits`.
    pub waits: usize,
    /// Of `hotspots.instructions`.
    pub instructions: usize,
    /// Of `hotspots.lines`.
    pub lines: usize,
    /// Of `markers`.
    pub markers: usize,
}

/// A code address. It is written in hexadecimal, like `0x1f40`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Address(#[cfg_attr(test, schemars(with = "String", pattern("^0x[0-9a-f]+$")))] pub u64);

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A line of source code. It prints as the file's name and the line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourceLine {
    /// The file, as the compiler named it.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
}

impl SourceLine {
    /// The path's last part.
    pub fn file_name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file_name(), self.line)
    }
}

/// An instruction of the kernel.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Site {
    /// Its index in the code table, which differs between a capture and its bundles.
    #[serde(skip)]
    pub row: u32,
    /// Its ELF address, or its absolute address if `code_object` is 0.
    pub pc: Address,
    /// The id of its code object.
    pub code_object: u64,
    /// Its disassembly.
    pub text: String,
    /// Its innermost source line outside the toolchain's own headers.
    pub source: Option<SourceLine>,
}

impl Site {
    /// The first word of its text.
    pub fn mnemonic(&self) -> &str {
        self.text.split_ascii_whitespace().next().unwrap_or_default()
    }
}

/// A distribution. Percentiles are by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Spread {
    /// The mean, which is the figure that adds up.
    pub mean: f64,
    /// The least.
    pub min: u64,
    /// The 5th percentile.
    pub p5: u64,
    /// The median.
    pub p50: u64,
    /// The 95th percentile.
    pub p95: u64,
    /// The greatest.
    pub max: u64,
}

/// Something that limits how far a result can be trusted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Warning {
    /// A stable name for scripts.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl From<Warning> for att_model::Error {
    fn from(Warning { code, message, hint }: Warning) -> Self {
        Self { code, message, hint }
    }
}

impl From<att_model::Error> for Warning {
    fn from(att_model::Error { code, message, hint }: att_model::Error) -> Self {
        Self { code, message, hint }
    }
}
