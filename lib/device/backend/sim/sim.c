/* The sim backend's functions. All streams share one queue, and a wait runs it as far as that stream's latest
 * item. So unless an item waits for the host, every ordering between streams holds. */
#include "device/backend/sim/sim.h"

#include "base/clock.h"
#include "base/number.h"
#include "device/backend/sim/allocations.h"
#include "device/backend/sim/arena.h"
#include "device/backend/sim/devices.h"
#include "device/backend/sim/mapping.h"
#include "device/backend/sim/watch.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATIENCE_NS = 500000000 }; /* for a host function, where a check depends on its end */

static uint64_t aliased_until; /* every wait runs the queue this far: see backend_stream.aliases */
static uint64_t freed_until;   /* the latest item that frees device memory */
static void *own_streams;      /* a tsearch tree of those that are not adopted, by address */

static int compare_addresses(const void *left, const void *right)
{
    ORDER_BY((uintptr_t)left, (uintptr_t)right);
    return 0;
}

/* An adopted stream is the one whose handle it has. Any other handle counts as the legacy default stream's.
 */
stream_order *sim_order_of(backend_stream *stream)
{
    if (stream->adopted) {
        backend_stream **found =
            stream->aliases ? tfind(stream->native, &own_streams, compare_addresses) : NULL;
        if (!found)
            return stream_order_of_legacy(stream->device);
        stream = *found;
    }
    stream->order.device = stream->device;
    stream->order.is_non_blocking = stream->is_non_blocking;
    return &stream->order;
}

static queue_item bookkeeping(void (*run)(const queue_item *), void *pointer, size_t bytes)
{
    return (queue_item){.type = ITEM_BOOKKEEPING,
                        .bookkeeping = {.run = run, .pointer = pointer, .bytes = bytes}};
}

static bool is_queue_empty(void)
{
    return queue_oldest() > queue_latest();
}

/* The item is then the latest. */
static ferry_status enqueue(backend_stream *stream, const queue_item *item)
{
    TRY(scheduler_make_room());
    queue_item *added = queue_add(stream, item, 0);
    REQUIRE_MEMORY(added);
    scheduler_note_added(added);
    if (stream->aliases)
        aliased_until = added->number;
    return FERRY_OK;
}

/* The same for the work of the present command. */
static ferry_status enqueue_work(backend_stream *stream, const queue_item *item)
{
    TRY(enqueue(stream, item));
    if (checks_hazards)
        queue_find(queue_latest())->tracked = hazard_queue(sim_order_of(stream), present_command);
    return FERRY_OK;
}

/* Release something once no queued work can use it. Without the memory to note that, it is never released. */
static void release_after_queue(queue_item item)
{
    if (is_queue_empty())
        item.bookkeeping.run(&item);
    else
        (void)queue_add_alone(&item, AFTER_EVERYTHING);
}

static void free_host_memory(const queue_item *item)
{
    hazard_forget(item->bookkeeping.pointer, item->bookkeeping.bytes);
    free(item->bookkeeping.pointer);
}

ferry_status sim_run_queue(void)
{
    LOCKED(&sim_lock);
    return scheduler_flush(queue_latest(), 0);
}

ferry_status sim_finish_queue(void)
{
    LOCKED(&sim_lock);
    REQUIRE_MEMORY(queue_add_alone(&(queue_item){.type = ITEM_BOOKKEEPING}, AFTER_EVERYTHING));
    return scheduler_wait(queue_latest());
}

static ferry_status run_stream(bool *has_run, const backend_stream *stream, uint64_t patience_ns)
{
    uint64_t end;
    TRY(queue_end_of(&end, stream));
    TRY(scheduler_flush(max_of(end, aliased_until), patience_ns));
    *has_run = !queue_find(end) && !queue_find(aliased_until);
    return FERRY_OK;
}

ferry_status sim_run_stream(bool *has_run, backend_stream *stream)
{
    LOCKED(&sim_lock);
    return run_stream(has_run, stream, PATIENCE_NS);
}

/* For the stream, or with NULL for the device. Call it while the watches are suspended. */
static host_wait begin_wait(backend_stream *stream, int device, wait_kind kind)
{
    if (!checks_hazards)
        return (host_wait){0};
    host_wait wait = hazard_begin_wait(stream ? sim_order_of(stream) : NULL, device, kind);
    watch_end_awaited();
    return wait;
}

