//! The model's events as the tokens that the hardware would write.

use att_model::CodeObjectLoad;
use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Gfx9Op, Issue, Launch, Location, Marker};

use crate::program::Op;
use crate::timing::{Event, TimedEvent};

/// The trace of shader engine 0, in which only `cu` has waves.
pub fn encode(events: &[TimedEvent], cu: u8, code_object: CodeObjectLoad, launch: &Launch) -> Vec<u8> {
    let mut encoder = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, cu);
    encoder.marker(Marker::Begin).marker(Marker::Preloaded(code_object)).dispatch(launch);
    for &TimedEvent { time, simd, slot, event } in events {
        let place = Location { cu, simd, slot };
        encoder.at(Gfx9Encoder::START + time.cast_signed());
        match event {
            Event::Start => encoder.wave_start(place, slot),
            Event::Stall => encoder.issue(simd, &[(slot, Issue::Stalled)]),
            Event::Issue(op) => encoder.issue(simd, &[(slot, Issue::Issued)]).inst(simd, slot, operation(op)),
            Event::LeaveLoop => encoder.issue(simd, &[(slot, Issue::Issued)]).inst(simd, slot, Gfx9Op::NEXT),
            Event::Resume => encoder.issue(simd, &[(slot, Issue::Immediate)]),
            Event::End => encoder.wave_end(place),
        };
    }
    encoder.finish()
}

fn operation(op: Op) -> Gfx9Op {
    match op {
        Op::Scalar => Gfx9Op::SALU,
        Op::Vector => Gfx9Op::VALU,
        Op::Accumulator | Op::Matrix => Gfx9Op::MATRIX,
        Op::ScalarLoad => Gfx9Op::SMEM_READ,
        Op::Load => Gfx9Op::FLAT_READ,
        Op::Store => Gfx9Op::FLAT_WRITE,
        Op::Lds => Gfx9Op::LDS,
        Op::LoopBranch { .. } => Gfx9Op::JUMP,
        Op::Barrier | Op::End => Gfx9Op::MESSAGE,
        Op::Wait { .. } | Op::Nop { .. } => unreachable!("these resume, and never issue"),
    }
}
