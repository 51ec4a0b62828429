//! A trace that could not be written is the capture's failure, whatever its absence suggests.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::capture::site::Site;
use crate::support::{Run, isolate};

/// Runs the launcher with `--retry` onto a small disk, with a recording in which only the second of
/// two engines has waves. Returns the result, and how often the application ran.
fn retry_on_disk_of(size: &str) -> (Value, usize) {
    let site = Site::new();
    let trace = site.trace_file("recording");
    site.record_missed_waves("missed", 3, 2);
    fs::remove_file(site.path("recording/journal.jsonl")).unwrap();
    fs::rename(&trace, site.path("recording/1_1_shader_engine_1_1.att")).unwrap();
    fs::copy(site.trace_file("missed"), &trace).unwrap();
    fs::create_dir(site.path("disk")).unwrap();
    // The libraries are unpacked while there is room.
    site.capture("--shader-engine-mask 3", "", 0);

    let launcher = site.launcher(
        "collect --json --retry --shader-engine-mask 3 --output disk/root -- sh -c 'echo >>runs; exec REPLAY'",
    );
    let script = format!("mount -t tmpfs -o size={size} none disk && exec \"$@\"");
    let mut outer = Command::new("unshare");
    isolate(&mut outer).args(["-rm", "sh", "-c", &script, "sh"]);
    outer.arg(launcher.get_program()).args(launcher.get_args()).current_dir(site.path(""));
    (outer.exits(1).json(), fs::read(site.path("runs")).unwrap().len())
}

#[test]
fn a_full_disk_is_named_and_not_tried_again() {
    let mounts = Command::new("unshare").args(["-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).output();
    if !mounts.is_ok_and(|probe| probe.status.success()) {
        return att_testkit::say_skipped("this user cannot mount a tmpfs in a namespace (unshare -rm)");
    }
    for size in ["16k", "32k", "64k", "100k", "140k"] {
        let (result, runs) = retry_on_disk_of(size);
        assert_eq!((&result["error"]["code"], runs), (&"disk_full".into(), 1), "{size}: {result:#}");
        assert!(!result.to_string().contains("--target-cu"), "{size}: {result:#}");
    }
}
