/* Reading and setting the variables that make runtimes load Ferry's module. */
#include "base/injection.h"

#include "base/module.h"

#include <string.h>

bool injection_is_ferry(const char *variable)
{
    const char *path = getenv(variable), *name = path ? strrchr(path, '/') : NULL;
    return name && strcmp(name + 1, INJECTED_MODULE) == 0;
}

bool injection_is_other(const char *variable)
{
    const char *path = getenv(variable);
    return path && *path && !injection_is_ferry(variable);
}

ferry_status injection_request(const void *inside)
{
    SCOPED_TEXT(path);
    TRY(module_path(&path, inside, INJECTED_MODULE));
    char *absolute = realpath(text_string(&path), NULL);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, absolute, "%s is missing", INJECTED_MODULE);
    /* Kokkos refuses to start if its variable and that variable's older name differ. */
    const char *const variables[] = {CUDA_TOOL_VARIABLE, NVTX_TOOL_VARIABLE, "OMP_TOOL_LIBRARIES",
                                     getenv("KOKKOS_PROFILE_LIBRARY") ? "KOKKOS_PROFILE_LIBRARY"
                                                                      : "KOKKOS_TOOLS_LIBS"};
    bool set = true;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        set &= injection_is_other(variables[i]) || setenv(variables[i], absolute, 1) == 0;
    free(absolute);
    REQUIRE_MEMORY(set);
    return FERRY_OK;
}
