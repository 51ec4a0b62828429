/* Launches kernel 1 behind five of kernel 0. Another thread launches while those still run. */
#include <att_replay.h>
#include <pthread.h>
#include <unistd.h>

static void* launch_later(void* unused) {
  usleep(300 * 1000);
  att_replay_launch(0, 0);
  return unused;
}

int main(void) {
  pthread_t other;
  for (int launch = 0; launch < 5; launch++) att_replay_launch(0, 0);
  pthread_create(&other, NULL, launch_later, NULL);
  att_replay_launch(1, 0);
  pthread_join(other, NULL);
  return att_replay_synchronize();
}
