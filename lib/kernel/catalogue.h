/* The program's kernels, and their CUDA code. The catalogue keeps copies, so a library may be unloaded. */
#ifndef KERNEL_CATALOGUE_H
#define KERNEL_CATALOGUE_H

#include "array/context.h"
#include "profile/registry.h"

/** Held while compiling, so that threads compile nothing twice. Taken before the other locks. */
extern pthread_mutex_t catalogue_lock;

typedef struct program program;

struct ferry_kernel_state_ {
    built_in_region region;
    bool host_only;
    program *code;                 /* for NVRTC, or NULL */
    void *functions[MOST_DEVICES]; /* by the device's number, once loaded */
};

/** Set the kernel's state, unless it has one. */
ferry_status catalogue_enter(ferry_kernel_ *kernel);

/** The kernel's function on a backend that loads code, compiled on first use. */
ferry_status catalogue_function(void **out, ferry_site site, ferry_context *ctx, const ferry_kernel_ *kernel);

/** The region "ferry.kernel.<name>". */
ferry_status kernel_region(built_in_region *out, const char *name);

#endif
