/* The cost of a ledger entry alone: its site, its region path, the guards and the counters.
 * No public call does only that, so this program links the ledger itself. */
#include "measure.h"

#include "base/site.h"
#include "ledger/guard.h"
#include "ledger/ledger.h"
#include "region/stack.h"

enum { ENTRIES = 100000 };

/* Two sites take turns, as in a real loop, so that no entry finds its row where the last one left it. */
static void record(void)
{
    FERRY_REGION("step", "bench");
    for (int i = 0; i < ENTRIES; i++) {
        ledger_entry entry = {site_intern(ferry_site_of(__FILE__, __func__, i % 2)),
                              region_open_path(),
                              FERRY_TO_HOST,
                              FERRY_REASON_USER,
                              .count = 1,
                              .bytes = 8};
        if (guard_admit(&entry) == FERRY_OK)
            ledger_record(&entry);
    }
}

int main(void)
{
    ferry_counter *counter;
    FERRY_CHECK(ferry_count_transfers(&counter));
    MEASURE(NULL, {"ledger entry, counter open", record, 1});
    return ferry_counter_count(counter, FERRY_TO_HOST) % ENTRIES != 0;
}
