/* The trace: the events, written as they come, in the JSON that Perfetto and Chrome read. */
#ifndef PROFILE_REPORT_TRACE_H
#define PROFILE_REPORT_TRACE_H

#include "profile/region/trace_buffer.h"

/** Start the thread that writes it. The file is created with the first event, and takes up to `max_bytes`.
 *  If another process of the same `run` has the name, this one adds its id. */
ferry_status trace_start(const char *path, uint64_t max_bytes, const char *run);

/** Write what is left, and stop. Fails if any of it could not be written. */
ferry_status trace_finish(void);

#endif
