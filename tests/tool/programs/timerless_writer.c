/* Launches while the journal's writer sleeps with its timer taken away, so that only a wake-up gets the
 * launch written. Kills itself once the writer has gone to sleep again. Link with -rdynamic. */
#define _GNU_SOURCE
#include <att_replay.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The word on which the writer sleeps and the value that keeps it asleep, and how often it has slept. */
static int* sleep_word;
static int sleep_value, sleeps;

static int is_writer(void) {
  char name[16] = "";
  prctl(PR_GET_NAME, name);
  return !strcmp(name, "att-journal");
}

/* Rust's threads sleep through this function of libc. */
long syscall(long number, ...) {
  long argument[6];
  va_list list;
  va_start(list, number);
  for (int each = 0; each < 6; each++) argument[each] = va_arg(list, long);
  va_end(list);
  int is_timed_wait = number == SYS_futex && (argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && argument[3];
  if (is_timed_wait && is_writer()) {
    argument[3] = 0;
    sleep_word = (int*)argument[0];
    sleep_value = (int)argument[2];
    __atomic_add_fetch(&sleeps, 1, __ATOMIC_SEQ_CST);
  }
  long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  return real(number, argument[0], argument[1], argument[2], argument[3], argument[4], argument[5]);
}

static int count_sleeps(void) { return __atomic_load_n(&sleeps, __ATOMIC_SEQ_CST); }

/* Waits until the writer has slept more often than that, and has no wake-up pending. */
static int await_sleep(int earlier) {
  while (count_sleeps() <= earlier || __atomic_load_n(sleep_word, __ATOMIC_SEQ_CST) != sleep_value) usleep(1000);
  return count_sleeps();
}

int main(void) {
  alarm(30);
  int slept = 0;
  for (int launches = 0; launches < 3; launches++) {
    att_replay_launch(0, 0);
    slept = await_sleep(slept);
  }
  raise(SIGKILL);
}
