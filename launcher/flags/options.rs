//! The capture options as flags, built from their one definition.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use att_capture::Options;
use att_capture::options::{DEFINITIONS, Definition, Group, Shape};
use att_model::{Code, Error, Result};
use att_workflow::input_file::{self, Job};
use clap::builder::{OsStringValueParser, PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, ValueHint};

use crate::output::warn;

/// The flags of the capture options, and `--input`.
///
/// `INJECTED` adds the options that the launcher decides itself when it runs the application.
#[derive(Debug, Clone, Default)]
pub struct OptionFlags<const INJECTED: bool> {
    given: Vec<(&'static Definition, OsString)>,
    input: InputFlags,
}

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Coming from rocprofv3", about = None, long_about = None)]
struct InputFlags {
    /// Take options from rocprofv3's JSON or YAML, or rocprofv2's input.txt; flags override them
    #[arg(short, long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Name the input file's unsupported options in warnings, and run without them
    #[arg(long)]
    skip_unsupported: bool,
    /// Always on
    #[arg(long, visible_alias = "advanced-thread-trace", hide_short_help = true)]
    #[arg(value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    att: Option<String>,
    /// Always on: the results database lists every dispatch
    #[arg(long, hide_short_help = true, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    kernel_trace: Option<String>,
    /// Only rocpd is written; any other format is named in a warning
    #[arg(short = 'f', long, hide_short_help = true, value_name = "FORMAT", num_args = 1..)]
    output_format: Vec<String>,
}

impl<const INJECTED: bool> OptionFlags<INJECTED> {
    /// The options of each job of the input file, or else of the only one. Flags override the file,
    /// and the file overrides variables.
    pub fn jobs(&self) -> Result<Vec<Options>> {
        self.input.att.iter().try_for_each(|switch| input_file::require_tracing(switch))?;
        input_file::other_formats(&self.input.output_format.join(",")).iter().for_each(warn);
        let inherited = Options::from_variables(std::env::vars_os())?;
        let jobs = match &self.input.input {
            Some(path) => input_file::read(path)?,
            None => vec![Job::default()],
        };
        self.report_unsupported(&jobs)?;
        jobs.iter().map(|job| self.merge(inherited.clone(), job)).collect()
    }

    fn merge(&self, mut options: Options, job: &Job) -> Result<Options> {
        job.apply(&mut options)?;
        for (option, value) in &self.given {
            option.set(&mut options, &format!("--{}", option.flag()), value)?;
        }
        options.validate()?;
        Ok(options)
    }

    /// The options, for a command that can do only one job.
    pub fn options(&self) -> Result<Options> {
        let mut jobs = self.jobs()?;
        if jobs.len() > 1 {
            let message = format!("the input file has {} jobs, but this command does one", jobs.len());
            return Err(Code::Usage
                .error(message)
                .hint("keep one job, or run them all with att-launch collect"));
        }
        Ok(jobs.remove(0))
    }

    /// The value of each flag as it was typed, by its option's key.
    pub fn typed(&self) -> BTreeMap<&'static str, String> {
        self.given.iter().map(|(option, value)| (option.key, value.to_string_lossy().into())).collect()
    }

    fn report_unsupported(&self, jobs: &[Job]) -> Result<()> {
        jobs.iter().flat_map(|job| &job.notes).for_each(warn);
        let unsupported: Vec<&Error> = jobs.iter().flat_map(|job| &job.unsupported).collect();
        let Some(first) = unsupported.first().filter(|_| !self.input.skip_unsupported) else {
            unsupported.into_iter().for_each(warn);
            return Ok(());
        };
        let lines: Vec<String> = unsupported.iter().map(ToString::to_string).collect();
        Err(Error::new(&first.code, lines.join("\n"))
            .hint("change the file, or add --skip-unsupported to run without these"))
    }

    fn definitions() -> impl Iterator<Item = &'static Definition> {
        DEFINITIONS
            .iter()
            .filter(|option| INJECTED || ![Group::Injection, Group::Decoder].contains(&option.group))
    }
}

