//! How busy each unit is, by counting instructions, and the replay that goes on from there.

use att_model::Chip;

use super::facts::Facts;
use super::focus::FocusRow;
use crate::isa::demand::{Demand, Hardware};
use crate::isa::matrix;
use crate::replay::Traffic;
use crate::{Focus, Replay, Report, Unit, UnitLoad};

const SIMDS: f64 = 4.0;

impl Facts<'_> {
    pub fn hardware(&self) -> Hardware {
        let chip = self.chip().unwrap_or(Chip::fastest(self.model.program.gfxip));
        let usual_wave_size = if chip.rdna { 32 } else { 64 };
        Hardware { chip, wave_size: self.trace.info.resources.wave_size.unwrap_or(usual_wave_size) }
    }

    /// The units that the focus uses, the busiest first.
    pub fn unit_loads(&self, focus: &Focus, rows: &[FocusRow]) -> Vec<UnitLoad> {
        let (hardware, demands) = (self.hardware(), self.demands(focus, rows));
        let mut loads = Vec::new();
        for unit in [Unit::Matrix, Unit::Vector, Unit::Scalar, Unit::Lds, Unit::Address] {
            let of_one_wave: f64 = demands
                .iter()
                .map(|&(demand, count)| count * f64::from(hardware.cycles_on(unit, demand)))
                .sum();
            let cycles = match unit {
                // The pipe's own model knows when the other waves ran, so it needs no mean.
                Unit::Matrix => focus.budget().matrix().unwrap_or(0.0),
                Unit::Vector | Unit::Scalar => of_one_wave * self.tally.on_simd.mean_waves(),
                Unit::Lds | Unit::Address => of_one_wave * self.waves_on_compute_unit(),
            };
            if cycles > 0.0 {
                loads.push(UnitLoad { unit, cycles, share: (cycles / focus.cycles.mean).min(1.0) });
            }
        }
        // The sort is stable, so where WMMA fills the vector unit too, the matrix pipe is named.
        loads.sort_by(|a, b| b.share.total_cmp(&a.share));
        loads
    }

    /// `None` where the model of a CU does not apply.
    pub fn replay(&self, report: &Report, focus: &Focus, rows: &[FocusRow]) -> Option<Replay> {
        let is_modelled_chip = match self.gfx_target.as_deref() {
            Some(chip) => ["gfx942", "gfx950"].contains(&chip),
            None => !rows.iter().any(|row| matrix::is_before_gfx942(row.site.mnemonic())),
        };
        let is_whole = report.coverage.in_step && !self.model.scope.is_partial();
        if !is_modelled_chip || !is_whole || self.tally.waves.unknown_matrix.is_some() {
            return None;
        }
        let (mut accesses, mut bytes_per_wave) = (0.0, 0.0);
        for (demand, count) in self.demands(focus, rows) {
            if let Demand::Global { bytes, .. } = demand {
                accesses += count;
                bytes_per_wave += count * f64::from(bytes);
            }
        }
        let traffic = Traffic {
            accesses_per_iteration: accesses,
            bytes_per_cycle: bytes_per_wave * self.waves_on_compute_unit() / focus.cycles.mean,
        };
        let (_, window) = &self.tally.window;
        Replay::new(window.clone(), &self.trace.code, self.model, &self.hardware(), focus, traffic)
    }

    /// Each instruction of the focus, with its executions per iteration.
    fn demands(&self, focus: &Focus, rows: &[FocusRow]) -> Vec<(Demand, f64)> {
        let hardware = self.hardware();
        let demand = |row: &FocusRow| {
            hardware.demand(&self.trace.code.rows[row.site.row as usize], self.op(&row.site))
        };
        rows.iter().map(|row| (demand(row), row.hits as f64 / focus.iterations as f64)).collect()
    }

    /// The mean number in the focus at once. SIMDs that were not traced are taken to be like the others.
    fn waves_on_compute_unit(&self) -> f64 {
        match self.tally.capabilities.whole_workgroups {
            true => self.tally.on_unit.mean_waves(),
            false => self.tally.on_simd.mean_waves() * SIMDS,
        }
    }
}
