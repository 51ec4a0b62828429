//! `att-launch window`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;

use att_analysis::window::{self, Interval, Located, Marker};
use att_input::{Input, OneDispatch, Opened, Prefer, Selection};
use att_model::{
    Code, Origin, Result, WaveKey, WaveSource, parse_integer, printable, serialize_path, thousands,
};
use regex::Regex;
use serde::Serialize;

use crate::flags::DecodeFlags;
use crate::output::{self, Output};

pub const EXAMPLES: &str = "Examples:
  att-launch window att-trace-gemm --first 10 --last 14
  att-launch window att-trace-gemm --loop-pc 0x1f40 --first 10 --last 14 --unroll 2
  att-launch window att-trace-gemm --instruction-regex '^s_cbranch' --wave se0_sm1_sl0_wv0.json";

const MOST_ITERATIONS_LISTED: usize = 64;

/// The arguments of `window`.
#[derive(Debug, clap::Args)]
pub struct Window {
    /// A capture root, a rocprofv3 output folder, one UI folder or .att file, or an archive
    #[arg(value_name = "ROOT")]
    path: PathBuf,
    /// The first iteration [default: the first]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    first: Option<i64>,
    /// The last iteration, included [default: the last that has an end]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    last: Option<i64>,
    /// Count iterations from 1
    #[arg(long)]
    one_based: bool,
    /// How many iterations of the source's loop one measured iteration holds [default: 1]
    #[arg(long, value_name = "N")]
    unroll: Option<NonZeroU32>,
    /// The UI folder, relative to the root, if there are several
    #[arg(long, value_name = "DIR")]
    ui: Option<PathBuf>,
    /// The dispatch by its id, the last number in its files' names, if there are several
    #[arg(long, value_name = "ID", value_parser = parse_integer)]
    dispatch_id: Option<u64>,
    /// The dispatch by its launch number, counted from 1 as when capturing
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    launch: Option<u64>,
    /// As --dispatch-id; or as --launch, if no trace has that id
    #[arg(long, value_name = "N", value_parser = parse_integer)]
    dispatch: Option<u64>,
    /// The wave, such as se0_sm0_sl0_wv0.json [default: the lowest that ran the marker]
    #[arg(long, value_name = "FILE", value_parser = wave)]
    wave: Option<WaveKey>,
    #[command(flatten)]
    marker: MarkerFlags,
    #[command(flatten)]
    decode: DecodeFlags,
}

#[derive(Debug, clap::Args)]
#[command(
    next_help_heading = "The marker, which runs once in each iteration [default: the hot loop's header]"
)]
struct MarkerFlags {
    /// The instruction at this address, as in code.json
    #[arg(long, group = "marker", value_name = "ADDRESS", value_parser = parse_integer)]
    loop_pc: Option<u64>,
    /// The instruction with this row id
    #[arg(long, group = "marker", value_name = "N", value_parser = parse_integer)]
    code_id: Option<u64>,
    /// The one instruction whose text contains a match
    #[arg(long, group = "marker", value_name = "REGEX")]
    instruction_regex: Option<Regex>,
    /// Pass over this many occurrences
    #[arg(long, value_name = "N", default_value_t = 0)]
    occurrence_offset: usize,
    /// Keep every Nth occurrence. Without this, a barrier's two records count as one
    #[arg(long, value_name = "N")]
    occurrence_stride: Option<NonZeroUsize>,
}

fn wave(text: &str) -> Result<WaveKey, String> {
    text.rsplit('/').next().unwrap_or(text).parse()
}

#[derive(Debug, Serialize)]
struct Measured {
    #[serde(serialize_with = "serialize_path")]
    root: PathBuf,
    /// `None` if the raw trace was read.
    ui_directory: Option<String>,
    dispatch_id: Option<u64>,
    kernel: Option<String>,
    origin: Origin,
    /// No marker was given.
    hot_loop: bool,
    #[serde(flatten)]
    window: window::Window,
}

