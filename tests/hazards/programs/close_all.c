/* Closes every descriptor, as daemons do, and opens files that get the same numbers. */
#include "hazard.h"

int main(void) {
  FILE* files[16];
  launch_and_drain();
  for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
  for (int each = 0; each < 16; each++) CHECK((files[each] = tmpfile()));
  launch_and_drain();
  for (int each = 0; each < 16; each++) printf("%ld ", (long)lseek(fileno(files[each]), 0, SEEK_END));
}
