/* Adding up GPU activities by kind and name, and sorting the totals. */
#include "profile/report/activity.h"

#include "base/number.h"
#include "base/site.h"
#include "profile/report/region_rows.h"

#include <stdlib.h>
#include <string.h>

const char *const activity_kind_names[ACTIVITY_KINDS] = {"kernel", "memcpy", "memset", "runtime",
                                                         "driver", "sync",   "marker"};

static bool same_total(const void *item, const void *key)
{
    const activity_total *a = item, *b = key;
    return a->kind == b->kind && strcmp(a->name, b->name) == 0;
}

static activity_total *find_total(activity_tally *tally, activity_total key)
{
    uint64_t hash = hash_string(key.kind, key.name);
    activity_total *total = HASH_MAP_FIND(tally, hash, same_total, &key);
    if (!total && tally->count >= MAX_ACTIVITY_NAMES) {
        key.name = "(further names)";
        hash = hash_string(key.kind, key.name);
        total = HASH_MAP_FIND(tally, hash, same_total, &key);
    }
    if (!total && (total = HASH_MAP_ADD(tally, hash, 0)))
        *total = (activity_total){.kind = key.kind, .name = string_intern(key.name)};
    return total;
}

const activity_total *activity_tally_add(activity_tally *tally, const activity_total *added)
{
    activity_total *total = find_total(tally, *added);
    if (!total || added->count == 0)
        return total;
    total->min_ns = total->count == 0 || added->min_ns < total->min_ns ? added->min_ns : total->min_ns;
    total->max_ns = max_of(total->max_ns, added->max_ns);
    total->count += added->count;
    total->total_ns += added->total_ns;
    return total;
}

static int compare_totals(const void *left, const void *right)
{
    const activity_total *a = left, *b = right;
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(b->total_ns, a->total_ns);
    return strcmp(a->name, b->name);
}

ferry_status activity_tally_snapshot(activity_snapshot *out, const activity_tally *tally)
{
    for (size_t i = 0; i < tally->count; i++)
        REQUIRE_MEMORY(tally->items[i]->count == 0 || LIST_ADD(&out->totals, *tally->items[i]));
    LIST_SORT(&out->totals, compare_totals);
    return FERRY_OK;
}

uint64_t activities_device_ns(const activity_snapshot *all)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < all->totals.count && all->totals.items[i].kind <= ACTIVITY_MEMSET; i++)
        add_figure_to(&ns, all->totals.items[i].total_ns);
    return ns;
}

short_label activity_short_name(const activity_snapshot *all, const activity_total *total)
{
    enum { MAX_COMPARED = 64 };
    short_label name = short_name(total->name);
    for (size_t i = 0; total->kind == ACTIVITY_KERNEL && i < all->totals.count && i < MAX_COMPARED; i++) {
        const activity_total *other = &all->totals.items[i];
        if (strcmp(other->name, total->name) != 0 && strcmp(short_name(other->name).string, name.string) == 0)
            return short_name_apart(total->name, other->name);
    }
    return name;
}

void activity_snapshot_free(activity_snapshot *snapshot)
{
    free(snapshot->rows.items);
    free(snapshot->totals.items);
}
