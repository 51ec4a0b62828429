//! Random programs, run by interleaved waves, come back from their traces.

use att_model::Category;
use att_sqtt::encode::{Gfx9Op, Issue, Location};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{Decoded, HOME, decode, gfx9_wave, rdna_wave, seeded};

const WAVES: u8 = 3;

/// The text, the category, and the operation on gfx9 and on RDNA.
const KINDS: [(&str, Category, Gfx9Op, u8); 5] = [
    ("v_add_f32 v0, v1, v2", Category::VALU, Gfx9Op::VALU, 18),
    ("s_add_u32 s0, s0, 1", Category::SALU, Gfx9Op::SALU, 0),
    ("s_load_dword s0, s[0:1]", Category::SMEM, Gfx9Op::SMEM_READ, 1),
    ("ds_read_b32 v0, v1", Category::LDS, Gfx9Op::LDS, 41),
    ("buffer_store_dword v0", Category::VMEM, Gfx9Op::VMEM_WRITE, 49),
];

/// What one wave did: its line, category, issue time and stall for each instruction.
type History = Vec<(i64, Category, i64, u32)>;

/// One instruction of some wave.
struct Turn {
    slot: u8,
    ready: i64,
    issue: i64,
    ops: (Gfx9Op, u8),
}

#[derive(Debug, Clone)]
struct Run {
    /// The kinds of an endless loop's body.
    body: Vec<usize>,
    /// Which wave goes next, after how long a pause, and with how long a stall.
    turns: Vec<(u8, i64, i64)>,
}

fn runs() -> impl Strategy<Value = Run> {
    let pause = prop_oneof![8 => 2..8_i64, 2 => 2..300_i64, 1 => 2..5_000_000_i64];
    let turn = (0..WAVES, pause, prop_oneof![Just(0), 0..400_i64]);
    (vec(0..KINDS.len(), 1..12), vec(turn, 0..600)).prop_map(|(body, turns)| Run { body, turns })
}

impl Run {
    /// Plays it from time 2000 on, in ticks of some cycles.
    fn play(&self, tick: i64, mut write: impl FnMut(Turn)) -> Vec<History> {
        let (mut time, mut histories) = (2000, vec![History::new(); WAVES.into()]);
        for &(slot, pause, stall) in &self.turns {
            let history = &mut histories[usize::from(slot)];
            let line = history.len() % (self.body.len() + 1);
            let jump = ("", Category::JUMP, Gfx9Op::JUMP, 3);
            let (_, category, gfx9, rdna) = self.body.get(line).map_or(jump, |&kind| KINDS[kind]);
            let ready = time + pause * tick;
            time = ready + stall * tick;
            history.push((line as i64, category, time, (stall * tick) as u32));
            write(Turn { slot, ready, issue: time, ops: (gfx9, rdna) });
        }
        histories
    }

    fn decode(&self, bytes: &[u8]) -> Decoded {
        let branch = format!("s_branch {}", 65535 - self.body.len());
        let code: Vec<_> = self.body.iter().map(|&kind| KINDS[kind].0).chain([branch.as_str()]).collect();
        decode(bytes, &code)
    }
}

fn histories(decoded: &Decoded) -> Vec<History> {
    let waves = decoded.waves.iter().enumerate().map(|(index, wave)| {
        let ran = decoded.lines(index).into_iter().zip(&wave.instructions);
        ran.map(|(line, each)| (line, each.category, each.issue(), each.stall)).collect()
    });
    waves.collect()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn gfx9_waves_come_back(run in runs()) {
        let mut trace = gfx9_wave();
        for slot in 1..WAVES {
            trace.wave_start(Location { slot, ..HOME }, 0);
        }
        let expected = run.play(4, |Turn { slot, ready, issue, ops }| {
            if ready < issue {
                trace.at(ready).issue(0, &[(slot, Issue::Stalled)]);
            }
            trace.at(issue).issue(0, &[(slot, Issue::Issued)]).inst(0, slot, ops.0);
        });
        for slot in 0..WAVES {
            trace.wave_end(Location { slot, ..HOME });
        }
        let decoded = run.decode(&trace.finish());
        prop_assert_eq!(histories(&decoded), expected);
        prop_assert_eq!((decoded.infos, decoded.outcome.lines_skipped), (vec![], 0));
        for wave in decoded.waves.iter().filter(|wave| !wave.instructions.is_empty()) {
            let covered: i64 = wave.timeline.iter().map(|span| i64::from(span.duration)).sum();
            prop_assert_eq!(covered, wave.end - wave.begin);
        }
    }

    #[test]
    fn rdna_waves_come_back(run in runs(), gfxip in 10..=12_u8) {
        let mut trace = rdna_wave(gfxip);
        for slot in 1..WAVES {
            trace.wave_start(Location { slot, ..HOME }, 32);
        }
        let expected = run.play(1, |Turn { slot, ready, issue, ops }| {
            if ready < issue {
                trace.at(ready + i64::from(gfxip < 12)).ready(1 << slot);
            }
            if ops.1 == KINDS[0].3 && issue % 2 == 0 {
                trace.at(issue).valu(slot);
            } else {
                trace.at(issue).inst(slot, ops.1);
            }
        });
        let decoded = run.decode(&trace.finish());
        prop_assert_eq!(histories(&decoded), expected);
        prop_assert_eq!((decoded.outcome.lines_skipped, decoded.outcome.unknown_tokens), (0, 0));
    }
}
