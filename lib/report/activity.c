#include "report/activity.h"

#include "base/site.h"

#include <stdlib.h>
#include <string.h>

const char *const activity_kind_names[ACTIVITY_KINDS] = {"kernel", "memcpy", "memset", "runtime",
                                                         "driver", "sync",   "marker"};

static activity_tally process;
static LIST(activity) rows;
static uint64_t unlisted, dropped;

static bool same_total(const void *item, const void *key)
{
    const activity_total *a = item, *b = key;
    return a->kind == b->kind && strcmp(a->name, b->name) == 0;
}

static activity_total *find_total(activity_tally *tally, activity_total key)
{
    uint64_t hash = hash_string(key.kind, key.name);
    activity_total *total = hash_map_find(&tally->by_name, hash, same_total, &key);
    if (!total && tally->totals.count >= MAX_ACTIVITY_NAMES) {
        key.name = "(further names)";
        hash = hash_string(key.kind, key.name);
        total = hash_map_find(&tally->by_name, hash, same_total, &key);
    }
    if (total)
        return total;
    total = malloc(sizeof *total);
    if (!total || !LIST_RESERVE(&tally->totals, tally->totals.count + 1) ||
        !hash_map_add(&tally->by_name, hash, total)) {
        free(total);
        return NULL;
    }
    *total = (activity_total){key.kind, string_intern(key.name)};
    return tally->totals.items[tally->totals.count++] = total;
}

const activity_total *activity_tally_add(activity_tally *tally, const activity_total *added)
{
    activity_total *total = find_total(tally, *added);
    if (!total || added->count == 0)
        return total;
    total->min_ns = total->count == 0 || added->min_ns < total->min_ns ? added->min_ns : total->min_ns;
    total->max_ns = added->max_ns > total->max_ns ? added->max_ns : total->max_ns;
    total->count += added->count;
    total->total_ns += added->total_ns;
    return total;
}

static int compare_totals(const void *left, const void *right)
{
    const activity_total *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return a->total_ns != b->total_ns ? (a->total_ns > b->total_ns ? -1 : 1) : strcmp(a->name, b->name);
}

ferry_status activity_tally_snapshot(activity_snapshot *out, const activity_tally *tally)
{
    for (size_t i = 0; i < tally->totals.count; i++)
        REQUIRE_MEMORY(tally->totals.items[i]->count == 0 || LIST_ADD(&out->totals, *tally->totals.items[i]));
    if (out->totals.count > 0)
        qsort(out->totals.items, out->totals.count, sizeof *out->totals.items, compare_totals);
    return FERRY_OK;
}

void activity_snapshot_free(activity_snapshot *view)
{
    free(view->rows.items);
    free(view->totals.items);
}

const char *activity_record(const activity *happened)
{
    uint64_t ns = happened->end > happened->start ? happened->end - happened->start : 0;
    LOCKED(&region_lock);
    const activity_total *total = activity_tally_add(
        &process, &(activity_total){happened->kind, happened->name, happened->end != 0, ns, ns, ns});
    activity row = *happened;
    row.name = total ? total->name : NULL;
    unlisted += !total || rows.count == MAX_ACTIVITY_ROWS || !LIST_ADD(&rows, row);
    return row.name;
}

void activities_dropped(uint64_t count)
{
    LOCKED(&region_lock);
    dropped += count;
}

static int earliest_first(const void *left, const void *right)
{
    const activity *a = left, *b = right;
    if (a->start != b->start)
        return a->start - 1 < b->start - 1 ? -1 : 1; /* an unknown start comes last */
    return (a->correlation > b->correlation) - (a->correlation < b->correlation);
}

ferry_status activities_snapshot(activity_snapshot *out)
{
    LOCKED(&region_lock);
    REQUIRE_MEMORY(LIST_RESERVE(&out->rows, rows.count));
    if ((out->rows.count = rows.count) > 0)
        qsort(memcpy(out->rows.items, rows.items, rows.count * sizeof(activity)), rows.count,
              sizeof(activity), earliest_first);
    out->unlisted = unlisted;
    out->dropped = dropped;
    return activity_tally_snapshot(out, &process);
}

void activities_reset(void)
{
    LOCKED(&region_lock);
    rows.count = unlisted = dropped = 0;
    for (size_t i = 0; i < process.totals.count; i++)
        *process.totals.items[i] =
            (activity_total){process.totals.items[i]->kind, process.totals.items[i]->name};
}
