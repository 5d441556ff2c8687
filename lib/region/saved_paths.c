/* Keeping each name and each path of saved profiles once. */
#include "region/saved_paths.h"

#include <string.h>

static bool has_name(const void *region, const void *name)
{
    return strcmp(((const region_info *)region)->name, name) == 0;
}

ferry_status saved_paths_extend(const region_path **path, saved_paths *table, const char *name)
{
    uint64_t hash = hash_string(0, name);
    region_info *region = HASH_MAP_FIND(&table->regions, hash, has_name, name);
    if (!region) {
        REQUIRE_OR(FERRY_ERR_FORMAT, table->regions.count + 1 < MAX_REGIONS,
                   "there are already %d regions, the most allowed", MAX_REGIONS - 1);
        region = HASH_MAP_ADD(&table->regions, hash, strlen(name) + 1);
        REQUIRE_MEMORY(region);
        *region = (region_info){.name = memcpy(region + 1, name, strlen(name) + 1),
                                .tag = "",
                                .handle = (ferry_region)table->regions.count};
    }
    *path = path_table_extend(&table->paths, *path, region);
    REQUIRE_MEMORY(*path);
    return FERRY_OK;
}

void saved_paths_free(saved_paths *table)
{
    HASH_MAP_FREE(&table->regions);
    HASH_MAP_FREE(&table->paths);
}
