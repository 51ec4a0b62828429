//! `att-launch export`, judged by readers that share no code with it.

mod command;
mod database;
mod fixture;
mod optiq;
mod perfetto;
mod readers;
mod records;
mod tables;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Finished, Run, att_launch};
use att_testkit::{TempDir, scratch};

/// `att-launch export` with these flags, which hold no blanks.
fn command(input: &Path, output: &Path, flags: &str) -> Command {
    let mut command = att_launch(["export"]);
    command.arg(input).arg("--output").arg(output).args(flags.split_whitespace());
    command
}

/// A finished export.
struct Export {
    path: PathBuf,
    run: Finished,
    _folder: TempDir,
}

#[track_caller]
fn export(input: &Path, flags: &str) -> Export {
    let folder = scratch();
    let path = folder.path().join("export");
    Export { run: command(input, &path, flags).succeeds(), path, _folder: folder }
}

/// The sums of Hitcount, Latency, Stall and Idle over the stats CSVs in a folder.
fn stats_totals(folder: &Path) -> [i64; 4] {
    tables::stats_rows(folder).into_values().fold([0; 4], tables::add)
}
