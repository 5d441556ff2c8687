/* Which thread runs each item, and when.
 *
 * Items run one at a time, earliest first, and as late as possible: while the host waits, so that the host's
 * own mistakes show in every run. But an item may itself wait for the host or for a later item. A host
 * function that takes long, or a kernel that reports that it spins, therefore counts as stalled. It keeps its
 * thread, and the items that do not come after it go on.
 *
 * A thread that waits runs the items that it would wait for on a GPU too. If kernels can spin, any other
 * might need that thread, so it goes to a worker, as every host function does, and the thread sleeps until
 * the item has finished or stalled. Workers also start by themselves when the host may be polling. */
#include "device/backend/sim/scheduler.h"

#include "base/background_thread.h"
#include "base/clock.h"
#include "base/number.h"
#include "device/backend/sim/arena.h"
#include "device/backend/sim/checked_kernel.h"
#include "device/backend/sim/in_flight.h"
#include "device/backend/sim/mapping.h"
#include "device/backend/sim/polling.h"

#include <string.h>

enum { FULL_QUEUE = 4096 };
enum { MS = 1000000, SECOND = 1000 * MS, LONGEST_SLEEP_NS = 50 * MS, LONGEST_GRACE_NS = 20 * MS };

/** What a thread of the program waits for. It runs no item after `last`. */
typedef struct {
    bool is_flush;
    uint64_t last, patience_ns;
    bool has_handed_over;
} goal;

mutex sim_lock = MUTEX_INITIALIZER;

static long_wait_handler *report_long_wait; /* NULL without workers */
static pthread_cond_t progressed, work_wanted;
static int workers, idle_workers;
static bool have_workers_failed; /* the waiting threads then run everything */
static uint64_t wanted_until;    /* workers run the items up to this one */
static uint64_t flushed_until;
static queue_item *running; /* a list, of which only the first may not be stalled */
static int stalled_kernels;
static bool may_kernels_spin;
static uint64_t grace_ns = LONGEST_GRACE_NS; /* until a host function is stalled; shorter after some were */
static _Thread_local bool is_device_thread __attribute__((tls_model("initial-exec")));

static void create_conditions(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&progressed, &attributes);
    pthread_cond_init(&work_wanted, &attributes);
    pthread_condattr_destroy(&attributes);
}

void scheduler_use_workers(long_wait_handler *on_long_wait)
{
    report_long_wait = on_long_wait;
    create_conditions();
}

void scheduler_expect_spinning(void)
{
    may_kernels_spin = true;
}

bool scheduler_has_workers(void)
{
    return report_long_wait != NULL;
}

bool scheduler_is_device_thread(void)
{
    return is_device_thread;
}

bool scheduler_may_overtake(void)
{
    return stalled_kernels > 0 || queue_oldest_host_function() != UINT64_MAX;
}

static bool is_device_busy(void)
{
    return running && !running->is_stalled;
}

static bool is_in_grace(void)
{
    return is_device_busy() && running->type == ITEM_HOST_FUNCTION;
}

/* The item that may start now, or NULL. */
static queue_item *next_to_start(void)
{
    if (is_in_grace() && clock_ns() >= running->since_ns + grace_ns) {
        running->is_stalled = true;
        grace_ns = max_of(grace_ns / 2, MS);
    }
    return is_device_busy() ? NULL : queue_next();
}

static void sleep_until(pthread_cond_t *condition, uint64_t deadline_ns)
{
    int cancel_state;
    if (is_in_grace())
        deadline_ns = min_of(deadline_ns, running->since_ns + grace_ns);
    struct timespec deadline = {.tv_sec = (time_t)(deadline_ns / SECOND),
                                .tv_nsec = (long)(deadline_ns % SECOND)};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    __atomic_store_n(&sim_lock.holder, 0, __ATOMIC_RELAXED);
    (void)pthread_cond_timedwait(condition, &sim_lock.native, &deadline);
    __atomic_store_n(&sim_lock.holder, pthread_self(), __ATOMIC_RELAXED);
    pthread_setcancelstate(cancel_state, NULL);
}

/* AddressSanitizer finds a bad index by itself, and names its line. */
static bool is_checked(const kernel_call *call)
{
    return call->kernel == KERNEL_USER && call->user.pointer_check.runs && !arena_is_sanitized();
}

static bool is_cuda_kernel(const queue_item *item)
{
    return item->type == ITEM_KERNEL && item->kernel.kernel == KERNEL_ROUTINE;
}

static void execute_item(const queue_item *item)
{
    if (item->type == ITEM_KERNEL && is_checked(&item->kernel))
        checked_kernel_run(&item->kernel, item->times);
    else
        host_execute_for_sim(item->type == ITEM_KERNEL ? &item->kernel : NULL, &item->copy, item->times);
}

static void copy_on_this_thread(const queue_item *item)
{
    uint64_t start = clock_ns();
    memmove(item->copy.to, item->copy.from, item->copy.bytes);
    if (item->times)
        *item->times = (timestamps){.start = start, .end = clock_ns()};
}

/* The host may be running, so the copies in flight stay watched. That needs threads whose faults are known as
 * the device's, which those of Ferry's own kernels are not. */
