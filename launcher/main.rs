//! The `att-launch` command: flags to settings, running the application, printing.

mod allocator;
mod bundle;
mod capture;
mod cli;
mod decode;
mod demo;
mod explain;
mod export;
mod inject;
mod libraries;
mod machine;
mod output;
mod view;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

fn main() -> ExitCode {
    cli::run(std::env::args_os().collect())
}
