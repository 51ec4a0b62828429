/* The application's side of the replay runtime: what HIP and ROCTx are to a real program.
 *
 * Build with nothing to link (add -ldl before glibc 2.34), and run as
 *     att-launch replay CAPTURE -- ./program
 * Other languages open the library that $ATT_REPLAY_LIBRARY names and call the same names.
 *
 * Kernels and GPUs count from 0. Every function may be called from any thread. Those that return
 * int give 0, or 1 after a line on stderr. See docs/testing.md. */
#ifndef ATT_REPLAY_H
#define ATT_REPLAY_H

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void* att_replay_symbol(const char* name) {
  const char* path = getenv("ATT_REPLAY_LIBRARY");
  void* library = path ? dlopen(path, RTLD_LAZY) : NULL;
  void* symbol = library ? dlsym(library, name) : NULL;
  if (!symbol) {
    fprintf(stderr, "%s: run this program as: att-launch replay CAPTURE -- PROGRAM\n", name);
    exit(1);
  }
  return symbol;
}

#define ATT_REPLAY_FUNCTION(result, name, parameters, arguments)                    \
  static inline result name parameters {                                            \
    static void* known;                                                             \
    union { void* symbol; result(*function) parameters; } found;                    \
    found.symbol = __atomic_load_n(&known, __ATOMIC_ACQUIRE);                       \
    if (!found.symbol) {                                                            \
      found.symbol = att_replay_symbol(#name);                                      \
      __atomic_store_n(&known, found.symbol, __ATOMIC_RELEASE);                     \
    }                                                                               \
    return found.function arguments;                                                \
  }

/* Like hsa_init: finds and initialises the tools. Loading and launching do this when needed. */
ATT_REPLAY_FUNCTION(int, att_replay_start, (void), ())
/* Like hsa_shut_down, but only in what it does to traces: none is delivered afterwards. */
ATT_REPLAY_FUNCTION(int, att_replay_shut_down, (void), ())

/* What the capture offers. These do not start the runtime. The name is null past the last kernel. */
ATT_REPLAY_FUNCTION(uint32_t, att_replay_gpu_count, (void), ())
ATT_REPLAY_FUNCTION(uint32_t, att_replay_kernel_count, (void), ())
ATT_REPLAY_FUNCTION(const char*, att_replay_kernel_name, (uint32_t kernel), (kernel))
/* 1 for a recording of a GPU, 2 for a synthetic capture. */
ATT_REPLAY_FUNCTION(uint32_t, att_replay_origin, (void), ())
/* The same for the records of the other services. Those made for a thread trace are synthetic. */
ATT_REPLAY_FUNCTION(uint32_t, att_replay_records_origin, (void), ())

/* Loads, or unloads, the code object of a kernel. Loading it again gives it new ids. */
ATT_REPLAY_FUNCTION(int, att_replay_load, (uint32_t kernel, uint32_t gpu), (kernel, gpu))
ATT_REPLAY_FUNCTION(int, att_replay_unload, (uint32_t kernel, uint32_t gpu), (kernel, gpu))

/* Enqueues a kernel. The first launch on a GPU loads the capture's code objects there. */
ATT_REPLAY_FUNCTION(int, att_replay_launch, (uint32_t kernel, uint32_t gpu), (kernel, gpu))
/* Enqueues every kernel in one batch, as a HIP graph does: none runs until all are enqueued. */
ATT_REPLAY_FUNCTION(int, att_replay_launch_graph, (uint32_t gpu), (gpu))
/* Plays all of a recorded run. It fails if the capture is a thread trace. */
ATT_REPLAY_FUNCTION(int, att_replay_play, (void), ())
/* Waits for the kernels. As on a GPU, the last trace may not have reached the tool yet. */
ATT_REPLAY_FUNCTION(int, att_replay_synchronize, (void), ())
/* Waits until the tools' callbacks for those kernels have returned too. HIP has no such call. */
ATT_REPLAY_FUNCTION(int, att_replay_drain, (void), ())
/* Has `hook` called after each shader-data callback, on that thread. Null removes it. */
ATT_REPLAY_FUNCTION(int, att_replay_on_delivery, (void (*hook)(uint32_t shader_engine)), (hook))

/* ROCTx. Like its real functions, these initialise the tools but not the GPU runtime. */
ATT_REPLAY_FUNCTION(int, att_replay_mark, (const char* text), (text))
ATT_REPLAY_FUNCTION(int, att_replay_range_push, (const char* name), (name))
ATT_REPLAY_FUNCTION(int, att_replay_range_pop, (void), ())
ATT_REPLAY_FUNCTION(uint64_t, att_replay_range_start, (const char* name), (name))
ATT_REPLAY_FUNCTION(int, att_replay_range_stop, (uint64_t range), (range))
ATT_REPLAY_FUNCTION(int, att_replay_pause, (void), ())
ATT_REPLAY_FUNCTION(int, att_replay_resume, (void), ())

/* Does what ROCm's attach program does from outside. The process must have started its runtime
 * with ROCP_TOOL_ATTACH=1 and no tool. `variables` is null or a null-ended list of NAME=VALUE,
 * of which only names that start with ROCP arrive. */
ATT_REPLAY_FUNCTION(int, att_replay_attach, (const char* tool, const char* const* variables), (tool, variables))
ATT_REPLAY_FUNCTION(int, att_replay_detach, (void), ())

#undef ATT_REPLAY_FUNCTION
#endif
