//! Which launches are measured, in applications of several kinds.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use super::{profile, write_application};
use crate::capture::site::{Site, column};
use crate::support::{BINARY, Run, isolate};

#[test]
fn the_filters_choose_among_the_launches_of_a_whole_timing() {
    let (site, application) = (Site::new(), "REPLAY --kernel other --runtime-kernels --slow-launch 5");
    let (result, _) = profile(&site, "--passes 2", application, 0);
    assert_eq!(column(&result["chosen_launches"], "kernel"), json!(["other", "synthetic_gemm"]));
    assert_eq!(column(&result["dispatches"], "launch"), json!([6, 6]));

    let (result, _) = profile(&site, "--passes 2 --top 1 --kernel-regex gemm --launch 2", application, 0);
    assert_eq!(column(&result["dispatches"], "launch"), json!([2]));
    assert_eq!(column(&result["kernels"], "name"), json!(["other", "synthetic_gemm"]));
    assert_eq!(column(&result["kernels"], "launches"), json!([8, 8]));
}

#[test]
fn of_ranks_and_gpus_that_do_the_same_work_one_is_measured() {
    let site = Site::new();
    let rank = |rank| format!("RANK={rank} WORLD_SIZE=2 REPLAY --gpus 2 --launches {}", 4 + 2 * rank);
    let (result, _) = profile(&site, "--passes 2", &format!("sh -c '{} && {}'", rank(0), rank(1)), 0);
    assert_eq!(column(&result["dispatches"], "rank"), json!([1]));
    assert_eq!(result["kernels"][0]["launches"], 20);
}

#[test]
fn only_the_autotuners_winner_is_traced_although_its_rivals_have_its_name_and_grid() {
    let site = Site::new();
    let mut table = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Start_Timestamp,End_Timestamp,\
                     VGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n"
        .to_owned();
    let bursts = [(1, 40, 900), (2, 40, 100), (3, 40, 500), (2, 4, 100)];
    let launches = bursts.into_iter().flat_map(|(id, count, time)| std::iter::repeat_n((id, time), count));
    for (dispatch, (id, time)) in (1..).zip(launches) {
        let (start, registers) = (dispatch * 1000, 32 * id);
        table += &format!(
            "KERNEL_DISPATCH,1,1,{dispatch},{id},matmul,{start},{},{registers},64,1,1,4096,1,1\n",
            start + time
        );
    }
    site.write("1_kernel_trace.csv", &table);
    site.write("1_agent_info.csv", "Node_Id,Logical_Node_Id,Agent_Type,Name\n1,1,GPU,gfx942\n");
    let (result, _) = profile(&site, "", "$ATT_LAUNCH replay 1_kernel_trace.csv", 0);
    let chosen = &result["chosen_launches"][0];
    assert_eq!((&chosen["launch"], &chosen["spare_launch"]), (&json!(43), &json!(23)));
    // The table has no waves to play, so that pass is set aside.
    assert_eq!(column(&site.manifest("out/.pass_2")["dispatches"], "dispatch_id"), json!([63, 123]));
}

#[test]
fn each_run_reads_the_same_input_from_a_pipe_or_a_file() {
    let site = Site::new();
    write_application(&site, "cat >input.$run");
    let inputs = || [1, 2].map(|run| fs::read_to_string(site.path(format!("input.{run}"))).unwrap());
    let text = "0123456789\n".repeat(20_000);

    let mut launcher = site.launcher("profile --passes 2 --output piped -- sh app");
    let mut child =
        launcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(inputs() == [&*text, &*text]);

    site.write("runs", "");
    site.write("file", "a file\n");
    let file = File::open(site.path("file")).unwrap();
    site.launcher("profile --passes 2 --output redirected -- sh app").stdin(file).succeeds();
    assert_eq!(inputs(), ["a file\n", "a file\n"]);

    // What the application does not read is left for the next command.
    let script = format!(
        "echo rest | ('{BINARY}' profile --passes 1 --output unread -- '{BINARY}' replay recording >&2; cat)"
    );
    assert_eq!(
        isolate(Command::new("sh").args(["-c", &script])).current_dir(site.path("")).succeeds().stdout,
        "rest\n"
    );
}