static void execute_beside_host(const queue_item *item)
{
    if (item->type == ITEM_KERNEL && !is_cuda_kernel(item)) {
        in_flight_suspend();
        execute_item(item);
        in_flight_resume();
        return;
    }
    in_flight_begin_device_work();
    is_device_thread = true;
    if (item->type == ITEM_KERNEL)
        execute_item(item);
    else
        copy_on_this_thread(item);
    is_device_thread = false;
    in_flight_end_device_work();
}

static void execute_unlocked(const queue_item *item, bool is_worker)
{
    mutex *const lock = &sim_lock;
    idle_workers -= is_worker;
    mutex_unlock(&lock);
    if (item->type == ITEM_HOST_FUNCTION)
        item->function.run(item->function.data);
    else if (is_worker)
        execute_beside_host(item);
    else
        execute_item(item);
    mutex_lock(lock);
    idle_workers += is_worker;
}

static void finish(queue_item *item)
{
    queue_item **link = &running;
    while (*link != item)
        link = &(*link)->next;
    *link = item->next;
    bool is_host_function = item->type == ITEM_HOST_FUNCTION;
    if (is_host_function && !item->is_stalled)
        grace_ns = LONGEST_GRACE_NS;
    if (item->type == ITEM_KERNEL) {
        stalled_kernels -= item->is_stalled;
        kernel_call_free_arguments(&item->kernel);
    }
    if (item->type == ITEM_STAGED_COPY)
        free((void *)item->copy.from);
    if (item->is_awaited)
        pthread_cond_broadcast(&progressed);
    queue_finish(item);
    if (is_host_function)
        in_flight_note_host_functions(queue_oldest_host_function());
}

static void *work(void *unused);

// NOLINTBEGIN(misc-no-recursion): only through a new thread

static void ensure_idle_worker(void)
{
    pthread_t thread;
    if (idle_workers > 0 || have_workers_failed)
        return;
    have_workers_failed = background_thread_start(&thread, work) != 0;
    if (have_workers_failed)
        return;
    pthread_detach(thread);
    workers++;
    idle_workers++;
}

static void wake_worker(void)
{
    pthread_cond_signal(&work_wanted);
    ensure_idle_worker();
}

/* Others must watch the time that a host function takes. */
static void announce_host_function(queue_item *item)
{
    item->since_ns = clock_ns();
    pthread_cond_broadcast(&progressed);
    idle_workers--;
    wake_worker();
    idle_workers++;
}

static void run(queue_item *item, bool is_worker)
{
    queue_take(item);
    item->next = running;
    running = item;
    if (item->type == ITEM_HOST_FUNCTION && is_worker)
        announce_host_function(item);
    if (item->type == ITEM_BOOKKEEPING && item->bookkeeping.run)
        item->bookkeeping.run(item);
    else if (item->type != ITEM_BOOKKEEPING && scheduler_has_workers())
        execute_unlocked(item, is_worker);
    else if (item->type != ITEM_BOOKKEEPING)
        execute_item(item);
    finish(item);
    if (is_worker)
        polling_note_progress(clock_ns());
}

static bool is_for_worker(const queue_item *item)
{
    return item->number <= wanted_until || stalled_kernels > 0;
}

static bool is_for_waiter(const queue_item *item, const goal *wanted)
{
    if (item->number > wanted->last)
        return false;
    if (!scheduler_has_workers() || have_workers_failed)
        return true;
    if (wanted->has_handed_over || item->type == ITEM_HOST_FUNCTION)
        return false;
    if (!is_cuda_kernel(item) || !may_kernels_spin)
        return true;
    const queue_item *last = queue_find(wanted->last);
    return !wanted->is_flush && last && queue_is_before(item, last);
}

/* Run items for as long as they are this thread's. A worker has no goal. The device's memory is open for
 * kernels and copies, and closed for host functions. */
static ferry_status run_items(const goal *wanted)
{
    ferry_status status = FERRY_OK;
    bool is_open = false;
    for (queue_item *item;
         (item = next_to_start()) && (wanted ? is_for_waiter(item, wanted) : is_for_worker(item));) {
        bool must_be_open = item->type == ITEM_BOOKKEEPING ? is_open : item->type != ITEM_HOST_FUNCTION;
        if (must_be_open && !is_open && (status = mapping_open()) != FERRY_OK)
            break;
        if (!must_be_open && is_open)
            mapping_close();
        is_open = must_be_open;
        run(item, !wanted);
    }
    if (is_open)
        mapping_close();
    return status;
}

/* One turn of a worker: it runs items, or sleeps. Returns whether it ran any. */
static bool take_turn(void)
{
    const queue_item *next = next_to_start();
    uint64_t now = clock_ns(), deadline = polling_deadline_ns(next ? next->since_ns : now);
    if (next && !is_for_worker(next) && now >= deadline) {
        wanted_until = queue_latest();
        polling_note_start(now);
    }
    if (!next || !is_for_worker(next)) {
        sleep_until(&work_wanted,
                    is_device_busy() ? now + LONGEST_SLEEP_NS : min_of(deadline, now + LONGEST_SLEEP_NS));
        return false;
    }
    have_workers_failed |= run_items(NULL) != FERRY_OK;
    pthread_cond_broadcast(&progressed);
    return true;
}

