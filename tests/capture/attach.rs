//! `--attach`, with a stand-in for ROCm's attach program that attaches on the replay runtime.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::site::{RECORDING, Site, column, says};
use crate::support::{BINARY, Run};

/// A process that has the attach library of the site's `rocm` loaded. It ends with its input.
fn ready_process(site: &Site) -> Child {
    ["rocm/lib", "rocm/bin"].into_iter().for_each(|folder| fs::create_dir_all(site.path(folder)).unwrap());
    let library = site.path("rocm/lib/librocprofiler-sdk-attach.so.1");
    Command::new("cc").args(["-shared", "-x", "c", "/dev/null", "-o"]).arg(&library).succeeds();
    let mut shell = Command::new("sh");
    shell.args(["-c", "echo ready; read line"]).env("LD_PRELOAD", library);
    let mut process = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    process
}

fn install_attacher(site: &Site, script: &str) {
    site.write("rocm/bin/rocprof-attach", &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(site.path("rocm/bin/rocprof-attach"), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_running_process_is_captured_through_its_own_rocm() {
    let site = Site::new();
    let mut process = ready_process(&site);
    let pid = process.id();
    install_attacher(
        &site,
        &format!(
            "echo \"$ROCPROF_ATTACH_PID $ROCPROF_ATTACH_DURATION $ROCPROF_ATTACH_CHILDREN [$ROCP_TOOL_LIBRARIES]\"\n\
             ROCP_TOOL_ATTACH=1 {BINARY} replay {RECORDING} --attach \"$ROCPROF_ATTACH_TOOL_LIBRARY\" --attach-during 3-5"
        ),
    );
    let flags =
        format!("--attach {pid} --attach-duration-msec 10 --attach-children=no --launch 2 --output out");
    assert_eq!(site.launcher(&flags).succeeds().stdout, format!("{pid} 10 0 []\n"));
    let manifest = site.manifest("out");
    assert_eq!(column(&manifest["dispatches"], "launch"), json!([2]));
    assert_eq!(manifest["application"], json!(["sh", "-c", "echo ready; read line"]));
    assert_eq!(manifest["command"].as_array().unwrap().last().unwrap(), "--attach-children=false");

    let two_passes = format!("-p {pid} --pmc SQ_WAVES --pmc GRBM_COUNT --output two");
    says(&site.launcher(&two_passes).exits(2).stderr, &["2 runs", "--attach"]);
    drop(process.stdin.take());
    process.wait().unwrap();
}

#[test]
fn the_tool_is_detached_when_input_ends_or_the_launcher_is_told_to_end() {
    let site = Site::new();
    let mut process = ready_process(&site);
    for (root, script) in [
        ("at-enter", "read line && echo detached"),
        (
            "at-signal",
            "trap 'echo detached; exit' INT; kill -TERM $PPID; for _ in $(seq 3000); do sleep 0.01; done",
        ),
    ] {
        install_attacher(&site, script);
        let mut command = site.launcher(&format!("--pid {} --output {root}", process.id()));
        assert_eq!(command.stdin(Stdio::null()).exits(1).stdout, "detached\n");
    }
    drop(process.stdin.take());
    process.wait().unwrap();
}

#[test]
fn a_process_that_is_not_ready_is_refused() {
    let site = Site::new();
    let run = site.launcher(&format!("--attach {} --json", std::process::id())).exits(1);
    says(&run.stdout, &["attach_impossible", "ROCP_TOOL_ATTACH=1"]);
    assert_eq!(site.names("", "att-"), [""; 0]);
}
