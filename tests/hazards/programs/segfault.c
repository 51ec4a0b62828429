/* A wild store. */
#include "hazard.h"

int main(void) {
  work_before_death();
  *(volatile int*)8 = 1;
}
