/* A tool that prints what the replay runtime does to it. $WITNESS names a misdeed to commit. */
#define _GNU_SOURCE
#include <sdk.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHOW(what, call) printf("%s %d\n", what, (int)(call))
#define PARAMETER(name, value) {ROCPROFILER_THREAD_TRACE_PARAMETER_##name, value, 0xF}

typedef rocprofiler_thread_trace_parameter_t parameter;
enum { COOKIE = 0x5EC0DE };

static rocprofiler_agent_id_t cpu, gpu;
static rocprofiler_context_id_t tracing, traced;
static uint64_t valu_counter;

static int does(const char* deed) { return getenv("WITNESS") && !strcmp(getenv("WITNESS"), deed); }
static const char* thread(void) { return gettid() == getpid() ? "main" : "other"; }

static void on_record(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* scratch, void* data) {
  (void)scratch, (void)data;
  flockfile(stdout);
  printf("record %d.%d.%d on %s", record.kind, record.operation, record.phase, thread());
  if (record.kind == ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT && record.operation == ROCPROFILER_CODE_OBJECT_LOAD) {
    rocprofiler_callback_tracing_code_object_load_data_t* load = record.payload;
    printf(memcmp((void*)load->memory_base, "\177ELF", 4) ? " freed" : " ELF");
  }
  puts("");
  funlockfile(stdout);
}

static rocprofiler_thread_trace_control_flags_t on_dispatch(
    rocprofiler_agent_id_t agent, rocprofiler_queue_id_t queue, rocprofiler_async_correlation_id_t correlation,
    uint64_t kernel, uint64_t dispatch, void* data, rocprofiler_user_data_t* user) {
  (void)agent, (void)queue, (void)correlation, (void)data;
  printf("dispatch %lu of kernel %lu on %s\n", dispatch, kernel, thread());
  if (does("stop-in-callback")) rocprofiler_stop_context(traced);
  user->value = COOKIE;
  return ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP;
}

