/* The part of rocprofiler-sdk's binary interface that this project uses, under the SDK's names.
 *
 * Unions are written as their widest member and bit fields as plain words, so that Rust reads
 * them without `unsafe`. Names that start with att_ or ATT_ are ours. See CONTRIBUTING.md#bindings. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef enum rocprofiler_status_t {
  ROCPROFILER_STATUS_SUCCESS = 0,
  ROCPROFILER_STATUS_ERROR = 1,
  ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_FOUND = 2,
  ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND = 3,
  ROCPROFILER_STATUS_ERROR_KIND_NOT_FOUND = 4,
  ROCPROFILER_STATUS_ERROR_OPERATION_NOT_FOUND = 5,
  ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND = 7,
  ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND = 8,
  ROCPROFILER_STATUS_ERROR_CONTEXT_INVALID = 10,
  ROCPROFILER_STATUS_ERROR_CONTEXT_NOT_STARTED = 11,
  ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT = 12,
  ROCPROFILER_STATUS_ERROR_CONTEXT_ID_NOT_ZERO = 13,
  ROCPROFILER_STATUS_ERROR_SERVICE_ALREADY_CONFIGURED = 15,
  ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED = 16,
  ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED = 17,
  ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI = 18,
  ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT = 19,
  ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT = 20,
  ROCPROFILER_STATUS_ERROR_FINALIZED = 21,
  ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED = 22,
  ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL = 28,
  ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES = 29,
  ROCPROFILER_STATUS_ERROR_PROFILE_NOT_FOUND = 30,
  ROCPROFILER_STATUS_ERROR_AGENT_DISPATCH_CONFLICT = 31,
  ROCPROFILER_STATUS_ERROR_AGENT_MISMATCH = 36,
  ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE = 37,
  ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT = 38,
  ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED = 39,
  ROCPROFILER_STATUS_ERROR_PERMISSION_DENIED = 40,
} rocprofiler_status_t;

typedef struct rocprofiler_context_id_t { uint64_t handle; } rocprofiler_context_id_t;
typedef struct rocprofiler_agent_id_t { uint64_t handle; } rocprofiler_agent_id_t;
typedef struct rocprofiler_queue_id_t { uint64_t handle; } rocprofiler_queue_id_t;
typedef struct rocprofiler_counter_id_t { uint64_t handle; } rocprofiler_counter_id_t;
typedef struct rocprofiler_user_data_t { uint64_t value; } rocprofiler_user_data_t;
typedef struct rocprofiler_dim3_t { uint32_t x, y, z; } rocprofiler_dim3_t;

rocprofiler_status_t rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch);
rocprofiler_status_t rocprofiler_get_timestamp(uint64_t* nanoseconds);
const char* rocprofiler_get_status_name(rocprofiler_status_t status);
const char* rocprofiler_get_status_string(rocprofiler_status_t status);

/* Registration */

typedef struct rocprofiler_client_id_t {
  size_t size;
  const char* name;
  uint32_t handle;
} rocprofiler_client_id_t;

typedef void (*rocprofiler_client_finalize_t)(rocprofiler_client_id_t client);
typedef int (*rocprofiler_tool_initialize_t)(rocprofiler_client_finalize_t finalize, void* tool_data);
typedef void (*rocprofiler_tool_finalize_t)(void* tool_data);

typedef struct rocprofiler_tool_configure_result_t {
  size_t size;
  rocprofiler_tool_initialize_t initialize;
  rocprofiler_tool_finalize_t finalize;
  void* tool_data;
} rocprofiler_tool_configure_result_t;

typedef rocprofiler_tool_configure_result_t* (*rocprofiler_configure_func_t)(
    uint32_t version, const char* runtime_version, uint32_t priority, rocprofiler_client_id_t* client);

rocprofiler_status_t rocprofiler_force_configure(rocprofiler_configure_func_t configure);
rocprofiler_status_t rocprofiler_is_initialized(int* state);
rocprofiler_status_t rocprofiler_is_finalized(int* state);

/* Attaching, from ROCm 7.1 */

typedef void (*rocprofiler_client_detach_t)(rocprofiler_client_id_t client);
typedef int (*rocprofiler_tool_attach_t)(
    rocprofiler_client_detach_t detach, rocprofiler_context_id_t* contexts, uint64_t count, void* tool_data);
typedef void (*rocprofiler_tool_detach_t)(void* tool_data);

typedef struct rocprofiler_tool_configure_attach_result_t {
  size_t size;
  rocprofiler_tool_attach_t tool_attach;
  rocprofiler_tool_detach_t tool_detach;
  void* tool_data;
} rocprofiler_tool_configure_attach_result_t;

typedef rocprofiler_tool_configure_attach_result_t* (*rocprofiler_configure_attach_func_t)(
    uint32_t version, const char* runtime_version, uint32_t priority, rocprofiler_client_id_t* client);

