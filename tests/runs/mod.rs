//! `report`, `diff`, `validate` and `package` on what the services beside thread trace record.

mod application;
mod comparing;
mod finding;
mod formats;
mod idle;
mod own;
mod recordings;
mod saved;
mod verdict;

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Command;

use att_input::Input;
use att_model::service::ServiceRecord;
use serde_json::Value;

use crate::support::{Run, att_launch};

/// A time as a machine that has been up for weeks gives it.
const EPOCH: u64 = 1_550_151_853_000_000;

/// `att-launch COMMAND PATH FLAGS`, the flags being split at blanks.
fn on(command: &str, path: &Path, flags: &str) -> Command {
    let mut launch = att_launch([command]);
    launch.arg(path).args(flags.split_whitespace());
    launch
}

/// `run` of the report's JSON.
#[track_caller]
fn run_of(path: &Path, flags: &str) -> Value {
    on("report", path, flags).arg("--json").succeeds().json()["run"].take()
}

/// The sum of a list's values at a JSON pointer.
fn sum(list: &Value, pointer: &str) -> f64 {
    list.as_array().unwrap().iter().filter_map(|row| row.pointer(pointer)?.as_f64()).sum()
}

/// A list's length, and the sums of its `count` and its `total_ns`.
fn totals(list: &Value, count: &str) -> [u64; 3] {
    [
        list.as_array().unwrap().len() as u64,
        sum(list, &format!("/{count}")) as u64,
        sum(list, "/total_ns") as u64,
    ]
}

/// The row of a list with that name.
#[track_caller]
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {list}"))
}

fn each_record(path: &Path, mut take: impl FnMut(&ServiceRecord<'_>)) {
    for source in Input::open(path, &Default::default()).unwrap().run().unwrap().records {
        let mut visit = |record: &ServiceRecord<'_>| {
            take(record);
            ControlFlow::Continue(())
        };
        source.stream(&mut visit).unwrap();
    }
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// A synthetic kernel trace. Each launch is a name, a start after [`EPOCH`], and a duration.
fn kernel_trace(launches: &[(&str, u64, u64)]) -> String {
    let mut text = String::from(
        "\"Kind\",\"Agent_Id\",\"Queue_Id\",\"Thread_Id\",\"Dispatch_Id\",\"Kernel_Id\",\"Kernel_Name\",\
         \"Correlation_Id\",\"Start_Timestamp\",\"End_Timestamp\",\"Grid_Size_X\"\n",
    );
    for ((name, start, duration), id) in launches.iter().zip(1..) {
        let (start, end, kernel) = (EPOCH + start, EPOCH + start + duration, name.len());
        text += &format!(
            "\"KERNEL_DISPATCH\",\"Agent 2\",1,77,{id},{kernel},\"{name}\",{id},{start},{end},4096\n"
        );
    }
    text
}

/// A synthetic table of one counter of one kernel, with a launch of 9 us for each value.
fn counter_table(kernel: &str, counter: &str, start: u64, values: &[&str]) -> String {
    let mut text = String::from(
        "Dispatch_Id,Agent_Id,Kernel_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n",
    );
    for (value, id) in values.iter().zip(1..) {
        let start = EPOCH + start + id * 10_000;
        text += &format!(
            "{id},\"Agent 2\",{},{kernel},{counter},{value},{start},{}\n",
            kernel.len(),
            start + 9000
        );
    }
    text
}