static void saw(int64_t engine, size_t size, uint32_t flags, rocprofiler_user_data_t user) {
  printf("engine %ld, %s, flags %u, %s, on %s\n", engine, size > 8 ? "recording" : "header", flags,
         user.value == COOKIE ? "cookie" : "no cookie", thread());
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
typedef rocprofiler_agent_id_t agent_id;
typedef rocprofiler_user_data_t user_data;
static void form_a(agent_id a, int64_t e, void* d, size_t s, user_data u) { saw(e, s, 1, u); }
static void form_b(agent_id a, int64_t e, void* d, size_t s, uint32_t f, user_data u) { saw(e, s, f, u); }
static void form_b7(agent_id a, int64_t e, uint64_t c, void* d, size_t s, uint32_t f, user_data u) { saw(e, s, f, u); }
static void form_c64(att_shader_data_t d, user_data u) { saw(d.shader_engine_id, d.data_size, d.flags * (d.size == 64), u); }
static void form_c96(att_timed_shader_data_t d, user_data u) {
  saw(d.base.shader_engine_id, d.base.data_size, d.base.flags * (d.base.size == 96), u);
}

static rocprofiler_thread_trace_shader_data_callback_t on_data(void) {
  void* form = does("b") ? (void*)form_b : does("b7") ? (void*)form_b7 : does("c64") ? (void*)form_c64
             : does("c96") ? (void*)form_c96 : (void*)form_a;
  return (rocprofiler_thread_trace_shader_data_callback_t)form;
}

static rocprofiler_status_t on_agents(rocprofiler_agent_version_t version, const void** all, size_t count, void* data) {
  for (size_t each = count; each--;) {
    const rocprofiler_agent_v0_t* agent = all[each];
    *(agent->type == ROCPROFILER_AGENT_TYPE_GPU ? &gpu : &cpu) = agent->id;
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

static rocprofiler_status_t on_counters(agent_id agent, rocprofiler_counter_id_t* all, size_t count, void* data) {
  for (size_t each = 0; each < count; each++) {
    rocprofiler_counter_info_v0_t info;
    rocprofiler_query_counter_info(all[each], ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
    if (!strcmp(info.name, "SQ_INSTS_VALU")) valu_counter = info.id.handle;
  }
  return ROCPROFILER_STATUS_SUCCESS;
}

static int trace(agent_id agent, parameter* parameters, size_t count) {
  return rocprofiler_configure_dispatch_thread_trace_service(traced, agent, parameters, count, on_dispatch, on_data(), NULL);
}

static int trace_device(parameter one) {
  return rocprofiler_configure_device_thread_trace_service(traced, gpu, &one, 1, on_data(), (user_data){COOKIE});
}

static int trace_with(parameter one) { return trace(gpu, &one, 1); }

static void misuse(void) {
  rocprofiler_context_id_t used = {7}, unknown = {0};
  SHOW("used handle", rocprofiler_create_context(&used));
  SHOW("unknown context", rocprofiler_start_context(unknown));
  SHOW("stop stopped", rocprofiler_stop_context(traced));
  SHOW("kind twice", rocprofiler_configure_callback_tracing_service(tracing, 10, NULL, 0, on_record, NULL));
  SHOW("agents too large", rocprofiler_query_available_agents(1, on_agents, 320, NULL));
  SHOW("cu 16", trace_with((parameter)PARAMETER(TARGET_CU, 16)));
  SHOW("cu 257", trace_with((parameter)PARAMETER(TARGET_CU, 257)));
  SHOW("simd 16", trace_with((parameter)PARAMETER(SIMD_SELECT, 16)));
  SHOW("mask 0", trace_with((parameter)PARAMETER(SHADER_ENGINE_MASK, 0)));
  SHOW("buffer small", trace_with((parameter)PARAMETER(BUFFER_SIZE, 1000)));
  SHOW("no detail", trace_with((parameter)PARAMETER(NO_DETAIL, 1)));
  SHOW("both modes", trace_device((parameter)PARAMETER(TARGET_CU, 1)));
}

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
  int progress;
  rocprofiler_is_initialized(&progress);
  SHOW("initialize", progress);
  rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, on_agents, sizeof(rocprofiler_agent_v0_t), NULL);
  rocprofiler_iterate_agent_supported_counters(gpu, on_counters, NULL);
  rocprofiler_create_context(&tracing);
  rocprofiler_create_context(&traced);
  const int32_t wanted[] = {1, 2};
  for (int kind = 7; kind <= 12; kind++)
    rocprofiler_configure_callback_tracing_service(tracing, kind, wanted, kind == 10 ? 2 : 0, on_record, NULL);
  if (does("misuse")) misuse();

  parameter all[11] = {PARAMETER(SHADER_ENGINE_MASK, does("no-engine") ? 1ul << 32 : does("cramped") ? 0xFFFFFFFF : 5),
                       PARAMETER(BUFFER_SIZE, does("cramped") ? 0x41ffff : 1 << 20)};
  for (int each = 2; each < 11; each++) all[each] = (parameter)PARAMETER(PERFCOUNTER, valu_counter);
  if (does("device")) trace_device(all[0]);
  else trace(does("cpu") ? cpu : gpu, all, does("nine-counters") ? 11 : 10);
  rocprofiler_start_context(tracing);
  rocprofiler_start_context(traced);
  return -1;
}

static void finalize(void* data) {
  rocprofiler_context_id_t late = {0};
  SHOW("finalize", rocprofiler_create_context(&late));
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* text, uint32_t priority, rocprofiler_client_id_t* client) {
  static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, finalize, NULL};
  setvbuf(stdout, NULL, _IOLBF, 0);
  SHOW("configure", priority);
  if (does("early-context")) rocprofiler_create_context(&tracing);
  return does("opt-out") ? NULL : &result;
}

static int attach(rocprofiler_client_detach_t detach, rocprofiler_context_id_t* contexts, uint64_t count, void* data) {
  printf("attach with %s and %s on %s\n", getenv("ROCP_SENT") ?: "nothing", getenv("UNSENT") ?: "nothing", thread());
  while (count--) rocprofiler_start_context(contexts[count]);
  return 0;
}

static void detach(void* data) { SHOW("detach", rocprofiler_stop_context(traced)); }

rocprofiler_tool_configure_attach_result_t* rocprofiler_configure_attach(
    uint32_t version, const char* text, uint32_t priority, rocprofiler_client_id_t* client) {
  static rocprofiler_tool_configure_attach_result_t result = {sizeof result, attach, detach, NULL};
  return &result;
}
