/* Start-up, when libferry-profile is loaded, and the restart in the child of a fork. */
#include "profile/process/start.h"

#include "base/held_signals.h"
#include "base/notes.h"
#include "base/run_events.h"
#include "base/settings.h"
#include "base/site.h"
#include "profile/analysis/order.h"
#include "profile/analysis/waste.h"
#include "profile/callsite/demangle.h"
#include "profile/callsite/unwind.h"
#include "profile/check/budget_check.h"
#include "profile/check/condition.h"
#include "profile/check/guard.h"
#include "profile/check/run_outputs.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/forked.h"
#include "profile/ledger/state.h"
#include "profile/observe/activity_log.h"
#include "profile/observe/sources.h"
#include "profile/process/exit.h"
#include "profile/process/run_checks.h"
#include "profile/region/stack.h"
#include "profile/region/trace_buffer.h"
#include "profile/transfer/counters.h"
#include "profile/transfer/transfer.h"

#include <ferry/profile.h>
#include <unistd.h>

static void forget_parent(void)
{
    threads_after_fork();
    events_after_fork();
    ledger_after_fork();
    budget_after_fork();
    waste_after_fork();
    cupti_after_fork();
    exit_report_after_fork();
}

static const part_lock locks[] = {{&observe_lock, true},
                                  {&region_lock, true},
                                  {&ledger_lock, true},
                                  {&unwind_lock, false},
                                  {&demangle_lock, true},
                                  {&events_lock, true},
                                  {&notes_lock, true},
                                  {&site_lock, true},
                                  {&decoder_lock, true},
                                  {&held_signals_lock, false},
                                  {0}};

static process_part profiler = {.locks = locks, .after_fork = forget_parent};

static void prepare_fork(void)
{
    parts_lock();
    if (exit_report_is_wanted())
        forked_prepare();
}

/* The child starts from nothing, so that nothing is counted twice. */
static void start_child(void)
{
    for (const process_part *part = parts_latest(); part; part = part->earlier)
        if (part->after_fork)
            part->after_fork();
    parts_unlock();
    forked_start_child();
    activities_reset();
}

static void wait_for_devices(void)
{
    for (const process_part *part = parts_latest(); part; part = part->earlier)
        if (part->wait)
            part->wait();
}

const char *ferry_version(void)
{
    return PACKAGE_VERSION;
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
    uint64_t unused;
    for (setting_id id = 0; id < SETTING_COUNT; id++)
        TRY(setting_read(&unused, id));
    for (condition_id id = 0; id < CONDITION_COUNT; id++)
        TRY(condition_read_setting(&unused, id));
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

void process_join(process_part *part)
{
    parts_add(part);
    if (!&ferry_is_the_command_)
        stop_unless(part->start(exit_report_is_wanted() || checks_judge_transfers()));
}

__attribute__((constructor)) static void start(void)
{
    clock_start();
    profile_restart_clock();
    profile_wait_for_devices = wait_for_devices;
    profile_watcher = &checks_watcher;
    parts_add(&profiler);
    transfer_start();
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
    keeps_history |= exit_report_is_wanted() || finds_waste;
    keeps_order = exit_report_is_wanted() || tags_were_on() || finds_waste;
    (void)pthread_atfork(prepare_fork, parts_unlock, start_child);
}
