//! Decodes the trace of one shader engine into waves that are named and index the dispatch's code table.

use std::ops::ControlFlow;
use std::sync::Arc;

use att_model::{Category, CodeIndex, CodeObjectLoad, CodeTable, EngineHealth, Pc, Record, Result, Wave};
use att_rocm::{CodeFault, CodeReader, Mapping};
use rustc_hash::FxHashMap;

use crate::dispatch::Dispatch;
use crate::health::Tally;
use crate::listing::{Listing, Turn};

/// Takes what an engine's trace holds. `Break` ends the decoding.
pub(crate) trait EngineSink {
    /// It may swap the wave for a spent one.
    fn wave(&mut self, code: &Arc<CodeTable>, wave: &mut Wave) -> ControlFlow<()>;

    /// Any other record, with PCs as the decoder gave them.
    fn record(&mut self, record: &Record<'_>) -> ControlFlow<()>;
}

/// Turns the decoder's PC indices into rows of the listing.
struct RowMapper<'a> {
    dispatch: &'a Dispatch,
    listing: &'a Listing,
    turn: Turn<'a>,
    /// By the decoder's index; `NONE` until a wave runs that line.
    rows: Vec<CodeIndex>,
    table: Arc<CodeTable>,
}

impl RowMapper<'_> {
    /// Returns the number of instructions without a PC.
    fn translate(&mut self, wave: &mut Wave, pcs: &[Pc]) -> u64 {
        self.rows.resize(pcs.len(), CodeIndex::NONE);
        let (mut without_pc, mut grown) = (0, false);
        let instructions = &mut wave.instructions[..];
        for position in 0..instructions.len() {
            att_model::prefetch_after(instructions, position);
            let instruction = &mut instructions[position];
            let index = instruction.code.0 as usize;
            match self.rows.get_mut(index) {
                Some(row) if *row != CodeIndex::NONE => instruction.code = *row,
                unknown => {
                    instruction.code = unknown.map_or(CodeIndex::NONE, |row| {
                        let (shown, placed) =
                            (self.dispatch.shown(pcs[index]), self.dispatch.placed(pcs[index]));
                        (*row, grown) = (self.turn.row(shown, placed, &self.dispatch.process.code), true);
                        *row
                    });
                    without_pc += u64::from(
                        instruction.code == CodeIndex::NONE && instruction.category != Category::CONTEXT,
                    );
                }
            }
        }
        if grown {
            self.table = self.listing.table();
        }
        without_pc
    }
}

/// What is left of an engine once its records have gone to the sink.
pub(crate) struct Finished {
    pub health: EngineHealth,
    /// The code objects that it announces, if the decoder lists them.
    pub loads: Option<Vec<CodeObjectLoad>>,
}

/// Decodes the dispatch's trace at `position`. Damage is no error, but part of the engine's health.
pub(crate) fn decode(
    dispatch: &Dispatch,
    listing: &Listing,
    position: usize,
    sink: &mut impl EngineSink,
) -> Result<Finished> {
    let mut rows = RowMapper {
        dispatch,
        listing,
        turn: listing.turn(position),
        rows: Vec::new(),
        table: Arc::default(),
    };
    let file = &dispatch.raw.traces[position];
    let mut tally = Tally::new(file);
    let whole_file = match Mapping::open(&file.path) {
        Ok(bytes) => bytes,
        Err(error) => return Ok(Finished { health: tally.unreadable(error), loads: None }),
    };
    let trace = dispatch.raw.trace_in(&whole_file);
    let place = |pc| dispatch.placed(pc);
    let mut code =
        CodeReader::new(&dispatch.process.code, att_sqtt::identify(trace).map(|header| header.gfxip), &place);
    let mut numbers = FxHashMap::<(u8, u8), u32>::default();
    let outcome = dispatch.process.decoder.decode(trace, &mut code, &mut |record| match record {
        Record::Wave { wave, .. } if wave.is_blank() => ControlFlow::Continue(()),
        Record::Wave { wave, pcs } => {
            let number = numbers.entry((wave.key.simd, wave.key.slot)).or_default();
            (wave.key.shader_engine, wave.key.number) = (file.shader_engine, *number);
            *number += 1;
            let without_pc = rows.translate(wave, pcs);
            tally.add_wave(wave, without_pc);
            sink.wave(&rows.table, wave)
        }
        record => {
            tally.add(&record);
            sink.record(&record)
        }
    });
    if let Some(CodeFault::NoDisassembler(error)) =
        code.faults.iter().find(|fault| matches!(fault, CodeFault::NoDisassembler(_)))
    {
        return Err(error.clone());
    }
    Ok(Finished { health: tally.judge(dispatch, &whole_file, &outcome, &code), loads: outcome.loads })
}
