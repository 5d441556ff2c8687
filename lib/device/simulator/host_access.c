/* Turning sim's faults into lines of the program, and reporting the races among them. */
#include "device/simulator/host_access.h"

#include "device/backend/sim/checked_kernel.h"
#include "device/backend/sim/in_flight.h"
#include "device/backend/sim/mapping.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/program_error.h"

bool (*managed_fault_hook)(memory_fault touched);

static void add_mirror_error(raced_copy mirror, const ferry_site *access)
{
    bool is_stale = access && mirror.direction == FERRY_TO_HOST;
    const ferry_site *site = access ? access : foreign_callers().frames[0];
    program_error_report(PROGRAM_ERROR_STALE_MIRROR, site, mirror.site,
                         "%s%s %s a mirror's host side%s, and has not asked for that since %s.",
                         access ? "" : "Host code before ", label_site(site).string,
                         is_stale ? "uses" : "writes", is_stale ? ", which is stale" : "",
                         label_site(mirror.site).string);
}

/* `access` is NULL if only a comparison found it. */
static void add_race(raced_copy copy, const ferry_site *access)
{
    if (copy.is_mirror) {
        add_mirror_error(copy, access);
        return;
    }
    bool uploads = copy.direction == FERRY_TO_DEVICE;
    const ferry_site *site = access ? access : foreign_callers().frames[0];
    program_error_report(PROGRAM_ERROR_RACE, site, copy.site,
                         "%s%s %s a buffer that the %s at %s may still be %s.",
                         access ? "" : "Host code before ", label_site(site).string,
                         uploads || !access ? "overwrites" : "uses", uploads ? "upload" : "download",
                         label_site(copy.site).string, uploads ? "reading" : "writing");
}

static void add_compared_race(raced_copy copy)
{
    add_race(copy, NULL);
}

static void explain_crash(memory_fault touched)
{
    const ferry_site *library, *site = fault_callers(&library, touched.instruction).frames[0];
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

/* The fault comes from the program's own code, and so not from inside the allocator or a lock of Ferry's. */
static bool take_fault(memory_fault touched)
{
    if (mapping_holds(touched.address)) {
        explain_crash(touched);
        return false;
    }
    if (checked_kernel_take_fault(touched.address))
        return true;
    if (managed_fault_hook && managed_fault_hook(touched))
        return true;
    raced_copy raced = {0};
    const ferry_site *library;
    bool is_resolved = in_flight_take_fault(&raced, touched.address);
    if (raced.site)
        add_race(raced, fault_callers(&library, touched.instruction).frames[0]);
    return is_resolved;
}

void host_access_start(bool watches_copies)
{
    stray_access_hook = take_fault;
    if (watches_copies)
        in_flight_start(add_compared_race);
}

void host_access_prepare(const void *start, size_t bytes, bool writes)
{
    raced_copy raced = in_flight_touch(start, bytes, writes);
    if (raced.site)
        add_race(raced, foreign_callers().frames[0]);
}

void host_access_flush(void)
{
    static const char missed[] =
        "Some asynchronous copies were not watched for races: the process ran out of memory or of mappings.";
    in_flight_suspend(); /* which compares them */
    in_flight_resume();
    if (!in_flight_missed_copies())
        return;
    blind_spot_add("%s", missed);
    if (check_journal(CHECK_RACES))
        journal_add_text(check_journal(CHECK_RACES), RECORD_BLIND_SPOT, missed);
}
