#include "report/report.h"

#include "base/clock.h"
#include "profile/region.h"

#include <stdlib.h>

ferry_status profile_take(profile_snapshot *out)
{
    *out =
        (profile_snapshot){.on_device = ledger_saw_device(), .regions_wait = region_flags() & FERRY_SYNC_END};
    TRY(regions_snapshot(&out->regions));
    out->wall_ns = clock_uptime_ns();
    describe_region_mistakes(&out->notes);
    describe_unmatched_tags(&out->notes);
    return ledger_snapshot(&out->transfers, NULL);
}

void profile_free(profile_snapshot *profile)
{
    free(profile->regions.items);
    ledger_view_free(&profile->transfers);
    text_free(&profile->notes);
}
