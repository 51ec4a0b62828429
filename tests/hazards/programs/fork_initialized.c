/* Forks once ROCTx has initialised the tool, so both processes trace under the same ids. */
#include "hazard.h"

int main(void) {
  att_replay_range_push("start-up");
  pid_t child = fork();
  launch_and_drain();
  if (child) report_child(child);
}
