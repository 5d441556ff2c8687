/* CUPTI's activity records. Each version of a struct starts with the one before, so the oldest that has the
 * fields reads them all. */
#include "profile/observe/cupti/library.h"

#include "base/clock.h"
#include "profile/analysis/order.h"
#include "profile/analysis/overheads.h"
#include "profile/analysis/timeline.h"
#include "profile/observe/activity_log.h"
#include "profile/region/registry.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 4 << 20, MAX_BUFFERS = 64 };

/* The empty kernel with which Ferry times a copy or a library call. No report shows it. */
static const char time_marker_name[] = "ferry_time_marker";

static int buffers;
static int latest_gpu = -1;
static uint64_t clock_offset_ns; /* from CUPTI's clock, by default the calendar's, to clock_ns */

static const char *word_at(const char *const *words, size_t count, unsigned index)
{
    return index < count ? words[index] : "unknown";
}

#define WORD(index, ...) \
    word_at((const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})), index)

static const char *memory_name(unsigned kind)
{
    return WORD(kind, "unknown", "pageable", "pinned", "device", "array", "managed", "device", "managed");
}

static const char *cache_name(unsigned preference)
{
    return WORD(preference, "none", "shared", "L1", "equal");
}

#define ON_DEVICE(kind, name, record)                                                        \
    kind, (record)->correlationId, name, (record)->start, (record)->end, (record)->deviceId, \
        (record)->contextId, (record)->streamId, (record)->graphId, (record)->channelID, "CUDA"

#define COPY(record)                                                                                  \
    (activity)                                                                                        \
    {                                                                                                 \
        ON_DEVICE(ACTIVITY_MEMCPY,                                                                    \
                  WORD((record)->copyKind, "unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", \
                       "DtoA", "DtoD", "HtoH", "PtoP"),                                               \
                  record),                                                                            \
            .copy = {                                                                                 \
                (record)->bytes,                                                                      \
                memory_name((record)->srcKind),                                                       \
                memory_name((record)->dstKind)                                                        \
            }                                                                                         \
    }

static activity read_kernel(const CUpti_ActivityKernel8 *k)
{
    return (activity){ON_DEVICE(ACTIVITY_KERNEL, k->name ? k->name : "?", k),
                      .kernel = {.grid = {(uint32_t)k->gridX, (uint32_t)k->gridY, (uint32_t)k->gridZ},
                                 .block = {(uint32_t)k->blockX, (uint32_t)k->blockY, (uint32_t)k->blockZ},
                                 .cluster = {k->clusterX, k->clusterY, k->clusterZ},
                                 .static_shared = (uint32_t)k->staticSharedMemory,
                                 .dynamic_shared = (uint32_t)k->dynamicSharedMemory,
                                 .registers = k->registersPerThread,
                                 .cache_requested = cache_name(k->cacheConfig.config.requested),
                                 .cache_executed = cache_name(k->cacheConfig.config.executed)}};
}

static activity read_call(const CUpti_ActivityAPI *call, char name[128])
{
    bool is_runtime = call->kind == CUPTI_ACTIVITY_KIND_RUNTIME;
    const char *versioned = NULL;
    (void)cupti.GetCallbackName(is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
                                call->cbid, &versioned);
    versioned = versioned ? versioned : "?";
    (void)snprintf(name, 128, "%.*s", (int)strcspn(versioned, "_"), versioned);
    return (activity){.kind = is_runtime ? ACTIVITY_RUNTIME : ACTIVITY_DRIVER,
                      .correlation = call->correlationId,
                      .name = name,
                      .start = call->start,
                      .end = call->end};
}

static activity read_wait(const CUpti_ActivitySynchronization *wait)
{
    return (activity){.kind = ACTIVITY_SYNC,
                      .correlation = wait->correlationId,
                      .name = WORD(wait->type, "unknown", "for an event",
                                   "of a stream for an event, which the host does not wait for",
                                   "for a stream", "for a context"),
                      .start = wait->start,
                      .end = wait->end,
                      .context = wait->contextId,
                      .stream = wait->streamId};
}

/* CUPTI delivers the probe's records on any thread, but all within the flush that asks for them. The first
 * are those of kernels that were queued behind one another. */
static double gaps[12];
static size_t gap_count;
static uint64_t latest_end_ns;

static void take_probe(uint64_t start_ns, uint64_t end_ns)
{
    if (latest_end_ns && start_ns > latest_end_ns && gap_count < COUNT_OF(gaps))
        gaps[gap_count++] = (double)(start_ns - latest_end_ns);
    latest_end_ns = end_ns;
}

double records_probe_gap_ns(void)
{
    (void)cupti.ActivityFlushAll(0);
    return median_of(gaps, gap_count);
}

