//! The flags that choose dispatches, and a part of each. `report`, `diff`, `view` and `export` share them.

use std::ops::RangeInclusive;
use std::path::Path;

use att_analysis::{RunSettings, Scope, Span};
use att_decode::DecodeOptions;
use att_input::{Input, Selection};
use att_model::{Code, Result, Run, WavePattern, parse_integer};
use regex::Regex;

use crate::output;

/// Which dispatches, waves and cycles to use.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectionFlags {
    /// Only kernels whose name or label matches
    #[arg(long, value_name = "REGEX")]
    kernel: Option<Regex>,
    /// Only these launches of each kernel, counted from 1 as when capturing
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_integer)]
    launch: Vec<u64>,
    /// Only these dispatch ids, the last number in the files' names
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse_integer)]
    dispatch_id: Vec<u64>,
    /// As --dispatch-id; or as --launch, if no trace has that id
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_integer)]
    dispatch: Vec<u64>,
    /// Only these ranks
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_integer)]
    rank: Vec<u64>,
    /// Only these GPUs, by index or by the agent number in file names
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = parse_integer)]
    gpu: Vec<u64>,
    /// Only these processes
    #[arg(long, value_name = "PID", value_delimiter = ',', value_parser = parse_integer)]
    pid: Vec<u64>,
    /// Only these waves: se0_sm1_sl0_wv2, or a part such as se0_sm1
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    wave: Vec<WavePattern>,
    /// The loop to use, by its id or its header's address [default: the hot loop]
    #[arg(long = "loop", value_name = "ID|PC", value_parser = parse_integer)]
    chosen_loop: Option<u64>,
    /// Use whole waves instead of a loop
    #[arg(long, conflicts_with_all = ["chosen_loop", "iterations"])]
    whole_wave: bool,
    /// Only these iterations of that loop, from 0 and inclusive: 10-14, 10- or 10
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_iterations)]
    iterations: Option<RangeInclusive<u32>>,
    /// Only these cycles of each shader engine's clock, without END: 50000-90000 or 50000-
    #[arg(long, value_name = "START-END", value_parser = parse_cycles)]
    cycles: Option<Span>,
    /// The chip, such as gfx942, for files that do not name it
    #[arg(long, value_name = "GFX", value_parser = parse_chip)]
    chip: Option<String>,
    #[arg(skip)]
    side: Option<&'static str>,
}

impl SelectionFlags {
    /// The chosen part of each dispatch.
    pub fn scope(&self) -> Scope {
        Scope {
            waves: self.wave.clone(),
            chosen_loop: self.chosen_loop,
            whole_wave: self.whole_wave,
            iterations: self.iterations.clone(),
            cycles: self.cycles,
            gfx_target: self.chip.clone(),
        }
    }

    /// What the counters' metrics are told.
    pub fn settings(&self, peak_bandwidth: Option<f64>) -> RunSettings {
        RunSettings { gfx_target: self.chip.clone(), peak_bandwidth }
    }

    /// Refuses the flags that choose a part of a thread trace, for a run that is read without one.
    pub fn require_no_waves(&self) -> Result<()> {
        if (Scope { gfx_target: None, ..self.scope() }) == Scope::default() {
            return Ok(());
        }
        let message =
            "--wave, --loop, --whole-wave, --iterations and --cycles need a thread trace, and none is read";
        Err(Code::NoTrace.error(message).hint("leave them out, or capture with --att"))
    }

    /// The chosen dispatches.
    pub fn selection(&self) -> Selection {
        Selection {
            kernel: self.kernel.clone(),
            launches: self.launch.clone(),
            dispatch_ids: self.dispatch_id.clone(),
            ids_or_launches: self.dispatch.clone(),
            ranks: self.rank.clone(),
            gpus: self.gpu.clone(),
            pids: self.pid.clone(),
            side: self.side,
        }
    }

