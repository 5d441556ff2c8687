/* Growing and freeing a hash map's table, and hashing strings. */
#include "base/hash_map.h"

#include <string.h>

static void insert(hash_index *index, hash_slot slot)
{
    size_t i = slot.hash;
    while (index->slots[i & (index->capacity - 1)].item)
        i++;
    index->slots[i & (index->capacity - 1)] = slot;
    index->count++;
}

bool hash_index_add(hash_index *index, uint64_t hash, void *item)
{
    if (2 * (index->count + 1) > index->capacity) {
        hash_index grown = {.capacity = index->capacity ? 2 * index->capacity : 16};
        grown.slots = calloc(grown.capacity, sizeof *grown.slots);
        if (!grown.slots)
            return false;
        for (size_t i = 0; i < index->capacity; i++)
            if (index->slots[i].item)
                insert(&grown, index->slots[i]);
        free(index->slots);
        *index = grown;
    }
    insert(index, (hash_slot){.hash = hash, .item = item});
    return true;
}

void *hash_index_allocate(hash_index *index, uint64_t hash, size_t bytes)
{
    void *item = calloc(1, bytes);
    if (item && hash_index_add(index, hash, item))
        return item;
    free(item);
    return NULL;
}

void hash_index_free(hash_index *index)
{
    free(index->slots);
}

void hash_map_free(void *map)
{
    HASH_MAP(void) any;
    memcpy(&any, map, sizeof any);
    for (size_t i = 0; i < any.index.capacity; i++)
        free(any.index.slots[i].item);
    free(any.index.slots);
    free(any.items);
    memset(map, 0, sizeof any);
}

uint64_t hash_string(uint64_t hash, const char *string)
{
    for (; *string; string++)
        hash = hash_mix(hash, (unsigned char)*string);
    return hash_mix(hash, 0);
}
