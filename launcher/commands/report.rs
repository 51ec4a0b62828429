//! `att-launch report`.

use std::path::PathBuf;
use std::process::ExitCode;

use att_input::Records;
use att_model::Result;
use att_report::Request;
use clap::builder::PossibleValuesParser;

use crate::flags::{DecodeFlags, SelectionFlags};
use crate::output::{self, Output};

pub const EXAMPLES: &str = "Examples:
  att-launch report att-trace-gemm
  att-launch report att-trace-gemm --show waits,hotspots --top 10
  att-launch report att-trace-gemm --show iteration --markdown
  att-launch report 4711_kernel_trace.csv
  att-launch report rocprofv3-output --kernel gemm --rank 3 --iterations 10-14 --json";

/// The arguments of `report`.
#[derive(Debug, clap::Args)]
pub struct Report {
    /// A capture root, a rocprofv3 output folder, a UI folder, one .att, CSV, JSON or rocpd file, or an archive
    path: PathBuf,
    /// Print these sections instead of the summary. With --json, listing and iteration add their long lists
    #[arg(long, value_name = "SECTION", value_delimiter = ',', ignore_case = true, value_parser = sections())]
    show: Vec<String>,
    /// The most entries of each ranked list [default: 20; in JSON, the lists under `run` are whole]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The peak of the GPU's memory in GB/s, for the counters' metrics [default: as published for the product]
    #[arg(long, value_name = "GB/S", value_parser = parse_bandwidth)]
    peak_bandwidth: Option<f64>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with_all = ["json", "text"])]
    markdown: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

fn sections() -> PossibleValuesParser {
    PossibleValuesParser::new(Request::section_names())
}

impl Report {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let request = Request::new(output::format(self.markdown), &self.show, self.top);
        let records = match () {
            () if request.asks_for_run_alone() => Records::Alone,
            () if request.asks_for_run() => Records::All,
            () if output.json || self.show.is_empty() => Records::IfFew,
            () => Records::OfPasses,
        };
        let run =
            self.selection.open_with(&self.path, &self.decode.options(), |input| input.run_with(records))?;
        if run.traces.is_empty() {
            self.selection.require_no_waves()?;
            request.require_no_waves()?;
        }
        let settings = self.selection.settings(self.peak_bandwidth);
        let mut explanation = att_analysis::explain(&run, &self.selection.scope(), &settings)?;
        for warning in explanation.run().iter().flat_map(|run| &run.warnings) {
            output::warn(&warning.clone().into());
        }
        if output.json {
            request.cut(&mut explanation);
        }
        output.result_or_failure(&explanation, || request.text(&explanation), explanation.failure())
    }
}

/// Reads GB/s as bytes per second.
pub fn parse_bandwidth(text: &str) -> Result<f64, String> {
    let rate = text.trim().parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0);
    rate.map(|rate| rate * 1e9)
        .ok_or_else(|| format!("`{text}` is not a bandwidth in GB/s; write it like 5300"))
}
