/* Finding missing and needless waits on sim.
 *
 * Each piece of work is told here twice. At its call it gets its place in the order that CUDA and MPI promise
 * (timeline.h). When it has run, its footprint is compared with those of other work (history.h). A conflict
 * that nothing orders is a race. One that only waits order shows that one of those is needed (waits.h).
 *
 * Without hazard_start, these functions do nothing, and give NULL or false. */
#ifndef DEVICE_HAZARD_HAZARD_H
#define DEVICE_HAZARD_HAZARD_H

#include "base/lock.h"
#include "device/hazard/footprint.h"
#include "device/hazard/stream_order.h"

/** Guards everything in this folder. The handler of a fault takes it, so none of the program's memory is
 * touched under it. */
extern mutex hazard_lock;

extern bool checks_hazards;

/** Called at start-up. Device memory for which `is_allocated` is false is a variable, of which each device
 * has a copy at the same address. */
void hazard_start(bool (*is_allocated)(const void *address));

/** What the gates know of this thread's present command, beyond what they tell a backend. */
typedef struct {
    const ferry_site *site;   /* NULL for the profiler's work, which takes no part */
    const ferry_site *caller; /* of an explicit wait's function, if that may be a wrapper; or NULL */
    work_kind kind;
    const footprint *touches; /* NULL if that is not known yet */
    wait_kind wait;           /* if it blocks */
    bool is_async_pageable;   /* a copy of pageable memory that was asked for as asynchronous */
} command_facts;

/** Never NULL. A pointer, since a library that may be loaded by dlopen has little thread-local memory. */
extern _Thread_local const command_facts *present_command;

static inline const command_facts *command_facts_enter(const command_facts *facts)
{
    const command_facts *before = present_command;
    present_command = facts;
    return before;
}

static inline void command_facts_leave(const command_facts *const *before)
{
    present_command = *before;
}

/** Set them until the end of the block. */
#define WITH_COMMAND_FACTS(...) \
    FERRY_SCOPED_(command_facts_leave, const command_facts *const) = command_facts_enter(__VA_ARGS__)

/* Work on a stream. */

typedef struct tracked_work tracked_work;

tracked_work *hazard_queue(stream_order *stream, const command_facts *facts);

/** The work that this thread is running, or NULL. */
extern _Thread_local tracked_work *running_work __attribute__((tls_model("initial-exec")));

/** Whether it may overlap other work, or work from its line once did so unchecked. */
bool hazard_is_unordered(const tracked_work *work);

void hazard_set_footprint(tracked_work *work, const footprint *touched);
void hazard_note_output(tracked_work *work);
timeline_point hazard_point(const tracked_work *work);

/** The work has run: check it, and free it. NULL is allowed. */
void hazard_finish(tracked_work *work);

/** The memory is free, once the work before has run. */
void hazard_forget(const void *start, size_t bytes);

void hazard_follow(stream_order *stream, stream_order *other);
void hazard_record_event(stream_order *event, stream_order *stream, bool takes_time);
void hazard_clear_stream(stream_order *stream);

/** Around one launch of a graph, by this thread. */
void hazard_begin_graph(stream_order *stream);
void hazard_begin_node(const size_t *after, size_t count);
void hazard_end_graph(void);

/* The host's waits. */

/** A wait that has begun. */
typedef struct {
    wait_line *line; /* NULL if it does not count */
    vector_clock covers;
} host_wait;

/** By the present command, for the work that the stream has now, or with NULL the device. */
host_wait hazard_begin_wait(stream_order *stream, int device, wait_kind kind);
void hazard_end_wait(host_wait *wait);
bool hazard_is_awaited(timeline_point work);

/** The program reads a clock, or that of this event if it is not NULL. The waits before that must stay. */
void hazard_note_timer(const stream_order *event);

/** It does something else that depends on the waits so far, or with `also_later` on any wait. */
void hazard_keep_waits(bool also_later);

/* Work that the host does itself. */

/** A call of MPI or a free, which lasts until hazard_end_request. NULL is allowed there. */
timeline *hazard_begin_request(work_kind kind, const ferry_site *site, const footprint *touched,
                               bool only_with_mpi);
void hazard_end_request(timeline *request);

/** An access by host code, which may be that of a host function. */
void hazard_note_host_access(work_kind kind, const ferry_site *site, const void *start, size_t bytes,
                             bool writes);

/** The host may use these bytes from now on, unseen. True if it has not waited for all work that uses them.
 */
bool hazard_allow_host(const void *start, size_t bytes);

/** Add the verdicts on the waits so far. False when out of memory. */
bool hazard_judge_waits(wait_verdicts *out);

/** Whether memory has run out, so that races may have been missed. */
bool hazard_has_lost_order(void);

#endif
