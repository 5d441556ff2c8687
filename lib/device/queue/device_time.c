/* The device timer of a context: handing each command a slot for its timestamps, copying the slots to the
 * host in batches, and charging the times to regions and to the trace. */
#include "device/queue/device_time.h"

#include "device/context/storage.h"
#include "device/queue/execute.h"
#include "profile/analysis/order.h"
#include "profile/analysis/timeline.h"
#include "profile/region/stack.h"

#include <omp.h>
#include <stdlib.h>

/* The ring is longer than the number of commands that a host can queue ahead of a GPU, graphs included. */
enum { BATCH = 512, RING_LENGTH = 1 << 17 };

/** Pinned host memory, into which the device copies timestamps and then counts them as delivered. */
typedef struct {
    uint64_t delivered;
    _Alignas(64) timestamps slots[RING_LENGTH];
} timestamp_ring;

/** The command that a pair of timestamps belongs to. */
typedef struct {
    const region_path *path;
    uint64_t bytes;
    const ferry_site *site;
    uint64_t launched_ticks; /* these three are for the trace and the timeline */
    int32_t thread;
    ferry_kinds kind;
} timed_command;

struct device_timer {
    pthread_mutex_t lock; /* guards the rest; recursive, since a user's routine may call Ferry */
    bool is_busy;         /* a command is being timed */
    ferry_context *ctx;
    storage *batch, *ring;
    uint64_t expected, requested, charged; /* commands queued, asked to be copied back, and charged */
    int32_t track;
    int64_t clock_offset_ns; /* from the device's clock to the host's */
    uint64_t aligned_at_ns, latest_end_ticks;
    timed_command commands[RING_LENGTH];
};

void (*device_time_exit_handler)(void);

static device *timed_device;
static uint64_t untimed;
static _Thread_local int locks_held;

static void timer_free(device_timer *timer)
{
    storage_release(timer->batch);
    storage_release(timer->ring);
    free(timer);
}

static void count_as_untimed(ferry_context *ctx)
{
    const device_timer *timer = __atomic_load_n(&ctx->timer, __ATOMIC_ACQUIRE);
    if (timer)
        __atomic_add_fetch(&untimed, timer->expected - timer->charged, __ATOMIC_RELAXED);
}

static int priority_of(const device *which)
{
    return which ? 1 + which->backend->is_device + which->backend->is_gpu : 0;
}

static void note_device(device *which)
{
    LOCKED(&device_lock);
    if (priority_of(which) <= priority_of(timed_device))
        return;
    __atomic_store_n(&timed_device, which, __ATOMIC_RELEASE);
    (void)atexit(device_time_exit_handler);
}

static context_close_hook close_timer;

