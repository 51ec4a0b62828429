//! Changes that an author might make, as edits of the replayed instructions.
//!
//! An edit may be illegal, or need registers and LDS that the kernel does not have: the model cannot tell.

use super::step::{ANY, Action, Plan, Step};
use crate::isa::demand::Demand;

/// An edit of the instructions in the focus.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WhatIf {
    /// Each wait for vector memory leaves one more iteration's accesses outstanding.
    LoadEarlier,
    /// The wait in this row of the code table does not wait for vector memory.
    DropWait(u32),
    /// Each load moves up to the nearest barrier or wait for vector memory.
    HoistLoads,
    /// No wait waits for LDS.
    HideLds,
    /// Every second vector, scalar or `s_nop` instruction goes.
    HalveAlu,
    /// The second wave of each SIMD runs one barrier behind the first.
    AlternateWaves,
    /// Accesses to scratch memory go, with the waits for them.
    NoSpills,
    /// Earlier loads, hidden LDS, half the ALU work and no barriers. It tests the memory path, and is never advice.
    Everything,
}

impl WhatIf {
    /// `accesses` are those to vector memory in one iteration.
    pub(super) fn apply(self, plans: &mut [Plan], accesses: u16) {
        if self == Self::AlternateWaves {
            return alternate_waves(plans);
        }
        for Plan { steps, .. } in plans {
            match self {
                Self::LoadEarlier => load_earlier(steps, accesses),
                Self::DropWait(row) => drop_wait(steps, row),
                Self::HoistLoads => hoist_loads(steps),
                Self::HideLds => hide_lds(steps),
                Self::HalveAlu => halve_alu(steps),
                Self::NoSpills => remove_spills(steps),
                Self::Everything => {
                    load_earlier(steps, accesses);
                    hide_lds(steps);
                    halve_alu(steps);
                    steps.retain(|step| step.action != Action::Barrier);
                }
                Self::AlternateWaves => {}
            }
        }
    }
}

fn load_earlier(steps: &mut [Step], accesses: u16) {
    for step in steps.iter_mut().filter(|step| step.in_focus) {
        if let Action::Wait { vector, .. } = &mut step.action {
            *vector = vector.saturating_add(accesses);
        }
    }
}

fn drop_wait(steps: &mut [Step], row: u32) {
    for step in steps.iter_mut().filter(|step| step.row == row) {
        if let Action::Wait { vector, .. } = &mut step.action {
            *vector = ANY;
        }
    }
}

fn hide_lds(steps: &mut [Step]) {
    for step in steps.iter_mut().filter(|step| step.in_focus) {
        if let Action::Wait { lds, .. } = &mut step.action {
            *lds = ANY;
        }
    }
}

fn hoist_loads(steps: &mut [Step]) {
    let stops_loads = |step: &Step| match step.action {
        Action::Visit { .. } => false,
        Action::Barrier => true,
        Action::Wait { vector, .. } if vector != ANY => true,
        _ => !step.in_focus,
    };
    for stretch in steps.split_mut(stops_loads) {
        // The sort is stable, so the loads keep their order and so does the rest.
        stretch.sort_by_key(|step| !(step.is_global() && step.is_load && !step.is_scratch));
    }
}

fn halve_alu(steps: &mut Vec<Step>) {
    let mut keep = false;
    steps.retain(|step| {
        let is_alu =
            step.is_nop || matches!(step.action, Action::Issue(Demand::Vector { .. } | Demand::Scalar));
        if !(step.in_focus && is_alu) {
            return true;
        }
        keep = !keep;
        keep
    });
}

fn remove_spills(steps: &mut Vec<Step>) {
    let is_spill = |step: &Step| step.in_focus && step.is_scratch;
    // For each access so far, whether it goes.
    let mut removed = Vec::new();
    for step in steps.iter_mut() {
        if step.is_global() {
            removed.push(is_spill(step));
        } else if let Action::Wait { vector, .. } = &mut step.action
            && let Some(culprit) = removed.len().checked_sub(usize::from(*vector) + 1)
        {
            let younger = removed[culprit + 1..].iter().filter(|&&goes| !goes).count();
            *vector = if removed[culprit] { ANY } else { younger as u16 };
        }
    }
    steps.retain(|step| !is_spill(step));
}

fn alternate_waves(plans: &mut [Plan]) {
    let mut seen = Vec::new();
    for plan in plans {
        let place = (plan.workgroup, plan.simd);
        let first_visit = plan.steps.iter().position(|step| matches!(step.action, Action::Visit { .. }));
        match first_visit {
            Some(position) if seen.contains(&place) => {
                plan.steps.insert(position, Step::inserted(Action::Barrier))
            }
            _ => seen.push(place),
        }
    }
}
