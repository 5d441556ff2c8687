/* Keeping each name and each path of saved profiles once. */
#include "profile/region/saved_paths.h"

#include <string.h>

static bool has_name(const void *region, const void *name)
{
    return strcmp(((const saved_region *)region)->info.name, name) == 0;
}

static ferry_status add_region(saved_region **out, saved_paths *table, const region_path *parent,
                               const char *name)
{
    REQUIRE_OR(FERRY_ERR_FORMAT, table->regions.count + 1 < MAX_REGIONS,
               "there are already %d regions, the most allowed", MAX_REGIONS - 1);
    saved_region *region = *out = HASH_MAP_ADD(&table->regions, hash_string(0, name), strlen(name) + 1);
    REQUIRE_MEMORY(region);
    region->info = (region_info){.name = memcpy(region + 1, name, strlen(name) + 1),
                                 .tag = "",
                                 .handle = (ferry_region)table->regions.count};
    region->first_path = (region_path){.parent = parent,
                                       .region = &region->info,
                                       .index = table->count++,
                                       .depth = parent ? parent->depth + 1 : 0};
    return FERRY_OK;
}

ferry_status saved_paths_extend(const region_path **path, saved_paths *table, const char *name)
{
    saved_region *region = HASH_MAP_FIND(&table->regions, hash_string(0, name), has_name, name);
    if (!region)
        TRY(add_region(&region, table, *path, name));
    if (region->first_path.parent == *path) {
        *path = &region->first_path;
        return FERRY_OK;
    }
    size_t known = table->further_paths.count;
    *path = path_table_extend(&table->further_paths, *path, &region->info);
    REQUIRE_MEMORY(*path);
    if (table->further_paths.count > known)
        table->further_paths.items[known]->index = table->count++;
    return FERRY_OK;
}

void saved_paths_free(saved_paths *table)
{
    hash_map_free(&table->regions);
    hash_map_free(&table->further_paths);
}