/* Contexts */

rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context);
rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t context);
rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t context);
rocprofiler_status_t rocprofiler_context_is_active(rocprofiler_context_id_t context, int* active);
rocprofiler_status_t rocprofiler_context_is_valid(rocprofiler_context_id_t context, int* valid);

/* Agents */

typedef enum rocprofiler_agent_version_t { ROCPROFILER_AGENT_INFO_VERSION_0 = 1 } rocprofiler_agent_version_t;
typedef enum rocprofiler_agent_type_t {
  ROCPROFILER_AGENT_TYPE_CPU = 1,
  ROCPROFILER_AGENT_TYPE_GPU = 2,
} rocprofiler_agent_type_t;

/* Bits of runtime_visibility. */
static const uint32_t ATT_VISIBLE_TO_HSA = 1;
static const uint32_t ATT_VISIBLE_TO_HIP = 2;

/* The heap types of a GPU's own memory. */
static const uint32_t HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC = 1;
static const uint32_t HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE = 2;

typedef struct rocprofiler_agent_mem_bank_t {
  uint32_t heap_type;
  uint32_t att_unused_4[3];
  uint64_t size_in_bytes;
} rocprofiler_agent_mem_bank_t;

/* The first 304 bytes, which every release shares. After ROCm 7.0 the uuid has 8 more. */
typedef struct rocprofiler_agent_v0_t {
  uint64_t size;
  rocprofiler_agent_id_t id;
  rocprofiler_agent_type_t type;
  uint32_t cpu_cores_count, simd_count, mem_banks_count;
  uint32_t caches_count, io_links_count, cpu_core_id_base, simd_id_base;
  uint32_t max_waves_per_simd, lds_size_in_kb;
  uint32_t gds_size_in_kb, num_gws;
  uint32_t wave_front_size, num_xcc, cu_count, array_count, num_shader_banks;
  uint32_t simd_arrays_per_engine, cu_per_simd_array, simd_per_cu;
  uint32_t max_slots_scratch_cu;
  uint32_t gfx_target_version;
  uint16_t vendor_id, device_id;
  uint32_t location_id, domain, drm_render_minor;
  uint32_t num_sdma_engines, num_sdma_xgmi_engines, num_sdma_queues_per_engine, num_cp_queues;
  uint32_t max_engine_clk_ccompute, max_engine_clk_fcompute;
  uint32_t sdma_fw_version, fw_version, capability;
  uint32_t cu_per_engine, max_waves_per_cu;
  uint32_t family_id, workgroup_max_size, grid_max_size;
  uint64_t local_mem_size, hive_id, gpu_id;
  rocprofiler_dim3_t workgroup_max_dim, grid_max_dim;
  const rocprofiler_agent_mem_bank_t* mem_banks;
  uint64_t att_unused_232[2];
  const char *name, *vendor_name, *product_name, *model_name;
  uint32_t node_id;
  int32_t logical_node_id, logical_node_type_id;
  uint32_t runtime_visibility;
  uint64_t att_unique_id;
} rocprofiler_agent_v0_t;

typedef rocprofiler_status_t (*rocprofiler_query_available_agents_cb_t)(
    rocprofiler_agent_version_t version, const void** agents, size_t count, void* data);
rocprofiler_status_t rocprofiler_query_available_agents(
    rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback, size_t agent_size,
    void* data);

/* The HSA runtime's function table, through which it makes every call of its API */

typedef enum rocprofiler_intercept_table_t { ROCPROFILER_HSA_TABLE = 1 } rocprofiler_intercept_table_t;

/* Reserves packets in a queue, as every launch does first. */
typedef uint64_t (*att_hsa_add_write_index_t)(const void* queue, uint64_t count);

/* The starts of HSA's CoreApiTable and HsaApiTable. */
typedef struct att_hsa_core_table_t {
  uint32_t version[4];
  uint32_t (*hsa_init_fn)(void);
  uint32_t (*hsa_shut_down_fn)(void);
  uint64_t others[19];
  att_hsa_add_write_index_t hsa_queue_add_write_index_fn[4]; /* one for each memory order */
} att_hsa_core_table_t;
typedef struct att_hsa_table_t {
  uint32_t version[4];
  att_hsa_core_table_t* core;
} att_hsa_table_t;

typedef void (*rocprofiler_intercept_library_cb_t)(
    rocprofiler_intercept_table_t type, uint64_t version, uint64_t instance, void** tables, uint64_t count,
    void* data);
rocprofiler_status_t rocprofiler_at_intercept_table_registration(
    rocprofiler_intercept_library_cb_t callback, int libraries, void* data);

/* Callback tracing */

