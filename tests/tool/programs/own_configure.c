/* A harness that is a tool itself, and passes the SDK's calls on to ours. */
#include <att_launch.h>
#include <att_replay.h>
#include <sdk.h>

static rocprofiler_tool_configure_result_t* inner;

static int initialize(rocprofiler_client_finalize_t finalize, void* data) {
  puts(data);
  return inner->initialize(finalize, inner->tool_data);
}

static void finalize(void* data) {
  inner->finalize(inner->tool_data);
  printf("%s saw %zu trace\n", (char*)data, att_trace_count());
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* runtime_version, uint32_t priority, rocprofiler_client_id_t* client) {
  static rocprofiler_tool_configure_result_t own = {sizeof own, initialize, finalize, "the harness"};
  if (att_set_option("output", "root") || att_set_option("dispatch", "2") || att_prepare()) return NULL;
  inner = att_rocprofiler_configure(version, runtime_version, priority, client);
  return inner ? &own : NULL;
}

int main(void) {
  return att_replay_launch(0, 0) || att_replay_launch(0, 0) || att_replay_launch(0, 0);
}
