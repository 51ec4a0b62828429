//! The runs of the application that one command asks for, each with its root.

use std::path::PathBuf;

use att_capture::Options;
use att_capture::options::keys;
use att_model::Result;

use crate::probe::Capability;
use crate::root::{self, Membership, Root};

/// One job of the command line or the input file, ready to run.
pub struct Pass {
    pub options: Options,
    /// Its root.
    pub path: PathBuf,
    /// What `probe` found, if it was asked.
    pub capability: Option<Capability>,
    /// Set if the launchers of other ranks have the same path.
    shared: Option<Membership>,
}

impl Pass {
    /// Gives a job its root, and refuses one that is in use. `number` is set if it is one of several jobs.
    pub fn new(options: Options, number: Option<usize>, process: &keys::Process) -> Result<Self> {
        let pattern = options.output.as_ref().map(|pattern| pattern.as_os_str());
        // With a key such as %rank% in the path, each rank has a root to itself.
        let has_own_root = pattern.is_some_and(|pattern| process.is_singled_out_by(pattern));
        let shared = if has_own_root { None } else { Membership::detect(&options) };
        let base = match pattern {
            Some(pattern) => PathBuf::from(process.expand(pattern)),
            None => root::default_path(process, shared.as_ref()),
        };
        let path = match number {
            Some(number) => base.join(format!("pass_{number}")),
            None => base.clone(),
        };
        if pattern.is_some() {
            // In a job, other ranks may have made the folders of the passes already.
            root::check(if shared.is_some() { &path } else { &base }, shared.as_ref())?;
        }
        Ok(Self { options, path, capability: None, shared })
    }

    /// Claims the root. Where the path was not the user's choice, another will do if it is taken.
    pub fn take_root(&self) -> Result<Root> {
        match self.options.output {
            Some(_) => Root::take(&self.path, self.shared.clone()),
            None => Root::take_new(&self.path, self.shared.clone()),
        }
    }
}
