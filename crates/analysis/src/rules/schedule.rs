//! What the order of the typical iteration says: which value an instruction needs, and how accesses bunch.

use super::evidence::Evidence;
use crate::isa::Op;
use crate::isa::registers::Operands;
use crate::{Site, Step};

/// How many instructions back a value is followed.
const DEPENDENCE_REACH: usize = 512;
/// Fewer memory instructions in a row than this are no burst.
const BURST: usize = 4;

impl<'a> Evidence<'a> {
    /// The instructions of the typical iteration.
    pub fn steps(&self) -> &'a [Step] {
        self.focus.typical.as_ref().and_then(|typical| typical.steps.as_deref()).unwrap_or_default()
    }

    /// The nearest earlier instruction of the typical iteration that is `wanted`, and whose result `site` needs.
    pub fn producer(&self, site: &Site, wanted: impl Fn(&Site) -> bool) -> Option<&'a Site> {
        let steps = self.steps();
        let (before, after) = steps.split_at(steps.iter().position(|step| step.instruction.row == site.row)?);
        let last_iteration = if self.focus.loop_id.is_some() { after } else { &[] };
        let mut needed = Operands::of(&site.text).read;
        for step in before.iter().rev().chain(last_iteration.iter().rev()).take(DEPENDENCE_REACH) {
            let operands = Operands::of(&step.instruction.text);
            if needed.overlaps(&operands.written) {
                if wanted(&step.instruction) {
                    return Some(&step.instruction);
                }
                needed.replace(&operands);
            }
        }
        None
    }

    /// The most such instructions of the typical iteration with no matrix instruction among them,
    /// if that is at least half of them.
    pub fn burst(&self, wanted: impl Fn(&Site) -> bool) -> Option<usize> {
        let stretches = self.steps().split(|step| matches!(self.op(&step.instruction), Op::Matrix(_)));
        let longest =
            stretches.map(|steps| steps.iter().filter(|step| wanted(&step.instruction)).count()).max()?;
        (self.by_pipe && longest >= BURST && 2.0 * longest as f64 >= self.count(&wanted)).then_some(longest)
    }
}
