//! The one definition of each option.

use std::ffi::{OsStr, OsString};

use att_model::{Code, Result, printable};

use super::Options;

mod ignored;
mod lookup;
mod table;
mod text;
mod unsupported;

pub use ignored::{IGNORED, Ignored};
pub use table::DEFINITIONS;
pub use unsupported::unsupported;

/// The start of every variable. The SDK's attach mechanism passes on only `ROCP*`.
pub const VARIABLE_PREFIX: &str = "ROCP_ATT_";

/// The heading that an option is listed under.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// Where the capture goes.
    Output,
    /// Which launches are traced.
    Selection,
    /// The parameters of the hardware.
    Hardware,
    /// The calls, launches and memory operations that are recorded.
    Tracing,
    /// Counters, SPM and PC sampling.
    Counting,
    /// The files that are written from the records.
    Results,
    /// The tool library's own conduct.
    Tool,
    /// What the application runs with.
    Application,
    /// What the launcher decides itself when it runs the application.
    Injection,
    /// The choice of decoder.
    Decoder,
}

impl Group {
    /// Its title.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Output => "Where it goes",
            Self::Selection => "What to trace",
            Self::Hardware => "How to trace",
            Self::Tracing => "Calls, launches and memory",
            Self::Counting => "Counters and PC samples",
            Self::Results => "Result files and the summary",
            Self::Tool => "Tool library",
            Self::Application => "Running the application",
            Self::Injection => "Without the launcher",
            Self::Decoder => "Decoding",
        }
    }
}

/// What follows an option's flag. The text is the value's name in help.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Nothing, or true or false.
    Switch,
    /// One value.
    Value(&'static str),
    /// One path.
    Path(&'static str),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Several values, which are joined by the separator.
    List(&'static str, &'static str),
    /// Sets of values: one for each use of the flag, or for each inner list in a file. In text, `,` joins
    /// the values and `;` the sets.
    Sets(&'static str),
}

/// Reads or writes one field as text. Empty text stands for no value.
#[derive(Debug)]
struct Field {
    get: fn(&Options) -> OsString,
    set: fn(&mut Options, &OsStr) -> Result<(), String>,
    reset: fn(&mut Options),
}

/// One option.
#[derive(Debug)]
pub struct Definition {
    /// Its key in input files and in the C API, and its field in [`Options`].
    pub key: &'static str,
    /// Its long flag, where that is not made from the key. The key is then a flag too.
    own_flag: Option<&'static str>,
    /// rocprofv3's one-letter flag.
    pub short: Option<char>,
    /// rocprofv3's long flags, without the leading dashes. With `_` for `-` they are keys too.
    pub aliases: &'static [&'static str],
    /// Its heading.
    pub group: Group,
    /// What follows its flag.
    pub shape: Shape,
    /// What it does, in a line.
    pub help: &'static str,
    field: Field,
}

impl Definition {
    /// Its long flag, without the leading dashes.
    pub fn flag(&self) -> String {
        self.own_flag.map_or_else(|| self.key_as_flag(), str::to_owned)
    }

    /// Its key, spelt as a flag.
    pub fn key_as_flag(&self) -> String {
        self.key.replace('_', "-")
    }

    /// Its variable.
    pub fn variable(&self) -> String {
        format!("{VARIABLE_PREFIX}{}", self.key.to_uppercase())
    }

    /// Its value in `options`, as [`Self::set`] reads it; empty if it has none.
    pub fn get(&self, options: &Options) -> OsString {
        (self.field.get)(options)
    }

    /// Its default, unless that is off or nothing.
    pub fn default_text(&self) -> Option<String> {
        let text = self.get(&Options::default()).to_string_lossy().into_owned();
        (!["", "0", "false"].contains(&text.as_str())).then_some(text)
    }

    /// Restores its default.
    pub fn reset(&self, options: &mut Options) {
        (self.field.reset)(options);
    }

    /// Sets it. An empty value restores its default. An error calls the option `spelling`.
    pub fn set(&self, options: &mut Options, spelling: &str, value: &OsStr) -> Result<()> {
        if value.is_empty() {
            self.reset(options);
            return Ok(());
        }
        (self.field.set)(options, value).map_err(|cause| {
            let shown: String = value.to_string_lossy().chars().take(200).collect();
            Code::InvalidOption.error(format!(
                "{spelling} cannot be `{}`: {}",
                printable(&shown),
                printable(&cause)
            ))
        })
    }
}
