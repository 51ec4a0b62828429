//! rocprofv3's places for files, and running again in a folder that has some.

use std::fs;
use std::path::{Path, PathBuf};

use att_capture::layout::host_name;
use serde_json::{Value, json};

use crate::capture::site::{Site, column, remark, says};
use crate::support::Run;

const EARLIER: &str = ".att-launch-earlier";

fn run(site: &Site, flags: &str) -> Value {
    site.launcher(&format!("--json --att {flags} -- REPLAY")).succeeds().json()
}

/// The dispatch ids that a reader finds in a sound folder.
fn found(site: &Site, folder: impl AsRef<Path>) -> Vec<u64> {
    let validation = site.launcher("validate --json").arg(folder.as_ref()).succeeds().json();
    assert_eq!(validation["warnings"], json!([]));
    let mut ids: Vec<u64> = serde_json::from_value(column(&validation["dispatches"], "dispatch_id")).unwrap();
    ids.sort_unstable();
    ids
}

fn moved_to(manifest: &Value) -> PathBuf {
    manifest["earlier_results"][0].as_str().unwrap().into()
}

#[test]
fn files_lie_where_rocprofv3_puts_them_and_read_as_a_capture() {
    let site = Site::new();
    let manifest = run(&site, "-d out --kernel-iteration-range 3");
    let (pid, dispatch) = (&manifest["processes"][0]["pid"], &manifest["dispatches"][0]);
    let bundle = dispatch["folder"].as_str().unwrap();
    assert!(bundle.starts_with("ui_output_agent_") && site.path(format!("out/stats_{bundle}.csv")).is_file());
    let trace = manifest["validation"]["raw_traces"][0].as_str().unwrap();
    assert!(trace.starts_with(&format!("{}/{pid}_", host_name())) && site.path("out").join(trace).is_file());
    let raw = site.names(format!("out/{}", host_name()), "").join(" ");
    says(&raw, &[&format!("{pid}_gfx942_code_object_id_"), &format!("{pid}_results.db")]);
    assert_eq!(site.names("out", "").len(), 5, "{:?}", site.names("out", ""));
    assert_eq!(found(&site, "out"), [3]);

    // Only the journal knows the launch's number.
    let again = site.launcher("decode out --output again --json").succeeds().json();
    assert_eq!((&again["dispatches"][0]["launch"], &again["warnings"]), (&json!(3), &json!([])));
}

#[test]
fn keys_are_those_of_the_traced_process() {
    let site = Site::new();
    let command = "--json --att -d 'p%pid%/x' -o 'sub/%env{PART}%' -- sh -c 'PART=two REPLAY; true'";
    let manifest = site.launcher(command).succeeds().json();
    let folder = format!("p{}", manifest["processes"][0]["pid"]);
    assert_eq!(site.names("", "p"), [&*folder]);
    assert!(site.path(format!("{folder}/x/sub/two_results.db")).is_file());
    assert_eq!(site.manifest(format!("{folder}/x"))["processes"][0]["folder"], "sub/two_capture");
}

#[test]
fn a_second_run_moves_only_the_results_of_its_own_names() {
    let site = Site::new();
    run(&site, "-d out -o run --kernel-iteration-range 2");
    assert_eq!(run(&site, "-d out -o run_2 --kernel-iteration-range 3")["earlier_results"], Value::Null);
    site.write("out/run_notes.txt", "mine");
    let finished =
        site.launcher("--json --att -d out -o run --kernel-iteration-range 4 -- REPLAY").succeeds();
    let aside = moved_to(&finished.json());
    says(&finished.stderr, &[&format!("earlier results were moved to {}", aside.display())]);
    assert_eq!((found(&site, "out"), found(&site, &aside)), (vec![3, 4], vec![2]));
    assert_eq!(fs::read_to_string(site.path("out/run_notes.txt")).unwrap(), "mine");

    // The folder is the user's, so their files go into no archive.
    site.launcher("package out --archive out.tar.gz").succeeds();
    let members = std::process::Command::new("tar").arg("-tf").arg(site.path("out.tar.gz")).succeeds().stdout;
    assert!(
        members.contains("run_capture/journal.jsonl")
            && !members.contains("notes")
            && !members.contains(EARLIER)
    );
}

#[test]
fn under_the_default_prefix_only_the_same_command_replaces_a_run() {
    let site = Site::new();
    run(&site, "-d out");
    run(&site, "-d out --kernel-iteration-range 2");
    let aside = moved_to(&run(&site, "-d out"));
    assert_eq!((found(&site, "out"), found(&site, aside)), (vec![1, 2], vec![1]));
}

