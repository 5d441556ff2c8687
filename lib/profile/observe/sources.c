/* When each source of foreign events starts, and the calls that begin and end a profiled range. */
#include "profile/observe/sources.h"

#include "base/injection.h"
#include "base/module.h"
#include "base/settings.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/state.h"
#include "profile/observe/observer.h"
#include "profile/observe/openmp.h"
#include "profile/region/registry.h"

#include <ferry/profile.h>

enum { DEFAULT_ACTIVITIES = 1 << ACTIVITY_KERNEL | 1 << ACTIVITY_MEMCPY | 1 << ACTIVITY_MEMSET };

#ifndef HAVE_CUPTI
ferry_status cupti_start(void)
{
    return FAIL(FERRY_ERR_UNAVAILABLE, "CUPTI is unavailable: Ferry was built without it");
}

void cupti_flush(void)
{
}

void cupti_after_fork(void)
{
}

bool sources_nvtx_starts(nvtx_table_getter *get_table)
{
    (void)get_table;
    return false;
}

bool sources_nvtx_extension_starts(nvtx_extension *extension)
{
    (void)extension;
    return false;
}
#endif

static bool has_tried, is_asked_by_user, is_simulated;

static ferry_status start_cupti(void)
{
    __atomic_store_n(&has_tried, true, __ATOMIC_RELAXED);
    ferry_status status = is_simulated ? FERRY_OK : cupti_start();
    if (status != FERRY_OK)
        blind_spot_add("Foreign copies and activities were not seen. %s.", ferry_last_error());
    return status;
}

ferry_status ferry_watch_foreign(void)
{
    observer_enable((observer_features){.foreign = true});
    TRY(start_cupti());
    ledger_note_backend(true);
    return FERRY_OK;
}

static bool is_anything_enabled(void)
{
    return observer_enabled().foreign || observer_enabled().activities;
}

void sources_cuda_starts(void)
{
    is_simulated = false; /* a library of a ferry-nvcc program may use a real GPU */
    if (program_links() != LINKS_RUNTIME)
        observer_enable(
            (observer_features){.foreign = !setting_text(SETTING_FOREIGN),
                                .activities = setting_text(SETTING_ACTIVITIES) ? 0 : DEFAULT_ACTIVITIES});
    if (is_anything_enabled() || !profile_is_recording()) /* a range may begin with cudaProfilerStart */
        (void)start_cupti();
    if (!observer_enabled().foreign && checks_need_foreign_copies())
        blind_spot_add("Copies that bypass Ferry were not counted: run with --foreign.");
}

/* NVTX ranges need not nest with Ferry's regions, so a program that links Ferry gets them only with
 * `--activities marker`. */
bool sources_want_ranges(void)
{
    return program_links() == LINKS_NOTHING || observer_enabled().activities >> ACTIVITY_MARKER & 1;
}

bool sources_cuda_is_simulated(void)
{
    is_simulated = true;
    __atomic_store_n(&has_tried, true, __ATOMIC_RELAXED);
    return sources_want_ranges();
}

/* CUPTI is not started here: this may run inside dlopen, whose lock its threads would wait for. */
void sources_configure(bool checks_need_foreign)
{
    is_asked_by_user = setting_or(SETTING_FOREIGN, false) || setting_or(SETTING_ACTIVITIES, 0);
    observer_enable((observer_features){.foreign = setting_or(SETTING_FOREIGN, checks_need_foreign),
                                        .activities = (unsigned)setting_or(SETTING_ACTIVITIES, 0)});
    if (setting_or(SETTING_PROFILE, false))
        observer_use_range();
    /* A check alone is not failed here, since the program may never use CUDA. */
    if ((is_asked_by_user || checks_need_foreign) &&
        (injection_is_other(CUDA_TOOL_VARIABLE) || injection_request(&has_tried) != FERRY_OK) &&
        is_asked_by_user)
        (void)start_cupti(); /* which fails, and says why */
}

/* The result of a driver function that takes a pointer or nothing; -1 if the process has no driver loaded. */
static int call_driver(const char *function, void **argument)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*call)(void **) = driver ? __extension__(int (*)(void **)) dlsym(driver, function) : NULL;
    int result = call ? call(argument) : -1;
    if (driver)
        dlclose(driver);
    return result;
}

static bool has_cuda_started(void)
{
    enum { SUCCESS = 0, DEINITIALIZED = 4 };
    void *context;
    int result = call_driver("cuCtxGetCurrent", &context);
    return result == SUCCESS || result == DEINITIALIZED;
}

void sources_flush(text *notes)
{
    cupti_flush();
    if (!is_anything_enabled() || __atomic_load_n(&has_tried, __ATOMIC_RELAXED))
        return;
    if (has_cuda_started())
        blind_spot_add(
            "Foreign copies and activities were not seen: CUDA started before Ferry was loaded, another "
            "tool has CUPTI, or Ferry was built without it.");
    else if (is_asked_by_user && !openmp_is_watched())
        text_add(notes, "Foreign copies and activities were not seen: CUDA never started.\n");
}

/* The driver is told too, so that Nsight follows the same range. Without a context on this thread, it fails,
 * and there is nothing to capture. */
void ferry_profile_start(void)
{
    (void)call_driver("cuProfilerStart", NULL);
    observer_set_range(true);
}

void ferry_profile_stop(void)
{
    observer_set_range(false);
    (void)call_driver("cuProfilerStop", NULL);
}
