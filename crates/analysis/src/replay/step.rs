//! The instructions of a window, as the model of a CU runs them.

use att_model::{CodeIndex, CodeRow, CodeTable};

use super::window::{Script, Window};
use crate::Model;
use crate::isa::demand::{Demand, Hardware};
use crate::isa::memory::{self, Counter};
use crate::isa::{Op, immediate};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Issue(Demand),
    /// Until no more than so many operations are outstanding on vmcnt and on lgkmcnt.
    Wait {
        vector: u16,
        lds: u16,
    },
    Barrier,
    SetPriority(u8),
    /// The wave is at the loop's header. It takes no time.
    Visit {
        full: bool,
    },
}

/// The count of a wait that does not name the counter.
pub(super) const ANY: u16 = u16::MAX;

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub action: Action,
    pub row: u32,
    /// What-ifs edit only these: the loop's instructions or, without a loop, all.
    pub in_focus: bool,
    pub jumped: bool,
    pub is_nop: bool,
    pub is_load: bool,
    pub is_scratch: bool,
}

impl Step {
    /// A step that is in no trace.
    pub fn inserted(action: Action) -> Self {
        Self {
            action,
            row: CodeIndex::NONE.0,
            in_focus: false,
            jumped: false,
            is_nop: false,
            is_load: false,
            is_scratch: false,
        }
    }

    pub fn is_global(&self) -> bool {
        matches!(self.action, Action::Issue(Demand::Global { .. }))
    }

    fn of(index: usize, row: &CodeRow, model: &Model, hardware: &Hardware) -> Self {
        let (op, name) = (model.program.op(CodeIndex(index as u32)), row.mnemonic());
        let action = match op {
            Op::Barrier => Action::Barrier,
            Op::Wait(counts) => {
                let count = |counter| counts.count(counter).map_or(ANY, u16::from);
                Action::Wait { vector: count(Counter::Load), lds: count(Counter::Lds) }
            }
            _ if name == "s_setprio" => Action::SetPriority(immediate(row)),
            _ => Action::Issue(hardware.demand(row, op)),
        };
        Self {
            action,
            row: index as u32,
            in_focus: model.focus.is_none_or(|id| model.forest.contains(id, index)),
            jumped: false,
            is_nop: matches!(op, Op::Nop(_)),
            is_load: name.contains("load"),
            is_scratch: memory::is_scratch(name),
        }
    }
}

/// One wave of the replay.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub simd: usize,
    pub workgroup: usize,
    /// It starts `delay` cycles after so many waves have ended, as it did in the trace.
    pub ends_before: usize,
    pub delay: u64,
    pub steps: Vec<Step>,
}

/// The window's waves, the oldest first.
pub(super) fn plans(window: &Window, code: &CodeTable, model: &Model, hardware: &Hardware) -> Vec<Plan> {
    let mut scripts = Vec::new();
    for (workgroup, waves) in window.workgroups.iter().enumerate() {
        scripts.extend(waves.iter().map(|script| (workgroup, script)));
    }
    scripts.sort_by_key(|(_, script)| script.life.start);
    let first_start = scripts.first().map_or(0, |(_, script)| script.life.start);
    // A wave that is cut short in its loop ends at no time that the trace knows.
    let whole_waves = window.waves().filter(|script| script.visits.is_empty());
    let mut ends: Vec<_> = whole_waves.map(|script| script.life.end).collect();
    ends.sort_unstable();

    let mut known = vec![None; code.rows.len()];
    let mut step_of =
        |row: usize| *known[row].get_or_insert_with(|| Step::of(row, &code.rows[row], model, hardware));
    let mut plans = Vec::new();
    for (workgroup, script) in scripts {
        let ends_before = ends.partition_point(|&end| end < script.life.start);
        let since = ends[..ends_before].last().copied().unwrap_or(first_start);
        plans.push(Plan {
            simd: usize::from(script.simd % 4),
            workgroup,
            ends_before,
            delay: script.life.start.abs_diff(since),
            steps: steps(script, &mut step_of),
        });
    }
    plans
}

fn steps(script: &Script, step_of: &mut impl FnMut(usize) -> Step) -> Vec<Step> {
    let mut steps = Vec::with_capacity(script.len() + script.visits.len());
    let mut visits = script.visits.iter().peekable();
    for position in 0..=script.len() {
        if let Some(visit) = visits.next_if(|visit| visit.position == position) {
            steps.push(Step::inserted(Action::Visit { full: visit.full }));
        }
        if let Some(executed) = script.instructions.get(position) {
            steps.push(Step { jumped: executed.jumped(), ..step_of(executed.row()) });
        }
    }
    steps
}
