/* Launches a kernel, and prints the variable that its children would inherit. */
#include <att_replay.h>

int main(void) {
  att_replay_launch(0, 0);
  puts(getenv("ROCPROFILER_METRICS_PATH") ?: "unset");
  return 0;
}
