//! The values of `--table`.

use std::sync::LazyLock;

use att_export::{Table, records};
use clap::ValueEnum;
use clap::builder::PossibleValue;

/// A table of waves, or one of rocprofv3's CSV files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TableName {
    Waves(Table),
    Records(records::Table),
}

impl TableName {
    pub fn of_waves(&self) -> Option<Table> {
        if let Self::Waves(table) = self { Some(*table) } else { None }
    }

    pub fn of_records(&self) -> Option<records::Table> {
        if let Self::Records(table) = self { Some(*table) } else { None }
    }
}

impl ValueEnum for TableName {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<TableName>> = LazyLock::new(|| {
            let of_waves = Table::value_variants().iter().copied().map(TableName::Waves);
            of_waves.chain(records::Table::all().map(TableName::Records)).collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Waves(table) => table.to_possible_value(),
            // There are dozens, and an export names those that a run has.
            Self::Records(table) => Some(PossibleValue::new(table.to_string()).hide(true)),
        }
    }
}
