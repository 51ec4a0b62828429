//! Where one run of the application puts its files, in either layout.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use att_capture::Options;
use att_export::Format;
use att_model::{Code, Error, Result, printable};

use crate::console::Console;
use crate::in_place::{Placed, Running, Visit};
use crate::manifest::Manifest;
use crate::processes::TracedProcess;
use crate::root::Root;

pub struct Site {
    pub root: Root,
    /// Set in rocprofv3's layout.
    pub visit: Option<Visit>,
    /// The formats of the results, unless the options name some.
    pub usual_formats: &'static [Format],
    running: Option<Running>,
    placed: Vec<Placed>,
}

/// What placing did.
#[derive(Default)]
pub struct Placement {
    /// New paths by the old.
    moves: HashMap<PathBuf, PathBuf>,
    pub warnings: Vec<Error>,
    /// Why the files of some processes are still in their folders.
    pub failure: Option<Error>,
}

impl Placement {
    /// Brings the path of an entry of a process's folder up to date.
    pub fn follow(&self, path: &mut PathBuf) {
        if let Some(new) = self.moves.get(path) {
            path.clone_from(new);
        }
    }
}

impl Site {
    pub fn new(root: Root, visit: Option<Visit>) -> Self {
        Self { root, visit, usual_formats: &[Format::Rocpd], running: None, placed: Vec::new() }
    }

    /// Shows other launchers that the application is about to run.
    pub fn begin(&mut self, options: &Options, manifest: &Manifest) -> Result<()> {
        if let Some((visit, run_id)) = self.visit.as_mut().zip(options.run_id.as_ref()) {
            self.running = Some(visit.begin(run_id)?);
        }
        if self.root.announces_itself() { manifest.write(&self.root) } else { Ok(()) }
    }

    /// Takes that back, after the application could not be started.
    pub fn release(&mut self) {
        self.running = None;
        self.root.release();
    }

    /// In rocprofv3's layout, moves the processes' files to their places.
    pub fn place(&mut self, processes: &mut [TracedProcess]) -> Placement {
        let mut placement = Placement::default();
        let Some((visit, running)) = self.visit.as_mut().zip(self.running.as_ref()) else { return placement };
        // Of processes with one prefix, a helper that did nothing must not be the one that keeps it.
        let (busy, mut in_order): (Vec<_>, Vec<_>) =
            processes.iter_mut().partition(|it| it.is_still_running());
        placement.warnings.extend(busy.iter().map(|process| still_running(process)));
        in_order.sort_by_cached_key(|it| {
            (!it.has_traces(), it.launched_kernels().next().is_none(), !it.has_records())
        });
        for process in in_order {
            match visit.place(process, running) {
                Ok(mut placed) => {
                    process.folder = placed.prefix.own_folder();
                    placement.moves.extend(placed.moves.drain());
                    process.results.files.iter_mut().for_each(|file| placement.follow(file));
                    placement.warnings.extend(placed.warning.take());
                    self.placed.push(placed);
                }
                Err(cause) => drop(placement.failure.get_or_insert(cause)),
            }
        }
        if placement.failure.is_none() && busy.is_empty() {
            self.running = None;
            self.follow_processes();
        }
        placement
    }

    /// With `%pid%` in `-d`, no process has the launcher's folder. The manifest then goes with the first.
    fn follow_processes(&mut self) {
        let is_used = self.root.shared.is_some() || self.placed.iter().any(|it| it.output == self.root.path);
        if let Some(first) = self.placed.first().filter(|_| !is_used) {
            self.root.move_to(first.output.clone());
        }
    }

    /// Writes the finished run's manifest, after adding where earlier results went.
    pub fn close(&mut self, manifest: &mut Manifest, console: &dyn Console) -> Result<()> {
        if let Some(unplaced) = self.running.take() {
            unplaced.abandon();
        }
        if let Some(visit) = &mut self.visit {
            // Another run may have ended here meanwhile.
            if !self.root.announces_itself() {
                visit.set_aside(&self.root.manifest_path())?;
            }
            manifest.earlier_results.extend(announce_moves(visit, console));
        }
        manifest.write(&self.root)
    }

    /// Makes room for another attempt, and returns the folder that this one went to.
    pub fn set_aside(&mut self) -> Result<PathBuf> {
        let Some(visit) = &mut self.visit else { return self.root.set_aside() };
        visit.take_back(&self.placed)?;
        visit.set_aside(&self.root.manifest_path())?;
        Ok(visit.moved_to().pop().unwrap_or_else(|| self.root.path.clone()))
    }

    /// A path as the manifest gives it.
    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root.path).unwrap_or(path).to_string_lossy().into_owned()
    }
}

/// Moving its folder would cost it the traces that are yet to come.
fn still_running(process: &TracedProcess) -> Error {
    let (pid, folder) = (process.journal.header.pid, process.folder.display());
    Code::UnfinishedWork
        .error(format!("process {pid} outlives the application, so its files stay in {folder}"))
        .hint("let the application wait for it; att-launch report reads them where they are")
}

/// Tells the user where earlier results went, and returns those folders.
pub fn announce_moves(visit: &mut Visit, console: &dyn Console) -> Vec<String> {
    let folders: Vec<_> = visit.moved_to().iter().map(|folder| folder.display().to_string()).collect();
    for folder in &folders {
        console.note(&printable(&format!("att-launch: earlier results were moved to {folder}")));
    }
    folders
}
