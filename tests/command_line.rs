//! What all commands have in common.

use crate::support::{Run, att_launch};

#[test]
fn bad_usage_exits_with_2_and_is_json_on_request() {
    assert!(att_launch(["--no-such-flag"]).exits(2).stderr.contains("--no-such-flag"));
    let refusal = att_launch(["--json", "--no-such-flag"]).exits(2).json();
    assert_eq!(refusal["error"]["code"], "usage");
    assert_eq!(refusal["schema_version"], 1);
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