/* One that takes no time. */
static void note_wait(backend_stream *stream, wait_kind kind)
{
    watch_suspend();
    host_wait wait = begin_wait(stream, stream->device, kind);
    hazard_end_wait(&wait);
    watch_resume();
}

ferry_status sim_query_stream(bool *has_run, backend_stream *stream, bool counts_as_wait)
{
    LOCKED(&sim_lock);
    TRY(run_stream(has_run, stream, 0));
    if (*has_run && counts_as_wait)
        note_wait(stream, WAIT_QUERY);
    return FERRY_OK;
}

static ferry_status describe(device_info *out, int device)
{
    (void)device;
    stpcpy(out->name, "a simulated device");
    LOCKED(&sim_lock);
    return arena_capacity(&out->memory_bytes);
}

static ferry_status open_stream(backend_stream **out, int device, void *const *adopted)
{
    LOCKED(&sim_lock);
    TRY(arena_start());
    TRY(host_open_stream(out, device, adopted));
    static unsigned opened;
    (*out)->number = opened++;
    (*out)->native = adopted ? *adopted : NULL;
    if (!adopted && !tsearch(*out, &own_streams, compare_addresses)) {
        free(*out);
        return OUT_OF_MEMORY();
    }
    return FERRY_OK;
}

static ferry_status finish_stream(const backend_stream *stream)
{
    uint64_t end;
    TRY(queue_end_of(&end, stream));
    TRY(scheduler_wait(end));
    return scheduler_wait(aliased_until);
}

/* The host's wait for the stream, or with NULL for the device. A stream that may be any other stands for all
 * of them in the queue. */
static ferry_status wait_for(backend_stream *stream, int device)
{
    watch_suspend();
    host_wait wait = begin_wait(stream, device, present_command->wait);
    ferry_status status = finish_stream(
        stream ? stream : &(backend_stream){.device = device, .adopted = true, .aliases = true});
    hazard_end_wait(&wait);
    watch_resume();
    return status;
}

static ferry_status wait_for_stream(backend_stream *stream)
{
    LOCKED(&sim_lock);
    return wait_for(stream, stream->device);
}

static ferry_status wait_for_device(int device)
{
    LOCKED(&sim_lock);
    return wait_for(NULL, device);
}

/* The queue's items may still point at the stream. */
static void close_stream(backend_stream *stream)
{
    LOCKED(&sim_lock);
    (void)wait_for(stream, stream->device);
    hazard_clear_stream(&stream->order);
    (void)tdelete(stream, &own_streams, compare_addresses);
    release_after_queue(bookkeeping(free_host_memory, stream, 0));
}

void sim_detach_stream(backend_stream *stream)
{
    bool has_run;
    LOCKED(&sim_lock);
    (void)run_stream(&has_run, stream, 0);
    stream->latest_item = 0;
    hazard_clear_stream(&stream->order);
}

static ferry_status stream_wait_stream(backend_stream *stream, backend_stream *other)
{
    uint64_t end;
    LOCKED(&sim_lock);
    TRY(queue_end_of(&end, other));
    if (queue_find(end))
        REQUIRE_MEMORY(queue_add(stream, &(queue_item){.type = ITEM_BOOKKEEPING}, end));
    hazard_follow(sim_order_of(stream), sim_order_of(other));
    return FERRY_OK;
}

/* The event may have been recorded again meanwhile. */
static void take_event_time(const queue_item *item)
{
    backend_stream *event = item->bookkeeping.pointer;
    if (event->latest_item == item->number)
        event->reached_ns = clock_ns();
}

ferry_status sim_record_event(backend_stream *event, backend_stream *stream, bool takes_time)
{
    queue_item mark = bookkeeping(takes_time ? take_event_time : NULL, event, 0);
    LOCKED(&sim_lock);
    TRY(enqueue(stream, &mark));
    event->latest_item = queue_latest();
    hazard_record_event(sim_order_of(event), sim_order_of(stream), takes_time);
    return takes_time ? scheduler_flush(event->latest_item, 0) : FERRY_OK;
}

