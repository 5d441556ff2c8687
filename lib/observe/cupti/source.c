#include "observe/cupti/library.h"

#include "base/module.h"
#include "base/settings.h"
#include "ledger/ledger.h"

#include <stdlib.h>

cupti_functions cupti;
static CUpti_SubscriberHandle subscriber;
static bool is_running;

ferry_status cupti_check(CUptiResult result)
{
    if (result == CUPTI_SUCCESS)
        return FERRY_OK;
    const char *name = "an unknown error";
    (void)cupti.GetResultString(result, &name);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        name = "another tool has it, and a process has room for one";
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        name = "this user has no permission to profile the GPU";
    if (result == CUPTI_ERROR_NOT_INITIALIZED)
        name = "it could not start, perhaps for want of an NVIDIA driver";
    return FAIL(FERRY_ERR_UNAVAILABLE, "CUPTI is unavailable: %s", name);
}

/* This runs before CUPTI's own handler, and so before the report's. */
static void flush_at_exit(void)
{
    if (__atomic_exchange_n(&is_running, false, __ATOMIC_ACQ_REL) && observer_enabled().activities)
        (void)cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

static ferry_status subscribe(void)
{
    /* Whoever subscribes first wins, and a tool that the user chose must not lose. */
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !injection_is_other(CUDA_TOOL_VARIABLE),
               "CUPTI is unavailable: another tool has it (%s)", getenv(CUDA_TOOL_VARIABLE));
    void *library = toolkit_open(CUPTI_LIBRARY);
#define FIND(name) &&FIND_SYMBOL(cupti, library, "cupti", name)
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, library CUPTI_FUNCTIONS(FIND),
               "CUPTI is unavailable: " CUPTI_LIBRARY
               " is neither on the library path nor in the toolkit that Ferry was built with");
    CUpti_SubscriberHandle handle;
    TRY(cupti_check(cupti.Subscribe(&handle, calls_watch, NULL)));
    subscriber = handle;
    __atomic_store_n(&is_running, true, __ATOMIC_RELEASE);
    (void)atexit(flush_at_exit);
    ledger_note_backend(true);
    return FERRY_OK;
}

ferry_status cupti_start(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Thread_local bool is_starting; /* subscribing may start CUDA, which calls the injected module */
    if (is_starting)
        return FERRY_OK;
    LOCKED(&lock);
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
    if (__atomic_load_n(&is_running, __ATOMIC_ACQUIRE) && observer_enabled().activities)
        (void)cupti.ActivityFlushAll(0);
}

void cupti_after_fork(void)
{
    is_running = false;
}
