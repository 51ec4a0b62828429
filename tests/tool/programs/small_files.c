/* An application that may write no file as large as a trace. */
#include <att_replay.h>
#include <sys/resource.h>

int main(void) {
  struct rlimit limit = {4096, 4096};
  return att_replay_start() || setrlimit(RLIMIT_FSIZE, &limit) || att_replay_launch(0, 0) || att_replay_drain();
}
