//! The one definition of each option.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use att_model::{Code, Result, parse_integer, printable};

use super::values::parse_counters;
use super::{
    DecodeMode, DecoderChoice, LogLevel, Options, Ranges, format_size, parse_duration, parse_size,
    parse_switch,
};

mod table;
mod unsupported;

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
    /// The tool library's own conduct.
    Tool,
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
            Self::Tool => "Tool library",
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
    /// The option that a key, flag or variable names, in any letter case.
    pub fn find(spelling: &str) -> Result<&'static Self> {
        let flag = flag_form(spelling);
        if let Some(definition) =
            DEFINITIONS.iter().find(|definition| definition.flags().any(|own| own == flag))
        {
            return Ok(definition);
        }
        if let Some(advice) = unsupported(&flag) {
            let message = format!("rocprofv3's option `{spelling}` is not supported");
            return Err(Code::UnsupportedOption.error(message).hint(advice));
        }
        let hint = match Self::closest(&flag) {
            Some(near) if spelling.starts_with(VARIABLE_PREFIX) => {
                format!("did you mean {}?", near.variable())
            }
            Some(near) => format!("did you mean {}?", near.key),
            None => "att-launch env --help lists the options".to_owned(),
        };
        Err(Code::UnknownOption.error(format!("`{}` names no option", printable(spelling))).hint(hint))
    }

    fn closest(flag: &str) -> Option<&'static Self> {
        let flag: String = flag.chars().take(64).collect();
        let likeness = |definition: &Self| {
            definition.flags().map(|own| strsim::jaro_winkler(&own, &flag)).fold(0.0, f64::max)
        };
        let best = DEFINITIONS.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        best.filter(|definition| likeness(definition) > 0.85)
    }

    fn flags(&self) -> impl Iterator<Item = String> {
        [self.flag(), self.key_as_flag()]
            .into_iter()
            .chain(self.aliases.iter().map(|&alias| alias.to_owned()))
    }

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

    /// Sets it. An empty value restores its default. An error calls the option `spelling`.
    pub fn set(&self, options: &mut Options, spelling: &str, value: &OsStr) -> Result<()> {
        if value.is_empty() {
            (self.field.reset)(options);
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

/// `ROCP_ATT_TARGET_CU`, `target_cu` and `--target-cu` all become `target-cu`.
fn flag_form(spelling: &str) -> String {
    let spelling = spelling.trim();
    let key = spelling.strip_prefix(VARIABLE_PREFIX).unwrap_or(spelling);
    key.trim_start_matches('-').to_lowercase().replace('_', "-")
}

fn text(value: &OsStr) -> Result<&str, String> {
    value.to_str().filter(|text| !text.contains('\0')).ok_or_else(|| "it is not UTF-8 text".to_owned())
}

fn some_text(value: &OsStr) -> Result<Option<String>, String> {
    text(value).map(|text| Some(text.to_owned()))
}

fn some_path(value: &OsStr) -> Result<Option<PathBuf>, String> {
    if value.as_encoded_bytes().contains(&0) {
        return Err("a path cannot hold a zero byte".to_owned());
    }
    Ok(Some(value.into()))
}

/// The home folder and the rest, if the path starts with `~`. No shell has expanded that in an input
/// file, in a call from Python, or after `--output=`.
fn split_home(path: &Path) -> Result<Option<(PathBuf, &Path)>, String> {
    match path.strip_prefix("~") {
        Ok(rest) => Ok(Some((std::env::home_dir().ok_or("the home folder is unknown; set HOME")?, rest))),
        Err(_) if path.as_os_str().as_encoded_bytes().starts_with(b"~") => {
            Err("only ~/ stands for a home folder; write the whole path, or ./ before the name".to_owned())
        }
        Err(_) => Ok(None),
    }
}

fn some_file(value: &OsStr) -> Result<Option<PathBuf>, String> {
    let path = some_path(value)?;
    Ok(split_home(value.as_ref())?.map(|(home, rest)| home.join(rest)).or(path))
}

/// A path with `%pid%`-style keys.
fn some_pattern(value: &OsStr) -> Result<Option<PathBuf>, String> {
    let path = some_path(value)?;
    Ok(split_home(value.as_ref())?.map(|(home, rest)| super::keys::escape(&home).join(rest)).or(path))
}

fn switch(value: &OsStr) -> Result<bool, String> {
    parse_switch(text(value)?)
}

fn regex(value: &OsStr) -> Result<Option<String>, String> {
    regex::Regex::new(text(value)?).map_err(|cause| {
        let cause = cause.to_string();
        let reason = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("it is no regular expression ({reason}); put \\ before a literal ( ) [ ] * or +")
    })?;
    some_text(value)
}

/// A number within `range`; `limit` words that range for the user.
fn number<T: TryFrom<u64>>(value: &OsStr, range: RangeInclusive<u64>, limit: &str) -> Result<T, String> {
    let number = parse_integer(text(value)?).map_err(|_| format!("it is not a whole number; {limit}"))?;
    T::try_from(number).ok().filter(|_| range.contains(&number)).ok_or_else(|| limit.to_owned())
}

fn ranges(value: &OsStr) -> Result<Option<Ranges>, String> {
    text(value)?.parse().map(Some)
}

fn ranges_from_one(value: &OsStr) -> Result<Option<Ranges>, String> {
    match ranges(value)? {
        Some(zero) if zero.last() == Some(0) => Err("the count starts at 1, so 0 matches nothing".to_owned()),
        ranges => Ok(ranges),
    }
}

fn shown(value: &impl ToString) -> OsString {
    value.to_string().into()
}

fn shown_if_set(value: &Option<impl ToString>) -> OsString {
    value.as_ref().map(shown).unwrap_or_default()
}

fn shown_path(value: &Option<PathBuf>) -> OsString {
    value.clone().unwrap_or_default().into()
}

fn shown_in_hex(value: &impl std::fmt::UpperHex) -> OsString {
    format!("{value:#X}").into()
}
