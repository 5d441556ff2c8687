/* The module that CUDA, NVTX, OpenMP and Kokkos load into a program. It links libferry-profile, so the loader
 * joins it to a profiler that is already there, and otherwise brings one. */
#include "profile/observe/inject_interface.h"

#include <ferry/status.h>

FERRY_API int InitializeInjection(void);
FERRY_API int InitializeInjectionNvtx2(nvtx_table_getter *get_table);
FERRY_API int InitializeInjectionNvtxExtension(nvtx_extension *extension);
FERRY_API openmp_tool *ompt_start_tool(unsigned version, const char *runtime);

int InitializeInjection(void)
{
    sources_cuda_starts();
    return 1;
}

int InitializeInjectionNvtx2(nvtx_table_getter *get_table)
{
    return sources_nvtx_starts(get_table);
}

int InitializeInjectionNvtxExtension(nvtx_extension *extension)
{
    return sources_nvtx_extension_starts(extension);
}

openmp_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    return openmp_starts();
}

/* Kokkos finds each of its hooks by name. */

typedef struct {
    char name[64];
} kokkos_space;

#define KOKKOS_HOOK(name, parameters, call)   \
    FERRY_API void kokkosp_##name parameters; \
    void kokkosp_##name parameters            \
    {                                         \
        call;                                 \
    }
#define KOKKOS_KERNEL(pattern, reduces)                                                     \
    KOKKOS_HOOK(begin_parallel_##pattern, (const char *name, uint32_t space, uint64_t *id), \
                (*id = space, kokkos_begin_kernel(name, reduces)))                          \
    KOKKOS_HOOK(end_parallel_##pattern, (uint64_t id), ((void)id, kokkos_end()))

// clang-format off
KOKKOS_HOOK(init_library, (void), (void)0)
KOKKOS_HOOK(finalize_library, (void), kokkos_finish())
/* The first member of the settings says whether the tool needs a fence around each kernel. */
KOKKOS_HOOK(request_tool_settings, (uint32_t count, bool *needs_fences), *needs_fences = count == 0 && *needs_fences)
KOKKOS_HOOK(push_profile_region, (const char *name), kokkos_begin_region(name))
KOKKOS_HOOK(pop_profile_region, (void), kokkos_end())
KOKKOS_HOOK(begin_deep_copy, (kokkos_space to_space, const char *to, const void *to_data, kokkos_space from_space, const char *from),
            ((void)to_space, (void)to_data, (void)from_space, kokkos_begin_copy(to, from)))
KOKKOS_HOOK(end_deep_copy, (void), kokkos_end())
KOKKOS_KERNEL(for, false)
KOKKOS_KERNEL(reduce, true)
KOKKOS_KERNEL(scan, true)
// clang-format on
