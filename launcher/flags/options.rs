//! The capture options as flags, built from their one definition.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use att_capture::Options;
use att_capture::options::{DEFINITIONS, Definition, Group, IGNORED, Ignored, Shape};
use att_model::{Code, Result};
use att_workflow::spelling::{Spelling, Task};
use clap::builder::{OsStringValueParser, PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, ValueHint};

use crate::output::{Stderr, warn};

/// rocprofv3's flags for two options, with their keys and help. They are flags of their own, as they also say
/// where the files go.
const FILE_FLAGS: [(&str, &str); 2] = [
    (
        "output",
        "Put the files in this folder, under rocprofv3's names. It may hold others; earlier results of the same names are moved aside",
    ),
    ("name", "What those names start with; takes folders and %pid%-style keys [default: %hostname%/%pid%]"),
];

/// The heading of what only serves those who come from there.
const ROCPROFV3: &str = "Coming from rocprofv3";

/// The flags of the capture options, and `--input`.
///
/// `INJECTED` adds the options that the launcher decides itself when it runs the application.
#[derive(Debug, Clone, Default)]
pub struct OptionFlags<const INJECTED: bool> {
    spelling: Spelling,
    ignored: Vec<(&'static Ignored, String)>,
}

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = ROCPROFV3, about = None, long_about = None)]
struct InputFlags {
    /// Take options from rocprofv3's JSON, YAML or pmc: lines, or rocprofv2's input.txt; flags override them
    #[arg(short, long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Name the input file's unsupported options in warnings, and run without them
    #[arg(long)]
    skip_unsupported: bool,
}

impl<const INJECTED: bool> OptionFlags<INJECTED> {
    /// The jobs of a capture.
    pub fn tasks(&self) -> Result<Vec<Task>> {
        self.read(true)
    }

    fn read(&self, may_stand_in: bool) -> Result<Vec<Task>> {
        self.ignored.iter().filter_map(|(option, value)| option.warning(value)).for_each(|it| warn(&it));
        Spelling { may_stand_in, ..self.spelling.clone() }.tasks(&Stderr)
    }

    /// The options, for a command that can do only one job.
    pub fn options(&self) -> Result<Options> {
        let mut jobs = self.read(false)?;
        if jobs.len() > 1 {
            let message = format!("the input file has {} jobs, but this command does one", jobs.len());
            return Err(Code::Usage
                .error(message)
                .hint("keep one job, or run them all with att-launch collect"));
        }
        Ok(jobs.remove(0).options)
    }

    /// The value of each flag as it was typed, by its option's key.
    pub fn typed(&self) -> BTreeMap<&'static str, String> {
        self.spelling
            .flags
            .iter()
            .map(|(option, value)| (option.key, value.to_string_lossy().into()))
            .collect()
    }

    fn definitions() -> impl Iterator<Item = &'static Definition> {
        DEFINITIONS
            .iter()
            .filter(|option| INJECTED || ![Group::Injection, Group::Decoder].contains(&option.group))
    }
}

