//! Gives ended waves their PCs, and hands all records to the sink.

use std::ops::ControlFlow::{self, Break, Continue};

use att_model::{Disassembly, Error, Info, Instruction, PackedPart, Record, Result, Spares, Wave};

use crate::delivery::{Flow, Output};
use crate::piece::{Piece, PieceSink};
use crate::stitch::{Anchor, Stitcher, Walk};
use crate::unstitched::UnstitchedWave;

pub(crate) struct Finisher<'a, 'sink> {
    pub stitcher: Stitcher<'a>,
    /// Why a packed wave could not be read back.
    pub error: Option<Error>,
    sink: &'a mut PieceSink<'sink>,
    spares: &'a Spares,
    sent_infos: Vec<Info>,
}

impl<'a, 'sink> Finisher<'a, 'sink> {
    pub fn new(
        gfxip: u8,
        code: &'a mut dyn Disassembly,
        sink: &'a mut PieceSink<'sink>,
        spares: &'a Spares,
    ) -> Self {
        Self { stitcher: Stitcher::new(gfxip, code), error: None, sink, spares, sent_infos: Vec::new() }
    }

    /// Sends it the first time only.
    fn send_once(&mut self, info: Info) -> Flow {
        if self.sent_infos.contains(&info) {
            return Continue(());
        }
        self.sent_infos.push(info);
        self.record(Record::Info(info))
    }

    /// Stitches a wave, and sends what was packed of it in pieces. The rest stays in `wave`.
    /// Returns whether it could be followed to its last instruction.
    fn stitch(
        &mut self,
        wave: &mut Wave,
        mut packed: PackedPart,
        anchors: &[Anchor],
        omits_barrier_waits: bool,
    ) -> ControlFlow<(), bool> {
        let mut walk = Walk::new(&mut self.stitcher, wave, anchors, omits_barrier_waits);
        let mut end = wave.end;
        let mut note_end = |instructions: &[Instruction]| {
            if wave.truncated {
                // AMD's decoder ends it four cycles after its last instruction, on every chip.
                end = instructions.iter().map(|last| last.end() + 4).fold(end, i64::max);
            }
        };
        let mut piece = Vec::new();
        while !packed.instructions.is_empty() {
            stop_on_error(packed.instructions.move_piece(&mut walk.instructions), &mut self.error)?;
            walk.take_piece(&mut piece);
            note_end(&piece);
            (self.sink)(Piece::Instructions(&mut piece, walk.pcs()))?;
        }
        let followed = walk.finish(&mut wave.instructions);
        note_end(&wave.instructions);
        wave.end = end;

        let mut waits = self.stitcher.omitted_waits.for_timeline(wave.begin);
        let mut states = Vec::new();
        while !packed.timeline.is_empty() {
            states.clear();
            stop_on_error(packed.timeline.move_piece(&mut states), &mut self.error)?;
            waits.cut_out_of(&mut states, false);
            (self.sink)(Piece::States(&states))?;
        }
        waits.cut_out_of(&mut wave.timeline, true);
        Continue(followed)
    }
}

fn stop_on_error(read: Result<()>, error: &mut Option<Error>) -> Flow {
    *error = read.err();
    if error.is_some() { Break(()) } else { Continue(()) }
}

impl Output for Finisher<'_, '_> {
    fn record(&mut self, record: Record<'_>) -> Flow {
        (self.sink)(Piece::Record(record))
    }

    fn wave(&mut self, unstitched: UnstitchedWave) -> Flow {
        let UnstitchedWave { mut wave, packed, anchors, trapped, omits_barrier_waits, .. } = unstitched;
        let followed = self.stitch(&mut wave, packed, &anchors.list, omits_barrier_waits)?;
        let has_code_object = anchors.list.first().is_some_and(|anchor| anchor.pc.code_object != 0);
        if wave.truncated && !trapped {
            self.send_once(Info::WaveIncomplete)?;
        } else if !followed && has_code_object {
            self.send_once(Info::StitchIncomplete)?;
        }
        (self.sink)(Piece::Record(Record::Wave { wave: &mut wave, pcs: self.stitcher.pcs() }))?;
        self.spares.give_back(wave);
        Continue(())
    }
}
