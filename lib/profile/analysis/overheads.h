/* Measuring what a timer, CUPTI or Ferry's own, adds to launches, copies and waits on this machine. */
#ifndef PROFILE_ANALYSIS_OVERHEADS_H
#define PROFILE_ANALYSIS_OVERHEADS_H

#include "profile/analysis/savings.h"

/** What a step does after it has launched its kernel. Its copies are downloads of a few bytes. */
typedef enum {
    PROBE_LAUNCH_ONLY,
    PROBE_QUEUED_COPY,
    PROBE_WAIT,
    PROBE_BLOCKING_COPY,
    PROBE_UPLOAD,      /* with no kernel: a blocking upload of pageable memory */
    PROBE_SMALL_GRAPH, /* with no kernel, these two launch a graph of empty kernels, and wait */
    PROBE_LARGE_GRAPH,
    PROBE_LOOPS
} probe_loop;

/** The kernel must take this long or more. It then outlasts a step's calls, and sets the pace. */
enum { PROBE_KERNEL_NS = 20000 };

enum { SMALL_GRAPH_KERNELS = 2, LARGE_GRAPH_KERNELS = 16 };

/** A timer's way to run the loops. */
typedef struct {
    ferry_status (*run_step)(void *data, probe_loop loop);
    ferry_status (*wait)(void *data);
    void (*set_timer)(void *data, bool is_on);
    bool is_for_any_program; /* it has the loops from PROBE_UPLOAD on */
    void *data;
} timer_probe;

/** Sets all but kernel_gap. The timer is left on. */
ferry_status overheads_measure(timing_overheads *out, const timer_probe *probe)
    PRIVATE_EXPORT(overheads_measure);

/** After a failure, tell the report what that means for its costs, with the last error. */
void overheads_note_failure(void) PRIVATE_EXPORT(overheads_note_failure);

/** It sorts them. 0 if there are none. */
double median_of(double *values, size_t count);

#endif
