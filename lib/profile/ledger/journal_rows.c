/* Writing ledger entries into a journal, and reading them back in another process. */
#include "profile/ledger/journal_rows.h"

#include "base/clock.h"
#include "profile/region/saved_paths.h"

static bool same_written_row(const void *item, const void *key)
{
    const written_row *a = item, *b = key;
    return a->group.owner == b->group.owner && a->group.pools == b->group.pools &&
           entries_share_row(&a->key, &b->key);
}

static transfer_record *write_row(journal *shared, const ledger_entry *entry, row_group group)
{
    const call_stack alone = {.count = 1, .frames = {entry->site}};
    const call_stack *stack = entry->callers ? entry->callers : &alone;
    size_t names = 0, bytes = 0;
    for (const region_path *path = entry->path; path; path = path->parent)
        names += strlen(path->region->name) + 1;
    for (int i = 0; i < stack->count; i++)
        bytes += strlen(stack->frames[i]->file) + strlen(stack->frames[i]->function) + 2;
    transfer_record *row = (transfer_record *)journal_allocate(shared, sizeof *row + names + bytes);
    if (!row)
        return NULL;
    *row = (transfer_record){.group = group,
                             .kind = entry->kind,
                             .reason = entry->reason,
                             .may_block = entry->may_block,
                             .pageable = entry->pageable,
                             .depth = entry->path ? entry->path->depth + 1 : 0,
                             .frames = stack->count,
                             .may_wrap = stack->may_wrap};
    char *next = row->strings + names;
    for (const region_path *path = entry->path; path; path = path->parent)
        stpcpy(row->strings + (names -= strlen(path->region->name) + 1), path->region->name);
    for (int i = 0; i < stack->count; i++) {
        next = stpcpy(stpcpy(next, stack->frames[i]->file) + 1, stack->frames[i]->function) + 1;
        row->lines[i] = stack->frames[i]->line;
    }
    journal_publish(shared, RECORD_TRANSFERS, &row->head);
    return row;
}

transfer_record *journal_add_entry(journal *shared, written_rows *rows, const ledger_entry *entry,
                                   row_group group)
{
    static double tick_ns;
    tick_ns = tick_ns > 0 ? tick_ns : clock_tick_ns();
    written_row key = {.key = *entry, .group = group};
    uint64_t hash = hash_mix(entry_hash(entry), group.owner);
    written_row *row = HASH_MAP_FIND(rows, hash, same_written_row, &key);
    if (!row && (key.record = write_row(shared, entry, group)) && (row = HASH_MAP_ADD(rows, hash, 0)))
        *row = key;
    if (!row) {
        journal_set(shared, MARK_INCOMPLETE);
        return NULL;
    }
    row->record->count += entry->count;
    row->record->bytes += entry->bytes;
    row->record->waited_ns += (uint64_t)((double)entry->waited_ticks * tick_ns);
    return row->record;
}

static const char *next_string(const char **strings)
{
    const char *string = *strings;
    *strings += strlen(string) + 1;
    return string;
}

ferry_status journal_read_entry(ledger_entry *out, const transfer_record *record)
{
    static saved_paths paths;
    *out = (ledger_entry){.kind = record->kind,
                          .reason = record->reason,
                          .may_block = record->may_block,
                          .pageable = record->pageable,
                          .count = record->count,
                          .bytes = record->bytes,
                          .waited_ns = record->waited_ns};
    const char *strings = record->strings;
    for (int i = 0; i < record->depth; i++)
        TRY(saved_paths_extend(&out->path, &paths, next_string(&strings)));
    call_stack stack = {.count = record->frames, .may_wrap = record->may_wrap};
    for (int i = 0; i < stack.count; i++) {
        const char *file = next_string(&strings);
        stack.frames[i] = site_find(file, next_string(&strings), record->lines[i]);
    }
    out->site = stack.frames[0];
    out->callers = stack.count > 1 ? call_stack_intern(&stack) : NULL;
    return FERRY_OK;
}
