//! `att-launch diff`.

use std::ops::ControlFlow;

use att_analysis::{Class, Diff, Verdict, compare};
use att_model::MemorySource;
use att_testkit::shared_or_skip;
use serde_json::Value;

use crate::explain::*;
use crate::support::{Run, att_launch};

fn in_memory(source: &dyn WaveSource) -> MemorySource {
    let mut waves = Vec::new();
    let trace = source.stream(&mut |_, wave| {
        waves.push(std::mem::take(wave));
        ControlFlow::Continue(())
    });
    MemorySource { gfxip: source.gfxip(), trace: trace.unwrap(), waves, ..MemorySource::default() }
}

fn diff(before: &dyn WaveSource, after: &dyn WaveSource) -> Diff {
    compare(before, after, &Scope::default()).unwrap().diff
}

#[test]
fn the_tuned_triton_gemm_is_faster_and_part_of_its_stall_moved() {
    let shared = shared_or_skip!();
    let [before, after] = [BEFORE, AFTER].map(|name| in_memory(source(&shared, name).as_ref()));
    let (forth, back) = (diff(&before, &after), diff(&after, &before));
    assert_eq!([forth.total.before, forth.total.after, forth.percent].map(tenths), [4097.4, 3372.4, -17.7]);
    let ranges = [&forth.before, &forth.after]
        .map(|side| [side.workgroup_means.min.round(), side.workgroup_means.max.round()]);
    assert_eq!(
        (forth.verdict, back.verdict, ranges),
        (Verdict::Faster, Verdict::Slower, [[3999.0, 4155.0], [3069.0, 3672.0]])
    );
    let change = |diff: &Diff, class| diff.classes.iter().find(|it| it.class == class).unwrap().cycles.change;
    let memory = [Class::VmemQueue, Class::WaitVmem, Class::WaitLds, Class::LdsQueue];
    assert_eq!(memory.map(|class| tenths(change(&forth, class))), [-627.3, -182.0, -223.6, 323.2]);
    assert_eq!((&forth.moved_to[..], &forth.warnings[..]), (&[Class::LdsQueue, Class::Work][..], &[][..]));
    let barrier = forth.wave_classes.iter().find(|it| it.class == Class::Barrier).unwrap().cycles;
    assert_eq!([barrier.before, barrier.after].map(tenths), [868.1, 857.7]);
    assert_eq!((forth.matched_instructions, forth.after.instructions), (227, 237));

    let sum = forth.matrix.unwrap().change + forth.classes.iter().map(|it| it.cycles.change).sum::<f64>();
    assert!((sum - forth.total.change).abs() < 1e-6);
    assert!(forth.classes.iter().all(|it| change(&back, it.class) == -it.cycles.change));
}

