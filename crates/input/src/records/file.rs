//! What a file holds, judged by its first bytes, as users rename their files.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use att_capture::layout::{DATABASE_SUFFIX, JOURNAL, RECORDS, is_compressed, uncompressed_name};
use att_formats::archive::first_bytes;
use att_formats::rocpd::Reader;

use super::sample_listing;
use super::table_kind::Kind;
use crate::sheet::{Sheet, as_utf8};

/// Enough for the header of any table, with the notes above it. One with a column for each counter has 50 KB.
const HEAD_BYTES: u64 = 128 << 10;

/// How a file stores records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// Ours, with or without records beside it.
    Journal,
    Json,
    Database,
    Csv(Kind),
    /// The viewer's `code.json`, with counts of PC samples.
    SampleListing,
}

/// A file of a profiler's results.
#[derive(Debug, Clone)]
pub(crate) struct ResultFile {
    pub path: PathBuf,
    pub format: Format,
    /// Its size; for a journal, that of the records beside it.
    pub bytes: u64,
    /// The number in the name of a pass's folder above it.
    pub pass: Option<u32>,
}

impl ResultFile {
    /// `None` for anything else.
    pub fn of(path: &Path) -> Option<Self> {
        let size = |path: &Path| fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| file.len());
        let bytes = size(path)?;
        let (format, bytes) = match path.ends_with(JOURNAL) {
            true => (Format::Journal, size(&path.with_file_name(RECORDS)).unwrap_or(0)),
            false => (format_of(path)?, bytes),
        };
        Some(Self { path: path.to_owned(), format, bytes, pass: None })
    }

    /// The file that a user named, with the one beside it that describes its GPUs.
    pub fn named(path: &Path) -> Option<Vec<Self>> {
        let file =
            if path.ends_with(RECORDS) { Self::of(&path.with_file_name(JOURNAL))? } else { Self::of(path)? };
        let names = file
            .prefix()
            .map(|prefix| format!("{prefix}agent_info.csv"))
            .into_iter()
            .chain(["sysinfo.csv".into()]);
        let mut beside = names.filter_map(|name| Self::of(&path.with_file_name(name)));
        let is_table = matches!(file.format, Format::Csv(_)) && !file.describes_agents();
        let agents = is_table.then(|| beside.find(Self::describes_agents)).flatten();
        Some([file].into_iter().chain(agents).collect())
    }

    /// Its path; for a journal, that of the records beside it.
    pub fn path_of_records(&self) -> PathBuf {
        if self.format == Format::Journal { self.path.with_file_name(RECORDS) } else { self.path.clone() }
    }

    pub fn describes_agents(&self) -> bool {
        matches!(self.format, Format::Csv(Kind::Agents | Kind::System))
    }

    /// Its name without `.zst` or `.gz`.
    pub fn name(&self) -> String {
        uncompressed_name(&self.path.file_name().unwrap_or_default().to_string_lossy()).to_owned()
    }

    /// What the names of one process's tables start with, if this one is named as rocprofv3 names them.
    pub fn prefix(&self) -> Option<String> {
        let Format::Csv(kind) = self.format else { return None };
        let name = self.name();
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        let mut prefixes = kind.usual_names().iter().filter_map(|usual| stem.strip_suffix(usual));
        prefixes.find(|prefix| prefix.is_empty() || prefix.ends_with('_')).map(str::to_owned)
    }
}

fn format_of(path: &Path) -> Option<Format> {
    let head = first_bytes(path, HEAD_BYTES);
    if head.starts_with(b"SQLite format 3\0") {
        // Why a damaged one cannot be read is told when it is read.
        let is_of_other_tables = !is_compressed(path)
            && Reader::open(path).is_ok_and(|database| database.partitions().next().is_none());
        return (!is_of_other_tables).then_some(Format::Database);
    }
    if path.to_string_lossy().ends_with(DATABASE_SUFFIX) {
        return Some(Format::Database);
    }
    let mut text = Vec::new();
    as_utf8(&head[..]).read_to_end(&mut text).ok()?;
    // An archive may start with a table.
    if head.get(257..262) == Some(b"ustar") || head.starts_with(b"PK\x03\x04") {
        return None;
    }
    if let Some(first_key) = text.trim_ascii_start().strip_prefix(b"{").map(<[u8]>::trim_ascii_start) {
        if first_key.starts_with(b"\"rocprofiler-sdk-tool\"") {
            return Some(Format::Json);
        }
        let may_be_listing = [&b"\"code\""[..], b"\"header\""].iter().any(|key| first_key.starts_with(key));
        return (may_be_listing && sample_listing::has_samples(path)).then_some(Format::SampleListing);
    }
    let sheet = Sheet::open(&text[..], |header| Kind::of(header).is_some()).ok()??;
    Kind::of(&sheet.header).map(Format::Csv)
}
