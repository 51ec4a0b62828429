//! Decodes the trace of one shader engine into waves that are named and index the dispatch's code table.

use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use att_model::{
    BlockStore, Category, CodeIndex, CodeObjectLoad, CodeTable, EngineHealth, Instruction, Pc, Record,
    Result, StateSpan, Wave,
};
use att_rocm::{CodeFault, CodeReader, Mapping};
use att_sqtt::{Piece, Resources};
use rustc_hash::FxHashMap;

use crate::dispatch::Dispatch;
use crate::health::Tally;
use crate::listing::{Listing, Turn};

/// So many bytes of a trace stay in memory after they are read.
const RESIDENT_BYTES: usize = 8 << 20;
/// The open waves of an engine are held whole until their instructions take 80 MiB.
pub(crate) const MOST_UNPACKED: usize = (80 << 20) / size_of::<Instruction>();

/// Takes what an engine's trace holds. `Break` ends the decoding.
pub(crate) trait EngineSink {
    /// Whether it reads the waves' timelines.
    fn needs_states(&self) -> bool;

    /// Takes a piece of the long wave that comes next.
    fn piece(&mut self, instructions: &[Instruction], states: &[StateSpan]);

    /// Takes a wave, or what follows its pieces. It may swap it for a spent one.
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
    /// Of the wave at hand.
    counts: RecordCounts,
    /// The decoder's index of the line of the last piece's last record, if that was a MESSAGE.
    last_message: Option<CodeIndex>,
}

/// All records of a wave, and those that are not simply one execution of a known line.
#[derive(Default)]
struct RecordCounts {
    all: u64,
    without_pc: u64,
    context_switches: u64,
    /// Barriers that have one record for the arrival and another for the stay, as on gfx9.
    split_barriers: u64,
}

impl RowMapper<'_> {
    /// Also counts the records, which saves a second pass.
    fn translate(&mut self, records: &mut [Instruction], pcs: &[Pc]) {
        self.rows.resize(pcs.len(), CodeIndex::NONE);
        let (mut counts, mut grown) = (take(&mut self.counts), false);
        counts.all += records.len() as u64;
        if let Some(last) = records.last() {
            let message = (last.category == Category::MESSAGE).then_some(last.code);
            let earlier = std::mem::replace(&mut self.last_message, message);
            counts.split_barriers += u64::from(earlier.is_some_and(|line| starts_with_stay(records, line)));
        }
        for position in 0..records.len() {
            att_model::prefetch::for_writing(records, position);
            if records[position].category == Category::MESSAGE {
                counts.split_barriers +=
                    u64::from(starts_with_stay(&records[position + 1..], records[position].code));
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
                (CodeIndex::NONE, Category::CONTEXT) => counts.context_switches += 1,
                (CodeIndex::NONE, _) => counts.without_pc += 1,
                _ => {}
            }
        }
        if grown {
            self.table = self.listing.table();
        }
        self.counts = counts;
    }

    fn end_wave(&mut self) -> RecordCounts {
        self.last_message = None;
        take(&mut self.counts)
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
fn starts_with_stay(records: &[Instruction], line: CodeIndex) -> bool {
    line != CodeIndex::NONE
        && records.first().is_some_and(|stay| stay.category == Category::IMMED && stay.code == line)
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
    store: &Arc<BlockStore>,
    more_threads: usize,
    sink: &mut impl EngineSink,
) -> Result<Finished> {
    let mut rows = RowMapper {
        dispatch,
        listing,
        turn: listing.turn(position),
        rows: Vec::new(),
        table: Arc::default(),
        counts: RecordCounts::default(),
        last_message: None,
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
    let releases = AtomicUsize::new(0);
    let on_progress = &|offset| {
        if releases.swap(offset / RESIDENT_BYTES, Relaxed) < offset / RESIDENT_BYTES {
            whole_file.release_pages();
        }
    };
    let with_states = sink.needs_states();
    let resources = Resources { store, most_unpacked: MOST_UNPACKED, more_threads, with_states, on_progress };
    let outcome = dispatch.process.decoder.decode_in_pieces(trace, resources, &mut code, &mut |piece| {
        match piece {
            Piece::Instructions(instructions, pcs) => {
                rows.translate(instructions, pcs);
                sink.piece(instructions, &[]);
            }
            Piece::States(states) => sink.piece(&[], states),
            Piece::Record(Record::Wave { wave, .. }) if wave.is_blank() => {}
            Piece::Record(Record::Wave { wave, pcs }) => {
                let number = numbers.entry((wave.key.simd, wave.key.slot)).or_default();
                (wave.key.shader_engine, wave.key.number) = (file.shader_engine, *number);
                *number += 1;
                rows.translate(&mut wave.instructions, pcs);
                let counts = rows.end_wave();
                executions += counts.all - counts.split_barriers - counts.context_switches;
                tally.add_wave(counts.all, counts.without_pc, wave.truncated);
                sink.wave(&rows.table, wave)?;
            }
            Piece::Record(record) => {
                tally.add(&record);
                sink.record(&record)?;
            }
        }
        ControlFlow::Continue(())
    })?;
    if let Some(CodeFault::NoDisassembler(error)) =
        code.faults.iter().find(|fault| matches!(fault, CodeFault::NoDisassembler(_)))
    {
        return Err(error.clone());
    }
    listing.check_whole()?;
    Ok(Finished {
        health: tally.judge(dispatch, &whole_file, &outcome, &code),
        executions,
        loads: outcome.loads,
    })
}
