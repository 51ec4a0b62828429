/* Launches inside, between and outside ROCTx ranges whose names the program overwrites. */
#include <att_replay.h>
#include <string.h>

int main(void) {
  char name[16];
  att_replay_launch(0, 0);
  att_replay_range_push(strcpy(name, "outer"));
  att_replay_range_push(strcpy(name, "inner"));
  att_replay_launch(0, 0);
  att_replay_range_push(NULL);
  att_replay_launch(0, 0);
  att_replay_range_pop();
  att_replay_range_pop();
  att_replay_mark("a mark");
  uint64_t started = att_replay_range_start("started");
  att_replay_launch(0, 0);
  att_replay_range_stop(started);
  att_replay_range_pop();
  return att_replay_launch(0, 0);
}
