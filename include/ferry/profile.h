/* The profile: every thread's regions and the process's ledger. A program needs these calls only to control
 * the recording, or to read the profile at a moment that it chooses; the settings do both for a whole run. */
#ifndef FERRY_PROFILE_H
#define FERRY_PROFILE_H

#include <ferry/status.h>

#include <stdio.h>

/** Give every kernel and copy its time on the device from now on, as --device-time does. It adds no wait, but
 * reading the profile then waits for the work queued so far. */
FERRY_API ferry_status ferry_enable_device_time(bool enabled);

/** Count the CUDA copies and waits that bypass Ferry from now on, as --foreign does. FERRY_ERR_UNAVAILABLE
 * says why CUPTI cannot be used; the report says so too. */
FERRY_API ferry_status ferry_watch_foreign(void);

/** With --profile range, only what begins between these two is in the profile; counters, guards and budgets
 *  see everything. Both also drive the capture range of Nsight, as cudaProfilerStart and Stop do. */
FERRY_API void ferry_profile_start(void);
FERRY_API void ferry_profile_stop(void);

/** Forget the profile so far, after a warm-up, say. Open regions count from now. A trace goes on. */
FERRY_API ferry_status ferry_profile_reset(void);

typedef enum {
    FERRY_OUTPUT_SUMMARY = 0, /**< the tree of regions, kernels, transfers and findings; long lists are cut */
    FERRY_OUTPUT_BRIEF = 1,   /**< a row for each activity, the ten longest regions, and transfer totals */
    FERRY_OUTPUT_DETAILED = 2, /**< everything: activities with their details, the tree, the flat view */
    FERRY_OUTPUT_NONE = 3,
} ferry_output;

/** Print the profile. Other threads may go on; regions still open count up to now, as unfinished. */
FERRY_API ferry_status ferry_profile_print(FILE *to, ferry_output output);

/** Save the profile as JSON, whole or not at all. In `path`, %p is the process id, %r the MPI rank and
 *  %% a percent sign. With several ranks and neither, the rank goes before the extension.
 *  FERRY_ERR_IO if a file there is read-only, or is neither empty nor a profile. */
FERRY_API ferry_status ferry_profile_save(const char *path);

/** The regions at one moment. For transfers, use a counter. */
typedef struct ferry_profile ferry_profile;

/** Take a snapshot of all threads' regions so far, for ferry_profile_free to free. */
FERRY_API ferry_status ferry_profile_take(ferry_profile **out);

/** NULL is allowed. */
FERRY_API void ferry_profile_free(ferry_profile *profile);

/** A region in one place of the call tree, threads added up. Its strings last until exit. */
typedef struct {
    size_t size; /**< set to sizeof(ferry_region_row) before the call */
    const char *name, *tag;
    int depth; /**< 0 for an outermost region */
    uint64_t calls;
    double total, self; /**< the host's seconds */
    double device;      /**< seconds of the work queued inside it; NaN if device times were never on */
} ferry_region_row;

/** Rows are numbered from 0. Each is followed by its children, the longest first. */
FERRY_API size_t ferry_profile_rows(const ferry_profile *profile);
FERRY_API ferry_status ferry_profile_row(ferry_region_row *out, const ferry_profile *profile, size_t index);

#endif
