//! rocprofiler-sdk. A tool resolves its functions from the copy that called it.

use std::ffi::{c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use crate::loading::{self, LoadError, bindings, function_table};

bindings!("bindings/sdk_bindings.rs");

/// The SDK's soname, in every release.
pub const SONAME: &str = "librocprofiler-sdk.so.1";

/// The SDK's status code.
pub type Status = rocprofiler_status_t;

function_table! {
    /// The functions of one copy of the SDK.
    Sdk
    required {
        get_version = rocprofiler_get_version(*mut u32, *mut u32, *mut u32) -> Status;
        get_timestamp = rocprofiler_get_timestamp(*mut u64) -> Status;
        get_status_name = rocprofiler_get_status_name(Status) -> *const c_char;
        get_status_string = rocprofiler_get_status_string(Status) -> *const c_char;
        force_configure = rocprofiler_force_configure(rocprofiler_configure_func_t) -> Status;
        is_initialized = rocprofiler_is_initialized(*mut c_int) -> Status;
        is_finalized = rocprofiler_is_finalized(*mut c_int) -> Status;
        create_context = rocprofiler_create_context(*mut rocprofiler_context_id_t) -> Status;
        start_context = rocprofiler_start_context(rocprofiler_context_id_t) -> Status;
        stop_context = rocprofiler_stop_context(rocprofiler_context_id_t) -> Status;
        context_is_active = rocprofiler_context_is_active(rocprofiler_context_id_t, *mut c_int) -> Status;
        context_is_valid = rocprofiler_context_is_valid(rocprofiler_context_id_t, *mut c_int) -> Status;
        query_available_agents = rocprofiler_query_available_agents(
            rocprofiler_agent_version_t, rocprofiler_query_available_agents_cb_t, usize, *mut c_void
        ) -> Status;
        configure_callback_tracing_service = rocprofiler_configure_callback_tracing_service(
            rocprofiler_context_id_t, rocprofiler_callback_tracing_kind_t, *const i32, usize,
            rocprofiler_callback_tracing_cb_t, *mut c_void
        ) -> Status;
        iterate_agent_supported_counters = rocprofiler_iterate_agent_supported_counters(
            rocprofiler_agent_id_t, rocprofiler_available_counters_cb_t, *mut c_void
        ) -> Status;
        query_counter_info = rocprofiler_query_counter_info(
            rocprofiler_counter_id_t, rocprofiler_counter_info_version_id_t, *mut c_void
        ) -> Status;
    }
    // The SDKs of ROCm 6 have no thread trace, and no service needs another's functions.
    optional {
        at_intercept_table_registration = rocprofiler_at_intercept_table_registration(
            rocprofiler_intercept_library_cb_t, c_int, *mut c_void
        ) -> Status;
        configure_external_correlation_id_request_service =
            rocprofiler_configure_external_correlation_id_request_service(
                rocprofiler_context_id_t, *const rocprofiler_external_correlation_id_request_kind_t, usize,
                rocprofiler_external_correlation_id_request_cb_t, *mut c_void
            ) -> Status;
        create_buffer = rocprofiler_create_buffer(
            rocprofiler_context_id_t, usize, usize, rocprofiler_buffer_policy_t, rocprofiler_buffer_tracing_cb_t,
            *mut c_void, *mut rocprofiler_buffer_id_t
        ) -> Status;
        flush_buffer = rocprofiler_flush_buffer(rocprofiler_buffer_id_t) -> Status;
        configure_buffer_tracing_service = rocprofiler_configure_buffer_tracing_service(
            rocprofiler_context_id_t, rocprofiler_buffer_tracing_kind_t, *const i32, usize, rocprofiler_buffer_id_t
        ) -> Status;
        query_buffer_tracing_kind_name = rocprofiler_query_buffer_tracing_kind_name(
            rocprofiler_buffer_tracing_kind_t, *mut *const c_char, *mut u64
        ) -> Status;
        query_buffer_tracing_kind_operation_name = rocprofiler_query_buffer_tracing_kind_operation_name(
            rocprofiler_buffer_tracing_kind_t, i32, *mut *const c_char, *mut u64
        ) -> Status;
        iterate_buffer_tracing_kind_operations = rocprofiler_iterate_buffer_tracing_kind_operations(
            rocprofiler_buffer_tracing_kind_t, rocprofiler_buffer_tracing_kind_operation_cb_t, *mut c_void
        ) -> Status;
        iterate_buffer_tracing_record_args = rocprofiler_iterate_buffer_tracing_record_args(
            rocprofiler_record_header_t, rocprofiler_buffer_tracing_operation_args_cb_t, *mut c_void
        ) -> Status;
        configure_dispatch_thread_trace_service = rocprofiler_configure_dispatch_thread_trace_service(
            rocprofiler_context_id_t, rocprofiler_agent_id_t, *mut rocprofiler_thread_trace_parameter_t, usize,
            rocprofiler_thread_trace_dispatch_callback_t, rocprofiler_thread_trace_shader_data_callback_t,
            *mut c_void
        ) -> Status;
        configure_device_thread_trace_service = rocprofiler_configure_device_thread_trace_service(
            rocprofiler_context_id_t, rocprofiler_agent_id_t, *mut rocprofiler_thread_trace_parameter_t, usize,
            rocprofiler_thread_trace_shader_data_callback_t, rocprofiler_user_data_t
        ) -> Status;
        load_counter_definition = rocprofiler_load_counter_definition(
            *const c_char, usize, rocprofiler_counter_flag_t
        ) -> Status;
        iterate_counter_dimensions = rocprofiler_iterate_counter_dimensions(
            rocprofiler_counter_id_t, rocprofiler_available_dimensions_cb_t, *mut c_void
        ) -> Status;
        create_counter_config = rocprofiler_create_counter_config(
            rocprofiler_agent_id_t, *mut rocprofiler_counter_id_t, usize, *mut rocprofiler_counter_config_id_t
        ) -> Status;
        destroy_counter_config = rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t) -> Status;
        query_record_counter_id = rocprofiler_query_record_counter_id(u64, *mut rocprofiler_counter_id_t) -> Status;
        query_record_dimension_position = rocprofiler_query_record_dimension_position(u64, u64, *mut usize) -> Status;
        configure_callback_dispatch_counting_service = rocprofiler_configure_callback_dispatch_counting_service(
            rocprofiler_context_id_t, rocprofiler_dispatch_counting_service_cb_t, *mut c_void,
            rocprofiler_dispatch_counting_record_cb_t, *mut c_void
        ) -> Status;
        configure_device_counting_service = rocprofiler_configure_device_counting_service(
            rocprofiler_context_id_t, rocprofiler_buffer_id_t, rocprofiler_agent_id_t,
            rocprofiler_device_counting_service_cb_t, *mut c_void
        ) -> Status;
        sample_device_counting_service = rocprofiler_sample_device_counting_service(
            rocprofiler_context_id_t, rocprofiler_user_data_t, rocprofiler_counter_flag_t,
            *mut rocprofiler_counter_record_t, *mut usize
        ) -> Status;
        spm_query_agent_configurations = rocprofiler_spm_query_agent_configurations(
            rocprofiler_agent_id_t, rocprofiler_spm_available_configurations_cb_t, *mut c_void
        ) -> Status;
        spm_iterate_agent_supported_counters = rocprofiler_spm_iterate_agent_supported_counters(
            rocprofiler_agent_id_t, rocprofiler_available_counters_cb_t, *mut c_void
        ) -> Status;
        spm_create_counter_config = rocprofiler_spm_create_counter_config(
            rocprofiler_agent_id_t, *mut rocprofiler_counter_id_t, usize, *mut *mut rocprofiler_spm_parameters_t,
            usize, *mut rocprofiler_counter_config_id_t
        ) -> Status;
        spm_destroy_counter_config = rocprofiler_spm_destroy_counter_config(
            rocprofiler_counter_config_id_t
        ) -> Status;
        spm_configure_callback_dispatch_service = rocprofiler_spm_configure_callback_dispatch_service(
            rocprofiler_context_id_t, rocprofiler_spm_dispatch_counting_service_cb_t, *mut c_void,
            rocprofiler_spm_dispatch_counting_record_cb_t, *mut c_void
        ) -> Status;
        query_pc_sampling_agent_configurations = rocprofiler_query_pc_sampling_agent_configurations(
            rocprofiler_agent_id_t, rocprofiler_available_pc_sampling_configurations_cb_t, *mut c_void
        ) -> Status;
        configure_pc_sampling_service = rocprofiler_configure_pc_sampling_service(
            rocprofiler_context_id_t, rocprofiler_agent_id_t, rocprofiler_pc_sampling_method_t,
            rocprofiler_pc_sampling_unit_t, u64, rocprofiler_buffer_id_t, c_int
        ) -> Status;
    }
}

