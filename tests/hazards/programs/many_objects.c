/* Loads 10,000 code objects, with room for few open files. */
#include "hazard.h"

int main(void) {
  struct rlimit few_files = {64, 64};
  CHECK(setrlimit(RLIMIT_NOFILE, &few_files) == 0);
  for (int loaded = 0; loaded < 10000; loaded++) CHECK(att_replay_load(0, 0) == 0);
  launch();
  say("loaded");
}