/* The function may tell the program that the stream's work is done. So it counts as a wait for it, and
 * from this call on, so that no verdict depends on when it runs. */
ferry_status sim_call_host(backend_stream *stream, host_function function)
{
    LOCKED(&sim_lock);
    WITH_COMMAND_FACTS(&(command_facts){.site = function.site, .kind = WORK_HOST_FUNCTION});
    TRY(enqueue_work(stream, &(queue_item){.type = ITEM_HOST_FUNCTION, .function = function}));
    note_wait(stream, WAIT_HOST_FUNCTION);
    return scheduler_flush(queue_latest(), 0);
}

ferry_status sim_queue_lifetime(backend_stream *stream, const command_facts *facts)
{
    LOCKED(&sim_lock);
    WITH_COMMAND_FACTS(facts);
    return enqueue_work(stream, &(queue_item){.type = ITEM_BOOKKEEPING});
}

static memory_kind locate(const void *pointer)
{
    return mapping_holds(pointer) ? MEMORY_DEVICE : MEMORY_PAGEABLE;
}

static ferry_status expose(bool exposed)
{
    allocations_assume_written(exposed ? UINT64_MAX : allocations_now());
    LOCKED(&sim_lock);
    if (exposed)
        return mapping_open();
    mapping_close();
    return FERRY_OK;
}

/* It has its pages to itself, as in CUDA, so that they can be protected while queued work uses them. */
static ferry_status allocate_pinned(void **out, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), whole = (bytes + page - 1) / page * page;
    REQUIRE_MEMORY(whole >= bytes && posix_memalign(out, page, whole) == 0);
    (void)madvise(*out, whole, MADV_DONTNEED); /* zeros, as new pinned pages are beside a GPU */
    arena_poison((char *)*out + bytes, whole - bytes);
    watch_add_allocation(*out, bytes);
    return FERRY_OK;
}

static void mark_live(const queue_item *item)
{
    arena_mark(item->bookkeeping.pointer, item->bookkeeping.bytes, true);
}

static void mark_free(const queue_item *item)
{
    hazard_forget(item->bookkeeping.pointer, item->bookkeeping.bytes);
    if (arena_is_sanitized())
        arena_mark(item->bookkeeping.pointer, item->bookkeeping.bytes, false);
}

static void free_device_memory(const queue_item *item)
{
    mark_free(item);
    arena_release(item->bookkeeping.pointer, item->bookkeeping.bytes);
}

static ferry_status allocate(void **out, backend_stream *stream, memory_kind kind, size_t bytes)
{
    (void)stream;
    if (kind == MEMORY_PINNED)
        return allocate_pinned(out, bytes);
    LOCKED(&sim_lock);
    if (arena_allocate(out, bytes) != FERRY_OK) {
        TRY(scheduler_wait(freed_until));
        TRY(arena_allocate(out, bytes));
    }
    queue_item mark = bookkeeping(mark_live, *out, bytes);
    if (arena_is_sanitized())
        REQUIRE_MEMORY(queue_add_alone(&mark, AFTER_NOTHING));
    return FERRY_OK;
}

/* While the queue runs in order, freed memory is handed out again at once. A barrier then keeps that order,
 * in case an earlier kernel stalls. */
static void release_device_memory(void *pointer, size_t bytes)
{
    queue_item mark = bookkeeping(mark_free, pointer, bytes);
    bool needs_mark = scheduler_has_workers() || arena_is_sanitized() || checks_hazards;
    (void)scheduler_make_room();
    if (scheduler_may_overtake() || is_queue_empty()) {
        release_after_queue(bookkeeping(free_device_memory, pointer, bytes));
        freed_until = queue_latest();
    } else if (!needs_mark || queue_add_barrier(&mark)) {
        arena_release(pointer, bytes);
    }
}

static void release(backend_stream *stream, memory_kind kind, void *pointer, size_t bytes)
{
    (void)stream;
    LOCKED(&sim_lock);
    if (kind != MEMORY_PINNED) {
        release_device_memory(pointer, bytes);
        return;
    }
    watch_forget(pointer, bytes);
    watch_remove_allocation(pointer);
    (void)scheduler_flush(queue_latest(), 0);
    release_after_queue(bookkeeping(free_host_memory, pointer, bytes));
}

