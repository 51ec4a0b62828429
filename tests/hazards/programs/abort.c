/* abort runs no handler. */
#include "hazard.h"

int main(void) {
  work_before_death();
  abort();
}
