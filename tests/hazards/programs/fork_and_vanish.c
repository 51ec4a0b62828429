/* Forks with a kernel in flight, and ends at once with no handler. */
#include "hazard.h"

int main(void) {
  say("about to fork");
  launch();
  fork();
  _exit(0);
}
