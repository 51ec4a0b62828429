/* Calls exit, and another thread launches while the SDK finalises. It is a second tool, to know when that is. */
#include <semaphore.h>

#include "sdk.h"
#include "hazard.h"

static sem_t finalising;

static void* launch_late(void* unused) {
  sem_wait(&finalising);
  launch();
  return unused;
}

static void finalize(void* unused) {
  (void)unused;
  sem_post(&finalising);
  usleep(200000);
}

rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* text, uint32_t priority, rocprofiler_client_id_t* client) {
  static rocprofiler_tool_configure_result_t result = {sizeof result, NULL, finalize, NULL};
  (void)version, (void)text, (void)priority, (void)client;
  return &result;
}

int main(void) {
  pthread_t thread;
  CHECK(sem_init(&finalising, 0, 0) == 0 && pthread_create(&thread, NULL, launch_late, NULL) == 0);
  launch_and_drain();
  puts("leaving");
  exit(3);
}
