//! The process folder: raw files that appear whole or not at all, the journal, the records, and problems.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};

use att_capture::journal::Entry;
use att_capture::layout::{JOURNAL, RECORDS};
use att_model::{Code, Error, PARTIAL_PREFIX, Result, lock};
use rustix::fs::{AtFlags, CWD, linkat};
use rustix::process::{Resource, getrlimit};

use crate::host;

/// The codes of problems that come again with each file, and are told once.
const RECURRING: [Code; 4] = [Code::DiskFull, Code::PermissionDenied, Code::OutputRemoved, Code::Io];
const MAX_PROBLEMS: usize = 100;
/// Descriptors are the application's too.
const MAX_SPARES: usize = 8;

pub(crate) struct Store {
    pub folder: PathBuf,
    /// Appending shares the lock; only a journal that must be opened again takes it alone.
    journal: RwLock<HeldFile>,
    /// No thread of the application's writes there, but to flush.
    records: Mutex<RecordsFile>,
    /// Empty, unnamed files for the traces on their way.
    spares: Mutex<Vec<HeldFile>>,
    /// The last append failed, perhaps in the middle of a line.
    torn: AtomicBool,
    told: Mutex<HashSet<String>>,
    /// A launcher will read the journal and report its problems.
    quiet: bool,
}

enum RecordsFile {
    /// It is made for the first record.
    Absent,
    Open(HeldFile),
    /// A write failed, perhaps within a record, and nothing after that could be read.
    Torn,
}

/// Where a raw file goes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Destination {
    pub name: String,
    pub path: PathBuf,
}

/// A file that stays open while the application runs, which may close any descriptor.
struct HeldFile {
    file: File,
    identity: (u64, u64),
}

impl HeldFile {
    fn new(file: &File) -> io::Result<Self> {
        // A copy never takes the number of a standard stream that the application has closed.
        let (file, facts) = (file.try_clone()?, file.metadata()?);
        Ok(Self { file, identity: (facts.dev(), facts.ino()) })
    }

    fn for_appending(path: &Path, new: bool) -> io::Result<Self> {
        Self::new(&File::options().append(true).create_new(new).open(path)?)
    }

    /// `None` if the application has closed the descriptor: the number may be its own by now.
    fn facts(&self) -> Option<fs::Metadata> {
        self.file.metadata().ok().filter(|facts| (facts.dev(), facts.ino()) == self.identity)
    }

    /// Lets go of a descriptor that is no longer ours to close.
    fn disown(self) {
        let _ = self.file.into_raw_fd();
    }
}

