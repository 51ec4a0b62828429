//! The whole run of an input: its thread traces, and what the other services recorded.

use att_model::service::RecordSource;
use att_model::{Code, Error, Result, Run, lock};

use crate::input::Input;
use crate::records::{self, JournalAlone};

/// Beside a thread trace, more records than this are only read on request. It takes some tens of milliseconds.
const MOST_BYTES_UNASKED: u64 = 4 << 20;

/// What is read of the records where there is a thread trace too. A root of passes is always read whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Records {
    /// None, except in such a root.
    OfPasses,
    /// All, unless that takes long.
    IfFew,
    /// All.
    All,
    /// All, and nothing of the trace.
    Alone,
}

impl Input {
    /// The run for a report, in which tables of totals may stand in for waves.
    pub fn run_with(&self, records: Records) -> Result<Run> {
        if self.has_passes() {
            return self.with_records(self.run_or_totals());
        }
        if records == Records::Alone {
            return self.run_of_records();
        }
        match (self.run_or_totals(), records) {
            (Ok(waves), Records::OfPasses) => Ok(waves),
            (Ok(waves), Records::IfFew) if self.bytes_of_records() > MOST_BYTES_UNASKED => {
                let mebibytes = self.bytes_of_records() >> 20;
                let note = format!(
                    "{mebibytes} MiB of other services' records were not read; --show run reports them"
                );
                lock(&self.notes).push(note);
                Ok(waves)
            }
            (waves, _) => self.with_records(waves),
        }
    }

    /// Two runs, each read as far as the other has something to compare it with.
    pub fn runs_to_compare(sides: [&Self; 2], times_alone: bool) -> [Result<Run>; 2] {
        if times_alone {
            return sides.map(Self::run_of_records);
        }
        let are_profiles = sides.iter().all(|side| side.has_passes());
        let mut runs = sides.map(|side| match side.run_of_waves() {
            Ok(waves) if !are_profiles => Ok(waves),
            waves => side.with_records(waves),
        });
        if runs.iter().flatten().any(|run| run.traces.is_empty()) {
            for (run, side) in runs.iter_mut().zip(sides) {
                if run.as_ref().is_ok_and(|run| !run.traces.is_empty()) {
                    lock(&side.notes)
                        .push("only one side has a thread trace, so the kernels' times are compared".into());
                    *run = side.run_of_records();
                }
            }
        }
        runs
    }

    /// The run, with at least one trace or one process with records. All the records are read, which takes
    /// time: a command that only needs waves calls [`Self::run_of_waves`].
    pub fn run(&self) -> Result<Run> {
        self.with_records(self.run_of_waves())
    }

    /// Adds the records to what was found of the waves. It fails only if there is neither.
    pub fn with_records(&self, waves: Result<Run>) -> Result<Run> {
        match waves {
            Ok(run) if !self.has_records() => Ok(run),
            Ok(run) => {
                let (records, problems) = self.read_records(JournalAlone::IsPassedOver);
                self.warn(problems.into_iter().map(records::Problem::into_error));
                Ok(Run { records, ..run })
            }
            Err(no_trace) if no_trace.code == Code::NoTrace => {
                let instead = if self.has_records() { self.no_records() } else { no_trace };
                self.records_or(JournalAlone::IsPassedOver, instead)
            }
            // A pass that failed leaves the others' results.
            Err(other) if self.has_passes() => {
                let run = self.records_or(JournalAlone::IsPassedOver, other.clone())?;
                self.warn([Error {
                    message: format!("the thread traces are left out: {}", other.message),
                    ..other
                }]);
                Ok(run)
            }
            Err(other) => Err(other),
        }
    }

    /// The records alone. For a thread trace of ours, they are the launches that its journal lists.
    pub fn run_of_records(&self) -> Result<Run> {
        self.records_or(JournalAlone::GivesItsLaunches, self.no_records())
    }

    /// A file that cannot be read is left out with a warning, unless nothing else can be read either.
    fn records_or(&self, journal_alone: JournalAlone, nothing: Error) -> Result<Run> {
        let (records, mut problems) = self.read_records(journal_alone);
        let failure = problems.iter().position(|problem| records.is_empty() && problem.is_failure());
        let error = failure.map_or(nothing, |failure| problems.remove(failure).into_error());
        self.warn(
            self.scan.warnings.iter().cloned().chain(problems.into_iter().map(records::Problem::into_error)),
        );
        if records.is_empty() { Err(self.explain(error)) } else { Ok(Run { records, ..Run::default() }) }
    }

    pub(crate) fn read_records(
        &self,
        journal_alone: JournalAlone,
    ) -> (Vec<Box<dyn RecordSource>>, Vec<records::Problem>) {
        records::read(self.result_files(), &self.scratch, journal_alone)
    }

    fn no_records(&self) -> Error {
        Code::NoTrace
            .error(format!(
                "{} holds no record of a launch, a call, a copy, a counter or a sample",
                self.path.display()
            ))
            .hint("give a capture's output folder, or rocprofv3's CSV, JSON or rocpd files")
    }
}
