//! Long waves in pieces, which must add up to the waves that are decoded whole.

use std::mem::take;
use std::ops::ControlFlow;
use std::sync::Arc;

use att_model::{BlockStore, Category, Record};
use att_sqtt::encode::{Gfx9Op, Issue, Location};
use att_sqtt::{Piece, Resources};

use crate::support::{Decoded, HOME, Listing, OBJECT, decode, gfx9_wave, rdna_wave, run};

const ROUNDS: i64 = 12_000;
const UNREADABLE: u64 = 0x4000;

fn resources(store: &Arc<BlockStore>, more_threads: usize) -> Resources<'_> {
    Resources { store, most_unpacked: 40_000, more_threads, with_states: true, on_progress: &|_| {} }
}

/// Returns the whole decoding.
fn assert_pieces_add_up(bytes: &[u8], code: &[&str]) -> Decoded {
    let (whole, store) = (decode(bytes, code), BlockStore::new(std::env::temp_dir()));
    for more_threads in 0..3 {
        let (mut joined, mut instructions, mut states) = (Decoded::default(), Vec::new(), Vec::new());
        let mut pieces = [0, 0];
        let sink = &mut |piece: Piece<'_>| {
            match piece {
                Piece::Instructions(piece, _) => {
                    instructions.extend_from_slice(piece);
                    pieces[0] += 1;
                }
                Piece::States(piece) => {
                    states.extend_from_slice(piece);
                    pieces[1] += 1;
                }
                Piece::Record(Record::Wave { wave, pcs }) => {
                    wave.instructions.splice(..0, take(&mut instructions));
                    wave.timeline.splice(..0, take(&mut states));
                    joined.add(Record::Wave { wave, pcs })?;
                }
                Piece::Record(record) => joined.add(record)?,
            }
            ControlFlow::Continue(())
        };
        let outcome =
            att_sqtt::decode_in_pieces(bytes, resources(&store, more_threads), &mut Listing::of(code), sink);
        joined.outcome = outcome.unwrap();
        assert!(pieces[0] > 4 && pieces[1] > 0, "{pieces:?}");
        assert!(joined == whole, "the records differ");
    }
    whole
}

/// A loop with each rule of the stitcher that looks at a neighbour. Its rounds differ in length, so the pieces end
/// at many places in it.
fn long_gfx9_wave() -> (Vec<u8>, [&'static str; 8]) {
    let code = [
        "v_mfma_scale_f32",
        "s_add",
        "v_a",
        "s_barrier",
        "buffer_load_dword",
        "s_swappc_b64",
        "v_b",
        "s_cbranch_scc0 65528",
    ];
    let (mut trace, mut time) = (gfx9_wave(), 2000);
    let mut next = || {
        time += 12;
        time
    };
    for round in 0..ROUNDS {
        let swapped =
            if round % 3 == 0 { [Gfx9Op::VALU, Gfx9Op::SALU] } else { [Gfx9Op::SALU, Gfx9Op::VALU] };
        for op in [Gfx9Op::MATRIX, swapped[0], swapped[1], Gfx9Op::MESSAGE] {
            run(&mut trace, next(), op);
        }
        trace.at(next()).issue(0, &[(0, Issue::Immediate)]).at(next()).issue(0, &[(0, Issue::Stalled)]);
        run(&mut trace, next(), Gfx9Op::VMEM_READ);
        if round % 7 == 0 {
            run(&mut trace, next(), Gfx9Op::SET_PC).inst_pc(0, 0, UNREADABLE);
            (0..if round == 7000 { 20_000 } else { round % 5 })
                .for_each(|_| _ = run(&mut trace, next(), Gfx9Op::VALU));
        }
        run(&mut trace, next(), Gfx9Op::SET_PC).inst_pc(0, 0, OBJECT.address + 4 * 6);
        for op in [Gfx9Op::VALU, Gfx9Op::JUMP] {
            run(&mut trace, next(), op);
        }
    }
    (trace.finish(), code)
}

#[test]
fn a_gfx9_wave_is_the_same_in_pieces_even_where_it_cannot_be_followed() {
    let (bytes, mut code) = long_gfx9_wave();
    let last = |decoded: Decoded| decoded.lines(0).pop();
    assert_eq!(last(assert_pieces_add_up(&bytes, &code)), Some(7));
    code[1] = "s_cbranch_scc0 0";
    assert_eq!(last(assert_pieces_add_up(&bytes, &code)), Some(-1));
}

#[test]
fn omitted_barrier_waits_are_put_back_across_pieces() {
    let code = ["v_a", "s_barrier_wait -1", "v_b", "s_nop 0", "s_add", "s_cbranch_scc0 65530"];
    let mut trace = rdna_wave(12);
    trace.wave_start(Location { slot: 1, ..HOME }, 32);
    for round in 0..ROUNDS {
        let time = 200 + 100 * round;
        for slot in 0..2 {
            let at = |offset| time + 50 * i64::from(slot) + offset;
            trace.at(at(0)).valu(slot).at(at(11)).ready(1 << slot);
            trace
                .at(at(12 + round % 9))
                .valu(slot)
                .at(at(25))
                .immediate(slot)
                .at(at(30))
                .inst(slot, 0)
                .at(at(40))
                .inst(slot, 3);
        }
    }
    let whole = assert_pieces_add_up(&trace.finish(), &code);
    let waits = whole.waves[0].instructions.iter().filter(|each| each.category == Category::IMMED);
    assert_eq!(waits.count(), 2 * ROUNDS as usize);
}

#[test]
fn a_break_at_a_piece_ends_all_threads() {
    let ((bytes, code), store, mut pieces) = (long_gfx9_wave(), BlockStore::new(std::env::temp_dir()), 0);
    let sink = &mut |piece: Piece<'_>| {
        pieces += usize::from(!matches!(piece, Piece::Record(_)));
        if pieces > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    att_sqtt::decode_in_pieces(&bytes, resources(&store, 2), &mut Listing::of(&code), sink).unwrap();
    assert_eq!(pieces, 1);
}

#[test]
fn without_states_the_instructions_are_the_same_and_so_are_the_blank_waves() {
    let mut rdna = rdna_wave(11);
    rdna.wave_start(Location { slot: 1, ..HOME }, 32).at(190).ready(0b10);
    for time in (200..2000).step_by(30) {
        rdna.at(time).ready(1).at(time + 7).valu(0).at(time + 20).immediate(0);
    }
    let (gfx9, gfx9_code) = long_gfx9_wave();
    for (bytes, code) in [(gfx9, &gfx9_code[..]), (rdna.finish(), &["v_a"])] {
        let (store, mut lean) = (BlockStore::new(std::env::temp_dir()), Decoded::default());
        let resources = Resources { with_states: false, most_unpacked: usize::MAX, ..resources(&store, 0) };
        let sink = &mut |piece: Piece<'_>| match piece {
            Piece::Record(record) => lean.add(record),
            _ => panic!("nothing is packed"),
        };
        att_sqtt::decode_in_pieces(&bytes, resources, &mut Listing::of(code), sink).unwrap();
        let whole = decode(&bytes, code);
        assert!(whole.waves[0].timeline.len() > 100 && lean.waves[0].timeline.len() < 10);
        let essence = |decoded: Decoded| {
            Vec::from_iter(
                decoded.waves.into_iter().map(|wave| (wave.is_blank(), wave.end, wave.instructions)),
            )
        };
        assert!(essence(lean) == essence(whole));
    }
}
