/* Tests that FERRY_DISABLE_REGIONS compiles the region calls away. */
#define FERRY_DISABLE_REGIONS
#include "support/fixtures.h"

TEST("FERRY_DISABLE_REGIONS compiles regions away")
{
    OK(ferry_enable_tags("*"));
    ferry_region region = ferry_region_register("compiled away", "app");
    ferry_region_begin(region);
    OK(ferry_region_end(region));
    FERRY_REGION("compiled away", "app");
    FERRY_NVTX_RANGE("compiled away", 1);
    CHECK(!region_row(profile_now(), "compiled away"));
}
