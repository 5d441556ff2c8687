/* Trace events as lines of the JSON that Perfetto and Chrome read. */
#ifndef PROFILE_REPORT_TRACE_FORMAT_H
#define PROFILE_REPORT_TRACE_FORMAT_H

#include "base/clock.h"
#include "base/text.h"
#include "profile/region/trace_buffer.h"

/* Keys in the arguments of a trace's first event: the format's version, and the calendar time of the trace's
 * time 0, in nanoseconds, as a string. */
#define TRACE_VERSION_KEY "ferry_trace"
#define TRACE_EPOCH_KEY "epoch_ns"

/** Add the opening bracket and the first event. `run` names the `ferry run` that the trace belongs to, or is
 * "". */
void trace_format_head(text *out, const char *run);

/** Add a comma and the lines of an event. One thread at a time, and after trace_format_head. */
void trace_format_event(text *out, const event *next);

#endif
