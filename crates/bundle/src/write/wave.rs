//! The file of one wave.

use std::io::Write;
use std::sync::Arc;

use att_model::{BlockStore, CodeTable, Instruction, PackedList, PackedPart, Result, StateSpan, Wave};

use crate::RowCost;
use crate::write::line::{Clock, Ending, SMALL};
use crate::write::text::Text;
use crate::write::waitcnt::{Counters, Effect};

/// All that one instruction needs of its row of the code table, in one cache line.
#[derive(Debug)]
#[repr(align(64))]
struct Row {
    cost: RowCost,
    /// Its id as text.
    ending: Ending,
    /// Its place among the effects, if it has one.
    effect: u32,
    has_effect: bool,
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
            let (ending, effect) = (Ending::new(row.id), self.effects.len() as u32);
            self.effects.extend(Effect::of(&row.text, gfxip).map(|effect| (row.id, effect)));
            let has_effect = self.effects.len() as u32 > effect;
            self.rows.push(Row { cost: RowCost::default(), ending, effect, has_effect });
        }
    }

    /// The cost of each row so far.
    pub fn costs(&self) -> impl Iterator<Item = RowCost> {
        self.rows.iter().map(|row| row.cost)
    }

    /// Adds to the costs a wave that gets no file.
    pub fn count(&mut self, wave: &Wave, packed: PackedPart) -> Result<()> {
        let (rows, mut busy_until) = (&mut self.rows[..], wave.begin);
        packed.instructions.for_each_piece(&wave.instructions, |piece| {
            busy_until = count_instructions(piece, busy_until, rows);
            Ok(())
        })
    }

    /// Writes a wave, and adds it to the costs. Its states are also shown to `take_states`, in pieces.
    pub fn format(
        &mut self,
        text: &mut Text<impl Write>,
        (wave, packed): (&Wave, PackedPart),
        store: &Arc<BlockStore>,
        mut take_states: impl FnMut(&[StateSpan]) -> Result<()>,
    ) -> Result<()> {
        let Wave { key, cu, begin, end, .. } = wave;
        let (duration, count) =
            (end.wrapping_sub(*begin), packed.instructions.len() + wave.instructions.len());
        let engine = key.shader_engine;
        text.push(format!(r#"{{"duration":{duration},"name":"SE{engine}","num_insts":{count},"#));
        text.push(format!(
            r#""num_stitched":{count},"wave":{{"begin":{begin},"cu":{cu},"end":{end},"id":{},"#,
            key.number
        ));

        text.push(r#""instructions":["#);
        let (mut busy_until, mut earlier_effects, mut effects) = (*begin, PackedList::default(), Vec::new());
        packed.instructions.for_each_piece(&wave.instructions, |piece| {
            earlier_effects.extend(&effects, store);
            effects.clear();
            busy_until = format_instructions(text, piece, busy_until, &mut self.rows, &mut effects);
            Ok(())
        })?;
        text.end_list();

        text.push(format!(r#","simd":{},"slot":{},"timeline":["#, key.simd, key.slot));
        packed.timeline.for_each_piece(&wave.timeline, |piece| {
            format_states(text, piece);
            take_states(piece)
        })?;
        text.end_list();

        text.push(r#","waitcnt":["#);
        let mut counters = Counters::default();
        earlier_effects.for_each_piece(&effects, |piece| {
            format_waits(text, piece.iter().map(|&effect| &self.effects[effect as usize]), &mut counters);
            Ok(())
        })?;
        text.end_list();
        text.push("}}");
        Ok(())
    }
}

/// Takes and returns the time until which the wave was busy.
fn count_instructions(instructions: &[Instruction], mut busy_until: i64, rows: &mut [Row]) -> i64 {
    for instruction in instructions {
        if let Some(row) = rows.get_mut(instruction.code.0 as usize) {
            row.cost.add_instruction(instruction, &mut busy_until);
        }
    }
    busy_until
}

/// Also does the work of [`count_instructions`] and lists the effects, which saves two more passes.
fn format_instructions(
    text: &mut Text<impl Write>,
    instructions: &[Instruction],
    mut busy_until: i64,
    rows: &mut [Row],
    effects: &mut Vec<u32>,
) -> i64 {
    let (mut clock, mut found) = (Clock::default(), [0; _]);
    for mut rest in instructions.chunks(u8::MAX.into()) {
        loop {
            effects.extend_from_slice(format_usual(
                text,
                &mut rest,
                clock,
                &mut busy_until,
                rows,
                &mut found,
            ));
            let Some(instruction) = rest.split_off_first() else { break };
            text.lines([instruction], |line, instruction| {
                line.text(b"[");
                line.time(&mut clock, instruction.time);
                line.number(instruction.category.0);
                line.number(instruction.stall);
                line.number(instruction.duration);
                // An instruction without a PC gets id 0, which is a label or no row.
                let Some(row) = rows.get_mut(instruction.code.0 as usize) else { return line.text(b"0],") };
                line.end(&row.ending);
                row.cost.add_instruction(instruction, &mut busy_until);
                effects.extend(row.has_effect.then_some(row.effect));
            });
        }
    }
    busy_until
}

/// Takes instructions for as long as all their numbers are in tables. Returns their effects.
#[inline(never)]
fn format_usual<'a>(
    text: &mut Text<impl Write>,
    instructions: &mut &[Instruction],
    clock: Clock,
    busy_until: &mut i64,
    rows: &mut [Row],
    effects: &'a mut [u32; 256],
) -> &'a [u32] {
    let (mut busy, mut count) = (*busy_until, 0_u8);
    *instructions = text.usual_lines(instructions, |line, instruction| {
        att_model::prefetch::for_reading(instruction);
        let (stall, duration) = (instruction.stall as usize, instruction.duration as usize);
        let (since, row) = (clock.since(instruction.time)?, rows.get_mut(instruction.code.0 as usize)?);
        (stall | duration < SMALL).then(|| {
            row.cost.add_instruction(instruction, &mut busy);
            effects[usize::from(count)] = row.effect;
            count = count.wrapping_add(row.has_effect.into());
            line.text(b"[");
            line.near_time(&clock, since);
            line.small(instruction.category.0.into());
            line.small(stall);
            line.small(duration);
            line.end(&row.ending);
        })
    });
    *busy_until = busy;
    &effects[..usize::from(count)]
}

#[inline(never)]
fn format_states(text: &mut Text<impl Write>, mut states: &[StateSpan]) {
    while let Some(unusual) = states.split_off(..1) {
        text.rows(unusual, |line, span| {
            line.number(span.state.0);
            line.number(span.duration);
        });
        states = text.usual_lines(states, |line, &StateSpan { state, duration }| {
            (state.0 < 10 && (duration as usize) < SMALL).then(|| {
                line.text(&[b'[', b'0' + state.0, b',']);
                line.small(duration as usize);
                line.close(b"],");
            })
        });
    }
}

#[inline(never)]
fn format_waits<'a>(
    text: &mut Text<impl Write>,
    effects: impl Iterator<Item = &'a (u32, Effect)>,
    counters: &mut Counters,
) {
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
}

#[cfg(test)]
mod tests {
    use att_model::{Category, CodeIndex, CodeRow, Pc, WaveState};
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn any_instruction() -> impl Strategy<Value = (i64, i32, u32, u32, u8)> {
        let step = prop_oneof![200 => 0..40_i64, 1 => -3000..3000_i64, 1 => -(1_i64 << 50)..1 << 50];
        let cycles = || prop_oneof![200 => 0..50, 2 => 4090..4100, 1 => -9..0];
        (step, cycles(), cycles().prop_map(i32::unsigned_abs), 0..4_u32, 0..15_u8)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn usual_and_unusual_numbers_are_spelled_as_json(records in prop::collection::vec(any_instruction(), 1..900)) {
            let row = |id, text: &str| CodeRow { id, pc: Pc::NULL, text: text.into(), source: String::new() };
            let code = CodeTable { rows: vec![row(1, "v_a"), row(20, "ds_read_b32"), row(300, "s_waitcnt lgkmcnt(0)")] };
            let (mut wave, mut time) = (Wave::default(), 0);
            for &(step, duration, stall, row, kind) in &records {
                time += step;
                wave.instructions.push(Instruction { time, duration, stall, code: CodeIndex(row), category: Category(kind) });
                wave.timeline.push(StateSpan { state: WaveState(kind), duration });
            }
            let (mut text, mut formatter, mut counter) = (Text::new(Vec::new()), Formatter::default(), Formatter::default());
            formatter.catch_up(&code, 9);
            formatter.format(&mut text, (&wave, PackedPart::default()), &BlockStore::new("."), |_| Ok(())).unwrap();
            let written: Value = serde_json::from_slice(&text.finish().unwrap()).unwrap();

            let id = |code: CodeIndex| code.get().and_then(|row| [1, 20, 300].get(row).copied()).unwrap_or(0);
            let rows = wave.instructions.iter().map(|it| json!([it.time, it.category.0, it.stall, it.duration, id(it.code)]));
            prop_assert_eq!(&written["wave"]["instructions"], &Value::from_iter(rows));
            let states = wave.timeline.iter().map(|span| json!([span.state.0, span.duration]));
            prop_assert_eq!(&written["wave"]["timeline"], &Value::from_iter(states));
            let awaited = records.iter().rev().skip_while(|record| record.3 != 2).filter(|record| record.3 == 1);
            let waits = written["wave"]["waitcnt"].as_array().into_iter().flatten();
            prop_assert_eq!(waits.map(|wait| wait[1].as_array().unwrap().len()).sum::<usize>(), awaited.count());
            counter.catch_up(&code, 9);
            counter.count(&wave, PackedPart::default()).unwrap();
            prop_assert!(formatter.costs().eq(counter.costs()));
        }
    }
}
