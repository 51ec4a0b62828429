/* Forks between two launches. The child calls exit, and has a handler that is older than the SDK's. */
#include "hazard.h"

static void oldest_handler(void) { puts("the oldest exit handler ran"); }

int main(void) {
  atexit(oldest_handler);
  launch_and_drain();
  pid_t child = fork();
  if (!child) exit(5);
  report_child(child);
  launch();
}
