//! Makes a timeline's records of a wave's instructions.

use att_model::{Category, CodeIndex, Instruction, PackedList, Wave};

use super::{Slices, Timeline};
use crate::Span;
use crate::isa::{Op, Program};

impl Timeline {
    /// Begins with a wave whose instructions begin with the `earlier` ones.
    pub(crate) fn copy_records(
        &mut self,
        (wave, earlier): (&Wave, &PackedList<Instruction>),
        program: &Program,
    ) {
        self.begin(wave);
        for piece in earlier.pieces(&wave.instructions) {
            let merged = self.records.rest.len();
            self.records.rest.extend_from_slice(&piece);
            self.merge_from(merged, program);
            earlier.store().into_iter().for_each(|store| self.records.pack(store));
        }
    }

    /// The same for a wave that has all its instructions, without a copy. It is left with none.
    pub(crate) fn take_records(&mut self, wave: &mut Wave, program: &Program) {
        self.begin(wave);
        std::mem::swap(&mut self.records.rest, &mut wave.instructions);
        self.merge_from(0, program);
    }

    fn begin(&mut self, wave: &Wave) {
        let begin = wave.begin.clamp(Span::ALL.start, Span::ALL.end);
        self.span = Span::new(begin, wave.end.clamp(begin, begin + Slices::MAX_CYCLES));
        self.truncated = wave.truncated || self.span.end < wave.end;
        self.records.clear();
    }

    /// Puts the times of the records from `first` on inside the wave's life, and leaves one record for each barrier.
    fn merge_from(&mut self, first: usize, program: &Program) {
        let (records, span) = (&mut self.records.rest, self.span);
        let is_usual = |instruction: &Instruction| {
            instruction.time.wrapping_sub(span.start) as u64 <= span.cycles()
                && program.is_resolved(instruction.code)
                && instruction.category != Category::MESSAGE
        };
        let (mut read, mut kept) = (first, first);
        while let Some(instruction) = records.get(read) {
            let record = Instruction {
                time: instruction.time.max(span.start).min(span.end),
                code: if program.is_resolved(instruction.code) { instruction.code } else { CodeIndex::NONE },
                ..*instruction
            };
            read += 1;
            // A barrier is a MESSAGE for the arrival and then an IMMED for the stay.
            if let Some(arrival) = records[..kept].last_mut()
                && (arrival.category, record.category) == (Category::MESSAGE, Category::IMMED)
                && arrival.code == record.code
                && program.op(record.code) == Op::Barrier
            {
                arrival.duration = (record.end() - arrival.time).clamp(0, i32::MAX.into()) as i32;
                arrival.stall = arrival.duration as u32;
                arrival.category = Category::IMMED;
            } else {
                records[kept] = record;
                kept += 1;
            }
            if record.category != Category::MESSAGE {
                let count = records[read..].iter().take_while(|instruction| is_usual(instruction)).count();
                if kept < read {
                    records.copy_within(read..read + count, kept);
                }
                (read, kept) = (read + count, kept + count);
            }
        }
        records.truncate(kept);
    }
}
