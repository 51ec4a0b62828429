/* Uses and misuses the C API. The argument names the case. */
#include <assert.h>
#include <att_launch.h>
#include <att_replay.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) ((call) == ATT_OK ? (void)0 : (fprintf(stderr, "%s: %s\n", #call, att_last_error()), abort()))
#define FAILS(call, status, words) assert((call) == (status) && strstr(att_last_error(), words))

static void launch(int times) {
  while (times-- > 0) assert(att_replay_launch(0, 0) == 0);
}

static att_trace_t get(size_t index) {
  att_trace_t trace = {.size = sizeof trace};
  OK(att_trace_get(index, &trace));
  return trace;
}

static void configure(void) {
  OK(att_set_option("output", "root"));
  OK(att_set_option("decode", "off"));
  OK(att_configure());
}

static void misuse(void) {
  att_request_t request;
  assert(att_api_version() >= ATT_API_VERSION && *att_version() && !*att_last_error() && !att_is_active());
  FAILS(att_trace_next("gemm", 1, NULL, NULL), ATT_ERROR_NOT_CONFIGURED, "configure first");
  FAILS(att_set_option(NULL, "1"), ATT_ERROR_INVALID_ARGUMENT, "key");
  FAILS(att_set_option("target-cu", "16"), ATT_ERROR_INVALID_OPTION, "15");
  OK(att_set_option("counter_period", "2"));
  FAILS(att_configure(), ATT_ERROR_INVALID_OPTION, "no counters");
  assert(!strcmp(att_last_error_code(), "conflicting_options"));
  configure();
  OK(att_configure());
  OK(att_set_option("target-cu", "2"));
  FAILS(att_configure(), ATT_ERROR_TOO_LATE, "other options");
  FAILS(att_trace_next("(", 1, NULL, NULL), ATT_ERROR_INVALID_OPTION, "regular expression");
  FAILS(att_trace_next("\xFF", 1, NULL, NULL), ATT_ERROR_INVALID_ARGUMENT, "UTF-8");
  FAILS(att_trace_next(NULL, 0, NULL, NULL), ATT_ERROR_INVALID_ARGUMENT, "count");
  FAILS(att_region_begin(NULL, NULL, NULL), ATT_ERROR_INVALID_ARGUMENT, "region");
  FAILS(att_wait(99, 0), ATT_ERROR_INVALID_ARGUMENT, "99");
  OK(att_trace_next("absent", 1, NULL, &request));
  launch(2);
  FAILS(att_wait(request, 10), ATT_ERROR_TIMEOUT, "regex");
  OK(att_cancel(request));
  OK(att_wait(request, ATT_WAIT_FOREVER));
  OK(att_decode(ATT_ALL_REQUESTS));
  assert(att_is_active() && att_trace_count() == 0 && !att_trace_file(0, 0));
  FAILS(att_trace_get(0, NULL), ATT_ERROR_INVALID_ARGUMENT, "no trace 0");
}

static void too_late(void) {
  /* So that the runtime starts without the tool, which it would else find by its symbol. */
  setenv("ROCPROFILER_REGISTER_ENABLED", "0", 1);
  launch(1);
  FAILS(att_configure(), ATT_ERROR_TOO_LATE, "runtime has started");
  FAILS(att_trace_next(NULL, 1, NULL, NULL), ATT_ERROR_NOT_CONFIGURED, "configure");
}

static void found_by_symbol(void) {
  att_request_t request;
  launch(3);
  OK(att_configure());
  OK(att_trace_next(NULL, 1, NULL, &request));
  launch(3);
  OK(att_wait(request, ATT_WAIT_FOREVER));
  assert(att_trace_count() == 1 && get(0).launch == 4);
}

static void struct_sizes(void) {
  struct { att_trace_t known; uint64_t later; } longer = {.known.size = sizeof longer, .later = 7};
  att_trace_t shorter = {.size = offsetof(att_trace_t, launch), .launch = 7}, unset = {0};
  configure();
  OK(att_trace_next(NULL, 1, "label", NULL));
  launch(1);
  OK(att_wait(ATT_ALL_REQUESTS, ATT_WAIT_FOREVER));
  OK(att_trace_get(0, &longer.known));
  OK(att_trace_get(0, &shorter));
  assert(longer.known.size == sizeof(att_trace_t) && longer.later == 7 && !strcmp(longer.known.label, "label"));
  assert(longer.known.complete && longer.known.file_count == 1 && !longer.known.bundle);
  assert(access(att_trace_file(0, 0), R_OK) == 0 && !att_trace_file(0, 1));
  assert(shorter.dispatch_id == 1 && shorter.launch == 7);
  FAILS(att_trace_get(0, &unset), ATT_ERROR_INVALID_ARGUMENT, "size");
}

static void count_trace(const att_trace_t* trace, void* count) {
  OK(att_wait(ATT_ALL_REQUESTS, ATT_WAIT_FOREVER));
  *(int*)count += trace->complete;
}

static void* ask_and_launch(void* unused) {
  for (int round = 0; round < 5; round++) {
    att_request_t request;
    OK(att_trace_next("gemm", 1, NULL, &request));
    launch(1);
    OK(att_wait(request, ATT_WAIT_FOREVER));
  }
  return unused;
}

static void threads(void) {
  pthread_t each[8];
  int called = 0;
  configure();
  OK(att_set_callback(count_trace, &called));
  for (int index = 0; index < 8; index++) pthread_create(&each[index], NULL, ask_and_launch, NULL);
  for (int index = 0; index < 8; index++) pthread_join(each[index], NULL);
  /* That is past max_traces, which a counted request is not held to. */
  assert(called == 40 && att_trace_count() == 40);
  if (fork() == 0) _exit(att_trace_count());
  assert(wait(&called) > 0 && called == 0);
}

static void device_regions(void) {
  OK(att_set_option("selected_regions", "true"));
  configure();
  for (size_t index = 0; index < 2; index++) {
    att_request_t region;
    launch(1);
    OK(att_region_begin(NULL, "step", &region));
    launch(3);
    OK(att_region_end(region));
    OK(att_wait(region, ATT_WAIT_FOREVER));
    assert(att_trace_count() == index + 1 && get(index).dispatch_id == 2 + 4 * index && get(index).bytes > 1000);
  }
}

static void* launch_once(void* unused) {
  launch(1);
  return unused;
}

static void launch_here_and_on_another_thread(void) {
  pthread_t other;
  launch(1);
  assert(pthread_create(&other, NULL, launch_once, NULL) == 0 && pthread_join(other, NULL) == 0);
}

/* A pushed range covers its own thread, and a started one the process. */
static void range_scopes(void) {
  OK(att_set_option("roctx_range", "step"));
  OK(att_set_option("dispatch", "all"));
  configure();
  att_replay_range_push("step");
  launch_here_and_on_another_thread();
  att_replay_range_pop();
  uint64_t range = att_replay_range_start("step");
  launch_here_and_on_another_thread();
  att_replay_range_stop(range);
  launch(1);
  OK(att_wait(ATT_ALL_REQUESTS, ATT_WAIT_FOREVER));
  assert(att_trace_count() == 3 && get(0).dispatch_id == 1 && get(1).dispatch_id == 3 && get(2).dispatch_id == 4);
}

int main(int count, char** arguments) {
#define CASE(name) if (count == 2 && !strcmp(arguments[1], #name)) return name(), 0
  CASE(misuse);
  CASE(too_late);
  CASE(found_by_symbol);
  CASE(struct_sizes);
  CASE(threads);
  CASE(device_regions);
  CASE(range_scopes);
  return 2;
}