typedef enum rocprofiler_callback_tracing_kind_t {
  ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API = 5,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API = 7,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CONTROL_API = 8,
  ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT = 10,
  ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH = 12,
  ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION = 17,
  ROCPROFILER_CALLBACK_TRACING_HIP_STREAM = 20,
  ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API = 21,
} rocprofiler_callback_tracing_kind_t;

typedef enum rocprofiler_callback_phase_t {
  ROCPROFILER_CALLBACK_PHASE_NONE = 0,
  ROCPROFILER_CALLBACK_PHASE_ENTER = 1,
  ROCPROFILER_CALLBACK_PHASE_LOAD = 1,
  ROCPROFILER_CALLBACK_PHASE_EXIT = 2,
  ROCPROFILER_CALLBACK_PHASE_UNLOAD = 2,
} rocprofiler_callback_phase_t;

/* Operations have the type of the record's field, so that a `match` needs no cast. */
static const int32_t ROCPROFILER_CODE_OBJECT_LOAD = 1;
static const int32_t ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER = 2;
static const int32_t ROCPROFILER_CODE_OBJECT_HOST_KERNEL_SYMBOL_REGISTER = 3;
static const int32_t ROCPROFILER_KERNEL_DISPATCH_ENQUEUE = 1;
static const int32_t ROCPROFILER_KERNEL_DISPATCH_COMPLETE = 2;
static const int32_t ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch = 166;
static const int32_t ROCPROFILER_HIP_RUNTIME_API_ID_hipGraphLaunch_spt = 420;
static const int32_t ROCPROFILER_HIP_STREAM_SET = 3;
static const int32_t ROCPROFILER_RUNTIME_INITIALIZATION_HSA = 1;
static const int32_t ROCPROFILER_RUNTIME_INITIALIZATION_HIP = 2;
static const int32_t ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause = 0;
static const int32_t ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume = 1;
static const int32_t ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA = 0;
static const int32_t ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA = 1;
static const int32_t ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop = 2;
static const int32_t ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA = 3;
static const int32_t ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop = 4;
static const int32_t ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA = 0;
static const int32_t ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA = 1;
static const int32_t ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA = 2;

typedef struct rocprofiler_correlation_id_t {
  uint64_t internal;
  rocprofiler_user_data_t external;
  uint64_t ancestor;
} rocprofiler_correlation_id_t;

typedef struct rocprofiler_async_correlation_id_t {
  uint64_t internal;
  rocprofiler_user_data_t external;
} rocprofiler_async_correlation_id_t;

typedef struct rocprofiler_callback_tracing_record_t {
  rocprofiler_context_id_t context_id;
  uint64_t thread_id;
  rocprofiler_correlation_id_t correlation_id;
  rocprofiler_callback_tracing_kind_t kind;
  int32_t operation;
  rocprofiler_callback_phase_t phase;
  void* payload;
} rocprofiler_callback_tracing_record_t;

typedef void (*rocprofiler_callback_tracing_cb_t)(
    rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* scratch, void* data);
rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind, const int32_t* operations,
    size_t count, rocprofiler_callback_tracing_cb_t callback, void* data);

typedef enum rocprofiler_code_object_storage_type_t {
  ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE = 1,
  ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY = 2,
} rocprofiler_code_object_storage_type_t;

/* With file storage, the low half of memory_base is the file descriptor. */
typedef struct rocprofiler_callback_tracing_code_object_load_data_t {
  uint64_t size, code_object_id;
  rocprofiler_agent_id_t agent_id;
  uint64_t hsa_agent;
  const char* uri;
  uint64_t load_base, load_size;
  int64_t load_delta;
  rocprofiler_code_object_storage_type_t storage_type;
  uint64_t memory_base, memory_size;
} rocprofiler_callback_tracing_code_object_load_data_t;

typedef struct rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t {
  uint64_t size, kernel_id, code_object_id;
  const char* kernel_name;
  uint64_t kernel_object;
  uint32_t kernarg_segment_size, kernarg_segment_alignment, group_segment_size, private_segment_size;
  uint32_t sgpr_count, arch_vgpr_count, accum_vgpr_count;
  int64_t kernel_code_entry_byte_offset;
  uint64_t kernel_address;
} rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;

typedef struct rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t {
  uint64_t size, host_function_id, kernel_id, code_object_id, host_function, modules;
  const char* device_function;
  uint64_t att_unused_56[8];
} rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t;

typedef struct rocprofiler_kernel_dispatch_info_t {
  uint64_t size;
  rocprofiler_agent_id_t agent_id;
  rocprofiler_queue_id_t queue_id;
  uint64_t kernel_id, dispatch_id;
  uint32_t private_segment_size, group_segment_size;
  rocprofiler_dim3_t workgroup_size, grid_size;
  uint64_t att_unused_72[7];
} rocprofiler_kernel_dispatch_info_t;

