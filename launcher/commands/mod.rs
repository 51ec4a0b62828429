//! The commands. Each turns its flags into settings, calls a library, and prints.

pub mod collect;
mod completions;
mod decode;
mod demo;
mod diff;
mod env;
mod export;
mod keep_text;
mod kernels;
mod list;
mod man;
mod package;
mod probe;
mod profile;
mod replay;
mod report;
mod trigger;
mod validate;
mod view;
mod window;
mod write_results;

use std::process::ExitCode;

use att_model::Result;

use crate::output::Output;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Find an application's costliest kernels, and what limits each
    #[command(after_help = profile::EXAMPLES)]
    Profile(Box<profile::Profile>),
    /// Trace an application, with the result on standard output
    #[command(after_help = collect::EXAMPLES)]
    Collect(Box<collect::Collect>),
    /// List an application's kernels, and say how to trace the costliest
    #[command(after_help = kernels::EXAMPLES)]
    Kernels(Box<kernels::Kernels>),
    /// Turn a raw capture, ours or rocprofv3's, into viewer bundles
    #[command(after_help = decode::EXAMPLES)]
    Decode(decode::Decode),
    /// Say which instruction stalls a kernel, why, and what to try
    #[command(after_help = report::EXAMPLES)]
    Report(report::Report),
    /// Say whether a change made a kernel faster, and where stalls moved
    #[command(after_help = diff::EXAMPLES)]
    Diff(diff::Diff),
    /// Write one HTML page: summary, timeline, and source beside ISA
    #[command(after_help = view::EXAMPLES)]
    View(view::View),
    /// Write a trace for Perfetto or ROCm Optiq, or as tables
    #[command(after_help = export::EXAMPLES)]
    Export(export::Export),
    /// Check a capture, and give a verdict on each dispatch
    #[command(after_help = validate::EXAMPLES)]
    Validate(validate::Validate),
    /// Validate a capture, and pack it into a reproducible archive
    #[command(after_help = package::EXAMPLES)]
    Package(package::Package),
    /// Give the cycles of some loop iterations in one wave
    #[command(after_help = window::EXAMPLES)]
    Window(Box<window::Window>),
    /// Print the variables that inject the tool without the launcher
    #[command(after_help = env::EXAMPLES)]
    Env(Box<env::Env>),
    /// Take a trace now from an application that runs with --on-trigger
    #[command(after_help = trigger::EXAMPLES)]
    Trigger(Box<trigger::Trigger>),
    /// Show this machine's ROCm libraries and GPUs, and which are idle
    #[command(after_help = probe::EXAMPLES)]
    Probe(probe::Probe),
    /// List each GPU's counters, methods of PC sampling and SPM
    #[command(after_help = list::EXAMPLES)]
    List(Box<list::ListCommand>),
    /// Play a recorded capture as an application would, with no GPU
    #[command(after_help = replay::EXAMPLES)]
    Replay(Box<replay::Replay>),
    /// Profile a synthetic application, with no GPU and no ROCm
    #[command(after_help = demo::EXAMPLES)]
    Demo(demo::Demo),
    /// Print a shell's completions
    #[command(after_help = completions::EXAMPLES)]
    Completions(completions::Completions),
    /// Print the man page
    #[command(after_help = man::EXAMPLES)]
    Man(man::Man),
    /// Write a process's results; the tool library runs this when the application exits
    #[command(hide = true)]
    WriteResults(write_results::WriteResults),
    /// Keep the text of a process's instructions; the tool library runs this where it is not to decode
    #[command(hide = true)]
    KeepText(keep_text::KeepText),
}

impl Command {
    /// Whether the result is JSON unless it goes to a terminal, as scripts expect of these commands.
    pub fn json_when_piped(&self) -> bool {
        match self {
            Self::Collect(_) | Self::Validate(_) | Self::Package(_) | Self::Window(_) => true,
            Self::Probe(probe) => !probe.self_test,
            _ => false,
        }
    }

    /// `definition` gives the whole command line, for the commands that describe it.
    pub fn run(self, output: Output, definition: fn() -> clap::Command) -> Result<ExitCode> {
        match self {
            Self::Profile(command) => command.run(output),
            Self::Collect(command) => command.run(output, collect::Form::Collect),
            Self::Kernels(command) => command.run(output),
            Self::Decode(command) => command.run(output),
            Self::Report(command) => command.run(output),
            Self::Diff(command) => command.run(output),
            Self::View(command) => command.run(output),
            Self::Export(command) => command.run(output),
            Self::Validate(command) => command.run(output),
            Self::Package(command) => command.run(output),
            Self::Window(command) => command.run(output),
            Self::Env(command) => command.run(output),
            Self::Trigger(command) => command.run(output),
            Self::Probe(command) => command.run(output),
            Self::List(command) => command.run(output),
            Self::Replay(command) => command.run(output),
            Self::Demo(command) => command.run(output),
            Self::Completions(command) => command.run(definition(), output),
            Self::WriteResults(command) => command.run(),
            Self::KeepText(command) => command.run(),
            Self::Man(command) => command.run(definition(), output),
        }
    }
}
