//! The capture, read back by the built-in decoder.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;

use att_capture::journal::Journal;
use att_demo::{KERNEL, Variant, write_capture};
use att_model::{Disassembly, Origin, Pc, Record};
use att_testkit::{entries, scratch};

struct Listing(BTreeMap<u64, &'static str>);

impl Disassembly for Listing {
    fn instruction(&mut self, pc: Pc) -> Option<(&str, u32)> {
        let next = self.0.range(pc.address + 1..).next().map_or(pc.address + 4, |(&next, _)| next);
        Some((self.0.get(&pc.address)?, (next - pc.address) as u32))
    }
}

fn files(variant: Variant) -> Vec<Vec<u8>> {
    let folder = scratch();
    write_capture(folder.path(), variant).unwrap();
    entries(folder.path()).iter().map(|path| fs::read(path).unwrap()).collect()
}

/// Checks that every wave runs the whole kernel in step, and returns when the last one ends.
fn decode(variant: Variant, listing: &'static str) -> i64 {
    let lines = listing.lines().map(|line| line.split_once(' ').unwrap());
    let lines: BTreeMap<_, _> =
        lines.map(|(pc, text)| (u64::from_str_radix(pc, 16).unwrap(), text)).collect();
    let (mut ends, mut matrix_issues) = (Vec::new(), [const { Vec::new() }; 4]);
    let outcome = att_sqtt::decode(&files(variant)[0], &mut Listing(lines.clone()), &mut |record| {
        match record {
            Record::Wave { wave, pcs } => {
                let text = |at: &att_model::Instruction| lines[&pcs[at.code.get().unwrap()].address];
                assert_eq!(text(wave.instructions.last().unwrap()), "s_endpgm");
                let matrix: Vec<_> =
                    wave.instructions.iter().filter(|at| text(at).starts_with("v_mfma")).collect();
                assert_eq!(matrix.len(), 16 * 16);
                matrix_issues[usize::from(wave.key.simd)].extend(matrix.iter().map(|at| at.issue()));
                ends.push(wave.end);
            }
            Record::Info(info) => panic!("{info:?}"),
            _ => {}
        }
        ControlFlow::Continue(())
    });
    assert!(outcome.failure.is_none() && outcome.lines_skipped == 0);
    assert_eq!(ends.len(), 32);
    for mut issues in matrix_issues {
        issues.sort_unstable();
        assert_eq!(issues.windows(2).map(|pair| pair[1] - pair[0]).min(), Some(32));
    }
    ends.into_iter().max().unwrap()
}

#[test]
fn both_versions_decode_in_step_and_the_tuned_one_ends_sooner() {
    let slow = decode(Variant::Slow, include_str!("../kernel/slow.lst"));
    let tuned = decode(Variant::Tuned, include_str!("../kernel/tuned.lst"));
    assert!(tuned < slow * 8 / 10, "{tuned} against {slow}");
}

#[test]
fn the_bytes_are_the_same_every_time() {
    assert!(files(Variant::Slow) == files(Variant::Slow));
}

#[test]
fn the_journal_says_synthetic() {
    let folder = scratch();
    write_capture(folder.path(), Variant::Tuned).unwrap();
    let journal = Journal::read(folder.path()).unwrap();
    let info = journal.dispatch_info(&journal.traces[0]);
    assert_eq!((info.origin, info.kernel_name().as_deref()), (Origin::Synthetic, Some(KERNEL)));
    assert!(journal.traces[0].is_complete());
}
