//! The command line: which command runs, and how its failure is reported.

use std::ffi::OsString;
use std::process::ExitCode;

use att_model::{Code, Error, Result};
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands::Command;
use crate::commands::collect::{Collect, Form};
use crate::output::{FormatFlags, Output};

/// A macro, since both kinds of help join it to other text.
macro_rules! examples {
    () => {
        "\
Examples:
  att-launch profile -- ./app                          Find what is slow and why
  att-launch demo                                      Try that, with no GPU
  att-launch --kernel-regex gemm --launch 6 -- ./app   Trace gemm's sixth launch
  att-launch report TRACE                              Learn what stalls it
  att-launch diff BEFORE AFTER                         See what a change did
  att-launch -i att.yaml -d TRACE -- ./app             Use rocprofv3's options"
    };
}

/// All of `att-launch -h`, which must fit 40 lines of 80 columns.
const SHORT_HELP: &str = concat!(
    examples!(),
    "

{usage-heading} {usage}

Commands:
{subcommands}

Most used options:
  --kernel-regex RE   Trace kernels whose name holds a match
  --launch N          Which launches of each kernel to trace, from 1
  --gpu N|idle        Run the application on this GPU alone
  --output DIR        Where the capture goes
  --json              Print the result as one JSON object
att-launch --help has all options, and att-launch COMMAND --help a command's."
);

const AFTER_HELP: &str = concat!(
    examples!(),
    "

A launch number counts one kernel's launches from 1. A dispatch id counts those of all kernels in a
process, and is the number in file names. --launch and --dispatch-id mean the same in every command.

att-launch collect --help gives each option's variable, and its spelling in rocprofv3.

Exit status: 0 on success; the application's own if it failed (128 + the signal if it was killed);
2 for a bad command line; 1 for any other failure."
);

/// Learn which instruction stalls an AMD GPU kernel, and why.
#[derive(Debug, Parser)]
#[command(
    name = "att-launch",
    version = att_embed::version!(),
    disable_version_flag = true,
    override_usage = "att-launch [OPTIONS] -- APP [ARGS]...\n       att-launch COMMAND ...",
    after_help = AFTER_HELP,
    max_term_width = 120,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(flatten)]
    capture: Collect,
    #[command(flatten)]
    format: FormatFlags,
    /// Print version
    #[arg(short = 'V', short_alias = 'v', long, action = clap::ArgAction::Version, help_heading = None)]
    version: (),
    #[command(subcommand)]
    command: Option<Command>,
}

/// Runs the command that `arguments` name.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let cli = match parse(&arguments) {
        Ok(cli) => cli,
        Err(refusal) => return refuse(&refusal, &arguments),
    };
    let output = Output::new(cli.format, cli.command.as_ref().is_some_and(Command::json_when_piped));
    let outcome = match cli.command {
        Some(command) => command.run(output, Cli::command),
        None => cli.capture.run(output, Form::Bare),
    };
    outcome.unwrap_or_else(|error| fail(output, &error))
}

fn parse(arguments: &[OsString]) -> Result<Cli, clap::Error> {
    let mut definition = definition_for(arguments);
    let matches = definition.try_get_matches_from_mut(arguments)?;
    // The bare form's flags would have no effect on a command that follows them.
    let is_given =
        |flag: &&Arg| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    let stray = definition
        .get_arguments()
        .filter(|flag| !flag.is_global_set())
        .find(is_given)
        .and_then(Arg::get_long);
    if let Some((flag, command)) = stray.zip(matches.subcommand_name()) {
        let message = format!("--{flag} stands before the command `{command}`; put it after");
        return Err(definition.error(ErrorKind::ArgumentConflict, message));
    }
    Cli::from_arg_matches(&matches)
}

/// The command line, with the help that `arguments` would get. That of the commands is not changed.
fn definition_for(arguments: &[OsString]) -> clap::Command {
    // Were any flag to have a long help, clap would give every flag three lines.
    let definition = Cli::command().mut_args(|flag| flag.long_help(None).hide_short_help(false));
    if arguments.len() == 1 || has_flag(arguments, "-h") {
        definition.help_template(SHORT_HELP)
    } else {
        definition
    }
}

/// Whether `flag` is among the launcher's own words, for when they have not been parsed.
fn has_flag(arguments: &[OsString], flag: &str) -> bool {
    arguments.iter().take_while(|word| *word != "--").any(|word| word == flag)
}

/// Reports a failure. A bad option is bad usage, though it has a code of its own.
fn fail(output: Output, error: &Error) -> ExitCode {
    let status = output.failure(error);
    let bad_option = [
        Code::InvalidOption,
        Code::UnknownOption,
        Code::UnsupportedOption,
        Code::ConflictingOptions,
        Code::UnknownCounter,
    ];
    if error.is_any(&bad_option) { ExitCode::from(2) } else { status }
}

/// Prints help, or a usage error in the form that was asked for.
fn refuse(refusal: &clap::Error, arguments: &[OsString]) -> ExitCode {
    let json = has_flag(arguments, "--json");
    if let Some(explained) = explain_unknown_word(refusal) {
        return fail(Output { json }, &explained);
    }
    if json && refusal.use_stderr() {
        let text = refusal.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        return Output { json }.failure(&Code::Usage.error(cause).hint("see att-launch --help"));
    }
    let _ = refusal.print();
    ExitCode::from(if refusal.use_stderr() { 2 } else { 0 })
}

/// Names an application that lacks the `--` before it.
fn explain_unknown_word(refusal: &clap::Error) -> Option<Error> {
    let word =
        refusal.get(ContextKind::InvalidArg).filter(|_| refusal.kind() == ErrorKind::UnknownArgument)?;
    let word = word.to_string();
    let runs_applications = refusal.get(ContextKind::Usage)?.to_string().contains("APP");
    if word.starts_with('-') || !runs_applications {
        return None;
    }
    // Clap suggests no command where the word could be an argument too.
    let commands = Command::augment_subcommands(clap::Command::new("att-launch"));
    let misspelt = commands.try_get_matches_from(["att-launch", &word]).err();
    let hint = match misspelt.as_ref().and_then(|refusal| refusal.get(ContextKind::SuggestedSubcommand)) {
        Some(similar) => format!("a similar command: {similar}; if it is the application, put -- before it"),
        None => "if it is the application, put -- before it; att-launch --help lists the commands".to_owned(),
    };
    Some(Code::Usage.error(format!("`{word}` is no command or flag")).hint(hint))
}
