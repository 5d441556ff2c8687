/* Checking what kernels touch: bad addresses, races between their threads, and the footprint by which sim
 * orders them against other work. This is all that the runtime and the libraries use of this folder. */
#ifndef CHECKS_CHECKS_H
#define CHECKS_CHECKS_H

#include "runtime/warp.h"
#include "runtime/work.h"

/** That of the launch that this thread is running, or NULL if it is not checked. */
extern _Thread_local checker *running_checker __attribute__((tls_model("initial-exec")));

/* A launch (launch_checks.c). */

/** Before it is queued. True if it should then run at once, so that its traffic to pinned memory is recorded
 * in the caller's region. Call checks_end_call in any case. */
bool checks_begin_call(kernel_launch *launch);
void checks_end_call(const kernel_launch *launch);

/** Around its run. They set and use `launch->checker`, which is NULL if it is not checked. */
void checks_begin_run(kernel_launch *launch);
void checks_end_run(kernel_launch *launch);

/* The host's threads that run it (turns.c). */

void checker_enter(const kernel_launch *launch);
void checker_leave(void);

typedef struct paused_block paused_block;

/** Let other blocks run, until checker_resume. NULL is allowed there. */
paused_block *checker_pause(void);
void checker_resume(paused_block *const *paused);

#define OTHER_BLOCKS_MAY_RUN() FERRY_SCOPED_(checker_resume, paused_block *const) = checker_pause()

/* What its threads do together (happens_before.c, turns.c). Call these only if there is a running_checker. */

void checker_begin_block(void);

/** Before the threads that are at the barrier go on. */
void checker_pass_barrier(const warp *warps, int count);
void checker_pass_grid_barrier(void);

/** These lanes of the warp have waited for each other, as the program asked. */
void checker_synchronise_lanes(const warp *of, uint32_t lanes);

/** Lanes of the thread's warp go on in the order that lockstep gives them. */
void checker_keep_lockstep(uint3 thread);

/** The running lane is to store to `target` for `address`, to which a lower lane has stored in the same
 * instruction. */
void checker_note_joint_store(const void *target, const void *address, size_t bytes);

/** The running lane has called a warp function whose mask does not have it. */
void checker_note_wrong_mask(void);

/* Accesses that are not instrumented (callbacks.c). */

/** Before the runtime or a library uses a kernel's memory. False if it must not, since the device has failed.
 */
bool checker_note_access(const void *start, size_t bytes, bool writes);

static inline bool checks_read(const void *start, size_t bytes)
{
    return !running_checker || checker_note_access(start, bytes, false);
}

static inline bool checks_write(const void *start, size_t bytes)
{
    return !running_checker || checker_note_access(start, bytes, true);
}

#endif
