//! `export`: a trace for other programs.

mod cleanup;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_export::{Format, Request, Table};
use att_formats::OutputSet;
use att_model::{Code, Result, parse_integer};

use self::text::Written;
use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{self, Output};
use crate::progress;

pub const EXAMPLES: &str = "\
Examples:
  att-launch export TRACE --format perfetto --output gemm.pftrace
  att-launch export TRACE --format rocpd --output gemm.db --iterations 10-14
  att-launch export TRACE --format csv --table iterations --output iterations.csv
  att-launch export TRACE --format json --wave se0_sm1 --output simd1.json";

/// The flags of `export`.
#[derive(Debug, clap::Args)]
pub struct Export {
    /// A capture root, a rocprofv3 output folder, a UI folder, an .att file or an archive
    path: PathBuf,
    /// The file to write; it must not exist
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The kind of file [default: by the extension of --output]
    #[arg(long = "format", short = 'f', value_name = "FORMAT", ignore_case = true)]
    kind: Option<Format>,
    /// What a row stands for: one table for csv [default: instructions], any for json [default: the first four]
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    table: Vec<Table>,
    /// End the export at the cycle where it reaches this many instruction records, states and counter values;
    /// 0 for no limit [default: 10000000 for csv, else 1000000]
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    max_records: Option<u64>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

impl Export {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let request = self.request()?;
        let files = cleanup::guarded(|| OutputSet::beside(&self.output))?;
        let run = self.selection.open(&self.path, &self.decode.options_for_rereading())?;
        let summary = {
            let _progress = progress::spinner("exporting");
            att_export::export(&run, &request, files, Path::new(self.output.file_name().unwrap_or_default()))?
        };
        output::warn_all(&summary.warnings);
        let path = self.output.display().to_string();
        let written =
            Written { output: path, format: request.format, tables: &request.tables, summary: &summary };
        output.result(&written, || text::describe(&written))?;
        Ok(ExitCode::SUCCESS)
    }

    fn request(&self) -> Result<Request> {
        if self.output == Path::new("-") {
            return Err(Code::Usage
                .error("export cannot write to standard output")
                .hint("name a file with --output"));
        }
        let format = self
            .kind
            .or_else(|| Format::from_extension(self.output.extension()?.to_str()?))
            .ok_or_else(|| {
                Code::Usage
                    .error(format!("the name {} does not tell the format", self.output.display()))
                    .hint("add --format rocpd, perfetto, otf2, csv or json")
            })?;
        // Readers find the archive's other files by what comes before this ending.
        if format == Format::Otf2 && self.output.extension().is_none_or(|extension| extension != "otf2") {
            return Err(Code::Usage
                .error("the anchor file of an OTF2 archive must end in .otf2")
                .hint(format!("write --output {}", self.output.with_extension("otf2").display())));
        }
        let limit = match self.max_records {
            Some(0) => u64::MAX,
            limit => limit.unwrap_or(format.default_limit()),
        };
        Ok(Request { format, tables: self.tables(format)?, scope: self.selection.scope(), limit })
    }

    fn tables(&self, format: Format) -> Result<Vec<Table>> {
        let mut tables = self.table.clone();
        tables.sort();
        tables.dedup();
        match (format, tables.len()) {
            (_, 0) => Ok(format.default_tables().to_vec()),
            (Format::Json, _) | (Format::Csv, 1) => Ok(tables),
            (Format::Csv, _) => Err(Code::Usage
                .error("a CSV file holds one table")
                .hint("export each table to a file of its own, or use --format json")),
            (Format::Rocpd | Format::Perfetto | Format::Otf2, _) => {
                Err(Code::Usage.error("a timeline has no tables to choose from").hint("leave out --table"))
            }
        }
    }
}
