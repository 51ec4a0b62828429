//! rocprofv3's options that have no counterpart, so that each is refused by name.

/// Flags without their leading dashes, and what to do instead.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (
        &["pmc", "pmc-groups", "pmc-group-interval", "extra-counters", "list-avail", "replay-mode"],
        "collect dispatch counters with rocprofv3 in a run of their own; --counters samples SQ_* into the trace",
    ),
    (
        &["kokkos-trace"],
        "set KOKKOS_TOOLS_LIBS to ROCm's librocprofiler-sdk-tool-kokkosp.so, and use --marker-trace --kernel-rename",
    ),
    (
        &["attach", "pid", "attach-duration-msec", "attach-children", "attach-sync-output"],
        "see docs/embedding.md for attaching, or use --on-trigger",
    ),
    (&["benchmark-mode"], "leave it out; it measures rocprofv3 itself"),
    (&["doctor"], "run att-launch probe"),
    (
        &["stats", "summary", "summary-per-domain", "summary-groups", "summary-output-file", "summary-units"],
        "att-launch kernels -- APP lists each kernel's launches and time",
    ),
];

/// What to do instead of a rocprofv3 option that is not supported; `None` for any other word.
/// `flag` is in lower case, without its leading dashes.
pub fn unsupported(flag: &str) -> Option<&'static str> {
    let listed = UNSUPPORTED.iter().find(|(flags, _)| flags.contains(&flag)).map(|&(_, advice)| advice);
    let other_service = ["pc-sampling", "spm"].iter().any(|start| flag.starts_with(start));
    listed.or(other_service.then_some("run rocprofv3 separately for that"))
}
