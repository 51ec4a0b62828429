//! Sums by row of the code table.

use std::ops::{Index, IndexMut};

use att_model::CodeIndex;

use crate::class::Cycles;
use crate::timeline::Charge;

/// A value for each row of the code table, and one for instructions without a PC.
#[derive(Debug, Clone, Default)]
pub(crate) struct Ledger<T = Cycles>(Vec<T>);

impl<T: Default + Clone> Ledger<T> {
    pub fn grow(&mut self, rows: usize) {
        self.0.resize(self.0.len().max(rows + 1), T::default());
    }

    /// It begins with [`CodeIndex::NONE`].
    pub fn iter(&self) -> impl Iterator<Item = (CodeIndex, &T)> {
        self.0.iter().zip(0u32..).map(|(value, slot)| (CodeIndex(slot.wrapping_sub(1)), value))
    }
}

impl Ledger {
    #[inline]
    pub fn add(&mut self, charge: Charge, cycles: u64) {
        self[charge.code()].add(charge, cycles);
    }

    /// Zero in a ledger that the trace has no use for, and that was never grown.
    pub fn get(&self, code: CodeIndex) -> Cycles {
        self.0.get(code.0.wrapping_add(1) as usize).copied().unwrap_or_default()
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, cycles)| *sum += cycles);
    }

    pub fn sum(&self) -> Cycles {
        let mut sum = Cycles::default();
        self.0.iter().for_each(|cycles| sum += cycles);
        sum
    }
}

impl Ledger<u64> {
    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, count)| *sum += count);
    }
}

impl<T> Index<CodeIndex> for Ledger<T> {
    type Output = T;

    #[inline]
    fn index(&self, code: CodeIndex) -> &T {
        &self.0[code.0.wrapping_add(1) as usize]
    }
}

impl<T> IndexMut<CodeIndex> for Ledger<T> {
    #[inline]
    fn index_mut(&mut self, code: CodeIndex) -> &mut T {
        &mut self.0[code.0.wrapping_add(1) as usize]
    }
}
