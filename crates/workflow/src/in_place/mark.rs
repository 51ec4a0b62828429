//! What a launcher writes down, so that another can tell whether its files are those of an earlier run.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use att_capture::layout::{host_name, prefix::Prefix};
use att_model::{IoContext, Result};
use serde::{Deserialize, Serialize};

use crate::root::Membership;

/// Starts the name of the mark that lies in the output folder while the application runs.
pub(super) const RUNNING_PREFIX: &str = ".att-launch-running-";

/// The mark's name in a process's folder.
const FILE: &str = ".att-launch-mark";

/// Who made some files.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    /// No two launchers have the same.
    pub launcher: String,
    /// What the ranks that started together share.
    pub job: Option<String>,
    /// The launcher's place among them.
    pub rank: Option<u32>,
    /// A hash, which is the same when a command is run again.
    pub(super) command: u64,
    /// The tag in the journals of its processes.
    pub(super) run_id: String,
    /// The prefix that was asked for. A process whose sibling had it already got another.
    pub(super) prefix: String,
}

impl Mark {
    /// This launcher's. `command` is whatever makes two commands the same.
    pub fn new(command: impl Hash, member: Option<&Membership>) -> Self {
        let mut hasher = DefaultHasher::new();
        command.hash(&mut hasher);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        // One Slurm job may start its ranks several times.
        let step = std::env::var("SLURM_STEP_ID").unwrap_or_default();
        Self {
            launcher: format!("{}-{}-{now:x}", host_name(), std::process::id()),
            job: member.map(|member| format!("{}.{step}/{}", member.job, member.rank.size)),
            rank: member.map(|member| member.rank.rank),
            command: hasher.finish(),
            ..Self::default()
        }
    }

    /// Whether both belong to one run: as processes or passes of one launcher, or as ranks of one job.
    pub(super) fn is_sibling_of(&self, other: &Self) -> bool {
        self.launcher == other.launcher
            || self.job.is_some() && self.job == other.job && self.rank != other.rank
    }

    /// Whether this run takes the place of the other: by its prefix, or as the same command, whose names
    /// differ only by what the system deals out, such as the process id.
    pub(super) fn replaces(&self, other: &Self) -> bool {
        !self.is_sibling_of(other) && (self.prefix == other.prefix || self.command == other.command)
    }

    pub(super) fn json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// The mark in a file, if it holds one.
    pub(super) fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// The mark of whoever has that prefix.
    pub(super) fn of(prefix: &Prefix) -> Option<Self> {
        Self::read(&prefix.own_folder().join(FILE))
    }

    pub(super) fn write_in(&self, process_folder: &Path) -> Result<()> {
        std::fs::write(process_folder.join(FILE), self.json()).at("write in", process_folder)
    }
}
