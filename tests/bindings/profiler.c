/* A program that links the profiler alone. */
#include <ferry/profiler.h>

#include <string.h>

int main(void)
{
    ferry_counter *counter;
    FERRY_CHECK(ferry_count_transfers(&counter));
    FERRY_CHECK(ferry_enable_tags("app"));
    FERRY_CHECK(ferry_set_region_flags(FERRY_SYNC_END)); /* there is no device to wait for */
    for (int step = 0; step < 5; step++) {
        FERRY_REGION("step", "app");
    }
    ferry_profile *profile;
    ferry_region_row row = {.size = sizeof row};
    FERRY_CHECK(ferry_profile_take(&profile));
    FERRY_CHECK(ferry_profile_row(&row, profile, 0));
    if (strcmp(row.name, "step") == 0 && row.calls == 5 &&
        ferry_counter_count(counter, FERRY_ALL_COPIES) == 0)
        puts("passed");
    ferry_profile_free(profile);
    ferry_counter_free(counter);
    return 0;
}
