/* Allows smaller files than its launches' records need. A write past that would raise SIGXFSZ. */
#include "hazard.h"

int main(void) {
  struct rlimit limit = {256 << 10, 256 << 10};
  CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  for (int each = 0; each < 2000; each++) launch();
}
