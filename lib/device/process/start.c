/* The devices as a part of the process: their start-up, their locks, and what they add to a profile. */
#include "profile/process/start.h"
#include "base/openmp_team.h"
#include "device/backend/sim/allocations.h"
#include "device/backend/sim/sim.h"
#include "device/backend/sim/watch.h"
#include "device/diagnose/bandwidth.h"
#include "device/diagnose/timer_overheads.h"
#include "device/memory/shared_context.h"
#include "device/queue/device_time.h"
#include "device/queue/submit.h"
#include "device/simulator/host_access.h"
#include "host/fftw.h"
#include "host/kernels.h"
#include "profile/ledger/hazard_coverage.h"

#include <inttypes.h>
#include <omp.h>

static bool devices_are_gone; /* set at exit */

/* NULL if no device has been timed, or if it no longer answers. */
static device *timed_device(void)
{
    return __atomic_load_n(&devices_are_gone, __ATOMIC_RELAXED) ? NULL : device_time_device();
}

static void *collect_last_times(void *timed)
{
    device_time_collect();
    device_measure_copy_rate(timed);
    device_measure_timer_overheads(timed);
    return NULL;
}

/* Runs at exit, before CUDA's teardown. It needs a new thread: the exiting one's thread_local objects are
 * gone by now, and compute-sanitizer crashes on a launch without them. */
static void before_device_teardown(void)
{
    pthread_t thread;
    device *timed = timed_device();
    if (!timed)
        return;
    if (!device_time_can_collect())
        device_time_abandon();
    else if (pthread_create(&thread, NULL, collect_last_times, timed) == 0)
        pthread_join(thread, NULL);
    else
        collect_last_times(timed);
    __atomic_store_n(&devices_are_gone, true, __ATOMIC_RELAXED);
}

static void collect(void)
{
    if (timed_device())
        device_time_collect();
    host_access_flush();
}

static void describe(profile_snapshot *profile)
{
    device *timed = device_time_device();
    hazard_coverage_add_note(&profile->notes);
    if (timed_device())
        device_measure_copy_rate(timed);
    if (timed) {
        (void)snprintf(profile->device, sizeof profile->device, "%s", timed->backend->name);
        profile->copy_rate = __atomic_load_n(&timed->copy_rate, __ATOMIC_RELAXED);
    }
    profile->notes.failed |= !hazard_judge_waits(&profile->waits);
    if (device_time_untimed())
        text_add(&profile->notes,
                 "%" PRIu64
                 " launches have no device time: the run or the device ended, or too many were queued.\n",
                 device_time_untimed());
}

static void forget_parent(void)
{
    device_time_after_fork();
    host_after_fork();
    scheduler_after_fork();
}

static ferry_status start(bool reports_errors)
{
    host_access_start(reports_errors);
    return FERRY_OK;
}

static const part_lock locks[] = {
    {&shared_context_lock, false}, {&device_lock, true}, {&sim_lock, false},         {&watch_lock, true},
    {&hazard_lock, true},          {&fftw_lock, false},  {&allocations_lock, false}, {0}};

static process_part devices = {.locks = locks,
                               .start = start,
                               .after_fork = forget_parent,
                               .wait = submit_wait_for_devices,
                               .collect = collect,
                               .describe = describe};

/* A constructor with a priority runs before those without, and so before that of the arrays. */
__attribute__((constructor(101))) static void join_process(void)
{
    device_time_exit_handler = before_device_teardown;
    openmp_team_use(omp_in_parallel);
    storage_start();
    process_join(&devices);
}
