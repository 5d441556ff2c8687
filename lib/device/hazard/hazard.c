/* Numbering the work, keeping it until it has run, and passing the host's waits to the timelines. */
#include "device/hazard/hazard.h"

#include "base/hash_map.h"
#include "base/number.h"
#include "device/hazard/race_report.h"
#include "device/hazard/tracked_work.h"

enum { DEVICE_SHIFT = 56 }; /* above every address */

mutex hazard_lock = MUTEX_INITIALIZER;
bool checks_hazards;
static const command_facts no_command;
_Thread_local const command_facts *present_command = &no_command;
_Thread_local tracked_work *running_work __attribute__((tls_model("initial-exec")));

static bool (*is_allocated_memory)(const void *address);
static uint64_t latest_number;
static tracked_work *first_pending, *last_pending; /* queued, and not yet checked */
static wait_line *latest_wait;                     /* explicit, and with no work since */
static bool has_waited_since_timer;
static pthread_t first_thread;         /* that used a device */
static HASH_MAP(char) unordered_lines; /* by site: their work once overlapped other work, and was unchecked */

void hazard_start(bool (*is_allocated)(const void *address))
{
    is_allocated_memory = is_allocated;
    checks_hazards = true;
}

static uint64_t oldest_pending(void)
{
    return first_pending ? first_pending->called : latest_number + 1;
}

/* Threads order themselves in ways that sim cannot see, so their calls count in the order of this run. In
 * another run, one thread's wait might not do for another's. */
static void note_thread(void)
{
    if (!first_thread)
        __atomic_store_n(&first_thread, pthread_self(), __ATOMIC_RELAXED);
    if (first_thread != pthread_self())
        waits_give_up();
}

static bool is_beside(timeline *other, const timeline *own, const vector_clock *before, uint64_t number)
{
    return other != own && number > other->waited &&
           !vector_clock_covers(before, (timeline_point){other, number});
}

/* Whether new work may overlap any earlier work, which is then marked too. */
static bool mark_overlaps(const timeline *own, const vector_clock *before)
{
    bool overlaps = false;
    for (size_t i = 0; i < all_timelines.count; i++) {
        timeline *other = all_timelines.items[i];
        if (!is_beside(other, own, before, other->latest_work))
            continue;
        overlaps = true;
        other->unordered_until = other->latest_work;
        if (is_beside(other, own, before, other->unchecked.number) &&
            !HASH_MAP_FIND_NUMBER(&unordered_lines, other->unchecked.site))
            (void)HASH_MAP_ADD_NUMBER(&unordered_lines, other->unchecked.site);
    }
    return overlaps;
}

static void take_footprint(tracked_work *work, const footprint *touched)
{
    for (const touched_range *each = touched->ranges.items; each < LIST_END(&touched->ranges); each++) {
        uintptr_t start = (uintptr_t)each->start;
        if (work->device > 0 && each->memory == MEMORY_DEVICE && !is_allocated_memory(each->start))
            start += (uintptr_t)work->device << DEVICE_SHIFT;
        access_set_add(&work->accesses, each->access, (address_range){start, start + each->bytes});
        if (each->memory <= MEMORY_PINNED && work->label.kind <= WORK_MEMSET)
            work->host_need = PURPOSE_HOST_MEMORY;
    }
    access_set_sort(&work->accesses);
    work->is_complete = touched->is_complete;
    work->label.may_poll = touched->may_poll;
    work->label.talks_to_host = touched->talks_to_host;
}

static void check_pageable_upload(const tracked_work *upload)
{
    for (const timeline_point *each = upload->before.items; each < LIST_END(&upload->before); each++) {
        const work_label *function = &each->on->host_function;
        if (function->number <= each->on->done || function->number > each->number)
            continue;
        const ordering_waits *waits =
            timeline_find_waits((timeline_point){each->on, function->number}, upload->called);
        if (waits->lines.count == 0 && (!waits->uncertain || waits->uncertain->kind == WAIT_HOST_FUNCTION))
            race_report_early_upload(upload->label.site, function->site);
    }
}

