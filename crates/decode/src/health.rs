//! How well one engine decoded: counts, and each problem with its file, cause and fix.

use std::collections::BTreeMap;

use crate::decoder::{Failure, Outcome};
use att_model::{Code, EngineHealth, Error, Info, Record, thousands};
use att_rocm::{CodeFault, CodeReader, wrong_code_object};

use crate::dispatch::Dispatch;
use crate::raw::{BLOCK, GFX9_HEADER, RawTrace, ends_inside_a_block};

/// The SDK does not say when a buffer overflowed, so a trace this close to the capacity counts as such.
const FULL_WITHIN: u64 = 8 << 10;
/// A wave that the trace cuts off can end in instructions that issued but never said what they were.
const PENDING_AT_A_CUT: u64 = 4;

const COPY_AGAIN: &str = "copy the file again, or capture again";

pub(crate) struct Tally<'a> {
    file: &'a RawTrace,
    health: EngineHealth,
    /// Wave starts by CU × 256 + SIMD.
    starts: rustc_hash::FxHashMap<u16, u64>,
    /// Starts less ends, on all CUs.
    running: i64,
    /// The times of the last start or end, and of the last event. Older decoders give no events.
    last_wave: i64,
    last_event: Option<i64>,
    notices: Vec<Info>,
    /// Instructions without a PC in waves that ended.
    lost_in_whole_waves: u64,
}

impl<'a> Tally<'a> {
    pub fn new(file: &'a RawTrace) -> Self {
        let name = file.path.file_name().map(|name| name.to_string_lossy().into_owned());
        let health =
            EngineHealth { shader_engine: file.shader_engine, file: name, ..EngineHealth::default() };
        Self {
            file,
            health,
            starts: Default::default(),
            running: 0,
            last_wave: 0,
            last_event: None,
            notices: Vec::new(),
            lost_in_whole_waves: 0,
        }
    }

    pub fn add_wave(&mut self, instructions: u64, without_pc: u64, truncated: bool) {
        self.health.waves += u64::from(instructions > 0);
        self.health.instructions += instructions;
        self.health.without_pc += without_pc;
        self.lost_in_whole_waves +=
            if truncated { without_pc.saturating_sub(PENDING_AT_A_CUT) } else { without_pc };
    }

    pub fn add(&mut self, record: &Record<'_>) {
        match *record {
            Record::Occupancy(records) | Record::EarlierOccupancy(records) => {
                for record in records {
                    self.last_wave = self.last_wave.max(record.time);
                    self.running += if record.start { 1 } else { -1 };
                    if record.start {
                        *self.starts.entry(u16::from_be_bytes([record.cu, record.simd])).or_default() += 1;
                    }
                }
            }
            Record::Event(event) => self.last_event = self.last_event.max(Some(event.time)),
            Record::Info(info) => self.notices.push(info),
            _ => {}
        }
    }

    pub fn unreadable(self, error: Error) -> EngineHealth {
        let problem = match (self.file.missing, self.file.recorded_bytes) {
            (false, _) => Some(Error { code: Code::FileUnreadable.to_string(), ..error }),
            (true, Some(bytes)) => {
                let cause = format!("is missing: the journal says that it had {} bytes", thousands(bytes));
                self.problem(Code::TraceTruncated, cause, COPY_AGAIN)
            }
            (true, None) => {
                let hint = "capture again: the application ended first, or the file could not be written";
                self.problem(
                    Code::TraceTruncated,
                    "is missing: that engine's trace never reached the disk",
                    hint,
                )
            }
        };
        EngineHealth { problems: problem.into_iter().collect(), ..self.health }
    }

    pub fn judge(
        self,
        dispatch: &Dispatch,
        trace: &[u8],
        outcome: &Outcome,
        code: &CodeReader<'_>,
    ) -> EngineHealth {
        let damage = self.damage(outcome, trace.len());
        let (end, code) = match damage {
            // What is left of a cut file can pass for an idle engine's trace, or for no trace.
            Some(_) => {
                let cut = self.shortfall(trace.len());
                (cut.and_then(|cause| self.problem(Code::TraceTruncated, cause, COPY_AGAIN)), None)
            }
            None => (self.early_end(dispatch, trace, outcome), self.code_problem(dispatch, outcome, code)),
        };
        let problems = [damage, end, self.loss(), code].into_iter().flatten().collect();
        let mut waves_by_simd: Vec<_> =
            self.starts.iter().map(|(place, &count)| ((place >> 8) as u8, *place as u8, count)).collect();
        waves_by_simd.sort_unstable();
        let mut by_cu = BTreeMap::new();
        waves_by_simd.iter().for_each(|&(cu, _, count)| *by_cu.entry(cu).or_default() += count);
        EngineHealth {
            bytes: Some(trace.len() as u64),
            lines_skipped: outcome.lines_skipped,
            waves_by_cu: by_cu.into_iter().collect(),
            waves_by_simd,
            problems,
            ..self.health
        }
    }

