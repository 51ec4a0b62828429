//! `view`: the HTML page.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_formats::OutputFile;
use att_input::Input;
use att_model::{Code, Error, IoContext, Result, parse_integer, printable, thousands};
use att_viewer::{
    DEFAULT_EVENTS, DEFAULT_INSTRUCTIONS, Embedded, EmbeddedRun, MOST_EVENTS, MOST_INSTRUCTIONS, Page,
    Request,
};
use serde::Serialize;

use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{Output, warn_all};

pub const EXAMPLES: &str = "\
Examples:
  att-launch view TRACE
  att-launch view 4711_results.db
  att-launch view TRACE --kernel gemm --output gemm.html
  att-launch view TRACE --wave se0 --iterations 10-14 --output small.html";

/// The flags of `view`.
#[derive(Debug, Default, clap::Args)]
pub struct View {
    /// A capture root, a rocprofv3 output folder, a UI folder, one .att, CSV, JSON or rocpd file, or an archive
    path: PathBuf,
    /// The file to write; it must not exist [default: PATH's name with .html, in the current folder]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Embed waves up to this many instructions; the summary always covers all [default: 8000000]
    #[arg(long, value_name = "N", value_parser = |text: &str| parse_limit(text, MOST_INSTRUCTIONS))]
    max_instructions: Option<u64>,
    /// Embed up to this many of a run's calls, ranges, launches and copies [default: 2000000]
    #[arg(long, value_name = "N", value_parser = |text: &str| parse_limit(text, MOST_EVENTS))]
    max_events: Option<u64>,
    /// The peak of the GPU's memory in GB/s, for the roofline [default: as published for the product]
    #[arg(long, value_name = "GB/S", value_parser = super::report::parse_bandwidth)]
    peak_bandwidth: Option<f64>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

fn parse_limit(text: &str, most: u64) -> Result<u64, String> {
    let limit = Some(parse_integer(text)?).filter(|&limit| limit <= most);
    limit.ok_or_else(|| format!("a browser can hold at most {}", thousands(most)))
}

/// The result.
#[derive(Debug, Serialize)]
pub struct Written {
    /// The page.
    pub output: String,
    bytes: u64,
    dispatches: Vec<Embedded>,
    run: Option<EmbeddedRun>,
    warnings: Vec<Error>,
}

impl View {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let written = self.write()?;
        output.result(&written, || written.describe())?;
        Ok(ExitCode::SUCCESS)
    }

    /// Of everything in `path`.
    pub fn whole(path: &Path, output: PathBuf) -> Self {
        Self { path: path.to_owned(), output: Some(output), ..Self::default() }
    }

    pub fn write(&self) -> Result<Written> {
        let file = self.output.clone().unwrap_or_else(|| default_name(&self.path));
        // Refuses a bad name before the long part, and leaves nothing behind if that is interrupted.
        drop(start_output(&file)?);
        let options = self.decode.options();
        let run = self.selection.open_with(&self.path, &options, Input::run)?;
        if run.traces.is_empty() {
            self.selection.require_no_waves()?;
        }
        let request = Request {
            path: &self.path,
            selectors: self.selection.selectors(),
            settings: self.selection.settings(self.peak_bandwidth),
            scope: self.selection.scope(),
            source_text: &|path| att_decode::source_in_folders(path, &options.source_dirs),
            max_instructions: self.max_instructions.unwrap_or(DEFAULT_INSTRUCTIONS),
            max_events: self.max_events.unwrap_or(DEFAULT_EVENTS),
        };
        publish(att_viewer::view(&run, &request)?, &file)
    }
}

fn start_output(file: &Path) -> Result<OutputFile> {
    if file == Path::new("-") {
        return Err(Code::Usage
            .error("the page cannot go to standard output")
            .hint("name a file, such as trace.html"));
    }
    OutputFile::new(file)
}

/// `gemm.html` for `traces/gemm.tar.gz`; if that is taken, `gemm-2.html` and so on.
fn default_name(path: &Path) -> PathBuf {
    let path = path.canonicalize().unwrap_or_default();
    let name = if path.is_dir() { path.file_name() } else { path.file_prefix() };
    let name = name.unwrap_or("trace".as_ref()).to_string_lossy();
    let numbered = (1_u64..)
        .map(|number| if number == 1 { format!("{name}.html") } else { format!("{name}-{number}.html") });
    numbered.map(PathBuf::from).find(|file| file.symlink_metadata().is_err()).expect("the names never end")
}

/// Writes a page, and prints its warnings.
pub fn publish(Page { html, dispatches, run, warnings }: Page, file: &Path) -> Result<Written> {
    let output = start_output(file)?;
    let file = std::path::absolute(file).at("find", file)?;
    output.file()?.write_all(html.as_bytes()).at("write", &file)?;
    output.publish()?;
    warn_all(&warnings);
    Ok(Written { output: file.display().to_string(), bytes: html.len() as u64, dispatches, run, warnings })
}

impl Written {
    /// What the page holds, and its name last.
    pub fn describe(&self) -> String {
        let sum = |count: fn(&Embedded) -> usize| {
            thousands(self.dispatches.iter().map(count).sum::<usize>() as u64)
        };
        let of_run = self.run.as_ref().map(|run| match run.events {
            0 => "the summary of the run".to_owned(),
            all => format!("{} of {} events of the run", thousands(run.embedded_events), thousands(all)),
        });
        let of_waves = (!self.dispatches.is_empty()).then(|| {
            let (embedded, all) = (sum(|it| it.embedded_instructions), sum(|it| it.instructions));
            format!("{embedded} of {all} instructions in {} waves", sum(|it| it.waves))
        });
        let origin = self.dispatches.iter().find_map(|dispatch| dispatch.origin);
        let origin = origin.or_else(|| self.run.as_ref()?.origin.as_deref());
        format!(
            "The page holds {} ({:.1} MB{}).\nOpen in a browser: {}",
            [of_waves, of_run].into_iter().flatten().collect::<Vec<_>>().join(", and "),
            self.bytes as f64 / 1e6,
            origin.map(|label| format!("; {label}")).unwrap_or_default(),
            printable(&self.output),
        )
    }
}
