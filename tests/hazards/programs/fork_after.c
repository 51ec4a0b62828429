/* Forks from a running runtime. The child runs the finalizer on a copy of our state, with no threads. */
#include "hazard.h"

int main(void) {
  launch_and_drain();
  pid_t child = fork();
  if (!child) exit(5);
  report_child(child);
  launch();
}
