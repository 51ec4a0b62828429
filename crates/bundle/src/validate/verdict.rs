//! From the evidence on a dispatch to its verdict.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::names::BundleName;
use att_model::{Code, DispatchInfo, EngineHealth, Error, thousands};

use super::checks::{Examined, RawDepth};
use super::result::{Counts, DispatchVerdict, EngineVerdict, Finding, Level, Verdict};

/// With a smaller share of PCs, a listing says more about the damage than about the kernel.
const LEAST_PC_SHARE: f64 = 0.5;

/// The problems after which an engine's figures cannot be trusted. The others only warn.
const FATAL: [Code; 6] = [
    Code::TraceAllZeros,
    Code::TraceInvalid,
    Code::FileUnreadable,
    Code::BufferFull,
    Code::DataLost,
    Code::DecoderCrashed,
];

/// Drops the problems that come of decoding without the code.
fn keep_token_problems(engine: &mut EngineHealth) {
    engine.problems.retain(|problem| problem.is_any(&FATAL) || problem.code == Code::TraceTruncated);
}

/// All that is known of one dispatch.
#[derive(Debug, Default)]
pub struct Evidence {
    pub name: Option<BundleName>,
    pub ui_directory: Option<String>,
    pub info: DispatchInfo,
    /// Ascending.
    pub engines: Vec<EngineHealth>,
    /// The engines with a damaged file.
    pub damaged_engines: BTreeSet<u32>,
    /// It was decoded without its code.
    pub pcs_unknown: bool,
    /// What was found in its files.
    pub findings: Vec<Finding>,
}

