/* Another thread calls exit with a trace in flight, while this one goes on launching. */
#include "hazard.h"

/* If this thread took the second launch, the exit could come before that launch had begun. */
static pthread_barrier_t second_is_launched;

static void* leave(void* unused) {
  launch();
  pthread_barrier_wait(&second_is_launched);
  puts("leaving, with this line still in the buffer");
  exit(3);
  return unused;
}

int main(void) {
  pthread_t thread;
  launch_and_drain();
  CHECK(pthread_barrier_init(&second_is_launched, NULL, 2) == 0);
  CHECK(pthread_create(&thread, NULL, leave, NULL) == 0);
  pthread_barrier_wait(&second_is_launched);
  for (;;) {
    launch();
    usleep(100);
  }
}
