/* The table of backends, and finding one by its name. */
#include "base/backends.h"

#include "base/ascii.h"
#include "base/text.h"

#include <string.h>

backend backends[BACKEND_COUNT] = {
#define BACKEND(id, ...) {.name = #id, __VA_ARGS__},
#include "base/backend_list.h"
#undef BACKEND
};

static const backend *find(const char *name, size_t length)
{
    for (const backend *each = backends; each < backends + BACKEND_COUNT; each++)
        if (strlen(each->name) == length && ascii_same_prefix(each->name, name, length))
            return each;
    return NULL;
}

const backend *backend_named(const char *name)
{
    return find(name, strlen(name));
}

ferry_status backend_parse_name(const backend **out, uint64_t *device, const char *name)
{
    size_t length = strcspn(name, ":");
    *out = find(name, length);
    *device = 0;
    bool has_number = *out && name[length] && (*out)->has_numbered_devices &&
                      parse_amount(device, name + length + 1, false) == FERRY_OK;
    if (has_number || (*out && !name[length]) || ascii_same(name, "auto"))
        return FERRY_OK;
    SCOPED_TEXT(names);
    for (const backend *each = backends; each < backends + BACKEND_COUNT; each++) {
        text_add(&names, "%s%s", each > backends ? ", " : "", each->name);
        if (each->has_numbered_devices)
            text_add(&names, ", %s:N", each->name);
    }
    return FAIL(FERRY_ERR_ARGUMENT, "\"%.100s\" is not a backend: use %s or auto", name, text_string(&names));
}
