#include "queue/device_time.h"

#include "diagnose/bandwidth.h"
#include "region/stack.h"

#include <ferry/profile.h>
#include <omp.h>
#include <stdlib.h>

/* The ring holds what a host can queue ahead of a GPU, graphs included. */
enum { BATCH = 512, RING_LENGTH = 1 << 17 };

/** What the device writes in the host's memory. */
typedef struct {
    uint64_t delivered;
    _Alignas(64) stamp stamps[RING_LENGTH];
} stamp_ring;

/** What a stamp belongs to. The last three are for a trace. */
typedef struct {
    const region_path *path;
    uint64_t bytes;
    const ferry_site *site;
    uint64_t launched;
    int32_t thread;
} owner;

struct timeline {
    pthread_mutex_t lock; /* recursive, since a routine may call Ferry */
    bool is_busy;
    ferry_context *ctx;
    storage *batch, *ring;
    uint64_t expected, requested, charged; /* counts of stamps: each is at most the one before */
    int32_t track;
    int64_t clock_offset; /* from the device's clock to the host's */
    uint64_t offset_ns, latest_end;
    owner owners[RING_LENGTH];
};

static bool enabled, has_exited;
static const device *timed_device;
static uint64_t untimed;
static _Thread_local int locks_held;

ferry_status ferry_enable_device_time(bool on)
{
    __atomic_store_n(&enabled, on, __ATOMIC_RELAXED);
    return FERRY_OK;
}

bool timelines_are_on(void)
{
    return __atomic_load_n(&enabled, __ATOMIC_RELAXED) && profile_is_recording();
}

static void timeline_free(timeline *line)
{
    storage_release(line->batch);
    storage_release(line->ring);
    free(line);
}

static void *collect_all(void *unused)
{
    (void)timelines_collect(true);
    return unused;
}

static void give_up(ferry_context *ctx)
{
    const timeline *line = __atomic_load_n(&ctx->timeline, __ATOMIC_ACQUIRE);
    if (line)
        __atomic_add_fetch(&untimed, line->expected - line->charged, __ATOMIC_RELAXED);
}

/* An exit from a kernel, a routine or a signal's handler may hold the locks that collecting needs. */
static bool exits_from_inside(void)
{
    return locks_held > 0 || calls_now != CALLS_FOREIGN ||
           (omp_in_parallel() && !timed_device->backend->has_own_clock);
}

/* CUDA shuts down before the report is written, but after a handler that is registered once it runs. The
 * exiting thread's thread_local objects are gone by then, and compute-sanitizer crashes on a launch without
 * its own. */
static void collect_at_exit(void)
{
    pthread_t fresh;
    if (!timed_device || __atomic_load_n(&has_exited, __ATOMIC_RELAXED))
        return;
    if (exits_from_inside())
        contexts_visit(give_up);
    else if (pthread_create(&fresh, NULL, collect_all, NULL) == 0)
        pthread_join(fresh, NULL);
    else
        collect_all(NULL);
    __atomic_store_n(&has_exited, true, __ATOMIC_RELAXED);
}

static void note_device(const device *which)
{
    LOCKED(&array_lock);
    if (timed_device && (timed_device->backend->has_own_clock ||
                         timed_device->backend->is_device > which->backend->is_device ||
                         timed_device->backend == which->backend))
        return;
    __atomic_store_n(&timed_device, which, __ATOMIC_RELEASE);
    (void)atexit(collect_at_exit);
}