impl Store {
    /// Starts the journal in a new process folder.
    pub fn create(folder: PathBuf, quiet: bool) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let journal =
            HeldFile::for_appending(&path, true).map_err(|cause| Error::io("create", &path, &cause))?;
        Ok(Self {
            folder,
            journal: journal.into(),
            records: RecordsFile::Absent.into(),
            spares: Mutex::default(),
            torn: false.into(),
            told: Mutex::default(),
            quiet,
        })
    }

    /// Appends entries to the journal in one write.
    pub fn record(&self, entries: &[Entry]) {
        if let Err(cause) = self.append(entries) {
            self.problem(self.failure(JOURNAL, &cause));
        }
    }

    fn append(&self, entries: &[Entry]) -> io::Result<()> {
        let mut text = if self.torn.load(Relaxed) { vec![b'\n'] } else { Vec::new() };
        entries.iter().for_each(|entry| entry.append_to(&mut text));
        let appended = self.append_text(&text);
        self.torn.store(appended.is_err(), Relaxed);
        appended
    }

    fn append_text(&self, text: &[u8]) -> io::Result<()> {
        let poisoned = || io::Error::other("a panic left the journal unusable");
        if let journal = self.journal.read().map_err(|_| poisoned())?
            && let Some(facts) = journal.facts()
        {
            check_file_size(facts.len() + text.len() as u64)?;
            return (&journal.file).write_all(text);
        }
        let reopened = HeldFile::for_appending(&self.folder.join(JOURNAL), false)?;
        std::mem::replace(&mut *self.journal.write().map_err(|_| poisoned())?, reopened).disown();
        self.append_text(text)
    }

    /// Appends whole records to their file, in one write.
    pub fn append_records(&self, bytes: &[u8]) {
        let mut records = lock(&self.records);
        let earlier = match std::mem::replace(&mut *records, RecordsFile::Torn) {
            RecordsFile::Absent => None,
            RecordsFile::Open(held) => Some(held),
            RecordsFile::Torn => return,
        };
        match self.append_to_records(earlier, bytes) {
            Ok(held) => *records = RecordsFile::Open(held),
            Err(cause) => self.problem(self.failure(RECORDS, &cause)),
        }
    }

    fn append_to_records(&self, earlier: Option<HeldFile>, bytes: &[u8]) -> io::Result<HeldFile> {
        let path = || self.folder.join(RECORDS);
        let Some(held) = earlier else {
            let created = HeldFile::for_appending(&path(), true)?;
            return self.append_to_records(Some(created), &[&att_capture::records::HEADER, bytes].concat());
        };
        let Some(facts) = held.facts() else {
            held.disown();
            return self.append_to_records(Some(HeldFile::for_appending(&path(), false)?), bytes);
        };
        check_file_size(facts.len() + bytes.len() as u64)?;
        (&held.file).write_all(bytes).map(|()| held)
    }

    pub fn destination(&self, name: String) -> Destination {
        Destination { path: self.folder.join(&name), name }
    }

    /// Saves a raw file. A failure becomes a problem, and gives `false`.
    pub fn save(&self, to: &Destination, bytes: &[u8]) -> bool {
        let saved = check_file_size(bytes.len() as u64)
            .and_then(|()| self.save_unnamed(&to.path, bytes).or_else(|_| self.save_renamed(to, bytes)));
        saved.inspect_err(|cause| self.problem(self.failure(&to.name, cause))).is_ok()
    }

    /// The quicker way, of which a kill leaves nothing behind. Network file systems lack it.
    fn save_unnamed(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.take_spare().map_or_else(|| self.unnamed_file(), Ok)?;
        file.write_all(bytes)?;
        // Before Linux 6.10 only a privileged process may link a descriptor itself.
        let by_path = |_| {
            linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)
        };
        Ok(linkat(&file, c"", CWD, path, AtFlags::EMPTY_PATH).or_else(by_path)?)
    }

    fn unnamed_file(&self) -> io::Result<File> {
        File::options().write(true).custom_flags(libc::O_TMPFILE).open(&self.folder)
    }

    /// Creates files ahead of a trace, which for a small one is half of what the GPU would wait for.
    pub fn prepare_files(&self, count: usize) {
        let room = MAX_SPARES.saturating_sub(lock(&self.spares).len());
        let made: Vec<_> =
            (0..count.min(room)).map_while(|_| HeldFile::new(&self.unnamed_file().ok()?).ok()).collect();
        lock(&self.spares).extend(made);
    }

    fn take_spare(&self) -> Option<File> {
        let spare = lock(&self.spares).pop()?;
        // A closed spare is freed, so its inode's number can be the application's as well.
        if spare.facts().is_some_and(|facts| facts.nlink() == 0 && facts.len() == 0) {
            return Some(spare.file);
        }
        spare.disown();
        None
    }

    fn save_renamed(&self, Destination { name, path }: &Destination, bytes: &[u8]) -> io::Result<()> {
        let partial = self.folder.join(format!("{PARTIAL_PREFIX}{name}"));
        let saved = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path));
        // Gives the space back, to the application and to the journal.
        saved.inspect_err(|_| _ = fs::remove_file(&partial))
    }

    fn failure(&self, name: &str, cause: &io::Error) -> Error {
        if cause.kind() != io::ErrorKind::NotFound {
            return Error::io("write", &self.folder.join(name), cause);
        }
        let message = format!("{} was removed while the application ran", self.folder.display());
        Code::OutputRemoved.error(message).hint("leave the capture root alone until the application ends")
    }

    /// Journals a problem, and says it aloud unless a launcher will.
    pub fn problem(&self, problem: Error) {
        let recurring = problem.is_any(&RECURRING);
        let mut told = lock(&self.told);
        if told.len() >= MAX_PROBLEMS
            || !told.insert(if recurring { &problem.code } else { &problem.message }.clone())
        {
            return;
        }
        drop(told);
        tracing::error!(code = problem.code, "{problem}");
        let journalled = self.append(&[Entry::Problem(problem.clone())]).is_ok();
        if !(self.quiet && journalled && self.folder.join(JOURNAL).exists()) {
            host::say(&problem);
        }
    }

    /// Says something aloud, unless a launcher will.
    pub fn note(&self, text: &str) {
        if !self.quiet {
            host::say(&text);
        }
    }
}

/// A write past `ulimit -f` would kill the application with SIGXFSZ.
fn check_file_size(bytes: u64) -> io::Result<()> {
    match getrlimit(Resource::Fsize).current {
        Some(limit) if bytes > limit => {
            Err(io::Error::other(format!("`ulimit -f` allows only {limit} bytes")))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use att_capture::journal::{Header, Journal, VERSION};

    use super::*;

    fn store(folder: &Path) -> Store {
        let store = Store::create(folder.to_owned(), true).unwrap();
        store.record(&[Entry::Process(Header { version: VERSION, ..Header::default() })]);
        store
    }

    #[test]
    fn a_failed_save_leaves_no_file_and_one_problem() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path());
        for name in ["a.att", "b.att"] {
            fs::create_dir(folder.path().join(name)).unwrap();
            assert!(!store.save(&store.destination(name.into()), b"trace"));
        }
        assert!(store.save(&store.destination("c.att".into()), b"trace"));
        store.save_renamed(&store.destination("d.att".into()), b"trace").unwrap();
        for name in ["c.att", "d.att"] {
            assert_eq!(fs::read(folder.path().join(name)).unwrap(), b"trace");
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 5);
        assert_eq!(Journal::read(folder.path()).unwrap().problems.len(), 1);
    }

    #[test]
    fn a_descriptor_that_the_application_took_over_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(folder.path());
        store.journal.write().unwrap().file = File::create(folder.path().join("theirs")).unwrap();
        store.prepare_files(1);
        for spare in lock(&store.spares).iter_mut() {
            spare.file = File::create(folder.path().join("theirs")).unwrap();
        }
        store.record(&[Entry::End(5)]);
        assert!(store.save(&store.destination("a.att".into()), b"trace"));
        assert_eq!(fs::read(folder.path().join("theirs")).unwrap(), b"");
        assert_eq!(Journal::read(folder.path()).unwrap().process.end_ns, Some(5));
    }
}
