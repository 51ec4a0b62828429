/* A harness that collects the counters of three launches, and ends without any exit handler. */
#include <att_launch.h>
#include <att_replay.h>
#include <unistd.h>

int main(int count, char** words) {
  if (count != 2 || att_set_option("output", "root") || att_set_option("pmc", words[1])) return 1;
  if (att_configure()) return 2;
  for (int launch = 0; launch < 3; launch++) att_replay_launch(0, 0);
  _exit(att_wait(ATT_ALL_REQUESTS, 60000) ? 3 : 0);
}
