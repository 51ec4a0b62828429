//! The variables that put the tool library into an application.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use att_capture::Options;
use att_capture::options::{Layout, VARIABLE_PREFIX, keys};
use att_model::{Code, Error, IoContext, Result};
use att_rocm::System;

use crate::environment::{TOOL_LIBRARIES, Variables};
use crate::probe::ask_sdk_version;
use crate::stack::Stack;

/// How to load the tool into an application that no launcher starts.
#[derive(Debug)]
pub struct Injection {
    /// The changes to this process's environment.
    pub variables: Variables,
    /// What will or may go wrong in spite of them.
    pub warnings: Vec<Error>,
}

impl Injection {
    /// `application` may be empty. It is not run, but tells which ROCm the variables must fit.
    pub fn new(mut options: Options, application: &[OsString], tool: &Path) -> Result<Self> {
        if options.layout != Layout::Own {
            let refusal = Code::UnsupportedOption.error("only a launcher can put files where rocprofv3 does");
            return Err(refusal.hint("leave out --layout, or run the application under att-launch"));
        }
        options.check_one_pass()?;
        // The variables must mean the same wherever the application starts.
        let here = absolute(".".as_ref())?;
        options.output = options.output.map(|pattern| anchored(pattern, &here));
        for folder in &mut options.decoder_dir {
            *folder = absolute(folder)?;
        }
        options.launcher = match &options.launcher {
            Some(launcher) => Some(absolute(launcher)?),
            None => env::current_exe().ok(),
        };
        let mut stack = Stack::of(application, &here, &System::current(), ask_sdk_version);
        options.rocm_root.iter().for_each(|root| stack.fall_back_on(&here.join(root)));
        let mut warnings = stack.warnings(&options);
        warnings.extend(options.idle_trace_options());
        Ok(Self { warnings, variables: tool_variables(&options, tool, &stack)? })
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).at("find", path)
}

/// Puts `folder` before a relative output pattern. Each process expands the keys itself.
fn anchored(pattern: PathBuf, folder: &Path) -> PathBuf {
    let expanded = keys::Process::current(&Options::default()).expand(pattern.as_os_str());
    if Path::new(&expanded).is_absolute() { pattern } else { keys::escape(folder).join(pattern) }
}

/// The changes to this process's environment that make its children load `tool` with these options.
pub(crate) fn tool_variables(options: &Options, tool: &Path, stack: &Stack) -> Result<Variables> {
    let listed = env::var_os(TOOL_LIBRARIES).unwrap_or_default();
    let mut variables = vec![(TOOL_LIBRARIES.to_owned(), Some(with_tool(&listed, tool)?))];
    variables.extend(stack.variables(options));
    variables.extend(option_variables(options)?);
    Ok(variables)
}

/// Those that give a child these options, wherever it starts.
pub(crate) fn option_variables(options: &Options) -> Result<Variables> {
    let extra_counters = options.extra_counters.as_deref().map(absolute).transpose()?;
    let (set, mut variables) = (Options { extra_counters, ..options.clone() }.to_env(), Variables::new());
    // An inherited value would come back where a flag has restored the default.
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if is_option_variable(&name) && set.iter().all(|(own, _)| *own != name) {
            variables.push((name, None));
        }
    }
    variables.extend(set.into_iter().map(|(name, value)| (name, Some(value))));
    Ok(variables)
}

/// A name that no shell could set is passed over, as it may end up in a script.
fn is_option_variable(name: &str) -> bool {
    name.starts_with(VARIABLE_PREFIX) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Adds `tool` to a list of tools, in place of any other copy of it.
fn with_tool(listed: &OsStr, tool: &Path) -> Result<OsString> {
    if tool.as_os_str().as_bytes().contains(&b':') {
        let message = format!("{TOOL_LIBRARIES} cannot name {}, whose path holds a colon", tool.display());
        return Err(Code::ToolPathUnusable
            .error(message)
            .hint("move the library, or link to it from elsewhere"));
    }
    let mut list = OsString::new();
    for other in env::split_paths(listed) {
        // The SDK stops reading at an empty entry.
        if !other.as_os_str().is_empty() && other.file_name() != tool.file_name() {
            list.extend([other.as_os_str(), ":".as_ref()]);
        }
    }
    let several = !list.is_empty();
    list.push(tool);
    // Before ROCm 10.2 the SDK drops the last of several entries.
    list.push(if several { ":" } else { "" });
    Ok(list)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_tools_stay_and_a_list_of_several_ends_with_a_colon() {
        for (listed, expected) in [
            ("", "/new/tool.so"),
            (":", "/new/tool.so"),
            ("/old/tool.so", "/new/tool.so"),
            (":/a.so", "/a.so:/new/tool.so:"),
            ("/a.so:/old/tool.so:/b.so:", "/a.so:/b.so:/new/tool.so:"),
        ] {
            assert_eq!(with_tool(listed.as_ref(), Path::new("/new/tool.so")).unwrap(), expected, "{listed}");
        }
        assert_eq!(with_tool("".as_ref(), Path::new("/a:b/tool.so")).unwrap_err().code, "tool_path_unusable");
    }
}
