/* What a backend provides. It does as it is told: what moves and what waits is decided above it, which is
 * why `sim` and `cuda` write the same ledger. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "common/call.h"

#include <ferry/ledger.h>

/** A queue on a device, and a graph of work for one. Each backend defines its own. */
typedef struct backend_stream backend_stream;
typedef struct backend_graph backend_graph;

enum { MAX_DEVICES = 64 }; /* of one backend */

typedef enum {
    MEMORY_PAGEABLE, /* ordinary host memory */
    MEMORY_PINNED,
    MEMORY_DEVICE,
    MEMORY_MANAGED, /* the program's: the device's, but the host may read it once a blocking copy returns */
} memory_kind;

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
    ferry_kinds direction; /* FERRY_TO_DEVICE, FERRY_TO_HOST, FERRY_DEVICE_COPY or FERRY_HOST_COPY */
    bool blocking; /* return once the host's side has been read or written; otherwise that side is pinned */
} copy_call;

typedef struct {
    char name[256];
    uint64_t memory_bytes;
    char bus_id[32]; /* on the PCI bus, or "" */
} device_info;

/** A user's kernel, to be loaded onto a device. */
typedef struct {
    const ferry_kernel_ *kernel;
    const void *image; /* from NVRTC, or NULL if nvcc compiled the kernel */
    const char *symbol;
    void **module; /* where the loaded image is kept, for its other kernels */
} device_code;

typedef struct {
    const char *name;
    bool is_device;
    bool has_own_clock; /* its stamps are not those of clock_ns */

    /** Fails, saying why, if there is none. */
    ferry_status (*count_devices)(int *count);
    ferry_status (*describe)(device_info *out, int device);
    /** The one that the program chose for this thread, and choosing for it. NULL where there is only one. */
    int (*current_device)(void);
    ferry_status (*choose_device)(int device);
    /** Whether the program has destroyed all that Ferry had there, pinned memory too. May be NULL. */
    bool (*was_reset)(int device);

    /** With `adopted`, use the stream that it points to, which stays the user's. */
    ferry_status (*open_stream)(backend_stream **out, int device, void *const *adopted);
    void (*close_stream)(backend_stream *stream);
    void *(*native_stream)(backend_stream *stream);
    /** Where the stream's kernels report; the host can read it after a wait. */
    fault *(*fault_slot)(backend_stream *stream);
    /** Make later work on `stream` follow the work now queued on `other`. The host does not wait. */
    ferry_status (*stream_wait_stream)(backend_stream *stream, backend_stream *other);
    /** The same for another library's stream, which is to follow `stream`. NULL where there are none. */
    ferry_status (*external_stream_wait)(backend_stream *stream, void *native);

    memory_kind (*locate)(const void *pointer);

    /** Let host code reach the device's memory, as a CUDA-aware MPI can, or end that. These nest. May be
     * NULL. */
    ferry_status (*expose)(bool exposed);

    /** For the allocation gate alone. Device memory is taken and given back in stream order. */
    struct {
        ferry_status (*allocate)(void **out, backend_stream *stream, memory_kind kind, size_t bytes);
        void (*release)(backend_stream *stream, memory_kind kind, void *pointer, size_t bytes);
    } memory_gate;

    /** For the transfer gate alone. */
    struct {
        /** Here and in `start`, `times` is NULL, or device memory to stamp when the work runs. */
        ferry_status (*copy)(backend_stream *stream, const copy_call *call, timestamps *times);
        ferry_status (*wait)(backend_stream *stream);
        ferry_status (*wait_for_device)(int device);
    } transfer_gate;

    /** For the launch gate alone. A backend that runs the host's code has only the first two. */
    struct {
        ferry_status (*prepare)(size_t *workspace_bytes, backend_stream *stream, const kernel_call *call);
        ferry_status (*start)(backend_stream *stream, const kernel_call *call, timestamps *times);
        /** The compute capability, such as 90, that `load` needs code for. */
        int (*architecture)(backend_stream *stream);
        /** Load a kernel, or with only an image its module. */
        ferry_status (*load)(void **function, backend_stream *stream, const device_code *code);
        /** Between these two, the stream's kernels and copies go into the graph, and nothing else is called.
         */
        ferry_status (*begin_graph)(backend_stream *stream);
        ferry_status (*end_graph)(backend_graph **out, backend_stream *stream);
        ferry_status (*start_graph)(backend_stream *stream, backend_graph *graph);
        void (*free_graph)(backend_graph *graph);
    } launch_gate;
} backend;

/** Give a call that is kept for later a copy of its arguments. False when out of memory. */
bool kernel_call_copy_arguments(kernel_call *call);
void kernel_call_free_arguments(const kernel_call *call);

/** What the library lends a backend that is a module, which links none of it. */
typedef struct {
    const char *version;
    size_t backend_bytes, call_bytes; /* with the version, these tell a module of another build */
    void (*set_error)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    void (*copy_on_host)(void *to, const void *from, size_t bytes);
} module_services;

/** A module's one export, "ferry_module". NULL if it belongs to another build. */
typedef const backend *module_entry(const module_services *services);

#endif
