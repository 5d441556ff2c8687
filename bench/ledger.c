/* Benchmarks one ledger entry without its copy: the call site, the region path, the guard check and the
 * counters. No public call does only that, so this program links the ledger's internal code. */
#include "measure.h"

#include "base/site.h"
#include "profile/check/guard.h"
#include "profile/region/stack.h"
#include "profile/transfer/counters.h"

enum { ENTRIES = 100000 };

/* Two call sites alternate, as in a real loop, so that consecutive entries never update the same row. */
static void record(void)
{
    FERRY_REGION("step", "bench");
    for (int i = 0; i < ENTRIES; i++) {
        ledger_entry entry = {.site = site_intern(ferry_site_of(__FILE__, __func__, i % 2)),
                              .path = region_open_path(),
                              .kind = FERRY_TO_HOST,
                              .reason = FERRY_REASON_USER,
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
    uint64_t recorded = ferry_counter_count(counter, FERRY_TO_HOST);
    return recorded == 0 || recorded % ENTRIES != 0;
}