static device_timer *timer_create_for(ferry_context *ctx)
{
    static int32_t tracks;
    device_timer *timer = calloc(1, sizeof *timer), *other = NULL;
    if (!timer)
        return NULL;
    if (storage_allocate_internal(&timer->batch, ctx, MEMORY_DEVICE, BATCH * sizeof(timestamps)) ==
            FERRY_OK &&
        storage_allocate_internal(&timer->ring, ctx, MEMORY_PINNED, sizeof(timestamp_ring)) == FERRY_OK) {
        ((timestamp_ring *)timer->ring->memory)->delivered = 0;
        timer->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        timer->ctx = ctx;
        if (ctx->backend->is_gpu && keeps_order)
            timeline_start();
        timer->track = __atomic_add_fetch(&tracks, 1, __ATOMIC_RELAXED);
        note_device(ctx->device);
        context_on_close(ctx, close_timer);
        if (__atomic_compare_exchange_n(&ctx->timer, &other, timer, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return timer;
    }
    timer_free(timer);
    return other;
}

device_timer *device_timer_lock(ferry_context *ctx)
{
    device_timer *timer = __atomic_load_n(&ctx->timer, __ATOMIC_ACQUIRE);
    if (timer) {
        locks_held++;
        pthread_mutex_lock(&timer->lock);
    }
    return timer;
}

void device_timer_unlock(device_timer *const *timer)
{
    if (*timer) {
        pthread_mutex_unlock(&(*timer)->lock);
        locks_held--;
    }
}

/* Estimate the offset from the device's clock to the host's. No command starts before its launch, so each
 * start time bounds the offset, and the tightest bound is within one launch latency of the truth. Old bounds
 * are loosened by as much as the clocks can drift. */
static void align_clocks(device_timer *timer, const timestamp_ring *ring, uint64_t delivered,
                         const clock_anchor *now)
{
    enum { NS_PER_NS_OF_DRIFT = 20000 }; /* 50 parts in a million */
    timer->clock_offset_ns =
        timer->aligned_at_ns
            ? timer->clock_offset_ns - (int64_t)((now->ns - timer->aligned_at_ns) / NS_PER_NS_OF_DRIFT)
            : INT64_MIN;
    timer->aligned_at_ns = now->ns;
    for (uint64_t i = timer->charged; i < delivered; i++)
        timer->clock_offset_ns =
            max64(timer->clock_offset_ns,
                  (int64_t)(clock_ns_at(now, timer->commands[i % RING_LENGTH].launched_ticks) -
                            ring->slots[i % RING_LENGTH].start));
}

/* Apart from CUPTI's numbers, which have 32 bits. */
static uint64_t work_number(const device_timer *timer, uint64_t index)
{
    return (uint64_t)timer->track << 40 | index;
}

static bool needs_launch_times(void)
{
    return tracing_is_on || timeline_is_on();
}

static void add_to_timeline(const device_timer *timer, uint64_t index, uint64_t start)
{
    const timed_command *of = &timer->commands[index % RING_LENGTH];
    device_span ran = {.start = start, .end = timer->latest_end_ticks, .launched = of->launched_ticks};
    if (!of->kind)
        timeline_add_kernel(ran);
    else
        timeline_add_copy((copy_id){.work = work_number(timer, index),
                                    .bytes = of->bytes >> (of->kind == FERRY_DEVICE_COPY)},
                          ran);
}

static void place_on_host_clock(device_timer *timer, const timestamp_ring *ring, uint64_t delivered)
{
    clock_anchor now = clock_anchor_now();
    if (timer->ctx->backend->is_gpu)
        align_clocks(timer, ring, delivered, &now);
    for (uint64_t i = timer->charged; i < delivered; i++) {
        const timed_command *of = &timer->commands[i % RING_LENGTH];
        timestamps times = ring->slots[i % RING_LENGTH];
        int64_t start = (int64_t)clock_ticks_at(&now, times.start + (uint64_t)timer->clock_offset_ns);
        int64_t end = (int64_t)clock_ticks_at(&now, times.end + (uint64_t)timer->clock_offset_ns);
        start = max64(start, max64((int64_t)timer->latest_end_ticks, (int64_t)of->launched_ticks));
        timer->latest_end_ticks = (uint64_t)max64(start, end);
        if (timer->ctx->backend->is_gpu && timeline_is_on())
            add_to_timeline(timer, i, (uint64_t)start);
        if (!tracing_is_on)
            continue;
        event_add(&(event){.type = EVENT_DEVICE,
                           .thread = of->thread,
                           .name = of->path ? of->path->region->name : "work",
                           .category = "device",
                           .start = (uint64_t)start,
                           .end = timer->latest_end_ticks,
                           .launched = of->launched_ticks,
                           .track = {.backend = timer->ctx->backend->name,
                                     .device = timer->ctx->device->ordinal,
                                     .stream = timer->track},
                           .bytes = of->bytes,
                           .site = of->site});
    }
}

/* A GPU's kernel cannot see its own launch, which takes about a microsecond. One that ends at once, as a
 * solver's do after it has converged, would also seem to move all its bytes faster than any cache can. */
static bool has_rate(const device_timer *timer, uint64_t bytes, uint64_t ns)
{
    enum { SHORTEST_NS = 4000, MOST_BYTES_PER_NS = 12000 };
    return !timer->ctx->backend->is_gpu || (ns >= SHORTEST_NS && bytes / ns <= MOST_BYTES_PER_NS);
}

static void charge_delivered(device_timer *timer)
{
    const timestamp_ring *ring = (const timestamp_ring *)timer->ring->memory;
    uint64_t delivered = __atomic_load_n(&ring->delivered, __ATOMIC_ACQUIRE);
    if (needs_launch_times() && delivered > timer->charged)
        place_on_host_clock(timer, ring, delivered);
    for (; timer->charged < delivered; timer->charged++) {
        const timed_command *of = &timer->commands[timer->charged % RING_LENGTH];
        timestamps times = ring->slots[timer->charged % RING_LENGTH];
        uint64_t ns = times.end > times.start ? times.end - times.start : 0;
        path_charge(of->path, SUM_DEVICE_NS, ns);
        path_charge(of->path, SUM_DEVICE_BYTES, has_rate(timer, of->bytes, ns) ? of->bytes : 0);
        path_charge(of->path, SUM_LAUNCHES, 1);
    }
}

static ferry_status request(device_timer *timer, const timestamps *from)
{
    timestamp_ring *ring = (timestamp_ring *)timer->ring->memory;
    kernel_call call = {.kernel = KERNEL_DELIVER,
                        .deliver = {.from = from,
                                    .ring = ring->slots,
                                    .delivered = &ring->delivered,
                                    .first = timer->requested,
                                    .count = timer->expected - timer->requested,
                                    .ring_length = RING_LENGTH}};
    ferry_status status = call.deliver.count ? execute_profiler_kernel(timer->ctx, &call) : FERRY_OK;
    if (status != FERRY_OK) /* those timestamps will never arrive */
        timer->expected = timer->requested;
    timer->requested = timer->expected;
    charge_delivered(timer);
    return status;
}

static ferry_status request_batch(device_timer *timer)
{
    return request(timer, (const timestamps *)timer->batch->memory);
}

/* Lock the timer, with room for `count` commands. NULL if they get no time of their own: there is no room, or
 * a user's routine queues them, whose time includes theirs. */
static device_timer *begin(ferry_context *ctx, size_t count)
{
    device_timer *timer = device_timer_lock(ctx);
    if (!timer && timer_create_for(ctx))
        timer = device_timer_lock(ctx);
    if (timer && !timer->is_busy && timer->expected + count > timer->charged + RING_LENGTH)
        charge_delivered(timer);
    if (timer && !timer->is_busy && timer->expected + count <= timer->charged + RING_LENGTH) {
        timer->is_busy = true;
        return timer;
    }
    if (!timer || !timer->is_busy)
        __atomic_add_fetch(&untimed, count, __ATOMIC_RELAXED);
    device_timer_unlock(&timer);
    return NULL;
}

void device_timer_expect(device_timer *timer, const command *item, uint64_t launched_ticks)
{
    bool moves_twice = item->entry.kind & (FERRY_DEVICE_COPY | FERRY_HOST_COPY);
    if (item->entry.kind)
        timeline_note_work(work_number(timer, timer->expected));
    timer->commands[timer->expected++ % RING_LENGTH] =
        (timed_command){.path = region_timed_path(),
                        .bytes = item->entry.bytes << moves_twice,
                        .site = item->entry.site,
                        .launched_ticks = launched_ticks,
                        .kind = item->entry.kind,
                        .thread = tracing_is_on ? event_thread() : 0};
}

ferry_status device_time_execute(const command *item)
{
    region_note_memory(__atomic_load_n(&item->ctx->device->bytes, __ATOMIC_RELAXED));
    device_timer *timer = device_time_is_on() ? begin(item->ctx, 1) : NULL;
    if (!timer)
        return execute(item);
    command timed = *item;
    timed.times = (timestamps *)timer->batch->memory + (timer->expected - timer->requested);
    uint64_t launched_ticks = needs_launch_times() ? clock_ticks() : 0;
    /* A user's host function runs unlocked, since its threads may call Ferry. They find the timer busy. */
    bool runs_unlocked = item->kernel && calls_host_function(item->kernel);
    if (runs_unlocked)
        device_timer_unlock(&timer);
    ferry_status status = execute(&timed);
    if (runs_unlocked)
        device_timer_lock(item->ctx);
    if (status == FERRY_OK)
        device_timer_expect(timer, item, launched_ticks);
    if (timer->expected - timer->requested == BATCH)
        status = request_batch(timer);
    timer->is_busy = false;
    device_timer_unlock(&timer);
    return status;
}

device_timer *device_timer_begin_replay(ferry_context *ctx, size_t count)
{
    device_timer *timer = begin(ctx, count);
    if (timer)
        (void)request_batch(timer); /* a failure shows in the replay */
    return timer;
}

ferry_status device_timer_end_replay(device_timer *timer, const timestamps *slots)
{
    ferry_status status = request(timer, slots);
    timer->is_busy = false;
    device_timer_unlock(&timer);
    return status;
}

static void collect(ferry_context *ctx)
{
    SCOPED(device_timer_unlock) device_timer *const timer = device_timer_lock(ctx);
    if (!timer || timer->is_busy || timer->charged == timer->expected)
        return;
    if (device_is_gone(ctx->device)) {
        count_as_untimed(ctx);
        timer->charged = timer->requested = timer->expected;
    } else if (request_batch(timer) == FERRY_OK && execute_profiler_wait(ctx) == FERRY_OK) {
        charge_delivered(timer);
    }
}

static void close_timer(ferry_context *ctx)
{
    if (!ctx->timer)
        return;
    collect(ctx);
    count_as_untimed(ctx);
    timer_free(ctx->timer);
}

device *device_time_device(void)
{
    return __atomic_load_n(&timed_device, __ATOMIC_ACQUIRE);
}

bool device_time_can_collect(void)
{
    return locks_held == 0 && current_origin == ORIGIN_PROGRAM &&
           (!omp_in_parallel() || device_time_device()->backend->is_gpu);
}

void device_time_collect(void)
{
    contexts_visit(collect);
}

void device_time_abandon(void)
{
    contexts_visit(count_as_untimed);
}

uint64_t device_time_untimed(void)
{
    return __atomic_load_n(&untimed, __ATOMIC_RELAXED);
}

void device_time_after_fork(void)
{
    timed_device = NULL;
    untimed = 0;
    for (const device *each = devices_opened(); each; each = each->next)
        for (size_t i = 0; i < each->contexts.count; i++)
            each->contexts.items[i]->timer = NULL;
}