impl Sdk {
    /// The copy that holds `address`, such as the finalize function given to `initialize`, and its path.
    ///
    /// # Safety
    /// `address` lies in an SDK.
    pub unsafe fn containing(address: *const c_void) -> Result<(Self, PathBuf), LoadError> {
        let path = loading::library_containing(address)
            .ok_or_else(|| LoadError(format!("no loaded library holds the address {address:p}")))?;
        // SAFETY: the caller's promise.
        Ok((unsafe { Self::already_loaded(&path) }?, path))
    }

    /// The copy with this path or soname, if the process has loaded it. Loads nothing.
    ///
    /// # Safety
    /// That library is an SDK.
    pub unsafe fn already_loaded(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        // SAFETY: no constructor runs, and the caller vouches for the functions.
        unsafe { Self::resolve(&loading::open(path.as_ref(), libc::RTLD_LAZY | libc::RTLD_NOLOAD)?) }
    }

    /// The copy whose symbols are globally visible, if there is one.
    ///
    /// # Safety
    /// That library is never unloaded.
    pub unsafe fn global() -> Result<Self, LoadError> {
        // SAFETY: the caller's promise.
        unsafe { Self::resolve(&libloading::os::unix::Library::this()) }
    }

    /// The file that this copy was loaded from.
    pub fn path(&self) -> Option<PathBuf> {
        loading::library_containing(self.create_context as *const c_void)
    }

    /// Major, minor and patch.
    pub fn version(&self) -> [u32; 3] {
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: it stores three numbers, in any phase.
        unsafe { (self.get_version)(&mut major, &mut minor, &mut patch) };
        [major, minor, patch]
    }

    /// Whether its finalisation is under way.
    pub fn is_finalizing(&self) -> bool {
        let mut progress = 0;
        // SAFETY: it stores one number, in any phase.
        unsafe { (self.is_finalized)(&mut progress) };
        progress < 0
    }

    /// A status by name and number, or by number alone if this SDK does not know it.
    pub fn describe(&self, status: Status) -> String {
        // SAFETY: the result is null or a static string.
        match unsafe { loading::text((self.get_status_name)(status)) } {
            Some(name) => format!("{name} ({status})"),
            None => format!("status {status}"),
        }
    }
}
