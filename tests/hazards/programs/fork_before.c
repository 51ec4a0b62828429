/* Forks before start-up: each process initialises the tool on its own. */
#include "hazard.h"

int main(void) {
  pid_t child = fork();
  launch_and_drain();
  if (child) report_child(child);
}