impl Window {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let input = Input::open(&self.path, &self.decode.options_for_rereading())?;
        // Row ids and cycles are for use in the viewer, which shows the bundle.
        let OneDispatch { place, opened: dispatch, notes } =
            input.open_only(Prefer::Bundle, self.ui.as_deref(), &self.selection())?;
        input.warnings().iter().for_each(output::warn);
        output::notes(&notes);
        let given = self.marker.given();
        let hot_loop = given.is_none();
        let marker = given.map_or_else(|| hot_loop_header(&dispatch), Ok)?;
        let located = match dispatch.bundle() {
            Some(bundle) => {
                let read = |position: usize, wave: &mut _| bundle.read_wave(&bundle.waves()[position], wave);
                Located::among(bundle.code(), &bundle.wave_keys(), read, &marker, self.wave)
            }
            None => Located::in_source(&dispatch, &marker, self.wave),
        };
        let measured = Measured {
            root: input.path().to_owned(),
            ui_directory: dispatch.bundle().map(|_| place.path),
            dispatch_id: place.name.map(|name| name.dispatch),
            kernel: dispatch.info().kernel_name(),
            origin: dispatch.info().origin,
            hot_loop,
            window: located.map_err(|error| input.explain(error))?.window(self.interval())?,
        };
        measured.window.warnings.iter().for_each(output::warn);
        output.result(&measured, || measured.text())?;
        Ok(ExitCode::SUCCESS)
    }

    fn interval(&self) -> Interval {
        let Self { first, last, one_based, unroll, .. } = *self;
        Interval {
            first,
            last,
            one_based,
            unroll,
            offset: self.marker.occurrence_offset,
            stride: self.marker.occurrence_stride,
        }
    }

    fn selection(&self) -> Selection {
        let [launches, dispatch_ids, ids_or_launches] =
            [self.launch, self.dispatch_id, self.dispatch].map(Vec::from_iter);
        Selection { launches, dispatch_ids, ids_or_launches, ..Selection::default() }
    }
}

impl MarkerFlags {
    fn given(&self) -> Option<Marker> {
        let by_text = self.instruction_regex.clone().map(Marker::Text);
        self.loop_pc.map(Marker::Address).or(self.code_id.map(Marker::CodeId)).or(by_text)
    }
}

fn hot_loop_header(dispatch: &Opened) -> Result<Marker> {
    att_analysis::hot_loop(dispatch)?.map(|(_, pc)| Marker::Pc(pc)).ok_or_else(|| {
        Code::NoLoop
            .error("no traced wave ran a loop")
            .hint("`att-launch report` explains a kernel without loops; a marker can be named with --loop-pc")
    })
}

impl Measured {
    fn text(&self) -> String {
        let (window, marker) = (&self.window, &self.window.marker);
        let mut lines = Vec::from_iter(self.origin.label().map(String::from));
        lines.push(format!(
            "iterations {} to {} ({}) of {}: cycles {} to {}",
            window.first_iteration,
            window.last_iteration,
            window.numbering,
            window.wave,
            window.start_cycle,
            window.end_cycle
        ));
        let unrolled =
            if window.unroll > 1 { format!(" (unrolled {} times)", window.unroll) } else { String::new() };
        lines.push(format!(
            "{} cycles, {:.1} for each of {} iterations{unrolled}",
            thousands(window.duration_cycles),
            window.cycles_per_logical_iteration,
            thousands(window.logical_iterations)
        ));
        lines.push(format!(
            "{} {}, row {}, {} occurrences: {}",
            if self.hot_loop { "hot loop's header" } else { "marker" },
            marker.pc,
            marker.code_id,
            thousands(marker.occurrences as u64),
            printable(&marker.instruction)
        ));
        lines.push(format!("\n{:>9} {:>12} {:>10}", "iteration", "start", "cycles"));
        let mut start = window.start_cycle;
        for (iteration, &cycles) in
            (window.first_iteration..).zip(&window.iteration_cycles).take(MOST_ITERATIONS_LISTED)
        {
            lines.push(format!("{iteration:>9} {start:>12} {:>10}", thousands(cycles)));
            start += cycles;
        }
        if let more @ 1.. = window.iteration_cycles.len().saturating_sub(MOST_ITERATIONS_LISTED) {
            lines.push(format!("and {more} more, which --json lists"));
        }
        lines.join("\n")
    }
}
