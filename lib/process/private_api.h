/* The internal functions that libferry exports, as one table, for the `ferry` command, libferry-mpi and
 * ferry-inject.so. Programs must not use it: it changes with each version. */
#ifndef PROCESS_PRIVATE_API_H
#define PROCESS_PRIVATE_API_H

#include "array/copy.h"
#include "interop/staging.h"
#include "observe/nvtx/ranges.h"
#include "placement/placement.h"
#include "region/registry.h"

typedef struct {
    const char *version;
    /** Called by CUDA as it starts, and by each user of NVTX. `is_linked`: the program itself links Ferry. */
    void (*cuda_starts)(bool is_linked);
    bool (*nvtx_starts)(bool is_linked, nvtx_table_getter *get_table);
    /* For the command. */
    ferry_status (*print_info)(FILE *to);
    /* For the MPI library. */
    void (*set_error)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    __typeof__(placement_open) *placement_open;
    __typeof__(array_download) *download;
    __typeof__(staging_begin) *staging_begin;
    __typeof__(staging_end) *staging_end;
    /** Begin a region of the tag "ferry.comm", and return it. */
    ferry_region (*begin_region)(ferry_site site, built_in_region *region);
    void (*count_message)(uint64_t bytes);
} private_api;

FERRY_API const private_api ferry_private_;

/** Only the `ferry` command defines this. The variables that it inherits are for the program that it runs. */
extern const bool ferry_is_the_command_ __attribute__((weak, visibility("default")));

#endif
