/* The stages of the finder, in the order in which loops.c runs them. */
#ifndef PROFILE_LOOPS_PARTS_H
#define PROFILE_LOOPS_PARTS_H

#include "profile/loops/loops.h"

/** A solver's test downloads a number, or partial sums. */
enum { MAX_RESIDUAL_BYTES = 16 << 10 };

/** A place's calls on one thread. */
typedef struct {
    call_place *place;
    uint32_t thread;
    bool is_main_thread;
    uint64_t first, last;
} series;

typedef LIST(series) series_list;

/** In places.c: read the history. The series come sorted by thread, and then by their first calls. */
ferry_status places_read(run_loops *run, series_list *by_thread, const journal *history, uint32_t process);

/* In cycles.c. Each adds its loops to the run's, with their places and calls. */
ferry_status cycles_find_outermost(run_loops *run, const series_list *by_thread);
ferry_status cycles_find_inner(run_loops *run, found_loop *outer);

/** In helpers.c: move into each outermost loop what other threads do for it, and its polls and late calls. A
 * loop whose places all move is left empty. */
ferry_status helpers_attach(run_loops *run, const series_list *by_thread);

typedef enum {
    LAYOUT_UNKNOWN,
    LAYOUT_NESTED, /* the inner place is in a loop of its own, and nothing makes the outer one conditional */
    LAYOUT_CONDITIONAL, /* both are in one loop, in which the outer one is under a condition */
} source_layout;

/** In layout.c. */
source_layout layout_of(source_files *sources, const call_place *outer, const call_place *inner);

/** In marker.c: choose what a step is, and number the loop's calls by their steps. */
ferry_status marker_choose(found_loop *found, const run_loops *run);

/** In rates.c: give each of the loop's places its rate, and decide whether convergence ends the loop. */
ferry_status rates_measure(found_loop *found, const run_loops *run);

call_rate mean_rate(const call_place *at, uint64_t steps);

static inline bool is_ordered(const call_place *at)
{
    return at->entry.kind != KIND_POLL && !at->is_late;
}

/** Whether both are the same call in the same code, which two threads, or two lines, have entered. */
bool places_share_code(const call_place *a, const call_place *b);

static inline bool marks_step(const found_loop *found, const call_place *at)
{
    return at == found->marker || (at->entry.kind == KIND_STEP && found->marker->entry.kind == KIND_STEP);
}

/** Make the loop the place's innermost. */
ferry_status loop_add_place(found_loop *found, call_place *at);

#endif
