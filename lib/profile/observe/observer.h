/* What a source of foreign events calls. The observer gives each event its place in the ledger, the regions
 * and the trace, and keeps a call from being counted twice. It knows no source's types. */
#ifndef PROFILE_OBSERVE_OBSERVER_H
#define PROFILE_OBSERVE_OBSERVER_H

#include "base/backends.h"
#include "profile/report/activity.h"
#include "profile/transfer/call_origin.h"
#include "profile/transfer/transfer.h"

/** The enabled features. None can be disabled again. */
typedef struct {
    bool foreign;        /* copies and waits go into the ledger */
    unsigned activities; /* a bit for each activity_kind */
} observer_features;

observer_features observer_enabled(void) PRIVATE_EXPORT(observer_enabled);
void observer_enable(observer_features more);

/** Apply --profile range: record nothing until observer_set_range(true). Without it, that call does nothing.
 */
void observer_use_range(void);
void observer_set_range(bool inside);

/** Whether that time, by clock_ns, was inside a profiled range. */
bool observer_was_recording(uint64_t ns);

/** One call of the program's that copies or waits. It is a region while it runs. */
typedef struct {
    const call_stack *callers;
    uint64_t entered_ticks; /* from then until its scope begins, the time is Ferry's own */
    transfer_scope scope;
} foreign_call;

/** Whether a call that this thread makes now belongs in the ledger. It does not if Ferry is the caller, nor
 * inside another foreign call: where one interface is built on another, the outermost call is the one that
 * counts. */
bool foreign_call_counts(void);

/** Around a call that counts, on its thread. The callers are found first, while the device is most likely
 * still busy. `instruction` is where the runtime says that the program called it, or NULL. A source does what
 * else it must between the first two of these. */
foreign_call foreign_call_enter(const void *instruction);
void foreign_call_begin(foreign_call *call, bool waits);
void foreign_call_end(foreign_call *call);

typedef struct {
    const call_stack *callers; /* if they are not the call's, as for a copy in a graph */
    ferry_kinds kind;
    uint64_t bytes; /* 0 for FERRY_WAIT, and otherwise not */
    bool pageable, is_async, is_in_graph;
    const examined_copy *contents; /* for --find-waste, or NULL */
} foreign_transfer;

/** Record a copy or a wait of a call that has ended. */
void foreign_call_record(const foreign_call *call, const foreign_transfer *transfer);

#define ANY_GRAPH ((const void *)1)

/** This thread has made a call that queues work, whose activities will carry this correlation id. `kernel` is
 * the same for each launch of one kernel, ANY_GRAPH for a graph, and NULL for other work. `has_read_back`:
 * Ferry has made a download inside the call, which is no activity of the program's. */
void observer_note_launch(uint32_t correlation, const void *kernel, bool has_read_back);

/** Until the next call, this thread's kernels get this name, which lasts until exit, in place of their own.
 * With NULL they keep theirs. Returns the name that applied before. */
const char *observer_label_kernels(const char *name);

/** An activity has ended, in any order and on any thread. Its name may be mangled, and is copied. */
void observer_add_activity(activity happened);

/** The backend of the device whose activities have been charged to regions, or NULL if there were none. */
const backend *observer_timed_backend(void);

#endif
