/* What the checks for hazards know of a piece of work, and of a wait. */
#ifndef DEVICE_HAZARD_WORK_H
#define DEVICE_HAZARD_WORK_H

#include "base/site.h"

#include <stdint.h>

typedef enum {
    WORK_KERNEL,
    WORK_UPLOAD,
    WORK_DOWNLOAD,
    WORK_COPY,
    WORK_MEMSET,
    WORK_HOST_FUNCTION,
    WORK_ALLOCATION,
    WORK_FREE,
    /* The host does the rest itself. */
    WORK_MPI,
    WORK_HOST_FREE,
    WORK_HOST_CODE,
    WORK_EARLIER_HOST_CODE, /* some write before the site, which a comparison of the bytes found */
} work_kind;

typedef struct {
    const ferry_site *site; /* interned */
    uint64_t number;        /* from 1, in the order of the host's calls */
    work_kind kind;
    bool may_poll, talks_to_host; /* from its footprint */
} work_label;

typedef enum {
    WAIT_IMPLIED,       /* part of a call that does more, such as cudaMemcpy or cudaFree */
    WAIT_EXPLICIT,      /* a call that only waits, and that the program could leave out */
    WAIT_QUERY,         /* sim says "ready", where a GPU need not */
    WAIT_PAGEABLE_COPY, /* a copy of pageable memory, which CUDA may end later than its call */
    WAIT_HOST_FUNCTION, /* the function may tell the host that the work before it is done */
    WAIT_NONE,          /* sim waits, and a GPU's host need not; or the profiler does */
} wait_kind;

/** Whether a GPU's host is sure to wait there. No other wait can take the place of an explicit one. */
static inline bool wait_is_certain(wait_kind kind)
{
    return kind <= WAIT_EXPLICIT;
}

#endif