/* After a failure, the caller's memory must not be touched later. */
static ferry_status finish_copy(backend_stream *stream)
{
    uint64_t number = queue_latest();
    ferry_status status = wait_for(stream, stream->device);
    queue_item *left = queue_find(number);
    if (left) {
        left->type = ITEM_BOOKKEEPING;
        left->bookkeeping.run = NULL;
    }
    return status;
}

/* A host function may use the memory of work after it, so the watch cannot begin before it returns. One
 * that is only slow is waited for, lest a race go unseen. Each that outlasts the wait, and may be waiting for
 * the host, shortens the next. */
static ferry_status watch_latest_work(void)
{
    static uint64_t patience_ns = PATIENCE_NS;
    const queue_item *latest = queue_find(queue_latest());
    if (!latest->tracked || !present_command->touches || !footprint_has_pinned(present_command->touches))
        return FERRY_OK;
    timeline_point work = hazard_point(latest->tracked);
    uint64_t function = latest->host_function_before;
    if (queue_find(function))
        TRY(scheduler_flush(function, patience_ns));
    if (queue_find(function))
        patience_ns /= 2;
    watch_work(work, present_command->touches, function >= queue_oldest_host_function() ? function : 0);
    return FERRY_OK;
}

static ferry_status copy(backend_stream *stream, const copy_call *call, timestamps *times)
{
    queue_item added = {.type = ITEM_COPY, .copy = *call, .times = times};
    bool stages = call->blocking && call->direction == FERRY_TO_DEVICE && call->bytes <= MAX_STAGED_BYTES;
    void *staged = stages ? malloc(call->bytes) : NULL;
    if (staged) {
        added.type = ITEM_STAGED_COPY;
        added.copy.from = memcpy(staged, call->from, call->bytes);
    }
    LOCKED(&sim_lock);
    ferry_status status = enqueue_work(stream, &added);
    if (status != FERRY_OK)
        free(staged);
    else if (!call->blocking)
        status = watch_latest_work();
    else if (!staged)
        status = finish_copy(stream);
    else if (checks_hazards && present_command->wait != WAIT_NONE)
        note_wait(stream, present_command->wait);
    return status;
}

static ferry_status prepare_routine(backend_stream *stream)
{
    LOCKED(&sim_lock);
    TRY(finish_stream(stream));
    TRY(scheduler_flush(queue_latest(), 0));
    hazard_finish(hazard_queue(sim_order_of(stream), present_command));
    return mapping_open();
}

/* A routine or a pair's function reads the host's memory when it is called, as its CUDA half does, so it
 * cannot be queued. It runs without the lock, and so may call Ferry. */
static ferry_status run_routine(backend_stream *stream, const kernel_call *call, timestamps *times)
{
    TRY(prepare_routine(stream));
    watch_suspend();
    host_execute_for_sim(call, NULL, times);
    watch_resume();
    return expose(false);
}

static ferry_status start(backend_stream *stream, const kernel_call *call, timestamps *times)
{
    if (calls_host_function(call))
        return run_routine(stream, call, times);
    queue_item added = {.type = ITEM_KERNEL, .kernel = *call, .times = times};
    REQUIRE_MEMORY(kernel_call_copy_arguments(&added.kernel));
    LOCKED(&sim_lock);
    ferry_status status = enqueue_work(stream, &added);
    if (status == FERRY_OK)
        return watch_latest_work();
    kernel_call_free_arguments(&added.kernel);
    return status;
}

ferry_status sim_load(const backend_ops **out)
{
    static const backend_ops ops = {
        .count_devices = one_device,
        .describe = describe,
        .current_device = sim_current_device,
        .open_stream = open_stream,
        .drain_stream = wait_for_stream,
        .close_stream = close_stream,
        .native_stream = host_native_stream,
        .fault_slot = host_fault_slot,
        .stream_wait_stream = stream_wait_stream,
        .locate = locate,
        .expose = expose,
        .watch_host = watch_mirror,
        .memory = {.allocate = allocate, .release = release},
        .transfer = {.copy = copy, .wait = wait_for_stream, .wait_for_device = wait_for_device},
        .launch = {.prepare = host_prepare_kernel, .start = start},
    };
    *out = &ops;
    return FERRY_OK;
}
