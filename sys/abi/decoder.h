/* The binary interface of AMD's librocprof-trace-decoder, 0.1.4 to 0.2.2, under its own names.
 *
 * Records have their 0.2 layout; 0.1 has the same sizes, and leaves the newer fields reserved.
 * Bit fields are written as plain words. Names that start with att_ or ATT_ are ours. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef enum rocprofiler_thread_trace_decoder_status_t {
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT = 3,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA = 4,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED = 5,
} rocprofiler_thread_trace_decoder_status_t;

/* GFXIP's value is the pointer itself. Before 0.2, type 5 is a debug record with another layout. */
typedef enum rocprofiler_thread_trace_decoder_record_type_t {
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE = 3,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO = 4,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT = 5,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA = 6,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME = 7,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY = 8,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD = 9,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH = 10,
} rocprofiler_thread_trace_decoder_record_type_t;

typedef enum rocprofiler_thread_trace_decoder_info_t {
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_WAVE_INCOMPLETE = 3,
} rocprofiler_thread_trace_decoder_info_t;

typedef enum rocprofiler_thread_trace_decoder_wstate_type_t {
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EMPTY = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_IDLE = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT = 3,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_STALL = 4,
} rocprofiler_thread_trace_decoder_wstate_type_t;

typedef enum rocprofiler_thread_trace_decoder_inst_category_t {
  ROCPROFILER_THREAD_TRACE_DECODER_INST_NONE = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_SALU = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM = 3,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT = 4,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS = 5,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU = 6,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP = 7,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT = 8,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_IMMED = 9,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_CONTEXT = 10,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE = 11,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_BVH = 12,
} rocprofiler_thread_trace_decoder_inst_category_t;

typedef struct rocprofiler_thread_trace_decoder_pc_t {
  uint64_t address, code_object_id;
} rocprofiler_thread_trace_decoder_pc_t;

/* att_bits: 0 start, 1-3 me_id, 4-7 pipe_id, 8 is_ext, 9-15 workgroup_id, 16-20 cluster_id. */
typedef struct rocprofiler_thread_trace_decoder_occupancy_t {
  rocprofiler_thread_trace_decoder_pc_t pc;
  uint64_t time;
  uint8_t reserved, cu, simd, wave_id;
  uint32_t att_bits;
} rocprofiler_thread_trace_decoder_occupancy_t;

typedef struct rocprofiler_thread_trace_decoder_perfevent_t {
  int64_t time;
  uint16_t events0, events1, events2, events3;
  uint8_t CU, bank;
} rocprofiler_thread_trace_decoder_perfevent_t;

typedef struct rocprofiler_thread_trace_decoder_wave_state_t {
  int32_t type, duration;
} rocprofiler_thread_trace_decoder_wave_state_t;

/* att_bits: 0-7 category, 8-31 stall. */
typedef struct rocprofiler_thread_trace_decoder_inst_t {
  uint32_t att_bits;
  int32_t duration;
  int64_t time;
  rocprofiler_thread_trace_decoder_pc_t pc;
} rocprofiler_thread_trace_decoder_inst_t;

typedef struct rocprofiler_thread_trace_decoder_wave_t {
  uint8_t cu, simd, wave_id, contexts, dispatcher, workgroup_id, cluster_id, reserved;
  uint64_t size;
  int64_t begin_time, end_time;
  uint64_t timeline_size, instructions_size;
  rocprofiler_thread_trace_decoder_wave_state_t* timeline_array;
  rocprofiler_thread_trace_decoder_inst_t* instructions_array;
} rocprofiler_thread_trace_decoder_wave_t;

typedef struct rocprofiler_thread_trace_decoder_event_t {
  uint64_t size;
  int64_t time;
  uint32_t type;
  uint8_t me_id, pipe_id;
  uint16_t flags;
  uint64_t payload, byte_offset;
} rocprofiler_thread_trace_decoder_event_t;

typedef struct rocprofiler_thread_trace_decoder_shaderdata_t {
  int64_t time;
  uint64_t value;
  uint8_t cu, simd, wave_id, flags;
  uint32_t reserved;
} rocprofiler_thread_trace_decoder_shaderdata_t;

typedef struct rocprofiler_thread_trace_decoder_realtime_t {
  int64_t shader_clock;
  uint64_t realtime_clock, reserved;
} rocprofiler_thread_trace_decoder_realtime_t;

typedef struct rocprofiler_thread_trace_decoder_inst_other_simd_t {
  uint64_t size;
  int64_t time;
  uint16_t cycles;
  uint8_t wgp, category;
} rocprofiler_thread_trace_decoder_inst_other_simd_t;

typedef struct rocprofiler_thread_trace_decoder_dispatch_t {
  uint64_t size;
  int64_t time;
  uint8_t me_id, pipe_id;
  uint16_t user_sgprs;
  int32_t flags;
  uint32_t vgprs, sgprs, lds_size, thread_dim_x, thread_dim_y, thread_dim_z;
  uint64_t dispatch_pkt_addr, byte_offset;
  rocprofiler_thread_trace_decoder_pc_t entry_point;
} rocprofiler_thread_trace_decoder_dispatch_t;

typedef uint64_t (*rocprof_trace_decoder_se_data_callback_t)(uint8_t** buffer, uint64_t* size, void* data);
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_trace_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count, void* data);
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_isa_callback_t)(
    char* text, uint64_t* instruction_bytes, uint64_t* text_size, rocprofiler_thread_trace_decoder_pc_t pc,
    void* data);

const char* rocprof_trace_decoder_get_info_string(rocprofiler_thread_trace_decoder_info_t info);
const char* rocprof_trace_decoder_get_status_string(rocprofiler_thread_trace_decoder_status_t status);
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse_data(
    rocprof_trace_decoder_se_data_callback_t next_bytes, rocprof_trace_decoder_trace_callback_t on_records,
    rocprof_trace_decoder_isa_callback_t disassemble, void* data);

/* The handle API, from 0.2 */

typedef struct rocprof_trace_decoder_handle_t { uint64_t handle; } rocprof_trace_decoder_handle_t;

rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_create_handle(rocprof_trace_decoder_handle_t* handle);
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_destroy_handle(rocprof_trace_decoder_handle_t handle);
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_set_isa_callback(
    rocprof_trace_decoder_handle_t handle, rocprof_trace_decoder_isa_callback_t disassemble, void* data);
rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse(
    rocprof_trace_decoder_handle_t handle, const void* bytes, uint64_t size,
    rocprof_trace_decoder_trace_callback_t on_records, void* data);

/* The version, from 0.2.2. The caller sets size. */

typedef struct att_decoder_version_t {
  uint64_t size;
  uint32_t major, minor, patch;
} att_decoder_version_t;

rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_get_version(att_decoder_version_t* version);
