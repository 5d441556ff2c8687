/* The one finder of loops, which budgets and reports share. From a run's history it finds the time loops, the
 * loops inside them, and how often each call path runs in each. docs/internals/loops.md explains how. */
#ifndef PROFILE_LOOPS_LOOPS_H
#define PROFILE_LOOPS_LOOPS_H

#include "profile/ledger/history.h"
#include "profile/loops/source_files.h"

/** The region that marks the step, unless --step names another. */
#define DEFAULT_STEP "step"

enum {
    MAX_LOOP_DEPTH = 6,
    /** So many repeats make a loop even if nothing else speaks for it. */
    LOOP_STEPS = 8,
    /** What happens only in so many first steps is set-up, unless --warmup says otherwise. */
    DEFAULT_WARMUP_STEPS = 8,
};

/** `count` calls of `bytes` in all, in every `period` steps of a loop. */
typedef struct {
    uint64_t count, bytes;
    uint64_t period;               /* 0 for what does not repeat with the loop */
    bool count_varies, bytes_vary; /* the figure is only a mean */
} call_rate;

typedef struct found_loop found_loop;

/** The calls of one kind from one call path, on all threads. */
typedef struct {
    ledger_entry entry; /* with `callers`, and the totals of the run */
    uint64_t kernel;    /* comparable only within a process */
    uint32_t process;   /* one that has it */
    uint32_t variant, index;
    bool is_late;
    bool frees;     /* a wait inside a free */
    bool is_shared; /* threads that do not run its loop make these calls too, so their order is chance */
    uint64_t first, last; /* in the history's time */
    /* The loops around it, from the outermost, and its rate in each. */
    int depth;
    found_loop *loops[MAX_LOOP_DEPTH];
    call_rate rates[MAX_LOOP_DEPTH];
    /* What it did beyond rates[0], in the first or the last steps. */
    uint64_t extra_count, extra_bytes;
} call_place;

typedef LIST(call_place *) place_list;

/** A call whose order is known. */
typedef struct {
    uint32_t place; /* its index */
    uint32_t pass;  /* changes with the thread, after calls that were left out, and where a loop is entered */
    uint32_t bytes;
    uint32_t step; /* in a loop's own list: how many of its steps had begun in this pass */
} ordered_call;

typedef LIST(ordered_call) call_list;

struct found_loop {
    found_loop *parent;
    int depth;
    place_list places;
    call_list calls; /* kept only for an outermost loop */
    const call_place
        *marker;      /* runs once in each step. Where a region marks them, all places of KIND_STEP do */
    const char *name; /* of the region or function that marks the step, or NULL */
    uint64_t steps;
    uint64_t rarest, busiest; /* the least and the most that anything in it repeats */
    uint64_t first, last;
    uint64_t launches;
    bool is_time_loop;  /* an outermost loop, and no part of the set-up */
    bool may_be_set_up; /* it is short, comes before the main loop, and downloads nothing */
    bool converges;     /* an inner loop whose length depends on the data */
};

typedef struct {
    uint64_t first; /* of the outermost loop */
    uint64_t steps; /* the count of one of its places */
} known_length;

typedef struct {
    const char *step; /* the name that --step or the budget gives, or NULL */
    uint64_t warmup_steps;
    /* Loops whose number of steps is known, by a budget, from an earlier pass over the same history. */
    const known_length *lengths;
    size_t length_count;
} loop_options;

/** All zero is empty. */
typedef struct {
    HASH_MAP(call_place) places;
    call_list calls;          /* those of one thread are side by side */
    LIST(found_loop *) loops; /* each comes before those inside it */
    const found_loop *main;   /* the time loop with most work, or NULL */
    loop_options options;
    source_files *sources;
} run_loops;

/** The options that the settings give, with `step` where --step is unset. */
loop_options loop_options_of_settings(const char *step);

/** Find the loops of one process of the sources' history, or with 0 of all of them together. */
ferry_status loops_find(run_loops *out, source_files *sources, uint32_t process, loop_options options);
void run_loops_free(run_loops *run);

/** The marker's line in the function that has the loop. */
const ferry_site *loop_site(const found_loop *found);

/** Whether `whole` has each frequent launch of `part` and its region, or else, if it launches nothing, each
 * of its calls. */
bool loop_is_part_of(const found_loop *part, const found_loop *whole);

/** Whether anything in the loop repeats exactly so often. */
bool loop_has_count(const found_loop *found, uint64_t count);

static inline const found_loop *outermost_loop(const found_loop *inner)
{
    while (inner->parent)
        inner = inner->parent;
    return inner;
}

#endif
