//! Makes a timeline's records of a wave's instructions.

use att_model::{Category, CodeIndex, Instruction};

use super::Timeline;
use crate::isa::{Op, Program};

impl Timeline {
    /// Appends instructions, with their times inside the wave's life, and one record for each barrier.
    pub(super) fn merge(&mut self, instructions: &[Instruction], program: &Program) {
        let (records, span) = (&mut self.records.rest, self.span);
        let record = |instruction: &Instruction| Instruction {
            time: instruction.time.max(span.start).min(span.end),
            code: if program.is_resolved(instruction.code) { instruction.code } else { CodeIndex::NONE },
            ..*instruction
        };
        // A barrier is a MESSAGE for the arrival and then an IMMED for the stay.
        for mut run in instructions.split_inclusive(|instruction| instruction.category == Category::MESSAGE) {
            let stay = record(&run[0]);
            if let Some(arrival) = records.last_mut()
                && (arrival.category, stay.category) == (Category::MESSAGE, Category::IMMED)
                && arrival.code == stay.code
                && program.op(stay.code) == Op::Barrier
            {
                arrival.duration = (stay.end() - arrival.time).clamp(0, i32::MAX.into()) as i32;
                arrival.stall = arrival.duration as u32;
                arrival.category = Category::IMMED;
                run = &run[1..];
            }
            records.extend(run.iter().map(record));
        }
    }
}