#[test]
fn results_of_rocprofv3_itself_are_moved_aside_too() {
    let site = Site::new();
    let bundle = "ui_output_agent_7_dispatch_9";
    fs::create_dir_all(site.path(format!("out/{bundle}"))).unwrap();
    let files = ["run_7_shader_engine_0_9.att", "run_kernel_trace.csv", &format!("{bundle}/code.json")];
    files.iter().for_each(|file| site.write(&format!("out/{file}"), file));
    site.launcher("--att -d out -o run -- ./no-such-program").exits(1);
    assert!(site.names("out", ".").is_empty());
    let aside = moved_to(&run(&site, "-d out -o run"));
    assert_eq!(files.map(|file| fs::read_to_string(aside.join(file)).unwrap()), files);
    assert_eq!(found(&site, "out"), [1]);
}

#[test]
fn what_a_killed_launcher_leaves_decodes_and_is_not_mixed_into_the_next_run() {
    let site = Site::new();
    run(&site, "-d out -o run --kernel-iteration-range 2");
    site.launcher("--att -d out -o run --kernel-iteration-range 3 -- sh -c 'REPLAY; kill -9 $PPID'").finish();
    let decoded = site.launcher("decode out --output saved --json").succeeds().json();
    assert_eq!(column(&decoded["dispatches"], "dispatch_id"), json!([3]));
    let aside = moved_to(&run(&site, "-d out -o run --kernel-iteration-range 4"));
    assert_eq!(found(&site, "out"), [4]);
    site.launcher("decode").arg(&aside).succeeds();
    assert_eq!(found(&site, aside), [3]);
    assert!(site.names("out", ".").iter().all(|name| name.starts_with(EARLIER)));
}

#[test]
fn processes_with_one_prefix_keep_their_files_and_are_replaced_together() {
    let site = Site::new();
    let manifest = site.launcher("--json --att -d out -o run -- sh -c 'REPLAY; REPLAY'").succeeds().json();
    assert_eq!(column(&manifest["processes"], "folder"), json!(["run_capture", "run.2_capture"]));
    says(&remark(&manifest, "output_exists").to_string(), &["run.2", "%pid%"]);
    assert_eq!(found(&site, "out"), [1, 1]);
    let aside = moved_to(&run(&site, "-d out -o run --kernel-iteration-range 2"));
    assert_eq!((found(&site, "out"), found(&site, aside)), (vec![2], vec![1, 1]));
}

#[test]
fn ranks_share_a_folder_and_replace_the_job_before_but_never_each_other() {
    let site = Site::new();
    let start = |job: &str, rank: u32, size: u32, launch: u32| {
        let mut command =
            site.launcher(&format!("--att -d out -o run --kernel-iteration-range {launch} -- REPLAY"));
        command.env("PMI_JOBID", job).env("PMI_RANK", rank.to_string()).env("PMI_SIZE", size.to_string());
        command.stderr(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut rank in [0, 1, 2].map(|rank| start("first", rank, 3, 2)) {
        assert!(rank.wait().unwrap().success());
    }
    assert_eq!(found(&site, "out"), [2, 2, 2]);
    // One rank is done before the other starts.
    for rank in [1, 0] {
        assert!(start("second", rank, 2, 3).wait().unwrap().success());
    }
    assert_eq!(found(&site, "out"), [3, 3]);
    assert_eq!(
        column(&site.manifest("out")["processes"], "folder"),
        json!(["run.rank0_capture", "run_capture"])
    );
    let [aside] = &site.names("out", EARLIER)[..] else { panic!("{:?}", site.names("out", "")) };
    assert_eq!(found(&site, Path::new("out").join(aside)), [2, 2, 2]);
}

#[test]
fn a_retry_moves_only_its_own_attempt() {
    let site = Site::new();
    let manifest = run(&site, "--retry --kernel-iteration-range 99 -o run");
    let attempt = Path::new(manifest["earlier_attempts"][0].as_str().unwrap());
    assert!(attempt.join("run_capture/journal.jsonl").is_file());
    assert!(site.path("recording").is_dir() && site.path("run_results.db").is_file());
}

#[test]
fn a_process_that_outlives_the_application_keeps_its_folder() {
    let site = Site::new();
    let script =
        "REPLAY --launches 1000 --interval 100 >/dev/null 2>&1 & until ls out/*/*.att; do sleep 0.1; done";
    site.launcher(&format!("--att -d out -o run -- sh -c '{script}'")).succeeds();
    let manifest = site.manifest("out");
    let process = &manifest["processes"][0];
    std::process::Command::new("sh").arg("-c").arg(format!("kill {}", process["pid"])).succeeds();
    remark(&manifest, "unfinished_work");
    assert_eq!(process["folder"], format!("{}-{}", host_name(), process["pid"]));
}
