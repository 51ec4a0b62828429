use att_capture::Options;
use att_capture::options::{Sampling, SamplingMethod, SamplingUnit};

use crate::options;

const SAMPLING: (&str, &str) = ("pc_sampling_beta_enabled", "true");
const SPM: (&str, &str) = ("spm_beta_enabled", "true");

/// Each pass's subject, with `+` if it takes the thread trace too.
fn passes(settings: &[(&str, &str)]) -> Vec<String> {
    let describe = |pass: &Options| {
        pass.subject() + if pass.measures() && pass.wants_thread_trace() { " +" } else { "" }
    };
    options(settings).passes().iter().map(describe).collect()
}

#[test]
fn names_take_spaces_or_commas_and_sets_take_semicolons() {
    assert_eq!(options(&[("pmc", "A, B  A;C:device=1")]).pmc, [&["A", "B"][..], &["C:device=1"]]);
    for bad in ["A;", "A:3", "A:device=x", "A-B", ","] {
        assert_eq!(Options::default().set("pmc", bad).unwrap_err().code, "invalid_option", "{bad}");
    }
}

#[test]
fn services_that_exclude_each_other_become_passes() {
    let all =
        [("pmc", "A;B"), ("device_counters", "C"), ("spm", "D"), ("pc_sampling_unit", "time"), ("att", "1")];
    let expected = ["--pmc A +", "--pmc B", "--device-counters C", "--spm D", "host_trap PC sampling"];
    assert_eq!(passes(&all), expected);
    assert!(options(&all).check_one_pass().unwrap_err().message.contains("--spm D"));
    assert_eq!(passes(&[("pmc", "A"), ("kernel_trace", "1")]), ["--pmc A"]);
}

#[test]
fn the_thread_trace_joins_only_a_pass_that_can_take_it() {
    let (trace, its_counters) = (("att", "1"), ("activity", "8"));
    assert_eq!(passes(&[trace, ("spm", "A")]), ["the thread trace", "--spm A"]);
    assert_eq!(passes(&[trace, its_counters, ("pmc", "A")]), ["the thread trace", "--pmc A"]);
    let beside_samples = [trace, its_counters, ("pmc", "A"), ("pc_sampling_method", "stochastic")];
    assert_eq!(passes(&beside_samples), ["--pmc A", "stochastic PC sampling +"]);
}

#[test]
fn sampling_is_on_only_if_it_is_both_allowed_and_described() {
    assert_eq!(options(&[SAMPLING]).sampling(), None);
    let usual =
        Sampling { method: SamplingMethod::Stochastic, unit: SamplingUnit::Cycles, interval: 1 << 20 };
    assert_eq!(options(&[SAMPLING, ("pc_sampling_method", "stochastic")]).sampling(), Some(usual));
    for (settings, flag) in
        [(("pc_sampling_method", "host_trap"), "--pc-sampling-beta"), (("spm", "A"), "--spm-beta")]
    {
        assert!(options(&[settings]).validate().unwrap_err().hint.unwrap().contains(flag));
    }
}

#[test]
fn a_bad_interval_or_unit_is_refused_with_the_nearest_right_one() {
    let hint = |settings: &[(&str, &str)]| options(settings).validate().unwrap_err().hint.unwrap();
    for (wrong, right) in
        [("1", 256_u64), ("1000000", 1 << 20), ("1100000", 1 << 20), ("99999999999", 1 << 31)]
    {
        assert_eq!(
            hint(&[SAMPLING, ("pc_sampling_interval", wrong)]),
            format!("use --pc-sampling-interval {right}")
        );
    }
    for (wrong, right) in [("1", 32), ("1000", 992), ("1010", 1024), ("70000", 65_504)] {
        assert_eq!(
            hint(&[SPM, ("spm", "A"), ("spm_sample_interval", wrong)]),
            format!("use --spm-sample-interval {right}")
        );
    }
    let by_cycles = [SAMPLING, ("pc_sampling_method", "host_trap"), ("pc_sampling_unit", "cycles")];
    assert_eq!(hint(&by_cycles), "use --pc-sampling-unit time");
}