impl Evidence {
    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.problem.code == code)
    }

    pub fn is_sound(&self) -> bool {
        self.findings.iter().all(|finding| finding.level != Level::Error)
    }

    /// Takes the evidence of a dispatch that has only raw traces.
    pub fn set_raw(&mut self, found: Examined) {
        (self.info, self.engines) = (found.info, found.engines);
        self.pcs_unknown = found.depth == RawDepth::Tokens;
        if self.pcs_unknown {
            self.engines.iter_mut().for_each(keep_token_problems);
            let message = format!(
                "the PCs of dispatch {} were not checked, as there is no disassembler here",
                self.info.launch.dispatch_id
            );
            self.findings.push(Level::Note.finding(Code::PcsUnchecked.error(message)));
        }
    }

    fn count(&self, engines: &[EngineHealth]) -> Counts {
        let counts = Counts::of(engines);
        if self.pcs_unknown { Counts { without_pc: None, pc_share: None, ..counts } } else { counts }
    }

    /// Adds the problems that only the raw traces show.
    pub fn add_raw_problems(&mut self, raw: Vec<EngineHealth>) {
        for mut found in raw {
            keep_token_problems(&mut found);
            match self.engines.binary_search_by_key(&found.shader_engine, |engine| engine.shader_engine) {
                Ok(place) => {
                    let known = &mut self.engines[place].problems;
                    known.retain(|problem| found.problems.iter().all(|new| new.code != problem.code));
                    known.extend(found.problems);
                }
                Err(place) => self
                    .engines
                    .insert(place, EngineHealth { waves: 0, instructions: 0, without_pc: 0, ..found }),
            }
        }
    }

    /// Whether an engine has what the capture asked for: waves, or in an occupancy trace their starts.
    fn is_filled(&self, engine: &EngineHealth) -> bool {
        let occupancy_only = self.info.settings.is_some_and(|settings| settings.occupancy_only);
        engine.waves > 0 || (occupancy_only && !engine.waves_by_cu.is_empty())
    }

    pub fn has_waves(&self) -> bool {
        self.engines.iter().any(|engine| self.is_filled(engine))
    }

    /// Gives the verdict, with the findings behind it. `emptiness` is the weight of having no wave.
    pub fn judge(mut self, emptiness: Level) -> (DispatchVerdict, Vec<Finding>) {
        let place = match (&self.ui_directory, self.name) {
            (Some(folder), _) if folder != "." => folder.clone(),
            (_, Some(name)) => format!("dispatch {}", name.dispatch),
            _ => "the dispatch".into(),
        };
        let mut findings = Vec::new();
        let shader_engines: Vec<_> = self
            .engines
            .iter()
            .map(|engine| self.judge_engine(engine, &place, emptiness, &mut findings))
            .collect();
        self.findings.append(&mut findings);
        let degraded = self.findings.iter().any(|finding| finding.level == Level::Warning);
        let verdict = match () {
            () if !self.is_sound() => Verdict::Failed,
            () if !self.has_waves() => Verdict::Empty,
            () if degraded => Verdict::Degraded,
            () => Verdict::Ok,
        };

        let empty = shader_engines.iter().filter(|engine| engine.verdict == Verdict::Empty);
        let empty: Vec<_> = empty.map(|engine| engine.shader_engine.to_string()).collect();
        if verdict == Verdict::Empty {
            self.findings.push(emptiness.finding(self.no_waves(&place)));
        } else if verdict != Verdict::Failed && !empty.is_empty() {
            let engines = if empty.len() == 1 { "engine" } else { "engines" };
            let message =
                format!("{place}: no wave ran on the traced CU of shader {engines} {}", empty.join(", "));
            self.findings.push(Level::Warning.finding(Code::NoWaves.error(message)));
        }
        let counts = self.count(&self.engines);
        let verdict = DispatchVerdict {
            ui_directory: self.ui_directory,
            agent: self.name.map(|name| name.agent),
            dispatch_id: self.name.map(|name| name.dispatch),
            kernel: self.info.kernel_name(),
            origin: self.info.origin,
            verdict,
            counts,
            shader_engines,
        };
        (verdict, self.findings)
    }

    fn judge_engine(
        &self,
        engine: &EngineHealth,
        place: &str,
        emptiness: Level,
        findings: &mut Vec<Finding>,
    ) -> EngineVerdict {
        let (shader_engine, counts) = (engine.shader_engine, self.count(std::slice::from_ref(engine)));
        let mut problems = engine.problems.clone();
        if counts.pc_share.is_some_and(|share| share < LEAST_PC_SHARE) {
            let placed = counts.instructions.saturating_sub(engine.without_pc);
            let message = format!(
                "shader engine {shader_engine} has a PC for {} of its {} instruction records, which is under half",
                thousands(placed),
                thousands(counts.instructions)
            );
            let hint = problems.iter().find_map(|problem| problem.hint.clone());
            problems.push(Error { hint, ..Code::TooFewPcs.error(message) });
        }
        let mut verdict = if self.is_filled(engine) { Verdict::Ok } else { Verdict::Empty };
        if self.damaged_engines.contains(&shader_engine) {
            verdict = Verdict::Failed;
        }
        for problem in problems.iter().filter(|problem| problem.code != Code::TraceEmpty) {
            let fatal = problem.is_any(&FATAL) || problem.code == Code::TooFewPcs;
            verdict = verdict.max(if fatal { Verdict::Failed } else { Verdict::Degraded });
            let level = match fatal {
                // Some GPUs give only zeros for one engine, which spoils none of the others.
                true if problem.code == Code::TraceAllZeros && engine.waves == 0 => emptiness,
                true => Level::Error,
                false => Level::Warning,
            };
            findings.push(
                level.finding(Error { message: format!("{place}: {}", problem.message), ..problem.clone() }),
            );
        }
        EngineVerdict {
            shader_engine,
            verdict,
            counts,
            problems: problems.into_iter().map(|problem| problem.code).collect(),
        }
    }

    fn no_waves(&self, place: &str) -> Error {
        if let Some(engine) = self.engines.iter().find(|engine| engine.lacks_file()) {
            let message = format!(
                "{place}: no wave was found, and the trace of shader engine {} is missing",
                engine.shader_engine
            );
            return Code::TraceTruncated.error(message).hint("copy the whole root, or capture again");
        }
        let starts = self.engines.iter().flat_map(|engine| {
            engine.waves_by_cu.iter().map(|&(cu, count)| (Reverse(count), engine.shader_engine, cu))
        });
        let hint = match starts.min() {
            Some((_, shader_engine, cu)) => format!(
                "most started on CU {cu} of shader engine {shader_engine}; \
                 choose what is traced with --target-cu, --shader-engine-mask and --simd-select"
            ),
            None => {
                "trace more shader engines with --shader-engine-mask, or a launch with more workgroups".into()
            }
        };
        Code::NoWaves.error(format!("{place}: no wave ran on the traced CU")).hint(hint)
    }
}
