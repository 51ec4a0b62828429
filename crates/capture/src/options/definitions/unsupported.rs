//! rocprofv3's options that only the launcher's command line can give, so that each is refused by name elsewhere.

/// Flags without their leading dashes.
const ONLY_FLAGS: [&str; 5] = ["attach", "pid", "attach-duration-msec", "attach-children", "doctor"];

/// What to do instead of such an option; `None` for any other word.
/// `flag` is in lower case, without its leading dashes.
pub fn unsupported(flag: &str) -> Option<String> {
    ONLY_FLAGS.contains(&flag).then(|| format!("give --{flag} on att-launch's command line"))
}
