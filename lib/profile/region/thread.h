/* The profiler's state for each thread: its stack of open regions and its call tree. */
#ifndef PROFILE_REGION_THREAD_H
#define PROFILE_REGION_THREAD_H

#include "profile/region/call_tree.h"

/** While a thread captures a graph, its begins and ends go here instead of to the profile. */
typedef struct region_recorder {
    void (*record)(struct region_recorder *self, ferry_region region, bool begins);
} region_recorder;

typedef struct profile_thread {
    call_tree tree;
    region_recorder *recorder;
    bool is_in_callback;
    size_t too_deep; /* open regions that did not fit the stack; one STACK_MARK stands for them all */
    struct profile_thread *next;
    const region_path *paths[MAX_NESTING]; /* region_open_path's cache, by depth */
    uint64_t stack[MAX_NESTING + 3];       /* a STACK_MARK, entries (mode << 32 | handle), then zeros */
} profile_thread;

/** An entry that matches no handle. */
#define STACK_MARK UINT64_MAX

extern _Thread_local profile_thread *this_thread PRIVATE_EXPORT(this_thread)
    __attribute__((tls_model("initial-exec")));

/** Set this thread up. NULL when out of memory. */
profile_thread *thread_start(void) PRIVATE_EXPORT(thread_start);

/** Add up all threads, living and ended. The caller frees the items. */
ferry_status threads_add_up(totals_by_path *totals);

/** Add the figures of another process's thread, as path_totals_add takes them. */
ferry_status threads_adopt(const region_path *path, node_totals all, node_totals past, bool is_open);

/** Forget the regions so far, and all that was charged to them. */
ferry_status threads_reset(void);

void threads_trace_open(void);

/** In the child of a fork, under region_lock: forget the parent's figures and its other threads. */
void threads_after_fork(void);

#endif
