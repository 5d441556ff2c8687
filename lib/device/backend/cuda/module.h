/* What the files of the CUDA module share. */
#ifndef DEVICE_BACKEND_CUDA_MODULE_H
#define DEVICE_BACKEND_CUDA_MODULE_H

#include "base/lock.h"
#include "cuda/device.h"
#include "device/backend/backend.h"

extern const module_services *services;
#define error_set services->set_error /* so that FAIL and REQUIRE reach the library's error text */

enum { MAX_STREAMS = 4096, STAGING_BUFFERS = 4 };

/** Pinned buffers through which large pageable copies pass, each with the event of its latest copy. */
typedef struct {
    pthread_mutex_t lock; /* guards the rest, and is held for a whole copy */
    char *memory;
    cudaEvent_t done[STAGING_BUFFERS];
} staging_buffers;

/** A GPU. It is set up when its first stream opens, and kept until exit. */
typedef struct {
    int ordinal, multiprocessors;
    struct CUctx_st *primary;
    cudaMemPool_t pool; /* NULL without `has_pools` */
    unsigned *tickets;  /* by stream slot: the counter with which a kernel's blocks find the last to finish */
    fault *faults;      /* by stream slot; pinned, so that the host reads them without a copy */
    unsigned long long tickets_id;
    bool slot_taken[MAX_STREAMS];
    int streams;
    bool can_overlap_launches;
    bool has_pools; /* false on some virtual GPUs */
    /* Held for writing while a stream captures, and for reading around a wait for the whole device, which
     * CUDA refuses during any capture. */
    pthread_rwlock_t capturing;
    staging_buffers buffers;
} cuda_device;

struct backend_stream {
    cuda_device *device;
    cuda_queue queue; /* while a graph is built, its stream is the one that captures */
    timestamp_slots time_slots;
    cudaStream_t native;
    cudaEvent_t ordering_event;
    int slot;
    bool adopted;
};

extern cuda_device cuda_devices[MAX_DEVICES];

/** Set the error text, and give the status for a CUDA error. */
ferry_status cuda_failure(cudaError_t error, const char *call);

#define CUDA(call, ...)                         \
    do {                                        \
        cudaError_t error_ = call(__VA_ARGS__); \
        if (error_ != cudaSuccess)              \
            return cuda_failure(error_, #call); \
    } while (0)

/* driver.c */
ferry_status driver_load(void);
ferry_status device_retain(cuda_device *device, int ordinal);
/** Make a retained device current until the end of the block, and then the user's again. */
#define ON_DEVICE(ordinal) FERRY_SCOPED_(device_leave, const bool) = device_enter(ordinal)
bool device_enter(int ordinal);
void device_leave(const bool *has_entered);
/** Detecting cudaDeviceReset: it frees `tickets`, and the driver never reuses that allocation's buffer id. */
ferry_status device_note_tickets(cuda_device *device);
bool device_was_reset(int ordinal);

/* memory.c */
ferry_status memory_start(cuda_device *device);
void memory_trim(cuda_device *device);
ferry_status memory_allocate(void **out, backend_stream *stream, memory_kind kind, size_t bytes);
void memory_release(backend_stream *stream, memory_kind kind, void *pointer, size_t bytes);

/** Hold captures off until the end of the block, for a call that waits for the whole device. */
#define BETWEEN_CAPTURES(device)                        \
    FERRY_SCOPED_(allow_captures, cuda_device *const) = \
        (pthread_rwlock_rdlock(&(device)->capturing), (device))

static inline void allow_captures(cuda_device *const *device)
{
    pthread_rwlock_unlock(&(*device)->capturing);
}

/* transfer.c */
ferry_status cuda_copy(backend_stream *stream, const copy_call *call, timestamps *times);

/* wait.c */
ferry_status cuda_wait(backend_stream *stream);
ferry_status cuda_wait_for_device(int ordinal);

/* launch.c */
ferry_status cuda_prepare_launch(size_t *workspace_bytes, backend_stream *stream, const kernel_call *call);
ferry_status cuda_start_launch(backend_stream *stream, const kernel_call *call, timestamps *times);
/** For a copy or a library call, which cannot write its own timestamps: queue a marker kernel before it and
 * after it. With NULL `times`, they do nothing. */
ferry_status launch_mark_start(backend_stream *stream, timestamps *times);
ferry_status launch_mark_end(backend_stream *stream, timestamps *times);
ferry_status launch_begin_graph(backend_stream *stream);
ferry_status launch_end_graph(backend_graph **out, backend_stream *stream);
ferry_status launch_start_graph(backend_stream *stream, backend_graph *graph);
void launch_free_graph(backend_graph *graph);

/* program.c */
memory_kind cuda_locate(const void *pointer);
extern const program_ops cuda_program_ops;

/* user.c */
int user_architecture(backend_stream *stream);
ferry_status user_load(void **function, backend_stream *stream, const device_code *code);

#endif
