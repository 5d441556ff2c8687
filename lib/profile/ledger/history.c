/* Writing calls into the history. A process writes only records of its own, so that it needs no lock but its
 * own. The clock and the log of calls are shared, and change atomically. */
#include "profile/ledger/history.h"

#include "profile/region/registry.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/** A path that launches more kernels than this, as generated code may, counts the rest as one. */
enum { MAX_VARIANTS = 256 };

/** A program that starts a thread in each step must not get new records in each. So past this many, a new
 * thread takes over from an ended one. */
enum { MAX_SEPARATE_THREADS = 64 };

typedef struct {
    const call_stack *callers;
    ferry_kinds kind;
    ferry_reasons reason;
    bool blocks, frees, is_late;
    uint64_t kernel;
    record_id record;
} known_place;

typedef struct history_thread {
    struct history_thread *older;
    uint32_t number;
    bool is_main, has_ended;
    HASH_MAP(series_record *) series; /* by their place's record */
} history_thread;

bool keeps_order, keeps_history;

static journal *shared;
static bool is_shared, is_forked;
static uint32_t process_number;
static size_t written_folders;
static HASH_MAP(record_id) sites;   /* by interned site */
static HASH_MAP(uint32_t) variants; /* by interned stack */
static HASH_MAP(known_place) places;
static history_thread *threads;
static size_t thread_count;
static pthread_key_t thread_key;

void history_share(journal *of_budget)
{
    shared = of_budget;
    is_shared = keeps_history = true;
}

bool history_is_shared(void)
{
    return is_shared;
}

static uint32_t next_number(void)
{
    return __atomic_add_fetch(&shared->history.numbers, 1, __ATOMIC_RELAXED);
}

static void end_thread(void *thread)
{
    __atomic_store_n(&((history_thread *)thread)->has_ended, true, __ATOMIC_RELEASE);
}

static void create_key(void)
{
    (void)pthread_key_create(&thread_key, end_thread);
}

static history_thread *this_history_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    history_thread *thread = pthread_getspecific(thread_key);
    if (thread)
        return thread;
    thread = thread_count >= MAX_SEPARATE_THREADS ? threads : NULL;
    while (thread && !__atomic_load_n(&thread->has_ended, __ATOMIC_ACQUIRE))
        thread = thread->older;
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->older = threads;
        threads = thread;
        thread_count++;
    }
    if (!thread || pthread_setspecific(thread_key, thread) != 0)
        return NULL;
    thread->has_ended = false;
    thread->is_main = !is_forked && syscall(SYS_gettid) == getpid();
    return thread;
}

static record_id write_site(const ferry_site *site)
{
    record_id *known = HASH_MAP_FIND_NUMBER(&sites, site);
    if (known)
        return *known;
    const site_record *added =
        journal_add(shared, RECORD_SITE, &(site_record){.line = site->line}, offsetof(site_record, strings),
                    STRINGS(site->file, site->function));
    if (!added || !(known = HASH_MAP_ADD_NUMBER(&sites, site)))
        return 0;
    return *known = journal_id(shared, &added->head);
}

static void write_source_folders(void)
{
    for (const char *folder; (folder = source_folder(written_folders)); written_folders++)
        journal_add_text(shared, RECORD_SOURCE_FOLDER, folder);
}

static record_id write_place(const known_place *key, uint32_t variant)
{
    const call_stack *stack = key->callers;
    place_record *record =
        (place_record *)journal_allocate(shared, sizeof *record + (size_t)stack->count * sizeof(record_id));
    if (!record)
        return 0;
    *record = (place_record){.kind = key->kind,
                             .reason = key->reason,
                             .blocks = key->blocks,
                             .frees = key->frees,
                             .is_late = key->is_late,
                             .is_library_work = stack->is_library_work,
                             .variant = variant,
                             .kernel = key->kernel,
                             .may_wrap = stack->may_wrap,
                             .unlisted = stack->unlisted,
                             .without_lines = stack->without_lines ? write_site(stack->without_lines) : 0,
                             .count = stack->count};
    for (int i = 0; i < stack->count; i++)
        if (!(record->frames[i] = write_site(stack->frames[i])))
            return 0;
    write_source_folders();
    return journal_id(shared, &record->head);
}

static bool same_place(const void *item, const void *key)
{
    const known_place *a = item, *b = key;
    return a->callers == b->callers && a->kind == b->kind && a->reason == b->reason &&
           a->blocks == b->blocks && a->is_late == b->is_late && a->kernel == b->kernel;
}

static uint64_t place_hash(const known_place *key)
{
    return hash_mix(hash_mix(key->kind, (uintptr_t)key->callers), key->kernel);
}

