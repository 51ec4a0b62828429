/* Shuts the runtime down as soon as the kernel has finished, before its trace has arrived. */
#include "hazard.h"

int main(void) {
  launch();
  CHECK(att_replay_synchronize() == 0);
  CHECK(att_replay_shut_down() == 0);
  say("shut down");
}
