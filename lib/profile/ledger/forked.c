/* Each process has a record in the journal, which says whether its work is in a report yet. */
#include "profile/ledger/forked.h"

#include "base/clock.h"
#include "base/notes.h"
#include "profile/ledger/journal_regions.h"
#include "profile/ledger/journal_rows.h"
#include "profile/region/thread.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    record_head head;
    pid_t id;
    pid_t origin;  /* the program that it is a fork of, at any remove; else 0 */
    pid_t owner;   /* as forked_join has it */
    pid_t adopter; /* that has taken its figures, or 0 */
    bool has_work, is_reported;
    uint64_t end_ticks; /* 0 if unknown */
} process_record;

bool is_forked_child;
static journal *shared;
static process_record *self;
static pid_t program, origin, run_owner;
static written_rows rows;
static bool is_inheriting; /* the regions that were open at the fork are being entered again */

static void note_work(void)
{
    if (self)
        __atomic_store_n(&self->has_work, true, __ATOMIC_RELAXED);
}

static tree_node *add_node(const region_path *path, const tree_node *parent)
{
    if (!is_inheriting)
        note_work();
    if (!is_forked_child || !self)
        return NULL;
    return journal_add_region(shared, journal_id(shared, &self->head), path, parent, is_inheriting);
}

static void add_self(void)
{
    is_forked_child = origin || run_owner;
    tree_node_source = add_node;
    process_record fields = {.id = getpid(), .origin = origin, .owner = run_owner};
    self = journal_add(shared, RECORD_PROCESS, &fields, sizeof fields, NULL);
}

void forked_join(journal *of_run, pid_t owner)
{
    shared = of_run;
    program = getpid();
    run_owner = owner;
    add_self();
}

void forked_prepare(void)
{
    if (!shared && journal_create(&shared, NULL, 0) == FERRY_OK)
        program = getpid();
}

void forked_start_child(void)
{
    if (!shared)
        return;
    origin = program;
    hash_map_free(&rows);
    add_self();
    is_inheriting = true;
    if (this_thread)
        tree_restart(&this_thread->tree);
    is_inheriting = false;
}

void forked_record(const ledger_entry *entry)
{
    note_work();
    if (self)
        (void)journal_add_entry(shared, &rows, entry, (row_group){.owner = journal_id(shared, &self->head)});
}

void forked_note_end(void)
{
    if (self && self->id == getpid()) /* the child of a vfork shares `self` */
        __atomic_store_n(&self->end_ticks, clock_ticks(), __ATOMIC_RELAXED);
}

static bool is_running(const process_record *process)
{
    return !__atomic_load_n(&process->end_ticks, __ATOMIC_RELAXED) && kill(process->id, 0) == 0;
}

static bool is_reported(const process_record *process)
{
    return __atomic_load_n(&process->is_reported, __ATOMIC_RELAXED) ||
           __atomic_load_n(&process->adopter, __ATOMIC_RELAXED);
}

/* A program answers for its forks. The run's owner also does for whatever else has ended without a report. */
static bool is_ours(const process_record *process)
{
    return process != self && !is_reported(process) &&
           (process->origin == getpid() || (process->owner == getpid() && !is_running(process)));
}

static const process_record *process_at(record_id id)
{
    return (const process_record *)((const char *)shared + id);
}

/* Until when a process's open regions count, or 0 if that is unknown. */
static uint64_t end_of(const process_record *process)
{
    return is_running(process) ? clock_ticks() : __atomic_load_n(&process->end_ticks, __ATOMIC_RELAXED);
}

void forked_reset(void)
{
    if (!shared)
        return;
    FOR_RECORDS(transfer_record, record, shared, RECORD_TRANSFERS) {
        const process_record *process = process_at(record->group.owner);
        transfer_record *row = (transfer_record *)record;
        if (process == self || is_ours(process))
            row->count = row->bytes = row->waited_ns = 0;
    }
    FOR_RECORDS(node_record, record, shared, RECORD_REGION) {
        const process_record *process = process_at(record->owner);
        if (process == self || is_ours(process))
            journal_reset_region((node_record *)record, end_of(process), is_running(process));
    }
}

static bool has_work(const process_record *process)
{
    return __atomic_load_n(&process->has_work, __ATOMIC_RELAXED);
}

bool forked_have_work(void)
{
    if (!shared)
        return false;
    FOR_RECORDS(process_record, process, shared, RECORD_PROCESS)
        if (has_work(process) && is_ours(process))
            return true;
    return false;
}

static bool is_adopted(const process_record *process)
{
    return __atomic_load_n(&process->adopter, __ATOMIC_RELAXED) == getpid();
}

static ferry_status adopt_records(void (*adopt)(const ledger_entry *row))
{
    double tick_ns = clock_tick_ns();
    FOR_RECORDS(transfer_record, record, shared, RECORD_TRANSFERS) {
        ledger_entry row;
        if (record->count == 0 || !is_adopted(process_at(record->group.owner)))
            continue;
        TRY(journal_read_entry(&row, record));
        row.waited_ticks = (uint64_t)((double)row.waited_ns / tick_ns);
        adopt(&row);
    }
    FOR_RECORDS(node_record, record, shared, RECORD_REGION)
        if (is_adopted(process_at(record->owner)))
            TRY(journal_adopt_region(shared, (node_record *)record, end_of(process_at(record->owner))));
    return FERRY_OK;
}

/* Of two processes that answer for a child, the first to ask gets it. */
static bool take(const process_record *process)
{
    pid_t nobody = 0;
    return __atomic_compare_exchange_n(&((process_record *)process)->adopter, &nobody, getpid(), false,
                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

bool forked_finish(void (*adopt)(const ledger_entry *row))
{
    if (!shared)
        return true;
    if (self)
        __atomic_store_n(&self->is_reported, true, __ATOMIC_RELAXED);
    uint64_t silent = 0;
    FOR_RECORDS(process_record, process, shared, RECORD_PROCESS)
        if (is_ours(process) && take(process))
            silent += has_work(process);
    if (silent)
        note_add("The regions and transfers include those of %" PRIu64
                 " forked process%s that left no report.",
                 silent, silent == 1 ? "" : "es");
    return adopt_records(adopt) == FERRY_OK && (!silent || !journal_has(shared, MARK_INCOMPLETE));
}

pid_t forked_find_unreported(const journal *of_run)
{
    FOR_RECORDS(process_record, process, of_run, RECORD_PROCESS)
        if (has_work(process) && !is_reported(process))
            return process->id;
    return 0;
}
