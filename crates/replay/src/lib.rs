//! A strict stand-in for rocprofiler-sdk that plays a recorded capture.
//!
//! Tools see the SDK's C ABI, with its status codes, order of events, threads and ways to die.
//! Applications see `include/att_replay.h` in place of HIP and ROCTx. `docs/testing.md` lists the
//! behaviour.

mod agents;
mod application;
mod attach;
mod buffered;
mod buffers;
mod calls;
mod capture;
mod catalogue;
mod code_objects;
mod contexts;
mod correlation;
mod counter_values;
mod counters;
mod delivery;
mod device_counters;
mod discovery;
mod fatal;
mod hsa;
mod kinds;
mod launch_counters;
mod markers;
mod measuring_start;
mod memory;
mod pc_sampling;
mod playback;
mod queue;
mod recorded;
mod registration;
mod spm;
mod state;
mod status;
mod synthetic_calls;
mod tracer;
mod tracing;

// The compiler checks every export against the table that tools resolve.
const _: att_sys::sdk::Sdk = att_sys::sdk::Sdk {
    get_version: status::rocprofiler_get_version,
    get_timestamp: status::rocprofiler_get_timestamp,
    get_status_name: status::rocprofiler_get_status_name,
    get_status_string: status::rocprofiler_get_status_string,
    force_configure: registration::rocprofiler_force_configure,
    is_initialized: registration::rocprofiler_is_initialized,
    is_finalized: registration::rocprofiler_is_finalized,
    create_context: contexts::rocprofiler_create_context,
    start_context: contexts::rocprofiler_start_context,
    stop_context: contexts::rocprofiler_stop_context,
    context_is_active: contexts::rocprofiler_context_is_active,
    context_is_valid: contexts::rocprofiler_context_is_valid,
    query_available_agents: agents::rocprofiler_query_available_agents,
    configure_callback_tracing_service: tracing::rocprofiler_configure_callback_tracing_service,
    iterate_agent_supported_counters: counters::rocprofiler_iterate_agent_supported_counters,
    query_counter_info: counters::rocprofiler_query_counter_info,
    query_record_counter_id: Some(counters::rocprofiler_query_record_counter_id),
    query_record_dimension_position: Some(counters::rocprofiler_query_record_dimension_position),
    load_counter_definition: Some(counters::rocprofiler_load_counter_definition),
    iterate_counter_dimensions: Some(counters::rocprofiler_iterate_counter_dimensions),
    create_counter_config: Some(counters::rocprofiler_create_counter_config),
    destroy_counter_config: Some(counters::rocprofiler_destroy_counter_config),
    configure_callback_dispatch_counting_service: Some(
        launch_counters::rocprofiler_configure_callback_dispatch_counting_service,
    ),
    configure_device_counting_service: Some(device_counters::rocprofiler_configure_device_counting_service),
    sample_device_counting_service: Some(device_counters::rocprofiler_sample_device_counting_service),
    spm_query_agent_configurations: Some(spm::rocprofiler_spm_query_agent_configurations),
    spm_iterate_agent_supported_counters: Some(spm::rocprofiler_spm_iterate_agent_supported_counters),
    spm_create_counter_config: Some(spm::rocprofiler_spm_create_counter_config),
    spm_destroy_counter_config: Some(spm::rocprofiler_spm_destroy_counter_config),
    spm_configure_callback_dispatch_service: Some(spm::rocprofiler_spm_configure_callback_dispatch_service),
    query_pc_sampling_agent_configurations: Some(
        pc_sampling::rocprofiler_query_pc_sampling_agent_configurations,
    ),
    configure_pc_sampling_service: Some(pc_sampling::rocprofiler_configure_pc_sampling_service),
    at_intercept_table_registration: Some(hsa::rocprofiler_at_intercept_table_registration),
    configure_external_correlation_id_request_service: Some(
        correlation::rocprofiler_configure_external_correlation_id_request_service,
    ),
    create_buffer: Some(buffers::rocprofiler_create_buffer),
    flush_buffer: Some(buffers::rocprofiler_flush_buffer),
    configure_buffer_tracing_service: Some(buffered::rocprofiler_configure_buffer_tracing_service),
    query_buffer_tracing_kind_name: Some(kinds::rocprofiler_query_buffer_tracing_kind_name),
    query_buffer_tracing_kind_operation_name: Some(
        kinds::rocprofiler_query_buffer_tracing_kind_operation_name,
    ),
    iterate_buffer_tracing_kind_operations: Some(kinds::rocprofiler_iterate_buffer_tracing_kind_operations),
    iterate_buffer_tracing_record_args: Some(calls::rocprofiler_iterate_buffer_tracing_record_args),
    configure_dispatch_thread_trace_service: Some(
        tracer::rocprofiler_configure_dispatch_thread_trace_service,
    ),
    configure_device_thread_trace_service: Some(tracer::rocprofiler_configure_device_thread_trace_service),
};
