/* Times the tool library's callbacks: overhead LIBRARY FOLDER [LAUNCHES]. See `run` beside it.
 *
 * The program is its own SDK, which does nothing but call the tool. So all that is measured is the
 * tool's, which under the replay runtime it would not be. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../../sys/abi/sdk.h"

#define OK ROCPROFILER_STATUS_SUCCESS
enum { TRACED_KERNEL = 1, OTHER_KERNELS = 16, ROUNDS = 21 };

static const rocprofiler_agent_v0_t gpu = {
    .size = sizeof gpu, .id = {300}, .type = ROCPROFILER_AGENT_TYPE_GPU, .name = "gfx942",
    .gfx_target_version = 90402, .num_shader_banks = 32, .runtime_visibility = 3};
static rocprofiler_callback_tracing_cb_t on_record;
static rocprofiler_thread_trace_dispatch_callback_t on_dispatch;
static att_shader_callback_a_t on_shader_data;

/* The SDK. */

rocprofiler_status_t rocprofiler_query_available_agents(
    rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback, size_t size, void* data) {
  const void* agents[] = {&gpu};
  return callback(version, agents, 1, data);
}

rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind, const int32_t* operations,
    size_t count, rocprofiler_callback_tracing_cb_t callback, void* data) {
  on_record = callback;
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

rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t* context) { return OK; }

/* The tool needs these to exist, and here asks nothing of them. */
#define SAME(name) ".globl rocprofiler_" #name "\n.set rocprofiler_" #name ", rocprofiler_create_context\n"
__asm__(SAME(get_version) SAME(get_timestamp) SAME(get_status_name) SAME(get_status_string) SAME(force_configure)
        SAME(is_initialized) SAME(is_finalized) SAME(start_context) SAME(stop_context) SAME(context_is_active)
        SAME(context_is_valid) SAME(iterate_agent_supported_counters) SAME(query_counter_info));

static void record(rocprofiler_callback_tracing_kind_t kind, int32_t operation, int phase, void* payload) {
  rocprofiler_user_data_t scratch = {0};
  on_record((rocprofiler_callback_tracing_record_t){.kind = kind, .operation = operation, .phase = phase, .payload = payload},
            &scratch, NULL);
}

static void load_kernel(uint64_t id, const char* name) {
  rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t symbol = {.kernel_id = id, .kernel_name = name};
  record(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, 1, &symbol);
}

/* All four callbacks of one launch. Returns the tool's user data, which is 0 unless it traces. */
static rocprofiler_user_data_t launch(uint64_t kernel) {
  static uint64_t id;
  rocprofiler_user_data_t user = {0};
  rocprofiler_callback_tracing_kernel_dispatch_data_t data = {
      .dispatch_info = {.agent_id = gpu.id, .kernel_id = kernel, .dispatch_id = ++id, .grid_size = {65536, 1, 1}}};
  record(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, 1, &data);
  on_dispatch(gpu.id, data.dispatch_info.queue_id, (rocprofiler_async_correlation_id_t){0}, kernel, id, NULL, &user);
  record(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, 2, &data);
  data.start_timestamp = 1000000000000 + id * 20000;
  data.end_timestamp = data.start_timestamp + 15000;
  record(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_COMPLETE, 0, &data);
  return user;
}

/* The measurements. */

static double nanoseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "overhead: %s\n", what);
  exit(1);
}

static int ascending(const void* a, const void* b) { return (*(double*)a > *(double*)b) - (*(double*)a < *(double*)b); }

static double median(double* values) {
  qsort(values, ROUNDS, sizeof *values, ascending);
  return values[ROUNDS / 2];
}

/* CPU time: of the launching thread, and of all threads until the journal has caught up. */
static void time_launches(long count) {
  double thread = nanoseconds(CLOCK_THREAD_CPUTIME_ID), all = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  for (long each = 0; each < count; each++) launch(TRACED_KERNEL + 1 + each % OTHER_KERNELS);
  thread = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - thread;
  /* A traced launch flushes the journal. */
  on_shader_data(gpu.id, 0, NULL, 0, launch(TRACED_KERNEL));
  all = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - all;
  printf("\"launches\": %ld, \"launch_ns\": %.0f, \"launching_thread_ns\": %.0f", count, all / count, thread / count);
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
         median(callback) / 1e3, median(plain) / 1e3, median(callback) / median(plain));
}

int main(int count, char** arguments) {
  require(count >= 3, "usage: overhead LIBRARY FOLDER [LAUNCHES]");
  setenv("ROCP_ATT_OUTPUT", arguments[2], 1);
  setenv("ROCP_ATT_KERNEL_REGEX", "traced", 1);
  setenv("ROCP_ATT_DISPATCH", "all", 1);
  setenv("ROCP_ATT_MAX_TRACES", "0", 1);
  setenv("ROCP_ATT_DECODE", "off", 1);
  void* library = dlopen(arguments[1], RTLD_NOW);
  require(library != NULL, dlerror());
  rocprofiler_configure_func_t configure = (rocprofiler_configure_func_t)dlsym(library, "rocprofiler_configure");
  rocprofiler_tool_configure_result_t* tool = configure(10000, "1.0.0", 0, NULL);
  require(tool && tool->initialize(NULL, NULL) == 0 && on_record, "the tool did not start");
  load_kernel(TRACED_KERNEL, "traced.kd");
  for (int other = 1; other <= OTHER_KERNELS; other++) load_kernel(TRACED_KERNEL + other, "other.kd");

  printf("{");
  time_launches(count > 3 ? atol(arguments[3]) : 1000000);
  printf(", \"shader_callback\": [");
  for (size_t size = 1 << 10; size <= 4 << 20; size *= 4) {
    time_writes(arguments[2], size);
    printf(size < 4 << 20 ? ", " : "]}\n");
  }
  tool->finalize(NULL);
  return 0;
}
