#include "backend/registry.h"

#include "base/text.h"

#include <strings.h>

const char *const backend_names[BACKEND_COUNT] = {"host", "sim", "cuda"};

ferry_status backend_parse_name(int *index, uint64_t *device, const char *name)
{
    *device = 0;
    *index = BACKEND_CUDA;
    if (strncasecmp(name, "cuda:", 5) == 0 && parse_amount(device, name + 5, false) == FERRY_OK)
        return FERRY_OK;
    for (*index = 0; *index < BACKEND_COUNT; ++*index)
        if (strcasecmp(name, backend_names[*index]) == 0)
            return FERRY_OK;
    REQUIRE(strcasecmp(name, "auto") == 0, "\"%.100s\" is not a backend: use host, sim, cuda, cuda:N or auto",
            name);
    return FERRY_OK;
}
