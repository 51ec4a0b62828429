//! Captures in rocprofv3's layout, whose folder is the user's and may hold anything.
//!
//! The tool writes into process folders, as ever, and all work is done in those. Only then do the files get
//! rocprofv3's names. Each step is a rename, so wherever a kill falls nothing is lost, and the marks let the
//! next run tell what is left.

mod aside;
mod earlier;
mod mark;
mod placing;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use att_capture::layout::prefix::Prefix;
use att_model::{InUse, IoContext, Result, create_in_use};
use tempfile::NamedTempFile;

use self::aside::Aside;
pub use self::mark::Mark;
pub use self::placing::Placed;
use crate::processes::TracedProcess;

/// One launcher's use of an output folder.
pub struct Visit {
    folder: PathBuf,
    /// Where this launcher expects its files. A process has the last word on keys such as `%pid%`.
    expected: Prefix,
    mark: Mark,
    aside: Aside,
}

/// Tells later launchers that the application runs, or that this launcher was killed.
pub struct Running {
    file: NamedTempFile,
    _lock: InUse,
    /// By the clock of the folder's file system.
    since: SystemTime,
}

impl Running {
    /// Leaves the process folders where they are, for a later run to set aside.
    pub fn abandon(self) {
        let _ = self.file.keep();
    }
}

impl Visit {
    /// `folder` has its links resolved, and `path_prefix` is `-o` as the launcher expands it.
    pub fn new(folder: &Path, path_prefix: &str, mark: &Mark) -> Self {
        let expected = Prefix::new(folder, path_prefix);
        let mark = Mark { prefix: path_prefix.to_owned(), ..mark.clone() };
        Self { folder: folder.to_owned(), expected, mark, aside: Aside::new(folder) }
    }

    /// Moves aside what an earlier run left under this one's names.
    pub fn clear(&mut self) -> Result<()> {
        let _turn = self.wait_for_turn();
        earlier::take_all(&self.folder, &self.expected, &self.mark, &mut self.aside)
    }

    /// Marks the folder as in use by the processes with that run id.
    pub fn begin(&mut self, run_id: &str) -> Result<Running> {
        run_id.clone_into(&mut self.mark.run_id);
        let create = || tempfile::Builder::new().prefix(mark::RUNNING_PREFIX).tempfile_in(&self.folder);
        let (mut file, _lock) = create_in_use(create).at("write in", &self.folder)?;
        file.write_all(self.mark.json().as_bytes()).at("write in", &self.folder)?;
        let since = file.as_file().metadata().and_then(|facts| facts.modified()).at("read", file.path())?;
        Ok(Running { file, _lock, since })
    }

    /// Gives a process's files their names and places.
    pub fn place(&mut self, process: &TracedProcess, running: &Running) -> Result<Placed> {
        let _turn = self.wait_for_turn();
        let header = &process.journal.header;
        let output = match &header.destination {
            Some(own) => fs::create_dir_all(own).and_then(|()| fs::canonicalize(own)).at("create", own)?,
            None => self.folder.clone(),
        };
        let path_prefix = header.path_prefix.as_ref().unwrap_or(&header.prefix);
        let wanted = Prefix::new(&output, path_prefix);
        let mark = Mark { prefix: path_prefix.clone(), ..self.mark.clone() };
        placing::place(process, output, &wanted, &mark, running.since, &mut self.aside)
    }

    /// Moves a file out of the way, if it is there.
    pub fn set_aside(&mut self, path: &Path) -> Result<()> {
        self.aside.take(path)
    }

    /// Moves aside what was placed a moment ago, to make room for another attempt.
    pub fn take_back(&mut self, placed: &[Placed]) -> Result<()> {
        placed.iter().try_for_each(|it| earlier::take_results(&it.prefix, &it.output, &mut self.aside))
    }

    /// The folders that got results since the last call. Later ones go to new folders.
    pub fn moved_to(&mut self) -> Vec<PathBuf> {
        std::mem::replace(&mut self.aside, Aside::new(&self.folder)).into_folders()
    }

    /// Keeps this machine's other launchers out for a moment. Where there are no locks, the renames decide.
    fn wait_for_turn(&self) -> Option<File> {
        File::open(&self.folder).ok().filter(|folder| folder.lock().is_ok())
    }
}
