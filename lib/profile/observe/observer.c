/* Entering foreign calls into the ledger, and matching each activity to the region that launched it. */
#include "profile/observe/observer.h"

#include "base/clock.h"
#include "base/notes.h"
#include "profile/analysis/timeline.h"
#include "profile/callsite/demangle.h"
#include "profile/callsite/unwind.h"
#include "profile/ledger/state.h"
#include "profile/observe/activity_log.h"
#include "profile/region/stack.h"
#include "profile/region/trace_buffer.h"
#include "profile/transfer/call_history.h"

/* Records arrive a buffer at a time, so a launch need only be remembered for a few buffers' worth. */
enum { REMEMBERED_LAUNCHES = 1 << 19, MAX_RANGES = 4096 };

/* For how long one reading of both clocks serves to convert nanoseconds to ticks. */
enum { ANCHOR_LIFE_NS = 100000000 };

typedef struct {
    uint32_t correlation;
    int32_t thread;
    const region_path *path;
    const char *label; /* or NULL */
    uint64_t launched_ticks;
    uint32_t own_ticks; /* that Ferry spent before then */
    bool in_range, has_read_back;
    bool has_timestamps; /* the launch times itself, so its activity is not charged again */
} launch;

typedef struct {
    uint64_t start, end;
} span;

static observer_features enabled_features;
static bool uses_range;
static const backend *timed_backend;
static _Thread_local bool is_in_foreign_call;
static _Thread_local const char *kernel_label;
/* Under observe_lock. `launches` is indexed by correlation id; pages that are never touched cost nothing. */
static launch launches[REMEMBERED_LAUNCHES];
static LIST(span) ranges;

observer_features observer_enabled(void)
{
    return (observer_features){.foreign = __atomic_load_n(&enabled_features.foreign, __ATOMIC_RELAXED),
                               .activities = __atomic_load_n(&enabled_features.activities, __ATOMIC_RELAXED)};
}

void observer_enable(observer_features more)
{
    if (more.foreign)
        __atomic_store_n(&enabled_features.foreign, true, __ATOMIC_RELAXED);
    __atomic_or_fetch(&enabled_features.activities, more.activities, __ATOMIC_RELAXED);
}

void observer_use_range(void)
{
    uses_range = true;
    profile_set_recording(false);
    LOCKED(&region_lock);
    profile_restart_clock();
}

void observer_set_range(bool inside)
{
    if (!uses_range || inside == profile_is_recording())
        return;
    profile_set_recording(inside);
    LOCKED(&observe_lock);
    if (inside && ranges.count < MAX_RANGES)
        (void)LIST_ADD(&ranges, (span){.start = clock_ns()});
    if (ranges.count > 0)
        ranges.items[ranges.count - 1].end = inside ? UINT64_MAX : clock_ns();
}

bool foreign_call_counts(void)
{
    return (current_origin == ORIGIN_PROGRAM || current_origin == ORIGIN_LAUNCH) && !is_in_foreign_call &&
           observer_enabled().foreign;
}

foreign_call foreign_call_enter(const void *instruction)
{
    uint64_t now = clock_ticks();
    return (foreign_call){.callers = interned_foreign_callers(instruction),
                          .entered_ticks = now,
                          .scope = {.guard = GUARD_AFTER}};
}

/* The origin keeps --sync-begin and --sync-end from waiting for the device inside the program's call. */
void foreign_call_begin(foreign_call *call, bool waits)
{
    static built_in_region regions[] = {{"ferry.copy.foreign", "ferry.copy"},
                                        {"ferry.sync.foreign", "ferry.sync"}};
    bool is_capturing = this_thread && this_thread->recorder;
    if (!is_capturing)
        call->scope.region = built_in_handle(&regions[waits]);
    WITH_ORIGIN(ORIGIN_LAUNCH);
    is_in_foreign_call = true;
    (void)transfer_begin(&call->scope);
}

/* A call may hold any number of copies, so its source records them afterwards. */
void foreign_call_end(foreign_call *call)
{
    WITH_ORIGIN(ORIGIN_LAUNCH);
    transfer_end(&call->scope, false);
    is_in_foreign_call = false;
}

void foreign_call_record(const foreign_call *call, const foreign_transfer *transfer)
{
    const call_stack *callers = transfer->callers ? transfer->callers : call->callers;
    ledger_entry entry = {.site = callers->frames[0],
                          .callers = callers,
                          .kind = transfer->kind,
                          .reason = FERRY_REASON_FOREIGN,
                          .may_block = transfer->is_async && transfer->pageable,
                          .blocks = !transfer->is_async && !transfer->is_in_graph &&
                                    (transfer->kind & (FERRY_TO_DEVICE | FERRY_TO_HOST)),
                          .count = 1,
                          .bytes = transfer->bytes,
                          .pageable = transfer->pageable};
    ledger_note_backend(true); /* not when CUDA starts, since a launcher or MPI may only count the GPUs */
    if (transfer->contents)
        waste_examine(&entry, transfer->contents);
    transfer_scope scope = call->scope;
    scope.entry = &entry;
    bool is_in_graph = scope.waited_ticks == 0;
    if (!is_in_graph)
        scope.call_kind = cuda_copy_call_kind(&entry, transfer->is_async, transfer->pageable);
    uint64_t overhead_ticks = scope.start_ticks - call->entered_ticks;
    scope.overhead_ticks = overhead_ticks < UINT32_MAX ? (uint32_t)overhead_ticks : UINT32_MAX;
    transfer_record(&scope);
}

