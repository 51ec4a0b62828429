//! The variables of ROCm and of rocprofv3 that bear on a capture.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use att_capture::options::parse_switch;
use att_model::{Code, Result};

/// The SDK's list of tools.
pub const TOOL_LIBRARIES: &str = "ROCP_TOOL_LIBRARIES";

/// At 1, ROCr reports to no SDK. Under WSL2 that is its default.
pub(crate) const DISABLE_REGISTER: &str = "HSA_TOOLS_DISABLE_REGISTER";

/// Changes to the environment: a name, and its value or `None` to unset it.
pub type Variables = Vec<(String, Option<OsString>)>;

/// Makes these changes for a command.
pub fn apply(variables: &Variables, command: &mut Command) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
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
        (parse_switch(&value) == Ok(false)).then(|| format!("{name}={value}"))
    })
}

/// Refuses to start under `rocprofv3 --att`: two tools cannot trace one GPU.
pub fn refuse_under_rocprofv3() -> Result<()> {
    let tracing = switch("ROCPROF_ADVANCED_THREAD_TRACE") == Some(true);
    let lists = [TOOL_LIBRARIES, "LD_PRELOAD"].map(|name| env::var(name).unwrap_or_default());
    let mut libraries = lists.iter().flat_map(|list| list.split([':', ' ']));
    match libraries.find(|library| library.contains("librocprofiler-sdk-tool")) {
        Some(library) if tracing => Err(Code::UnderRocprofv3
            .error(format!("rocprofv3 --att is tracing this process already, through {library}"))
            .hint("run att-launch in place of rocprofv3, not under it; it takes the same flags")),
        _ => Ok(()),
    }
}

/// The user's setting of a variable that is true or false.
pub fn switch(name: &str) -> Option<bool> {
    parse_switch(&env::var(name).ok()?).ok()
}
