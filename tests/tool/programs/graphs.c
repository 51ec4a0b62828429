/* Launches three graphs without waiting between them. */
#include <att_replay.h>

int main(void) {
  for (int graph = 0; graph < 3; graph++) att_replay_launch_graph(0);
  return att_replay_synchronize();
}
