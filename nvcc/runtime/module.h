/* The kernels and device variables of the program's CUDA files, by the addresses that name them on the host.
 */
#ifndef RUNTIME_MODULE_H
#define RUNTIME_MODULE_H

#include "runtime/runtime.h"

typedef struct {
    const ferry_cuda_kernel_entry_ *entry;
    const char *name; /* lasts until exit */
    bool is_instrumented;
    /** What cudaFuncSetAttribute allowed on each device, plus 1; or 0. Modules with one stub share it. */
    int *allowed_shared_bytes;
} loaded_kernel;

/** `address` is the kernel's stub, or its definition in the host's pass. */
cudaError_t module_find_kernel(const loaded_kernel **out, const void *address);

/** The device's copy of a variable. */
cudaError_t module_find_variable(void **start, size_t *bytes, const void *symbol);

typedef struct {
    enum { DATA_CONSTANT, DATA_VARIABLE, DATA_MANAGED, DATA_SHARED } kind;
    const char *start; /* NULL if there is none */
    size_t bytes;
} module_data;

/** In device code: the data of any module that holds the address, or else a variable in whose gap it lies. */
module_data module_find_data(const void *address);

/** Around a device's kernel or copy: meanwhile the variables have that device's values. */
void module_begin_work(int device, const ferry_site *site);
void module_end_work(void);

/** Give a device's variables and its kernels' attributes their initial values. */
void module_reset(int device);

/** How many modules have been unloaded. Another may have taken their addresses. */
uint64_t module_unloads(void);

#endif