const char *observer_label_kernels(const char *name)
{
    const char *before = kernel_label;
    kernel_label = name;
    return before;
}

void observer_note_launch(uint32_t correlation, const void *kernel, bool has_read_back)
{
    uint64_t entered_ticks = clock_ticks();
    if (kernel && current_origin == ORIGIN_PROGRAM)
        history_note_launch(NULL, kernel == ANY_GRAPH ? 0 : (uintptr_t)kernel);
    if (!observer_enabled().activities)
        return;
    bool is_ferrys = current_origin != ORIGIN_PROGRAM && current_origin != ORIGIN_COMPAT;
    bool has_timestamps = is_ferrys && device_time_is_on();
    if (!has_timestamps)
        timeline_note_work(correlation);
    launch made = {.correlation = correlation,
                   .thread = event_thread(),
                   .path = region_timed_path(),
                   .label = kernel_label,
                   .has_read_back = has_read_back,
                   .launched_ticks = clock_ticks(),
                   .in_range = profile_is_recording() && current_origin != ORIGIN_PROFILER,
                   .has_timestamps = has_timestamps};
    made.own_ticks = kernel ? (uint32_t)(made.launched_ticks - entered_ticks) : 0;
    LOCKED(&observe_lock);
    launches[correlation % REMEMBERED_LAUNCHES] = made;
}

static bool was_recording(uint64_t ns)
{
    bool in_range = !uses_range;
    for (size_t i = ranges.count; !in_range && i-- > 0 && ranges.items[i].end > ns;)
        in_range = ranges.items[i].start <= ns;
    return in_range;
}

bool observer_was_recording(uint64_t ns)
{
    LOCKED(&observe_lock);
    return was_recording(ns);
}

/* The launch that queued the activity. If that is unknown, the result says only whether the activity began
 * inside a profiled range. */
static launch find_launch(const activity *happened, bool on_device)
{
    LOCKED(&observe_lock);
    launch known = launches[happened->correlation % REMEMBERED_LAUNCHES];
    if (on_device && known.thread && known.correlation == happened->correlation)
        return known;
    return (launch){.in_range = was_recording(happened->start)};
}

static void charge(const activity *happened, const launch *by)
{
    uint64_t bytes = happened->kind == ACTIVITY_KERNEL ? 0 : happened->copy.bytes;
    path_charge(by->path, SUM_DEVICE_NS, happened->end - happened->start);
    path_charge(by->path, SUM_LAUNCHES, 1);
    static _Thread_local clock_anchor anchor;
    if (clock_ns() - anchor.ns > ANCHOR_LIFE_NS)
        anchor = clock_anchor_now();
    uint64_t start = clock_ticks_at(&anchor, happened->start), end = clock_ticks_at(&anchor, happened->end);
    device_span ran = {
        .start = start, .end = end, .launched = by->launched_ticks, .own_before = by->own_ticks};
    if (timeline_is_on() && happened->kind == ACTIVITY_MEMCPY)
        timeline_add_copy((copy_id){.work = happened->correlation, .bytes = bytes}, ran);
    else if (timeline_is_on())
        timeline_add_kernel(ran);
    if (!tracing_is_on || !happened->name)
        return;
    event_add(&(event){.type = EVENT_DEVICE,
                       .thread = by->thread,
                       .name = happened->name,
                       .category = activity_kind_names[happened->kind],
                       .start = start,
                       .end = end,
                       .launched = by->launched_ticks,
                       .track = {.backend = happened->runtime,
                                 .device = (int32_t)happened->device,
                                 .stream = (int32_t)happened->stream},
                       .bytes = bytes});
}

/* With programmatic dependent launch, a kernel starts early, and waits for the one before it on its stream.
 * That time is the earlier kernel's. */
static void remove_overlap(activity *kernel)
{
    static struct {
        uint32_t context, stream;
        span ran;
    } latest[256]; /* under observe_lock */
    LOCKED(&observe_lock);
    __typeof__(&latest[0]) before = &latest[kernel->stream % COUNT_OF(latest)];
    span ran = {.start = kernel->start, .end = kernel->end};
    if (before->context == kernel->context && before->stream == kernel->stream && !kernel->graph &&
        before->ran.start <= ran.start && ran.start < before->ran.end && before->ran.end <= ran.end)
        kernel->start = before->ran.end;
    before->context = kernel->context;
    before->stream = kernel->stream;
    before->ran = ran;
}

void observer_add_activity(activity happened)
{
    bool on_device = happened.kind <= ACTIVITY_MEMSET;
    launch by = find_launch(&happened, on_device);
    if (!by.in_range || (by.has_read_back && strcmp(happened.name, "DtoH") == 0))
        return;
    ledger_note_backend(on_device);
    if (happened.kind == ACTIVITY_KERNEL) {
        happened.name = by.label ? by.label : demangled(happened.name);
        remove_overlap(&happened);
    }
    happened.name = activity_record(&happened);
    if (!on_device)
        return;
    if (!observer_timed_backend())
        __atomic_store_n(&timed_backend, backend_named(happened.runtime), __ATOMIC_RELAXED);
    if (happened.end == 0 || happened.end < happened.start)
        note_add("Some activities have no times, and are in no total: they had not ended, or CUPTI ran out "
                 "of memory.");
    else if (!by.has_timestamps)
        charge(&happened, &by);
}

const backend *observer_timed_backend(void)
{
    return __atomic_load_n(&timed_backend, __ATOMIC_RELAXED);
}
