/* What the hazard programs share. Each runs on the replay runtime, with and without the tool. */
#define _GNU_SOURCE
#include <att_replay.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(99)))

static inline void launch(void) { CHECK(att_replay_launch(0, 0) == 0); }

/* One launch whose trace has reached the tool. */
static inline void launch_and_drain(void) {
  launch();
  CHECK(att_replay_drain() == 0);
}

static inline void say(const char* line) {
  puts(line);
  fflush(stdout);
}

/* Leaves one trace delivered and perhaps one in flight, for an ending that skips the finalizer. */
static inline void work_before_death(void) {
  struct rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  launch_and_drain();
  launch();
  CHECK(att_replay_synchronize() == 0);
  say("about to end");
}

static inline void report_child(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  printf("child status %d\n", status);
}
