/* A harness that records its launches and calls inside one region, and ends without any exit handler. */
#include <att_launch.h>
#include <att_replay.h>
#include <unistd.h>

int main(void) {
  att_request_t region;
  if (att_set_option("output", "root") || att_set_option("runtime_trace", "true")) return 1;
  if (att_set_option("selected_regions", "true") || att_configure()) return 2;
  if (att_trace_next(NULL, 1, NULL, &region) == 0) return 3;
  att_replay_launch(0, 0);
  if (att_region_begin(NULL, NULL, &region)) return 4;
  att_replay_launch(0, 0);
  att_replay_launch(0, 0);
  if (att_region_end(region)) return 5;
  att_replay_launch(0, 0);
  att_replay_drain();
  _exit(att_wait(region, 60000) ? 6 : 0);
}
