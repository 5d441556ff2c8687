/* Matching the transfers of two profiles, and judging those that changed. */
#include "diff_transfers.h"

#include "base/text_table.h"
#include "profile/ledger/print.h"

#include <inttypes.h>

/** The rows of one key in both profiles. */
typedef struct {
    const ledger_entry *key;
    const ferry_site *site;
    struct {
        uint64_t count, bytes;
    } old, new;
    size_t place;   /* of one that is new or gone, in the order by_count */
    bool has_moved; /* it is new, and takes the place of one that is gone */
} change;

typedef LIST(change) change_list;

/* Rows match by kind, reason, region, file name and function. Line numbers change from one version of a
 * program to the next, and folders from one build to the next, so neither is part of the key. */
static int compare_keys(const void *left, const void *right)
{
    const ledger_entry *a = left, *b = right;
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(a->reason, b->reason);
    ORDER_BY(path_number(a->path), path_number(b->path));
    int by_file = strcmp(basename(a->site->file), basename(b->site->file));
    return by_file ? by_file : strcmp(a->site->function, b->site->function);
}

/* Add up the rows from `*next` on that have the key, and move past them. */
static ledger_entry take_rows(const transfer_rows *rows, size_t *next, const ledger_entry *key)
{
    ledger_entry sum = {0};
    for (; *next < rows->count && compare_keys(&rows->items[*next], key) == 0; ++*next) {
        const ledger_entry *row = &rows->items[*next];
        sum = (ledger_entry){.site = !sum.site || row->site->line < sum.site->line ? row->site : sum.site,
                             .count = sum.count + row->count,
                             .bytes = sum.bytes + row->bytes};
    }
    return sum;
}

static ferry_status find_changes(change_list *out, transfer_rows *before, transfer_rows *after)
{
    LIST_SORT(before, compare_keys);
    LIST_SORT(after, compare_keys);
    for (size_t i = 0, k = 0; i < before->count || k < after->count;) {
        bool is_old =
            k == after->count || (i < before->count && compare_keys(&before->items[i], &after->items[k]) < 0);
        const ledger_entry *key = is_old ? &before->items[i] : &after->items[k];
        ledger_entry old = take_rows(before, &i, key), new = take_rows(after, &k, key);
        if (old.count != new.count || old.bytes != new.bytes)
            REQUIRE_MEMORY(LIST_ADD(out, (change){.key = key,
                                                  .site = new.site ? new.site : old.site,
                                                  .old = {.count = old.count, .bytes = old.bytes},
                                                  .new = {.count = new.count, .bytes = new.bytes}}));
    }
    return FERRY_OK;
}

static bool is_gone(const change *row)
{
    return row->new.count == 0;
}

/* Both orders are for changes that are new or gone, so one side of each sum is 0. */
static int by_count(const void *left, const void *right)
{
    const change *a = *(change *const *)left, *b = *(change *const *)right;
    ORDER_BY(a->key->kind, b->key->kind);
    ORDER_BY(a->old.count + a->new.count, b->old.count + b->new.count);
    return is_gone(a) - is_gone(b);
}

static int by_most_bytes(const void *left, const void *right)
{
    const change *a = *(change *const *)left, *b = *(change *const *)right;
    ORDER_BY(a->key->kind, b->key->kind);
    ORDER_BY(b->old.bytes + b->new.bytes, a->old.bytes + a->new.bytes);
    return is_gone(b) - is_gone(a);
}

/* A new transfer has moved if one of its kind is gone that had at least its count and its bytes. Each that is
 * gone excuses only one, so a fix cannot hide a copy that was added with it. Going down by bytes, each new
 * one takes the rarest that is frequent enough, which pairs as many as can be paired. */
static ferry_status find_moves(change_list *changes)
{
    SCOPED(list_free) LIST(change *) rows = {0};
    SCOPED(list_free) LIST(bool) is_unpaired = {0}; /* by place: gone, and large enough */
    for (change *row = changes->items; row < LIST_END(changes); row++)
        if (is_gone(row) || row->old.count == 0)
            REQUIRE_MEMORY(LIST_ADD(&rows, row) && LIST_ADD(&is_unpaired, false));
    LIST_SORT(&rows, by_count);
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i]->place = i;
    LIST_SORT(&rows, by_most_bytes);
    for (size_t i = 0; i < rows.count; i++) {
        change *row = rows.items[i];
        bool *own = &is_unpaired.items[row->place];
        *own = is_gone(row);
        bool *partner = *own ? NULL : memchr(own, true, rows.count - row->place);
        row->has_moved = partner;
        if (partner)
            *partner = false;
    }
    return FERRY_OK;
}

static bool is_worse(const change *row)
{
    return !row->has_moved && (row->new.count > row->old.count || row->new.bytes > row->old.bytes);
}

static const char *verdict_of(const change *row)
{
    if (row->old.count == 0)
        return row->has_moved ? "moved" : "NEW";
    if (is_gone(row))
        return "gone";
    return is_worse(row) ? "MORE" : "fewer";
}

static void print_changes(text *out, const change_list *changes)
{
    static const text_column columns[] = {{"kind", COLUMN_LEFT},        {"count", COLUMN_RIGHT},
                                          {"bytes", COLUMN_RIGHT},      {"", COLUMN_LEFT},
                                          {"region", COLUMN_CUT_START}, {"site", COLUMN_CUT_START}};
    SCOPED_TABLE(cells, columns);
    for (const change *row = changes->items; row < LIST_END(changes); row++) {
        SCOPED_TEXT(path);
        path_print(&path, row->key->path);
        text_table_cell(&cells, "%s", kind_name(row->key->kind));
        text_table_cell(&cells, "%" PRIu64 " -> %" PRIu64, row->old.count, row->new.count);
        text_table_cell(&cells, "%" PRIu64 " -> %" PRIu64, row->old.bytes, row->new.bytes);
        text_table_cell(&cells, "%s", verdict_of(row));
        text_table_cell(&cells, "%s", text_string(&path));
        text_table_cell(&cells, "%s", label_site(row->site).string);
    }
    text_add(out, changes->count ? "Transfers that changed:\n" : "Transfers: the same.\n");
    text_table_print(out, &cells);
}

ferry_status compare_transfers(text *out, size_t *worse, transfer_rows *before, transfer_rows *after)
{
    SCOPED(list_free) change_list changes = {0};
    TRY(find_changes(&changes, before, after));
    TRY(find_moves(&changes));
    for (size_t i = 0; i < changes.count; i++)
        *worse += is_worse(&changes.items[i]);
    print_changes(out, &changes);
    return FERRY_OK;
}
