/* att-launch: thread traces of AMD GPU kernels, taken from inside your own harness.
 *
 *     att_request_t request;
 *     att_set_option("output", "traces");
 *     att_configure();                            // before the GPU runtime starts
 *     att_trace_next("gemm", 1, "tuned", &request);
 *     launch_gemm();
 *     att_wait(request, 60000);
 *     att_decode(request);
 *
 * Link with `pkg-config --cflags --libs att-launch`. The header needs C99 or C++11, and no ROCm header.
 *
 * Every function may be called from any thread; none from a signal handler. Strings are UTF-8, but
 * for paths, and are copied. Strings that the library returns last as long as the process, but for
 * the last error. A forked child starts with no requests, traces or callback.
 *
 * Later releases only add functions, statuses, and fields at the end of structs. */
#ifndef ATT_LAUNCH_H
#define ATT_LAUNCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Versions */

/* Rises with each addition. A library with at least this version has all that is declared here. */
#define ATT_API_VERSION 1

uint32_t att_api_version(void);

/* The release, such as "0.1.0". */
const char* att_version(void);

/* Errors */

typedef int att_status_t;

enum {
  ATT_OK = 0,
  ATT_ERROR = 1, /* Any failure not named below. */
  ATT_ERROR_INVALID_ARGUMENT = 2,
  ATT_ERROR_INVALID_OPTION = 3, /* Also one that the GPU cannot work with, and a bad regex. */
  ATT_ERROR_TOO_LATE = 4,
  ATT_ERROR_NOT_CONFIGURED = 5,
  ATT_ERROR_SDK_NOT_FOUND = 6,
  ATT_ERROR_TIMEOUT = 7
};

/* The cause and the fix of this thread's latest failure, or "". Valid until its next failure. */
const char* att_last_error(void);

/* That failure's stable name, such as "too_late", or "". */
const char* att_last_error_code(void);

/* Starting */

/* Sets an option for the next att_configure or att_prepare, on top of the ROCP_ATT_* variables.
 * The key is a flag of `att-launch env`, such as "buffer-size" or "buffer_size". A null or empty
 * value restores the default. */
att_status_t att_set_option(const char* key, const char* value);

/* Starts the tool, through the SDK's rocprofiler_force_configure; if no ROCm library is loaded yet,
 * the tool starts when the runtime does. Unless the options name kernels, launches or regions,
 * nothing is traced but what is asked for below.
 *
 * ATT_ERROR_TOO_LATE: the GPU runtime has started without the tool, or the tool has started with
 * other options. Without changed options, calling it when the tool runs already succeeds.
 *
 * A program with HIP kernels of its own starts the SDK, and with it a linked tool, before main. There,
 * set options through the variables, or in a function marked __attribute__((constructor(101))). */
att_status_t att_configure(void);

/* Sets the options as att_configure does, but leaves the starting to att_rocprofiler_configure. */
att_status_t att_prepare(void);

/* Our rocprofiler_configure. A harness that defines its own passes its arguments on, and returns the
 * result, or a result of its own whose initialize and finalize call those of ours. The result is
 * null if the tool declines, and for every call after the first. */
struct rocprofiler_client_id_t;
struct rocprofiler_tool_configure_result_t;
struct rocprofiler_tool_configure_result_t* att_rocprofiler_configure(
    uint32_t version, const char* runtime_version, uint32_t priority, struct rocprofiler_client_id_t* client);

/* Whether the SDK has accepted the tool. */
int att_is_active(void);

/* Asking for traces */

/* Names a request or a region. It is never 0. */
typedef uint64_t att_request_t;

/* For att_wait and att_decode: the traces of every request, and those that the options chose. */
#define ATT_ALL_REQUESTS 0

/* Traces the next `count` launches, by any thread, of the kernels whose name holds a match of the
 * regex. With a null regex the options' filters choose the kernels. Pauses, the warm-up and
 * max_traces do not apply. `label` and `request` may be null. */
att_status_t att_trace_next(const char* kernel_regex, uint64_t count, const char* label, att_request_t* request);

/* Makes a request take no more launches. Traces that have begun still arrive. */
att_status_t att_cancel(att_request_t request);

/* Traces every launch of the matching kernels until att_region_end, within max_traces. Each launch
 * gives a trace; with the option selected_regions, the region gives one for each GPU. Where requests
 * overlap, the newest that matches takes a launch. `kernel_regex` and `label` may be null. */
att_status_t att_region_begin(const char* kernel_regex, const char* label, att_request_t* region);

/* Ends a region. It does not wait for the GPU. */
att_status_t att_region_end(att_request_t region);

#define ATT_WAIT_FOREVER (-1)

/* Waits until a request has had all its launches, or was cancelled or ended, and its traces are on
 * disk. With ATT_ALL_REQUESTS, waits for the traces that have begun, and with `kernel_trace` for the
 * records of the launches so far. Synchronising with the GPU is not enough: a trace arrives after
 * its kernel has finished. */
att_status_t att_wait(att_request_t request, int64_t timeout_ms);

/* Results */

/* A trace for which no more data will come. */
typedef struct att_trace_t {
  size_t size;           /* In: sizeof(att_trace_t). Out: the bytes that were filled. */
  att_request_t request; /* 0 if the options chose the launch. */
  uint64_t dispatch_id;  /* Counts all launches of the process. It is in the file names. */
  uint64_t launch;       /* Counts this kernel's launches, from 1; 0 if this one was not counted. */
  uint64_t bytes;        /* The size of the raw files together. */
  uint32_t file_count;   /* One raw file for each shader engine; see att_trace_file. */
  uint32_t complete;     /* 0 if an engine's data never came or could not be written. */
  const char* kernel;    /* The demangled name. */
  const char* label;     /* Null without one. */
  const char* folder;    /* The process's folder, with the raw files and the journal. */
  const char* bundle;    /* The folder that the viewer opens; null until decoded. */
  const char* stats_csv; /* The per-instruction table; null until decoded. */
} att_trace_t;

/* The number of finished traces. They keep their indices, in the order in which they finished. */
size_t att_trace_count(void);

/* Fills `trace`, whose `size` the caller has set. */
att_status_t att_trace_get(size_t index, att_trace_t* trace);

/* The path of one raw file of a trace, or null if there is no such file. */
const char* att_trace_file(size_t index, uint32_t file);

/* The struct lasts only for the call. The function must not throw. */
typedef void (*att_trace_callback_t)(const att_trace_t* trace, void* data);

/* Has `callback` called for each trace that finishes from now on, in place of any earlier one; null
 * removes it, though a call that has begun runs to its end. It runs on a thread of the library's,
 * holds up neither the GPU nor the application, and may call this API. att_wait returns after it. */
att_status_t att_set_callback(att_trace_callback_t callback, void* data);

/* Writes the bundles of a request's finished traces, and fills in their `bundle` and `stats_csv`.
 * What is not decoded by a normal exit is decoded then, unless the option decode is "off". */
att_status_t att_decode(att_request_t request);

#ifdef __cplusplus
}
#endif

#endif
