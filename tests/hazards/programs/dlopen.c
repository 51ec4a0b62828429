/* Starts the runtime in a constructor under dlopen, as a Python import does: the loader is locked. */
#include "hazard.h"

#ifdef LIBRARY
__attribute__((constructor)) static void start(void) {
  CHECK(att_replay_start() == 0);
  launch();
}
#else
int main(int count, char** arguments) {
  CHECK(count == 2 && dlopen(arguments[1], RTLD_NOW));
  launch();
  say("imported");
}
#endif