typedef struct rocprofiler_callback_tracing_kernel_dispatch_data_t {
  uint64_t size, start_timestamp, end_timestamp;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_callback_tracing_kernel_dispatch_data_t;

/* args[0] is the message, the range id or the thread id, by operation. */
typedef struct rocprofiler_callback_tracing_marker_api_data_t {
  uint64_t size;
  uint64_t args[2];
  uint64_t retval;
} rocprofiler_callback_tracing_marker_api_data_t;

typedef struct rocprofiler_callback_tracing_runtime_initialization_data_t {
  uint64_t size, version, instance;
} rocprofiler_callback_tracing_runtime_initialization_data_t;

typedef struct rocprofiler_callback_tracing_hip_stream_data_t {
  uint64_t size, stream_id, stream_value;
} rocprofiler_callback_tracing_hip_stream_data_t;

/* The word that a tool attaches to the records of a context */

typedef enum rocprofiler_external_correlation_id_request_kind_t {
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY = 10,
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH = 11,
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_ALLOCATION = 15,
} rocprofiler_external_correlation_id_request_kind_t;

typedef int (*rocprofiler_external_correlation_id_request_cb_t)(
    uint64_t thread, rocprofiler_context_id_t context, rocprofiler_external_correlation_id_request_kind_t kind,
    int32_t operation, uint64_t internal, rocprofiler_user_data_t* external, void* data);
rocprofiler_status_t rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t context, const rocprofiler_external_correlation_id_request_kind_t* kinds, size_t count,
    rocprofiler_external_correlation_id_request_cb_t callback, void* data);

/* Buffers */

typedef struct rocprofiler_buffer_id_t { uint64_t handle; } rocprofiler_buffer_id_t;

typedef enum rocprofiler_buffer_policy_t {
  ROCPROFILER_BUFFER_POLICY_DISCARD = 1,
  ROCPROFILER_BUFFER_POLICY_LOSSLESS = 2,
} rocprofiler_buffer_policy_t;

static const uint32_t ROCPROFILER_BUFFER_CATEGORY_TRACING = 1;
static const uint32_t ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING = 2;

typedef struct rocprofiler_record_header_t {
  uint32_t category, kind;
  void* payload;
} rocprofiler_record_header_t;

typedef void (*rocprofiler_buffer_tracing_cb_t)(
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer, rocprofiler_record_header_t** headers,
    size_t count, void* data, uint64_t dropped);
rocprofiler_status_t rocprofiler_create_buffer(
    rocprofiler_context_id_t context, size_t size, size_t watermark, rocprofiler_buffer_policy_t policy,
    rocprofiler_buffer_tracing_cb_t callback, void* data, rocprofiler_buffer_id_t* buffer);
rocprofiler_status_t rocprofiler_flush_buffer(rocprofiler_buffer_id_t buffer);

/* Buffered tracing. Kinds and operations are looked up by name, as their numbers change between releases. */

typedef enum rocprofiler_buffer_tracing_kind_t { ROCPROFILER_BUFFER_TRACING_NONE = 0 } rocprofiler_buffer_tracing_kind_t;

rocprofiler_status_t rocprofiler_configure_buffer_tracing_service(
    rocprofiler_context_id_t context, rocprofiler_buffer_tracing_kind_t kind, const int32_t* operations,
    size_t count, rocprofiler_buffer_id_t buffer);
rocprofiler_status_t rocprofiler_query_buffer_tracing_kind_name(
    rocprofiler_buffer_tracing_kind_t kind, const char** name, uint64_t* length);
rocprofiler_status_t rocprofiler_query_buffer_tracing_kind_operation_name(
    rocprofiler_buffer_tracing_kind_t kind, int32_t operation, const char** name, uint64_t* length);

typedef int (*rocprofiler_buffer_tracing_kind_operation_cb_t)(
    rocprofiler_buffer_tracing_kind_t kind, int32_t operation, void* data);
rocprofiler_status_t rocprofiler_iterate_buffer_tracing_kind_operations(
    rocprofiler_buffer_tracing_kind_t kind, rocprofiler_buffer_tracing_kind_operation_cb_t callback, void* data);

typedef int (*rocprofiler_buffer_tracing_operation_args_cb_t)(
    rocprofiler_buffer_tracing_kind_t kind, int32_t operation, uint32_t position, const void* address,
    int32_t indirection, const char* type, const char* name, const char* value, void* data);
rocprofiler_status_t rocprofiler_iterate_buffer_tracing_record_args(
    rocprofiler_record_header_t record, rocprofiler_buffer_tracing_operation_args_cb_t callback, void* data);

