/* Keeping each thread's open calls of budgeted regions, and charging transfers to them. */
#include "profile/check/budget_check.h"

#include "base/file.h"
#include "base/job.h"
#include "base/openmp_team.h"
#include "profile/check/balance.h"
#include "profile/check/budget_records.h"
#include "profile/ledger/blind_spot.h"
#include "profile/ledger/check_journals.h"
#include "profile/ledger/state.h"

#include <sys/syscall.h>
#include <unistd.h>

/** A transfer that was charged to another thread's call, and is taken back if this thread turns out to have
 * calls of its own. */
typedef struct {
    transfer_record *row;
    traffic charged;
} worker_charge;

typedef struct {
    LIST(uint64_t) calls; /* by section */
    LIST(worker_charge) for_others;
    bool is_main;
    bool has_called; /* a budgeted region */
} budget_thread;

/** An open call of a budgeted region. */
typedef struct call {
    struct call *older;
    struct call *outermost; /* itself, or for a recursive call the one that it counts as part of */
    const budget_thread *thread;
    const budget_section *section;
    uint64_t number; /* from 1: on its thread, or for an inclusive budget in its process */
    bool is_over;
    bool is_in_team;   /* it began inside an OpenMP parallel region */
    bool is_inherited; /* from the process that forked this one */
    traffic spent[MAX_POOLS], used[KIND_COUNT];
} call;

static bool is_checking;
static bool has_named_sections;
static budget limits;
static journal *shared;
static bool has_functions;
static pthread_key_t thread_key;

/* Under ledger_lock. */
static LIST(calls_record *) records; /* by section */
static written_rows rows;
static call *newest; /* the head of the list of all threads' open calls */

static void end_calls(const budget_thread *thread, bool of_others)
{
    for (call **link = &newest, *open; (open = *link);)
        if ((open->thread != thread) == of_others) {
            *link = open->older;
            free(open);
        } else {
            link = &open->older;
        }
}

/* A thread that is cancelled, or exits inside a region, ends its calls. */
static void end_thread(void *state)
{
    budget_thread *thread = state;
    LOCKED(&ledger_lock);
    end_calls(thread, false);
    free(thread->calls.items);
    free(thread->for_others.items);
    free(thread);
}

ferry_status budget_start_checking(const char *path)
{
    TRY(budget_read(&limits, path));
    for (size_t i = 0; i < limits.sections.count; i++) {
        has_functions |= limits.sections.items[i]->kind == SECTION_FUNCTION;
        has_named_sections |= is_charged_by_name(limits.sections.items[i]);
    }
    shared = check_journal(CHECK_BUDGET);
    (void)pthread_key_create(&thread_key, end_thread);
    if (budget_limits_loops(&limits))
        history_share(shared);
    is_checking = true;
    return FERRY_OK;
}

/* Whoever writes the file refuses one that cannot be read. */
void budget_start_recording(const char *path)
{
    SCOPED(budget_free) budget previous = {0};
    if (!file_is_stream(path) && budget_read(&previous, path) == FERRY_OK && previous.lines.count > 0)
        limits.step = previous.step;
    shared = check_journal(CHECK_BUDGET);
    history_share(shared);
}

const budget *budget_in_force(void)
{
    return &limits;
}

uint64_t budget_wanted_condition(condition_id id, uint64_t otherwise)
{
    uint64_t value = otherwise;
    if (limits.conditions[id])
        value = limits.conditions[id];
    else if (is_checking && conditions[id].implied)
        value = conditions[id].implied;
    if (condition_read_setting(&value, id) != FERRY_OK)
        print_message("%s", ferry_last_error());
    return value;
}