static timeline *timeline_create(ferry_context *ctx)
{
    static int32_t tracks;
    timeline *line = calloc(1, sizeof *line), *other = NULL;
    if (!line)
        return NULL;
    if (storage_allocate_own(&line->batch, ctx, MEMORY_DEVICE, BATCH * sizeof(stamp)) == FERRY_OK &&
        storage_allocate_own(&line->ring, ctx, MEMORY_PINNED, sizeof(stamp_ring)) == FERRY_OK) {
        ((stamp_ring *)line->ring->memory)->delivered = 0;
        line->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        line->ctx = ctx;
        line->track = __atomic_add_fetch(&tracks, 1, __ATOMIC_RELAXED);
        note_device(ctx->device);
        if (__atomic_compare_exchange_n(&ctx->timeline, &other, line, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return line;
    }
    timeline_free(line);
    return other;
}

timeline *timeline_lock(ferry_context *ctx)
{
    timeline *line = __atomic_load_n(&ctx->timeline, __ATOMIC_ACQUIRE);
    if (line) {
        locks_held++;
        pthread_mutex_lock(&line->lock);
    }
    return line;
}

void timeline_unlock(timeline *const *line)
{
    if (*line) {
        pthread_mutex_unlock(&(*line)->lock);
        locks_held--;
    }
}

/* No work starts before its launch, so each stamp bounds the offset between the clocks, and the tightest
 * bound is within a launch's latency of it. Old bounds are loosened by as much as the clocks can drift. */
static void align_clocks(timeline *line, const stamp_ring *ring, uint64_t delivered, const clock_anchor *now)
{
    enum { DRIFT = 20000 }; /* 50 parts in a million */
    line->clock_offset =
        line->offset_ns ? line->clock_offset - (int64_t)((now->ns - line->offset_ns) / DRIFT) : INT64_MIN;
    line->offset_ns = now->ns;
    for (uint64_t i = line->charged; i < delivered; i++)
        line->clock_offset =
            larger(line->clock_offset, (int64_t)(clock_ns_at(now, line->owners[i % RING_LENGTH].launched) -
                                                 ring->stamps[i % RING_LENGTH].start));
}

static void trace(timeline *line, const stamp_ring *ring, uint64_t delivered)
{
    clock_anchor now = clock_anchor_now();
    if (line->ctx->backend->has_own_clock)
        align_clocks(line, ring, delivered, &now);
    for (uint64_t i = line->charged; i < delivered; i++) {
        const owner *of = &line->owners[i % RING_LENGTH];
        stamp times = ring->stamps[i % RING_LENGTH];
        int64_t start = (int64_t)clock_ticks_at(&now, times.start + (uint64_t)line->clock_offset);
        int64_t end = (int64_t)clock_ticks_at(&now, times.end + (uint64_t)line->clock_offset);
        start = larger(start, larger((int64_t)line->latest_end, (int64_t)of->launched));
        line->latest_end = (uint64_t)larger(start, end);
        event_add(&(event){EVENT_DEVICE,
                           of->thread,
                           of->path ? of->path->region->name : "work",
                           "device",
                           (uint64_t)start,
                           line->latest_end,
                           of->launched,
                           {line->ctx->backend->name, line->ctx->device->ordinal, line->track},
                           of->bytes,
                           of->site});
    }
}

static void charge_delivered(timeline *line)
{
    const stamp_ring *ring = (const stamp_ring *)line->ring->memory;
    uint64_t delivered = __atomic_load_n(&ring->delivered, __ATOMIC_ACQUIRE);
    if (events_are_kept && delivered > line->charged)
        trace(line, ring, delivered);
    for (; line->charged < delivered; line->charged++) {
        const owner *of = &line->owners[line->charged % RING_LENGTH];
        stamp times = ring->stamps[line->charged % RING_LENGTH];
        path_charge(of->path, SUM_DEVICE_NS, times.end > times.start ? times.end - times.start : 0);
        path_charge(of->path, SUM_DEVICE_BYTES, of->bytes);
        path_charge(of->path, SUM_LAUNCHES, 1);
    }
}

static ferry_status request(timeline *line, const stamp *from)
{
    stamp_ring *ring = (stamp_ring *)line->ring->memory;
    kernel_call call = {KERNEL_DELIVER, .deliver = {from, ring->stamps, &ring->delivered, line->requested,
                                                    line->expected - line->requested, RING_LENGTH}};
    ferry_status status = call.deliver.count
                              ? launch_execute(&(work){line->ctx, {.reason = REASON_PROFILER}, &call})
                              : FERRY_OK;
    line->requested = line->expected = status == FERRY_OK ? line->expected : line->requested;
    charge_delivered(line);
    return status;
}

static ferry_status request_batch(timeline *line)
{
    return request(line, (const stamp *)line->batch->memory);
}

/* Work inside other work, which a routine can queue, is part of that one's time. */
static timeline *begin(ferry_context *ctx, size_t count)
{
    timeline *line = timeline_lock(ctx);
    if (!line && timeline_create(ctx))
        line = timeline_lock(ctx);
    if (line && !line->is_busy && line->expected + count > line->charged + RING_LENGTH)
        charge_delivered(line);
    if (line && !line->is_busy && line->expected + count <= line->charged + RING_LENGTH) {
        line->is_busy = true;
        return line;
    }
    if (!line || !line->is_busy)
        __atomic_add_fetch(&untimed, count, __ATOMIC_RELAXED);
    timeline_unlock(&line);
    return NULL;
}

void timeline_expect(timeline *line, const work *item, uint64_t launched)
{
    bool moves_twice = item->entry.kind & (FERRY_DEVICE_COPY | FERRY_HOST_COPY);
    line->owners[line->expected++ % RING_LENGTH] =
        (owner){region_timed_path(), item->entry.bytes << moves_twice, item->entry.site, launched,
                events_are_kept ? event_thread() : 0};
}

ferry_status timeline_run(const work *item)
{
    region_note_memory(__atomic_load_n(&item->ctx->device->bytes, __ATOMIC_RELAXED));
    timeline *line = timelines_are_on() ? begin(item->ctx, 1) : NULL;
    if (!line)
        return work_execute(item);
    work stamped = *item;
    stamped.times = (stamp *)line->batch->memory + (line->expected - line->requested);
    uint64_t launched = events_are_kept ? clock_ticks() : 0;
    bool lets_go =
        item->kernel && calls_program(item->kernel); /* its threads may call Ferry, and find this busy */
    if (lets_go)
        timeline_unlock(&line);
    ferry_status status = work_execute(&stamped);
    if (lets_go)
        timeline_lock(item->ctx);
    if (status == FERRY_OK)
        timeline_expect(line, item, launched);
    if (line->expected - line->requested == BATCH)
        status = request_batch(line);
    line->is_busy = false;
    timeline_unlock(&line);
    return status;
}

timeline *timeline_begin_replay(ferry_context *ctx, size_t count)
{
    timeline *line = begin(ctx, count);
    if (line)
        (void)request_batch(line); /* a failure shows in the replay */
    return line;
}

ferry_status timeline_end_replay(timeline *line, const stamp *stamps)
{
    if (!line)
        return FERRY_OK;
    ferry_status status = request(line, stamps);
    line->is_busy = false;
    timeline_unlock(&line);
    return status;
}

static void collect(ferry_context *ctx)
{
    SCOPED(timeline_unlock) timeline *const line = timeline_lock(ctx);
    if (!line || line->is_busy || line->charged == line->expected)
        return;
    if (device_is_gone(ctx->device)) {
        give_up(ctx);
        line->charged = line->requested = line->expected;
    } else if (request_batch(line) == FERRY_OK &&
               work_execute(&(work){ctx, {.reason = REASON_PROFILER}}) == FERRY_OK) {
        charge_delivered(line);
    }
}

void timeline_close(ferry_context *ctx)
{
    if (!ctx->timeline)
        return;
    collect(ctx);
    give_up(ctx);
    timeline_free(ctx->timeline);
}

timeline_summary timelines_collect(bool measures_rate)
{
    const device *which = __atomic_load_n(&timed_device, __ATOMIC_ACQUIRE);
    if (!which)
        return (timeline_summary){.untimed = __atomic_load_n(&untimed, __ATOMIC_RELAXED)};
    bool is_running = !__atomic_load_n(&has_exited, __ATOMIC_RELAXED);
    if (is_running)
        contexts_visit(collect);
    return (timeline_summary){which->backend->name,
                              device_copy_rate((device *)which, is_running && measures_rate),
                              __atomic_load_n(&untimed, __ATOMIC_RELAXED)};
}

void timelines_after_fork(void)
{
    timed_device = NULL;
    untimed = 0;
    for (const device *each = devices_opened(); each; each = each->next)
        for (size_t i = 0; i < each->contexts.count; i++)
            each->contexts.items[i]->timeline = NULL;
}
