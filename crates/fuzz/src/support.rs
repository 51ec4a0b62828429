//! What the fuzz targets share.

use std::ops::ControlFlow;

use att_model::{BlockStore, Disassembly, Instruction, Pc, Record};
use att_sqtt::{Outcome, Piece, Resources};

/// One line of each class that the stitcher knows, and branches both ways.
const LINES: [&str; 16] = [
    "v_add_f32 v0, v1, v2",
    "s_add_u32 s0, s0, 1",
    "v_mfma_scale_f32_16x16x128_f8f6f4",
    "s_barrier_wait -1",
    "v_mov_b64 v[0:1], 0",
    "s_delay_alu instid0(VALU_DEP_1)",
    "ds_read_b32 v0, v1",
    "s_cbranch_scc0 65530",
    "s_barrier",
    "s_load_dword s0, s[0:1]",
    "s_waitcnt vmcnt(0)",
    "global_store_dword v0, v1, off",
    "exp mrt0 v0",
    "flat_load_dword v0, v[0:1]",
    "s_branch 3",
    "s_nop 0",
];

/// Code at nearly every address, so that any anchor leads somewhere. Each KiB ends in a hole.
struct Everywhere;

impl Disassembly for Everywhere {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        (pc.address % 1024 < 960).then(|| (LINES[pc.address as usize / 4 % LINES.len()], 4))
    }
}

/// Decodes and stitches a trace, and checks what holds for any bytes.
pub fn decode(trace: &[u8]) {
    let mut instructions = Vec::new();
    let decode = if trace.len().is_multiple_of(2) { att_sqtt::decode } else { att_sqtt::decode_streaming };
    let outcome = decode(trace, &mut Everywhere, &mut |record| {
        if let Record::Wave { wave, pcs } = record {
            instructions.extend_from_slice(&wave.instructions);
            assert!(wave.instructions.iter().filter_map(|each| each.code.get()).all(|code| code < pcs.len()));
        }
        ControlFlow::Continue(())
    });
    assert!(instructions.len() <= 11 * trace.len(), "sixteen in three bytes, and as many barrier waits");
    assert!(att_sqtt::code_object_loads(trace).starts_with(&outcome.loads));
    assert!(trace.starts_with(att_sqtt::without_stale_tail(trace, Some("gfx1151"))));
    // Starting threads is slow.
    if trace.len().is_multiple_of(5) {
        assert!(on_threads_without_states(trace) == (instructions, outcome));
    }
}

fn on_threads_without_states(trace: &[u8]) -> (Vec<Instruction>, Outcome) {
    let (store, mut instructions) = (&BlockStore::new(std::env::temp_dir()), Vec::new());
    let resources = Resources {
        store,
        most_unpacked: usize::MAX,
        more_threads: 2,
        with_states: false,
        on_progress: &|_| {},
    };
    let outcome = att_sqtt::decode_in_pieces(trace, resources, &mut Everywhere, &mut |piece| {
        if let Piece::Record(Record::Wave { wave, .. }) = piece {
            instructions.extend_from_slice(&wave.instructions);
        }
        ControlFlow::Continue(())
    });
    (instructions, outcome.expect("nothing is packed"))
}

/// An empty folder that is removed when dropped. Set `TMPDIR=/dev/shm` for speed.
pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().expect("a scratch folder")
}
