//! The file of one wave.

use std::io::Write;

use att_model::{CodeTable, Wave};

use crate::text::{Clock, Text};
use crate::waitcnt::{Counters, Effect};

/// What formatting needs of each row of the code table, in arrays that stay in the cache.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    ids: Vec<u32>,
    effects: Vec<Option<Effect>>,
}

impl Rows {
    /// Takes up the rows that were added to `code`.
    pub fn catch_up(&mut self, code: &CodeTable, gfxip: u8) {
        for row in code.rows.iter().skip(self.ids.len()) {
            self.ids.push(row.id);
            self.effects.push(Effect::of(&row.text, gfxip));
        }
    }
}

pub(crate) fn format(text: &mut Text<impl Write>, wave: &Wave, rows: &Rows) {
    let Wave { key, cu, begin, end, .. } = wave;
    let (duration, count) = (end.wrapping_sub(*begin), wave.instructions.len());
    text.push(format!(r#"{{"duration":{duration},"name":"SE{}","num_insts":{count},"#, key.shader_engine));
    text.push(format!(
        r#""num_stitched":{count},"wave":{{"begin":{begin},"cu":{cu},"end":{end},"id":{},"#,
        key.number
    ));
    text.push(r#""instructions":["#);
    format_instructions(text, wave, rows);
    text.push(format!(r#","simd":{},"slot":{},"timeline":["#, key.simd, key.slot));
    text.rows(&wave.timeline, |line, span| {
        line.number(span.state.0);
        line.number(span.duration);
    });
    text.end_list();
    text.push(r#","waitcnt":["#);
    format_waits(text, wave, rows);
    text.push("}}");
}

fn format_instructions(text: &mut Text<impl Write>, wave: &Wave, rows: &Rows) {
    let mut clock = Clock::default();
    text.rows(&wave.instructions, |line, instruction| {
        line.time(&mut clock, instruction.time);
        line.number(instruction.category.0);
        line.number(instruction.stall);
        line.number(instruction.duration);
        // An instruction without a PC gets id 0, which is a label or no row.
        line.number(rows.ids.get(instruction.code.0 as usize).copied().unwrap_or(0));
    });
    text.end_list();
}

fn format_waits(text: &mut Text<impl Write>, wave: &Wave, rows: &Rows) {
    let mut counters = Counters::default();
    for instruction in &wave.instructions {
        let index = instruction.code.0 as usize;
        let Some(Some(effect)) = rows.effects.get(index) else { continue };
        counters.apply(rows.ids[index], effect, |retired| {
            text.line(|line| {
                line.text(b"[");
                line.number(rows.ids[index]);
                line.text(b"[");
            });
            for (position, &id) in retired.iter().enumerate() {
                text.line(|line| {
                    line.text(b"[");
                    line.number(id);
                    if position + 1 < retired.len() { line.text(b"0],") } else { line.text(b"0]]],") }
                });
            }
        });
    }
    text.end_list();
}
