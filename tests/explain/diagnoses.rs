//! The bound and the first finding of real kernels whose limit is known. The expectations are model-labelled.

use att_analysis::Rule::{self, *};
use att_analysis::{Bound, Finding, Thresholds};
use att_testkit::shared_or_skip;
use serde_json::Value;

use crate::explain::*;

struct Case {
    name: String,
    /// Any of these is right.
    kinds: Vec<Value>,
    analysis: &'static Analysis,
}

impl Case {
    fn accepts(&self, bound: &Bound) -> bool {
        self.kinds.contains(&serde_json::to_value(bound.kind).unwrap())
    }
}

fn cases(shared: &Shared) -> Vec<Case> {
    let file: Value =
        serde_json::from_slice(&std::fs::read(shared.0.join("diagnoses/cases.json")).unwrap()).unwrap();
    let case = |kernel: &Value| {
        let input =
            kernel["input"].as_str().unwrap().rsplit('/').next().unwrap().trim_end_matches(".tar.zst");
        Case {
            name: kernel["name"].as_str().unwrap().into(),
            kinds: kernel["bound"].as_array().unwrap().clone(),
            analysis: analysis(shared, input),
        }
    };
    let cases: Vec<_> = file["kernels"].as_array().unwrap().iter().map(case).collect();
    assert_eq!(cases.len(), 22);
    cases
}

/// What a case's first finding must be about: any of the rules, at any of the addresses if there are some,
/// with the words in its evidence or advice.
const FIRST_FINDINGS: [(&str, &[Rule], &[u64], &str); 22] = [
    ("hipkittens-spills", &[Spills], &[0x2a24], "0x2a2c"),
    ("hipkittens-final", &[MatrixSaturated], &[], "94%"),
    ("flydsl-vec-add", &[MemorySaturated], &[0x166c], "fewer bytes"),
    ("flydsl-split-k", &[SmallGrid], &[], "11 of the 32"),
    ("flydsl-mla-decode", &[MissedWork], &[], "17 of its 4,948 instructions, and none of its 688"),
    ("flydsl-softmax", &[MemorySaturated], &[0x1738], "only 2 bytes"),
    ("flydsl-topk", &[Shuffles], &[0x1878], "DPP or v_permlane"),
    ("flydsl-rope", &[ScalarLoads], &[0x1b38], "0x1b38, 0x1bfc, 0x1c54, 0x1eb0"),
    ("flydsl-attention", &[LoadUsedAtOnce], &[0x2cb8, 0x3c84, 0x2d90, 0x3d38], "ahead"),
    ("flydsl-attention-small", &[SmallGrid], &[], "16 of the 32"),
    ("flydsl-moe", &[LoadUsedAtOnce], &[0x2078, 0x2198], "ahead"),
    ("flydsl-gemm", &[LdsWaits], &[], "ds_read_b128"),
    ("flydsl-moe-blockscale", &[SmallGrid, MemorySaturated], &[], ""),
    ("flydsl-mqa-logits-small", &[SmallGrid, ScalarLoads], &[], ""),
    ("triton-late-loads", &[LoadUsedAtOnce, SlowLoad], &[0x2178], "earlier in the iteration"),
    ("triton-hoisted-loads", &[SlowLoad], &[0x20fc], "add a stage"),
    ("triton-wide-tile", &[SlowLoad], &[0x2338], "already"),
    ("triton-burst", &[MemorySaturated], &[0x211c], "at barriers"),
    ("triton-pingpong", &[MemorySaturated], &[0x2140, 0x212c], "fewer bytes"),
    ("aster-loads", &[MemorySaturated], &[], "global_load"),
    ("rdna4-scalar-chain", &[ScalarWork], &[], "s_fmac_f32 (64 of them)"),
    ("rdna2-vector-chain", &[VectorWork], &[], "v_fmac_f32_e32 (64 of them)"),
];

fn is_expected(name: &str, finding: &Finding) -> bool {
    let (_, rules, addresses, words) = FIRST_FINDINGS.iter().find(|row| row.0 == name).unwrap();
    rules.contains(&finding.rule)
        && (addresses.is_empty() || addresses.contains(&finding.site.as_ref().unwrap().pc.0))
        && (finding.evidence.contains(words) || finding.advice.contains(words))
}

/// Its authors blame LDS and latency, but only 10 of the 32 CUs in its trace get a wave, and the grid comes first.
const MISS: &str = "flydsl-gemm";

#[test]
fn the_bound_is_the_known_one() {
    let cases = cases(&shared_or_skip!());
    let missed = cases.iter().filter(|case| !case.accepts(&case.analysis.report.bound));
    assert_eq!(missed.map(|case| &case.name).collect::<Vec<_>>(), [MISS]);
}

#[test]
fn the_first_finding_is_about_the_known_cause() {
    let cases = cases(&shared_or_skip!());
    let missed = cases.iter().filter(|case| !is_expected(&case.name, &case.analysis.report.findings[0]));
    assert_eq!(missed.map(|case| &case.name).collect::<Vec<_>>(), [MISS]);
    let later = &cases.iter().find(|case| case.name == MISS).unwrap().analysis.report.findings;
    assert!(later.iter().any(|finding| is_expected(MISS, finding)), "{later:#?}");
}

#[test]
fn no_advice_promises_a_gain() {
    for case in cases(&shared_or_skip!()) {
        for finding in &case.analysis.report.findings {
            assert!(
                !finding.advice.contains('%') && !finding.title.contains('%'),
                "{}: {finding:?}",
                case.name
            );
        }
    }
}

/// Run it with `--nocapture` for the table in `docs/metrics.md`.
#[test]
fn moving_any_threshold_by_a_quarter_changes_few_verdicts() {
    let cases = cases(&shared_or_skip!());
    let defaults = Thresholds::default().named().map(|(name, _)| name);
    for (index, name) in defaults.into_iter().enumerate() {
        for factor in [0.75, 1.25] {
            let mut thresholds = Thresholds::default();
            *thresholds.named()[index].1 *= factor;
            let (mut changed, mut right) = (Vec::new(), 0);
            for case in &cases {
                let (usual, (bound, findings)) = (&case.analysis.report, case.analysis.judge(&thresholds));
                right += usize::from(case.accepts(&bound));
                let first = findings.first().map(|finding| finding.rule);
                if (bound.kind, first) != (usual.bound.kind, Some(usual.findings[0].rule)) {
                    changed.push(&case.name);
                }
            }
            println!("{name} x {factor}: {right} bounds right; bound or first finding changed: {changed:?}");
            assert!(
                changed.len() <= 2 && right >= 19,
                "{name} x {factor}: {right} right, {changed:?} changed"
            );
        }
    }
}
