/* Start-up, when the library is loaded, and the restart in the child of a fork. This is where the lower
 * layers get their hooks into the higher ones. */
#include "base/run_events.h"
#include "base/settings.h"
#include "device/queue/device_time.h"
#include "device/queue/submit.h"
#include "device/simulator/host_access.h"
#include "host/kernels.h"
#include "profile/analysis/order.h"
#include "profile/analysis/waste.h"
#include "profile/callsite/unwind.h"
#include "profile/check/budget_check.h"
#include "profile/check/guard.h"
#include "profile/check/run_outputs.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/forked.h"
#include "profile/observe/activity_log.h"
#include "profile/observe/sources.h"
#include "profile/process/checks.h"
#include "profile/process/exit.h"
#include "profile/process/locks.h"
#include "profile/process/private_api.h"
#include "profile/process/profile.h"
#include "profile/region/stack.h"
#include "profile/transfer/counters.h"

#include <unistd.h>

/* The child starts from nothing, so that nothing is counted twice. */
static void start_child(void)
{
    threads_after_fork();
    events_after_fork();
    ledger_after_fork();
    budget_after_fork();
    waste_after_fork();
    device_time_after_fork();
    host_after_fork();
    sources_after_fork();
    exit_report_after_fork();
    unlock_all();
    forked_start_child();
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

static ferry_status read_settings(void)
{
    for (setting_id id = 0; id < SETTING_COUNT; id++) {
        uint64_t unused;
        TRY(setting_read(&unused, id));
    }
    return apply_text(SETTING_ENABLE_TAGS, ferry_enable_tags);
}

/* What was asked for and cannot be done stops the program before its work, and so cannot go unnoticed. */
static void stop_unless(ferry_status status)
{
    if (status == FERRY_OK)
        return;
    print_message("%s", ferry_last_error());
    run_event_send(RUN_REPORTED);
    checks_mark(MARK_OUTPUT_LOST);
    checks_remove_files();
    _exit(EXIT_CHECK_FAILED);
}

static void prepare_fork(void)
{
    lock_all();
    if (exit_report_is_wanted())
        forked_prepare();
}

__attribute__((constructor)) static void start(void)
{
    clock_start();
    profile_restart_clock();
    profile_wait_for_devices = submit_wait_for_devices;
    device_time_exit_handler = profile_before_device_teardown;
    profile_watcher = &checks_watcher;
    transfer_start();
    storage_start();
    /* The others are registered on first use; these make their tags known to a selection. */
    region_register_built_in("ferry.kernel.add", "ferry.kernel");
    region_register_built_in("ferry.solver.cg", "ferry.solver");
    region_register_built_in("ferry.compile", "ferry.compile");
    region_register_built_in("ferry.comm.wait", "ferry.comm");

    if (&ferry_is_the_command_)
        return;
    /* A rank on another machine cannot reach that journal, and answers for its outputs by itself. */
    if (check_is_wanted(CHECK_OUTPUTS) && is_supervised(CHECK_OUTPUTS))
        (void)check_join(CHECK_OUTPUTS);
    stop_unless(read_settings());
    (void)ferry_set_region_flags((switch_is_on(SETTING_SYNC_BEGIN) ? FERRY_SYNC_BEGIN : 0) |
                                 (switch_is_on(SETTING_SYNC_END) ? FERRY_SYNC_END : 0) |
                                 (switch_is_on(SETTING_SHAPES) ? FERRY_NAME_SHAPES : 0));
    start_device_times();
    keeps_callers = switch_is_on(SETTING_CALLERS);
    stop_unless(checks_start());
    stop_unless(run_outputs_check(false, gives_verdict(CHECK_BUDGET)));
    sources_configure(checks_need_foreign_copies());
    guards_trap(switch_is_on(SETTING_TRAP));
    if (switch_is_on(SETTING_FIND_WASTE) && waste_start() != FERRY_OK)
        stop_unless(FAIL(FERRY_ERR_UNAVAILABLE, "FERRY_FIND_WASTE: %s", ferry_last_error()));
    stop_unless(exit_report_start());
    keeps_order = exit_report_is_wanted() || tags_were_on() || finds_waste;
    host_access_start(exit_report_is_wanted() || checks_judge_transfers());
    (void)pthread_atfork(prepare_fork, unlock_all, start_child);
}
