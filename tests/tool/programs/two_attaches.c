/* Attaches the tool of the first argument twice, for three launches each. Only the first chooses one. */
#include <att_replay.h>

int main(int count, char** arguments) {
  const char* const variables[2][2] = {{"ROCP_ATT_DISPATCH=3", NULL}, {NULL}};
  if (count != 2 || att_replay_start()) return 1;
  for (int attach = 0; attach < 2; attach++) {
    if (att_replay_attach(arguments[1], variables[attach])) return 1;
    for (int launch = 0; launch < 3; launch++) att_replay_launch(0, 0);
    if (att_replay_drain() || att_replay_detach()) return 1;
  }
  return 0;
}
