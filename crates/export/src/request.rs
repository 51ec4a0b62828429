//! What to export.

use att_analysis::Scope;
use serde::Serialize;

/// The kind of file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// A timeline for ROCm Optiq, as an SQLite database (.db)
    Rocpd,
    /// A timeline for ui.perfetto.dev (.pftrace)
    #[value(alias = "pftrace")]
    Perfetto,
    /// A timeline for Vampir: an anchor file (.otf2), with a .def file and a folder of the same name
    Otf2,
    /// One table (.csv)
    Csv,
    /// Several tables in one object (.json)
    Json,
}

impl Format {
    /// The format that files with this extension usually have.
    pub fn from_extension(extension: &str) -> Option<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "db" | "rocpd" | "sqlite" => Some(Self::Rocpd),
            "pftrace" | "perfetto" | "perfetto-trace" => Some(Self::Perfetto),
            "otf2" => Some(Self::Otf2),
            "csv" => Some(Self::Csv),
            "json" => Some(Self::Json),
            _ => None,
        }
    }

    /// The extension that rocprofv3 gives its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Rocpd => "db",
            Self::Perfetto => "pftrace",
            Self::Otf2 => "otf2",
            Self::Csv => "csv",
            Self::Json => "json",
        }
    }

    /// How many records its readers take with ease.
    pub fn default_limit(self) -> u64 {
        if self == Self::Csv { 10_000_000 } else { 1_000_000 }
    }

    /// The tables that it holds unless others are chosen; none for a timeline.
    pub fn default_tables(self) -> &'static [Table] {
        match self {
            Self::Rocpd | Self::Perfetto | Self::Otf2 => &[],
            Self::Csv => &[Table::Instructions],
            Self::Json => &[Table::Instructions, Table::Waves, Table::Iterations, Table::Counters],
        }
    }
}

/// A table, by what one row stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Table {
    /// An executed instruction
    Instructions,
    /// A wave
    Waves,
    /// A pass of a wave through a loop
    Iterations,
    /// A value of a hardware counter
    Counters,
    /// A line of the listing, with its sums and its source
    Code,
    /// A wait, with the load that it waited for
    Waits,
    /// A stretch that a wave spent in one state
    States,
    /// A wave's start or end on any CU
    Occupancy,
}

/// An export's settings.
#[derive(Debug, Clone)]
pub struct Request {
    /// The kind of file.
    pub format: Format,
    /// The tables: none for a timeline, one for CSV.
    pub tables: Vec<Table>,
    /// The part of each dispatch.
    pub scope: Scope,
    /// How many records to write at most.
    pub limit: u64,
}

impl Request {
    /// Whether the file holds a record for each row of that table.
    pub(crate) fn holds(&self, table: Table) -> bool {
        self.tables.contains(&table) || self.tables.is_empty()
    }
}