void budget_note_condition(condition_id id, uint64_t value)
{
    static uint64_t noted[CONDITION_COUNT];
    if (!shared || value <= __atomic_load_n(&noted[id], __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&noted[id], value, __ATOMIC_RELAXED);
    condition_record record = {.id = id, .value = value};
    (void)journal_add(shared, RECORD_CONDITION, &record, sizeof record, NULL);
}

static bool is_step(const char *name)
{
    return strcmp(name, budget_step(&limits)) == 0;
}

bool budget_wants(const char *region_name)
{
    return has_named_sections && (budget_find(&limits, SECTION_REGION, region_name) || is_step(region_name));
}

static budget_thread *this_budget_thread(void)
{
    budget_thread *thread = pthread_getspecific(thread_key);
    if (!thread && (thread = calloc(1, sizeof *thread)) && pthread_setspecific(thread_key, thread) == 0)
        thread->is_main = syscall(SYS_gettid) == getpid();
    if (!thread)
        journal_set(shared, MARK_INCOMPLETE);
    return thread;
}

/* `index` is the section's, or one past the last for a step that has no section. */
static calls_record *record_of(size_t index, section_kind kind, const char *name)
{
    if (!LIST_RESERVE(&records, index + 1)) {
        journal_set(shared, MARK_INCOMPLETE);
        return NULL;
    }
    calls_record **record = &records.items[index];
    if (!*record)
        *record = journal_add(shared, RECORD_CALLS, &(calls_record){.kind = kind},
                              offsetof(calls_record, name), STRINGS(name));
    return *record;
}

/* The link to the thread's innermost call, or with a `section` to its call of that one. */
static call **link_to_call(const budget_thread *thread, const budget_section *section)
{
    call **link = &newest;
    while (*link && ((*link)->thread != thread || (section && (*link)->section != section)))
        link = &(*link)->older;
    return link;
}

static void take_back_worker_charges(budget_thread *thread)
{
    for (; thread->for_others.count > 0; thread->for_others.count--) {
        const worker_charge *earlier = &thread->for_others.items[thread->for_others.count - 1];
        earlier->row->count -= earlier->charged.count;
        earlier->row->bytes -= earlier->charged.bytes;
    }
}

static void begin_call(budget_thread *thread, const budget_section *section)
{
    calls_record *record = record_of(section->index, SECTION_REGION, section->name);
    call *open = malloc(sizeof *open);
    if (!record || !open || !LIST_RESERVE(&thread->calls, section->index + 1)) {
        free(open);
        journal_set(shared, MARK_INCOMPLETE);
        return;
    }
    uint64_t in_process = ++record->begun, on_thread = ++thread->calls.items[section->index];
    thread->has_called = true;
    take_back_worker_charges(thread);
    *open = (call){.older = newest,
                   .outermost = open,
                   .thread = thread,
                   .section = section,
                   .number = limits.is_inclusive ? in_process : on_thread,
                   .is_in_team = in_openmp_team()};
    newest = open;
    record->checked += open->number > section->warmup;
}

static void begin_recursive_call(const call *around)
{
    call *open = malloc(sizeof *open);
    if (!open) {
        journal_set(shared, MARK_INCOMPLETE);
        return;
    }
    *open = *around;
    open->older = newest;
    newest = open;
}

void budget_enter(const region_info *region)
{
    if (!budget_wants(region->name))
        return;
    LOCKED(&ledger_lock);
    budget_thread *thread = this_budget_thread();
    const budget_section *section = budget_find(&limits, SECTION_REGION, region->name);
    if (!section) {
        calls_record *steps = record_of(limits.sections.count, SECTION_REGION, region->name);
        if (steps)
            steps->begun++;
    }
    if (!thread || !section)
        return;
    call *open = *link_to_call(thread, section);
    if (open && !open->is_inherited)
        begin_recursive_call(open);
    else
        begin_call(thread, section);
}

void budget_leave(const region_info *region)
{
    if (!has_named_sections)
        return;
    LOCKED(&ledger_lock);
    const budget_section *section = budget_find(&limits, SECTION_REGION, region->name);
    call **link = link_to_call(pthread_getspecific(thread_key), section), *open = *link;
    if (section && open) {
        *link = open->older;
        free(open);
    }
}

/* Take the entry out of the first of `pools` that has room in this call, and return that one's bit. Pools
 * that name a reason come first, so that the entry does not use up a general one. */
static uint32_t spend(call *open, const ledger_entry *entry, uint32_t pools)
{
    const budget_section *section = open->section;
    for (int general = 0; general <= 1; general++)
        for (size_t i = 0; i < section->pools.count; i++) {
            traffic limit = with_tolerance(section, section->pools.items[i].per_call),
                    after = traffic_plus(open->spent[i], (traffic){.count = 1, .bytes = entry->bytes});
            if ((pools >> i & 1) && (section->pools.items[i].covers.reasons == ALL_REASONS) == general &&
                after.count <= limit.count && after.bytes <= limit.bytes) {
                open->spent[i] = after;
                return 1U << i;
            }
        }
    return 0;
}

static uint32_t check_call(call *open, calls_record *record, const ledger_entry *entry, uint32_t pools)
{
    traffic *used = &open->used[__builtin_ctz(entry->kind)];
    *used = traffic_plus(*used, (traffic){.count = 1, .bytes = entry->bytes});
    pools = spend(open, entry, pools);
    if (!pools && !open->is_over && record->exceeded++ == 0)
        record->first_exceeded = open->number;
    open->is_over |= !pools;
    for (int kind = 0; open->is_over && kind < KIND_COUNT; kind++)
        record->worst[kind] = traffic_max(record->worst[kind], open->used[kind]);
    return pools;
}

/* The verdict lists every excess. But a launcher may kill `ferry run` before it, as after MPI_Abort, and a
 * process that is its own judge may leave by _exit. */
static void warn_of_excess(const budget_section *section, const ledger_entry *entry)
{
    static bool has_warned;
    if (has_warned)
        return;
    has_warned = true;
    if (gives_verdict(CHECK_BUDGET) || has_other_ranks(job_position_get()))
        print_message("over the budget%s%s%s, by a %s of %s at %s", *section->name ? " of \"" : "",
                      section->name, *section->name ? "\"" : "", kind_name(entry->kind),
                      label_bytes(entry->bytes).string, label_site(entry->site).string);
}

/* A worker that is forked during the warm-up may run for long after it. */
static bool is_warming_up(const call *open)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every call has a section
    return open->number <= open->section->warmup && !open->is_inherited;
}

