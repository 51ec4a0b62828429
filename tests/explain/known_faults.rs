//! Real traces on which the largest stall, or the place where it shows, misleads.

use att_analysis::{BoundKind, Class, Finding, Outlook, Rule};
use att_testkit::shared_or_skip;

use crate::explain::*;

fn first_finding(shared: &Shared, name: &str) -> Finding {
    analysis(shared, name).report.findings[0].clone()
}

fn says(finding: &Finding, words: &str) -> bool {
    [&finding.title, &finding.evidence, &finding.advice]
        .iter()
        .any(|text| text.to_lowercase().contains(words))
}

#[test]
fn spills_are_priced_with_their_waits() {
    let spills = first_finding(&shared_or_skip!(), "hipkittens-spills");
    assert!(spills.rule == Rule::Spills && (5917.0..6400.0).contains(&spills.cycles), "{spills:?}");
}

#[test]
fn a_barrier_is_blamed_on_what_made_the_wave_late() {
    let shared = shared_or_skip!();
    for (name, class, cycles) in
        [("flydsl-moe-blockscale", Class::VmemQueue, 287.0), (PERF, Class::WaitVmem, 26.0)]
    {
        let report = report(&shared, name);
        let delays = report.barriers.unwrap().delays;
        assert!(
            delays[0].class == class && (delays[0].cycles / cycles - 1.0).abs() < 0.05,
            "{name}: {delays:?}"
        );
        let budget = report.focus.unwrap().pipe_budget.unwrap();
        let most = budget.classes.iter().max_by(|a, b| a.via_barrier.partial_cmp(&b.via_barrier).unwrap());
        assert_eq!(most.unwrap().class, class, "{name}");
    }
}

#[test]
fn the_same_waves_give_one_budget_with_or_without_the_captures_settings() {
    let shared = shared_or_skip!();
    let [bare, described] =
        ["edited-two-simds-bare", "edited-two-simds-settings"].map(|name| report(&shared, name));
    assert_eq!((&bare.focus, &bare.findings), (&described.focus, &described.findings));
    let budget = bare.focus.unwrap().pipe_budget.unwrap();
    let [barriers, blocked] =
        [Class::Barrier, Class::VmemQueue].map(|class| budget.cycles(class) / budget.total);
    assert!(barriers < 0.03 && blocked > 0.2, "{budget:?}");
}

#[test]
fn nothing_is_advised_that_is_done_already_or_impossible() {
    let shared = shared_or_skip!();
    for (name, words) in [
        ("flydsl-vec-add", "before"),
        ("triton-wide-tile", "at once"),
        ("triton-wide-tile", "load one iteration ahead"),
        (MOE, "wider"),
        (MOE, "per lane"),
        ("flydsl-topk", "issue"),
    ] {
        let findings = &analysis(&shared, name).report.findings;
        assert!(!findings.is_empty() && !findings.iter().any(|it| says(it, words)), "{name}: {findings:#?}");
    }
    assert!(says(&first_finding(&shared, "flydsl-topk"), "cannot start earlier"));
}

#[test]
fn the_change_that_gained_its_authors_nothing_is_demoted() {
    let findings = report(&shared_or_skip!(), "triton-pingpong").findings;
    let lds = findings.iter().find(|finding| finding.rule == Rule::LdsWaits).unwrap();
    assert!(lds.cycles > findings[0].cycles && lds.outlook == Some(Outlook::Masked), "{findings:#?}");
}

#[test]
fn s_nop_is_not_blamed_for_the_store_before_it() {
    let shared = shared_or_skip!();
    let sources = open_capture(&shared.capture("gfx1200-gemm64marked"), DecoderChoice::Builtin);
    let listing = analyse(sources[2].as_ref(), &Scope::default()).unwrap().report.listing.unwrap();
    let at = |pc| listing.iter().find(|row| row.site.pc.0 == pc).unwrap();
    assert_eq!((at(0x19e4).site.text.as_str(), at(0x19e4).hits, at(0x19e4).cost.cycles), ("s_nop 0", 4, 4));
    assert!(at(0x19d8).site.mnemonic() == "global_store_b128" && at(0x19d8).cost.cycles > 843);
}

#[test]
fn gaps_are_charged_to_the_unit_that_the_waves_wait_for() {
    let shared = shared_or_skip!();
    for (name, kind) in
        [("gfx1201-navi4_float", BoundKind::ScalarIssue), ("gfx1030-navi2_fifo", BoundKind::VectorIssue)]
    {
        assert_eq!(
            (report(&shared, name).bound.kind, first_finding(&shared, name).classes[0]),
            (kind, Class::Gap)
        );
    }
}

#[test]
fn the_wait_at_a_waves_end_is_not_the_branchs() {
    let report = report(&shared_or_skip!(), "gfx950-torch_mul");
    let focus = report.focus.unwrap();
    let scalar = focus.work.iter().find(|work| work.kind == "scalar").unwrap().amount;
    let drain = focus.wave_budget.line(Class::Drain).unwrap();
    assert!(scalar < 100.0 && (1400.0..1500.0).contains(&drain.cycles), "{scalar} and {drain:?}");
    assert!(drain.site.as_ref().unwrap().text.starts_with("global_store"));
}
