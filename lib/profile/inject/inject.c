/* The module that CUDA, NVTX, OpenMP and Kokkos load into a program. It links the library, so the loader
 * joins it to a Ferry that is already there, and otherwise brings one. */
#include "base/affinity.h"
#include "base/injection.h"
#include "profile/process/private_api.h"

#include <link.h>
#include <string.h>

static affinity at_load;

/* Linked with -z initfirst, so this runs before the constructors of the libraries that come with it. */
__attribute__((constructor)) static void save_affinity(void)
{
    affinity_save(&at_load);
}

/* Only once: the first entry point to be called runs on the thread that loaded the module. */
static void restore_affinity(void)
{
    static bool is_done;
    if (!__atomic_exchange_n(&is_done, true, __ATOMIC_RELAXED))
        affinity_restore(&at_load);
}

/* Objects are listed in the order in which they were loaded. */
static int find_first(struct dl_phdr_info *object, size_t size, void *is_library)
{
    (void)size;
    *(bool *)is_library = strstr(object->dlpi_name, "libferry.so") != NULL;
    return *(bool *)is_library || strstr(object->dlpi_name, INJECTED_MODULE);
}

static bool is_linked(void)
{
    bool is_library = false;
    (void)dl_iterate_phdr(find_first, &is_library);
    return is_library;
}

/* The program may link another version of libferry, whose private table this module must not use. */
static bool is_same_version(void)
{
    return strcmp(ferry_private_.version, PACKAGE_VERSION) == 0;
}

FERRY_API int InitializeInjection(void);
FERRY_API int InitializeInjectionNvtx2(nvtx_table_getter *get_table);

int InitializeInjection(void)
{
    restore_affinity();
    if (is_same_version())
        ferry_private_.cuda_starts(is_linked());
    return 1;
}

int InitializeInjectionNvtx2(nvtx_table_getter *get_table)
{
    restore_affinity();
    return is_same_version() && ferry_private_.nvtx_starts(is_linked(), get_table);
}

FERRY_API int InitializeInjectionNvtxExtension(nvtx_extension *extension);
FERRY_API openmp_tool *ompt_start_tool(unsigned version, const char *runtime);

int InitializeInjectionNvtxExtension(nvtx_extension *extension)
{
    restore_affinity();
    return is_same_version() && ferry_private_.nvtx_extension_starts(is_linked(), extension);
}

openmp_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    restore_affinity();
    return is_same_version() ? ferry_private_.openmp_starts(is_linked()) : NULL;
}

/* Kokkos finds each of its hooks by name. */

typedef struct {
    char name[64];
} kokkos_space;

#define KOKKOS_HOOK(name, parameters, call)   \
    FERRY_API void kokkosp_##name parameters; \
    void kokkosp_##name parameters            \
    {                                         \
        if (is_same_version())                \
            call;                             \
    }
#define KOKKOS_KERNEL(pattern)                                                              \
    KOKKOS_HOOK(begin_parallel_##pattern, (const char *name, uint32_t space, uint64_t *id), \
                (*id = space, ferry_private_.kokkos_begin_kernel(name)))                    \
    KOKKOS_HOOK(end_parallel_##pattern, (uint64_t id), ((void)id, ferry_private_.kokkos_end()))

// clang-format off
KOKKOS_HOOK(init_library, (void), restore_affinity())
KOKKOS_HOOK(finalize_library, (void), ferry_private_.kokkos_finish())
/* The first member of the settings says whether the tool needs a fence around each kernel. */
KOKKOS_HOOK(request_tool_settings, (uint32_t count, bool *needs_fences), *needs_fences = count == 0 && *needs_fences)
KOKKOS_HOOK(push_profile_region, (const char *name), ferry_private_.kokkos_begin_region(name))
KOKKOS_HOOK(pop_profile_region, (void), ferry_private_.kokkos_end())
KOKKOS_HOOK(begin_deep_copy, (kokkos_space to_space, const char *to, const void *to_data, kokkos_space from_space, const char *from),
            ((void)to_space, (void)to_data, (void)from_space, ferry_private_.kokkos_begin_copy(to, from)))
KOKKOS_HOOK(end_deep_copy, (void), ferry_private_.kokkos_end())
KOKKOS_KERNEL(for)
KOKKOS_KERNEL(reduce)
KOKKOS_KERNEL(scan)
// clang-format on
