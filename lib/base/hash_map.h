/* The one hash map: a set of items that the caller owns, found by hash and a test of equality.
 * Items are never removed. All zero is empty. */
#ifndef BASE_HASH_MAP_H
#define BASE_HASH_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t hash;
    void *item;
} hash_map_slot;

typedef struct {
    hash_map_slot *slots;
    size_t count, capacity; /* the capacity is a power of two, and at least twice the count */
} hash_map;

typedef bool hash_map_matches(const void *item, const void *key);

static inline void *hash_map_find(const hash_map *set, uint64_t hash, hash_map_matches *matches,
                                  const void *key)
{
    if (set->count == 0)
        return NULL;
    for (size_t i = hash;; i++) {
        const hash_map_slot *slot = &set->slots[i & (set->capacity - 1)];
        if (!slot->item || (slot->hash == hash && matches(slot->item, key)))
            return slot->item;
    }
}

/** Add an item that is not there yet. False when out of memory. */
bool hash_map_add(hash_map *set, uint64_t hash, void *item);

/** Free the map, and with `free_item`, unless it is NULL, each item. */
void hash_map_free(hash_map *set, void (*free_item)(void *));

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 32);
}

uint64_t hash_string(uint64_t hash, const char *string);

#endif