static void begin_work(tracked_work *work, work_kind kind, const ferry_site *site)
{
    note_thread();
    work->label = (work_label){.site = site, .number = latest_number, .kind = kind};
    work->called = launched_graph ? launched_graph->first_number : latest_number;
    work->is_unordered = mark_overlaps(work->on, &work->before);
    work->on->latest_work = latest_number;
    work->wait_before = latest_wait;
    latest_wait = NULL;
}

static void free_parts(tracked_work *work)
{
    access_set_free(&work->accesses);
    list_free(&work->before);
}

tracked_work *hazard_queue(stream_order *stream, const command_facts *facts)
{
    if (!checks_hazards || !facts->site)
        return NULL;
    LOCKED(&hazard_lock);
    tracked_work *work = calloc(1, sizeof *work);
    if (!work || !(work->on = stream_order_add(&work->before, stream, ++latest_number))) {
        has_lost_order = true;
        free(work);
        return NULL;
    }
    begin_work(work, facts->kind, facts->site);
    work->device = stream->device;
    if (facts->touches)
        take_footprint(work, facts->touches);
    if (facts->kind == WORK_HOST_FUNCTION)
        work->on->host_function = work->label;
    if (facts->is_async_pageable && facts->kind == WORK_DOWNLOAD)
        work->host_need = PURPOSE_HOST_MEMORY;
    if (facts->is_async_pageable && facts->kind == WORK_UPLOAD && !launched_graph)
        check_pageable_upload(work);
    work->previous = last_pending;
    *(last_pending ? &last_pending->next : &first_pending) = work;
    last_pending = work;
    return work;
}

bool hazard_is_unordered(const tracked_work *work)
{
    LOCKED(&hazard_lock);
    return work->is_unordered || work->label.number <= work->on->unordered_until ||
           HASH_MAP_FIND_NUMBER(&unordered_lines, work->label.site);
}

void hazard_set_footprint(tracked_work *work, const footprint *touched)
{
    LOCKED(&hazard_lock);
    take_footprint(work, touched);
}

void hazard_note_output(tracked_work *work)
{
    if (work && work->host_need == PURPOSE_NONE)
        work->host_need = PURPOSE_OUTPUT;
}

timeline_point hazard_point(const tracked_work *work)
{
    return (timeline_point){work->on, work->label.number};
}

/* It may conflict with anything. So the waits stay that order other work before it, and the next after it. */
static void keep_waits_beside(const tracked_work *work)
{
    wait_purpose purpose = {.kind = PURPOSE_UNCHECKED, .earlier = work->label};
    wait_keep(work->wait_before, &purpose);
    for (size_t i = 0; i < all_timelines.count; i++) {
        timeline *other = all_timelines.items[i];
        const wait_record *wait = timeline_furthest_wait(other, work->called);
        if (wait && other != work->on &&
            !vector_clock_covers(&work->before, (timeline_point){other, wait->covers}))
            wait_keep(wait->line, &purpose);
    }
    timeline_keep_wait_for(hazard_point(work), latest_number, &purpose);
    work->on->unchecked = work->label;
}

void hazard_finish(tracked_work *work)
{
    if (!work)
        return;
    LOCKED(&hazard_lock);
    work_check(work, false);
    if (work->host_need != PURPOSE_NONE)
        timeline_keep_wait_for(hazard_point(work), latest_number,
                               &(wait_purpose){.kind = work->host_need, .earlier = work->label});
    if (!work->is_complete)
        keep_waits_beside(work);
    history_add(&work->accesses, work->on, &work->label, oldest_pending());
    *(work->previous ? &work->previous->next : &first_pending) = work->next;
    *(work->next ? &work->next->previous : &last_pending) = work->previous;
    free_parts(work);
    free(work);
}

void hazard_forget(const void *start, size_t bytes)
{
    if (!checks_hazards)
        return;
    LOCKED(&hazard_lock);
    history_erase((address_range){(uintptr_t)start, (uintptr_t)start + bytes});
}

