/* The order of work by CUDA's rules, whatever order sim runs it in.
 *
 * A timeline is a chain of work, each piece after the one before: a stream, a branch of a graph, or a request
 * of MPI. A vector clock says how far along each timeline some work comes after, by streams and events alone.
 *
 * The host's waits are kept apart from the clocks. All of the host's calls are in one order, so a path from
 * earlier work to later work needs at most one wait: one that covers the earlier work, and ends before the
 * later is queued. Each timeline therefore lists the waits that covered it. That tells both whether two
 * pieces of work are ordered, and which waits order them. */
#ifndef DEVICE_HAZARD_TIMELINE_H
#define DEVICE_HAZARD_TIMELINE_H

#include "device/hazard/waits.h"

typedef struct {
    wait_line *line;
    uint64_t covers; /* the timeline's work up to this number */
    uint64_t ended;  /* the number of the latest work of any timeline at that time */
} wait_record;

/** The first certain wait that covers any of these numbers must stay. */
typedef struct {
    uint64_t first, last;
    wait_purpose purpose;
} wait_claim;

typedef struct {
    uint64_t latest,
        latest_work;          /* its last number, which may be a timed event's; and that of its last work */
    uint64_t awaited, waited; /* how far a wait of any kind has begun, and has ended */
    uint64_t done;            /* how far an implied one has ended, which orders all later work for good */
    uint64_t unordered_until; /* its work up to here may overlap later work of another timeline */
    work_label unchecked;     /* its latest work without a whole footprint */
    work_label host_function; /* and its latest host function */
    LIST(wait_record) waits;
    LIST(wait_claim) claims;
} timeline;

typedef struct {
    timeline *on;
    uint64_t number;
} timeline_point;

/** Sorted by the timelines' addresses. It leaves out what is done. */
typedef LIST(timeline_point) vector_clock;

bool vector_clock_covers(const vector_clock *clock, timeline_point at);
void vector_clock_advance(vector_clock *clock, timeline_point to);
void vector_clock_merge(vector_clock *into, const vector_clock *from);

typedef LIST(timeline *) timeline_list;

/** None is ever freed. */
extern timeline_list all_timelines;

/** One with no work that later work could race with. NULL when out of memory. */
timeline *timeline_open(void);
void timeline_close(timeline *which);

/** Work is checked when it has run, against the waits before it was queued. So the records that the oldest
 * work which has yet to be checked may need are kept: `oldest_pending` is its number. */
void timeline_add_wait(timeline *to, wait_record added, uint64_t oldest_pending);

/** The waits that ordered some work before the work `later`. */
typedef struct {
    bool is_implied;            /* one that the program cannot leave out did */
    wait_line_list lines;       /* the explicit ones */
    const wait_line *uncertain; /* the best of the others, or NULL */
} ordering_waits;

/** The result lasts until the next call. */
const ordering_waits *timeline_find_waits(timeline_point earlier, uint64_t later);

/** The host may use the work's results from its first wait on. Keep one of the waits so far that cover it, or
 * else the next. */
void timeline_keep_wait_for(timeline_point work, uint64_t now, const wait_purpose *purpose);

/** The certain wait that covered most of it before the work `later`, or NULL. */
const wait_record *timeline_furthest_wait(const timeline *of, uint64_t later);

/** Set when memory runs out, after which the order is not known. */
extern bool has_lost_order;

#endif
