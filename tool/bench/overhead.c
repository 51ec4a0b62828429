/* Times the tool library's callbacks: overhead LIBRARY FOLDER [LAUNCHES]. See `run` beside it.
 *
 * The program is its own SDK, which does nothing but call the tool. So all that is measured is the
 * tool's, which under the replay runtime it would not be. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../sys/abi/sdk.h"

#define OK ROCPROFILER_STATUS_SUCCESS
enum { TRACED_KERNEL = 1, OTHER_KERNELS = 16, ROUNDS = 21, PARTS = 9 };

static const rocprofiler_agent_v0_t gpu = {
    .size = sizeof gpu, .id = {300}, .type = ROCPROFILER_AGENT_TYPE_GPU, .name = "gfx942",
    .gfx_target_version = 90402, .num_shader_banks = 32, .runtime_visibility = 3};
static rocprofiler_callback_tracing_cb_t on_record[32];
static rocprofiler_buffer_tracing_cb_t on_buffer;
static rocprofiler_external_correlation_id_request_cb_t on_request;
static rocprofiler_thread_trace_dispatch_callback_t on_dispatch;
static att_shader_callback_a_t on_shader_data;
static rocprofiler_dispatch_counting_service_cb_t on_counted_dispatch;
static rocprofiler_dispatch_counting_record_cb_t on_counters;

/* The SDK. */

rocprofiler_status_t rocprofiler_query_available_agents(
    rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback, size_t size, void* data) {
  const void* agents[] = {&gpu};
  return callback(version, agents, 1, data);
}

rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind, const int32_t* operations,
    size_t count, rocprofiler_callback_tracing_cb_t callback, void* data) {
  on_record[kind] = callback;
  return OK;
}

rocprofiler_status_t rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t context, const rocprofiler_external_correlation_id_request_kind_t* kinds, size_t count,
    rocprofiler_external_correlation_id_request_cb_t callback, void* data) {
  on_request = callback;
  return OK;
}

rocprofiler_status_t rocprofiler_create_buffer(
    rocprofiler_context_id_t context, size_t size, size_t watermark, rocprofiler_buffer_policy_t policy,
    rocprofiler_buffer_tracing_cb_t callback, void* data, rocprofiler_buffer_id_t* buffer) {
  on_buffer = callback;
  return OK;
}

enum { HSA_CALL = 1, HIP_CALL, COPY, ALLOCATION, SCRATCH, KINDS = SCRATCH + 3 };

rocprofiler_status_t rocprofiler_query_buffer_tracing_kind_name(
    rocprofiler_buffer_tracing_kind_t kind, const char** name, uint64_t* length) {
  static const char* names[KINDS] = {"NONE", "HSA_CORE_API", "HIP_RUNTIME_API_EXT", "MEMORY_COPY", "MEMORY_ALLOCATION",
                                     "SCRATCH_MEMORY", "HIP_STREAM", "MARKER_CORE_RANGE_API"};
  *name = (int)kind < KINDS ? names[kind] : NULL;
  return OK;
}

rocprofiler_status_t rocprofiler_iterate_buffer_tracing_kind_operations(
    rocprofiler_buffer_tracing_kind_t kind, rocprofiler_buffer_tracing_kind_operation_cb_t callback, void* data) {
  return callback(kind, 0, data);
}

rocprofiler_status_t rocprofiler_query_buffer_tracing_kind_operation_name(
    rocprofiler_buffer_tracing_kind_t kind, int32_t operation, const char** name, uint64_t* length) {
  *name = "a_name_of_the_usual_length";
  return OK;
}

/* Those of hipLaunchKernel, ready printed: printing them is the SDK's cost. */
rocprofiler_status_t rocprofiler_iterate_buffer_tracing_record_args(
    rocprofiler_record_header_t record, rocprofiler_buffer_tracing_operation_args_cb_t callback, void* data) {
  static const char* all[6][3] = {
      {"PKv", "function_address", "0x55d1c0a01d40"}, {"18rocprofiler_dim3_t", "numBlocks", "{z=1, y=1, x=4096}"},
      {"18rocprofiler_dim3_t", "dimBlocks", "{z=1, y=1, x=256}"}, {"PPv", "args", "0x7ffd3c6e81a0"},
      {"m", "sharedMemBytes", "0"}, {"P12ihipStream_t", "stream", "0x55d1c2b7e6c0"}};
  for (int each = 0; each < 6; each++)
    callback(record.kind, 0, each, all[each], 0, all[each][0], all[each][1], all[each][2], data);
  return OK;
}

