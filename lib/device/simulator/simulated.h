/* What the CUDA runtime of ferry-nvcc needs of the library: the gates, for the calls of a program that
 * believes that sim is a GPU. Its transfers are foreign ones, as they would be there. */
#ifndef DEVICE_SIMULATOR_SIMULATED_H
#define DEVICE_SIMULATOR_SIMULATED_H

#include "base/call_stack.h"
#include "device/backend/backend.h"

#include <ferry/cuda_call.h>
#include <ferry/launch.h>

/** Called by the runtime as it loads, with its function for the calls of <ferry/cuda_compat.h>. */
void simulator_register(ferry_cuda_runtime_ *runtime);
bool sim_has_runtime(void);
int sim_run_header_call(const ferry_cuda_call_ *call);

/** The program's lines behind the present call, or behind the instruction of a fault. Interned, and never
 * NULL. */
const call_stack *simulated_callers(void *instruction);
const call_stack *simulated_line(ferry_site site);

typedef struct {
    memory_kind kind;
    char *start; /* NULL for pageable memory, and for device memory whose bounds are not known */
    size_t bytes;
    bool is_adopted;
    bool frees_async; /* cudaFree does not wait for memory from cudaMallocAsync */
} located_memory;

located_memory simulated_locate(const void *pointer);

/** Enter memory that the library did not allocate into its table of pointers. */
ferry_status simulated_adopt(ferry_context *ctx, located_memory added);

/** Say that an allocation is from cudaMallocAsync. */
void simulated_set_frees_async(void *start);

/** Take memory out of that table, with no wait, and free it unless it was adopted. */
void simulated_release(void *start);

/** A function that stands in for a kernel. Its arguments are copied if they have a size. */
typedef struct {
    const char *name; /* lasts until the call returns */
    ferry_host_routine *run;
    void *arguments;
    size_t bytes;
    bool runs_at_once; /* after all queued work, with no lock held and with the device's memory open */
} simulated_work;

ferry_status simulated_launch(ferry_context *ctx, const ferry_site *site, const simulated_work *work);

typedef struct {
    const call_stack *callers;
    void *to;
    const void *from;
    size_t bytes;
    memory_kind to_kind, from_kind;
    bool is_async;
    const simulated_work *strided; /* carries the copy out, if it is not one run of bytes; or NULL */
} simulated_copy;

ferry_status simulated_transfer(ferry_context *ctx, const simulated_copy *copy);

/** Record that managed memory has moved. */
void submit_migration(const call_stack *callers, ferry_kinds direction, uint64_t bytes);

typedef enum {
    WAIT_FOR_STREAM,
    WAIT_FOR_DEVICE,
    WAIT_FOR_STREAM_UNCOUNTED, /* as when a query finds it idle */
    WAIT_FOR_DEVICE_UNCOUNTED,
} simulated_wait_kind;

ferry_status simulated_wait(ferry_context *ctx, simulated_wait_kind kind);

/** Order the later work of `ctx` after that now queued on `other`. */
void simulated_follow(ferry_context *ctx, ferry_context *other);

void simulated_set_non_blocking(ferry_context *ctx);

/** Before the context of a stream or an event is closed: in CUDA, destroying one waits for nothing. */
void simulated_detach(ferry_context *ctx);

uint64_t simulated_capacity(const ferry_context *ctx);

/** Let the host reach the device's memory from now on, as a CUDA-aware MPI does. */
ferry_status simulated_expose(ferry_context *ctx);

#endif
