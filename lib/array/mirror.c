/* Mirrors: a host buffer and a device array, of which the stale one is refreshed when it is asked for. The
 * array's block reports each use, so the mirror also sees writes that the program did not announce, such as a
 * graph's. Only sim can see the host's accesses. */
#include "array/array.h"

#include "base/site.h"

#include <ferry/mirror.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { HOST_SIDE, DEVICE_SIDE } side;

struct ferry_mirror {
    storage_observer observer; /* first, so that a pointer to it is one to the mirror */
    ferry_array *array;
    void *host;
    size_t host_bytes; /* whole pages, if the mirror owns them */
    bool owns_host, is_copying;
    bool stale[2];
    const ferry_site *asked_at; /* the latest call that asked for a side */
};

/* The host may not touch a stale buffer, nor write one that the device's side equals. */
static void watch_host(const ferry_mirror *mirror, bool is_lifted)
{
    const backend_ops *ops = array_context(mirror->array)->backend->ops;
    host_watch watch = {.start = mirror->host, .bytes = mirror->host_bytes, .site = mirror->asked_at};
    watch.forbids_reads = !is_lifted && mirror->stale[HOST_SIDE];
    watch.forbids_writes = !is_lifted && !mirror->stale[DEVICE_SIDE];
    if (ops->watch_host)
        ops->watch_host(&watch);
}

static ferry_status on_device_use(storage_observer *observer, bool writes)
{
    ferry_mirror *mirror = (ferry_mirror *)observer;
    if (mirror->is_copying)
        return FERRY_OK;
    REQUIRE(
        !mirror->stale[DEVICE_SIDE],
        "a mirror's array is stale, since its host side was asked for at %s: ask for the device's side first",
        label_site(mirror->asked_at).string);
    if (writes && !mirror->stale[HOST_SIDE]) {
        mirror->stale[HOST_SIDE] = true;
        watch_host(mirror, false);
    }
    return FERRY_OK;
}

static ferry_status allocate_host(ferry_mirror *mirror)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    mirror->host_bytes = (mirror->host_bytes / page + 1) * page;
    mirror->host = aligned_alloc(page, mirror->host_bytes);
    REQUIRE_MEMORY(mirror->host);
    memset(mirror->host, 0, mirror->host_bytes);
    return FERRY_OK;
}

ferry_status ferry_mirror_create_at(ferry_site site, ferry_mirror **out, ferry_context *ctx,
                                    ferry_dtype dtype, int ndim, const int64_t *shape, void *host)
{
    REQUIRE_OUTPUT(out, "mirror");
    ferry_mirror *mirror = malloc(sizeof *mirror);
    REQUIRE_MEMORY(mirror);
    *mirror = (ferry_mirror){.observer = {.on_use = on_device_use},
                             .host = host,
                             .owns_host = !host,
                             .stale[DEVICE_SIDE] = host != NULL,
                             .asked_at = site_intern(site)};
    ferry_status status = ferry_zeros_at(site, &mirror->array, ctx, dtype, ndim, shape);
    if (status == FERRY_OK) {
        mirror->host_bytes = array_bytes(mirror->array);
        mirror->array->block->observer = &mirror->observer;
    }
    if (status == FERRY_OK && !host)
        status = allocate_host(mirror);
    if (status == FERRY_OK)
        *out = mirror;
    else
        ferry_mirror_free(mirror);
    return status;
}

static ferry_status refresh(ferry_site site, ferry_mirror *mirror, side wanted)
{
    size_t bytes = array_bytes(mirror->array);
    mirror->is_copying = true;
    ferry_status status = wanted == HOST_SIDE ? ferry_to_host_at(site, mirror->host, mirror->array, bytes)
                                              : ferry_to_device_at(site, mirror->array, mirror->host, bytes);
    mirror->is_copying = false;
    return status;
}

/* A copy that fails or is forbidden changes no state. */
static ferry_status acquire(ferry_site site, ferry_mirror *mirror, side wanted, ferry_access access)
{
    REQUIRE(mirror, "the mirror is NULL");
    REQUIRE(access >= FERRY_READ && access <= FERRY_OVERWRITE, "%d is not a ferry_access", (int)access);
    REQUIRE(!array_context(mirror->array)->capture,
            "a mirror cannot be asked for inside a capture: ask for its array before");
    watch_host(mirror, true);
    ferry_status status = FERRY_OK;
    if (mirror->stale[wanted] && access != FERRY_OVERWRITE)
        status = refresh(site, mirror, wanted);
    if (status == FERRY_OK) {
        mirror->stale[wanted] = false;
        mirror->stale[!wanted] |= access != FERRY_READ;
        mirror->asked_at = site_intern(site);
    }
    watch_host(mirror, false);
    return status;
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
    if (mirror->array) {
        mirror->asked_at = NULL;
        watch_host(mirror, true);
        mirror->array->block->observer = NULL;
    }
    ferry_release(mirror->array);
    if (mirror->owns_host)
        free(mirror->host);
    free(mirror);
}
