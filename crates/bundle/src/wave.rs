//! The file of one wave.

use std::io::Write;

use att_model::{CodeTable, Instruction, Wave};

use crate::RowCost;
use crate::text::{Clock, Ending, Text};
use crate::waitcnt::{Counters, Effect};

/// A long wave does not fit the cache, so all passes over its instructions take this many at a time.
const BLOCK: usize = 1024;

/// Formats the waves of one dispatch, on one thread.
#[derive(Debug, Default)]
pub(crate) struct Formatter {
    /// For each row of the code table, its id as text, and its id with its effect if it has one.
    endings: Vec<Ending>,
    effects: Vec<Option<(u32, Effect)>>,
}

impl Formatter {
    /// Takes up the rows that were added to `code`.
    pub fn catch_up(&mut self, code: &CodeTable, gfxip: u8) {
        for row in code.rows.iter().skip(self.endings.len()) {
            self.endings.push(Ending::new(row.id));
            self.effects.push(Effect::of(&row.text, gfxip).map(|effect| (row.id, effect)));
        }
    }

    /// Writes a wave, and adds its instructions to `costs`.
    pub fn format(&self, text: &mut Text<impl Write>, wave: &Wave, costs: &mut [RowCost]) {
        let Wave { key, cu, begin, end, .. } = wave;
        let (duration, count) = (end.wrapping_sub(*begin), wave.instructions.len());
        let engine = key.shader_engine;
        text.push(format!(r#"{{"duration":{duration},"name":"SE{engine}","num_insts":{count},"#));
        text.push(format!(
            r#""num_stitched":{count},"wave":{{"begin":{begin},"cu":{cu},"end":{end},"id":{},"#,
            key.number
        ));
        text.push(r#""instructions":["#);
        let (mut busy_until, mut effects) = (*begin, Vec::new());
        for block in wave.instructions.chunks(BLOCK) {
            self.format_instructions(text, block);
            busy_until = RowCost::add_instructions(costs, block, busy_until);
            effects.extend(block.iter().filter_map(|run| self.effects.get(run.code.0 as usize)?.as_ref()));
        }
        text.end_list();
        text.push(format!(r#","simd":{},"slot":{},"timeline":["#, key.simd, key.slot));
        text.rows(&wave.timeline, |line, span| {
            line.number(span.state.0);
            line.number(span.duration);
        });
        text.end_list();
        text.push(r#","waitcnt":["#);
        format_waits(text, &effects);
        text.push("}}");
    }

    /// Apart from the other passes, its loop keeps its variables in registers.
    #[inline(never)]
    fn format_instructions(&self, text: &mut Text<impl Write>, instructions: &[Instruction]) {
        // An instruction without a PC gets id 0, which is a label or no row.
        let (endings, unknown, mut clock) = (&self.endings[..], Ending::new(0), Clock::default());
        text.lines(instructions, |line, instruction| {
            line.text(b"[");
            line.time(&mut clock, instruction.time);
            line.number(instruction.category.0);
            line.number(instruction.stall);
            line.number(instruction.duration);
            line.end(endings.get(instruction.code.0 as usize).unwrap_or(&unknown));
        });
    }
}

fn format_waits(text: &mut Text<impl Write>, effects: &[&(u32, Effect)]) {
    let mut counters = Counters::default();
    for &&(id, ref effect) in effects {
        counters.apply(id, effect, |retired| {
            text.lines(retired.iter().enumerate(), |line, (position, &earlier)| {
                if position == 0 {
                    line.text(b"[");
                    line.number(id);
                    line.text(b"[");
                }
                line.text(b"[");
                line.number(earlier);
                if position + 1 < retired.len() { line.text(b"0],") } else { line.text(b"0]]],") }
            });
        });
    }
    text.end_list();
}