void hazard_follow(stream_order *stream, stream_order *other)
{
    if (!checks_hazards)
        return;
    LOCKED(&hazard_lock);
    stream_order_follow(stream, other);
}

/* A timed event has a place of its own, which a wait must cover before its time can be read. */
void hazard_record_event(stream_order *event, stream_order *stream, bool takes_time)
{
    if (!checks_hazards)
        return;
    LOCKED(&hazard_lock);
    if (takes_time)
        (void)stream_order_add(NULL, stream, ++latest_number);
    else
        stream_order_follow(stream, stream);
    event->clock.count = 0;
    event->wait_before = latest_wait;
    vector_clock_merge(&event->clock, &stream->clock);
}

void hazard_clear_stream(stream_order *stream)
{
    LOCKED(&hazard_lock);
    stream_order_clear(stream);
}

void hazard_begin_graph(stream_order *stream)
{
    if (!checks_hazards)
        return;
    LOCKED(&hazard_lock);
    launched_graph = malloc(sizeof *launched_graph);
    if (launched_graph)
        graph_order_begin(launched_graph, stream, latest_number + 1);
    else
        has_lost_order = true;
}

void hazard_begin_node(const size_t *after, size_t count)
{
    if (!launched_graph)
        return;
    LOCKED(&hazard_lock);
    graph_order_begin_node(launched_graph, after, count);
}

void hazard_end_graph(void)
{
    if (launched_graph)
        graph_order_end(launched_graph);
    free(launched_graph);
    launched_graph = NULL;
}

static void keep_latest_waits(purpose_kind kind)
{
    wait_purpose purpose = {.kind = kind};
    wait_keep(latest_wait, &purpose);
    for (size_t i = 0; i < all_timelines.count; i++) {
        const wait_record *wait = timeline_furthest_wait(all_timelines.items[i], UINT64_MAX);
        wait_keep(wait ? wait->line : NULL, &purpose);
    }
}

/* Keep a wait that lets the host find the work of this clock done. */
static void keep_waits_for_query(const vector_clock *clock)
{
    for (const timeline_point *each = clock->items; each < LIST_END(clock); each++) {
        const ordering_waits *waits = timeline_find_waits(*each, latest_number + 1);
        if (!waits->is_implied && waits->lines.count > 0)
            waits_keep_one_of(&waits->lines, &(wait_purpose){.kind = PURPOSE_TIMER});
    }
}

host_wait hazard_begin_wait(stream_order *stream, int device, wait_kind kind)
{
    host_wait wait = {0};
    if (!checks_hazards || kind == WAIT_NONE)
        return wait;
    LOCKED(&hazard_lock);
    note_thread();
    has_lost_order |= !(wait.line = wait_line_at(present_command->site, present_command->caller, kind));
    stream_order_add_end(&wait.covers, stream, device);
    if (kind == WAIT_QUERY)
        keep_waits_for_query(&wait.covers);
    for (const timeline_point *each = wait.covers.items; each < LIST_END(&wait.covers); each++)
        each->on->awaited = max_of(each->on->awaited, each->number);
    return wait;
}

void hazard_end_wait(host_wait *wait)
{
    if (wait->line) {
        LOCKED(&hazard_lock);
        for (const timeline_point *each = wait->covers.items; each < LIST_END(&wait->covers); each++)
            timeline_add_wait(
                each->on, (wait_record){.line = wait->line, .covers = each->number, .ended = latest_number},
                oldest_pending());
        wait->line->count++;
        if (wait->line->kind == WAIT_EXPLICIT) {
            latest_wait = wait->line;
            __atomic_store_n(&has_waited_since_timer, true, __ATOMIC_RELAXED);
        }
    }
    list_free(&wait->covers);
}

bool hazard_is_awaited(timeline_point work)
{
    LOCKED(&hazard_lock);
    return work.number <= work.on->awaited;
}

