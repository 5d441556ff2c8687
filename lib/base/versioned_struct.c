/* Copying between a user's version of a public struct and the library's. */
#include "base/versioned_struct.h"

#include <string.h>

static ferry_status read_size(size_t *size, const void *given)
{
    enum { MAX_STRUCT_BYTES = 4096 };
    memcpy(size, given, sizeof *size);
    REQUIRE(
        *size >= sizeof *size && *size <= MAX_STRUCT_BYTES,
        "the struct's size field is %zu: set it to the sizeof the struct, as in `options = {sizeof options}`",
        *size);
    return FERRY_OK;
}

ferry_status versioned_struct_read(void *known, size_t known_size, const void *given)
{
    memset(known, 0, known_size);
    if (!given)
        return FERRY_OK;
    size_t size;
    TRY(read_size(&size, given));
    for (size_t i = known_size; i < size; i++)
        REQUIRE_OR(FERRY_ERR_UNAVAILABLE, ((const char *)given)[i] == 0,
                   "an option is set that Ferry %s does not have", PACKAGE_VERSION);
    memcpy(known, given, size < known_size ? size : known_size);
    return FERRY_OK;
}

ferry_status versioned_struct_write(void *given, const void *known, size_t known_size)
{
    REQUIRE(given, "the result is NULL");
    size_t size;
    TRY(read_size(&size, given));
    memset(given, 0, size);
    memcpy(given, known, size < known_size ? size : known_size);
    memcpy(given, &size, sizeof size);
    return FERRY_OK;
}
