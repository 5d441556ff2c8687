/* The internal functions that libferry exports, as one table, for the `ferry` command, libferry-mpi,
 * libferry-cudart and ferry-inject.so. Programs must not use it: it changes with each version. */
#ifndef PROFILE_PROCESS_PRIVATE_API_H
#define PROFILE_PROCESS_PRIVATE_API_H

#include "array/copy.h"
#include "array/interop/staging.h"
#include "array/placement/placement.h"
#include "base/notes.h"
#include "base/settings.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/program_error.h"
#include "profile/observe/kokkos.h"
#include "profile/observe/nvtx/injection.h"
#include "profile/observe/nvtx/ranges.h"
#include "profile/observe/openmp.h"
#include "profile/observe/sources.h"
#include "profile/region/registry.h"

/** The functions that ferry-inject.so calls as they are. */
#define INJECTED_FUNCTIONS(X) \
    X(openmp_starts)          \
    X(kokkos_begin_region) X(kokkos_begin_kernel) X(kokkos_begin_copy) X(kokkos_end) X(kokkos_finish)

/** The functions that libferry-cudart, the runtime of ferry-nvcc, calls as they are. */
// clang-format off
#define CUDART_FUNCTIONS(X) \
    X(ferry_last_error) X(sources_cuda_is_simulated) X(range_domain) X(range_region) X(range_push) X(range_pop) X(range_mark) \
    X(range_start) X(range_end) X(note_add) X(blind_spot_add) X(program_error_report_refusal) X(program_error_report_fault) X(print_message) X(setting_or)
// clang-format on

typedef struct {
    const char *version;
    /** Called by CUDA as it starts, and by each user of NVTX. `is_linked`: the program itself links Ferry. */
    void (*cuda_starts)(bool is_linked);
    bool (*nvtx_starts)(bool is_linked, nvtx_table_getter *get_table);
    bool (*nvtx_extension_starts)(bool is_linked, nvtx_extension *extension);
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
#define MEMBER(name) __typeof__(name) *name;
    CUDART_FUNCTIONS(MEMBER)
    INJECTED_FUNCTIONS(MEMBER)
#undef MEMBER
} private_api;

FERRY_API const private_api ferry_private_;

/** Only the `ferry` command defines this. The variables that it inherits are for the program that it runs. */
extern const bool ferry_is_the_command_ __attribute__((weak, visibility("default")));

#endif
