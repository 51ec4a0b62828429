use att_capture::options::Traced;

use crate::options;

#[test]
fn thread_trace_is_on_unless_another_service_is_asked_for() {
    let is_on = |settings: &[(&str, &str)]| options(settings).wants_thread_trace();
    assert!(is_on(&[]) && is_on(&[("sys_trace", "false")]) && is_on(&[("kernel_rename", "1")]));
    assert!(!is_on(&[("hip_trace", "1")]) && !is_on(&[("att", "no")]));
    assert!(is_on(&[("hip_trace", "1"), ("advanced_thread_trace", "1")]));
}

#[test]
fn a_switch_outranks_its_family_and_that_the_sets() {
    let traced = |settings: &[(&str, &str)]| options(settings).traced().collect::<Vec<_>>();
    let all = traced(&[("sys_trace", "1")]);
    let missing =
        |settings| all.iter().copied().filter(|it| !traced(settings).contains(it)).collect::<Vec<_>>();
    let hsa = [Traced::HsaCore, Traced::HsaAmd, Traced::HsaImage, Traced::HsaFinalizer];
    assert_eq!(missing(&[("sys_trace", "1"), ("hsa_trace", "no")]), hsa);
    assert_eq!(missing(&[("sys_trace", "1"), ("hsa_trace", "no"), ("hsa_core_trace", "1")]), hsa[1..]);
    assert_eq!(missing(&[("runtime_trace", "1")]), [&[Traced::HipCompiler], &hsa[..]].concat());
    assert_eq!(traced(&[("hip_trace", "1")]), [Traced::HipRuntime, Traced::HipCompiler]);
}

#[test]
fn two_ways_to_choose_the_time_are_refused() {
    for settings in [
        [("collection_period", "1:1:1"), ("selected_regions", "1")],
        [("kernel_trace", "1"), ("on_trigger", "1")],
    ] {
        assert_eq!(options(&settings).validate().unwrap_err().code, "conflicting_options");
    }
}
