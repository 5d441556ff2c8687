/* The environment variables through which CUDA, NVTX, OpenMP and Kokkos load a profiling tool into a program.
 */
#ifndef BASE_INJECTION_H
#define BASE_INJECTION_H

#include "base/error.h"

#define CUDA_TOOL_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_TOOL_VARIABLE "NVTX_INJECTION64_PATH"
#define INJECTED_MODULE "ferry-inject.so"

/** Whether such a variable names Ferry's module, or another tool's. */
bool injection_is_ferry(const char *variable);
bool injection_is_other(const char *variable);

/** Point each variable that no other tool uses at Ferry's module. `inside` is any address in
 * libferry-profile. */
ferry_status injection_request(const void *inside);

typedef enum { LINKS_NOTHING, LINKS_PROFILER, LINKS_RUNTIME } ferry_link;

/** Which of Ferry's libraries the program has loaded itself, and not through ferry-inject.so or
 * libferry-cudart. */
ferry_link program_links(void);

#endif
