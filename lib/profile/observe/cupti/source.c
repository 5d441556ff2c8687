/* CUPTI as a source of foreign events: subscribing, flushing its buffers, and stopping at exit or after a
 * fork. */
#include "profile/observe/cupti/library.h"

#include "base/background_thread.h"
#include "base/injection.h"
#include "profile/analysis/overheads.h"
#include "profile/analysis/timeline.h"
#include "profile/observe/sources.h"

#include <stdlib.h>

static CUpti_SubscriberHandle subscriber;
static bool is_running;

static void deliver_records(uint32_t flags)
{
    if (observer_enabled().activities || managed_is_watched())
        (void)cupti.ActivityFlushAll(flags);
    managed_flush();
}

/* This runs before CUPTI's own handler, and so before the report's. */
static void flush_at_exit(void)
{
    if (__atomic_exchange_n(&is_running, false, __ATOMIC_ACQ_REL))
        deliver_records(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static void set_watching(bool watches)
{
    records_set_collecting(watches);
    if (watches) {
        (void)calls_enable(subscriber);
        return;
    }
    (void)cupti.EnableDomain(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    (void)cupti.EnableDomain(0, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
}

static void *calibrate(void *unused)
{
    if (calibration_run(set_watching) != FERRY_OK)
        overheads_note_failure();
    return unused;
}

/* On a new thread, since the exiting one's thread_local objects are gone. */
static void calibrate_at_exit(void)
{
    pthread_t thread;
    if (__atomic_load_n(&is_running, __ATOMIC_ACQUIRE) && timeline_wants_overheads() &&
        background_thread_start(&thread, calibrate) == 0)
        pthread_join(thread, NULL);
}

/* By a launch, CUDA has registered its own handlers at exit. The calibration must run before those. */
static void register_calibration(void)
{
    static bool is_registered;
    if (!__atomic_load_n(&is_registered, __ATOMIC_RELAXED) && timeline_is_on() &&
        observer_enabled().activities && !__atomic_exchange_n(&is_registered, true, __ATOMIC_RELAXED))
        (void)atexit(calibrate_at_exit);
}

static ferry_status subscribe(void)
{
    /* Whoever subscribes first wins, and a tool that the user chose must not lose. */
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !injection_is_other(CUDA_TOOL_VARIABLE),
               "CUPTI is unavailable: another tool has it (%s)", getenv(CUDA_TOOL_VARIABLE));
    TRY(cupti_load());
    calls_on_launch = register_calibration;
    CUpti_SubscriberHandle handle;
    TRY(cupti_check(cupti.Subscribe(&handle, calls_watch, NULL)));
    subscriber = handle;
    __atomic_store_n(&is_running, true, __ATOMIC_RELEASE);
    (void)atexit(flush_at_exit);
    return FERRY_OK;
}

ferry_status cupti_start(void)
{
    /* Guards the subscription, and the table of callbacks while it is filled. */
    static mutex subscription_lock = MUTEX_INITIALIZER;
    static _Thread_local bool is_starting; /* subscribing may start CUDA, which calls the injected module */
    if (is_starting)
        return FERRY_OK;
    LOCKED(&subscription_lock);
    is_starting = true;
    ferry_status status = subscriber ? FERRY_OK : subscribe();
    if (status == FERRY_OK)
        status = calls_enable(subscriber);
    if (status == FERRY_OK)
        status = records_enable();
    is_starting = false;
    return status;
}

void cupti_flush(void)
{
    if (__atomic_load_n(&is_running, __ATOMIC_ACQUIRE))
        deliver_records(0);
}

/* CUDA cannot be used in the child of a fork. */
void cupti_after_fork(void)
{
    is_running = false;
}
