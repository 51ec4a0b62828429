//! How much was traced, and how far it can be trusted.

use std::collections::BTreeSet;

use att_model::{Code, Error, thousands};

use super::facts::Facts;
use crate::{Coverage, Occupancy, Warning};

/// On gfx9 a matrix instruction issues only when its pipe is free, give or take this many cycles.
const GFX9_QUEUEING: u64 = 4;

impl Facts<'_> {
    pub(super) fn coverage(&self, occupancy: &Occupancy) -> Coverage {
        let waves = &self.tally.waves;
        let problems = || self.trace.engines.iter().flat_map(|engine| &engine.health.problems);
        let any = |codes: &[Code]| problems().any(|problem| problem.is_any(codes));
        let lost = [
            Code::TraceTruncated,
            Code::BufferFull,
            Code::DataLost,
            Code::TraceInvalid,
            Code::FileUnreadable,
            Code::CodeObjectMissing,
            Code::TraceAllZeros,
            Code::DecoderCrashed,
        ];
        // Engines tend to fail alike, so the first of each kind speaks for all.
        let mut codes = BTreeSet::new();
        let warnings = problems().cloned().chain(self.own_warnings(occupancy));
        Coverage {
            totals_only: false,
            waves: waves.count,
            chosen_waves: self.model.scope.is_partial().then_some(self.tally.lives.count),
            workgroups: self.workgroups(occupancy),
            compute_units: waves.units.len() as u64,
            simds: waves.simds,
            instructions: waves.instructions,
            unresolved_instructions: waves.unresolved,
            truncated_waves: waves.truncated,
            context_switches: waves.context_switches,
            complete: waves.truncated == 0 && self.model.lost_at.is_empty() && !any(&lost),
            in_step: waves.unresolved + waves.mismatched == 0 && !any(&[Code::OutOfStep]),
            warnings: warnings
                .filter(|warning| codes.insert(warning.code.clone()))
                .map(Warning::from)
                .collect(),
        }
    }

    fn workgroups(&self, occupancy: &Occupancy) -> Option<u64> {
        let (groups, waves) = (&self.tally.workgroups, &self.tally.waves);
        if self.model.program.gfxip > 9 {
            // One SIMD is traced. Its barriers tell little, but it holds an even share of each workgroup.
            let simds = if self.trace.info.resources.wgp_mode? { 4 } else { 2 };
            let size =
                occupancy.waves_per_workgroup.filter(|&size| size <= simds || size.is_multiple_of(simds))?;
            return Some(waves.count.div_ceil(size.div_ceil(simds).into()));
        }
        if groups.waves_without_barriers == 0 {
            return Some(groups.with_barriers);
        }
        let begun = self.trace.engines.iter().flat_map(|engine| {
            let traced = |cu| waves.units.contains(&(engine.health.shader_engine, cu));
            engine.occupancy.iter().filter(move |change| change.start && traced(change.cu))
        });
        let whole = self.tally.capabilities.whole_workgroups || begun.count() as u64 == waves.count;
        let size = occupancy.waves_per_workgroup.or(groups.sizes.map(|[_, most]| most));
        let size = size.filter(|&size| size == 1 || whole)?;
        Some(groups.with_barriers + groups.waves_without_barriers.div_ceil(size.into()))
    }

    fn own_warnings(&self, occupancy: &Occupancy) -> Vec<Error> {
        let (waves, mut warnings) = (&self.tally.waves, Vec::new());
        let mut warn = |applies: bool, code: Code, message: String, hint: &str| {
            warnings.extend(applies.then(|| code.error(message).hint(hint)));
        };
        warn(
            waves.count == 0,
            Code::NoWaves,
            "no wave with instructions was traced".into(),
            "only one CU of each traced shader engine yields instructions: trace more engines or a larger grid",
        );
        warn(
            waves.truncated > 0,
            Code::TraceTruncated,
            format!("{} of {} waves outlived the trace", thousands(waves.truncated), thousands(waves.count)),
            "capture again with a larger buffer or fewer shader engines",
        );
        warn(
            !self.model.lost_at.is_empty(),
            Code::DataLost,
            "the hardware dropped packets; loops are followed only up to there".into(),
            "trace fewer SIMDs or shader engines, or no counters",
        );
        let (unresolved, mismatched) = (thousands(waves.unresolved), thousands(waves.mismatched));
        warn(
            waves.unresolved + waves.mismatched > 0,
            Code::OutOfStep,
            format!("{unresolved} instructions have no PC and {mismatched} contradict their line of code"),
            "check that the code objects are those that ran; figures by instruction may be wrong",
        );
        warn(
            waves.entry_rows.len() > 1,
            Code::SeveralKernels,
            format!(
                "the waves began at {} different addresses, so the figures mix kernels",
                waves.entry_rows.len()
            ),
            "choose one kernel's waves with --cycles or --wave",
        );
        warn(
            self.trace.old_decoder && waves.count > 0,
            Code::DecoderOld,
            "these waves may come from a decoder before 0.2, which leaves out some instructions and their stalls"
                .into(),
            "give the raw trace, which the built-in decoder reads",
        );
        let unknown = waves.unknown_matrix.and_then(|code| self.trace.code.row(code));
        warn(
            unknown.is_some(),
            Code::UnknownMatrixOpcode,
            format!("the cycles of {} are not known for this chip", unknown.map_or("", |row| row.mnemonic())),
            "if the trace does not name its chip, give it with --chip",
        );
        let queueing = self.tally.pipe.longest_queueing;
        warn(
            self.model.program.gfxip == 9 && queueing > GFX9_QUEUEING && self.tally.has_pipe(),
            Code::MatrixModelContradicted,
            format!("a matrix instruction issued {queueing} cycles before the modelled pipe was free"),
            "the opcode table or the PCs are wrong, so distrust the matrix pipe's figures",
        );
        warn(
            occupancy.limit.is_some_and(|limit| f64::from(occupancy.observed_peak) > limit.ceil()),
            Code::OccupancyContradicted,
            format!("a SIMD held {} waves, more than the kernel's resources allow", occupancy.observed_peak),
            "the chip or the recorded resources are wrong, so distrust the limiter",
        );
        warnings
    }
}
