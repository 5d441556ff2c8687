/* What a kernel's code and libferry-cudart share, in C. */
#ifndef FERRY_CUDA_THREADS_H
#define FERRY_CUDA_THREADS_H
#pragma GCC system_header

#include "../driver_types.h"
#include "missing.h"

#include <stdbool.h>
#include <stdint.h>

#define FERRY_CUDA_LOCAL_(declarator) \
    FERRY_CUDA_API_ __thread declarator __attribute__((tls_model("initial-exec")))

/** Where a thread is in one call of a function. `length` steps of 32 bits follow it: see lockstep.h. */
typedef struct ferry_cuda_position_ {
    struct ferry_cuda_position_ *caller;
    size_t length;
} ferry_cuda_position_;

/** The block that one of the host's threads is running. */
typedef struct {
    bool is_running;  /* this is device code */
    bool runs_singly; /* the block's threads are scheduled one by one, since one of them has waited for others
                       */
    uint32_t
        stores; /* in the table of runtime/lane_stores.h. An atomic empties it, since it may take a lock */
    ferry_cuda_position_ *position; /* of the running thread, or NULL */
    uint64_t accesses;              /* that it has passed since its warp was last together */
} ferry_cuda_block_;

/* No function of a program's outlasts its block, so its compiler may keep these in registers across stores.
 */
#ifdef __cplusplus
#define FERRY_CUDA_FIXED_ const
#else
#define FERRY_CUDA_FIXED_
#endif

/* gridDim and blockDim are dim3 in CUDA, whose constructor a __thread variable cannot have. */
FERRY_CUDA_LOCAL_(uint3 threadIdx);
FERRY_CUDA_LOCAL_(FERRY_CUDA_FIXED_ uint3 blockIdx);
FERRY_CUDA_LOCAL_(FERRY_CUDA_FIXED_ uint3 blockDim);
FERRY_CUDA_LOCAL_(FERRY_CUDA_FIXED_ uint3 gridDim);
FERRY_CUDA_LOCAL_(ferry_cuda_block_ ferry_cuda_this_block_);

/** Runs the thread at threadIdx and, unless `runs_singly` is set, all those after it in the block. */
typedef void ferry_cuda_threads_(const void *closure);

/** Queue a library's work as device code, on one thread. Its arguments are copied. */
FERRY_CUDA_API_ cudaError_t ferry_cuda_run_serial_(const char *name, cudaHostFn_t run, void *arguments,
                                                   size_t bytes, cudaStream_t stream);

/** cudaStreamSynchronize inside a library's call, which the program cannot leave out. */
FERRY_CUDA_API_ cudaError_t ferry_cuda_library_wait_(cudaStream_t stream);

/** The block's barrier. It returns how many threads voted true, and in the upper half how many came. */
FERRY_CUDA_API_ uint32_t ferry_cuda_barrier_(bool vote);

/** The grid's barrier. As on a GPU, it traps unless the launch was cooperative. */
FERRY_CUDA_API_ void ferry_cuda_grid_barrier_(void);
FERRY_CUDA_API_ bool ferry_cuda_is_cooperative_(void);

typedef enum {
    FERRY_CUDA_SHUFFLE_, /* the value of the lane `source` */
    FERRY_CUDA_BALLOT_,  /* a bit for each lane whose value is not 0 */
    FERRY_CUDA_MATCH_,   /* a bit for each lane with the same value */
} ferry_cuda_exchange_;

/** Wait for the lanes of `mask`, and exchange values. With no mask: for the lanes that can get here. */
FERRY_CUDA_API_ uint64_t ferry_cuda_warp_(ferry_cuda_exchange_ kind, uint32_t mask, uint64_t value,
                                          unsigned source);

/** Whether the block has one dimension, and each lower lane of the warp has returned or is at a barrier. */
FERRY_CUDA_API_ bool ferry_cuda_lower_lanes_are_done_(void);

/** The thread may be waiting for others, so let them run. It has spun for what would be `gpu_ns` on a GPU. */
FERRY_CUDA_API_ void ferry_cuda_spin_(unsigned gpu_ns);

enum { FERRY_CUDA_WIDEST_STORE_ = 16 };

/** Where the thread is to store: at `address`, unless a lower lane has done so in the same instruction.
 * `width` is the alignment of the type, and so the bytes of each instruction. */
FERRY_CUDA_API_ void *ferry_cuda_store_target_(void *address, size_t bytes, size_t width, uint32_t site);

/** Takes a mode of <fenv.h>. */
FERRY_CUDA_API_ void ferry_cuda_set_rounding_(int mode);

/** The dynamic shared memory of all blocks that this host thread runs. */
FERRY_CUDA_API_ void *ferry_cuda_dynamic_shared_(void);

FERRY_CUDA_API_ unsigned ferry_cuda_dynamic_shared_bytes_(void);

FERRY_CUDA_API_ bool ferry_cuda_is_shared_(const void *address);
FERRY_CUDA_API_ bool ferry_cuda_is_local_(const void *address);
FERRY_CUDA_API_ uint32_t ferry_cuda_shared_offset_(const void *address);
FERRY_CUDA_API_ void *ferry_cuda_shared_address_(uint32_t offset);

FERRY_CUDA_API_ unsigned ferry_cuda_multiprocessors_(void);

/** The running thread's carry flag. */
FERRY_CUDA_API_ bool *ferry_cuda_carry_(void);

/** End the running thread, from however deep a call. */
FERRY_CUDA_API_ __attribute__((noreturn)) void ferry_cuda_exit_thread_(void);

FERRY_CUDA_API_ int ferry_cuda_printf_(const char *format, ...);
FERRY_CUDA_API_ __attribute__((noreturn)) void
ferry_cuda_assert_fail_(const char *condition, const char *file, unsigned line, const char *function);
FERRY_CUDA_API_ __attribute__((noreturn)) void ferry_cuda_trap_(void);

#endif
