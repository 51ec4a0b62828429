/* Sixteen threads start the runtime and launch, all at once. */
#include "hazard.h"

enum { THREADS = 16, LAUNCHES = 200 };
static pthread_barrier_t start;

static void* work(void* unused) {
  pthread_barrier_wait(&start);
  for (int done = 0; done < LAUNCHES; done++) launch();
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&start, NULL, THREADS);
  for (int each = 0; each < THREADS; each++) CHECK(pthread_create(&threads[each], NULL, work, NULL) == 0);
  for (int each = 0; each < THREADS; each++) pthread_join(threads[each], NULL);
  say("joined");
}
