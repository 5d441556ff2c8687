/* The sim backend: a device without a GPU. It runs the host's kernels, but on memory that host code cannot
 * touch, and only when something waits, so that a missing copy or wait shows. */
#ifndef DEVICE_BACKEND_SIM_SIM_H
#define DEVICE_BACKEND_SIM_SIM_H

#include "device/backend/sim/scheduler.h"

enum { MAX_STAGED_BYTES = 1 << 16 }; /* as in CUDA, a pageable upload up to this size does not wait */

/** Run the queued work, although the program has not waited for it, and so may still race with it. Work that
 * waits for the host is left. */
ferry_status sim_run_queue(void);

/** The same, and none is left. */
ferry_status sim_finish_queue(void);

/** Like sim_run_queue as far as the stream's work goes, with half a second's patience for a host function
 * before it. Says whether all of the stream's work has run. */
ferry_status sim_run_stream(bool *has_run, backend_stream *stream);

/** The same with no patience. If all has run, it may count as a wait. */
ferry_status sim_query_stream(bool *has_run, backend_stream *stream, bool counts_as_wait);

/** Queue an allocation or a free, which only takes part in the checks for hazards. */
ferry_status sim_queue_lifetime(backend_stream *stream, const command_facts *facts);

/** Under sim_lock. */
stream_order *sim_order_of(backend_stream *stream);

ferry_status sim_call_host(backend_stream *stream, host_function function);

/** Make `event`, which is a stream with no work of its own, stand for the work that `stream` has now. With
 * `takes_time`, that work runs, and sets event->reached_ns. */
ferry_status sim_record_event(backend_stream *event, backend_stream *stream, bool takes_time);

/** The stream is about to close. As in CUDA, that is to wait for nothing. */
void sim_detach_stream(backend_stream *stream);

#endif
