/* As much of HIP as the self-test's program uses, over the replay runtime. No kernel code runs. */
#include <att_replay.h>

typedef int hipError_t;
enum { hipSuccess };
static const struct { unsigned x; } threadIdx, blockIdx;

#define __global__
#define __shared__
#define __syncthreads()
#define hipGetErrorString(status) "the replay runtime refused"
#define hipGetLastError() hipSuccess
#define hipMalloc(place, bytes) (*(place) = malloc(bytes), att_replay_start())
#define hipMemset(memory, value, bytes) hipSuccess
#define hipFree(memory) (free(memory), hipSuccess)
#define hipLaunchKernelGGL(kernel, ...) att_replay_launch(att_replay_kernel_count() - 1, 0)
#define hipDeviceSynchronize att_replay_synchronize
