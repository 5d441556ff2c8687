/* Checking the size field of a public struct, and copying the struct. */
#include "base/versioned_struct.h"

#include <string.h>

static ferry_status check_size(const void *given, size_t known_size)
{
    size_t size;
    memcpy(&size, given, sizeof size);
    REQUIRE(
        size == known_size,
        "the struct's size field is %zu: set it to the sizeof the struct, as in `options = {sizeof options}`",
        size);
    return FERRY_OK;
}

ferry_status versioned_struct_read(void *known, size_t known_size, const void *given)
{
    memset(known, 0, known_size);
    if (!given)
        return FERRY_OK;
    TRY(check_size(given, known_size));
    memcpy(known, given, known_size);
    return FERRY_OK;
}

ferry_status versioned_struct_write(void *given, const void *known, size_t known_size)
{
    REQUIRE(given, "the result is NULL");
    TRY(check_size(given, known_size));
    memcpy(given, known, known_size);
    memcpy(given, &known_size, sizeof known_size);
    return FERRY_OK;
}
