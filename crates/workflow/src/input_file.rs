//! Input files: rocprofv3's JSON and YAML, and the `input.txt` of rocprofv2.

mod legacy;
mod node;
mod structured;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use att_capture::Options;
use att_capture::options::{Definition, UNSUPPORTED_OPTION, parse_switch};
use att_model::{Error, IoContext, Result};

/// The code of a file that is no input file, or a broken one.
pub const INVALID: &str = "input_file_invalid";

/// Larger files are refused.
pub const MAX_BYTES: usize = 1 << 20;

/// One run of the application.
#[derive(Debug, Clone, Default)]
pub struct Job {
    /// The options that the file sets, with values that they take.
    pub settings: Vec<(&'static Definition, String)>,
    /// What the file asks for that cannot be done.
    pub unsupported: Vec<Error>,
    /// What is done otherwise than the file says, with no effect on the traces.
    pub notes: Vec<Error>,
}

impl Job {
    /// Sets the file's options over `options`.
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        self.settings.iter().try_for_each(|(option, value)| option.set(options, option.key, value.as_ref()))
    }

    /// Adds an option, which errors call `spelling`.
    fn set(&mut self, option: &'static Definition, spelling: &str, value: String) -> Result<()> {
        if value.contains(char::REPLACEMENT_CHARACTER) {
            let message = format!("the value of {spelling} is not UTF-8 text");
            return Err(Error::new(INVALID, message).hint("save the file as UTF-8"));
        }
        match self.settings.iter().find(|(earlier, _)| earlier.key == option.key) {
            Some((_, earlier)) if *earlier != value => {
                let message = format!("{spelling} is given twice, as `{earlier}` and as `{value}`");
                return Err(Error::new(INVALID, message).hint("keep one"));
            }
            Some(_) => {}
            None => {
                option.set(&mut Options::default(), spelling, value.as_ref())?;
                self.settings.push((option, value));
            }
        }
        Ok(())
    }

    /// Puts `place` before each remark, where a file has several jobs or the job comes from a file.
    fn locate(mut self, place: &str) -> Self {
        for remark in self.unsupported.iter_mut().chain(&mut self.notes) {
            *remark = located(place, remark.clone());
        }
        self
    }
}

/// The remark on an `--output-format` other than the one that is written, if `formats` holds any.
pub fn other_formats(formats: &str) -> Option<Error> {
    let others: Vec<_> = formats
        .split([',', ' '])
        .filter(|format| !format.is_empty() && !format.eq_ignore_ascii_case("rocpd"))
        .collect();
    let message =
        format!("output_format {} is not supported: the dispatches are written as rocpd", others.join(", "));
    let hint = "the traces and bundles are the same in every format; att-launch export writes others";
    (!others.is_empty()).then(|| Error::new(UNSUPPORTED_OPTION, message).hint(hint))
}

/// Refuses rocprofv3's `--att` when it is turned off.
pub fn require_tracing(switch: &str) -> Result<()> {
    if parse_switch(switch) == Ok(true) {
        return Ok(());
    }
    let message =
        format!("advanced_thread_trace is `{switch}`, but thread traces are all that att-launch takes");
    Err(Error::new(UNSUPPORTED_OPTION, message).hint("set it to true, or leave it out"))
}

/// Reads the jobs of a file. There is at least one.
pub fn read(path: &Path) -> Result<Vec<Job>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .at("read", path)?;
    let place = path.display().to_string();
    let jobs = parse(&bytes).map_err(|error| located(&place, error))?;
    Ok(jobs.into_iter().map(|job| job.locate(&place)).collect())
}

/// Reads the jobs in a file's bytes. The content tells the kind, so a pipe or any name will do.
pub fn parse(bytes: &[u8]) -> Result<Vec<Job>> {
    if bytes.len() > MAX_BYTES {
        return Err(
            Error::new(INVALID, "an input file may hold at most 1 MiB").hint("check the path after -i")
        );
    }
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        return Err(Error::new(INVALID, "it is not a text file").hint("save it as UTF-8"));
    }
    let text = without_pasted_spaces(&text);
    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
    match text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line)) {
        Some(first) if first.starts_with("```") => {
            Err(Error::new(INVALID, "it starts with a Markdown fence").hint("remove the lines with ```"))
        }
        None => Err(Error::new(INVALID, "the file is empty").hint(structured::SHAPE)),
        Some(first) if first.starts_with(['{', '[']) => {
            // YAML can start so too, and it takes the trailing commas and comments that people type into JSON.
            structured::parse_json(&text)
                .or_else(|refusal| structured::parse_yaml(&text).map_err(|_| refusal))
        }
        Some(_) if legacy::recognises(&text) => legacy::parse(&text).map(|job| vec![job]),
        Some(_) => structured::parse_yaml(&text),
    }
}

/// Text from a web page has no-break spaces, which YAML does not take for indentation or after a key.
fn without_pasted_spaces(text: &str) -> String {
    let mend = |line: &str| {
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches([' ', '-', '\u{a0}']).len());
        indent.replace('\u{a0}', " ") + &rest.replacen(":\u{a0}", ": ", 1)
    };
    text.split_inclusive('\n').map(mend).collect()
}

fn located(place: &str, error: Error) -> Error {
    Error { message: format!("{place}: {}", error.message), ..error }
}
