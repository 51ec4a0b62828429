/* A million launches, which must not make the process grow. */
#include "hazard.h"

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main(void) {
  launch_and_drain();
  long before = peak_kib();
  for (int done = 1; done < 1000000; done++) launch();
  att_replay_drain();
  say(peak_kib() - before < 32 << 10 ? "grew by less than 32 MiB" : "grew by more");
}
