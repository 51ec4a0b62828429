//! The file of one wave.

use std::io::Write;

use att_model::{CodeTable, Wave};

use crate::RowCost;
use crate::write::text::{Clock, Ending, Text};
use crate::write::waitcnt::{Counters, Effect};

/// All that one instruction needs of its row of the code table, in one cache line.
#[derive(Debug)]
#[repr(align(64))]
struct Row {
    cost: RowCost,
    /// Its id as text.
    ending: Ending,
    /// Its place among the effects.
    effect: Option<u32>,
}

/// Formats the waves of one dispatch, on one thread, and sums their costs.
#[derive(Debug, Default)]
pub(crate) struct Formatter {
    rows: Vec<Row>,
    /// Each with its row's id.
    effects: Vec<(u32, Effect)>,
}

impl Formatter {
    /// Takes up the rows that were added to `code`.
    pub fn catch_up(&mut self, code: &CodeTable, gfxip: u8) {
        for row in code.rows.iter().skip(self.rows.len()) {
            let effect = Effect::of(&row.text, gfxip).map(|effect| {
                self.effects.push((row.id, effect));
                self.effects.len() as u32 - 1
            });
            self.rows.push(Row { cost: RowCost::default(), ending: Ending::new(row.id), effect });
        }
    }

    /// The cost of each row so far.
    pub fn costs(&self) -> impl Iterator<Item = RowCost> {
        self.rows.iter().map(|row| row.cost)
    }

    /// Adds to the costs a wave that gets no file.
    pub fn count(&mut self, wave: &Wave) {
        let (rows, mut busy_until) = (&mut self.rows[..], wave.begin);
        for instruction in &wave.instructions {
            if let Some(row) = rows.get_mut(instruction.code.0 as usize) {
                row.cost.add_instruction(instruction, &mut busy_until);
            }
        }
    }

    /// Writes a wave, and adds it to the costs.
    pub fn format(&mut self, text: &mut Text<impl Write>, wave: &Wave) {
        let Wave { key, cu, begin, end, .. } = wave;
        let (duration, count) = (end.wrapping_sub(*begin), wave.instructions.len());
        let engine = key.shader_engine;
        text.push(format!(r#"{{"duration":{duration},"name":"SE{engine}","num_insts":{count},"#));
        text.push(format!(
            r#""num_stitched":{count},"wave":{{"begin":{begin},"cu":{cu},"end":{end},"id":{},"#,
            key.number
        ));
        text.push(r#""instructions":["#);
        let effects = format_instructions(text, wave, &mut self.rows);
        text.end_list();
        text.push(format!(r#","simd":{},"slot":{},"timeline":["#, key.simd, key.slot));
        text.rows(&wave.timeline, |line, span| {
            line.number(span.state.0);
            line.number(span.duration);
        });
        text.end_list();
        text.push(r#","waitcnt":["#);
        format_waits(text, effects.into_iter().map(|effect| &self.effects[effect as usize]));
        text.push("}}");
    }
}

/// Also adds up the costs and returns the effects, as a long wave would miss the cache in a second pass.
#[inline(never)]
fn format_instructions(text: &mut Text<impl Write>, wave: &Wave, rows: &mut [Row]) -> Vec<u32> {
    let (mut clock, mut busy_until, mut effects) = (Clock::default(), wave.begin, Vec::new());
    text.lines(&wave.instructions, |line, &instruction| {
        line.text(b"[");
        line.time(&mut clock, instruction.time);
        line.number(instruction.category.0);
        line.number(instruction.stall);
        line.number(instruction.duration);
        // An instruction without a PC gets id 0, which is a label or no row.
        let Some(row) = rows.get_mut(instruction.code.0 as usize) else { return line.text(b"0],") };
        line.end(&row.ending);
        row.cost.add_instruction(&instruction, &mut busy_until);
        if let Some(effect) = row.effect {
            effects.push(effect);
        }
    });
    effects
}

fn format_waits<'a>(text: &mut Text<impl Write>, effects: impl Iterator<Item = &'a (u32, Effect)>) {
    let mut counters = Counters::default();
    for &(id, ref effect) in effects {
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
