/* All that ferry-inject.so uses of libferry-profile: a function for each way in which a runtime calls its
 * tool. */
#ifndef PROFILE_OBSERVE_INJECT_INTERFACE_H
#define PROFILE_OBSERVE_INJECT_INTERFACE_H

#include "base/export.h"

#include <stdbool.h>
#include <stdint.h>

/** CUDA is starting. */
void sources_cuda_starts(void) PRIVATE_EXPORT(sources_cuda_starts);

/** Each library that uses NVTX has its own function tables, which this function gives. */
typedef const void *nvtx_table_getter(uint32_t id);
/** NVTX's nvtxExtModuleInfo_t, through which an extension such as that for payloads gives its own table. */
typedef struct nvtx_extension nvtx_extension;

/** A library or an extension starts to use NVTX. Returns whether Ferry takes its ranges. */
bool sources_nvtx_starts(nvtx_table_getter *get_table) PRIVATE_EXPORT(sources_nvtx_starts);
bool sources_nvtx_extension_starts(nvtx_extension *extension) PRIVATE_EXPORT(sources_nvtx_extension_starts);

/** OMPT's ompt_start_tool_result_t. */
typedef struct openmp_tool openmp_tool;

/** The OpenMP runtime is starting. NULL for a program that offloads nothing, which then pays nothing. */
openmp_tool *openmp_starts(void) PRIVATE_EXPORT(openmp_starts);

/** What Kokkos tells its tools. Each of the first three is ended by kokkos_end, on its thread, innermost
 * first. */
void kokkos_begin_region(const char *name) PRIVATE_EXPORT(kokkos_begin_region);
void kokkos_begin_kernel(const char *name, bool reduces) PRIVATE_EXPORT(kokkos_begin_kernel);
void kokkos_begin_copy(const char *to, const char *from) PRIVATE_EXPORT(kokkos_begin_copy);
void kokkos_end(void) PRIVATE_EXPORT(kokkos_end);
void kokkos_finish(void) PRIVATE_EXPORT(kokkos_finish);

#endif
