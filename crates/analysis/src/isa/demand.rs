//! What an instruction asks of a CU's units. Every lane counts as active, and no LDS access as conflicting.

use att_model::{Chip, CodeRow};

use super::Op;
use super::memory::{Counter, Order, global_bytes_per_lane, lds_bytes_per_lane};
use crate::Unit;

/// On gfx9 each SIMD has a turn to issue once in so many cycles.
pub(crate) const TURN: u16 = 4;
/// On gfx9 a matrix instruction also holds the vector unit, while it reads its operands.
pub(crate) const MATRIX_ISSUE: u16 = 8;
const LANES: u16 = 64;

/// In cycles, but for `bytes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Demand {
    Vector {
        cycles: u16,
    },
    Matrix {
        pipe: u16,
        wave: u16,
    },
    Scalar,
    ScalarLoad,
    Lds {
        port: u16,
        wave: u16,
    },
    Global {
        address: u16,
        bytes: u16,
    },
    /// It only holds its wave.
    Nothing {
        wave: u16,
    },
}

/// The figures that the demands depend on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hardware {
    pub chip: Chip,
    pub wave_size: u32,
}

impl Hardware {
    pub fn demand(&self, row: &CodeRow, op: Op) -> Demand {
        let name = row.mnemonic();
        match op {
            Op::Matrix(cycles) => {
                let wave = if name.contains("_scale_") { MATRIX_ISSUE } else { TURN };
                Demand::Matrix { pipe: cycles.unwrap_or(0), wave }
            }
            Op::Memory(access) if access.order == Order::Scalar => Demand::ScalarLoad,
            Op::Memory(access) if access.counter == Counter::Lds => self.lds(name),
            Op::Memory(_) => {
                let width = global_bytes_per_lane(name) as u16;
                Demand::Global { address: if width <= 4 { 4 } else { 16 }, bytes: LANES * width }
            }
            Op::Nop(cycles) => Demand::Nothing { wave: cycles.into() },
            Op::Plain if name.starts_with("v_") => Demand::Vector { cycles: self.vector_cycles(name) },
            Op::Plain if is_scalar_alu(name) => Demand::Scalar,
            _ => Demand::Nothing { wave: TURN },
        }
    }

    /// The cycles for which it holds a unit. The shared units of RDNA are not modelled.
    pub fn cycles_on(&self, unit: Unit, demand: Demand) -> u16 {
        let rdna = self.chip.rdna;
        match (unit, demand) {
            (Unit::Matrix, Demand::Matrix { pipe, .. }) => pipe,
            (Unit::Vector, Demand::Vector { cycles }) => cycles,
            // WMMA runs on the vector unit itself.
            (Unit::Vector, Demand::Matrix { pipe, .. }) if rdna => pipe,
            (Unit::Vector, Demand::Matrix { .. }) => MATRIX_ISSUE,
            (Unit::Scalar, Demand::Scalar | Demand::ScalarLoad) if rdna => 1,
            (Unit::Scalar, Demand::Scalar | Demand::ScalarLoad) => TURN,
            (Unit::Lds, Demand::Lds { port, .. }) if !rdna => port,
            (Unit::Address, Demand::Global { address, .. }) if !rdna => address,
            _ => 0,
        }
    }

    fn vector_cycles(&self, name: &str) -> u16 {
        match (self.chip.rdna, is_transcendental(name)) {
            (false, false) => TURN,
            (false, true) => self.chip.transcendental_cycles as u16,
            // RDNA has a unit for these beside the vector unit, so all take one cycle for each 32 lanes.
            (true, _) => self.wave_size.clamp(32, 64) as u16 / 32,
        }
    }

    fn lds(&self, name: &str) -> Demand {
        let width = lds_bytes_per_lane(name).min(16) as u16;
        if name.starts_with("ds_write") {
            // A write's data crosses to LDS one dword of each lane at a time, after its address.
            let dwords = width.div_ceil(4).max(1);
            return Demand::Lds { port: [4, 6, 10, 13][usize::from(dwords) - 1], wave: TURN * (dwords + 1) };
        }
        let port = (LANES * width / self.chip.lds_bytes_per_cycle.unwrap_or(128) as u16).max(2);
        let half_rate = name.contains("read2") && name.ends_with("b64");
        Demand::Lds { port: if half_rate { 2 * port } else { port }, wave: TURN }
    }
}

pub(crate) fn is_transcendental(name: &str) -> bool {
    ["v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_"]
        .iter()
        .any(|it| name.starts_with(it))
}

/// Branches and hints begin with `s_` too, but need no ALU.
fn is_scalar_alu(name: &str) -> bool {
    const OTHERS: [&str; 7] =
        ["s_branch", "s_cbranch", "s_setprio", "s_delay_alu", "s_wait", "s_clause", "s_ttrace"];
    name.starts_with("s_") && !OTHERS.iter().any(|other| name.starts_with(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn demand(chip: &str, text: &str) -> Demand {
        let row = CodeRow { text: text.into(), ..CodeRow::default() };
        Hardware { chip: Chip::named(chip).unwrap(), wave_size: 64 }.demand(&row, Op::of(&row, 9, None))
    }

    #[test]
    fn gfx950_has_a_wider_lds_port_and_faster_transcendentals() {
        let both = |text| ["gfx942", "gfx950"].map(|chip| demand(chip, text));
        assert_eq!(both("ds_read_b128 v[0:3], v4"), [8, 4].map(|port| Demand::Lds { port, wave: 4 }));
        assert_eq!(both("ds_read2_b64 v[0:3], v4"), [16, 8].map(|port| Demand::Lds { port, wave: 4 }));
        assert_eq!(both("ds_write_b128 v4, v[0:3]"), [Demand::Lds { port: 13, wave: 20 }; 2]);
        assert_eq!(both("v_exp_f32_e32 v0, v0"), [16, 8].map(|cycles| Demand::Vector { cycles }));
    }

    #[test]
    fn a_global_access_takes_the_address_unit_by_its_width() {
        let [narrow, wide] =
            ["buffer_load_ushort v0", "global_store_dwordx2 v0"].map(|it| demand("gfx942", it));
        assert_eq!(narrow, Demand::Global { address: 4, bytes: 128 });
        assert_eq!(wide, Demand::Global { address: 16, bytes: 512 });
    }
}