    /// The flags that choose launches, as they would be typed, if there are any.
    pub fn selectors(&self) -> Option<String> {
        let mut words =
            Vec::from_iter(self.kernel.iter().flat_map(|it| ["--kernel".to_owned(), it.to_string()]));
        for (flag, numbers) in [
            ("--launch", &self.launch),
            ("--dispatch-id", &self.dispatch_id),
            ("--dispatch", &self.dispatch),
            ("--rank", &self.rank),
            ("--gpu", &self.gpu),
            ("--pid", &self.pid),
        ] {
            let list = numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
            words.extend([flag.to_owned(), list].into_iter().filter(|_| !numbers.is_empty()));
        }
        att_model::known(att_model::shell_quoted(&words))
    }

    /// Opens any path, prints what was passed over, and gives the chosen part of the run that `read` makes of it.
    pub fn open_with(
        &self,
        path: &Path,
        options: &DecodeOptions,
        read: impl FnOnce(&Input) -> Result<Run>,
    ) -> Result<Run> {
        let input = Input::open(path, options)?;
        self.pick(&input, read(&input))
    }

    /// Prints what was passed over in reading a run, and gives the chosen part of it.
    pub fn pick(&self, input: &Input, run: Result<Run>) -> Result<Run> {
        output::warn_all(&input.warnings());
        output::notes(&input.notes());
        let selected = self.selection().pick(run?)?;
        output::notes(&selected.notes);
        Ok(selected.run)
    }

    /// For one side of a diff. If it has a number of its own, that replaces those for both sides.
    pub fn for_side(
        &self,
        side: &'static str,
        launch: Option<u64>,
        dispatch_id: Option<u64>,
        dispatch: Option<u64>,
    ) -> Self {
        let flags = Self { side: Some(side), ..self.clone() };
        if launch.or(dispatch_id).or(dispatch).is_none() {
            return flags;
        }
        let [launch, dispatch_id, dispatch] = [launch, dispatch_id, dispatch].map(Vec::from_iter);
        Self { launch, dispatch_id, dispatch, ..flags }
    }
}

/// Reads `A-B`, `A..B` or `A:B`, where `B` may be left out. `None` if there is no separator.
fn parse_range(text: &str) -> Result<Option<(u64, u64)>, String> {
    let Some((first, last)) = ["..", "-", ":"].iter().find_map(|separator| text.split_once(separator)) else {
        return Ok(None);
    };
    let last = if last.trim().is_empty() { u64::MAX } else { parse_integer(last)? };
    let first = parse_integer(first)?;
    if first <= last { Ok(Some((first, last))) } else { Err(format!("`{text}` ends before it starts")) }
}

fn parse_iterations(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) =
        parse_range(text)?.map_or_else(|| parse_integer(text).map(|only| (only, only)), Ok)?;
    let narrow = |number| u32::try_from(number).unwrap_or(u32::MAX);
    Ok(narrow(first)..=narrow(last))
}

fn parse_cycles(text: &str) -> Result<Span, String> {
    let (start, end) = parse_range(text)?.ok_or("write a range of cycles, like 50000-90000")?;
    let narrow = |time| i64::try_from(time).unwrap_or(i64::MAX);
    Ok(Span::new(narrow(start), narrow(end)))
}

fn parse_chip(text: &str) -> Result<String, String> {
    let name = text.trim().to_ascii_lowercase();
    let digits = name.strip_prefix("gfx").filter(|digits| (3..=4).contains(&digits.len()));
    let valid = digits.is_some_and(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    if valid { Ok(name) } else { Err(format!("`{text}` is not a chip; write it like gfx942")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_read_as_people_type_them() {
        for text in ["10-14", "10..14", "0xA:14", "10 - 14"] {
            assert_eq!(parse_iterations(text), Ok(10..=14), "{text}");
        }
        assert_eq!(parse_iterations("3"), Ok(3..=3));
        assert_eq!(parse_iterations("3-"), Ok(3..=u32::MAX));
        assert_eq!(parse_cycles("50_000-"), Ok(Span::new(50_000, i64::MAX)));
        assert!(parse_iterations("14-10").is_err() && parse_cycles("5").is_err());
    }
}
