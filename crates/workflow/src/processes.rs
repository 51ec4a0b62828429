//! The processes that a run left in its root.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use att_capture::Options;
use att_capture::journal::Journal;
use att_capture::layout::process_folders;
use att_capture::options::NameForm;
use att_model::{Error, Kernel, Launch, Result, names};

use crate::results::Results;

/// A process that loaded the tool.
#[derive(Debug, Clone, Default)]
pub struct TracedProcess {
    /// Its folder in the root.
    pub folder: PathBuf,
    /// What it recorded.
    pub journal: Journal,
    /// What was made of that, once it has been.
    pub results: Results,
}

impl TracedProcess {
    /// The kernels that it launched.
    pub fn launched_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.journal.process.launched_kernels()
    }

    /// How many launches it made, if the tool watched them.
    pub fn launch_count(&self) -> Option<u64> {
        let is_unknown = self.journal.settings.as_ref().is_some_and(|settings| settings.ignores_launches);
        (!is_unknown).then(|| self.launched_kernels().map(|kernel| kernel.launches).sum())
    }

    /// Its launches by kernel id, each in order.
    pub fn launches_by_kernel(&self) -> HashMap<u64, Vec<&Launch>> {
        let mut by_kernel: HashMap<u64, Vec<&Launch>> = HashMap::new();
        for launch in &self.journal.process.launches {
            by_kernel.entry(launch.shape.kernel_id).or_default().push(launch);
        }
        by_kernel
    }

    /// Whether it has outlived the application that started it, on this machine.
    pub fn is_still_running(&self) -> bool {
        // A pid may be another's by now, or another namespace's. Only the process itself has its journal open.
        let journal = self.folder.join(att_capture::layout::JOURNAL);
        let open_files = std::fs::read_dir(format!("/proc/{}/fd", self.journal.header.pid));
        let is_journal =
            |entry: std::fs::DirEntry| entry.path().read_link().is_ok_and(|file| file == journal);
        !self.journal.finalised && open_files.into_iter().flatten().flatten().any(is_journal)
    }

    /// Whether a service other than thread trace has written a record.
    pub fn has_records(&self) -> bool {
        let file = self.folder.join(att_capture::layout::RECORDS).metadata();
        file.is_ok_and(|file| file.len() > att_capture::records::HEADER.len() as u64)
    }

    /// Whether any trace of it reached the disk.
    pub fn has_traces(&self) -> bool {
        let is_trace = |entry: std::fs::DirEntry| {
            att_capture::layout::TraceFile::parse(&entry.file_name().to_string_lossy()).is_some()
        };
        std::fs::read_dir(&self.folder).into_iter().flatten().flatten().any(is_trace)
    }
}

/// The processes in `root` of the run with that id, or of any run; and why a journal was unreadable.
pub fn read(root: &Path, run_id: Option<&str>) -> Result<(Vec<TracedProcess>, Vec<Error>)> {
    let (mut processes, mut unreadable) = (Vec::new(), Vec::new());
    for folder in process_folders(root)? {
        let is_own = |id| {
            Journal::read_without_launches(&folder)
                .is_ok_and(|journal| journal.header.run_id.as_deref() == Some(id))
        };
        if run_id.is_none_or(is_own) {
            match Journal::read(&folder) {
                Ok(journal) => processes.push(TracedProcess { folder, journal, results: Results::default() }),
                Err(cause) => unreadable.push(cause),
            }
        }
    }
    processes.sort_by_key(|process| (process.journal.process.rank, process.journal.process.start_ns));
    Ok((processes, unreadable))
}

/// A kernel's name as a regex sees it in that form.
pub fn name_in(form: NameForm, kernel: &Kernel) -> String {
    match form {
        NameForm::Demangled => kernel.name(),
        NameForm::Mangled => kernel.symbol.clone(),
        NameForm::Truncated => names::truncate(&kernel.name()).to_owned(),
    }
}

/// A short regex that matches `kernel` and as few `others` as can be, in the form that `options` choose.
pub fn regex_for(options: &Options, kernel: &Kernel, others: &[&Kernel]) -> String {
    let form = options.name_form();
    let (name, bare) = (name_in(form, kernel), name_in(NameForm::Truncated, kernel));
    let rivals: Vec<String> =
        others.iter().map(|other| name_in(form, other)).filter(|other| *other != name).collect();
    if name.contains(&bare) && !rivals.iter().any(|rival| rival.contains(&bare)) {
        return regex::escape(&bare);
    }
    format!("^{}$", regex::escape(&name))
}

/// A name cut to a length that fits in a line.
pub fn shortened(name: &str) -> String {
    att_model::shortened(name, 103)
}