/* `open` is the call whose limits apply, or NULL. Returns the entry's row, if it needs one. */
static transfer_record *charge(const budget_section *section, call *open, const ledger_entry *entry)
{
    pool_choice choice = pools_covering(section, entry);
    uint32_t pools = choice.pools;
    if (choice.is_unlimited)
        return NULL;
    calls_record *record = record_of(section->index, section->kind, section->name);
    if (!record || (open && is_warming_up(open)))
        return NULL;
    if (open && !choice.spans_calls)
        pools = check_call(open, record, entry, pools);
    if (!pools && (open || section->kind != SECTION_REGION))
        warn_of_excess(section, entry);
    return journal_add_entry(shared, &rows, entry,
                             (row_group){.owner = journal_id(shared, &record->head), .pools = pools});
}

/* The call for which this thread works as a member of an OpenMP team, or NULL. */
static const call *call_of_team(void)
{
    const call *open = in_openmp_team() ? newest : NULL;
    while (open && open->is_in_team)
        open = open->older;
    return open;
}

/* The call to charge for a thread that has none open, or NULL. In an OpenMP team it is the call around the
 * team. For another thread that has never entered a budgeted region, it is the newest open call. */
static const call *call_of_worker(const budget_thread *thread)
{
    const call *team = call_of_team();
    return team || thread->is_main || thread->has_called ? team : newest;
}

/* Outside a team the charge is remembered, and undone if the thread later enters a budgeted region. */
static void charge_as_worker(budget_thread *thread, const ledger_entry *entry)
{
    const call *open = call_of_worker(thread);
    transfer_record *row = open && !is_warming_up(open) ? charge(open->section, NULL, entry) : NULL;
    if (!row || call_of_team())
        return;
    worker_charge *earlier = thread->for_others.items;
    while (earlier < LIST_END(&thread->for_others) && earlier->row != row)
        earlier++;
    traffic charged = {.count = 1, .bytes = entry->bytes};
    if (earlier < LIST_END(&thread->for_others))
        earlier->charged = traffic_plus(earlier->charged, charged);
    else if (!LIST_ADD(&thread->for_others, (worker_charge){.row = row, .charged = charged}))
        journal_set(shared, MARK_INCOMPLETE);
}

static const budget_section *section_for(const ledger_entry *entry, const call *innermost)
{
    const char *function = has_functions ? function_of(entry->site) : NULL;
    budget_section *section = function ? budget_find(&limits, SECTION_FUNCTION, function) : NULL;
    if (section || innermost)
        return section ? section : innermost->section;
    return budget_find(&limits, SECTION_OUTSIDE, "");
}

/* For an inclusive budget: charge every open call of the thread, or if it has none, of all threads. */
static void charge_open_calls(const budget_thread *thread, const ledger_entry *entry)
{
    bool has_call = *link_to_call(thread, NULL) != NULL;
    for (call *open = newest; open; open = open->older)
        if (open->outermost == open && (!has_call || open->thread == thread))
            (void)charge(open->section, open, entry);
}

void budget_charge_outside(const ledger_entry *entry)
{
    const budget_section *section = !has_named_sections ? NULL : section_for(entry, NULL);
    if (section)
        (void)charge(section, NULL, entry);
    else if (limits.is_inclusive)
        blind_spot_add("Managed memory's migrations belong to no region, so this budget does not see them.");
}

void budget_charge(const ledger_entry *entry)
{
    budget_thread *thread =
        !has_named_sections || entry->kind == KIND_ALLOCATION ? NULL : this_budget_thread();
    if (!thread)
        return;
    if (limits.is_inclusive) {
        charge_open_calls(thread, entry);
        return;
    }
    const call *innermost = *link_to_call(thread, NULL);
    const budget_section *section = section_for(entry, innermost);
    if (!section) {
        charge_as_worker(thread, entry);
        return;
    }
    (void)charge(section, innermost && innermost->section == section ? innermost->outermost : NULL, entry);
}

void budget_after_fork(void)
{
    if (!has_named_sections)
        return;
    list_free(&records);
    hash_map_free(&rows);
    budget_thread *thread = pthread_getspecific(thread_key);
    if (!limits.is_inclusive)
        end_calls(thread, true);
    for (call *open = newest; open; open = open->older)
        open->is_over = false, open->is_inherited = true;
    if (!thread)
        return;
    free(thread->calls.items);
    free(thread->for_others.items);
    *thread = (budget_thread){.is_main = true};
}
