/* Mirrors: a host buffer and a device array, of which the stale one is refreshed when it is asked for. */
#include "array/array.h"

#include <ferry/mirror.h>
#include <stdlib.h>

typedef enum { HOST_SIDE, DEVICE_SIDE } side;

struct ferry_mirror {
    ferry_array *array;
    void *host;
    bool owns_host;
    bool stale[2];
};

ferry_status ferry_mirror_create_at(ferry_site site, ferry_mirror **out, ferry_context *ctx,
                                    ferry_dtype dtype, int ndim, const int64_t *shape, void *host)
{
    REQUIRE_OUTPUT(out, "mirror");
    ferry_mirror *mirror = malloc(sizeof *mirror);
    REQUIRE_MEMORY(mirror);
    *mirror = (ferry_mirror){.host = host, .owns_host = !host, .stale[DEVICE_SIDE] = host != NULL};
    ferry_status status = ferry_zeros_at(site, &mirror->array, ctx, dtype, ndim, shape);
    if (status == FERRY_OK && !host && !(mirror->host = calloc(1, array_bytes(mirror->array) + 1)))
        status = OUT_OF_MEMORY();
    if (status == FERRY_OK)
        *out = mirror;
    else
        ferry_mirror_free(mirror);
    return status;
}

/* A copy that fails or is forbidden changes no state. */
static ferry_status acquire(ferry_site site, ferry_mirror *mirror, side wanted, ferry_access access)
{
    REQUIRE(mirror, "the mirror is NULL");
    REQUIRE(access >= FERRY_READ && access <= FERRY_OVERWRITE, "%d is not a ferry_access", (int)access);
    REQUIRE(!array_context(mirror->array)->capture, "a mirror cannot follow a graph's replays: ask for its "
                                                    "array before the capture, and before each replay");
    size_t bytes = array_bytes(mirror->array);
    if (mirror->stale[wanted] && access != FERRY_OVERWRITE)
        TRY(wanted == HOST_SIDE ? ferry_to_host_at(site, mirror->host, mirror->array, bytes)
                                : ferry_to_device_at(site, mirror->array, mirror->host, bytes));
    mirror->stale[wanted] = false;
    mirror->stale[!wanted] |= access != FERRY_READ;
    return FERRY_OK;
}

ferry_status ferry_mirror_host_at(ferry_site site, void **out, ferry_mirror *mirror, ferry_access access)
{
    ferry_status status = acquire(site, mirror, HOST_SIDE, access);
    if (out)
        *out = status == FERRY_OK ? mirror->host : NULL;
    return status;
}

ferry_status ferry_mirror_device_at(ferry_site site, ferry_array **out, ferry_mirror *mirror,
                                    ferry_access access)
{
    ferry_status status = acquire(site, mirror, DEVICE_SIDE, access);
    if (out)
        *out = status == FERRY_OK ? mirror->array : NULL;
    return status;
}

void ferry_mirror_free(ferry_mirror *mirror)
{
    if (!mirror)
        return;
    ferry_release(mirror->array);
    if (mirror->owns_host)
        free(mirror->host);
    free(mirror);
}
