/* The collector: it takes what lib/cupti and NVTX tell it of calls that are not Ferry's, and gives each its
 * place in the ledger, the regions and the trace. It knows none of CUPTI's types. */
#ifndef OBSERVE_OBSERVER_H
#define OBSERVE_OBSERVER_H

#include "ledger/entry.h"
#include "report/activity.h"

/** What was asked for. They only grow. */
typedef struct {
    bool foreign;
    unsigned activities; /* a bit for each activity_kind */
} observer_features;

observer_features observer_enabled(void);
void observer_enable(observer_features more);

/** Open or close the range of --profile range, if that is in force. */
void observer_set_range(bool inside);
void observer_use_range(void);

/** A copy, or with no bytes and the kind FERRY_WAIT a wait. */
typedef struct {
    ferry_kinds kind;
    uint64_t bytes;
    bool pageable, is_async;
    bool is_free; /* a wait that a library may make while it holds locks of its own */
} foreign_transfer;

/** A foreign call in progress. */
typedef struct {
    ferry_region region;
    uint64_t start;
} foreign_call;

/** Whether this thread's present CUDA call belongs in the ledger. */
bool foreign_call_counts(void);

/** Around such a call: it is a region, and each of its transfers an entry at the caller's line. */
foreign_call foreign_call_begin(bool waits);
void foreign_call_record(const foreign_call *call, const foreign_transfer *transfer);
void foreign_call_end(const foreign_call *call);

/** This thread has made a call that queues work, whose activities will carry this number. */
void observer_note_launch(uint32_t correlation);

/** An activity has ended, in any order and on any thread. Its name may be mangled, and is copied. */
void observer_add_activity(activity happened);

/** Whether kernels' times have come this way. */
bool observer_saw_device(void);

#endif
