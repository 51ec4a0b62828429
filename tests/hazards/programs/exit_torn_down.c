/* An exit handler that stands for the runtime's destructors: no trace can be read after it. */
#include "hazard.h"

static void tear_down(void) { _exit(6); }

int main(void) {
  CHECK(att_replay_start() == 0);
  atexit(tear_down);
  launch();
  CHECK(att_replay_synchronize() == 0);
  say("about to end");
  return 0;
}
