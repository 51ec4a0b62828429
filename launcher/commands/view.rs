//! `view`: the HTML page.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use att_analysis::Comparison;
use att_formats::OutputFile;
use att_model::{Code, Error, IoContext, Result, WaveSource, parse_integer, printable, thousands};
use att_viewer::{DEFAULT_INSTRUCTIONS, Embedded, MOST_INSTRUCTIONS, Page};
use serde::Serialize;

use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{Output, warn_all};

pub const EXAMPLES: &str = "\
Examples:
  att-launch view TRACE
  att-launch view TRACE --kernel gemm --output gemm.html
  att-launch view TRACE --wave se0 --iterations 10-14 --output small.html";

/// How many of the waves that did not fit a warning names.
const NAMED_WAVES: usize = 4;

/// The flags of `view`.
#[derive(Debug, Default, clap::Args)]
pub struct View {
    /// A capture root, a rocprofv3 output folder, a UI folder, an .att file or an archive
    path: PathBuf,
    /// The file to write; it must not exist [default: PATH's name with .html, in the current folder]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Embed waves up to this many instructions; the statistics always cover all [default: 8000000]
    #[arg(long, value_name = "N", value_parser = parse_limit)]
    max_instructions: Option<u64>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

fn parse_limit(text: &str) -> Result<u64, String> {
    let limit = Some(parse_integer(text)?).filter(|&limit| limit <= MOST_INSTRUCTIONS);
    limit.ok_or_else(|| format!("a browser can hold at most {}", thousands(MOST_INSTRUCTIONS)))
}

/// The result.
#[derive(Debug, Serialize)]
pub struct Written {
    /// The page.
    pub output: String,
    bytes: u64,
    dispatches: Vec<Embedded>,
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
        let run = self.selection.open(&self.path, &self.decode.options_for_rereading())?;
        let limit = self.max_instructions.unwrap_or(DEFAULT_INSTRUCTIONS);
        publish(att_viewer::view(&run, &self.selection.scope(), limit)?, &file)
    }
}

/// Writes the page of `diff --html`. The reports must not have been cut to their top entries.
pub fn write_comparison(
    file: &Path,
    before: &dyn WaveSource,
    after: &dyn WaveSource,
    comparison: &Comparison,
) -> Result<Written> {
    publish(att_viewer::compare(before, after, comparison)?, file)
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

fn publish(Page { html, dispatches, mut warnings }: Page, file: &Path) -> Result<Written> {
    let output = start_output(file)?;
    let file = std::path::absolute(file).at("find", file)?;
    output.file()?.write_all(html.as_bytes()).at("write", &file)?;
    output.publish()?;
    warnings.extend(dispatches.iter().filter_map(left_out));
    warn_all(&warnings);
    Ok(Written { output: file.display().to_string(), bytes: html.len() as u64, dispatches, warnings })
}

fn left_out(embedded: &Embedded) -> Option<Error> {
    let (names, tracks) = (&embedded.waves_left_out, embedded.tracks_left_out);
    let mut parts = Vec::new();
    if !names.is_empty() {
        let more = if names.len() > NAMED_WAVES { ", ..." } else { "" };
        let named = names[..names.len().min(NAMED_WAVES)].join(", ");
        parts.push(format!("{} of {} waves ({named}{more})", names.len(), embedded.waves));
    }
    if tracks > 0 {
        parts.push(format!("{tracks} occupancy or counter tracks"));
    }
    let message = format!(
        "dispatch {}: {} did not fit in the timeline whole; the statistics cover them",
        embedded.dispatch_id,
        parts.join(" and ")
    );
    let hint = "choose a part with --launch, --dispatch-id, --wave or --cycles, or raise --max-instructions";
    (!parts.is_empty()).then(|| Code::PageLimit.error(message).hint(hint))
}

impl Written {
    /// What the page holds, and its name last.
    pub fn describe(&self) -> String {
        let sum = |count: fn(&Embedded) -> usize| {
            thousands(self.dispatches.iter().map(count).sum::<usize>() as u64)
        };
        let origin = self.dispatches.iter().find_map(|dispatch| dispatch.origin);
        format!(
            "The page holds {} of {} instructions in {} waves ({:.1} MB{}).\nOpen in a browser: {}",
            sum(|dispatch| dispatch.embedded_instructions),
            sum(|dispatch| dispatch.instructions),
            sum(|dispatch| dispatch.waves),
            self.bytes as f64 / 1e6,
            origin.map(|label| format!("; {label}")).unwrap_or_default(),
            printable(&self.output),
        )
    }
}
