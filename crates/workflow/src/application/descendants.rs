//! The application and the processes that it started, and no others.

use std::collections::{BTreeSet, HashMap};
use std::ffi::c_int;
use std::fs;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

/// A process. Its start time tells it from a later one with the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    started: u64,
    pid: u32,
}

/// A process and its descendants. One that has been seen stays a member when its parent dies.
#[derive(Debug)]
pub struct Family(BTreeSet<Member>);

impl Family {
    pub fn of(pid: u32) -> Self {
        Self(running(pid).map(|(member, _)| member).into_iter().collect())
    }

    /// Signals every member, the oldest first: a script that saw its child die would start its next command.
    pub fn send(&mut self, signal: c_int) {
        self.refresh();
        self.0.iter().for_each(|member| send(member.pid, signal));
    }

    /// Waits for the members to end, and kills those that are left at the deadline.
    pub fn end_by(&mut self, deadline: Instant) {
        while Instant::now() < deadline && self.0.iter().any(Member::is_running) {
            std::thread::sleep(Duration::from_millis(20));
        }
        self.send(libc::SIGKILL);
    }

    fn refresh(&mut self) {
        let mut children: HashMap<u32, Vec<Member>> = HashMap::new();
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        for (member, parent) in entries.filter_map(|entry| running(entry.file_name().to_str()?.parse().ok()?))
        {
            children.entry(parent).or_default().push(member);
        }
        let mut unvisited: Vec<Member> =
            std::mem::take(&mut self.0).into_iter().filter(Member::is_running).collect();
        while let Some(member) = unvisited.pop() {
            unvisited.extend(children.remove(&member.pid).unwrap_or_default());
            self.0.insert(member);
        }
    }
}

impl Member {
    fn is_running(&self) -> bool {
        running(self.pid).is_some_and(|(now, _)| now == *self)
    }
}

/// The process and its parent's id, unless it has ended.
fn running(pid: u32) -> Option<(Member, u32)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // The name, in parentheses, may hold anything.
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let member = Member { started: fields.get(19)?.parse().ok()?, pid };
    (fields[0] != "Z").then_some((member, fields[1].parse().ok()?))
}

/// Signals one process, which may have ended since.
pub fn send(pid: u32, signal: c_int) {
    if let Some((pid, signal)) = Pid::from_raw(pid as i32).zip(Signal::from_named_raw(signal)) {
        let _ = rustix::process::kill_process(pid, signal);
    }
}
