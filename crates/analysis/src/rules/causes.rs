//! Charges each cycle of the focus to its cause: a wait to what it waited for, a barrier to what made a wave late.

use rustc_hash::FxHashMap;

use crate::isa::matrix::is_matrix;
use crate::isa::memory::{is_scratch, is_shuffle};
use crate::summary::FocusRow;
use crate::{Class, Focus, Site, WaitSummary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    GlobalMemory,
    Spills,
    Lds,
    Shuffles,
    ScalarLoads,
    VectorWork,
    ScalarWork,
    Nops,
    AgprCopies,
    /// Barriers themselves, and work that one wave does while the others wait.
    Barriers,
    Other,
}

/// Cycles per iteration of one class at one instruction.
#[derive(Debug, Clone, Copy)]
pub(super) struct Expense<'a> {
    pub cause: Cause,
    pub class: Class,
    pub site: &'a Site,
    pub cycles: f64,
    /// The part of them that passed at a barrier, while this held up the last wave.
    pub at_barrier: f64,
    /// Of a wait, the executions with one culprit.
    pub wait: Option<&'a WaitSummary>,
}

/// Expenses that belong together.
#[derive(Debug, Clone, Default)]
pub(super) struct Expenses<'a>(Vec<Expense<'a>>);

impl<'a> Expenses<'a> {
    /// Those of the focus. With `by_pipe` they are the matrix pipe's idle cycles, and otherwise a wave's.
    pub fn new(
        focus: &Focus,
        rows: &'a [FocusRow],
        waits: &'a [WaitSummary],
        by_pipe: bool,
        spills_sgprs: bool,
    ) -> Self {
        let mut stalls = FxHashMap::<_, Vec<_>>::default();
        for wait in waits.iter().filter(|wait| wait.in_focus && wait.stall_cycles > 0) {
            stalls.entry((wait.wait.row, wait.class)).or_default().push(wait);
        }
        let mut expenses = Self::default();
        let unexplained = unexplained_share_of_barriers(rows);
        for (row, class) in rows.iter().flat_map(|row| Class::ALL.map(|class| (row, class))) {
            let (cycles, at_barrier) = match (by_pipe, class) {
                (true, _) => (row.cycles()[class] as f64, row.blame_via_barrier[class]),
                (false, Class::Barrier) => (row.wave[class] as f64 * unexplained, 0),
                (false, _) => ((row.wave[class] + row.barrier_delay[class]) as f64, row.barrier_delay[class]),
            };
            if cycles > 0.0 {
                let [cycles, at_barrier] =
                    [cycles, at_barrier as f64].map(|sum| sum / focus.iterations as f64);
                let cause = cause_of(&row.site, class, spills_sgprs);
                let expense = Expense { cause, class, site: &row.site, cycles, at_barrier, wait: None };
                expenses.add(expense, stalls.get(&(row.site.row, class)).map_or(&[], Vec::as_slice));
            }
        }
        expenses
    }

