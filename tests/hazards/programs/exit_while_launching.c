/* Calls exit while another thread launches faster than the kernels end. */
#include "hazard.h"

static void* keep_launching(void* unused) {
  for (;;) {
    launch();
    usleep(10000);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  launch_and_drain();
  CHECK(pthread_create(&thread, NULL, keep_launching, NULL) == 0);
  for (int ahead = 0; ahead < 3; ahead++) launch();
  puts("leaving");
  exit(3);
}
