/* The journal in which forked children leave their transfers. */
#include "ledger/forked.h"

#include "base/clock.h"
#include "base/notes.h"
#include "ledger/blind_spot.h"
#include "ledger/journal_rows.h"

#include <inttypes.h>

typedef struct {
    record_head head;
    bool has_reported;
} process_record;

bool is_forked_child;
static journal *shared;
static process_record *self; /* from this child's first transfer on */
static written_rows rows;

void forked_prepare(void)
{
    if (!shared)
        (void)journal_create(&shared, NULL, 0);
}

void forked_start_child(void)
{
    is_forked_child = shared != NULL;
    self = NULL;
    HASH_MAP_FREE(&rows);
    rows = (written_rows){0};
}

void forked_record(const ledger_entry *entry)
{
    if (!self && (self = (process_record *)journal_allocate(shared, sizeof *self)))
        journal_publish(shared, RECORD_PROCESS, &self->head);
    if (self)
        (void)journal_add_entry(shared, &rows, entry, (row_group){.owner = journal_id(shared, &self->head)});
}

static bool is_silent(const record_head *process)
{
    return !__atomic_load_n(&((const process_record *)process)->has_reported, __ATOMIC_RELAXED);
}

void forked_finish(void (*adopt)(const ledger_entry *row))
{
    if (self)
        __atomic_store_n(&self->has_reported, true, __ATOMIC_RELAXED);
    if (!shared || is_forked_child)
        return;
    uint64_t silent = 0;
    FOR_RECORDS(process_record, process, shared, RECORD_PROCESS)
        silent += is_silent(&process->head);
    double tick_ns = clock_tick_ns();
    FOR_RECORDS(transfer_record, record, shared, RECORD_TRANSFERS) {
        ledger_entry row;
        if (!is_silent(journal_record(shared, record->group.owner)))
            continue;
        if (journal_read_entry(&row, record) != FERRY_OK) {
            journal_set(shared, MARK_INCOMPLETE);
            break;
        }
        row.waited = (uint64_t)((double)row.waited / tick_ns);
        adopt(&row);
    }
    if (silent)
        note_add("The transfers include those of %" PRIu64
                 " forked process%s that left no report; the regions do not.",
                 silent, silent == 1 ? "" : "es");
    if (journal_has(shared, MARK_INCOMPLETE))
        blind_spot_add("Forked processes made more kinds of transfer than Ferry has room for.");
}
