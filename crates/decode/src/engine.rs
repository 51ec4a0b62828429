//! Decodes the trace of one shader engine into waves that are named and index the dispatch's code table.

use std::ops::ControlFlow;
use std::sync::Arc;

use att_model::{
    Category, CodeIndex, CodeObjectLoad, CodeTable, EngineHealth, Instruction, Pc, Record, Result, Wave,
};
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

/// The records of a wave that are not simply one execution of a known line.
#[derive(Default)]
struct OddRecords {
    without_pc: u64,
    context_switches: u64,
    /// Barriers that have one record for the arrival and another for the stay, as on gfx9.
    split_barriers: u64,
}

impl RowMapper<'_> {
    /// Also counts the odd records, as a long wave would miss the cache in a second pass.
    fn translate(&mut self, wave: &mut Wave, pcs: &[Pc]) -> OddRecords {
        self.rows.resize(pcs.len(), CodeIndex::NONE);
        let (mut odd, mut grown) = (OddRecords::default(), false);
        let records = &mut wave.instructions[..];
        for position in 0..records.len() {
            att_model::prefetch_after(records, position);
            if records[position].category == Category::MESSAGE {
                odd.split_barriers += u64::from(starts_with_split_barrier(&records[position..]));
            }
            let record = &mut records[position];
            let index = record.code.0 as usize;
            let row = self.rows.get(index).copied();
            if let Some(row) = row.filter(|&row| row != CodeIndex::NONE) {
                record.code = row;
                continue;
            }
            record.code = if row.is_some() { self.look_up(index, pcs[index]) } else { CodeIndex::NONE };
            grown |= row.is_some();
            match (record.code, record.category) {
                (CodeIndex::NONE, Category::CONTEXT) => odd.context_switches += 1,
                (CodeIndex::NONE, _) => odd.without_pc += 1,
                _ => {}
            }
        }
        if grown {
            self.table = self.listing.table();
        }
        odd
    }

    /// Finds or adds the row of a line that no wave of this engine has run yet.
    #[cold]
    fn look_up(&mut self, index: usize, pc: Pc) -> CodeIndex {
        let dispatch = self.dispatch;
        self.rows[index] = self.turn.row(dispatch.shown(pc), dispatch.placed(pc), &dispatch.process.code);
        self.rows[index]
    }
}

/// Only a barrier gives a MESSAGE and then an IMMED on one line.
#[cold]
fn starts_with_split_barrier(records: &[Instruction]) -> bool {
    let [arrival, stay, ..] = records else { return false };
    stay.category == Category::IMMED && stay.code == arrival.code && stay.code != CodeIndex::NONE
}

/// What is left of an engine once its records have gone to the sink.
pub(crate) struct Finished {
    pub health: EngineHealth,
    /// Executions of a line of code, which are fewer than the records that `health` counts.
    pub executions: u64,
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
        Err(error) => return Ok(Finished { health: tally.unreadable(error), executions: 0, loads: None }),
    };
    let trace = dispatch.raw.trace_in(&whole_file);
    let place = |pc| dispatch.placed(pc);
    let mut code =
        CodeReader::new(&dispatch.process.code, att_sqtt::identify(trace).map(|header| header.gfxip), &place);
    let mut numbers = FxHashMap::<(u8, u8), u32>::default();
    let mut executions = 0;
    let outcome = dispatch.process.decoder.decode(trace, &mut code, &mut |record| match record {
        Record::Wave { wave, .. } if wave.is_blank() => ControlFlow::Continue(()),
        Record::Wave { wave, pcs } => {
            let number = numbers.entry((wave.key.simd, wave.key.slot)).or_default();
            (wave.key.shader_engine, wave.key.number) = (file.shader_engine, *number);
            *number += 1;
            let odd = rows.translate(wave, pcs);
            executions += wave.instructions.len() as u64 - odd.split_barriers - odd.context_switches;
            tally.add_wave(wave, odd.without_pc);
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
    Ok(Finished {
        health: tally.judge(dispatch, &whole_file, &outcome, &code),
        executions,
        loads: outcome.loads,
    })
}
