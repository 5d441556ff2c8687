#include "base/hash_map.h"

#include <stdlib.h>

static void place(hash_map *set, hash_map_slot slot)
{
    size_t i = slot.hash;
    while (set->slots[i & (set->capacity - 1)].item)
        i++;
    set->slots[i & (set->capacity - 1)] = slot;
    set->count++;
}

bool hash_map_add(hash_map *set, uint64_t hash, void *item)
{
    if (2 * (set->count + 1) > set->capacity) {
        hash_map grown = {.capacity = set->capacity ? 2 * set->capacity : 16};
        grown.slots = calloc(grown.capacity, sizeof *grown.slots);
        if (!grown.slots)
            return false;
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i].item)
                place(&grown, set->slots[i]);
        free(set->slots);
        *set = grown;
    }
    place(set, (hash_map_slot){hash, item});
    return true;
}

void hash_map_free(hash_map *set, void (*free_item)(void *))
{
    for (size_t i = 0; free_item && i < set->capacity; i++)
        if (set->slots[i].item)
            free_item(set->slots[i].item);
    free(set->slots);
    *set = (hash_map){0};
}

uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; *string; string++)
        hash = hash_mix(hash, (unsigned char)*string);
    return hash_mix(hash, 0);
}
