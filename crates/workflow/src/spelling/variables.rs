//! rocprofv3's own variables, which a command in its spelling heeds too.

use std::env;

use att_capture::Options;
use att_capture::options::{Definition, Layout};
use att_model::{Code, Error, Result};

const PREFIX: &str = "ROCPROF_";

/// Each variable after [`PREFIX`], and the key of its option.
const VARIABLES: &[(&str, &str)] = &[
    ("OUTPUT_PATH", "output"),
    ("OUTPUT_FILE_NAME", "name"),
    ("PRELOAD", "preload"),
    ("MPI_RANKS", "ranks"),
    ("KERNEL_FILTER_INCLUDE_REGEX", "kernel_regex"),
    ("KERNEL_FILTER_EXCLUDE_REGEX", "exclude_regex"),
    ("KERNEL_FILTER_RANGE", "dispatch"),
    ("TRUNCATE_KERNELS", "truncate_kernels"),
    ("SELECTED_REGIONS", "selected_regions"),
    ("SELECTED_REGIONS_REF_COUNT", "selected_regions_ref_count"),
    ("ATT_CONSECUTIVE_KERNELS", "consecutive_kernels"),
    ("ATT_PARAM_TARGET_CU", "target_cu"),
    ("ATT_PARAM_SHADER_ENGINE_MASK", "shader_engine_mask"),
    ("ATT_PARAM_SIMD_SELECT", "simd_select"),
    ("ATT_PARAM_BUFFER_SIZE", "buffer_size"),
    ("ATT_PARAM_SERIALIZE_ALL", "serialize_all"),
    ("ATT_PARAM_PERFCOUNTERS", "counters"),
    ("ATT_PARAM_PERFCOUNTER_CTRL", "counter_period"),
    ("ATT_PARAM_TARGET_ONLY", "counters_target_only"),
    ("ATT_PARAM_GPU_INDEX", "gpu_index"),
    ("ATT_PARAM_NO_DETAIL", "occupancy_only"),
];

/// Sets the options whose variables are set.
pub(super) fn apply(options: &mut Options) -> Result<()> {
    for (name, key) in VARIABLES {
        let name = format!("{PREFIX}{name}");
        if let Some(value) = env::var_os(&name) {
            Definition::find(key)?.set(options, &name, &value)?;
        }
    }
    options.mangled_kernels = crate::environment::switch("ROCPROF_DEMANGLE_KERNELS") == Some(false);
    Ok(())
}

/// Names the variables that are set for a thread trace, if the command is in our own spelling.
pub(crate) fn unread(options: &Options) -> Option<Error> {
    let is_for_traces = |name: &&str| name.starts_with("ATT_") || name.starts_with("KERNEL_FILTER_");
    let names =
        VARIABLES.iter().map(|(name, _)| *name).filter(is_for_traces).map(|it| format!("{PREFIX}{it}"));
    let set: Vec<String> = names.filter(|name| env::var_os(name).is_some()).collect();
    let message = format!("rocprofv3's own variables are not read: {}", set.join(", "));
    let hint = "use the flags or their ROCP_ATT_* variables, or spell the command as for rocprofv3";
    (!set.is_empty() && options.layout == Layout::Own)
        .then(|| Code::UnsupportedOption.error(message).hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variable_has_an_option() {
        for (name, key) in VARIABLES {
            assert!(Definition::find(key).is_ok(), "{name}");
        }
    }
}
