/* The profile's rows for MPI: the regions of the tag "ferry.comm", and their counts of messages. */
#include "array/interop/mpi_interface.h"

#include "base/site.h"
#include "profile/region/stack.h"

ferry_region comm_region_begin(ferry_site site, ferry_region *handle, const char *name)
{
    built_in_region named = {name, "ferry.comm", __atomic_load_n(handle, __ATOMIC_ACQUIRE)};
    ferry_region region = built_in_handle(&named);
    __atomic_store_n(handle, region, __ATOMIC_RELEASE);
    ferry_region_begin(region);
    region_note_site(region, site_intern(site));
    return region;
}

void comm_count_message(uint64_t bytes)
{
    path_charge(region_timed_path(), SUM_MESSAGES, 1);
    path_charge(region_timed_path(), SUM_MESSAGE_BYTES, bytes);
}