/* Libraries' threads read clocks too, and so may a signal's handler. */
void hazard_note_timer(const stream_order *event)
{
    if (__atomic_load_n(&first_thread, __ATOMIC_RELAXED) != pthread_self() ||
        (!event && !__atomic_load_n(&has_waited_since_timer, __ATOMIC_RELAXED)) ||
        __atomic_load_n(&hazard_lock.holder, __ATOMIC_RELAXED) == pthread_self())
        return;
    LOCKED(&hazard_lock);
    if (event) {
        wait_keep(event->wait_before, &(wait_purpose){.kind = PURPOSE_TIMER});
        keep_waits_for_query(&event->clock);
    } else {
        __atomic_store_n(&has_waited_since_timer, false, __ATOMIC_RELAXED);
        keep_latest_waits(PURPOSE_TIMER);
    }
}

void hazard_keep_waits(bool also_later)
{
    LOCKED(&hazard_lock);
    if (also_later)
        waits_give_up();
    else
        keep_latest_waits(PURPOSE_UNKNOWN);
}

/* Work that has not run is checked now if it can be, since the program may never wait for it. What was queued
 * after a host function may come after it. */
static void check_now(const tracked_work *work, bool only_with_mpi)
{
    work_check(work, only_with_mpi);
    for (const tracked_work *each = first_pending;
         !only_with_mpi && each && each->label.number < work->label.number; each = each->next)
        work_check_against(work, each);
}

timeline *hazard_begin_request(work_kind kind, const ferry_site *site, const footprint *touched,
                               bool only_with_mpi)
{
    if (!checks_hazards)
        return NULL;
    LOCKED(&hazard_lock);
    SCOPED(free_parts) tracked_work work = {.on = timeline_open()};
    if (!work.on)
        return NULL;
    work.on->latest = ++latest_number;
    begin_work(&work, kind, site);
    take_footprint(&work, touched);
    check_now(&work, only_with_mpi);
    if (!work.is_complete)
        keep_waits_beside(&work);
    if (!only_with_mpi)
        history_add(&work.accesses, work.on, &work.label, oldest_pending());
    return work.on;
}

void hazard_end_request(timeline *request)
{
    if (!request)
        return;
    LOCKED(&hazard_lock);
    timeline_add_wait(
        request, (wait_record){.line = &implied_waits, .covers = request->latest, .ended = latest_number},
        oldest_pending());
    timeline_close(request);
}

void hazard_note_host_access(work_kind kind, const ferry_site *site, const void *start, size_t bytes,
                             bool writes)
{
    address_range range = {(uintptr_t)start, (uintptr_t)start + bytes};
    LOCKED(&hazard_lock);
    tracked_work access = {.label = {.site = site, .number = latest_number + 1, .kind = kind},
                           .called = latest_number + 1};
    if (running_work && running_work->label.kind == WORK_HOST_FUNCTION) {
        access.label.number = running_work->label.number;
        access.called = running_work->called;
        access.before = running_work->before;
    }
    access.accesses.by[writes ? ACCESS_WRITE : ACCESS_READ] = (address_ranges){.items = &range, .count = 1};
    check_now(&access, false);
}

bool hazard_allow_host(const void *start, size_t bytes)
{
    if (!checks_hazards)
        return false;
    LOCKED(&hazard_lock);
    (void)mark_overlaps(NULL, &(vector_clock){0});
    return work_allow_host((address_range){(uintptr_t)start, (uintptr_t)start + bytes}, latest_number);
}

/* Work that has not run may never do so, and so counts as unchecked. */
bool hazard_judge_waits(wait_verdicts *out)
{
    LOCKED(&hazard_lock);
    for (const tracked_work *each = first_pending; each; each = each->next)
        keep_waits_beside(each);
    if (has_lost_order)
        waits_give_up();
    return waits_judge(out);
}

bool hazard_has_lost_order(void)
{
    LOCKED(&hazard_lock);
    return has_lost_order;
}
