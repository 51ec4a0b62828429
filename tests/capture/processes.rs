use std::process::Command;

use serde_json::{Value, json};

use crate::capture::site::{Site, column, remark, says};
use crate::support::{BINARY, Run};

const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe -n 4";

fn has_open_mpi() -> bool {
    let found = Command::new("mpirun")
        .arg("--version")
        .output()
        .is_ok_and(|answer| String::from_utf8_lossy(&answer.stdout).contains("Open MPI"));
    if !found {
        att_testkit::skip_unless_required("Open MPI is not installed");
    }
    found
}

/// `mpirun` with one launcher for each rank.
fn under_mpirun(site: &Site, words: &str) -> Command {
    let launcher = site.launcher(words);
    let mut command = Command::new("mpirun");
    command.args(MPIRUN.split(' ').skip(1)).arg(BINARY).args(launcher.get_args()).current_dir(site.path(""));
    for (name, value) in launcher.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command
}

/// A launcher as `srun` would start it.
fn in_slurm(site: &Site, job: &str, rank: u32, words: &str) -> Command {
    let mut command = site.launcher(words);
    command.env("SLURM_JOB_ID", job).env("SLURM_PROCID", rank.to_string()).env("SLURM_NTASKS", "3");
    command
}

/// Asserts that each of `count` processes has its bundle and its database in its own folder, and returns their ranks.
#[track_caller]
fn side_by_side(site: &Site, root: &str, count: usize) -> Value {
    let manifest = site.manifest(root);
    assert_eq!(manifest["dispatches"].as_array().unwrap().len(), count);
    assert!(site.names(root, "ui_output").is_empty());
    let validation = att_input::validate(&site.path(root)).unwrap();
    assert!(validation.valid, "{validation:?}");
    assert_eq!([validation.ui_directories.len(), validation.results_databases.len()], [count; 2]);
    column(&manifest["processes"], "rank")
}

#[test]
fn children_and_forks_that_share_every_id_do_not_clash() {
    let site = Site::new();
    site.capture("", "--children 1", 0);
    side_by_side(&site, "out", 2);
    site.capture("", "--forks 1 --fork-when initialized", 0);
    side_by_side(&site, "out", 2);
}

#[test]
fn the_results_lie_at_the_top_if_only_one_of_the_processes_traced() {
    let site = Site::new();
    site.launcher("--dispatch 3 --output out -- sh -c 'REPLAY --launches 2; REPLAY'").succeeds();
    let manifest = site.manifest("out");
    assert_eq!(column(&manifest["processes"], "launches"), json!([2, 8]));
    assert_eq!(site.names("out", "ui_output"), [manifest["ui_directory"].as_str().unwrap()]);
    assert!(site.path(format!("out/{}_results.db", manifest["processes"][1]["pid"])).is_file());
}

#[test]
fn ranks_choose_among_torchrun_workers() {
    let site = Site::new();
    let workers = "sh -c 'export TORCHELASTIC_RUN_ID=none WORLD_SIZE=3; for rank in 0 1 2; do RANK=$rank REPLAY & done; wait'";
    site.launcher(&format!("--ranks 0,2 --output out -- {workers}")).succeeds();
    assert_eq!(side_by_side(&site, "out", 2), json!([0, 2]));
    says(&site.launcher(&format!("--ranks 5 -- {workers}")).exits(1).stderr, &["of rank 5", "--ranks"]);
}

#[test]
fn four_mpi_ranks_share_a_root_with_the_launcher_above_or_below_mpirun() {
    if !has_open_mpi() {
        return;
    }
    let site = Site::new();
    site.launcher(&format!("--output above -- {MPIRUN} REPLAY")).succeeds();
    under_mpirun(&site, "--output below -- REPLAY").succeeds();
    for root in ["above", "below"] {
        assert_eq!(side_by_side(&site, root, 4), json!([0, 1, 2, 3]));
    }
    says(&under_mpirun(&site, "--output below -- REPLAY").exits(1).stderr, &["is not empty"]);

    site.launcher(&format!("--ranks 2 --output one -- {MPIRUN} REPLAY")).succeeds();
    under_mpirun(&site, "--ranks 2 -- REPLAY").succeeds();
    let [default] = &site.names("", "att-att-launch-job-")[..] else {
        panic!("the ranks chose different roots")
    };
    for root in ["one", default] {
        assert_eq!(column(&site.manifest(root)["dispatches"], "rank"), json!([2]));
        assert_eq!(site.names(root, "ui_output").len(), 1);
    }
}

#[test]
fn only_the_same_slurm_job_joins_and_not_every_rank_need_trace() {
    let site = Site::new();
    in_slurm(&site, "41", 2, "--output out -- REPLAY").succeeds();
    for (job, rank) in [("42", 0), ("41", 2)] {
        says(&in_slurm(&site, job, rank, "--output out -- REPLAY").exits(1).stderr, &["is not empty"]);
    }
    site.launcher("--output out -- REPLAY").exits(1);
    in_slurm(&site, "41", 0, "--output out -- true").succeeds();
    assert_eq!(side_by_side(&site, "out", 1), json!([2]));
    remark(&site.manifest("out"), "tool_not_loaded");

    in_slurm(&site, "41", 1, "--output own/%rank% -- REPLAY").succeeds();
    assert_eq!(site.names("own/1", "ui_output").len(), 1);

    says(
        &in_slurm(&site, "43", 0, "--retry --dispatch 9 -- REPLAY").exits(1).stderr,
        &["--retry cannot", "ran 8 times"],
    );
    says(&in_slurm(&site, "43", 0, "--ranks 3 -- REPLAY").exits(2).stderr, &["only 3 ranks"]);
}
