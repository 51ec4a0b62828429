/* A library that exports rocprofiler_configure and declines, as PyTorch's does. */
#include <stdio.h>

void* rocprofiler_configure(void) {
  puts("the bystander was asked");
  return NULL;
}
