//! Reads a field of the options from text, and shows it as text. An error is the cause, as a clause.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use att_model::parse_integer;

use crate::name_regex::NameRegex;
use crate::options::{Ranges, keys, parse_switch};

pub(super) fn text(value: &OsStr) -> Result<&str, String> {
    value.to_str().filter(|text| !text.contains('\0')).ok_or_else(|| "it is not UTF-8 text".to_owned())
}

pub(super) fn some_text(value: &OsStr) -> Result<Option<String>, String> {
    text(value).map(|text| Some(text.to_owned()))
}

pub(super) fn some_path(value: &OsStr) -> Result<Option<PathBuf>, String> {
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

pub(super) fn some_file(value: &OsStr) -> Result<Option<PathBuf>, String> {
    let path = some_path(value)?;
    Ok(split_home(value.as_ref())?.map(|(home, rest)| home.join(rest)).or(path))
}

/// Paths with colons between.
pub(super) fn paths(value: &OsStr) -> Result<Vec<PathBuf>, String> {
    some_path(value)?;
    let paths = std::env::split_paths(value).filter(|path| !path.as_os_str().is_empty());
    paths.filter_map(|path| some_file(path.as_os_str()).transpose()).collect()
}

/// A path with `%pid%`-style keys.
pub(super) fn some_pattern(value: &OsStr) -> Result<Option<PathBuf>, String> {
    let path = some_path(value)?;
    Ok(split_home(value.as_ref())?.map(|(home, rest)| keys::escape(&home).join(rest)).or(path))
}

pub(super) fn switch(value: &OsStr) -> Result<bool, String> {
    parse_switch(text(value)?)
}

pub(super) fn some_switch(value: &OsStr) -> Result<Option<bool>, String> {
    switch(value).map(Some)
}

pub(super) fn regex(value: &OsStr) -> Result<Option<String>, String> {
    NameRegex::new(text(value)?).map_err(|reason| {
        format!("it is no regular expression ({reason}); put \\ before a literal ( ) [ ] * or +")
    })?;
    some_text(value)
}

/// A number within `range`; `limit` words that range for the user.
pub(super) fn number<T: TryFrom<u64>>(
    value: &OsStr,
    range: RangeInclusive<u64>,
    limit: &str,
) -> Result<T, String> {
    let number = parse_integer(text(value)?).map_err(|_| format!("it is not a whole number; {limit}"))?;
    T::try_from(number).ok().filter(|_| range.contains(&number)).ok_or_else(|| limit.to_owned())
}

pub(super) fn ranges(value: &OsStr) -> Result<Option<Ranges>, String> {
    text(value)?.parse().map(Some)
}

pub(super) fn ranges_from_one(value: &OsStr) -> Result<Option<Ranges>, String> {
    match ranges(value)? {
        Some(zero) if zero.last() == Some(0) => Err("the count starts at 1, so 0 matches nothing".to_owned()),
        ranges => Ok(ranges),
    }
}

pub(super) fn shown(value: &impl ToString) -> OsString {
    value.to_string().into()
}

pub(super) fn shown_if_set(value: &Option<impl ToString>) -> OsString {
    value.as_ref().map(shown).unwrap_or_default()
}

pub(super) fn shown_path(value: &Option<PathBuf>) -> OsString {
    value.clone().unwrap_or_default().into()
}

pub(super) fn shown_paths(paths: &[PathBuf]) -> OsString {
    paths.iter().map(|path| path.as_os_str()).collect::<Vec<_>>().join(OsStr::new(":"))
}

pub(super) fn shown_in_hex(value: &impl std::fmt::UpperHex) -> OsString {
    format!("{value:#X}").into()
}
