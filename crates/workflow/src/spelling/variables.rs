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
    ("ADVANCED_THREAD_TRACE", "thread_trace"),
    ("KERNEL_TRACE", "kernel_trace"),
    ("HIP_RUNTIME_API_TRACE", "hip_runtime_trace"),
    ("HIP_COMPILER_API_TRACE", "hip_compiler_trace"),
    ("HSA_CORE_API_TRACE", "hsa_core_trace"),
    ("HSA_AMD_EXT_API_TRACE", "hsa_amd_trace"),
    ("HSA_IMAGE_EXT_API_TRACE", "hsa_image_trace"),
    ("HSA_FINALIZER_EXT_API_TRACE", "hsa_finalizer_trace"),
    ("MARKER_API_TRACE", "marker_trace"),
    ("RCCL_API_TRACE", "rccl_trace"),
    ("ROCDECODE_API_TRACE", "rocdecode_trace"),
    ("ROCJPEG_API_TRACE", "rocjpeg_trace"),
    ("OMPT_TRACE", "ompt_trace"),
    ("OMPT_TRACE_OPERATIONS", "ompt_trace"),
    ("MEMORY_COPY_TRACE", "memory_copy_trace"),
    ("MEMORY_ALLOCATION_TRACE", "memory_allocation_trace"),
    ("SCRATCH_MEMORY_TRACE", "scratch_memory_trace"),
    ("KFD_PAGE_MIGRATION_TRACE", "kfd_page_migration_trace"),
    ("KFD_PAGE_MAPPING_TRACE", "kfd_page_mapping_trace"),
    ("KFD_QUEUE_TRACE", "kfd_queue_trace"),
    ("KFD_DROPPED_EVENTS_TRACE", "kfd_dropped_events_trace"),
    ("KERNEL_RENAME", "kernel_rename"),
    ("PC_SAMPLING_METHOD", "pc_sampling_method"),
    ("PC_SAMPLING_UNIT", "pc_sampling_unit"),
    ("PC_SAMPLING_INTERVAL", "pc_sampling_interval"),
    ("COUNTER_GROUPS_INTERVAL", "pmc_group_interval"),
    ("STATS", "stats"),
    ("STATS_SUMMARY", "summary"),
    ("STATS_SUMMARY_PER_DOMAIN", "summary_per_domain"),
    ("STATS_SUMMARY_GROUPS", "summary_groups"),
    ("STATS_SUMMARY_OUTPUT", "summary_output_file"),
    ("STATS_SUMMARY_UNITS", "summary_units"),
    ("GROUP_BY_QUEUE", "group_by_queue"),
    ("AGENT_INDEX", "agent_index"),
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

/// This variable adds to the formats of the flag, or to its default.
pub(super) fn add_formats(options: &mut Options) -> Result<()> {
    const NAME: &str = "ROCPROF_OUTPUT_FORMAT";
    let Some(mut formats) = env::var_os(NAME) else { return Ok(()) };
    let option = Definition::find("output_format")?;
    formats.push(",");
    formats.push(if options.output_format.is_empty() { "rocpd".into() } else { option.get(options) });
    option.set(options, NAME, &formats)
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
