/* The simulated device, as libferry-cudart sees it. That library is the CUDA runtime of ferry-nvcc, and these
 * functions pass its work through the same gates as Ferry's own. Its streams and events are contexts on sim,
 * and its transfers are foreign ones, as they would be on a GPU. Programs must not use this header: it
 * changes with each version. */
#ifndef DEVICE_SIMULATOR_INTERFACE_H
#define DEVICE_SIMULATOR_INTERFACE_H

#include "base/backends.h"
#include "base/call_stack.h"
#include "base/list.h"
#include "device/backend/sim/allocations.h"
#include "device/simulator/hazards.h"

#include <ferry/context.h>
#include <ferry/cuda_call.h>
#include <ferry/ledger.h>

typedef struct {
    /** Makes a call of <ferry/cuda_compat.h>. */
    ferry_cuda_runtime_ *run_header_call;
    /** Told of a segmentation fault, which may be one of managed memory or of another device's. True if the
     * instruction can now run again. */
    bool (*take_fault)(void *address, void *instruction);
    /** Told that host code touches device memory: at the instruction of a fault, or with NULL in a system
     * call. True if that memory is now exposed. */
    bool (*take_device_access)(void *instruction);
    /** Whether this thread is inside a kernel. It is called in a signal handler. */
    bool (*runs_kernel)(void);
    /** Told every second for how many the host has been waiting while this host function ran. */
    void (*on_long_wait)(const ferry_site *host_function, uint64_t seconds);
    /** System calls on up to so many bytes come through simulator_prepare_host_access first. */
    size_t wrapped_call_bytes;
    int device_count;
} sim_runtime;

/** Make sim the process's backend. Called once, as the runtime loads. */
void simulator_start(const sim_runtime *runtime) PRIVATE_EXPORT(simulator_start);

/* Devices. A context that is opened on sim is on the thread's current one. */

int simulator_device_count(void) PRIVATE_EXPORT(simulator_device_count);
void simulator_select_device(int ordinal) PRIVATE_EXPORT(simulator_select_device);
int simulator_current_device(void) PRIVATE_EXPORT(simulator_current_device);

/** Count a reset of the context's device. Ferry's arrays from before it can then only be released. */
void simulator_count_reset(ferry_context *ctx) PRIVATE_EXPORT(simulator_count_reset);
unsigned simulator_resets(const ferry_context *ctx) PRIVATE_EXPORT(simulator_resets);

/* The program's lines, interned and never NULL. */

/** Those behind the present call, or behind the `instruction` of a fault if that is not NULL. */
const call_stack *simulator_callers(void *instruction) PRIVATE_EXPORT(simulator_callers);
const call_stack *simulator_callers_of_site(ferry_site site) PRIVATE_EXPORT(simulator_callers_of_site);

/** The innermost line that the program's author wrote for an instruction, or NULL. With `is_running` it is
 * one of this thread's calls, or NULL for the present one, and the callers are searched too. */
const ferry_site *simulator_line_at(const void *instruction, bool is_running)
    PRIVATE_EXPORT(simulator_line_at);

/* Memory. ferry_malloc and ferry_malloc_pinned allocate it. */

typedef struct {
    memory_kind kind;
    char *start; /* NULL for pageable memory, and for device memory whose bounds are not known */
    size_t bytes;
    int device;          /* that was current when it was allocated */
    bool is_unallocated; /* pageable by its kind, but among the device's addresses: freed, or past an end */
    bool is_registered;  /* by simulator_register_memory */
    bool is_from_pool;   /* from cudaMallocAsync: cudaFree does not wait for it */
} sim_allocation;

sim_allocation simulator_find_allocation(const void *pointer) PRIVATE_EXPORT(simulator_find_allocation);

/** One of the allocations with bounds that these bytes overlap, or none, with no start. */
sim_allocation simulator_find_overlap(const void *start, size_t bytes) PRIVATE_EXPORT(simulator_find_overlap);

typedef LIST(sim_allocation) sim_allocations;

/** Add all that have bounds to the list, by address. */
ferry_status simulator_list_allocations(sim_allocations *out) PRIVATE_EXPORT(simulator_list_allocations);

/** Allocate device or pinned memory, as a call of the program's that the ledger records. */
ferry_status simulator_allocate(void **out, ferry_context *ctx, memory_kind kind, size_t bytes,
                                bool is_from_pool) PRIVATE_EXPORT(simulator_allocate);

/** The program frees this memory, after a wait for the device of `waits_for` unless that is NULL. */
ferry_status simulator_record_free(const void *start, ferry_context *waits_for)
    PRIVATE_EXPORT(simulator_record_free);

/** Enter memory that the library did not allocate into its table of pointers. */
ferry_status simulator_register_memory(ferry_context *ctx, memory_kind kind, void *start, size_t bytes)
    PRIVATE_EXPORT(simulator_register_memory);

void simulator_mark_from_pool(void *start) PRIVATE_EXPORT(simulator_mark_from_pool);

/** Take memory out of that table, with no wait, and free it unless it was only registered. */
void simulator_free(void *start) PRIVATE_EXPORT(simulator_free);

uint64_t simulator_total_memory_bytes(const ferry_context *ctx) PRIVATE_EXPORT(simulator_total_memory_bytes);

/** Let the host reach the device's memory from now on, as a CUDA-aware MPI does. MPI does not wait for the
 * device, but a GPU's work goes on meanwhile. So this runs the queue, and so does each later launch or copy.
 */
ferry_status simulator_expose_memory(ferry_context *ctx) PRIVATE_EXPORT(simulator_expose_memory);

/** Before a system call on these bytes, which would fail on a protected page. */
void simulator_prepare_host_access(const void *start, size_t bytes, bool writes)
    PRIVATE_EXPORT(simulator_prepare_host_access);

