/* Declarations shared by the files of this folder, the only ones that use CUPTI's types. */
#ifndef OBSERVE_CUPTI_LIBRARY_H
#define OBSERVE_CUPTI_LIBRARY_H

#include "observe/observer.h"

#include <cupti.h>

// clang-format off
#define CUPTI_FUNCTIONS(X) \
    X(Subscribe) X(EnableCallback) X(GetCallbackName) X(GetResultString) X(GetTimestamp) X(ActivityEnable) \
    X(ActivityRegisterCallbacks) X(ActivityGetNextRecord) X(ActivityGetNumDroppedRecords) X(ActivityFlushAll)
// clang-format on

#define CUPTI_MEMBER(name) __typeof__(cupti##name) *name;
typedef struct {
    CUPTI_FUNCTIONS(CUPTI_MEMBER)
} cupti_functions;

extern cupti_functions cupti;

/** Fill in `cupti`. */
ferry_status cupti_load(void);

/** The status for a result, with its meaning for a user as the error. */
ferry_status cupti_check(CUptiResult result);

/* callbacks.c: the driver's calls. The runtime's copies and waits all reach it, so each is seen once. */
void CUPTIAPI calls_watch(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
ferry_status calls_enable(CUpti_SubscriberHandle subscriber);

/* transfers.c */

/** Whether the program has put a copy into a CUDA graph of its own. Changed atomically. */
extern bool graphs_may_copy;

/** Where the parameters of a copy or a wait are. */
typedef struct transfer_layout transfer_layout;

/** The layout of a driver function, named without "_ptsz" or "_ptds"; NULL if it neither copies nor waits. */
const transfer_layout *layout_named(const char *name);
bool layout_waits(const transfer_layout *layout);

/** Record the transfers of a call that has succeeded. */
void layout_record(const transfer_layout *layout, const foreign_call *call, const void *parameters,
                   bool per_thread);

/* records.c */
ferry_status records_enable(void);

#endif
