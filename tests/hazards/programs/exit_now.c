/* _exit runs no handler. */
#include "hazard.h"

int main(void) {
  work_before_death();
  _exit(4);
}
