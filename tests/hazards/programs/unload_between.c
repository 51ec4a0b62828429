/* Unloads the code object between the callbacks of two shader engines. */
#include "hazard.h"

static void* unload(void* unused) {
  CHECK(att_replay_unload(0, 0) == 0);
  return unused;
}

static void after_engine(uint32_t shader_engine) {
  pthread_t thread;
  if (shader_engine == 0) CHECK(pthread_create(&thread, NULL, unload, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(void) {
  att_replay_on_delivery(after_engine);
  launch_and_drain();
  say("done");
}
