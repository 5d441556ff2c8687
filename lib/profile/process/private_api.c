/* The table of internal functions that libferry exports for its own modules. */
#include "profile/process/private_api.h"

#include "base/site.h"
#include "profile/observe/sources.h"
#include "profile/process/info.h"
#include "profile/region/stack.h"

static ferry_region begin_region(ferry_site site, built_in_region *region)
{
    ferry_region handle = built_in_handle(region);
    ferry_region_begin(handle);
    region_note_site(handle, site_intern(site));
    return handle;
}

static void count_message(uint64_t bytes)
{
    path_charge(region_timed_path(), SUM_MESSAGES, 1);
    path_charge(region_timed_path(), SUM_MESSAGE_BYTES, bytes);
}

#define MEMBER(name) .name = name,

const private_api ferry_private_ = {.version = PACKAGE_VERSION,
                                    .cuda_starts = sources_cuda_starts,
                                    .nvtx_starts = sources_nvtx_starts,
                                    .print_info = print_info,
                                    .set_error = error_set,
                                    .placement_open = placement_open,
                                    .download = array_download,
                                    .staging_begin = staging_begin,
                                    .staging_end = staging_end,
                                    .begin_region = begin_region,
                                    .count_message = count_message,
                                    .nvtx_extension_starts = sources_nvtx_extension_starts,
                                    CUDART_FUNCTIONS(MEMBER) INJECTED_FUNCTIONS(MEMBER)};