/* The records of the other APIs are the same, or start the same. */
typedef struct rocprofiler_buffer_tracing_hsa_api_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  rocprofiler_correlation_id_t correlation_id;
  uint64_t start_timestamp, end_timestamp, thread_id;
} rocprofiler_buffer_tracing_hsa_api_record_t;

typedef struct rocprofiler_buffer_tracing_memory_copy_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  rocprofiler_async_correlation_id_t correlation_id;
  uint64_t thread_id, start_timestamp, end_timestamp;
  rocprofiler_agent_id_t dst_agent_id, src_agent_id;
  uint64_t bytes, dst_address, src_address;
} rocprofiler_buffer_tracing_memory_copy_record_t;

typedef struct rocprofiler_buffer_tracing_memory_allocation_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  rocprofiler_correlation_id_t correlation_id;
  uint64_t thread_id, start_timestamp, end_timestamp;
  rocprofiler_agent_id_t agent_id;
  uint64_t address, allocation_size;
} rocprofiler_buffer_tracing_memory_allocation_record_t;

/* In ROCm 7.0 it ends before allocation_size. */
typedef struct rocprofiler_buffer_tracing_scratch_memory_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  rocprofiler_correlation_id_t correlation_id;
  rocprofiler_agent_id_t agent_id;
  rocprofiler_queue_id_t queue_id;
  uint64_t thread_id, start_timestamp, end_timestamp;
  uint32_t flags;
  uint64_t allocation_size;
} rocprofiler_buffer_tracing_scratch_memory_record_t;

typedef struct rocprofiler_buffer_tracing_kfd_page_migrate_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  uint64_t start_timestamp, end_timestamp;
  uint32_t pid;
  uint64_t start_address, end_address;
  rocprofiler_agent_id_t src_agent, dst_agent, prefetch_agent, preferred_agent;
  int32_t error_code;
} rocprofiler_buffer_tracing_kfd_page_migrate_record_t;

typedef struct rocprofiler_buffer_tracing_kfd_page_fault_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  uint64_t start_timestamp, end_timestamp;
  uint32_t pid;
  rocprofiler_agent_id_t agent_id;
  uint64_t address;
} rocprofiler_buffer_tracing_kfd_page_fault_record_t;

typedef struct rocprofiler_buffer_tracing_kfd_queue_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  uint64_t start_timestamp, end_timestamp;
  uint32_t pid;
  rocprofiler_agent_id_t agent_id;
} rocprofiler_buffer_tracing_kfd_queue_record_t;

typedef struct rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  uint64_t timestamp;
  uint32_t pid;
  rocprofiler_agent_id_t agent_id;
  uint64_t start_address, end_address;
} rocprofiler_buffer_tracing_kfd_event_unmap_from_gpu_record_t;

typedef struct rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t {
  uint64_t size;
  rocprofiler_buffer_tracing_kind_t kind;
  int32_t operation;
  uint64_t timestamp;
  uint32_t pid, count;
} rocprofiler_buffer_tracing_kfd_event_dropped_events_record_t;

/* Counters */

typedef enum rocprofiler_counter_info_version_id_t {
  ROCPROFILER_COUNTER_INFO_VERSION_0 = 1
} rocprofiler_counter_info_version_id_t;

/* Bits of att_flags. */
static const uint8_t ATT_COUNTER_IS_CONSTANT = 1;
static const uint8_t ATT_COUNTER_IS_DERIVED = 2;

typedef struct rocprofiler_counter_info_v0_t {
  rocprofiler_counter_id_t id;
  const char *name, *description, *block, *expression;
  uint8_t att_flags;
} rocprofiler_counter_info_v0_t;

typedef rocprofiler_status_t (*rocprofiler_available_counters_cb_t)(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counters, size_t count, void* data);
rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent, rocprofiler_available_counters_cb_t callback, void* data);
rocprofiler_status_t rocprofiler_query_counter_info(
    rocprofiler_counter_id_t counter, rocprofiler_counter_info_version_id_t version, void* info);

typedef struct rocprofiler_counter_record_dimension_info_t {
  const char* name;
  size_t instance_size;
  uint64_t id;
} rocprofiler_counter_record_dimension_info_t;

/* Deprecated for version 1 of the counter's info, whose layout changes between releases. */
typedef rocprofiler_status_t (*rocprofiler_available_dimensions_cb_t)(
    rocprofiler_counter_id_t counter, const rocprofiler_counter_record_dimension_info_t* dimensions, size_t count,
    void* data);
rocprofiler_status_t rocprofiler_iterate_counter_dimensions(
    rocprofiler_counter_id_t counter, rocprofiler_available_dimensions_cb_t callback, void* data);

typedef enum rocprofiler_counter_flag_t {
  ROCPROFILER_COUNTER_FLAG_NONE = 0,
  ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION = 2,
} rocprofiler_counter_flag_t;

