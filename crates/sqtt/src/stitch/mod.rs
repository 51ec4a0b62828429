//! Gives each instruction its line of code.
//!
//! A trace has addresses only at a launch and after an indirect jump. Between those anchors, the
//! wave's instructions are paired with the disassembly by their kinds.

mod anchors;
mod barrier;
mod class;
mod lines;
mod scale;
mod walk;

use att_model::{Disassembly, Pc, Wave};

use self::anchors::Anchor;
pub(crate) use self::anchors::Anchors;
use self::barrier::Gaps;
use self::lines::Lines;
use self::walk::Walk;

pub(crate) struct Stitcher<'a> {
    gfxip: u8,
    lines: Lines<'a>,
    gaps: Gaps,
    pub lines_skipped: u64,
}

impl<'a> Stitcher<'a> {
    pub fn new(gfxip: u8, code: &'a mut dyn Disassembly) -> Self {
        Self { gfxip, lines: Lines::new(gfxip, code), gaps: Gaps::default(), lines_skipped: 0 }
    }

    /// What the instructions' `code` indexes.
    pub fn pcs(&self) -> &[Pc] {
        &self.lines.pcs
    }

    /// Returns whether the wave could be followed to its last instruction.
    pub fn stitch(&mut self, wave: &mut Wave, anchors: &[Anchor], omits_barrier_waits: bool) -> bool {
        let followed = Walk::new(self, wave, anchors, omits_barrier_waits).run();
        self.gaps.fill(wave);
        followed
    }
}
