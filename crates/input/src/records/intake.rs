//! What the readers of all formats fill: the processes so far, and the spool.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use att_model::service::{RecordSource, ServiceRecord};
use att_model::{Error, Process, Result};

use super::file::ResultFile;
use super::recorded::{Part, Recorded};
use super::spool::Spool;
use super::twins::Probes;
use crate::scratch::Scratch;

/// What went wrong with a file.
#[derive(Debug)]
pub(crate) enum Problem {
    /// It was left out.
    Failure(Error),
    /// It was read all the same.
    Warning(Error),
}

impl Problem {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failure(_))
    }

    pub fn into_error(self) -> Error {
        let (Self::Failure(error) | Self::Warning(error)) = self;
        error
    }
}

#[derive(Default)]
pub(super) struct Intake {
    pub sources: Vec<Recorded>,
    pub probes: Probes,
    pub problems: Vec<Problem>,
    /// The pass of the file that is being read.
    pass: Option<u32>,
    spool: Spool,
    scratch: Arc<Scratch>,
}

impl Intake {
    pub fn new(scratch: &Arc<Scratch>) -> Self {
        Self { scratch: Arc::clone(scratch), ..Self::default() }
    }

    /// Where the file lies uncompressed.
    pub fn plain_path(&self, file: &ResultFile) -> Result<PathBuf> {
        let mut path = file.path.clone();
        self.scratch.unpack_file(&mut path).map(|()| path)
    }

    /// Reads a file. If that fails, none of its processes stays, so a twin of it can stand in.
    pub fn attempt<T>(
        &mut self,
        file: &ResultFile,
        read: impl FnOnce(&mut Self, &Path) -> Result<T>,
    ) -> Option<T> {
        self.pass = file.pass;
        let earlier = self.sources.len();
        let outcome = self.plain_path(file).and_then(|path| read(self, &path));
        outcome
            .map_err(|error| {
                self.sources.truncate(earlier);
                drop(self.spool.cut());
                self.problems.push(Problem::Failure(error));
            })
            .ok()
    }

    pub fn warn(&mut self, warning: Error) {
        self.problems.push(Problem::Warning(warning));
    }

    /// A process of the current file, with no records yet.
    pub fn begin(&self, process: Process) -> Recorded {
        Recorded {
            process,
            pass: self.pass,
            _scratch: Some(Arc::clone(&self.scratch)),
            ..Recorded::default()
        }
    }

    /// Whether that process has been read from another file. A pid comes again, as in each container.
    pub fn knows(&self, process: &Process) -> bool {
        self.namesakes(process)
            .any(|known| known.start_ns.zip(process.start_ns).is_none_or(|(one, other)| one == other))
    }

    /// The same for a database, whose process starts no later than its first record does.
    pub fn knows_overlapping(&self, process: &Process) -> bool {
        let lifetime = process.start_ns.unwrap_or(0)..=process.end_ns.unwrap_or(0);
        self.knows(process)
            || self.namesakes(process).any(|known| known.start_ns.is_some_and(|it| lifetime.contains(&it)))
    }

    fn namesakes(&self, process: &Process) -> impl Iterator<Item = &Process> {
        let of_this_pass =
            self.sources.iter().filter(|known| known.may_be_of(self.pass)).map(|known| &known.process);
        of_this_pass
            .filter(|known| known.pid == process.pid && (known.host == process.host || known.host.is_none()))
    }

    /// Keeps a record. All since the last [`Self::close`] must be of one process.
    pub fn add(&mut self, owner: &mut Recorded, record: &ServiceRecord<'_>) {
        owner.seen.add(record);
        self.probes.find(record, &owner.process, &mut owner.seen.tables);
        self.spool.push(record);
    }

    /// Hands the latest records to their process.
    pub fn close(&mut self, owner: &mut Recorded) -> Result<()> {
        owner.parts.extend(self.spool.cut()?.map(Part::Spooled));
        Ok(())
    }

    pub fn finish(self) -> (Vec<Box<dyn RecordSource>>, Vec<Problem>) {
        let mut sources = Vec::<Box<dyn RecordSource>>::new();
        for mut source in self.sources.into_iter().filter(|source| !source.is_empty()) {
            source.complete_tables();
            sources.push(Box::new(source));
        }
        (sources, self.problems)
    }
}
