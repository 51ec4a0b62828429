//! On gfx950, a scaled matrix instruction is preceded by a load that has no token.

use std::ops::Range;

use att_model::Instruction;

use crate::gfx9::token::ISSUE_CYCLES;

/// Widens the instruction at `index` by an issue slot on each side where the wave was free.
#[inline]
pub(super) fn make_room_for_scale_load(
    instructions: &mut [Instruction],
    index: usize,
    lifetime: &Range<i64>,
) {
    let free_from = instructions[..index].last().map_or(lifetime.start, Instruction::end);
    let free_until = instructions.get(index + 1).map_or(lifetime.end, |next| next.time);
    let instruction = &mut instructions[index];
    let before = instruction.time > free_from;
    let after = free_until - instruction.end() >= if before { 1 } else { ISSUE_CYCLES };
    let slots = i32::from(before) + i32::from(after);
    instruction.time -= ISSUE_CYCLES * i64::from(before);
    instruction.duration = instruction.duration.wrapping_add(ISSUE_CYCLES as i32 * slots);
}
