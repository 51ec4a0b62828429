//! The `att-launch` command: flags to settings, running the application, printing.

mod allocator;
mod cli;
mod commands;
mod flags;
mod libraries;
mod output;
mod progress;
mod summary;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

fn main() -> ExitCode {
    allocator::guard_forks();
    cli::run(std::env::args_os().collect())
}