static double nanoseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

rocprofiler_status_t rocprofiler_get_timestamp(uint64_t* time) {
  *time = nanoseconds(CLOCK_BOOTTIME);
  return OK;
}

rocprofiler_status_t rocprofiler_configure_dispatch_thread_trace_service(
    rocprofiler_context_id_t context, rocprofiler_agent_id_t agent, rocprofiler_thread_trace_parameter_t* parameters,
    size_t count, rocprofiler_thread_trace_dispatch_callback_t dispatch,
    rocprofiler_thread_trace_shader_data_callback_t shader_data, void* data) {
  on_dispatch = dispatch;
  on_shader_data = (att_shader_callback_a_t)shader_data;
  return OK;
}

rocprofiler_status_t rocprofiler_iterate_agent_supported_counters(
    rocprofiler_agent_id_t agent, rocprofiler_available_counters_cb_t callback, void* data) {
  return callback(agent, &(rocprofiler_counter_id_t){300}, 1, data);
}

rocprofiler_status_t rocprofiler_query_counter_info(
    rocprofiler_counter_id_t counter, rocprofiler_counter_info_version_id_t version, void* info) {
  *(rocprofiler_counter_info_v0_t*)info = (rocprofiler_counter_info_v0_t){counter, "SQ_WAVES", .block = "SQ"};
  return OK;
}

rocprofiler_status_t rocprofiler_query_record_counter_id(uint64_t instance, rocprofiler_counter_id_t* counter) {
  counter->handle = 300;
  return OK;
}

rocprofiler_status_t rocprofiler_query_record_dimension_position(uint64_t instance, uint64_t dimension, size_t* position) {
  *position = instance;
  return OK;
}

rocprofiler_status_t rocprofiler_configure_callback_dispatch_counting_service(
    rocprofiler_context_id_t context, rocprofiler_dispatch_counting_service_cb_t dispatch, void* dispatch_data,
    rocprofiler_dispatch_counting_record_cb_t records, void* record_data) {
  on_counted_dispatch = dispatch;
  on_counters = records;
  return OK;
}

rocprofiler_status_t rocprofiler_query_pc_sampling_agent_configurations(
    rocprofiler_agent_id_t agent, rocprofiler_available_pc_sampling_configurations_cb_t callback, void* data) {
  rocprofiler_pc_sampling_configuration_t offer = {
      sizeof offer, ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC, ROCPROFILER_PC_SAMPLING_UNIT_CYCLES, 256, 1 << 30};
  return callback(&offer, 1, data);
}

rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context) { return OK; }

/* The tool needs these to exist, and here asks nothing of them. */
#define SAME(name) ".globl rocprofiler_" #name "\n.set rocprofiler_" #name ", rocprofiler_create_context\n"
__asm__(SAME(get_version) SAME(get_status_name) SAME(get_status_string) SAME(force_configure)
        SAME(is_initialized) SAME(is_finalized) SAME(start_context) SAME(stop_context) SAME(context_is_active)
        SAME(context_is_valid) SAME(create_counter_config) SAME(configure_pc_sampling_service)
        SAME(flush_buffer) SAME(configure_buffer_tracing_service));

/* The tool's word, which the SDK keeps through the callbacks of one event. */
static rocprofiler_user_data_t scratch;

static void record(rocprofiler_callback_tracing_kind_t kind, int32_t operation, int phase, void* payload) {
  on_record[kind](
      (rocprofiler_callback_tracing_record_t){.thread_id = 123456, .kind = kind, .operation = operation, .phase = phase, .payload = payload},
      &scratch, NULL);
}

static void load_kernel(uint64_t id, const char* name) {
  rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t symbol = {.kernel_id = id, .kernel_name = name};
  record(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, 1, &symbol);
}

