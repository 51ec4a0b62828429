//! rocprofv3's options that have no counterpart, so that each is refused by name.

/// Flags without their leading dashes, and what to do instead.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (&["replay-mode"], "leave it out; counters that do not fit one run take further runs of the application"),
    (
        &["attach", "pid", "attach-duration-msec", "attach-children", "attach-sync-output"],
        "see docs/embedding.md for attaching, or use --on-trigger",
    ),
    (&["benchmark-mode"], "leave it out; it measures rocprofv3 itself"),
    (&["doctor"], "run att-launch probe"),
];

/// What to do instead of a rocprofv3 option that is not supported; `None` for any other word.
/// `flag` is in lower case, without its leading dashes.
pub fn unsupported(flag: &str) -> Option<&'static str> {
    UNSUPPORTED.iter().find(|(flags, _)| flags.contains(&flag)).map(|&(_, advice)| advice)
}
