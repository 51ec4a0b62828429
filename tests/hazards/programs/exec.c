/* Traces, and becomes a new program with the same pid and the same dispatch ids. */
#include "hazard.h"

int main(int count, char** arguments) {
  launch_and_drain();
  say(count == 1 ? "first image" : "second image");
  if (count == 1) CHECK(execl(arguments[0], arguments[0], "again", (char*)NULL) == 0);
}
