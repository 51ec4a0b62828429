/* Serves until a signal ends it. With an argument it shrugs off Ctrl-C. */
#include "hazard.h"

static void shrug(int number) {
  (void)number;
  CHECK(write(STDOUT_FILENO, "shrugged\n", 9) == 9);
}

int main(int count, char** arguments) {
  (void)arguments;
  if (count > 1) signal(SIGINT, shrug);
  launch_and_drain();
  say("serving");
  /* So that a failed test leaves nothing running. */
  alarm(120);
  for (;;) pause();
}