impl<const INJECTED: bool> clap::Args for OptionFlags<INJECTED> {
    fn augment_args(command: clap::Command) -> clap::Command {
        InputFlags::augment_args(command.args(Self::definitions().map(flag)).args_override_self(true))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl<const INJECTED: bool> clap::FromArgMatches for OptionFlags<INJECTED> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &'static Definition| {
            let values: Vec<&OsStr> = matches.get_raw(option.key)?.collect();
            let separator = if let Shape::List(_, separator) = option.shape { separator } else { "" };
            Some((option, values.join(separator.as_ref())))
        };
        Ok(Self {
            given: Self::definitions().filter_map(given).collect(),
            input: InputFlags::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

fn flag(option: &'static Definition) -> Arg {
    let default = option.default_text().map(|text| format!(" [default: {text}]")).unwrap_or_default();
    let spellings: String = option.aliases.iter().map(|alias| format!("; rocprofv3: --{alias}")).collect();
    let flag = Arg::new(option.key)
        .long(option.flag())
        .short(option.short)
        .aliases(option.aliases)
        .aliases(Some(option.key_as_flag()).filter(|key| *key != option.flag()))
        .help(format!("{}{default}", option.help))
        .long_help(format!("{}{default}\n[variable: {}{spellings}]", option.help, option.variable()))
        .help_heading(heading(option))
        .value_parser(OsStringValueParser::new());
    match option.shape {
        Shape::Switch => flag.value_name("BOOL").num_args(0..=1).default_missing_value("true"),
        Shape::Value(name) => flag.value_name(name).allow_negative_numbers(true).value_hint(ValueHint::Other),
        Shape::Path(name) => flag.value_name(name).value_hint(ValueHint::AnyPath),
        Shape::Choice(words) => flag.value_name("WORD").value_parser(Suggested(words)),
        Shape::List(name, _) => {
            flag.value_name(name).num_args(1..).action(ArgAction::Append).allow_negative_numbers(true)
        }
    }
}

/// The task that help lists an option under. The two large groups are cut into several.
fn heading(option: &Definition) -> &'static str {
    match option.key {
        "kernel_regex" | "exclude_regex" | "mangled_kernels" | "truncate_kernels" => "Which kernels to trace",
        "dispatch" | "dispatch_id" | "after" | "roctx_range" | "max_traces" | "on_trigger" => {
            "Which launches to trace"
        }
        "gpu_index" | "gpu_name" | "ranks" | "rank_variable" | "size_variable" => {
            "Which GPUs and ranks to trace"
        }
        "consecutive_kernels" | "selected_regions" | "selected_regions_ref_count" => {
            "Several kernels in one trace"
        }
        "counters" | "counter_period" | "counters_target_only" | "activity" => "Counters in the trace",
        _ => option.group.heading(),
    }
}

/// Offers words to help and completions, and leaves the checking to the option's definition.
#[derive(Debug, Clone, Copy)]
struct Suggested(&'static [&'static str]);

impl TypedValueParser for Suggested {
    type Value = OsString;

    fn parse_ref(&self, _: &clap::Command, _: Option<&Arg>, value: &OsStr) -> Result<OsString, clap::Error> {
        Ok(value.to_owned())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}

/// The refusal of a flag of rocprofv3 that is not supported; `None` for any other word.
pub fn unsupported_flag(word: &str) -> Option<Error> {
    let letters = [
        ("-P", "--collection-period"),
        ("-p", "--attach"),
        ("-E", "--extra-counters"),
        ("-L", "--list-avail"),
        ("-S", "--summary"),
        ("-D", "--summary-per-domain"),
        ("-s", "--sys-trace"),
        ("-r", "--runtime-trace"),
    ];
    let long = letters.iter().find(|(letter, _)| *letter == word).map_or(word, |(_, long)| long);
    let long = long.split('=').next().filter(|long| long.starts_with("--"))?;
    Definition::find(long).err().filter(|refusal| refusal.code == Code::UnsupportedOption)
}
