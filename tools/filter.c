/* The --filter, --tag and --depth flags: a copy of a snapshot with only the rows that were asked for. */
#include "views.h"

#include "profile/region/tags.h"

#include <string.h>

bool has_part(const region_path *path, const ferry_site *site, const char *part)
{
    while (part && path && !strstr(path->region->name, part))
        path = path->parent;
    return !part || path || strstr(label_site(site).string, part);
}

/* From the back, so that a row knows whether one inside it stays: the next kept row is then its child. */
static ferry_status filter_regions(region_rows *out, const region_rows *all, const char *part,
                                   const char *tags, int depth)
{
    SCOPED(selection_free) selection wanted = {0};
    TRY(selection_parse(&wanted, tags ? tags : "*"));
    bool others_stay = wanted.entries.count > 0 && wanted.entries.items[0].excludes;
    for (size_t i = all->count; i-- > 0;) {
        const region_row *row = &all->items[i];
        bool has_tag = selection_includes(&wanted, row->tag), is_named = false;
        for (size_t k = 0; k < wanted.entries.count; k++)
            is_named |= tag_covers(wanted.entries.items[k].tag, row->tag);
        bool holds_kept = out->count > 0 && out->items[out->count - 1].path->parent == row->path;
        if (holds_kept || ((has_tag || (others_stay && !is_named)) && row->path->depth < depth &&
                           has_part(row->path, row->site, part)))
            REQUIRE_MEMORY(LIST_ADD(out, *row));
    }
    return FERRY_OK;
}

ferry_status profile_filter(profile_snapshot *out, const profile_snapshot *whole, const char *part,
                            const char *tags, int depth)
{
    *out = *whole;
    out->regions = (region_rows){0};
    out->transfers.rows = out->transfers.stacks = out->transfers.allocations = (transfer_rows){0};
    out->activities = (activity_snapshot){0};
    out->placement = out->notes = out->unseen = (text){0};
    out->errors = (program_errors){0};
    out->waits = (wait_verdicts){0};
    TRY(filter_regions(&out->regions, &whole->regions, part, tags, depth));
    for (const ledger_entry *row = whole->transfers.stacks.items; row < LIST_END(&whole->transfers.stacks);
         row++)
        REQUIRE_MEMORY(!has_part(row->path, row->site, part) || LIST_ADD(&out->transfers.stacks, *row));
    for (size_t i = 0; i < whole->transfers.rows.count; i++) {
        const ledger_entry *row = &whole->transfers.rows.items[i];
        REQUIRE_MEMORY(!has_part(row->path, row->site, part) || LIST_ADD(&out->transfers.rows, *row));
    }
    for (size_t i = 0; i < whole->activities.totals.count; i++) {
        const activity_total *total = &whole->activities.totals.items[i];
        REQUIRE_MEMORY((part && !strstr(total->name, part)) || LIST_ADD(&out->activities.totals, *total));
    }
    return region_rows_arrange(&out->regions, BY_TOTAL);
}
