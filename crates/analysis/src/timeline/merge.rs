//! Makes a timeline's records of a wave's instructions.

use att_model::{Category, CodeIndex, Instruction};

use super::Timeline;
use crate::isa::{Op, Program};

impl Timeline {
    /// Appends instructions, with their times inside the wave's life, and one record for each barrier.
    pub(super) fn merge(&mut self, mut instructions: &[Instruction], program: &Program) {
        let (records, span) = (&mut self.records.rest, self.span);
        let is_usual = |instruction: &Instruction| {
            instruction.time.wrapping_sub(span.start) as u64 <= span.cycles()
                && program.is_resolved(instruction.code)
                && instruction.category != Category::MESSAGE
        };
        while let Some(instruction) = instructions.split_off_first() {
            let record = Instruction {
                time: instruction.time.max(span.start).min(span.end),
                code: if program.is_resolved(instruction.code) { instruction.code } else { CodeIndex::NONE },
                ..*instruction
            };
            // A barrier is a MESSAGE for the arrival and then an IMMED for the stay.
            if let Some(arrival) = records.last_mut()
                && (arrival.category, record.category) == (Category::MESSAGE, Category::IMMED)
                && arrival.code == record.code
                && program.op(record.code) == Op::Barrier
            {
                arrival.duration = (record.end() - arrival.time).clamp(0, i32::MAX.into()) as i32;
                arrival.stall = arrival.duration as u32;
                arrival.category = Category::IMMED;
            } else {
                records.push(record);
            }
            if record.category != Category::MESSAGE {
                let count = instructions.iter().take_while(|instruction| is_usual(instruction)).count();
                records.extend_from_slice(&instructions[..count]);
                instructions = &instructions[count..];
            }
        }
    }
}
