/* An application that takes any arguments, and launches one kernel on the replay runtime. */
#include <att_replay.h>

int main(void) { return att_replay_launch(0, 0) || att_replay_drain(); }
