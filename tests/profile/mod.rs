//! `profile`, end to end on the replay runtime.

mod applications;
mod failures;
mod passes;
mod real;
mod root;

use serde_json::Value;

use crate::capture::site::Site;
use crate::support::{Finished, Run};

/// Profiles `application` into `out`, and returns the JSON result with the run.
#[track_caller]
fn profile(site: &Site, flags: &str, application: &str, status: i32) -> (Value, Finished) {
    let _ = std::fs::remove_dir_all(site.path("out"));
    let finished =
        site.launcher(&format!("profile --json --output out {flags} -- {application}")).exits(status);
    (finished.json(), finished)
}

/// Each pass as `services status`.
fn passes(manifest: &Value) -> Vec<String> {
    let words = |pass: &Value| {
        let services: Vec<_> =
            pass["services"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        format!("{} {}", services.join("+"), pass["status"].as_str().unwrap())
    };
    manifest["passes"].as_array().unwrap().iter().map(words).collect()
}

/// Writes the application `sh app`. It counts its runs in `$run`, runs `script`, and then replays with `$scenario`.
fn write_application(site: &Site, script: &str) {
    let replay = format!("exec '{}' replay recording $scenario", crate::support::BINARY);
    site.write("runs", "");
    site.write("app", &format!("echo >>runs\nrun=$(wc -l <runs)\n{script}\n{replay}\n"));
}
