/* Dies of the signal whose number is the argument. The tool must have left it alone. */
#include "hazard.h"

int main(int count, char** arguments) {
  CHECK(count == 2);
  int number = atoi(arguments[1]);
  signal(number, SIG_DFL);
  work_before_death();
  kill(getpid(), number);
  pause();
}