rocprofiler_status_t rocprofiler_load_counter_definition(
    const char* yaml, size_t size, rocprofiler_counter_flag_t flags);

typedef struct rocprofiler_counter_config_id_t { uint64_t handle; } rocprofiler_counter_config_id_t;

rocprofiler_status_t rocprofiler_create_counter_config(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counters, size_t count,
    rocprofiler_counter_config_id_t* config);
rocprofiler_status_t rocprofiler_destroy_counter_config(rocprofiler_counter_config_id_t config);

/* The id names one instance of a counter. */
typedef struct rocprofiler_counter_record_t {
  uint64_t id;
  double counter_value;
  uint64_t dispatch_id;
  rocprofiler_user_data_t user_data;
  rocprofiler_agent_id_t agent_id;
} rocprofiler_counter_record_t;

/* The dimensions of an instance, which no public header names. */
static const uint64_t ATT_DIMENSION_XCC = 1;
static const uint64_t ATT_DIMENSION_AID = 2;
static const uint64_t ATT_DIMENSION_SHADER_ENGINE = 3;
static const uint64_t ATT_DIMENSION_SHADER_ARRAY = 5;
static const uint64_t ATT_DIMENSION_WGP = 6;
static const uint64_t ATT_DIMENSION_INSTANCE = 7;

rocprofiler_status_t rocprofiler_query_record_counter_id(uint64_t instance, rocprofiler_counter_id_t* counter);
rocprofiler_status_t rocprofiler_query_record_dimension_position(
    uint64_t instance, uint64_t dimension, size_t* position);

/* The counters of each dispatch */

typedef struct rocprofiler_dispatch_counting_service_data_t {
  uint64_t size;
  rocprofiler_async_correlation_id_t correlation_id;
  uint64_t start_timestamp, end_timestamp;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_dispatch_counting_service_data_t;

typedef void (*rocprofiler_dispatch_counting_service_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_config_id_t* config,
    rocprofiler_user_data_t* user, void* data);
typedef void (*rocprofiler_dispatch_counting_record_cb_t)(
    rocprofiler_dispatch_counting_service_data_t dispatch, rocprofiler_counter_record_t* records, size_t count,
    rocprofiler_user_data_t user, void* data);
rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t context, rocprofiler_dispatch_counting_service_cb_t on_dispatch, void* dispatch_data,
    rocprofiler_dispatch_counting_record_cb_t on_records, void* record_data);

/* The counters of a whole device */

typedef rocprofiler_status_t (*rocprofiler_device_counting_agent_cb_t)(
    rocprofiler_context_id_t context, rocprofiler_counter_config_id_t config);
typedef void (*rocprofiler_device_counting_service_cb_t)(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
    rocprofiler_device_counting_agent_cb_t set_config, void* data);
rocprofiler_status_t rocprofiler_configure_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer, rocprofiler_agent_id_t agent,
    rocprofiler_device_counting_service_cb_t on_start, void* data);
rocprofiler_status_t rocprofiler_sample_device_counting_service(
    rocprofiler_context_id_t context, rocprofiler_user_data_t user, rocprofiler_counter_flag_t flags,
    rocprofiler_counter_record_t* records, size_t* count);

/* SPM, from ROCm 7.14 */

typedef enum rocprofiler_spm_parameter_type_t {
  ROCPROFILER_SPM_PARAMETER_TYPE_SAMPLE_INTERVAL_SCLK_CYCLES = 1
} rocprofiler_spm_parameter_type_t;

typedef struct att_spm_interval_t { uint64_t min_interval, max_interval; } att_spm_interval_t;

typedef struct rocprofiler_spm_available_configuration_t {
  uint64_t size;
  rocprofiler_spm_parameter_type_t type;
  att_spm_interval_t interval;
} rocprofiler_spm_available_configuration_t;

typedef rocprofiler_status_t (*rocprofiler_spm_available_configurations_cb_t)(
    const rocprofiler_spm_available_configuration_t** configurations, size_t count, void* data);
rocprofiler_status_t rocprofiler_spm_query_agent_configurations(
    rocprofiler_agent_id_t agent, rocprofiler_spm_available_configurations_cb_t callback, void* data);
rocprofiler_status_t rocprofiler_spm_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent, rocprofiler_available_counters_cb_t callback, void* data);

typedef struct rocprofiler_spm_parameters_t {
  uint64_t size;
  rocprofiler_spm_parameter_type_t type;
  uint64_t value;
} rocprofiler_spm_parameters_t;

rocprofiler_status_t rocprofiler_spm_create_counter_config(
    rocprofiler_agent_id_t agent, rocprofiler_counter_id_t* counters, size_t count,
    rocprofiler_spm_parameters_t** parameters, size_t parameter_count, rocprofiler_counter_config_id_t* config);
