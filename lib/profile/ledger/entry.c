/* Adding ledger entries up by row, sorting the rows, and naming kinds and reasons. */
#include "profile/ledger/entry.h"

#include "base/ascii.h"

#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {"to_device",  "to_host", "device_copy", "host_copy", "wait",
                                         "allocation", "poll",    "launch",      "step"};
static const char *const reason_names[REASON_COUNT] = {"user", "solver_check", "fallback", "foreign",
                                                       "mpi",  "managed",      "pinned"};

const char *kind_name(ferry_kinds kind)
{
    return kind_names[__builtin_ctz(kind)];
}

const char *reason_name(ferry_reasons reason)
{
    return reason_names[__builtin_ctz(reason)];
}

static uint32_t bit_named(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (ascii_same(name, names[i]))
            return 1U << i;
    return 0;
}

ferry_kinds kind_named(const char *name)
{
    return bit_named(name, kind_names, KIND_COUNT);
}

ferry_reasons reason_named(const char *name)
{
    return bit_named(name, reason_names, REASON_COUNT);
}

ferry_status exemption_check(const ferry_exemption *exempt)
{
    REQUIRE(!(exempt->reasons & ~(ferry_reasons)ALL_REASONS), "unknown reasons %#x", exempt->reasons);
    REQUIRE(!exempt->reserved[0] && !exempt->reserved[1], "the exemption's reserved fields are not zero");
    return FERRY_OK;
}

bool entries_share_row(const ledger_entry *a, const ledger_entry *b)
{
    return a->site == b->site && a->callers == b->callers && a->path == b->path && a->kind == b->kind &&
           a->reason == b->reason && a->may_block == b->may_block && a->pageable == b->pageable;
}

uint64_t entry_hash(const ledger_entry *entry)
{
    return hash_mix(hash_mix(entry->kind, (uintptr_t)entry->site),
                    (uintptr_t)entry->path ^ (uintptr_t)entry->callers);
}

static bool same_row(const void *item, const void *key)
{
    return entries_share_row(item, key);
}

static ledger_entry *find_row(tally *totals, const ledger_entry *entry)
{
    uint64_t hash = entry_hash(entry);
    ledger_entry *row = HASH_MAP_FIND(&totals->rows, hash, same_row, entry);
    if (!row && (row = HASH_MAP_ADD(&totals->rows, hash, 0))) {
        *row = *entry;
        row->number = (row_number)totals->rows.count;
        row->count = row->bytes = row->waited_ticks = 0;
        row->facts = (transfer_facts){0};
    }
    return row;
}

void entry_add(ledger_entry *sum, const ledger_entry *added)
{
    sum->count += added->count;
    sum->bytes += added->bytes;
    sum->waited_ticks += added->waited_ticks;
#define ADD(fact) sum->facts.fact += added->facts.fact;
    TRANSFER_FACTS(ADD)
}

bool tally_add(tally *totals, const ledger_entry *entry)
{
    if (!totals->latest || !same_row(totals->latest, entry))
        totals->latest = find_row(totals, entry);
    if (totals->latest)
        entry_add(totals->latest, entry);
    return totals->latest != NULL;
}

void tally_free(tally *totals)
{
    hash_map_free(&totals->rows);
    *totals = (tally){0};
}

/* Times play no part, so that the same calls give the same report on every device. */
static int compare_rows(const void *left, const void *right)
{
    const ledger_entry *a = left, *b = right;
    ORDER_BY(b->bytes, a->bytes);
    ORDER_BY(b->count, a->count);
    int by_file = strcmp(a->site->file, b->site->file);
    ORDER_BY(by_file, 0);
    ORDER_BY(a->site->line, b->site->line);
    return (int)a->kind - (int)b->kind;
}

ferry_status tally_sorted(transfer_rows *out, const tally *totals, double tick_ns)
{
    for (size_t i = 0; i < totals->rows.count; i++) {
        ledger_entry row = *totals->rows.items[i];
        row.waited_ns = (uint64_t)((double)row.waited_ticks * tick_ns);
        REQUIRE_MEMORY(LIST_ADD(out, row));
    }
    LIST_SORT(out, compare_rows);
    return FERRY_OK;
}

static int compare_lines(const void *left, const void *right, void *rows)
{
    size_t first = *(const size_t *)left, second = *(const size_t *)right;
    const ledger_entry *a = (const ledger_entry *)rows + first, *b = (const ledger_entry *)rows + second;
    ORDER_BY((uintptr_t)a->site, (uintptr_t)b->site);
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(a->reason, b->reason);
    return (first > second) - (first < second);
}

size_t *transfer_rows_by_line(const transfer_rows *rows)
{
    size_t *order = calloc(rows->count + 1, sizeof *order);
    for (size_t i = 0; order && i < rows->count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, rows->count, sizeof *order, compare_lines, rows->items);
    return order;
}

void ledger_snapshot_free(ledger_snapshot *snapshot)
{
    free(snapshot->rows.items);
    free(snapshot->stacks.items);
    free(snapshot->allocations.items);
}
