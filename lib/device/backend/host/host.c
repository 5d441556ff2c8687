/* The host backend's functions. Every command runs before its call returns, so a wait has nothing to do. */
#include "device/backend/host/host.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/kernels.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

ferry_status one_device(int *count)
{
    *count = 1;
    return FERRY_OK;
}

static ferry_status describe(device_info *out, int device)
{
    (void)device;
    int threads = host_threads(INT64_MAX);
    (void)snprintf(out->name, sizeof out->name, "%d OpenMP thread%s", threads, plural((uint64_t)threads));
    out->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return FERRY_OK;
}

ferry_status host_open_stream(backend_stream **out, int device, void *const *adopted)
{
    *out = calloc(1, sizeof **out);
    REQUIRE_MEMORY(*out);
    (*out)->device = device;
    (*out)->adopted = adopted != NULL;
    (*out)->aliases = adopted && *adopted;
    return FERRY_OK;
}

static void close_stream(backend_stream *stream)
{
    free(stream);
}

void *host_native_stream(backend_stream *stream)
{
    return stream;
}

fault *host_fault_slot(backend_stream *stream)
{
    return &stream->first_fault;
}

static ferry_status already_in_order(backend_stream *stream, backend_stream *other)
{
    (void)stream, (void)other;
    return FERRY_OK;
}

static memory_kind locate(const void *pointer)
{
    (void)pointer;
    return MEMORY_PAGEABLE;
}

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, LARGE = 2 * HUGE_PAGE };

/* Large arrays lie on huge pages, and each starts at another offset in its first. At equal offsets, a
 * processor mistakes the loads from one for loads of what it has just stored to another: on a Xeon, that
 * tripled a stencil's time. The pages are not touched here, so each lands on the NUMA node of the thread that
 * first writes it. */
static ferry_status allocate(void **out, backend_stream *stream, memory_kind kind, size_t bytes)
{
    enum { STAGGER = 4096 + 256, OFFSETS = 16 };
    static unsigned count;
    (void)stream, (void)kind;
    if (bytes < LARGE) {
        REQUIRE_MEMORY(posix_memalign(out, CACHE_LINE, bytes) == 0);
        return FERRY_OK;
    }
    size_t offset = (size_t)(__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % OFFSETS) * STAGGER;
    REQUIRE_MEMORY(bytes + offset >= bytes && posix_memalign(out, HUGE_PAGE, bytes + offset) == 0);
    (void)madvise(*out, bytes + offset, MADV_HUGEPAGE);
    *out = (char *)*out + offset;
    return FERRY_OK;
}

static void release(backend_stream *stream, memory_kind kind, void *pointer, size_t bytes)
{
    (void)stream, (void)kind;
    free((char *)pointer - (bytes < LARGE ? 0 : (uintptr_t)pointer % HUGE_PAGE));
}

/* Run a kernel, or without one a copy, now. */
static void host_execute(const kernel_call *kernel, const copy_call *copy, timestamps *times)
{
    uint64_t start = times ? clock_ns() : 0;
    if (kernel)
        host_run(kernel);
    else if (copy)
        host_copy(copy->to, copy->from, copy->bytes);
    if (times)
        *times = (timestamps){.start = start, .end = clock_ns()};
}

void host_execute_for_sim(const kernel_call *kernel, const copy_call *copy, timestamps *times)
{
    bool was_sparing = host_spare_threads(true);
    host_execute(kernel, copy, times);
    (void)host_spare_threads(was_sparing);
}

static ferry_status copy(backend_stream *stream, const copy_call *call, timestamps *times)
{
    (void)stream;
    host_execute(NULL, call, times);
    return FERRY_OK;
}

static ferry_status wait_for_stream(backend_stream *stream)
{
    (void)stream;
    return FERRY_OK;
}

static ferry_status wait_for_device(int device)
{
    (void)device;
    return FERRY_OK;
}

ferry_status host_prepare_kernel(size_t *workspace_bytes, backend_stream *stream, const kernel_call *call)
{
    (void)stream;
    const char *missing = host_prepare(workspace_bytes, call);
    REQUIRE_OR(FERRY_ERR_UNAVAILABLE, !missing, "%s", missing);
    return FERRY_OK;
}

static ferry_status start(backend_stream *stream, const kernel_call *call, timestamps *times)
{
    (void)stream;
    host_execute(call, NULL, times);
    return FERRY_OK;
}

ferry_status host_load(const backend_ops **out)
{
    static const backend_ops ops = {
        .count_devices = one_device,
        .describe = describe,
        .open_stream = host_open_stream,
        .drain_stream = wait_for_stream,
        .close_stream = close_stream,
        .native_stream = host_native_stream,
        .fault_slot = host_fault_slot,
        .stream_wait_stream = already_in_order,
        .locate = locate,
        .memory = {.allocate = allocate, .release = release},
        .transfer = {.copy = copy, .wait = wait_for_stream, .wait_for_device = wait_for_device},
        .launch = {.prepare = host_prepare_kernel, .start = start},
    };
    *out = &ops;
    return FERRY_OK;
}
