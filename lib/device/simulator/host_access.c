/* Turning sim's faults into lines of the program, and reporting the races among them. */
#include "device/simulator/host_access.h"

#include "base/settings.h"
#include "device/backend/sim/checked_kernel.h"
#include "device/backend/sim/mapping.h"
#include "device/backend/sim/scheduler.h"
#include "device/backend/sim/stray_access.h"
#include "device/backend/sim/watch.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/program_error.h"

sim_runtime linked_cudart;

/* `line` is the one that faulted. It is NULL if a comparison of the bytes found a write, which is then known
 * only to be from before the present call. */
static void report_access(watched_access access, const ferry_site *line)
{
    const ferry_site *site = line ? line : foreign_callers().frames[0];
    if (!access.mirror) {
        hazard_note_host_access(line ? WORK_HOST_CODE : WORK_EARLIER_HOST_CODE, site, access.start,
                                access.bytes, access.writes);
        return;
    }
    program_error_report(
        PROGRAM_ERROR_STALE_MIRROR, site, access.mirror, "%s%s %s, and has not asked for that since %s.",
        line ? "" : "Host code before ", label_site(site).string,
        access.writes ? "writes a mirror's host side" : "uses a mirror's host side, which is stale",
        label_site(access.mirror).string);
}

static void report_change(watched_access access)
{
    report_access(access, NULL);
}

static void explain_crash(void *instruction)
{
    const ferry_site *library, *site = fault_callers(&library, instruction).frames[0];
    SCOPED_TEXT(place);
    text_add(&place, "%s%s%s", label_site(site).string, library ? ", in " : "", label_site(library).string);
    if (mapping_is_open())
        print_message(
            "%s: a kernel or a routine on sim went far beyond its arrays. AddressSanitizer finds smaller "
            "overruns too.",
            text_string(&place));
    else
        print_message(
            "%s: host code touched the memory of the sim device, which would crash on a GPU too. Copy the "
            "values to the host first.",
            text_string(&place));
}

static bool is_device_thread(void)
{
    return scheduler_is_device_thread() || (linked_cudart.runs_kernel && linked_cudart.runs_kernel());
}

/* The fault comes from the program's own code, and so not from inside the allocator or a lock of Ferry's. */
static bool take_fault(void *address, void *instruction)
{
    if (linked_cudart.take_fault && linked_cudart.take_fault(address, instruction))
        return true;
    if (mapping_holds(address)) {
        if (linked_cudart.take_device_access && linked_cudart.take_device_access(instruction))
            return true;
        explain_crash(instruction);
        return false;
    }
    if (checked_kernel_take_fault(address))
        return true;
    watched_access found = {0};
    const ferry_site *library;
    bool is_resolved = watch_take_fault(&found, address, is_device_thread());
    if (found.bytes > 0)
        report_access(found, fault_callers(&library, instruction).frames[0]);
    return is_resolved;
}

static bool has_report;

bool host_access_has_report(void)
{
    return has_report;
}

void host_access_start(bool finds_hazards)
{
    has_report = finds_hazards;
    stray_access_hook = take_fault;
    if (!finds_hazards)
        return;
    watch_start(report_change);
    if (setting_or(SETTING_HAZARD_CHECKS, HAZARD_CHECKS_SAMPLED) != HAZARD_CHECKS_OFF)
        hazard_start(mapping_holds);
}

void simulator_prepare_host_access(const void *start, size_t bytes, bool writes)
{
    if (bytes > 0 && mapping_holds(start) && linked_cudart.take_device_access)
        (void)linked_cudart.take_device_access(NULL);
    watched_access found = watch_touch(start, bytes, writes);
    if (found.bytes > 0)
        report_access(found, foreign_callers().frames[0]);
}

void host_access_flush(void)
{
    static const char missed[] =
        "Some work was not checked for races: the process ran out of memory or of mappings.";
    watch_suspend(); /* which compares them */
    watch_resume();
    if (!watch_has_missed() && !hazard_has_lost_order())
        return;
    blind_spot_add("%s", missed);
    if (check_journal(CHECK_RACES))
        journal_add_text(check_journal(CHECK_RACES), RECORD_BLIND_SPOT, missed);
}
