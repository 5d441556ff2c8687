/* Start-up and fork: the only code that knows every layer, and ties them together. */
#include "array/pointer.h"
#include "backend/sim/sim.h"
#include "base/settings.h"
#include "base/site.h"
#include "diagnose/dump.h"
#include "host/kernels.h"
#include "ledger/budget_check.h"
#include "ledger/guard.h"
#include "ledger/ledger.h"
#include "ledger/outcome.h"
#include "ledger/waste.h"
#include "observe/sources.h"
#include "process/budget_run.h"
#include "process/exit.h"
#include "process/private_api.h"
#include "queue/device_time.h"
#include "queue/submit.h"
#include "region/stack.h"
#include "report/activity.h"
#include "user_kernel/compile.h"

#include <ferry/profile.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In the order in which they may be taken. */
static pthread_mutex_t *const locks[] = {&compile_lock, &catalogue_lock, &dump_lock,   &pointer_lock,
                                         &device_lock,  &sim_lock,       &region_lock, &ledger_lock,
                                         &events_lock,  &site_lock};

static void lock_all(void)
{
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        pthread_mutex_lock(locks[i]);
}

static void unlock_all(void)
{
    for (size_t i = COUNT_OF(locks); i-- > 0;)
        pthread_mutex_unlock(locks[i]);
}

/* glibc notes a mutex's owner just after it is taken. One that stays taken without an owner is this thread's,
 * which a signal has interrupted between the two. */
static bool lock_is_own(pthread_mutex_t *mutex)
{
    enum { PATIENCE_MS = 1000 };
    for (int waited = 0; waited < PATIENCE_MS; waited++, usleep(1000)) {
        int owner = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
        if (owner)
            return owner == syscall(SYS_gettid);
        if (pthread_mutex_trylock(mutex) == 0)
            return pthread_mutex_unlock(mutex) != 0;
    }
    return true;
}

static bool holds_report_lock(void)
{
    return lock_is_own(&dump_lock) || lock_is_own(&device_lock) || lock_is_own(&region_lock) ||
           lock_is_own(&ledger_lock) || lock_is_own(&events_lock) || lock_is_own(&site_lock);
}

/* The child starts from nothing, so that nothing is counted twice. */
static void start_child(void)
{
    threads_after_fork();
    events_after_fork();
    ledger_after_fork();
    device_time_after_fork();
    host_after_fork();
    watch_after_fork();
    exit_report_after_fork();
    unlock_all();
    activities_reset();
}

static bool switch_is_on(setting_id id)
{
    return setting_or(id, false);
}

/* Device times and a trace are of regions, so without a selection they turn every tag on. */
static void start_device_times(void)
{
    bool wanted = setting_or(SETTING_DEVICE_TIME, setting_text(SETTING_TRACE) != NULL);
    (void)ferry_enable_device_time(wanted);
    if ((wanted || setting_text(SETTING_TRACE)) && !getenv(settings[SETTING_ENABLE_TAGS].variable))
        (void)ferry_enable_tags("*");
}

static ferry_status apply_text(setting_id id, ferry_status (*apply)(const char *))
{
    REQUIRE(!setting_text(id) || apply(setting_text(id)) == FERRY_OK, "%s: %s", settings[id].variable,
            ferry_last_error());
    return FERRY_OK;
}

/* A check that was asked for and cannot run must not pass for one that found nothing. */
static void start_checks(void)
{
    if (dumps_start() == FERRY_OK && apply_text(SETTING_GUARD, guards_configure) == FERRY_OK &&
        budget_run_start() == FERRY_OK)
        return;
    print_message("%s", ferry_last_error());
    _exit(EXIT_CHECK_FAILED);
}

static bool watches(const char *name)
{
    return guards_want(name) || budget_wants(name);
}

static void watched_begin(const region_info *region)
{
    guards_enter(region);
    budget_enter(region);
}

static void watched_end(const region_info *region)
{
    budget_leave(region);
    guards_leave(region);
}

static const region_watcher watcher = {watches, watched_begin, watched_end};

__attribute__((constructor)) static void start(void)
{
    clock_start();
    profile_restart_clock();
    profile_wait_for_devices = execute_wait_for_devices;
    profile_watcher = &watcher;
    transfer_start();
    storage_start();
    /* The others are registered on first use; these make their tags known to a selection. */
    region_register_built_in("ferry.kernel.add", "ferry.kernel");
    region_register_built_in("ferry.solver.cg", "ferry.solver");
    region_register_built_in("ferry.compile", "ferry.compile");
    region_register_built_in("ferry.comm.wait", "ferry.comm");

    if (&ferry_is_the_command_)
        return;
    (void)ferry_set_region_flags((switch_is_on(SETTING_SYNC_BEGIN) ? FERRY_SYNC_BEGIN : 0) |
                                 (switch_is_on(SETTING_SYNC_END) ? FERRY_SYNC_END : 0) |
                                 (switch_is_on(SETTING_SHAPES) ? FERRY_NAME_SHAPES : 0));
    if (apply_text(SETTING_ENABLE_TAGS, ferry_enable_tags) != FERRY_OK)
        print_message("%s", ferry_last_error());
    start_device_times();
    watch_start();
    start_checks();
    guards_trap(switch_is_on(SETTING_TRAP));
    if (switch_is_on(SETTING_FIND_WASTE) && waste_start() != FERRY_OK)
        print_message("FERRY_FIND_WASTE: %s", ferry_last_error());
    exit_report_start(holds_report_lock);
    (void)pthread_atfork(lock_all, unlock_all, start_child);
}
