/* Another thread calls exit with a trace in flight, while this one goes on launching. */
#include "hazard.h"

static void* leave(void* unused) {
  launch();
  puts("leaving, with this line still in the buffer");
  exit(3);
  return unused;
}

int main(void) {
  pthread_t thread;
  launch_and_drain();
  CHECK(pthread_create(&thread, NULL, leave, NULL) == 0);
  for (;;) {
    launch();
    usleep(100);
  }
}
