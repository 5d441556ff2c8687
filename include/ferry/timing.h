/* Timed regions: how long a stretch of work takes, device included, whatever the tags are. */
#ifndef FERRY_TIMING_H
#define FERRY_TIMING_H

#include <ferry/context.h>

typedef struct {
    const char *name;
    double elapsed; /**< seconds */
    bool synced;    /**< whether the device was waited for */
    uint64_t reserved[8];
} ferry_timing;

enum { FERRY_NO_SYNC = 1 };

/** Begin a timed region. On a device, wait for all its streams now and at the end, and set `synced`. On the
 * host backend, with FERRY_NO_SYNC or with a NULL context, it is a wall clock. The waits are not in the
 * ledger. It is also a region with the tag "timed" and an NVTX range, and nests like any other. */
#define ferry_timed_region_begin(...) ferry_timed_region_begin_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_timed_region_begin_at(ferry_site site, ferry_timing *timing, ferry_context *ctx,
                                                   const char *name, unsigned flags);
FERRY_API ferry_status ferry_timed_region_end(ferry_timing *timing);

/** A declaration that times the rest of its block. `timing` is a ferry_timing, or a pointer to one, that
 *  outlives the block. If the timing fails, its `elapsed` is NaN. Inside a capture, it makes
 * ferry_capture_end fail. */
#define FERRY_TIMED_REGION(timing, ctx, name)                \
    FERRY_SCOPED_(ferry_timed_leave_, ferry_timing *const) = \
        ferry_timed_enter_(FERRY_SITE, FERRY_TIMING_(timing), ctx, name)

#ifdef __cplusplus
extern "C++" {
static inline ferry_timing *ferry_timing_address_(ferry_timing &timing)
{
    return &timing;
}
static inline ferry_timing *ferry_timing_address_(ferry_timing *timing)
{
    return timing;
}
}
#define FERRY_TIMING_(timing) ferry_timing_address_(timing)
#else
#define FERRY_TIMING_(timing)                   \
    _Generic((timing), ferry_timing *           \
             : (timing), ferry_timing           \
             : &_Generic((timing), ferry_timing \
                         : (timing), default    \
                         : *(ferry_timing *)0))
#endif

enum { FERRY_STATUS_IS_DROPPED_ = 1 << 16 };

static inline ferry_timing *ferry_timed_enter_(ferry_site site, ferry_timing *timing, ferry_context *ctx,
                                               const char *name)
{
    ferry_status status = ferry_timed_region_begin_at(site, timing, ctx, name, FERRY_STATUS_IS_DROPPED_);
    return status == FERRY_OK ? timing : NULL;
}

static inline void ferry_timed_leave_(ferry_timing *const *timing)
{
    if (*timing)
        (void)ferry_timed_region_end(*timing);
}

#endif
