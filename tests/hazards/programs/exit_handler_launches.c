/* The second launch comes from an exit handler that was registered before any code was loaded. */
#include "hazard.h"

int main(void) {
  CHECK(att_replay_start() == 0);
  atexit(launch);
  launch();
  say("about to end");
}
