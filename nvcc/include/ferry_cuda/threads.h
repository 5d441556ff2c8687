/* What a kernel's code and libferry-cudart share, in C. */
#ifndef FERRY_CUDA_THREADS_H
#define FERRY_CUDA_THREADS_H
#pragma GCC system_header

#include "../driver_types.h"
#include "fiber_switch.h"
#include "missing.h"

#include <stdbool.h>
#include <stdint.h>

#define FERRY_CUDA_LOCAL_(declarator) \
    FERRY_CUDA_API_ __thread declarator __attribute__((tls_model("initial-exec")))

/** Where a thread is in one call of a function, or in one loop: see lockstep.h. */
typedef struct ferry_cuda_position_ {
    const struct ferry_cuda_position_ *outer; /* of that call or loop, on the thread's stack; or NULL */
    uint64_t step; /* the loop's iteration in the upper half, and the statement's place in the lower */
} ferry_cuda_position_;

/** What keeps the running thread in lockstep with its warp. */
typedef struct {
    const ferry_cuda_position_ *outer; /* with `step`, its position */
    uint64_t step;
    uint64_t outer_hash; /* of the steps of that chain */
    uint64_t accesses;   /* that it has passed since its warp was last together */
} ferry_cuda_thread_;

/* No pointer can reach a variable that no other file can name, so long as only its members are read and
 * assigned. The compiler can then drop all that code does to it, wherever it sees that no thread stops. */
#if defined(__cplusplus) && !defined(__CUDACC_RDC__)
static __thread ferry_cuda_thread_ ferry_cuda_this_thread_;
#else
FERRY_CUDA_LOCAL_(ferry_cuda_thread_ ferry_cuda_this_thread_);
#endif

/** A thread that has waited. */
typedef struct {
    ferry_cuda_context_ context;
    uint64_t result; /* of its warp function */
} ferry_cuda_waiter_;

/** The block that one of the host's threads is running. */
typedef struct {
    bool is_running;  /* this is device code */
    bool runs_singly; /* the block's threads are scheduled one by one, since one of them has waited for others
                       */
    uint32_t
        stores; /* in the table of runtime/lane_stores.h. An atomic empties it, since it may take a lock */
    uint32_t barrier_result; /* how many threads voted true, and in the upper half how many came */
    /* For the hazard checks: whether the launch has come to a loop that may wait for others, and to a fence
     * or an atomic whose scope has the host. */
    bool polls, talks_to_host;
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

/** Once the block's threads have met at a barrier, wait for the other blocks. As on a GPU, it traps unless
 * the launch was cooperative. */
FERRY_CUDA_API_ void ferry_cuda_wait_for_grid_(void);
FERRY_CUDA_API_ bool ferry_cuda_is_cooperative_(void);

typedef enum {
    FERRY_CUDA_SHUFFLE_, /* the value of the lane `source` */
    FERRY_CUDA_BALLOT_,  /* a bit for each lane whose value is not 0 */
    FERRY_CUDA_MATCH_,   /* a bit for each lane with the same value */
} ferry_cuda_exchange_;

/* The next five calls note what the running thread waits for, and choose the thread that runs next. The
 * caller must then make the switch that they return, from the context of a ferry_cuda_waiter_. */

/** The block's barrier. */
FERRY_CUDA_API_ ferry_cuda_switch_ ferry_cuda_barrier_(bool vote);

/** Wait for the lanes of `mask`, which is not 0. */
FERRY_CUDA_API_ ferry_cuda_switch_ ferry_cuda_sync_warp_(uint32_t mask);

/** Wait for the lanes that can get to this position. `hash` is of all its steps. */
FERRY_CUDA_API_ ferry_cuda_switch_ ferry_cuda_converge_(const ferry_cuda_position_ *position, uint64_t hash);

/** The first of those two, or with no mask the second; and exchange values. */
FERRY_CUDA_API_ ferry_cuda_switch_ ferry_cuda_warp_(ferry_cuda_exchange_ kind, uint32_t mask, uint64_t value,
                                                    unsigned source, const ferry_cuda_position_ *position,
                                                    uint64_t hash);

/** The thread may be waiting for others, so let them run. It has spun for what would be `gpu_ns` on a GPU. */
FERRY_CUDA_API_ ferry_cuda_switch_ ferry_cuda_spin_(unsigned gpu_ns);

/** Whether the mask has each lane of the running thread's warp that has not returned. */
FERRY_CUDA_API_ bool ferry_cuda_is_whole_warp_(uint32_t mask);

/** Whether the block has one dimension, and each lower lane of the warp has returned or is at a barrier. */
FERRY_CUDA_API_ bool ferry_cuda_lower_lanes_are_done_(void);

enum { FERRY_CUDA_WIDEST_STORE_ = 16 };

/** Where the thread is to store: at `address`, unless a lower lane has done so in the same instruction.
 * `width` is the alignment of the type, and so the bytes of each instruction. `position` is a hash. */
FERRY_CUDA_API_ void *ferry_cuda_store_target_(void *address, size_t bytes, size_t width, uint64_t position);

/** The running thread is about to use a type of this alignment, at an address that lacks it. */
FERRY_CUDA_API_ void ferry_cuda_announce_misaligned_(const volatile void *address, size_t alignment);

/** Tell the hazard checks of an atomic that the compiler does not see. */
FERRY_CUDA_API_ void ferry_cuda_announce_atomic_(void *place, size_t bytes);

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
