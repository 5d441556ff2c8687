/* What lets the profiler tell Ferry's own work on a device from the program's, so that none is counted or
 * timed twice. */
#ifndef PROFILE_TRANSFER_CALL_ORIGIN_H
#define PROFILE_TRANSFER_CALL_ORIGIN_H

#include "base/error.h"

/** Whether Ferry's own kernels and copies, if queued now, write their own timestamps. */
bool device_time_is_on(void) PRIVATE_EXPORT(device_time_is_on);

/** On whose behalf this thread is calling the backend. A tool such as CUPTI sees Ferry's calls of CUDA as
 * well as the program's, and this keeps lib/profile/observe from counting them a second time. */
typedef enum {
    ORIGIN_PROGRAM,  /* outside Ferry */
    ORIGIN_LAUNCH,   /* a launch: any copy that a library or a user's routine makes inside it is foreign */
    ORIGIN_FERRY,    /* a call that is in the ledger already, or is housekeeping */
    ORIGIN_PROFILER, /* a kernel of the profiler, which no report shows */
    ORIGIN_COMPAT,   /* the program's own call, which <ferry/cuda_compat.h> counts but does not time */
} call_origin;

extern _Thread_local call_origin current_origin PRIVATE_EXPORT(current_origin)
    __attribute__((tls_model("initial-exec")));

static inline call_origin origin_enter(call_origin whose)
{
    call_origin before = current_origin;
    current_origin = whose;
    return before;
}

static inline void origin_leave(const call_origin *before)
{
    current_origin = *before;
}

/** Set this thread's origin until the end of the block. */
#define WITH_ORIGIN(origin) FERRY_SCOPED_(origin_leave, const call_origin) = origin_enter(origin)

#endif
