//! The export of what the other services recorded: its flags, and its result.

use std::path::Path;

use att_export::Format;
use att_export::records::{self, AgentIndex, ExportedProcess, KernelNames, Settings, Table, Target};
use att_formats::OutputSet;
use att_model::{Error, Result, Run, counted, printable};
use serde::Serialize;

use crate::output::{self, Output};
use crate::progress;

/// How many files are listed.
const LISTED: usize = 30;

/// The flags for records. Each implies `--records`.
#[derive(Debug, clap::Args)]
pub struct RecordFlags {
    /// Export the launches, calls, counters and samples, as rocprofv3's files, even if there is a thread trace
    #[arg(long)]
    records: bool,
    /// Records: name kernels by their symbols
    #[arg(long, short = 'M', conflicts_with = "truncate_kernels")]
    mangled_kernels: bool,
    /// Records: name kernels without their scopes and parameters
    #[arg(long, short = 'T')]
    truncate_kernels: bool,
    /// Records: how GPUs and CPUs are numbered [default: relative]
    #[arg(long, short = 'A', value_name = "KIND", ignore_case = true)]
    agent_index: Option<AgentIndex>,
    /// Records: give Perfetto a track for each queue, instead of each stream
    #[arg(long)]
    group_by_queue: bool,
}

/// The result.
#[derive(Debug, Serialize)]
struct Written {
    output: String,
    format: Format,
    files: Vec<String>,
    tables: Vec<Table>,
    other_tables: Vec<Table>,
    processes: Vec<ExportedProcess>,
    warnings: Vec<Error>,
}

/// What `name` is to hold. A CSV file that is named like one of rocprofv3's gets that table.
pub fn target(format: Format, table: Option<Table>, name: &Path, is_folder: bool) -> Target<'_> {
    if format != Format::Csv {
        return Target::File(format, name);
    }
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let by_name = Table::all().filter(|table| stem.ends_with(&table.to_string()));
    match (table, by_name.max_by_key(|table| table.to_string().len())) {
        (None, _) if is_folder || name.extension().is_none() => Target::Tables(name),
        (Some(table), _) | (None, Some(table)) => Target::Table(table, name),
        (None, None) => Target::File(format, name),
    }
}

impl RecordFlags {
    pub fn any(&self) -> bool {
        self.records
            || self.mangled_kernels
            || self.truncate_kernels
            || self.agent_index.is_some()
            || self.group_by_queue
    }

    /// `path` is the output as the user named it.
    pub fn export(
        &self,
        run: &Run,
        target: Target<'_>,
        files: OutputSet,
        path: &Path,
        output: Output,
    ) -> Result<()> {
        let sources: Vec<_> = run.records.iter().map(Box::as_ref).collect();
        let records::Written { files, processes, table, other_tables, warnings } = {
            let _progress = progress::spinner("exporting");
            records::export(&sources, target, &self.settings(), files)?
        };
        output::warn_all(&warnings);
        let written = Written {
            output: path.display().to_string(),
            format: if let Target::File(format, _) = target { format } else { Format::Csv },
            files: files.iter().map(|file| file.display().to_string()).collect(),
            tables: table.into_iter().collect(),
            other_tables,
            processes,
            warnings,
        };
        output.result(&written, || describe(&written))
    }

    fn settings(&self) -> Settings {
        let kernel_names = match (self.mangled_kernels, self.truncate_kernels) {
            (true, _) => KernelNames::Mangled,
            (_, true) => KernelNames::Truncated,
            _ => KernelNames::Demangled,
        };
        Settings {
            stats: true,
            kernel_names,
            agent_index: self.agent_index.unwrap_or_default(),
            group_by_queue: self.group_by_queue,
            // An export is made to be passed on.
            hide_arguments: true,
            capture: None,
        }
    }
}

fn describe(written: &Written) -> String {
    let records = counted(written.processes.iter().map(|process| process.records).sum(), "record");
    let processes = match written.processes.len() {
        1 => "1 process".to_owned(),
        count => format!("{count} processes"),
    };
    let origin = written.processes.iter().map(|process| process.origin).max().unwrap_or_default();
    let label = origin.label().map(|label| format!(" [{label}]")).unwrap_or_default();
    let mut lines = vec![format!("{records} of {processes}{label}")];

    let names = |tables: &[Table]| tables.iter().map(Table::to_string).collect::<Vec<_>>().join(", ");
    let next = match written.format {
        Format::Rocpd => "open it in ROCm Optiq".to_owned(),
        Format::Perfetto => "open it at https://ui.perfetto.dev".to_owned(),
        Format::Otf2 => "open it in Vampir, and keep its .def file and its folder beside it".to_owned(),
        Format::Json => "it has the keys of rocprofv3's results.json".to_owned(),
        Format::Csv if written.tables.is_empty() => counted(written.files.len() as u64, "table"),
        Format::Csv => names(&written.tables),
    };
    lines.push(format!("wrote {}: {next}", printable(&written.output)));
    if written.format == Format::Csv && written.tables.is_empty() {
        lines.extend(written.files.iter().take(LISTED).map(|file| format!("  {}", printable(file))));
        lines.extend(
            (written.files.len() > LISTED).then(|| format!("  and {} more", written.files.len() - LISTED)),
        );
    }
    if !written.other_tables.is_empty() {
        lines.push(format!("--table also has {}; --output FOLDER/ writes all", names(&written.other_tables)));
    }
    lines.join("\n")
}
