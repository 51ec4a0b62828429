//! `list`, and rocprofv3's `-L`: what each GPU can collect.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use att_capture::Options;
use att_capture::offer::{GpuOffer, Intervals, OfferedCounter, Step};
use att_model::{Result, aligned_columns, counted, known, printable, shortened};
use att_workflow::list::{Fit, List};
use att_workflow::question::Question;
use clap::ValueHint;

use crate::output::{Output, note, warn_all};

pub const EXAMPLES: &str = "\
Examples:
  att-launch list
  att-launch list lds
  att-launch list --pmc FETCH_SIZE WRITE_SIZE TCC_HIT_sum
  att-launch list --json -- python3 train.py";

/// The characters of a description in the table. JSON has all.
const DESCRIPTION_WIDTH: usize = 70;

/// The flags of `list`.
#[derive(Debug, clap::Args)]
pub struct ListCommand {
    /// Show only the counters whose name or description holds this
    #[arg(value_name = "TEXT")]
    wanted: Option<String>,
    /// Say whether these counters fit one run, or else how they would be split
    #[arg(long, value_name = "NAME", num_args = 1..)]
    pmc: Vec<String>,
    /// The same for SPM
    #[arg(long, value_name = "NAME", num_args = 1..)]
    spm: Vec<String>,
    /// Add the counters that this file defines
    #[arg(short = 'E', long, value_name = "FILE")]
    extra_counters: Option<PathBuf>,
    /// Only these GPUs, counted from 0 among all the machine's
    #[arg(long, value_name = "N")]
    gpu_index: Option<String>,
    /// Ask the SDK that this application would load. It is not run
    #[arg(last = true, value_name = "APP", value_hint = ValueHint::CommandWithArguments)]
    application: Vec<OsString>,
}

impl ListCommand {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        if let Some(question) = Question::pending() {
            let ask = |options| {
                att_session::survey(&question.library, &options, question.lists_gpus, &question.scratch)
            };
            question.answer(&Options::from_variables(std::env::vars_os()).and_then(ask))?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut options = Options { extra_counters: self.extra_counters, ..Options::default() };
        let gpus = self.gpu_index.unwrap_or_default();
        for (flag, value) in
            [("--pmc", self.pmc.join(",")), ("--spm", self.spm.join(",")), ("--gpu-index", gpus)]
        {
            options.set(flag, value)?;
        }
        let mut list = List::take(&options, &self.application)?;
        self.wanted.iter().for_each(|text| list.keep_matching(text));
        warn_all(&list.warnings);
        output.result(&list, || text(&list))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// `-L`. Scripts read rocprofv3's text, so this has its keys.
pub fn as_rocprofv3(options: &Options, application: &[OsString], output: Output) -> Result<()> {
    let list = List::take(&options.without_measuring(), application)?;
    warn_all(&list.warnings);
    list.origin.label().inspect(|label| note(&format!("({label})")));
    output.result(&list, || list.gpus.iter().flat_map(keys_and_values).collect::<Vec<_>>().join("\n"))
}

fn shown(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("{}\n", printable(&line))).collect()
}

fn text(list: &List) -> String {
    let label = list.origin.label().map(|label| format!(" ({label})")).unwrap_or_default();
    let mut lines = vec![format!("rocprofiler-sdk {}{label}", list.sdk_version)];
    if !list.sets.is_empty() {
        return shown(lines.into_iter().chain(list.sets.iter().flat_map(verdict)));
    }
    for (position, gpu) in list.gpus.iter().enumerate() {
        lines.push(String::new());
        lines.extend(services(gpu));
        match list.gpus[..position].iter().find(|earlier| earlier.gfx_target == gpu.gfx_target) {
            _ if gpu.counters.is_empty() => {}
            Some(twin) => lines.push(format!("  counters: as GPU {}", twin.index)),
            None => lines.extend(table(&gpu.counters)),
        }
    }
    shown(lines)
}

fn verdict(set: &Fit) -> Vec<String> {
    if set.fits_one_pass {
        return vec![format!("{} {} fits one pass", set.flag, set.counters.join(" "))];
    }
    let heading = format!("{} does not fit one pass; it takes {}:", set.flag, set.passes.len());
    let passes = set.passes.iter().map(|names| format!("  {} {}", set.flag, names.join(" ")));
    [heading].into_iter().chain(passes).collect()
}

fn services(gpu: &GpuOffer) -> Vec<String> {
    let names: Vec<&str> = [&gpu.gfx_target, &gpu.name].into_iter().flatten().map(String::as_str).collect();
    let mut lines = vec![format!("GPU {}: {}", gpu.index, names.join(" "))];
    for offer in &gpu.pc_sampling {
        let unit = if offer.unit == "time" { "time (microseconds)" } else { &offer.unit };
        lines.push(format!("  PC sampling: {}, by {unit}: {}", offer.method, offer.intervals));
    }
    lines.extend(gpu.spm.map(|intervals| format!("  SPM: by cycles: {intervals}")));
    lines.extend(gpu.unavailable.iter().map(|reason| format!("  no {reason}")));
    lines
}

fn table(counters: &[OfferedCounter]) -> Vec<String> {
    let row = |counter: &OfferedCounter| {
        let other_kind = if counter.expression.is_some() { "derived" } else { "constant" };
        [
            counter.name.clone(),
            counter.block.clone().unwrap_or_else(|| other_kind.to_owned()),
            if counter.spm { "yes" } else { "" }.to_owned(),
            shortened(counter.description.as_deref().unwrap_or_default(), DESCRIPTION_WIDTH),
        ]
    };
    let heading =
        [counted(counters.len() as u64, "counter"), "block".into(), "SPM".into(), "description".into()];
    let rows: Vec<_> = [heading].into_iter().chain(counters.iter().map(row)).collect();
    aligned_columns(&rows, &[false; 4]).into_iter().map(|line| format!("  {line}")).collect()
}

fn keys_and_values(gpu: &GpuOffer) -> Vec<String> {
    let mut pairs = vec![("GPU", Some(gpu.index.to_string())), ("Name", gpu.gfx_target.clone())];
    let intervals = |it: Intervals| {
        [
            ("Min_Interval", Some(it.min_interval.to_string())),
            ("Max_Interval", Some(it.max_interval.to_string())),
        ]
    };
    for offer in &gpu.pc_sampling {
        pairs.extend([("Method", Some(offer.method.clone())), ("Unit", Some(offer.unit.clone()))]);
        pairs.extend(intervals(offer.intervals));
        let flags = if offer.intervals.step == Step::PowerOfTwo { "interval pow2" } else { "none" };
        pairs.push(("Flags", Some(flags.to_owned())));
    }
    if let Some(offered) = gpu.spm {
        pairs.push(("SPM", Some("sclk_cycles".to_owned())));
        pairs.extend(intervals(offered));
    }
    for OfferedCounter { name, description, block, expression, dimensions, .. } in
        gpu.counters.iter().cloned()
    {
        let ranges: Vec<_> =
            dimensions.iter().map(|it| format!("{}[0:{}]", it.name, it.size.saturating_sub(1))).collect();
        pairs.extend([
            ("Counter_Name", Some(name)),
            ("Description", description),
            ("Block", block),
            ("Expression", expression),
            ("Dimensions", known(ranges.join(" "))),
        ]);
    }
    let mut lines = Vec::new();
    for (key, value) in pairs.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        if ["Method", "SPM", "Counter_Name"].contains(&key) {
            lines.push(String::new());
        }
        lines.push(format!("{key:<20}:\t{}", printable(&value)));
    }
    lines.push(String::new());
    lines
}
