/* The checks of a launch, from its call to its reports. */
#include "checks/pinned.h"
#include "checks/turns.h"
#include "checks/unwritten.h"
#include "profile/ledger/hazard_coverage.h"

static void lock_before_fork(void)
{
    pthread_mutex_lock(&checks_lock.native);
}

static void unlock_after_fork(void)
{
    pthread_mutex_unlock(&checks_lock.native);
}

/* The child may launch kernels too. */
static void watch_for_forks(void)
{
    (void)pthread_atfork(lock_before_fork, unlock_after_fork, unlock_after_fork);
}

bool checks_begin_call(kernel_launch *launch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    launch->has_report = simulator_has_report();
    launch->allocation_time = allocations_now();
    launch->history = sampling_find_history(launch);
    return pinned_begin_call(launch);
}

void checks_end_call(const kernel_launch *launch)
{
    pinned_end_call(launch);
}

static checker *start_checker(kernel_launch *launch)
{
    if (!launch->history || !allocations_remember(launch->allocation_time))
        return NULL;
    bool is_urgent = simulator_footprint_demand() == FOOTPRINT_NEEDED || pinned_is_expected(launch->history);
    int64_t allowance = sampling_allow(launch, is_urgent);
    checker *started = allowance > 0 ? calloc(1, sizeof *started) : NULL;
    if (!started)
        return NULL;
    started->launch = launch;
    started->is_urgent = is_urgent;
    started->allowance = started->first_allowance = allowance;
    pthread_mutex_init(&started->turn_lock, NULL);
    return started;
}

void checks_begin_run(kernel_launch *launch)
{
    launch->checker = start_checker(launch);
    launch->threads =
        launch->checker || !launch->plain_threads ? launch->instrumented_threads : launch->plain_threads;
    if (!launch->checker)
        allocations_assume_written(launch->allocation_time);
}

static void checker_free(checker *gone)
{
    for (void **each = gone->freed.items; each < LIST_END(&gone->freed); each++)
        free(*each);
    shadow_free(gone);
    hash_map_free(&gone->sites);
    hash_map_free(&gone->conflicts);
    list_free(&gone->blocks);
    list_free(&gone->turns);
    list_free(&gone->pending);
    list_free(&gone->probing);
    list_free(&gone->freed);
    pthread_mutex_destroy(&gone->turn_lock);
    free(gone);
}

static void conclude(checker *in)
{
    races_report(in);
    unwritten_report(in);
    footprint touched = {.is_complete = !in->is_cut_short, .talks_to_host = in->talks_to_host};
    shadow_add_footprint(&touched, in);
    simulator_set_footprint(touched);
    if (in->is_cut_short)
        allocations_assume_written(allocations_now());
    sampling_charge(in->launch, in->is_urgent, in->first_allowance - in->allowance, in->blocks.count);
}

void checks_end_run(kernel_launch *launch)
{
    checker *in = launch->checker;
    if (in && launch->serial && in->sites.count == 0) /* the routine has not named its operands */
        in->is_cut_short = true;
    hazard_coverage_count_launch(in && !in->is_cut_short, launch->history != NULL);
    if (launch->history)
        pinned_end_run(launch, in);
    if (!in)
        return;
    conclude(in);
    checker_free(in);
}
