//! A wave whose instructions have no PCs yet.

use std::sync::Arc;

use att_model::{BlockStore, Instruction, PackedPart, Wave, WaveKey};

use crate::location::Location;
use crate::stitch::Anchors;

/// A list of this many instructions or states is packed.
const LONG: usize = 1 << 15;
/// So many instructions stay unpacked, as tokens can still change them.
pub(crate) const KEPT: usize = 1 << 12;

/// A wave that tokens may still add to.
pub(crate) trait Open {
    /// Its instructions so far.
    fn len(&self) -> usize;

    /// Packs what no token will change any more, if that is much.
    fn pack(&mut self, store: &Arc<BlockStore>);
}

#[derive(Debug, Default)]
pub(crate) struct UnstitchedWave {
    /// It is `truncated` until its end token comes.
    pub wave: Wave,
    /// What came before the lists of `wave`.
    pub packed: PackedPart,
    pub anchors: Anchors,
    /// It was saved or entered a trap handler (gfx9), which excuses a missing end.
    pub trapped: bool,
    /// As the header said when it began.
    pub omits_barrier_waits: bool,
    /// Its timeline is wanted.
    pub with_states: bool,
}

impl UnstitchedWave {
    /// A new wave, in the buffers of a spent one.
    pub fn new(at: Location, begin: i64, spent: Wave) -> Self {
        let key = WaveKey { simd: at.simd, slot: at.slot, ..WaveKey::default() };
        let wave = Wave { key, cu: at.cu, truncated: true, begin, ..spent.emptied() };
        Self { wave, ..Self::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, instruction: Instruction) {
        let instructions = &mut self.wave.instructions;
        att_model::prefetch::for_writing(instructions, instructions.len());
        instructions.push(instruction);
    }

    /// The instructions so far, packed or not.
    pub fn len(&self) -> usize {
        self.packed.instructions.len() + self.wave.instructions.len()
    }

    /// Packs the lists that have grown long, but no instruction from `in_use` on. Returns how many instructions left.
    pub fn pack(&mut self, in_use: usize, store: &Arc<BlockStore>) -> usize {
        let Wave { instructions, timeline, .. } = &mut self.wave;
        if timeline.len() >= LONG {
            // The last state can still grow, and with fewer than three the wave could pass for blank.
            let settled = timeline.len() - 3;
            self.packed.timeline.extend(&timeline[..settled], store);
            timeline.drain(..settled);
            timeline.shrink_to(2 * LONG);
        }
        let settled = instructions.len().min(in_use).saturating_sub(KEPT);
        if settled < LONG - KEPT {
            return 0;
        }
        self.packed.instructions.extend(&instructions[..settled], store);
        instructions.drain(..settled);
        instructions.shrink_to(2 * LONG);
        settled
    }
}
