/* Placing the nodes of call trees in a journal, and adding them up in another process. */
#include "profile/ledger/journal_regions.h"

#include "profile/region/thread.h"

tree_node *journal_add_region(journal *shared, record_id owner, const region_path *path,
                              const tree_node *parent, bool is_inherited)
{
    const region_info *region = path->region;
    ferry_site site = region->site ? *region->site : (ferry_site){.file = "", .function = ""};
    uintptr_t parent_place = (uintptr_t)parent - (uintptr_t)shared;
    if (parent && parent_place >= JOURNAL_BYTES)
        return NULL; /* there was no room for it */
    node_record fields = {.owner = owner,
                          .parent = parent ? (record_id)(parent_place - offsetof(node_record, node)) : 0,
                          .is_built_in = region->built_in,
                          .is_inherited = is_inherited,
                          .line = site.line,
                          .at_reset.calls = is_inherited};
    node_record *record = journal_add(shared, RECORD_REGION, &fields, offsetof(node_record, strings),
                                      STRINGS(region->name, region->tag, site.file, site.function));
    if (!record)
        return NULL;
    if (!path->mirror)
        __atomic_store_n(&((region_path *)path)->mirror, &record->figures, __ATOMIC_RELAXED);
    return &record->node;
}

/* Returns whether a call of the process's own is open. */
static bool read_record(node_totals *out, const node_record *record, uint64_t end)
{
    bool is_parents = record->is_inherited && __atomic_load_n(&record->node.calls, __ATOMIC_RELAXED) <= 1;
    return tree_read_node(out, &record->node, is_parents ? 0 : end) && !is_parents;
}

void journal_reset_region(node_record *record, uint64_t end, bool is_running)
{
    if (read_record(&record->at_reset, record, end) && is_running)
        record->at_reset.calls--;
    path_reset(&record->figures);
}

static node_record *parent_of(const journal *shared, const node_record *record)
{
    return (node_record *)journal_record(shared, record->parent);
}

static const region_info *register_region(const node_record *record)
{
    const char *name = record->strings, *tag = strchr(name, '\0') + 1, *file = strchr(tag, '\0') + 1;
    ferry_site site = {.file = *file ? file : NULL, .function = strchr(file, '\0') + 1, .line = record->line};
    return region_describe(record->is_built_in ? region_register_built_in(name, tag)
                                               : ferry_region_register_at(site, name, tag));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as regions nest, which is limited
static ferry_status find_path(const journal *shared, node_record *record)
{
    if (!record || record->adopted_path)
        return FERRY_OK;
    node_record *parent = parent_of(shared, record);
    TRY(find_path(shared, parent));
    const region_info *region = register_region(record);
    REQUIRE_MEMORY(region);
    LOCKED(&region_lock);
    record->adopted_path = path_table_extend(&live_paths, parent ? parent->adopted_path : NULL, region);
    REQUIRE_MEMORY(record->adopted_path);
    return FERRY_OK;
}

ferry_status journal_adopt_region(const journal *shared, node_record *record, uint64_t end)
{
    node_totals all, past = record->at_reset;
    bool is_open = read_record(&all, record, end);
    if (all.ticks < past.ticks + record->inside_ticks)
        all.ticks = past.ticks + record->inside_ticks;
    if (all.calls <= past.calls && !record->adopted_path)
        return FERRY_OK; /* neither it nor one inside it ran */
    if (record->parent)
        parent_of(shared, record)->inside_ticks += all.ticks - past.ticks;
    TRY(find_path(shared, record));
    for (int sum = 0; sum < SUM_COUNT; sum++)
        path_charge(record->adopted_path, (path_sum)sum, record->figures.sums[sum]);
    path_raise_peak((region_path *)record->adopted_path, record->figures.peak_bytes);
    return threads_adopt(record->adopted_path, all, past, is_open);
}