rocprofiler_status_t rocprofiler_spm_destroy_counter_config(rocprofiler_counter_config_id_t config);

typedef enum rocprofiler_spm_record_flag_t {
  ROCPROFILER_SPM_RECORD_FLAG_DATA = 1,
  ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS = 2,
  ROCPROFILER_SPM_RECORD_FLAG_DISPATCH_END = 4,
} rocprofiler_spm_record_flag_t;

typedef struct rocprofiler_spm_dispatch_counting_service_data_t {
  uint64_t size;
  rocprofiler_async_correlation_id_t correlation_id;
  rocprofiler_kernel_dispatch_info_t dispatch_info;
} rocprofiler_spm_dispatch_counting_service_data_t;

typedef struct rocprofiler_spm_counter_record_t {
  uint64_t size, dispatch_id, id;
  rocprofiler_agent_id_t agent_id;
  uint64_t timestamp;
  double value;
} rocprofiler_spm_counter_record_t;

typedef void (*rocprofiler_spm_dispatch_counting_service_cb_t)(
    const rocprofiler_spm_dispatch_counting_service_data_t* dispatch, rocprofiler_counter_config_id_t* config,
    rocprofiler_user_data_t* user, void* data);
typedef void (*rocprofiler_spm_dispatch_counting_record_cb_t)(
    const rocprofiler_spm_dispatch_counting_service_data_t* dispatch,
    const rocprofiler_spm_counter_record_t** records, size_t count, rocprofiler_spm_record_flag_t flags,
    rocprofiler_user_data_t user, void* data);
rocprofiler_status_t rocprofiler_spm_configure_callback_dispatch_service(
    rocprofiler_context_id_t context, rocprofiler_spm_dispatch_counting_service_cb_t on_dispatch,
    void* dispatch_data, rocprofiler_spm_dispatch_counting_record_cb_t on_records, void* record_data);

/* PC sampling */

typedef enum rocprofiler_pc_sampling_method_t {
  ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC = 1,
  ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP = 2,
} rocprofiler_pc_sampling_method_t;

typedef enum rocprofiler_pc_sampling_unit_t {
  ROCPROFILER_PC_SAMPLING_UNIT_INSTRUCTIONS = 1,
  ROCPROFILER_PC_SAMPLING_UNIT_CYCLES = 2,
  ROCPROFILER_PC_SAMPLING_UNIT_TIME = 3,
} rocprofiler_pc_sampling_unit_t;

static const uint64_t ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2 = 1;

typedef struct rocprofiler_pc_sampling_configuration_t {
  uint64_t size;
  rocprofiler_pc_sampling_method_t method;
  rocprofiler_pc_sampling_unit_t unit;
  uint64_t min_interval, max_interval, flags;
} rocprofiler_pc_sampling_configuration_t;

typedef rocprofiler_status_t (*rocprofiler_available_pc_sampling_configurations_cb_t)(
    const rocprofiler_pc_sampling_configuration_t* configurations, size_t count, void* data);
rocprofiler_status_t rocprofiler_query_pc_sampling_agent_configurations(
    rocprofiler_agent_id_t agent, rocprofiler_available_pc_sampling_configurations_cb_t callback, void* data);
rocprofiler_status_t rocprofiler_configure_pc_sampling_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent, rocprofiler_pc_sampling_method_t method,
    rocprofiler_pc_sampling_unit_t unit, uint64_t interval, rocprofiler_buffer_id_t buffer, int flags);

static const uint32_t ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE = 1;
static const uint32_t ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE = 2;
static const uint32_t ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE = 3;

typedef struct rocprofiler_pc_t { uint64_t code_object_id, code_object_offset; } rocprofiler_pc_t;

typedef struct rocprofiler_pc_sampling_record_host_trap_v0_t {
  uint64_t size, hw_id;
  rocprofiler_pc_t pc;
  uint64_t exec_mask, timestamp, dispatch_id;
  rocprofiler_async_correlation_id_t correlation_id;
  rocprofiler_dim3_t workgroup_id;
  uint8_t att_wave_in_group;
} rocprofiler_pc_sampling_record_host_trap_v0_t;

/* Bits of flags, of att_issue and of snapshot. */
static const uint8_t ATT_SAMPLE_HAS_MEMORY_COUNTERS = 1;
static const uint8_t ATT_SAMPLE_ISSUED = 1;
static const uint8_t ATT_SAMPLE_INSTRUCTION_TYPE = 0x3E;
static const uint32_t ATT_SAMPLE_STALL_REASON = 0xF;

