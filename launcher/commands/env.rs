//! `att-launch env`: the variables that inject the tool.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use att_model::{Code, Error, IoContext, Result};
use att_workflow::injection::Injection;
use serde::Serialize;

use crate::flags::OptionFlags;
use crate::libraries;
use crate::output::{Output, warn};

pub const EXAMPLES: &str = "\
Examples:
  (eval \"$(att-launch env --kernel-regex gemm --launch 6 --output trace)\"; ./app)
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

/// The JSON result.
#[derive(Serialize)]
struct Changes<'a> {
    variables: BTreeMap<&'a str, &'a str>,
    unset: Vec<&'a str>,
    library: &'a str,
    warnings: &'a [Error],
}

impl Env {
    pub fn run(self, output: Output) -> Result<ExitCode> {
        let options = self.options.options()?;
        let library = libraries::TOOL.path()?;
        let Injection { variables, warnings } = Injection::new(options, &self.application, &library)?;
        warnings.iter().for_each(warn);
        if output.json {
            output.result(&Changes::new(&variables, &library, &warnings)?, String::new)?;
        } else {
            // Bytes, as a path need not be UTF-8.
            let script: Vec<u8> =
                variables.iter().flat_map(|(name, value)| shell_line(name, value.as_deref())).collect();
            io::stdout().write_all(&script).at("write", "standard output")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl<'a> Changes<'a> {
    fn new(
        changes: &'a [(String, Option<OsString>)],
        library: &'a Path,
        warnings: &'a [Error],
    ) -> Result<Self> {
        let mut result = Self {
            variables: BTreeMap::new(),
            unset: Vec::new(),
            library: utf8(library.as_os_str())?,
            warnings,
        };
        for (name, value) in changes {
            match value {
                Some(value) => drop(result.variables.insert(name, utf8(value)?)),
                None => result.unset.push(name),
            }
        }
        Ok(result)
    }
}

fn utf8(value: &OsStr) -> Result<&str> {
    value.to_str().ok_or_else(|| {
        Code::NotUtf8
            .error(format!("JSON cannot hold the path {}, which is not UTF-8", value.display()))
            .hint("leave out --json, or choose another path")
    })
}

/// Always in single quotes, inside which no POSIX shell expands anything.
fn shell_line(name: &str, value: Option<&OsStr>) -> Vec<u8> {
    let Some(value) = value else { return format!("unset {name}\n").into_bytes() };
    let quoted = value.as_bytes().split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
    [format!("export {name}='").as_bytes(), &quoted, b"'\n"].concat()
}
