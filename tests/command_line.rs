//! What all commands have in common.

use crate::support::{Run, att_launch};

#[test]
fn bad_usage_exits_with_2_and_is_json_on_request() {
    assert!(att_launch(["--no-such-flag"]).exits(2).stderr.contains("--no-such-flag"));
    let refusal = att_launch(["--json", "--no-such-flag"]).exits(2).json();
    assert_eq!(refusal["error"]["code"], "usage");
    assert_eq!(refusal["schema_version"], 1);
}

#[test]
fn the_short_help_fits_a_screen_and_starts_with_examples() {
    let help = att_launch(["-h"]).succeeds().stdout;
    assert!(help.starts_with("Examples:\n  att-launch profile"), "{help}");
    assert!((24..=40).contains(&help.lines().count()), "{help}");
    assert!(help.lines().all(|line| line.len() <= 80), "{help}");
    assert_eq!(att_launch::<&str>([]).exits(2).stderr, help);

    // Its options are written out, so one could outlive its flag.
    let long_help = att_launch(["--help"]).succeeds().stdout;
    for flag in help.split_whitespace().filter(|word| word.starts_with("--") && word.len() > 2) {
        assert!(long_help.contains(&format!(" {flag} ")), "{flag}");
    }
    assert!(att_launch(["report", "-h"]).succeeds().stdout.contains("--markdown"));
}

#[test]
fn the_long_help_groups_the_flags_by_task() {
    let help = att_launch(["--help"]).succeeds().stdout;
    for (heading, flag) in [
        ("Which kernels to trace:", "--exclude-regex"),
        ("Which launches to trace:", "--launch <N>"),
        ("Which launches to trace:", "--dispatch-id"),
        ("Which GPUs and ranks to trace:", "--ranks"),
        ("Several kernels in one trace:", "--selected-regions"),
        ("How to trace:", "--target-cu"),
        ("Counters in the trace:", "--activity"),
        ("Running the application:", "--retry"),
        ("Calls, launches and memory:", "--kernel-trace"),
        ("Coming from rocprofv3:", "--skip-unsupported"),
        ("Coming from rocprofv3:", "--output-directory"),
        ("Result files and the summary:", "--output-format"),
        ("Decoding:", "--stats-only"),
    ] {
        let section = help.split("\n\n").find(|section| section.starts_with(heading));
        assert!(section.is_some_and(|section| section.contains(flag)), "{flag} under {heading}\n{help}");
    }
}

/// `cargo install --git` searches every folder that is not hidden, and refuses to choose.
#[test]
fn only_the_root_package_has_a_binary() {
    let mut pending = att_testkit::entries(att_testkit::project_root());
    while let Some(folder) = pending.pop() {
        let name = folder.file_name().unwrap().to_string_lossy();
        if folder.is_dir() && !name.starts_with('.') && !["target", "node_modules"].contains(&&*name) {
            if let Ok(manifest) = std::fs::read_to_string(folder.join("Cargo.toml")) {
                let implied = ["src/main.rs", "src/bin"].iter().any(|path| folder.join(path).exists());
                assert!(!implied && !manifest.contains("[[bin]]"), "{} has a binary", folder.display());
            }
            pending.extend(att_testkit::entries(&folder));
        }
    }
}

#[test]
fn the_version_names_the_commit() {
    let mut git = std::process::Command::new("git");
    let head = git.current_dir(att_testkit::project_root()).args(["--git-dir=.git", "rev-parse", "HEAD"]);
    // Outside a clone the commit is an archive's, or unknown.
    let hash = head.output().map_or(Vec::new(), |output| output.stdout);
    let commit = String::from_utf8_lossy(hash.get(..12).unwrap_or_default());
    let version = att_launch(["--version"]).succeeds().stdout;
    let start = format!("att-launch {} (commit {commit}", env!("CARGO_PKG_VERSION"));
    assert!(version.starts_with(&start) && version.ends_with(")\n"), "{version}");
}