/** Before pages are protected: put sim's SIGSEGV handler in front, if the program has replaced it. */
void simulator_install_fault_handler(void) PRIVATE_EXPORT(simulator_install_fault_handler);

/** The program has memory that both the host and kernels can reach, and may poll it. */
void simulator_expect_polling(void) PRIVATE_EXPORT(simulator_expect_polling);

/** Record that managed memory has moved. */
void simulator_record_migration(const call_stack *callers, ferry_kinds direction, uint64_t bytes)
    PRIVATE_EXPORT(simulator_record_migration);

/** Record that a kernel has read or written pinned memory. No guard is asked, since a GPU's would not be.
 * `is_late` if the launch's call has returned. */
void simulator_record_pinned_traffic(const call_stack *callers, ferry_kinds direction, uint64_t bytes,
                                     bool is_late) PRIVATE_EXPORT(simulator_record_pinned_traffic);

/** Whether the run has a report or a check. */
bool simulator_has_report(void) PRIVATE_EXPORT(simulator_has_report);

/* Work. */

/** A function that stands in for a kernel. Its arguments are copied. */
typedef struct {
    const char *name; /* lasts until the call returns */
    void (*run)(void *arguments);
    void *arguments;
    size_t bytes;
    const footprint *touches; /* of a memset or a copy; NULL for a kernel */
    bool is_memset;
} sim_kernel;

ferry_status simulator_launch(ferry_context *ctx, const ferry_site *site, const sim_kernel *kernel)
    PRIVATE_EXPORT(simulator_launch);

/** The program has a kernel that may call simulator_note_spinning. */
void simulator_expect_spinning(void) PRIVATE_EXPORT(simulator_expect_spinning);

/** The running kernel whose function was given these arguments seems to wait for the host or for another
 * stream. Those then go on beside it. */
void simulator_note_spinning(const void *arguments) PRIVATE_EXPORT(simulator_note_spinning);

/** Queue a host function. It runs on a thread of sim's, and unless it takes long, before this call returns.
 */
ferry_status simulator_call_host(ferry_context *ctx, const ferry_site *site, void (*run)(void *), void *data)
    PRIVATE_EXPORT(simulator_call_host);

typedef struct {
    const call_stack *callers;
    void *to;
    const void *from;
    size_t bytes;
    memory_kind to_kind, from_kind;
    bool is_async;
    const sim_kernel *strided; /* carries the copy out, if it is not one run of bytes; or NULL */
} sim_copy;

ferry_status simulator_memcpy(ferry_context *ctx, const sim_copy *copy) PRIVATE_EXPORT(simulator_memcpy);

typedef enum {
    WAIT_FOR_STREAM,
    WAIT_FOR_DEVICE,
    WAIT_FOR_STREAM_UNCOUNTED,
    WAIT_FOR_DEVICE_UNCOUNTED,
} sim_wait_kind;

ferry_status simulator_synchronize(ferry_context *ctx, sim_wait_kind kind)
    PRIVATE_EXPORT(simulator_synchronize);

/** The same for a call that does nothing else, and that the program could therefore leave out. */
ferry_status simulator_synchronize_explicitly(ferry_context *ctx, sim_wait_kind kind)
    PRIVATE_EXPORT(simulator_synchronize_explicitly);

/** Run the queued work, although the program has not waited for it, and so may still race with it. Work that
 * waits for the host is left. */
ferry_status simulator_run_queue(void) PRIVATE_EXPORT(simulator_run_queue);

/** The same as far as the stream's work goes, with half a second's patience for a host function before it.
 * Says whether all of that work has run. */
bool simulator_run_stream(ferry_context *ctx) PRIVATE_EXPORT(simulator_run_stream);

/** The same with no patience. If all has run, it counts as a wait, which is in no ledger, unless the
 * program only asks for an event's time. */
ferry_status simulator_query(bool *has_run, ferry_context *ctx, bool is_for_time)
    PRIVATE_EXPORT(simulator_query);
/** The program has queried a stream or an event. */
void simulator_note_poll(void) PRIVATE_EXPORT(simulator_note_poll);

/* Streams. */

/** cudaStreamCreate and cudaStreamDestroy. <ferry/cuda_compat.h> uses them too, also on the host backend. The
 * second gives FERRY_ERR_ARGUMENT for a stream that the first did not create, after dropping its context. */
ferry_status simulator_stream_create(void **stream, bool is_non_blocking)
    PRIVATE_EXPORT(simulator_stream_create);
ferry_status simulator_stream_destroy(void *stream) PRIVATE_EXPORT(simulator_stream_destroy);

/** Whether it is the stream of one of sim's contexts. */
bool simulator_is_stream(const void *stream) PRIVATE_EXPORT(simulator_is_stream);

/** Order the later work of `ctx` after that now queued on `other`. */
ferry_status simulator_stream_wait_stream(ferry_context *ctx, ferry_context *other)
    PRIVATE_EXPORT(simulator_stream_wait_stream);

void simulator_stream_set_non_blocking(ferry_context *ctx) PRIVATE_EXPORT(simulator_stream_set_non_blocking);

/** Make the context of an event stand for the work that `ctx` has now. With `takes_time`, simulator_event_ns
 * says when that work had run, once a query has found that it has. */
ferry_status simulator_event_record(ferry_context *event_ctx, ferry_context *ctx, bool takes_time)
    PRIVATE_EXPORT(simulator_event_record);
uint64_t simulator_event_ns(const ferry_context *event_ctx) PRIVATE_EXPORT(simulator_event_ns);

/** Before the context of an event is closed: in CUDA, destroying one waits for nothing. */
void simulator_stream_detach(ferry_context *ctx) PRIVATE_EXPORT(simulator_stream_detach);

#endif