/* The counters of a launch that the tool has chosen. */
enum { MOST_VALUES = 32 };
static rocprofiler_counter_record_t values[MOST_VALUES];
static size_t value_count;

/* All callbacks of one launch. Returns the tool's user data, which is 0 unless it traces. */
static rocprofiler_user_data_t launch(uint64_t kernel) {
  static uint64_t id;
  rocprofiler_user_data_t user = {0};
  rocprofiler_callback_tracing_kernel_dispatch_data_t data = {
      .dispatch_info = {.agent_id = gpu.id, .kernel_id = kernel, .dispatch_id = ++id, .grid_size = {65536, 1, 1}}};
  record(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, 1, &data);
  rocprofiler_async_correlation_id_t correlation = {id};
  if (on_dispatch) on_dispatch(gpu.id, data.dispatch_info.queue_id, correlation, kernel, id, NULL, &user);
  if (on_counted_dispatch) {
    rocprofiler_counter_config_id_t config;
    on_counted_dispatch((rocprofiler_dispatch_counting_service_data_t){0, correlation, 0, 0, data.dispatch_info}, &config, &user, NULL);
  }
  record(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, 2, &data);
  data.start_timestamp = 1000000000000 + id * 20000;
  data.end_timestamp = data.start_timestamp + 15000;
  record(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_COMPLETE, 0, &data);
  if (on_counters)
    on_counters(
        (rocprofiler_dispatch_counting_service_data_t){0, correlation, data.start_timestamp, data.end_timestamp, data.dispatch_info},
        values, value_count, user, NULL);
  return user;
}

/* The measurements. */

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "overhead: %s\n", what);
  exit(1);
}

static int ascending(const void* a, const void* b) { return (*(double*)a > *(double*)b) - (*(double*)a < *(double*)b); }

static double median(double* figures, int count) {
  qsort(figures, count, sizeof *figures, ascending);
  return figures[count / 2];
}

/* CPU time for one event: of its own thread, and of all until the tool's threads have caught up. */
typedef struct { double thread, all; } cost;

/* A virtual machine may give free pages back to its host, and a file that gets those would time the hypervisor. */
static void warm_free_pages(void) {
  enum { BYTES = 256 << 20 };
  munmap(mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), BYTES);
}

static cost time_once(long count, void (*event)(long)) {
  warm_free_pages();
  cost before = {nanoseconds(CLOCK_THREAD_CPUTIME_ID), nanoseconds(CLOCK_PROCESS_CPUTIME_ID)};
  for (long each = 0; each < count; each++) event(each);
  double thread = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before.thread, busy;
  do {
    busy = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    usleep(50000);
  } while (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - busy > 1e6);
  return (cost){thread / count, (busy - before.all) / count};
}

/* The best of some parts, as a shared host slows most of them down. */
static cost time_each(long count, void (*event)(long)) {
  cost best = time_once(count / PARTS + 1, event);
  for (int part = 1; part < PARTS; part++) {
    cost measured = time_once(count / PARTS + 1, event);
    if (measured.all < best.all) best = measured;
  }
  return best;
}

static void counted_launch(long each) { launch(TRACED_KERNEL); }

static void untraced_launch(long each) { launch(TRACED_KERNEL + 1 + each % OTHER_KERNELS); }

static void recorded_launch(long each) {
  rocprofiler_callback_tracing_hip_stream_data_t stream = {.stream_id = 1};
  rocprofiler_user_data_t external;
  record(ROCPROFILER_CALLBACK_TRACING_HIP_STREAM, ROCPROFILER_HIP_STREAM_SET, 1, &stream);
  on_request(0, (rocprofiler_context_id_t){0}, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH, 1, 0, &external, NULL);
  untraced_launch(each);
  record(ROCPROFILER_CALLBACK_TRACING_HIP_STREAM, ROCPROFILER_HIP_STREAM_SET, 2, &stream);
}

static void range(long each) {
  rocprofiler_callback_tracing_marker_api_data_t data = {.args = {(uint64_t) "aten::addmm, seq = 4711"}};
  for (int phase = 1; phase <= 2; phase++)
    record(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_RANGE_API, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA, phase, &data);
}