static record_id find_place(known_place key)
{
    known_place *known = HASH_MAP_FIND(&places, place_hash(&key), same_place, &key);
    if (known)
        return known->record;
    uint32_t *kernels = HASH_MAP_FIND_NUMBER(&variants, key.callers);
    if (!kernels && !(kernels = HASH_MAP_ADD_NUMBER(&variants, key.callers)))
        return 0;
    if (key.kernel && *kernels == MAX_VARIANTS) {
        key.kernel = 0;
        if ((known = HASH_MAP_FIND(&places, place_hash(&key), same_place, &key)))
            return known->record;
    }
    key.record = write_place(&key, key.kernel ? ++*kernels : 0);
    if (!key.record || !(known = HASH_MAP_ADD(&places, place_hash(&key), 0)))
        return 0;
    *known = key;
    return key.record;
}

static series_record *find_series(history_thread *thread, record_id place)
{
    series_record **known = HASH_MAP_FIND_NUMBER(&thread->series, place);
    if (known)
        return *known;
    if (!process_number)
        process_number = next_number();
    if (!thread->number)
        thread->number = next_number();
    series_record fields = {.place = place,
                            .thread = thread->number,
                            .process = process_number,
                            .is_main_thread = thread->is_main};
    series_record *added = journal_add(shared, RECORD_SERIES, &fields, sizeof fields, NULL);
    if (!added || !(known = HASH_MAP_ADD_NUMBER(&thread->series, place)))
        return NULL;
    return *known = added;
}

/* If two processes add a block at once, one of the two is never used. */
static logged_call *log_block(size_t index)
{
    record_id *slot = &shared->history.blocks[index], id = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!id) {
        const record_head *added = journal_allocate(shared, LOG_BLOCK_CALLS * sizeof(logged_call));
        if (added && __atomic_compare_exchange_n(slot, &id, journal_id(shared, added), false,
                                                 __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            id = journal_id(shared, added);
    }
    return (logged_call *)journal_record(shared, id);
}

static void log_call(const series_record *series, uint64_t time, uint64_t bytes)
{
    history_header *log = &shared->history;
    bool was_paused = time > __atomic_load_n(&log->ordered_until, __ATOMIC_RELAXED);
    if (series->count == 1)
        __atomic_store_n(&log->ordered_until, time + ORDERED_AFTER_NEW_PATH, __ATOMIC_RELAXED);
    else if (was_paused)
        return;
    uint64_t index = __atomic_fetch_add(&log->logged, 1, __ATOMIC_RELAXED);
    logged_call *block = index / LOG_BLOCK_CALLS < LOG_BLOCKS ? log_block(index / LOG_BLOCK_CALLS) : NULL;
    if (block)
        block[index % LOG_BLOCK_CALLS] =
            (logged_call){.series = journal_id(shared, &series->head) | was_paused, .bytes = (uint32_t)bytes};
}

void history_add(const ledger_entry *call, uint64_t kernel, bool is_late)
{
    if (!is_shared && (!profile_is_recording() || (!shared && journal_create(&shared, NULL, 0) != FERRY_OK)))
        return;
    history_thread *thread = this_history_thread();
    record_id place = find_place((known_place){.callers = call->callers,
                                               .kind = call->kind,
                                               .reason = call->reason,
                                               .blocks = call->blocks,
                                               .frees = call->facts.frees > 0,
                                               .is_late = is_late,
                                               .kernel = kernel});
    series_record *series = thread && place ? find_series(thread, place) : NULL;
    if (!series) {
        journal_set(shared, MARK_INCOMPLETE);
        return;
    }
    /* How often a program polls, and when a tool reports, is chance. So neither is part of the order. */
    bool is_ordered = call->kind != KIND_POLL && !is_late;
    uint64_t time = __atomic_add_fetch(&shared->history.time, is_ordered, __ATOMIC_RELAXED);
    if (series->count == 0)
        series->first = time;
    series->last = time;
    series->count++;
    series->bytes += call->bytes;
    if (is_ordered)
        log_call(series, time, call->bytes);
}

const journal *history_of_process(uint32_t *process)
{
    *process = process_number;
    return process_number ? shared : NULL;
}

static void forget_series(void)
{
    process_number = 0;
    for (history_thread *thread = threads; thread; thread = thread->older) {
        hash_map_free(&thread->series);
        thread->number = 0;
    }
}

void history_reset(void)
{
    if (is_shared || !shared)
        return;
    forget_series();
    hash_map_free(&sites);
    hash_map_free(&variants);
    hash_map_free(&places);
    munmap(shared, JOURNAL_BYTES);
    shared = NULL;
    written_folders = 0;
}

/* A child uses the places that its parent has written. */
void history_after_fork(void)
{
    forget_series();
    for (history_thread *thread = threads; thread; thread = thread->older) {
        thread->has_ended = thread != pthread_getspecific(thread_key);
        thread->is_main = false;
    }
    is_forked = true;
}