    fn add(&mut self, expense: Expense<'a>, stalls: &[&'a WaitSummary]) {
        let Expense { class, cycles, at_barrier, .. } = expense;
        if !stalls.is_empty() {
            // The budget knows the wait but not its culprits, so they share its cycles by their stalls.
            let all: u64 = stalls.iter().map(|wait| wait.stall_cycles).sum();
            for &wait in stalls {
                let share = wait.stall_cycles as f64 / all as f64;
                let cause = wait.culprit.as_ref().and_then(special_access).unwrap_or(expense.cause);
                let (cycles, at_barrier) = (share * cycles, share * at_barrier);
                self.0.push(Expense { cause, cycles, at_barrier, wait: Some(wait), ..expense });
            }
        } else if matches!(class, Class::Work | Class::Gap) && at_barrier > 0.0 {
            // The late wave was not stalled: it had more to do than the others.
            self.0.push(Expense { cause: Cause::Barriers, cycles: at_barrier, ..expense });
            self.0.push(Expense { cycles: cycles - at_barrier, at_barrier: 0.0, ..expense });
        } else {
            self.0.push(expense);
        }
    }

    pub fn of(&self, cause: Cause) -> Self {
        self.only(|expense| expense.cause == cause)
    }

    pub fn in_class(&self, class: Class) -> Self {
        self.only(|expense| expense.class == class)
    }

    pub fn only(&self, wanted: impl Fn(&Expense<'a>) -> bool) -> Self {
        Self(self.0.iter().copied().filter(wanted).collect())
    }

    /// Those for which `test` holds or those for which it does not, whichever cost more; and which.
    pub fn costlier_part(&self, test: impl Fn(&Expense<'a>) -> bool) -> (Self, bool) {
        let (holds, fails) = (self.only(&test), self.only(|expense| !test(expense)));
        if holds.cycles() > fails.cycles() { (holds, true) } else { (fails, false) }
    }

    pub fn cycles(&self) -> f64 {
        self.0.iter().fold(0.0, |sum, expense| sum + expense.cycles)
    }

    pub fn at_barriers(&self) -> f64 {
        self.0.iter().fold(0.0, |sum, expense| sum + expense.at_barrier)
    }

    /// The first, if several cost as much.
    pub fn costliest(&self) -> Option<Expense<'a>> {
        self.0.iter().copied().min_by(|a, b| b.cycles.total_cmp(&a.cycles))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Expense<'a>> {
        self.0.iter()
    }

    /// The costliest first.
    pub fn classes(&self) -> Vec<Class> {
        let mut sums = [0.0; Class::ALL.len()];
        self.0.iter().for_each(|expense| sums[expense.class as usize] += expense.cycles);
        let mut classes: Vec<_> =
            Class::ALL.into_iter().filter(|&class| sums[class as usize] > 0.0).collect();
        classes.sort_by(|&a, &b| sums[b as usize].total_cmp(&sums[a as usize]));
        classes
    }
}

/// The share of the waves' cycles at barriers that no late wave accounts for, such as the release.
fn unexplained_share_of_barriers(rows: &[FocusRow]) -> f64 {
    let at_barriers: u64 = rows.iter().map(|row| row.wave[Class::Barrier]).sum();
    let explained: u64 =
        rows.iter().map(|row| row.barrier_delay.total() - row.barrier_delay[Class::Barrier]).sum();
    at_barriers.saturating_sub(explained) as f64 / at_barriers.max(1) as f64
}

/// The accesses that are a cause of their own, with their waits.
fn special_access(site: &Site) -> Option<Cause> {
    match site.mnemonic() {
        name if is_scratch(name) => Some(Cause::Spills),
        name if is_shuffle(name) => Some(Cause::Shuffles),
        _ => None,
    }
}

pub(super) fn is_lane_move(site: &Site) -> bool {
    site.text.starts_with("v_readlane") || site.text.starts_with("v_writelane")
}

pub(super) fn cause_of(site: &Site, class: Class, spills_sgprs: bool) -> Cause {
    if let Some(cause) = special_access(site) {
        return cause;
    }
    let name = site.mnemonic();
    match class {
        Class::VmemQueue | Class::WaitVmem | Class::WaitMixed => Cause::GlobalMemory,
        // With no access outstanding, it is charged to `s_endpgm` itself.
        Class::Drain if !name.starts_with("s_") => Cause::GlobalMemory,
        Class::LdsQueue | Class::WaitLds => Cause::Lds,
        Class::WaitSmem => Cause::ScalarLoads,
        Class::Barrier => Cause::Barriers,
        Class::Nop if name == "s_nop" => Cause::Nops,
        // A gap before an ALU instruction is its wait for a turn, or for an operand.
        Class::Work | Class::AluStall | Class::Gap => match name {
            _ if spills_sgprs && is_lane_move(site) => Cause::Spills,
            _ if name.starts_with("v_accvgpr_") => Cause::AgprCopies,
            _ if name.starts_with("v_") && !is_matrix(name) => Cause::VectorWork,
            _ if name.starts_with("s_") && !name.starts_with("s_wait") && name != "s_nop" => {
                Cause::ScalarWork
            }
            _ => Cause::Other,
        },
        _ => Cause::Other,
    }
}