/* The 104 bytes of older releases. From 112 on, the memory counters are a word of 64 bits after these. */
typedef struct rocprofiler_pc_sampling_record_stochastic_v0_t {
  uint64_t size;
  uint8_t flags, wave_in_group, att_issue;
  uint64_t hw_id;
  rocprofiler_pc_t pc;
  uint64_t exec_mask;
  rocprofiler_dim3_t workgroup_id;
  uint32_t wave_count;
  uint64_t timestamp, dispatch_id;
  rocprofiler_async_correlation_id_t correlation_id;
  uint32_t snapshot, att_narrow_memory_counters;
} rocprofiler_pc_sampling_record_stochastic_v0_t;

/* Thread trace */

typedef enum rocprofiler_thread_trace_parameter_type_t {
  ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU = 0,
  ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK = 1,
  ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE = 2,
  ROCPROFILER_THREAD_TRACE_PARAMETER_SIMD_SELECT = 3,
  ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTERS_CTRL = 4,
  ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER = 5,
  ROCPROFILER_THREAD_TRACE_PARAMETER_SERIALIZE_ALL = 6,
  ROCPROFILER_THREAD_TRACE_PARAMETER_PERFCOUNTER_EXCLUDE_MASK = 7,
  ROCPROFILER_THREAD_TRACE_PARAMETER_NO_DETAIL = 8,
  ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFERING_MODE = 9,
} rocprofiler_thread_trace_parameter_type_t;

/* For a counter, value is its id, and the low four bits of att_simd_mask choose the SIMDs. */
typedef struct rocprofiler_thread_trace_parameter_t {
  rocprofiler_thread_trace_parameter_type_t type;
  uint64_t value;
  uint64_t att_simd_mask;
} rocprofiler_thread_trace_parameter_t;

typedef enum rocprofiler_thread_trace_control_flags_t {
  ROCPROFILER_THREAD_TRACE_CONTROL_NONE = 0,
  ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP = 3,
} rocprofiler_thread_trace_control_flags_t;

typedef enum rocprofiler_thread_trace_shader_data_flags_t {
  ROCPROFILER_THREAD_TRACE_SHADER_DATA_FLAGS_END = 1,
  ROCPROFILER_THREAD_TRACE_SHADER_DATA_FLAGS_GPU_BUFFER_FULL = 2,
  ROCPROFILER_THREAD_TRACE_SHADER_DATA_FLAGS_CPU_BUFFER_FULL = 4,
} rocprofiler_thread_trace_shader_data_flags_t;

/* The argument of form C: 64 bytes, or 96 with the two clock pairs. Go by its size field. */
typedef struct att_shader_data_t {
  uint64_t size;
  void* data;
  uint64_t data_size;
  int64_t shader_engine_id;
  uint64_t chunk_index, read_offset;
  rocprofiler_agent_id_t agent;
  uint32_t flags;
} att_shader_data_t;

typedef struct att_timed_shader_data_t {
  att_shader_data_t base;
  uint64_t start_gpu_clock, start_system_clock, end_gpu_clock, end_system_clock;
} att_timed_shader_data_t;

/* The shapes of the shader-data callback. Nothing but the call itself tells which an SDK uses. */
typedef void (*att_shader_callback_a_t)(
    rocprofiler_agent_id_t agent, int64_t shader_engine, void* data, size_t size, rocprofiler_user_data_t user);
typedef void (*att_shader_callback_b_t)(
    rocprofiler_agent_id_t agent, int64_t shader_engine, void* data, size_t size, uint32_t flags,
    rocprofiler_user_data_t user);
typedef void (*att_shader_callback_b7_t)(
    rocprofiler_agent_id_t agent, int64_t shader_engine, uint64_t chunk, void* data, size_t size, uint32_t flags,
    rocprofiler_user_data_t user);
typedef void (*att_shader_callback_c64_t)(att_shader_data_t data, rocprofiler_user_data_t user);
typedef void (*att_shader_callback_c96_t)(att_timed_shader_data_t data, rocprofiler_user_data_t user);

/* Any of those shapes. */
typedef void (*rocprofiler_thread_trace_shader_data_callback_t)(void);

typedef rocprofiler_thread_trace_control_flags_t (*rocprofiler_thread_trace_dispatch_callback_t)(
    rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue, rocprofiler_async_correlation_id_t correlation,
    uint64_t kernel_id, uint64_t dispatch_id, void* data, rocprofiler_user_data_t* shader_user);

rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
    rocprofiler_thread_trace_parameter_t* parameters, size_t count,
    rocprofiler_thread_trace_dispatch_callback_t on_dispatch,
    rocprofiler_thread_trace_shader_data_callback_t on_shader_data, void* data);
rocprofiler_status_t rocprofiler_configure_device_thread_trace_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent,
    rocprofiler_thread_trace_parameter_t* parameters, size_t count,
    rocprofiler_thread_trace_shader_data_callback_t on_shader_data, rocprofiler_user_data_t user);
