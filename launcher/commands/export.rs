//! `export`: a trace or a run for other programs.

mod cleanup;
mod records;
mod table_name;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_export::{Format, Request, Table};
use att_formats::OutputSet;
use att_input::Input;
use att_model::{Code, Result, Run, parse_integer};

use self::records::RecordFlags;
use self::table_name::TableName;
use self::text::Written;
use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{self, Output};
use crate::progress;

pub const EXAMPLES: &str = "\
Examples:
  att-launch export TRACE --format perfetto --output gemm.pftrace
  att-launch export TRACE --format rocpd --output gemm.db --iterations 10-14
  att-launch export TRACE --format csv --table iterations --output iterations.csv
  att-launch export TRACE --format json --wave se0_sm1 --output simd1.json
  att-launch export 4711_results.db --output run.otf2
  att-launch export 4711_results.db --output tables/";

/// The flags of `export`.
#[derive(Debug, clap::Args)]
pub struct Export {
    /// A capture root, a rocprofv3 output folder or result file, a UI folder, an .att file or an archive
    path: PathBuf,
    /// The file to write; it must not exist. A folder gets all the CSV files of the records
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// The kind of file [default: by the extension of --output]
    #[arg(long = "format", short = 'f', value_name = "FORMAT", ignore_case = true)]
    kind: Option<Format>,
    /// What a row stands for: one table for csv [default: instructions], any for json [default: the first four].
    /// For records, the end of a file's name in rocprofv3, such as kernel_trace or kernel_stats
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    table: Vec<TableName>,
    /// End an export of waves at the cycle where it reaches this many instruction records, states and counter
    /// values; 0 for no limit [default: 10000000 for csv, else 1000000]
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    max_records: Option<u64>,
    #[command(flatten)]
    records: RecordFlags,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

impl Export {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let format = self.format()?;
        let tables = self.tables(format)?;
        let into_folder = format == Format::Csv && tables.is_empty() && self.names_folder();
        let (files, name) = self.start_output(into_folder)?;
        let wants_records =
            into_folder || self.records.any() || tables.iter().any(|table| table.of_records().is_some());
        let read = if wants_records { Input::run_of_records } else { waves_or_else_records };
        let run = self.selection.open_with(&self.path, &self.decode.options_for_rereading(), read)?;

        let wave_tables: Vec<_> = tables.iter().filter_map(TableName::of_waves).collect();
        if !run.traces.is_empty() {
            self.export_waves(&run, &self.request(format, wave_tables), files, name, output)?;
            return Ok(ExitCode::SUCCESS);
        }
        self.selection.require_no_waves()?;
        if !wave_tables.is_empty() || self.max_records.is_some_and(|limit| limit > 0) {
            return Err(Code::NoTrace
                .error("that --table or --max-records needs a thread trace, and none is read")
                .hint("leave it out; --kernel, --gpu and --pid choose a part of the records"));
        }
        let target =
            records::target(format, tables.first().and_then(TableName::of_records), name, into_folder);
        self.records.export(&run, target, files, &self.output, output)?;
        Ok(ExitCode::SUCCESS)
    }

    fn export_waves(
        &self,
        run: &Run,
        request: &Request,
        files: OutputSet,
        name: &Path,
        output: Output,
    ) -> Result<()> {
        let summary = {
            let _progress = progress::spinner("exporting");
            att_export::export(run, request, files, name)?
        };
        output::warn_all(&summary.warnings);
        let path = self.output.display().to_string();
        let written =
            Written { output: path, format: request.format, tables: &request.tables, summary: &summary };
        output.result(&written, || text::describe(&written))
    }

    fn names_folder(&self) -> bool {
        self.output.is_dir() || self.output.as_os_str().as_encoded_bytes().ends_with(b"/")
    }

    /// The output, and the name in it to write to.
    fn start_output(&self, into_folder: bool) -> Result<(OutputSet, &Path)> {
        if into_folder && self.output.is_dir() {
            return Ok((cleanup::guarded(|| OutputSet::new(&self.output))?, Path::new("")));
        }
        let path = if into_folder { self.output.components().as_path() } else { &self.output };
        Ok((cleanup::guarded(|| OutputSet::beside(path))?, Path::new(path.file_name().unwrap_or_default())))
    }

    fn format(&self) -> Result<Format> {
        if self.output == Path::new("-") {
            return Err(Code::Usage
                .error("export cannot write to standard output")
                .hint("name a file with --output"));
        }
        let format = self
            .kind
            .or_else(|| Format::from_extension(self.output.extension()?.to_str()?))
            .or(self.names_folder().then_some(Format::Csv))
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
        Ok(format)
    }

    fn request(&self, format: Format, tables: Vec<Table>) -> Request {
        let limit = match self.max_records {
            Some(0) => u64::MAX,
            limit => limit.unwrap_or(format.default_limit()),
        };
        let tables = if tables.is_empty() { format.default_tables().to_vec() } else { tables };
        Request { format, tables, scope: self.selection.scope(), limit }
    }

    /// Those that were named.
    fn tables(&self, format: Format) -> Result<Vec<TableName>> {
        let mut tables = self.table.clone();
        tables.sort();
        tables.dedup();
        match (format, tables.len()) {
            (_, 0) | (Format::Csv, 1) => Ok(tables),
            (Format::Json, _) if tables.iter().all(|table| table.of_waves().is_some()) => Ok(tables),
            (Format::Json, _) => {
                Err(Code::Usage.error("a JSON file of records holds them all").hint("leave out --table"))
            }
            (Format::Csv, _) => Err(Code::Usage
                .error("a CSV file holds one table")
                .hint("export each table to a file of its own, or use --format json")),
            (Format::Rocpd | Format::Perfetto | Format::Otf2, _) => {
                Err(Code::Usage.error("a timeline has no tables to choose from").hint("leave out --table"))
            }
        }
    }
}

/// Waves count cycles and records nanoseconds, so one file never holds both.
fn waves_or_else_records(input: &Input) -> Result<Run> {
    let waves = input.run_of_waves();
    if waves.is_err() {
        return input.with_records(waves);
    }
    if input.has_records() {
        output::note("this exports the thread trace; --records exports what the other services recorded");
    }
    waves
}
