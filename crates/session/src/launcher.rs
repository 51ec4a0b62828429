//! The `att-launch` program, which does for an injected tool what is best kept out of the application.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use att_capture::options::{DecodeMode, Options, VARIABLE_PREFIX};

use crate::neighbours;

pub(crate) const LAUNCHER: &str = "att-launch";

/// The launcher that the options name, or one beside the tool library, or one on `PATH`; none if the
/// options keep all work in the process.
pub(crate) fn find(options: &Options) -> Option<PathBuf> {
    if options.decode == DecodeMode::InProcess {
        return None;
    }
    let own = neighbours::own_file().and_then(|file| file.canonicalize().ok());
    let beside = own
        .iter()
        .flat_map(|file| [file.with_file_name(LAUNCHER), file.with_file_name("../bin").join(LAUNCHER)]);
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path =
        env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(LAUNCHER));
    let runs = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    options.launcher.clone().into_iter().chain(beside).chain(on_path).find(runs)
}

/// A command for it, without the application's options and input.
pub(crate) fn command(launcher: &Path) -> Command {
    let mut command = Command::new(launcher);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with(VARIABLE_PREFIX)) {
        command.env_remove(name);
    }
    // The application's preloaded libraries were not made for the launcher.
    command.env_remove("LD_PRELOAD").stdin(Stdio::null());
    command
}
