// The program that `att-launch probe --self-test` traces: eight launches of one small kernel.
// The host code is also valid C, so that it can be tested where there is no HIP.
#include <hip/hip_runtime.h>
#include <stdio.h>

#ifdef WITH_ROCTX
#include <rocprofiler-sdk-roctx/roctx.h>
#else
#define roctxProfilerResume(thread)
#define roctxProfilerPause(thread)
#define roctxRangePushA(text)
#define roctxRangePop()
#endif

// Enough workgroups to reach every CU of the largest GPU several times.
enum { LANES = 256, GROUPS = 4096, STEPS = 16, LAUNCHES = 8 };

__global__ void att_self_test(float* values) {
  __shared__ float tile[LANES];
  unsigned lane = threadIdx.x, item = blockIdx.x * LANES + lane;
  float sum = values[item];
  for (unsigned step = 1; step <= STEPS; step++) {
    tile[lane] = sum;
    __syncthreads();
    sum = sum * 0.5f + tile[(lane + step) % LANES];
    __syncthreads();
  }
  values[item] = sum;
}

static int failed(hipError_t status, const char* action) {
  if (status != hipSuccess) fprintf(stderr, "%s failed: %s\n", action, hipGetErrorString(status));
  return status != hipSuccess;
}

int main(void) {
  float* values;
  size_t bytes = sizeof(float) * LANES * GROUPS;
  if (failed(hipMalloc((void**)&values, bytes), "hipMalloc")) return 1;
  if (failed(hipMemset(values, 0, bytes), "hipMemset")) return 1;
  for (int launch = 1; launch <= LAUNCHES; launch++) {
    if (launch == LAUNCHES - 1) roctxProfilerResume(0);
    roctxRangePushA("self-test");
    hipLaunchKernelGGL(att_self_test, dim3(GROUPS), dim3(LANES), 0, 0, values);
    roctxRangePop();
    if (failed(hipGetLastError(), "the launch") || failed(hipDeviceSynchronize(), "the kernel")) return 1;
    if (launch == LAUNCHES) roctxProfilerPause(0);
  }
  return failed(hipFree(values), "hipFree");
}
