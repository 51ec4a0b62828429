/* Runs the shell command in the argument between two launches. */
#include "hazard.h"

int main(int count, char** arguments) {
  launch_and_drain();
  CHECK(count == 2 && system(arguments[1]) == 0);
  launch_and_drain();
  say("unharmed");
}
