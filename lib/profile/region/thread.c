/* Creating a thread's profiler state on first use, and keeping its totals after the thread exits. */
#include "profile/region/thread.h"

#include <stdlib.h>

/* Until a thread is set up, its stack is both full and empty, so the inline code calls the library. */
static uint64_t no_stack[1] = {STACK_MARK};

__thread ferry_region_stack_ ferry_open_regions_ = {
    .top = no_stack, .limit = no_stack + 1, .is_off = region_is_off};
_Thread_local profile_thread *this_thread;

static profile_thread *living;
static totals_by_path ended; /* the sum of the threads that have exited, whose trees are freed */
static pthread_key_t thread_key;

static void thread_end(void *value)
{
    profile_thread *thread = value;
    ferry_open_regions_ =
        (ferry_region_stack_){.top = no_stack, .limit = no_stack + 1, .is_off = region_is_off};
    this_thread = NULL;
    LOCKED(&region_lock);
    tree_trace_open(&thread->tree);
    if (!tree_add_up(&ended, &thread->tree))
        return; /* out of memory: it stays in the list, and still counts */
    profile_thread **link = &living;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    tree_free(&thread->tree);
    free(thread);
}

static void create_key(void)
{
    (void)pthread_key_create(&thread_key, thread_end);
}

profile_thread *thread_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    profile_thread *thread = calloc(1, sizeof *thread);
    if (!thread || pthread_setspecific(thread_key, thread) != 0) {
        free(thread);
        return NULL;
    }
    thread->stack[0] = STACK_MARK;
    thread->tree.ring = ring_open();
    ferry_open_regions_.top = thread->stack;
    ferry_open_regions_.limit = thread->stack + 1 + MAX_NESTING;
    LOCKED(&region_lock);
    thread->next = living;
    return this_thread = living = thread;
}

ferry_status threads_add_up(totals_by_path *totals)
{
    LOCKED(&region_lock);
    REQUIRE_MEMORY(LIST_RESERVE(totals, ended.count));
    for (totals->count = 0; totals->count < ended.count; totals->count++)
        totals->items[totals->count] = ended.items[totals->count];
    for (const profile_thread *thread = living; thread; thread = thread->next)
        REQUIRE_MEMORY(tree_add_up(totals, &thread->tree));
    return FERRY_OK;
}

ferry_status threads_adopt(const region_path *path, node_totals all, node_totals past, bool is_open)
{
    LOCKED(&region_lock);
    REQUIRE_MEMORY(LIST_RESERVE(&ended, live_paths.count));
    ended.count = live_paths.count;
    path_totals_add(&ended.items[path->index], all, past, is_open);
    return FERRY_OK;
}

static bool reset(void)
{
    list_free(&ended);
    paths_reset();
    profile_restart_clock();
    bool whole = true;
    for (profile_thread *thread = living; thread; thread = thread->next)
        whole &= tree_reset(&thread->tree);
    return whole;
}

ferry_status threads_reset(void)
{
    LOCKED(&region_lock);
    REQUIRE_MEMORY(reset());
    return FERRY_OK;
}

void threads_trace_open(void)
{
    LOCKED(&region_lock);
    for (const profile_thread *thread = living; thread; thread = thread->next)
        tree_trace_open(&thread->tree);
}

void threads_after_fork(void)
{
    living = this_thread; /* the fork caught the other threads in any state, so their memory is leaked */
    if (living) {
        living->next = NULL;
        living->tree.ring = NULL;
    }
    for (size_t i = 0; i < live_paths.count; i++)
        live_paths.items[i]->mirror = NULL; /* it is the parent's */
    (void)reset();
}
