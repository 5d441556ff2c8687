/* When the host's transfers and a GPU's work ran. All times are in ticks. */
#ifndef PROFILE_ANALYSIS_TIMELINE_H
#define PROFILE_ANALYSIS_TIMELINE_H

#include "profile/analysis/savings.h"

/** Call before a GPU's work is timed. Until then nothing is kept. */
void timeline_start(void) PRIVATE_EXPORT(timeline_start);
bool timeline_is_on(void) PRIVATE_EXPORT(timeline_is_on);

/** A kernel or a copy on the device. */
typedef struct {
    uint64_t start, end;
    uint64_t launched;   /* when the host queued it; 0 if that is unknown */
    uint32_t own_before; /* what Ferry spent on the launch before then */
} device_span;

/** What tells a copy on the device from others. `work` is the number that the timer gave the call that queued
 * it. */
typedef struct {
    uint64_t work, bytes;
} copy_id;

/** This thread is queueing the work of that number, to which its next transfers belong. */
void timeline_note_work(uint64_t work) PRIVATE_EXPORT(timeline_note_work);

/** These take ledger_lock. A call comes as it returns; the others may come late and in any order. */
void timeline_add_call(timeline_span call, uint64_t copied_bytes);
void timeline_add_kernel(device_span kernel) PRIVATE_EXPORT(timeline_add_kernel);
void timeline_add_copy(copy_id id, device_span copy) PRIVATE_EXPORT(timeline_add_copy);

/** Whether any kernel or copy was timed. */
bool timeline_has_times(void);

/** Whether there were so many calls that a timer should measure what it adds to them. */
bool timeline_wants_overheads(void) PRIVATE_EXPORT(timeline_wants_overheads);

/** Each timer gives its own, once. Costs that are asked for before then include them. */
void timeline_add_overheads(const timing_overheads *measured) PRIVATE_EXPORT(timeline_add_overheads);

/** Set each line's lost_ns and timed_count. This and the next are called under ledger_lock. */
ferry_status timeline_add_savings(line_groups *lines);
void timeline_reset(void);

#endif
