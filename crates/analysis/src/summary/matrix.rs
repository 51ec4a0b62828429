//! How busy the matrix pipes were.

use std::collections::BTreeSet;

use super::facts::{Facts, ratio};
use crate::isa::Op;
use crate::{IdleCycles, MatrixUse};

impl Facts<'_> {
    pub(super) fn matrix_use(&self) -> Option<MatrixUse> {
        let rows =
            || self.executed().filter(|&(code, ..)| matches!(self.model.program.op(code), Op::Matrix(_)));
        let opcodes: BTreeSet<_> = rows().map(|(_, row, _)| row.mnemonic().to_owned()).collect();
        let pipe = Some(&self.tally.pipe).filter(|_| self.tally.has_pipe());
        let blame = pipe.map(|pipe| pipe.blame.sum()).unwrap_or_default();
        let window = pipe.map(|pipe| pipe.busy + blame.total());
        let mut idle: Vec<_> = blame.iter().map(|(class, cycles)| IdleCycles { class, cycles }).collect();
        idle.sort_by_key(|idle| std::cmp::Reverse(idle.cycles));
        (!opcodes.is_empty()).then(|| MatrixUse {
            instructions: rows().map(|(.., hits)| hits).sum(),
            opcodes: opcodes.into_iter().collect(),
            busy_cycles: pipe.map(|pipe| pipe.busy),
            window_cycles: window,
            utilization: pipe.zip(window).and_then(|(pipe, window)| ratio(pipe.busy, window)),
            idle,
            longest_queueing: pipe.map(|pipe| pipe.longest_queueing),
            follows_barriers: self.tally.capabilities.whole_workgroups,
            hardware: self.hardware_check(),
        })
    }
}
