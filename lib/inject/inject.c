/* The module that CUDA and NVTX load into a program. It links the library, so the loader joins it to a Ferry
 * that is already there, and otherwise brings one. */
#include "base/affinity.h"
#include "base/injection.h"
#include "process/private_api.h"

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