static void take(const CUpti_Activity *record)
{
    const CUpti_ActivityMemset4 *set = (const CUpti_ActivityMemset4 *)record;
    char name[128];
    activity happened;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        happened = read_kernel((const CUpti_ActivityKernel8 *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY: happened = COPY((const CUpti_ActivityMemcpy5 *)record); break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2: happened = COPY((const CUpti_ActivityMemcpyPtoP4 *)record); break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        happened =
            (activity){ON_DEVICE(ACTIVITY_MEMSET, "memset", set),
                       .copy = {.bytes = set->bytes, .from = NULL, .to = memory_name(set->memoryKind)}};
        break;
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: happened = read_call((const CUpti_ActivityAPI *)record, name); break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        happened = read_wait((const CUpti_ActivitySynchronization *)record);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: managed_take_record(record, clock_offset_ns); return;
    default: return;
    }
    if (happened.kind == ACTIVITY_KERNEL && strcmp(happened.name, time_marker_name) == 0)
        return;
    if (happened.kind == ACTIVITY_KERNEL && strcmp(happened.name, PROBE_KERNEL) == 0) {
        take_probe(happened.start, happened.end);
        return;
    }
    bool has_times = happened.start != 0 && happened.end != 0;
    if (happened.kind <= ACTIVITY_MEMSET)
        __atomic_store_n(&latest_gpu, (int)happened.device, __ATOMIC_RELAXED);
    happened.start = has_times ? happened.start + clock_offset_ns : 0;
    happened.end = has_times ? happened.end + clock_offset_ns : 0;
    observer_add_activity(happened);
}

/* Without a buffer, CUPTI drops the records and counts them. */
static void CUPTIAPI provide_buffer(uint8_t **buffer, size_t *bytes, size_t *max_records)
{
    *buffer =
        __atomic_add_fetch(&buffers, 1, __ATOMIC_RELAXED) <= MAX_BUFFERS ? calloc(1, BUFFER_BYTES) : NULL;
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
    if (!*buffer)
        __atomic_sub_fetch(&buffers, 1, __ATOMIC_RELAXED);
}

static void CUPTIAPI read_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t filled)
{
    (void)bytes;
    for (CUpti_Activity *record = NULL;
         filled > 0 && cupti.ActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;)
        take(record);
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
        activities_dropped(dropped);
    __atomic_sub_fetch(&buffers, buffer != NULL, __ATOMIC_RELAXED);
    free(buffer);
}

ferry_status records_register(void)
{
    static bool is_registered;
    if (__atomic_exchange_n(&is_registered, true, __ATOMIC_RELAXED))
        return FERRY_OK;
    uint64_t theirs = 0;
    TRY(cupti_check(cupti.GetTimestamp(&theirs)));
    (void)cupti.GetTimestamp(&theirs); /* the first call is slow */
    clock_offset_ns = clock_ns() - theirs;
    return cupti_check(cupti.ActivityRegisterCallbacks(provide_buffer, read_buffer));
}

static ferry_status apply_to_kinds(CUptiResult (*change)(CUpti_ActivityKind))
{
    static const struct {
        activity_kind enabled;
        CUpti_ActivityKind kind;
    } kinds[] = {
        {ACTIVITY_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}, /* plain KERNEL would serialise them */
        {ACTIVITY_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY},
        {ACTIVITY_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2},
        {ACTIVITY_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET},
        {ACTIVITY_RUNTIME, CUPTI_ACTIVITY_KIND_RUNTIME},
        {ACTIVITY_DRIVER, CUPTI_ACTIVITY_KIND_DRIVER},
        {ACTIVITY_SYNC, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (observer_enabled().activities >> kinds[i].enabled & 1)
            TRY(cupti_check(change(kinds[i].kind)));
    return FERRY_OK;
}

/* Under --profile range this does nothing until a range begins, so that a warm-up runs at full speed. */
ferry_status records_enable(void)
{
    static bool is_enabled;
    unsigned enabled = observer_enabled().activities;
    if (!enabled || !profile_is_recording() || __atomic_exchange_n(&is_enabled, true, __ATOMIC_RELAXED))
        return FERRY_OK;
    TRY(records_register());
    if (keeps_order && (enabled >> ACTIVITY_KERNEL & 1) && (enabled >> ACTIVITY_MEMCPY & 1))
        timeline_start();
    return apply_to_kinds(cupti.ActivityEnable);
}

void records_set_collecting(bool collects)
{
    (void)apply_to_kinds(collects ? cupti.ActivityEnable : cupti.ActivityDisable);
}

/* CUPTI keeps a buffer while one of its records has no end. */
int records_wait_for_idle_gpu(void)
{
    enum { TRIES = 50, PAUSE_US = 2000 };
    for (int tries = 0; tries < TRIES; tries++) {
        (void)cupti.ActivityFlushAll(0);
        if (__atomic_load_n(&buffers, __ATOMIC_RELAXED) == 0)
            return __atomic_load_n(&latest_gpu, __ATOMIC_RELAXED);
        usleep(PAUSE_US);
    }
    return -1;
}
