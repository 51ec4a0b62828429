/* Libraries with the exports that `probe` looks at. A macro chooses which. */
#include <stdint.h>
#include <stdlib.h>

#define NEVER_CALLED(name) void name(void) { abort(); }

#ifdef SDK
int rocprofiler_get_version(uint32_t* major, uint32_t* minor, uint32_t* patch) {
  *major = 1, *minor = SDK, *patch = 0;
  return 0;
}
NEVER_CALLED(rocprofiler_get_timestamp)
NEVER_CALLED(rocprofiler_get_status_name)
NEVER_CALLED(rocprofiler_get_status_string)
NEVER_CALLED(rocprofiler_force_configure)
NEVER_CALLED(rocprofiler_is_initialized)
NEVER_CALLED(rocprofiler_is_finalized)
NEVER_CALLED(rocprofiler_create_context)
NEVER_CALLED(rocprofiler_start_context)
NEVER_CALLED(rocprofiler_stop_context)
NEVER_CALLED(rocprofiler_context_is_active)
NEVER_CALLED(rocprofiler_context_is_valid)
NEVER_CALLED(rocprofiler_query_available_agents)
NEVER_CALLED(rocprofiler_configure_callback_tracing_service)
NEVER_CALLED(rocprofiler_iterate_agent_supported_counters)
NEVER_CALLED(rocprofiler_query_counter_info)
#if SDK > 0
NEVER_CALLED(rocprofiler_configure_dispatch_thread_trace_service)
#endif
#endif

#ifdef DECODER
struct version { uint64_t size; uint32_t major, minor, patch; };
int rocprof_trace_decoder_get_version(struct version* version) {
  *version = (struct version){sizeof *version, 0, 2, 2};
  return 0;
}
NEVER_CALLED(rocprof_trace_decoder_get_info_string)
NEVER_CALLED(rocprof_trace_decoder_get_status_string)
NEVER_CALLED(rocprof_trace_decoder_parse_data)
#endif

#ifdef CRASH
__attribute__((constructor)) static void crash(void) { _Exit(70); }
#endif
