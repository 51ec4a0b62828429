/* Traces one launch after a warm-up, and then a region. It compiles as C and as C++.
 *
 *     cc harness.c -Icrates/replay/include $(pkg-config --cflags --libs att-launch) -o harness
 *     att-launch replay CAPTURE -- ./harness OUTPUT
 *
 * The replay runtime stands in for the GPU. On one, launch() is your kernel's launch. */
#include <att_launch.h>
#include <att_replay.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void launch(int times) {
  while (times-- > 0) att_replay_launch(0, 0);
}

static void check(att_status_t status) {
  if (status == ATT_OK) return;
  fprintf(stderr, "%s: %s\n", att_last_error_code(), att_last_error());
  exit(1);
}

static void on_trace(const att_trace_t* trace, void* total) {
  *(uint64_t*)total += trace->bytes;
}

int main(int count, char** arguments) {
  att_request_t steady, region;
  uint64_t bytes = 0;

  check(att_set_option("output", count > 1 ? arguments[1] : NULL));
  check(att_configure());
  check(att_set_callback(on_trace, &bytes));

  launch(5);
  check(att_trace_next("gemm", 1, "steady", &steady));
  launch(2);
  check(att_wait(steady, 60000));

  check(att_region_begin(NULL, "pair", &region));
  launch(2);
  check(att_region_end(region));
  check(att_wait(region, 60000));

  check(att_decode(ATT_ALL_REQUESTS));
  for (size_t index = 0; index < att_trace_count(); index++) {
    att_trace_t trace;
    memset(&trace, 0, sizeof trace);
    trace.size = sizeof trace;
    check(att_trace_get(index, &trace));
    printf("%s: launch %" PRIu64 " of %s: %s\n", trace.label, trace.launch, trace.kernel, trace.bundle);
  }
  printf("%" PRIu64 " bytes of raw trace\n", bytes);
  return 0;
}