    /// `cause` follows the file's name.
    fn problem(&self, code: Code, cause: impl AsRef<str>, hint: impl Into<String>) -> Option<Error> {
        Some(code.error(format!("{} {}", self.file.path.display(), cause.as_ref())).hint(hint))
    }

    fn damage(&self, outcome: &Outcome, length: usize) -> Option<Error> {
        match &outcome.failure {
            Some(Failure::Empty) => {
                let hint = match self.shortfall(length) {
                    Some(_) => COPY_AGAIN,
                    None => "that is normal for a shader engine that ran nothing; else copy the file again",
                };
                self.problem(
                    Code::TraceEmpty,
                    format!("is empty: it has {length} bytes, and no trace data"),
                    hint,
                )
            }
            Some(Failure::AllZeros) => {
                let hint =
                    "some GPUs give that for one shader engine; trace others with --shader-engine-mask";
                self.problem(
                    Code::TraceAllZeros,
                    format!("holds only zeros ({} bytes)", thousands(length as u64)),
                    hint,
                )
            }
            Some(Failure::Refused(reason)) => {
                self.problem(Code::TraceInvalid, format!("cannot be decoded: {reason}"), COPY_AGAIN)
            }
            Some(Failure::Crashed(how)) => {
                let cause = format!(
                    "was not decoded to its end: AMD's decoder library {how}; the file is probably damaged"
                );
                self.problem(Code::DecoderCrashed, cause, "try --decoder builtin --force")
            }
            None if outcome.unknown_tokens > 0 => {
                let cause = format!(
                    "is damaged, or from a newer GPU: {} bit patterns in it are no token",
                    thousands(outcome.unknown_tokens)
                );
                self.problem(Code::TraceInvalid, cause, COPY_AGAIN)
            }
            None => None,
        }
    }

    /// Says by how much a file of this length is shorter than the journal knows it.
    fn shortfall(&self, length: usize) -> Option<String> {
        let recorded = self.file.recorded_bytes.filter(|&recorded| recorded > length as u64)?;
        let (has, had) = (thousands(length as u64), thousands(recorded));
        Some(format!("is cut short: it has {has} of the {had} bytes that were captured"))
    }

    fn early_end(&self, dispatch: &Dispatch, trace: &[u8], outcome: &Outcome) -> Option<Error> {
        let used = outcome.used_bytes as u64;
        // A trace that has outgrown the smaller share had the wider one.
        let capacity = dispatch.raw.capacity.filter(|&capacity| used <= capacity + GFX9_HEADER as u64);
        let full =
            capacity.or(dispatch.raw.wider_capacity).is_some_and(|capacity| used + FULL_WITHIN >= capacity);
        if full || self.file.overflowed {
            let cause = "filled its share of the trace buffer, so the end of the dispatch is missing";
            return self.problem(
                Code::BufferFull,
                cause,
                "capture again with a larger --buffer-size, or fewer shader engines",
            );
        }
        // A whole trace ends with a flush, even if other kernels' waves still run.
        let unflushed = self.last_event.is_some_and(|time| time < self.last_wave);
        let cause = if let Some(shortfall) = self.shortfall(trace.len()) {
            shortfall
        } else if self.notices.contains(&Info::WaveIncomplete) {
            "is cut short: it ends before its waves do".to_owned()
        } else if self.running > 0 && unflushed {
            format!("is cut short: it ends while {} waves of untraced CUs still run", thousands(self.running))
        } else if ends_inside_a_block(trace) {
            format!(
                "is cut short: its {} bytes end inside one of the GPU's {BLOCK}-byte blocks",
                thousands(trace.len() as u64)
            )
        } else {
            return None;
        };
        self.problem(
            Code::TraceTruncated,
            cause,
            "copy the file again; if the trace buffer ran full, capture again with a larger --buffer-size",
        )
    }