/* A buffer's worth of records of one kind. Their fields are as long as times and addresses, the dearest to write. */
enum { PER_BUFFER = 340 };
static rocprofiler_record_header_t header, *headers[PER_BUFFER];

static void full_buffer(long each) {
  on_buffer((rocprofiler_context_id_t){0}, (rocprofiler_buffer_id_t){0}, headers, PER_BUFFER, NULL, 0);
}

static double time_buffered(long count, uint32_t category, uint32_t kind, uint64_t size) {
  static uint64_t words[22];
  for (int each = 2; each < 22; each++) words[each] = 1000000000000 + each;
  words[0] = size, words[1] = kind;
  header = (rocprofiler_record_header_t){category, kind, words};
  for (int each = 0; each < PER_BUFFER; each++) headers[each] = &header;
  return time_each(count / PER_BUFFER + 1, full_buffer).all / PER_BUFFER;
}

static double time_callback(char* bytes, size_t size) {
  rocprofiler_user_data_t user = launch(TRACED_KERNEL);
  require(user.value != 0, "the tool did not trace");
  double start = nanoseconds(CLOCK_MONOTONIC);
  on_shader_data(gpu.id, 0, bytes, size, user);
  return nanoseconds(CLOCK_MONOTONIC) - start;
}

static double time_plain_write(const char* folder, int round, char* bytes, size_t size) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/plain_%zu_%d.att", folder, size, round);
  double start = nanoseconds(CLOCK_MONOTONIC);
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
  require(write(file, bytes, size) == (ssize_t)size && close(file) == 0, "cannot write to the folder");
  return nanoseconds(CLOCK_MONOTONIC) - start;
}

/* Median wall times. The two take turns at going first. */
static void time_writes(const char* folder, size_t size) {
  double callback[ROUNDS], plain[ROUNDS];
  char* bytes = memset(malloc(size), 0x5A, size);
  for (int round = 0; round < ROUNDS; round++) {
    if (round % 2) plain[round] = time_plain_write(folder, round, bytes, size);
    callback[round] = time_callback(bytes, size);
    if (round % 2 == 0) plain[round] = time_plain_write(folder, round, bytes, size);
  }
  free(bytes);
  printf("{\"bytes\": %zu, \"callback_us\": %.1f, \"plain_write_us\": %.1f, \"ratio\": %.2f}", size,
         median(callback, ROUNDS) / 1e3, median(plain, ROUNDS) / 1e3, median(callback, ROUNDS) / median(plain, ROUNDS));
}

static rocprofiler_tool_configure_result_t* start_tool(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  require(library != NULL, dlerror());
  rocprofiler_configure_func_t configure = (rocprofiler_configure_func_t)dlsym(library, "rocprofiler_configure");
  rocprofiler_tool_configure_result_t* tool = configure(10000, "1.0.0", 0, NULL);
  require(tool && tool->initialize(NULL, NULL) == 0 && on_record[ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH], "the tool did not start");
  load_kernel(TRACED_KERNEL, "traced.kd");
  for (int other = 1; other <= OTHER_KERNELS; other++) load_kernel(TRACED_KERNEL + other, "other.kd");
  return tool;
}

enum { LAUNCH, RANGE, FIRST_BUFFERED, COUNTERS = FIRST_BUFFERED + SCRATCH, COUNTER_VALUE, SAMPLE, RECORDS };
static const char* record_names[RECORDS] = {
    "launch", "range", "hsa_call", "hip_call", "copy", "allocation", "scratch", "counters", "counter_value", "sample"};

/* The figures of `launch` and `counters` include the launch itself. */
static void time_tracing(long count, double* costs) {
  costs[LAUNCH] = time_each(count, recorded_launch).all;
  costs[RANGE] = time_each(count, range).all;
  const uint64_t sizes[] = {[HSA_CALL] = 64, [HIP_CALL] = 176, [COPY] = 96, [ALLOCATION] = 88, [SCRATCH] = 96};
  for (int kind = HSA_CALL; kind <= SCRATCH; kind++)
    costs[FIRST_BUFFERED + kind - HSA_CALL] = time_buffered(count, ROCPROFILER_BUFFER_CATEGORY_TRACING, kind, sizes[kind]);
}

