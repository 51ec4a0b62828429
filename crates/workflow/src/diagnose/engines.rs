//! What is wrong with the traces that arrived, shader engine by shader engine.

use std::cmp::Reverse;

use att_capture::Options;
use att_capture::options::{capacity_limit, format_size};
use att_decode::DecodedDispatch;
use att_model::names::truncate;
use att_model::{Code, EngineHealth, Error, counted, thousands};

use super::evidence::{Evidence, has_content};
use super::finding::{Finding, Fix};
use crate::processes::shortened;

/// The highest CU that the SDK traces. Those of a second shader array have higher numbers.
const LAST_TARGET_CU: u8 = 15;
const LISTED_CUS: usize = 6;

/// The findings of every dispatch, those that say most about an empty one first.
pub fn findings(evidence: &Evidence) -> Vec<Finding> {
    evidence
        .dispatches
        .iter()
        .flat_map(|dispatch| DispatchEvidence::new(evidence, dispatch).findings())
        .collect()
}

/// One traced dispatch, with what was asked for and what its GPU has.
struct DispatchEvidence<'a> {
    options: &'a Options,
    dispatch: &'a DecodedDispatch,
    /// The GPU's shader engines.
    engines_present: u32,
    is_gfx9: bool,
}

impl<'a> DispatchEvidence<'a> {
    fn new(evidence: &Evidence<'a>, dispatch: &'a DecodedDispatch) -> Self {
        let handle = dispatch.info.gpu.handle;
        let gpu = evidence.processes.iter().find_map(|process| process.journal.process.gpu(handle));
        Self {
            options: evidence.options,
            dispatch,
            engines_present: gpu.and_then(|gpu| gpu.shader_engines).map_or(1, |count| count.min(32)),
            is_gfx9: dispatch.info.gpu.gfx_target.as_ref().is_none_or(|chip| chip.starts_with("gfx9")),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<_> =
            [self.all_zeros(), self.buffer_full(), self.data_lost()].into_iter().flatten().collect();
        for engine in &self.dispatch.engines {
            let others = engine.problems.iter().filter(|problem| needs_own_finding(engine, problem));
            findings.extend(others.cloned().map(Finding::from));
        }
        let is_sound =
            |engine: &EngineHealth| engine.problems.iter().all(|problem| problem.code == Code::TraceEmpty);
        // The waves may well be in a file that is missing or cannot be read.
        let has_every_file = !self.dispatch.engines.iter().any(EngineHealth::lacks_file);
        if !has_content(self.dispatch, self.options)
            && has_every_file
            && self.dispatch.engines.iter().any(is_sound)
        {
            findings.push(self.no_waves());
        }
        findings
    }

    /// How a message refers to the dispatch.
    fn title(&self) -> String {
        let info = &self.dispatch.info;
        let kernel = shortened(info.kernel_name().as_deref().map_or("unknown kernel", truncate));
        let of_rank = info.rank.map(|rank| format!(" of rank {rank}")).unwrap_or_default();
        format!("dispatch {}{of_rank} ({kernel})", info.launch.dispatch_id)
    }

    /// The engines with that problem, as a mask and in words.
    fn engines_with(&self, code: Code) -> Option<(u64, String)> {
        let engines: Vec<u32> = self
            .dispatch
            .engines
            .iter()
            .filter(|engine| engine.has(code))
            .map(|engine| engine.shader_engine)
            .collect();
        let numbers = engines.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        let words = format!(
            "shader engine{} {numbers} of {}",
            if engines.len() == 1 { "" } else { "s" },
            self.title()
        );
        (!engines.is_empty()).then(|| (engines.into_iter().fold(0, |mask, engine| mask | bit(engine)), words))
    }

    fn all_engines(&self) -> u64 {
        (1 << self.engines_present) - 1
    }

    fn traced_engines(&self) -> u64 {
        self.options.shader_engine_mask & self.all_engines()
    }

    fn all_zeros(&self) -> Option<Finding> {
        const CODE: Code = Code::TraceAllZeros;
        let (zeroed, which) = self.engines_with(CODE)?;
        let message =
            format!("the trace of {which} is all zeros: the engine wrote nothing, which is no overflow");
        let (working, untried) =
            (self.traced_engines() & !zeroed, self.all_engines() & !self.traced_engines());
        let advice = "the engine may be fused off, and no size or period helps: use {}";
        Some(match (working, untried) {
            (0, 0) => Finding::new(
                CODE,
                message,
                "no engine of this GPU delivered; try a smaller --buffer-size or a newer ROCm",
            ),
            (0, _) => {
                Finding::with_fix(CODE, message, advice, vec![engine_mask(bit(untried.trailing_zeros()))])
            }
            _ => Finding::with_fix(CODE, message, advice, vec![engine_mask(working)]),
        })
    }

    fn buffer_full(&self) -> Option<Finding> {
        const CODE: Code = Code::BufferFull;
        let (_, which) = self.engines_with(CODE)?;
        let full = self.dispatch.engines.iter().find(|engine| engine.has(CODE))?;
        let message = format!(
            "the buffer was full for {which}: the trace stops after {} bytes, the engine's share of {}",
            thousands(full.bytes.unwrap_or_default()),
            format_size(self.options.buffer_size)
        );
        Some(match self.larger_buffer() {
            Some(larger) => Finding::with_fix(
                CODE,
                message,
                "use {}, or trace fewer engines or SIMDs",
                vec![("buffer_size", format_size(larger))],
            ),
            None => Finding::new(
                CODE,
                message,
                "the buffer can grow no more; trace fewer engines or SIMDs, or a smaller problem",
            ),
        })
    }

    /// Four times the buffer, or as near to that as the GPU allows.
    fn larger_buffer(&self) -> Option<u64> {
        const STEP: u64 = 1 << 20;
        // ROCm 7.0 takes less than 2 GiB, so that is tried before anything beyond it.
        const OLDEST_SDK_LIMIT: u64 = (2 << 30) - STEP;
        let size = self.options.buffer_size;
        let gfxip = self.dispatch.info.gpu.version()?.gfxip();
        let most = capacity_limit(Some(gfxip)) * u64::from(self.traced_engines().count_ones().max(1)) - STEP;
        let most = if size < OLDEST_SDK_LIMIT { most.min(OLDEST_SDK_LIMIT) } else { most };
        Some(size.saturating_mul(4).min(most)).filter(|&larger| larger > size)
    }

    fn data_lost(&self) -> Option<Finding> {
        const CODE: Code = Code::DataLost;
        let (lossy, which) = self.engines_with(CODE)?;
        let message =
            format!("data was lost in {which}: tokens came faster than the hardware could write them");
        // The fixes in the order of what they cost: counter samples, then engines, then SIMDs.
        let period = self.options.sampling_period();
        let fix = if (1..32).contains(&period) {
            let key = if self.options.activity > 0 { "activity" } else { "counter_period" };
            (key, (2 * period).min(32).to_string())
        } else if period > 0 && !self.options.counters_target_only {
            ("counters_target_only", "true".to_owned())
        } else if self.traced_engines().count_ones() > 1 {
            engine_mask(bit(lossy.trailing_zeros()))
        } else if self.is_gfx9 && self.options.simd_select.count_ones() > 1 {
            ("simd_select", format!("{:#X}", bit(self.options.simd_select.trailing_zeros())))
        } else {
            return Some(Finding::new(
                CODE,
                message,
                "a larger buffer does not help; trace again with --serialize-all",
            ));
        };
        Some(Finding::with_fix(
            CODE,
            message,
            "use {} to trace less; a larger buffer does not help",
            vec![fix],
        ))
    }

    fn no_waves(&self) -> Finding {
        let (unit, options) = (if self.is_gfx9 { "CU" } else { "WGP" }, self.options);
        let simds = match options.simd_select {
            index if !self.is_gfx9 => format!(", SIMD {}", index & 3),
            0xF => String::new(),
            mask => format!(", SIMD mask {mask:#X}"),
        };
        let missed =
            format!("no wave of {} ran on the traced {unit} {}{simds}", self.title(), options.target_cu);
        let cus = self.dispatch.engines.iter().flat_map(BusyCu::all);
        let mut cus: Vec<BusyCu> = cus.filter(|busy| busy.cu <= LAST_TARGET_CU).collect();
        cus.sort_by_key(|busy| (Reverse(busy.waves), busy.engine, busy.cu));
        let Some(best) = cus.first() else {
            return self.no_waves_anywhere(&missed);
        };
        // A small grid may land elsewhere next time, so every engine that used this CU stays in.
        let engines =
            cus.iter().filter(|busy| busy.cu == best.cu).fold(0, |mask, busy| mask | bit(busy.engine));
        let mut fix: Fix = vec![("target_cu", best.cu.to_string()), engine_mask(engines)];
        if !simds.is_empty() {
            fix.push(("simd_select", if self.is_gfx9 { "0xF".to_owned() } else { best.simd.to_string() }));
        }
        let describe = |busy: &BusyCu| {
            format!("SE {} {unit} {} ({})", busy.engine, busy.cu, counted(busy.waves, "wave"))
        };
        let seen: Vec<String> = cus.iter().take(LISTED_CUS).map(describe).collect();
        let message = format!("{missed}; the occupancy records show waves on {}", seen.join(", "));
        Finding::with_fix(Code::NoWavesOnCu, message, "use {}", fix)
    }

    fn no_waves_anywhere(&self, missed: &str) -> Finding {
        let message = format!(
            "{missed}, and the occupancy records show none within reach on the traced shader engines"
        );
        if self.traced_engines() == self.all_engines() {
            let hint = "launch more workgroups, or trace several launches with --launch all";
            return Finding::new(Code::NoWavesOnCu, message, hint);
        }
        Finding::with_fix(
            Code::NoWavesOnCu,
            message,
            "look at every engine with {}",
            vec![engine_mask(self.all_engines())],
        )
    }
}

/// Whether a problem says something that no other finding does.
fn needs_own_finding(engine: &EngineHealth, problem: &Error) -> bool {
    // These are told once for all engines, with a fix.
    let has_fix = [Code::TraceAllZeros, Code::BufferFull, Code::DataLost];
    // An engine that had no work writes nothing, and a full buffer cuts the trace short.
    let is_expected = problem.code == Code::TraceEmpty
        || problem.code == Code::TraceTruncated && engine.has(Code::BufferFull);
    !problem.is_any(&has_fix) && !is_expected
}

/// A CU that had waves.
struct BusyCu {
    engine: u32,
    cu: u8,
    /// Its busiest SIMD.
    simd: u8,
    waves: u64,
}

impl BusyCu {
    fn all(engine: &EngineHealth) -> impl Iterator<Item = Self> {
        engine.waves_by_cu.iter().map(|&(cu, waves)| {
            let simds = engine.waves_by_simd.iter().filter(|&&(on, ..)| on == cu);
            let simd = simds.min_by_key(|&&(.., waves)| Reverse(waves)).map_or(0, |&(_, simd, _)| simd);
            Self { engine: engine.shader_engine, cu, simd, waves }
        })
    }
}

fn bit(position: u32) -> u64 {
    1_u64.checked_shl(position).unwrap_or(0)
}

fn engine_mask(engines: u64) -> (&'static str, String) {
    ("shader_engine_mask", format!("{engines:#X}"))
}