#[test]
fn every_pair_with_a_known_outcome_gets_that_verdict() {
    let folder = shared_or_skip!().0.join("diagnoses");
    let cases: Value = serde_json::from_slice(&std::fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let pairs = cases["pairs"].as_array().unwrap();
    assert_eq!(pairs.len(), 11);
    // Most traces are in several pairs.
    let mut traces = BTreeMap::new();
    for pair in pairs {
        let text = |key: &str| pair[key].as_str().unwrap();
        for path in ["before", "after"].map(text) {
            traces.entry(path).or_insert_with(|| in_memory(open(&folder.join(path)).as_ref()));
        }
        let scope = Scope { gfx_target: Some(text("chip").into()), ..Scope::default() };
        let diff = compare(&traces[text("before")], &traces[text("after")], &scope).unwrap().diff;
        let outcome = match diff.verdict {
            Verdict::Faster => "faster",
            Verdict::Slower => "slower",
            Verdict::Unchanged | Verdict::WithinNoise => "same",
            Verdict::TooFewWorkgroups | Verdict::NotComparable => "unknown",
        };
        assert_eq!(outcome, text("truth"), "{}: {:?}, {:?}", text("name"), diff.interval, diff.warnings);
        if text("name") == "edited-other-opcode" {
            assert_eq!([diff.total.before, diff.total.after].map(f64::round), [2209.0, 1787.0]);
        }
    }
}

#[test]
fn a_trace_equals_its_other_decoding_and_a_copy_at_other_addresses() {
    let shared = shared_or_skip!();
    let before = in_memory(source(&shared, BEFORE).as_ref());
    let mut shifted = before.clone();
    Arc::make_mut(&mut shifted.trace.code).rows.iter_mut().for_each(|row| row.pc.address += 0x1234);
    for other in [&shifted as &dyn WaveSource, source(&shared, "triton-prerelease").as_ref()] {
        let diff = diff(&before, other);
        assert_eq!(diff.verdict, Verdict::Unchanged);
        assert!(diff.classes.iter().chain(&diff.wave_classes).all(|class| class.cycles.change == 0.0));
    }
}

#[test]
fn unrelated_kernels_get_no_verdict_and_do_not_pass_a_gate() {
    let shared = shared_or_skip!();
    let [a, b] = [HIPKITTENS, MOE].map(|name| shared.0.join(format!("bundles/{name}.tar.zst")));
    let object = att_launch(["diff", "--json", "--fail-above", "5000"]).args([a, b]).exits(1).json();
    assert_eq!([&object["kernels"][0]["verdict"], &object["error"]["code"]], ["not_comparable"; 2]);
    assert!(object["regression"].is_null());
}

#[test]
fn the_gate_has_its_own_exit_status() {
    let (slow, tuned) = (demo(Variant::Slow), demo(Variant::Tuned));
    let run = |before: &TempDir, after: &TempDir, flags: &[&str], status| {
        att_launch(["diff"]).args([before.path(), after.path()]).args(flags).exits(status)
    };
    let fixed = run(&slow, &tuned, &["--fail-above", "2.5%"], 0).stdout;
    assert!(fixed.contains("\nFaster: ") && fixed.contains("synthetic: modelled"), "{fixed}");
    assert!(fixed.contains("\nThe bound ") && fixed.contains("\nFindings that "), "{fixed}");
    let broken = run(&tuned, &slow, &["--fail-above", "5", "--json", "--top", "1"], 3).json();
    assert!(broken["regression"] == true && broken["kernels"][0]["groups"].as_array().unwrap().len() == 1);
    assert!(run(&tuned, &slow, &["--markdown"], 0).stdout.contains("\n### Slower: "));
    assert!(run(&slow, &slow, &["--fail-above", "0"], 0).stdout.contains("\nUnchanged: "));
    run(&slow, &tuned, &["--fail-above", "much"], 2);
    assert!(run(&slow, &tuned, &["--after-dispatch", "99"], 1).stderr.contains("no traced dispatch matches"));
}

#[test]
fn kernels_are_paired_by_name_across_two_builds() {
    let shared = shared_or_skip!();
    let [a, b] = ["gfx950-gemm64marked", "gfx950-gemm64"].map(|name| shared.capture(name));
    let mut command = att_launch(["diff", "--json"]);
    let object = command.args([&a.folder, &b.folder]).args(b.load_address_flags()).succeeds().json();
    let kernels = object["kernels"].as_array().unwrap();
    assert!(kernels.iter().any(|kernel| kernel["before"]["dispatch"]["id"] == 3));
    assert!(
        kernels.iter().all(|it| it["verdict"] == "unchanged"
            && it["before"]["dispatch"]["id"] == it["after"]["dispatch"]["id"])
    );
}

#[test]
fn html_writes_a_page_and_replaces_no_file() {
    let (slow, tuned, folder) = (demo(Variant::Slow), demo(Variant::Tuned), scratch());
    let page = folder.path().join("change.html");
    let run = |status| {
        att_launch(["diff", "--json", "--html"]).args([&page, slow.path(), tuned.path()]).exits(status).json()
    };
    assert_eq!(run(0)["page"], page.to_str().unwrap());
    assert!(std::fs::read_to_string(&page).unwrap().to_lowercase().starts_with("<!doctype html>"));
    assert_eq!(run(1)["error"]["code"], "output_exists");
}
