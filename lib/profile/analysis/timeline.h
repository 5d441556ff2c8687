/* When a GPU ran kernels, and which transfers it stood idle for in between. All times are in ticks. */
#ifndef PROFILE_ANALYSIS_TIMELINE_H
#define PROFILE_ANALYSIS_TIMELINE_H

#include "profile/analysis/lines.h"

typedef enum { TIMED_BY_CUPTI = 1, TIMED_BY_FERRY = 2 } timeline_timer;

/** Call before a GPU's work is timed. Until then nothing is kept. */
void timeline_start(timeline_timer by) PRIVATE_EXPORT(timeline_start);
bool timeline_is_on(void) PRIVATE_EXPORT(timeline_is_on);

typedef struct {
    uint64_t start, end;
    uint64_t launched; /* when the host queued it; 0 if that is unknown */
} kernel_span;

/** A transfer's call on the host, or its copy on the device. */
typedef struct {
    uint64_t start, end;
    uint32_t own_before, own_after; /* what Ferry itself spent around a call, which is nobody's loss */
    row_number row;
    bool is_on_device;
} transfer_span;

/** What tells a copy on the device from others. `work` is the number that the timer gave the call that queued
 * it. */
typedef struct {
    uint64_t work, bytes;
} copy_id;

/** This thread is queueing the work of that number, to which its next transfers belong. */
void timeline_note_work(uint64_t work) PRIVATE_EXPORT(timeline_note_work);

/** These take ledger_lock. A call comes as it returns; the others may come late and in any order. */
void timeline_add_call(transfer_span call, uint64_t bytes);
void timeline_add_kernel(kernel_span kernel) PRIVATE_EXPORT(timeline_add_kernel);
void timeline_add_copy(copy_id copy, uint64_t start, uint64_t end) PRIVATE_EXPORT(timeline_add_copy);

/** Whether any kernel or copy was timed. */
bool timeline_has_times(void);

/** Set each line's idle_ns and copy_ns. This and the next are called under ledger_lock. */
void timeline_add_times(line_groups *lines);
void timeline_reset(void);

#endif
