/* CUPTI's functions, which are found at run time, and its results as errors. */
#include "profile/observe/cupti/library.h"

#include "base/module.h"

cupti_functions cupti;

ferry_status cupti_load(void)
{
    void *library = toolkit_open(CUPTI_LIBRARY);
#define FIND(name) &&FIND_SYMBOL(cupti, library, "cupti", name)
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, library CUPTI_FUNCTIONS(FIND),
               "CUPTI is unavailable: " CUPTI_LIBRARY
               " is neither on the library path nor in the toolkit that Ferry was built with");
    return FERRY_OK;
}

ferry_status cupti_check(CUptiResult result)
{
    if (result == CUPTI_SUCCESS)
        return FERRY_OK;
    const char *name = "an unknown error";
    (void)cupti.GetResultString(result, &name);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        name = "another tool has it, and a process has room for one";
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        name = "this user has no permission to profile the GPU";
    if (result == CUPTI_ERROR_NOT_INITIALIZED)
        name = "it could not start, perhaps for want of an NVIDIA driver";
    return FAIL(FERRY_ERR_UNAVAILABLE, "CUPTI is unavailable: %s", name);
}
