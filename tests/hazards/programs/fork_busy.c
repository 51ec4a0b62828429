/* Forks with a kernel in flight, and the child calls exit. */
#include "hazard.h"

int main(void) {
  launch();
  pid_t child = fork();
  if (!child) {
    puts("the child leaves, with this line still in the buffer");
    exit(5);
  }
  report_child(child);
}
