//! What a file is to a capture, judged by its name.

use crate::layout::{CodeObjectFile, DATABASE_SUFFIX, DISASSEMBLY, JOURNAL, RAW_NOTE, RECORDS, stem};

/// What a file or a folder is to a capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// An `.att`, compressed or not.
    RawTrace,
    /// A `.out`.
    CodeObject,
    /// A `*_results.db`.
    Database,
    /// A stats CSV.
    Stats,
    /// A bundle's sidecar.
    Sidecar,
    /// The tool's journal.
    Journal,
    /// The records of the other services, beside a journal.
    Records,
    /// The text of the instructions.
    Disassembly,
    /// The note of a raw archive.
    RawNote,
    /// What interrupted work has left.
    Unfinished,
}

impl Role {
    /// The role of an entry with that name, if it has one.
    pub fn of(name: &str) -> Option<Self> {
        let between = |start: &str, end: &str| name.starts_with(start) && name.ends_with(end);
        Some(match name {
            _ if name.starts_with(att_model::PARTIAL_PREFIX) => Self::Unfinished,
            // Among them are the `._` twins that macOS adds to what it copies or packs.
            _ if name.starts_with('.') => return None,
            JOURNAL => Self::Journal,
            RECORDS => Self::Records,
            DISASSEMBLY => Self::Disassembly,
            RAW_NOTE => Self::RawNote,
            _ if stem(name, &[".att"]).is_some() => Self::RawTrace,
            _ if CodeObjectFile::parse(name).is_some() => Self::CodeObject,
            _ if name.ends_with(DATABASE_SUFFIX) => Self::Database,
            _ if between("stats_ui_output_", ".csv") => Self::Stats,
            _ if between("att_info_agent_", ".json") => Self::Sidecar,
            _ => return None,
        })
    }
}
