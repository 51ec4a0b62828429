//! The model's actions as the tokens that the hardware would write.

use att_model::CodeObjectLoad;
use att_sqtt::encode::{Gfx9Chip, Gfx9Encoder, Gfx9Op, Issue, Launch, Location, Marker};

use crate::program::Step;
use crate::timing::{Action, TimedAction};

/// The trace of shader engine 0, in which only `cu` has waves.
pub fn encode(actions: &[TimedAction], cu: u8, code_object: CodeObjectLoad, launch: &Launch) -> Vec<u8> {
    let mut encoder = Gfx9Encoder::new(Gfx9Chip::Gfx942, 0, cu);
    encoder.marker(Marker::Begin).marker(Marker::Preloaded(code_object)).dispatch(launch);
    for &TimedAction { time, simd, slot, action } in actions {
        let place = Location { cu, simd, slot };
        encoder.at(Gfx9Encoder::START + time.cast_signed());
        match action {
            Action::Start => encoder.wave_start(place, slot),
            Action::Stall => encoder.issue(simd, &[(slot, Issue::Stalled)]),
            Action::Issue(step) => {
                encoder.issue(simd, &[(slot, Issue::Issued)]).inst(simd, slot, operation(step))
            }
            Action::LeaveLoop => encoder.issue(simd, &[(slot, Issue::Issued)]).inst(simd, slot, Gfx9Op::NEXT),
            Action::Resume => encoder.issue(simd, &[(slot, Issue::Immediate)]),
            Action::End => encoder.wave_end(place),
        };
    }
    encoder.finish()
}

fn operation(step: Step) -> Gfx9Op {
    match step {
        Step::Scalar => Gfx9Op::SALU,
        Step::Vector => Gfx9Op::VALU,
        Step::Accumulator | Step::Matrix => Gfx9Op::MATRIX,
        Step::ScalarLoad => Gfx9Op::SMEM_READ,
        Step::Load => Gfx9Op::FLAT_READ,
        Step::Store => Gfx9Op::FLAT_WRITE,
        Step::LdsRead | Step::LdsWrite => Gfx9Op::LDS,
        Step::Repeat { .. } => Gfx9Op::JUMP,
        Step::Barrier | Step::End => Gfx9Op::MESSAGE,
        Step::Wait { .. } | Step::Nop { .. } => unreachable!("these resume, and never issue"),
    }
}