/* A worker leaves after a second with nothing to do, so that it keeps no process alive. */
static void *work(void *unused)
{
    background_thread_take_faults();
    LOCKED(&sim_lock);
    for (uint64_t worked_ns = clock_ns(); !have_workers_failed;) {
        bool is_needed = idle_workers == 1 && queue_oldest() <= queue_latest();
        if (!is_needed && clock_ns() - worked_ns > SECOND)
            break;
        if (take_turn())
            worked_ns = clock_ns();
    }
    workers--;
    idle_workers--;
    return unused;
}

// NOLINTEND(misc-no-recursion)

static const queue_item *youngest_host_function(void)
{
    const queue_item *item = running;
    while (item && item->type != ITEM_HOST_FUNCTION)
        item = item->next;
    return item;
}

static bool is_reached(const goal *wanted)
{
    if (queue_oldest() > wanted->last)
        return true;
    if (!wanted->is_flush)
        return !queue_find(wanted->last);
    const queue_item *startable = next_to_start(), *next = startable ? startable : queue_next();
    if ((next && next->number <= wanted->last) || (is_device_busy() && running->number <= wanted->last))
        return false;
    const queue_item *last = queue_find(wanted->last), *function = youngest_host_function();
    return !last || !function || last->host_function_before < function->number ||
           clock_ns() >= function->since_ns + wanted->patience_ns;
}

static void hand_over(goal *wanted)
{
    const queue_item *next = next_to_start();
    if (!next || next->number > wanted->last || is_for_waiter(next, wanted))
        return;
    wanted->has_handed_over = true;
    wanted_until = max_of(wanted_until, wanted->last);
    wake_worker();
}

/* It counts its own sleeps, so a stop in a debugger does not count. */
static void sleep_for_progress(const goal *wanted, uint64_t *waited_ns)
{
    queue_item *last = queue_find(wanted->last);
    if (last)
        last->is_awaited = true;
    uint64_t start = clock_ns(), before = *waited_ns;
    sleep_until(&progressed, start + LONGEST_SLEEP_NS);
    const queue_item *function = youngest_host_function();
    if (!function || is_device_busy()) {
        *waited_ns = 0;
        return;
    }
    *waited_ns =
        min_of(before + min_of(clock_ns() - start, LONGEST_SLEEP_NS), clock_ns() - function->since_ns);
    if (*waited_ns / SECOND > before / SECOND)
        report_long_wait(function->function.site, *waited_ns / SECOND);
}

static ferry_status pursue(goal *wanted)
{
    for (uint64_t waited_ns = 0;; sleep_for_progress(wanted, &waited_ns)) {
        ferry_status status = run_items(wanted);
        if (status != FERRY_OK || is_reached(wanted))
            return status;
        hand_over(wanted);
    }
}

static ferry_status reach(goal wanted)
{
    if (queue_oldest() > wanted.last)
        return FERRY_OK;
    if (scheduler_has_workers()) {
        polling_note_call(clock_ns(), is_device_busy());
        if (!running)
            polling_note_wait();
    }
    in_flight_suspend();
    ferry_status status = pursue(&wanted);
    in_flight_resume();
    if (scheduler_has_workers()) {
        polling_note_call(clock_ns(), is_device_busy());
        pthread_cond_broadcast(&progressed);
        const queue_item *next = next_to_start();
        if (next && is_for_worker(next))
            wake_worker();
    }
    return status;
}

ferry_status scheduler_wait(uint64_t number)
{
    return reach((goal){.last = number});
}

/* What is held up runs as soon as it can, since it may be a host function or take an event's time. */
ferry_status scheduler_flush(uint64_t number, uint64_t patience_ns)
{
    flushed_until = max_of(flushed_until, number);
    ferry_status status = reach((goal){.is_flush = true, .last = number, .patience_ns = patience_ns});
    wanted_until = max_of(wanted_until, number);
    return status;
}

ferry_status scheduler_make_room(void)
{
    if (queue_latest() - max_of(queue_oldest() - 1, flushed_until) < FULL_QUEUE)
        return FERRY_OK;
    return scheduler_flush(queue_latest(), 0);
}

void scheduler_note_added(const queue_item *item)
{
    if (!scheduler_has_workers())
        return;
    polling_note_call(item->since_ns, is_device_busy());
    if (workers == 0 || stalled_kernels > 0)
        wake_worker();
}

void scheduler_note_spinning(const void *arguments)
{
    if (!is_device_busy() || !is_cuda_kernel(running) || running->kernel.arguments != arguments)
        return;
    running->is_stalled = true;
    stalled_kernels++;
    pthread_cond_broadcast(&progressed);
    wake_worker();
}

/* The threads that ran items are gone. */
void scheduler_after_fork(void)
{
    if (!scheduler_has_workers())
        return;
    create_conditions();
    workers = idle_workers = 0;
    stalled_kernels = 0;
    while (running) {
        queue_item *lost = running;
        running = lost->next;
        queue_finish(lost);
    }
}