    fn loss(&self) -> Option<Error> {
        let hint = "capture again with fewer shader engines or SIMDs, or a longer counter period";
        self.problem(
            Code::DataLost,
            "lacks packets that the GPU dropped, so PCs after them may be wrong",
            hint,
        )
        .filter(|_| self.notices.contains(&Info::DataLost))
    }

    /// Why instructions have no PC, or may have the wrong one.
    fn code_problem(&self, dispatch: &Dispatch, outcome: &Outcome, code: &CodeReader<'_>) -> Option<Error> {
        let (lost, skipped) = (self.lost_in_whole_waves, outcome.lines_skipped.unwrap_or(0));
        // The last tokens before a cut can be misread.
        if lost == 0 && (skipped == 0 || self.notices.contains(&Info::WaveIncomplete)) {
            return None;
        }
        let share = format!(
            "{} of {} instructions have no PC",
            thousands(self.health.without_pc),
            thousands(self.health.instructions)
        );
        if lost > 0 {
            let explain = |fault| self.fault_problem(fault, dispatch, outcome, code, &share);
            if let Some(problem) = code.faults.iter().find_map(explain) {
                return Some(problem);
            }
        }
        // With no packet dropped, only the wrong code loses most PCs.
        let mostly_lost = lost > self.health.instructions / 2 && self.loss().is_none();
        if (mostly_lost || !self.enters_a_function(dispatch))
            && let Some(&entered) = code.entered.first()
            && let Ok(object) = dispatch.process.code.object(entered)
        {
            let cause = format!("does not hold the code that ran in {}; {share}", self.file.path.display());
            return Some(wrong_code_object(object.path(), &cause));
        }
        let mut cause = format!("fell out of step with its code: {share}");
        if let Some(count) = outcome.lines_skipped {
            cause += &format!(", and {} lines were skipped to regain step", thousands(count));
        }
        let hint = "some PCs may be wrong; check that the .out files are this capture's";
        self.problem(Code::OutOfStep, cause, hint)
    }

    /// The problem behind a fault in reading the code, if that explains the lost PCs. `share` counts them.
    fn fault_problem(
        &self,
        fault: &CodeFault,
        dispatch: &Dispatch,
        outcome: &Outcome,
        code: &CodeReader<'_>,
        share: &str,
    ) -> Option<Error> {
        match fault {
            CodeFault::Missing(id) => {
                let process = &dispatch.process.raw;
                let chip = dispatch.raw.info.gpu.gfx_target.as_deref().unwrap_or("gfx*");
                let file = process.folder.join(format!("{}_{chip}_code_object_id_{id}.out", process.prefix));
                let cause = format!("ran code object {id}, but {} is missing; {share}", file.display());
                let hint = "put that file beside the trace, then decode again with --force";
                self.problem(Code::CodeObjectMissing, cause, hint)
            }
            CodeFault::Unusable(error) => {
                let code = if error.code == Code::CodeObjectWrong {
                    Code::CodeObjectWrong
                } else {
                    Code::FileUnreadable
                };
                Some(Error {
                    code: code.to_string(),
                    message: format!("{}; {share}", error.message),
                    ..error.clone()
                })
            }
            // A walk that is out of step can also run off the end of its code.
            CodeFault::Unplaced(address) if code.entered.is_empty() || outcome.lines_skipped == Some(0) => {
                let cause = format!(
                    "ran code at {address:#x}, where no code object with a file is known to have lain; {share}"
                );
                let hint = "check that its .out file is there, \
                            then decode again with --force --load-address ID=ADDRESS";
                self.problem(Code::LoadAddressUnknown, cause, hint)
            }
            CodeFault::Unreadable(pc)
                if outcome.lines_skipped.unwrap_or(0) == 0 && self.enters_a_function(dispatch) =>
            {
                let object = dispatch.process.code.object(pc.code_object).ok()?;
                let cause = format!(
                    "could not be followed past {:#x} in {}, which does not disassemble; {share}",
                    pc.address,
                    object.path().display()
                );
                let hint = "use a newer comgr or LLVM, and check that the .out file is this capture's";
                self.problem(Code::OutOfStep, cause, hint)
            }
            _ => None,
        }
    }

    /// A launch that begins elsewhere than at a kernel's entry shows that the code is another's.
    fn enters_a_function(&self, dispatch: &Dispatch) -> bool {
        let object = dispatch
            .raw
            .entry
            .and_then(|entry| Some((dispatch.process.code.object(entry.code_object).ok()?, entry.address)));
        object.is_none_or(|(object, address)| object.is_entry_point(address))
    }
}
