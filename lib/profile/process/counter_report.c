/* The calls of <ferry/ledger.h> that print a counter, as text or as a saved profile. */
#include "profile/ledger/print.h"
#include "profile/report/report.h"
#include "profile/transfer/counters.h"

ferry_status ferry_counter_report(const ferry_counter *counter, FILE *to)
{
    REQUIRE(counter, "the counter is NULL");
    SCOPED(ledger_snapshot_free) ledger_snapshot snapshot = {0};
    TRY(ledger_take_snapshot(&snapshot, counter));
    SCOPED_TEXT(out);
    transfer_totals_print(&out, &snapshot.rows);
    transfer_rows_print(&out, &snapshot.rows, SIZE_MAX);
    ledger_limits_print(&out, &snapshot);
    return text_write(&out, to);
}

ferry_status ferry_counter_json(const ferry_counter *counter, FILE *to)
{
    REQUIRE(counter, "the counter is NULL");
    SCOPED(profile_free) profile_snapshot profile = {0};
    TRY(ledger_take_snapshot(&profile.transfers, counter));
    SCOPED_TEXT(out);
    report_json(&out, &profile, NULL);
    return text_write(&out, to);
}
