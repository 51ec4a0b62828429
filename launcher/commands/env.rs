//! `att-launch env`: the variables that inject the tool.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use att_capture::options::keys;
use att_model::{Error, IoContext, Result};
use serde::Serialize;

use crate::flags::{OptionFlags, stack_of, tool_environment};
use crate::libraries;
use crate::output::{Output, warn};

pub const EXAMPLES: &str = "\
Examples:
  (eval \"$(att-launch env --kernel-regex gemm --dispatch 6 --output trace)\"; ./app)
  att-launch env --on-trigger --output trace -- venv/bin/python > att.env
  att-launch env --json --kernel-regex gemm";

/// The flags of `env`.
#[derive(Debug, clap::Args)]
pub struct Env {
    #[command(flatten)]
    options: OptionFlags<true>,
    /// The application that the variables are for, so that they fit its ROCm; it is not run
    #[arg(last = true, value_name = "APP", value_hint = clap::ValueHint::CommandWithArguments)]
    application: Vec<OsString>,
}

#[derive(Serialize)]
struct Injection<'a> {
    variables: BTreeMap<&'a str, &'a str>,
    unset: Vec<&'a str>,
    library: &'a str,
    warnings: &'a [Error],
}

impl Env {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let mut options = self.options.options()?;
        // The variables must mean the same wherever the application starts.
        options.output = options.output.map(anchored).transpose()?;
        options.decoder_dir =
            options.decoder_dir.iter().map(|folder| absolute(folder)).collect::<Result<_>>()?;
        options.launcher =
            options.launcher.as_deref().map(absolute).transpose()?.or(std::env::current_exe().ok());
        let stack = stack_of(&self.application, &absolute(".".as_ref())?);
        let warnings = stack.warnings(&options);
        warnings.iter().for_each(warn);
        let variables = tool_environment(&options, &stack)?;
        if output.json {
            let library = libraries::TOOL.path()?;
            output.result(&Injection::new(&variables, &library, &warnings)?, String::new)?;
        } else {
            // Bytes, as a path need not be UTF-8.
            let script: Vec<u8> =
                variables.iter().flat_map(|(name, value)| shell_line(name, value.as_deref())).collect();
            io::stdout().write_all(&script).at("write", "standard output")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl<'a> Injection<'a> {
    fn new(
        changes: &'a [(String, Option<OsString>)],
        library: &'a Path,
        warnings: &'a [Error],
    ) -> Result<Self> {
        let mut injection = Self {
            variables: BTreeMap::new(),
            unset: Vec::new(),
            library: utf8(library.as_os_str())?,
            warnings,
        };
        for (name, value) in changes {
            match value {
                Some(value) => drop(injection.variables.insert(name, utf8(value)?)),
                None => injection.unset.push(name),
            }
        }
        Ok(injection)
    }
}

fn utf8(value: &OsStr) -> Result<&str> {
    value.to_str().ok_or_else(|| {
        Error::new("not_utf8", format!("JSON cannot hold the path {}, which is not UTF-8", value.display()))
            .hint("leave out --json, or choose another path")
    })
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).at("find", path)
}

/// Puts the working directory before a relative output pattern. Each process expands the keys itself.
fn anchored(pattern: PathBuf) -> Result<PathBuf> {
    let expanded = keys::Process::current(&Default::default()).expand(pattern.as_os_str());
    Ok(if Path::new(&expanded).is_absolute() {
        pattern
    } else {
        keys::escape(&absolute(".".as_ref())?).join(pattern)
    })
}

/// Always in single quotes, inside which no POSIX shell expands anything.
fn shell_line(name: &str, value: Option<&OsStr>) -> Vec<u8> {
    let Some(value) = value else { return format!("unset {name}\n").into_bytes() };
    let quoted = value.as_bytes().split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
    [format!("export {name}='").as_bytes(), &quoted, b"'\n"].concat()
}
