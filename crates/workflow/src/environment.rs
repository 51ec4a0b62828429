//! The variables that put the tool library into an application.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use att_capture::Options;
use att_capture::options::{DEFINITIONS, UNSUPPORTED_OPTION};
use att_model::{Error, Result};

use crate::stack::Stack;

/// The SDK's list of tools.
pub const TOOL_LIBRARIES: &str = "ROCP_TOOL_LIBRARIES";

/// At 1, ROCr reports to no SDK. Under WSL2 that is its default.
pub(crate) const DISABLE_REGISTER: &str = "HSA_TOOLS_DISABLE_REGISTER";

/// Changes to the environment: a name, and its value or `None` to unset it.
pub type Variables = Vec<(String, Option<OsString>)>;

/// The changes to this process's environment that make its children load `tool` with these options.
pub fn tool_variables(options: &Options, tool: &Path, stack: &Stack) -> Result<Variables> {
    let listed = env::var_os(TOOL_LIBRARIES).unwrap_or_default();
    let mut variables = vec![(TOOL_LIBRARIES.to_owned(), Some(with_tool(&listed, tool)?))];
    variables.extend(stack.variables(options));
    let set = options.to_env();
    // An inherited value would come back where a flag has restored the default.
    let stale = DEFINITIONS
        .iter()
        .map(|option| option.variable())
        .filter(|name| env::var_os(name).is_some() && set.iter().all(|(own, _)| own != name));
    variables.extend(stale.map(|name| (name, None)));
    variables.extend(set.into_iter().map(|(name, value)| (name, Some(value))));
    Ok(variables)
}

/// Adds `tool` to a list of tools, in place of any other copy of it.
fn with_tool(listed: &OsStr, tool: &Path) -> Result<OsString> {
    if tool.as_os_str().as_bytes().contains(&b':') {
        let message = format!("{TOOL_LIBRARIES} cannot name {}, whose path holds a colon", tool.display());
        return Err(
            Error::new("tool_path_unusable", message).hint("move the library, or link to it from elsewhere")
        );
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

/// The changes that leave the application only these GPUs.
///
/// HIP's lists index what ROCr leaves. One of them stays, as Ray refuses to start with ROCr's alone.
pub fn gpu_variables(gpus: &str) -> Variables {
    let all: Vec<_> = (0..gpus.split(',').count()).map(|position| position.to_string()).collect();
    vec![
        ("ROCR_VISIBLE_DEVICES".to_owned(), Some(gpus.into())),
        ("HIP_VISIBLE_DEVICES".to_owned(), Some(all.join(",").into())),
        ("CUDA_VISIBLE_DEVICES".to_owned(), None),
    ]
}

/// The variable, as `NAME=value`, that keeps the SDK from loading any tool.
pub fn registration_switch() -> Option<String> {
    // ROCr takes no other spelling.
    if env::var_os(DISABLE_REGISTER).is_some_and(|value| value == "1") {
        return Some(format!("{DISABLE_REGISTER}=1"));
    }
    ["ROCPROFILER_REGISTER_ENABLED", "ROCPROFILER_REGISTER_FORCE_LOAD"].into_iter().find_map(|name| {
        let value = env::var(name).ok()?;
        (att_capture::options::parse_switch(&value) == Ok(false)).then(|| format!("{name}={value}"))
    })
}

/// Refuses to start under `rocprofv3 --att`: two tools cannot trace one GPU.
pub fn refuse_under_rocprofv3() -> Result<()> {
    let tracing = env::var("ROCPROF_ADVANCED_THREAD_TRACE")
        .is_ok_and(|on| att_capture::options::parse_switch(&on) == Ok(true));
    let lists = [TOOL_LIBRARIES, "LD_PRELOAD"].map(|name| env::var(name).unwrap_or_default());
    let mut libraries = lists.iter().flat_map(|list| list.split([':', ' ']));
    match libraries.find(|library| library.contains("librocprofiler-sdk-tool")) {
        Some(library) if tracing => Err(Error::new(
            "under_rocprofv3",
            format!("rocprofv3 --att is tracing this process already, through {library}"),
        )
        .hint("run att-launch in place of rocprofv3, not under it; it takes the same flags")),
        _ => Ok(()),
    }
}

/// Names the variables of rocprofv3's tool that are set, since they have no effect on ours.
pub fn unread_variables() -> Option<Error> {
    let prefixes = ["ROCPROF_ATT_PARAM_", "ROCPROF_ATT_CONSECUTIVE_", "ROCPROF_KERNEL_FILTER_"];
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let set: Vec<String> =
        names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix))).collect();
    let message = format!("rocprofv3's own variables are not read: {}", set.join(", "));
    (!set.is_empty())
        .then(|| Error::new(UNSUPPORTED_OPTION, message).hint("use the flags, or their ROCP_ATT_* variables"))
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
