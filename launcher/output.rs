//! Results go to stdout, as text or as one JSON object; messages go to stderr.

use std::collections::{HashMap, HashSet};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use att_decode::Progress;
use att_model::{Code, Error, IoContext, Result, printable, thousands};
use att_workflow::console::{Console, Indicator};
use serde::Serialize;

use crate::progress;

/// The version of every JSON object that a command prints. Within a version, keys are only added.
pub const SCHEMA_VERSION: u32 = 1;

/// Enough for a warning on each shader engine of one dispatch.
const MOST_WARNINGS_OF_A_CODE: usize = 8;

/// The flags that choose the form of the result.
#[derive(Debug, Clone, Copy, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct FormatFlags {
    /// Print the result as one JSON object
    #[arg(long, global = true, overrides_with = "text")]
    pub json: bool,
    /// Print the result as text
    #[arg(long, global = true, overrides_with = "json")]
    pub text: bool,
}

/// Where a command's result goes.
#[derive(Debug, Clone, Copy)]
pub struct Output {
    /// Whether the result is JSON.
    pub json: bool,
}

impl Output {
    /// `json_when_piped` is for the commands that scripts have always read as JSON.
    pub fn new(flags: FormatFlags, json_when_piped: bool) -> Self {
        Self { json: flags.json || (json_when_piped && !flags.text && !io::stdout().is_terminal()) }
    }

    /// Prints a result: `object` with sorted keys and a `schema_version`, or else the text.
    pub fn result(self, object: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if !self.json {
            return print(&text());
        }
        let mut object = serde_json::to_value(object)
            .map_err(|cause| Code::Internal.error(format!("cannot write the result as JSON: {cause}")))?;
        if let Some(keys) = object.as_object_mut() {
            keys.entry("schema_version").or_insert(SCHEMA_VERSION.into());
        }
        print(&format!("{object:#}"))
    }

    /// Prints a result, which is worth reading even if the command ends in `failure`.
    pub fn result_or_failure(
        self,
        object: &impl Serialize,
        text: impl FnOnce() -> String,
        failure: Option<Error>,
    ) -> Result<ExitCode> {
        match failure {
            Some(error) if self.json => Ok(self.failure_with(&error, object)),
            Some(error) => print(&text()).and(Err(error)),
            None => self.result(object, text).map(|()| ExitCode::SUCCESS),
        }
    }

    /// Reports a failure on stderr, and in JSON mode on stdout too.
    pub fn failure(self, error: &Error) -> ExitCode {
        self.failure_with(error, &serde_json::Map::new())
    }

    /// As [`Self::failure`], with the keys of `object` beside `error`.
    pub fn failure_with(self, error: &Error, object: &impl Serialize) -> ExitCode {
        #[derive(Serialize)]
        struct Failure<'a, T> {
            error: &'a Error,
            #[serde(flatten)]
            rest: &'a T,
        }
        tell("error", error);
        if self.json {
            // The failure is on stderr already, so a broken stdout loses nothing.
            let _ = self.result(&Failure { error, rest: object }, String::new);
        }
        ExitCode::from(if error.code == Code::Usage { 2 } else { 1 })
    }
}

/// Writes text to stdout, ending it with a newline. A reader that has gone away is no failure.
pub fn print(text: &str) -> Result<()> {
    let newline = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    match write!(io::stdout().lock(), "{text}{newline}") {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.at("write", "standard output"),
    }
}

/// The form of text that `--markdown` chooses.
pub fn format(markdown: bool) -> att_report::Format {
    if markdown { att_report::Format::Markdown } else { att_report::Format::Text }
}

/// Writes a line to stderr, which may be closed.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// Writes to stderr how an argument was understood.
pub fn notes(notes: &[String]) {
    notes.iter().for_each(|text| note(&format!("note: {text}")));
}

/// Writes a warning to stderr.
pub fn warn(warning: &Error) {
    tell("warning", warning);
}

/// Writes warnings to stderr. Where many have one code, as thousands of dispatches can, the first stands for all.
pub fn warn_all<'a>(warnings: impl IntoIterator<Item = &'a Error>) {
    let warnings = Vec::from_iter(warnings);
    let mut counts = HashMap::<&str, usize>::new();
    for warning in &warnings {
        *counts.entry(&warning.code).or_default() += 1;
    }
    let mut folded = HashSet::new();
    for warning in &warnings {
        let count = counts[warning.code.as_str()];
        if count <= MOST_WARNINGS_OF_A_CODE {
            warn(warning);
        } else if folded.insert(&warning.code) {
            let message = format!("{} (and {} more like it)", warning.message, thousands(count as u64 - 1));
            warn(&Error { message, ..Error::clone(warning) });
        }
    }
}

/// Shows the messages and the progress of a library on stderr.
pub struct Stderr;

impl Console for Stderr {
    fn warn(&self, warning: &Error) {
        warn(warning);
    }

    fn note(&self, text: &str) {
        note(text);
    }

    fn working(&self, activity: &'static str) -> Indicator {
        Box::new(progress::spinner(activity))
    }

    fn decoding(&self, counts: &Arc<Progress>) -> Indicator {
        Box::new(progress::decoding(counts))
    }
}

fn tell(level: &str, error: &Error) {
    let lines = |text: &str| text.lines().map(printable).collect::<Vec<_>>().join("\n  ");
    note(&format!("{level}: {}", lines(&error.message)));
    if let Some(hint) = &error.hint {
        note(&format!("  hint: {}", lines(hint)));
    }
}