impl<const INJECTED: bool> clap::Args for OptionFlags<INJECTED> {
    fn augment_args(command: clap::Command) -> clap::Command {
        let command =
            command.args(Self::definitions().map(flag)).args(Self::definitions().filter_map(file_flag));
        InputFlags::augment_args(command.args(IGNORED.iter().map(ignored_flag)).args_override_self(true))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl<const INJECTED: bool> clap::FromArgMatches for OptionFlags<INJECTED> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &'static Definition| {
            if let Shape::Sets(_) = option.shape {
                let uses = matches.get_raw_occurrences(option.key)?;
                let sets: Vec<_> =
                    uses.map(|names| names.collect::<Vec<_>>().join(OsStr::new(","))).collect();
                return Some((option, sets.join(OsStr::new(";"))));
            }
            let by_file_flag = || matches.get_raw(file_flag(option)?.get_id().as_str());
            let values: Vec<&OsStr> = matches.get_raw(option.key).or_else(by_file_flag)?.collect();
            let separator = if let Shape::List(_, separator) = option.shape { separator } else { " " };
            Some((option, values.join(separator.as_ref())))
        };
        let input = InputFlags::from_arg_matches(matches)?;
        let mut file_flags = Self::definitions().filter_map(file_flag);
        let spelling = Spelling {
            flags: Self::definitions().filter_map(given).collect(),
            input: input.input,
            skip_unsupported: input.skip_unsupported,
            names_root: matches.contains_id("output"),
            names_files_as_rocprofv3: file_flags.any(|flag| matches.contains_id(flag.get_id().as_str())),
            may_stand_in: false,
        };
        let ignored =
            |option: &'static Ignored| Some((option, matches.get_one::<String>(option.flag)?.clone()));
        Ok(Self { spelling, ignored: IGNORED.iter().filter_map(ignored).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

fn flag(option: &'static Definition) -> Arg {
    let default = option.default_text().map(|text| format!(" [default: {text}]")).unwrap_or_default();
    let (short, aliases) =
        if file_flag(option).is_some() { (None, &[][..]) } else { (option.short, option.aliases) };
    let spellings: String = option.aliases.iter().map(|alias| format!("; rocprofv3: --{alias}")).collect();
    let flag = Arg::new(option.key)
        .long(option.flag())
        .short(short)
        .aliases(aliases)
        .aliases(Some(option.key_as_flag()).filter(|key| *key != option.flag()))
        .help(format!("{}{default}", option.help))
        .long_help(format!("{}{default}\n[variable: {}{spellings}]", option.help, option.variable()))
        .help_heading(heading(option))
        .value_parser(OsStringValueParser::new());
    match option.shape {
        Shape::Switch if option.key == "ompt_trace" => {
            flag.value_name("BOOL").num_args(0..).default_missing_value("true")
        }
        Shape::Switch => flag.value_name("BOOL").num_args(0..=1).default_missing_value("true"),
        Shape::Value(name) => flag.value_name(name).allow_negative_numbers(true).value_hint(ValueHint::Other),
        Shape::Path(name) => flag.value_name(name).value_hint(ValueHint::AnyPath),
        Shape::Choice(words) => flag.value_name("WORD").value_parser(Suggested(words)),
        // As in rocprofv3, so that an empty shell variable may follow.
        Shape::List(name, _) | Shape::Sets(name) if ["preload", "pmc", "spm"].contains(&option.key) => {
            flag.value_name(name).num_args(0..).action(ArgAction::Append)
        }
        Shape::List(name, _) | Shape::Sets(name) => {
            flag.value_name(name).num_args(1..).action(ArgAction::Append).allow_negative_numbers(true)
        }
    }
}

fn file_flag(option: &'static Definition) -> Option<Arg> {
    let (_, help) = FILE_FLAGS.iter().find(|(key, _)| *key == option.key)?;
    let (Shape::Path(name) | Shape::Value(name)) = option.shape else { return None };
    let flag = Arg::new(option.aliases[0]).long(option.aliases[0]).short(option.short).value_name(name);
    Some(
        flag.help(*help)
            .help_heading(ROCPROFV3)
            .value_hint(ValueHint::AnyPath)
            .value_parser(OsStringValueParser::new()),
    )
}

fn ignored_flag(option: &'static Ignored) -> Arg {
    let flag = Arg::new(option.flag).long(option.flag).hide(true);
    if option.takes_value { flag } else { flag.num_args(0..=1).default_missing_value("true") }
}

/// The task that help lists an option under. The two large groups are cut into several.
fn heading(option: &Definition) -> &'static str {
    match option.key {
        "kernel_regex" | "exclude_regex" | "mangled_kernels" | "truncate_kernels" => "Which kernels to trace",
        "dispatch" | "dispatch_id" | "after" | "roctx_range" | "max_traces" | "on_trigger" => {
            "Which launches to trace"
        }
        "launch_of" | "collection_period" | "collection_period_unit" => "Which launches to trace",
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
