/* Reading and setting the variables that make CUDA and NVTX load Ferry's module. */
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
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, absolute, "%s is missing: it needs a build with CUPTI",
               INJECTED_MODULE);
    bool set = (injection_is_other(CUDA_TOOL_VARIABLE) || setenv(CUDA_TOOL_VARIABLE, absolute, 1) == 0) &&
               (injection_is_other(NVTX_TOOL_VARIABLE) || setenv(NVTX_TOOL_VARIABLE, absolute, 1) == 0);
    free(absolute);
    REQUIRE_MEMORY(set);
    return FERRY_OK;
}