static void time_counters(long count, double* costs) {
  for (int each = 0; each < MOST_VALUES; each++) values[each] = (rocprofiler_counter_record_t){each, 4096};
  value_count = 1;
  costs[COUNTERS] = time_each(count, counted_launch).all;
  value_count = MOST_VALUES;
  costs[COUNTER_VALUE] = (time_each(count / 10, counted_launch).all - costs[COUNTERS]) / (MOST_VALUES - 1);
}

static void time_samples(long count, double* costs) {
  costs[SAMPLE] =
      time_buffered(count, ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING, ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE, 112);
}

/* A tool is configured once, so a child times each service. It must leave a record's bytes for each event. */
static void time_service(const char* library, char** variables, void (*measure)(long, double*), long count, double* costs) {
  int status = 1;
  pid_t child = fork();
  if (child) {
    require(wait(&status) > 0 && status == 0, "the records could not be timed");
    char pattern[PATH_MAX];
    glob_t found;
    struct stat facts;
    snprintf(pattern, sizeof pattern, "%s/*-%d/records.bin", getenv("ROCP_ATT_OUTPUT"), child);
    require(!glob(pattern, 0, NULL, &found) && !stat(found.gl_pathv[0], &facts) && facts.st_size > 32 * count,
            "the records were not written");
    unlink(found.gl_pathv[0]);
    return;
  }
  while (*variables) putenv(*variables++);
  start_tool(library);
  measure(count, costs);
  _exit(0);
}

static double* time_records(const char* library, long count) {
  char* tracing[] = {
      "ROCP_ATT_THREAD_TRACE=1", "ROCP_ATT_KERNEL_TRACE=1", "ROCP_ATT_MARKER_TRACE=1", "ROCP_ATT_HSA_CORE_TRACE=1",
      "ROCP_ATT_HIP_RUNTIME_TRACE=1", "ROCP_ATT_MEMORY_COPY_TRACE=1", "ROCP_ATT_MEMORY_ALLOCATION_TRACE=1",
      "ROCP_ATT_SCRATCH_MEMORY_TRACE=1", NULL};
  char* counters[] = {"ROCP_ATT_PMC=SQ_WAVES", NULL};
  char* sampling[] = {"ROCP_ATT_PC_SAMPLING_BETA_ENABLED=1", "ROCP_ATT_PC_SAMPLING_METHOD=stochastic", NULL};
  double* costs = mmap(NULL, RECORDS * sizeof *costs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  time_service(library, tracing, time_tracing, count, costs);
  time_service(library, counters, time_counters, count, costs);
  time_service(library, sampling, time_samples, count, costs);
  return costs;
}

int main(int count, char** arguments) {
  require(count >= 3, "usage: overhead LIBRARY FOLDER [LAUNCHES]");
  long launches = count > 3 ? atol(arguments[3]) : 1000000;
  setenv("ROCP_ATT_OUTPUT", arguments[2], 1);
  setenv("ROCP_ATT_KERNEL_REGEX", "traced", 1);
  setenv("ROCP_ATT_DISPATCH", "all", 1);
  setenv("ROCP_ATT_MAX_TRACES", "0", 1);
  setenv("ROCP_ATT_DECODE", "off", 1);
  double* records = time_records(arguments[1], launches);
  rocprofiler_tool_configure_result_t* tool = start_tool(arguments[1]);

  cost untraced = time_each(launches, untraced_launch);
  printf("{\"launches\": %ld, \"launch_ns\": %.0f, \"launching_thread_ns\": %.0f", launches, untraced.all, untraced.thread);
  records[LAUNCH] -= untraced.all;
  records[COUNTERS] -= untraced.all;
  printf(", \"records\": [");
  for (int each = 0; each < RECORDS; each++)
    printf("{\"kind\": \"%s\", \"ns\": %.0f, \"ratio\": %.2f}%s", record_names[each], records[each],
           records[each] / untraced.all, each + 1 < RECORDS ? ", " : "]");
  printf(", \"shader_callback\": [");
  for (size_t size = 1 << 10; size <= 4 << 20; size *= 4) {
    time_writes(arguments[2], size);
    printf(size < 4 << 20 ? ", " : "]}\n");
  }
  tool->finalize(NULL);
  return 0;
}
