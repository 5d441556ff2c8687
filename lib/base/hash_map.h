/* The one hash map. It owns its items, finds them by a hash and a test of equality, and lists them in the
 * order in which they were added. Items never move, and are never removed. All zero is an empty map. */
#ifndef BASE_HASH_MAP_H
#define BASE_HASH_MAP_H

#include "base/list.h"

#include <stdint.h>

#define HASH_MAP(type)          \
    struct {                    \
        type **items;           \
        size_t count, capacity; \
        hash_index index;       \
    }

/** The item with this hash for which matches(item, key) holds, or NULL. */
#define HASH_MAP_FIND(map, hash, matches, key) \
    ((__typeof__(*(map)->items))hash_index_find(&(map)->index, hash, matches, key))

/** Add a zeroed item, with `extra_bytes` after it, for the caller to fill in. NULL when out of memory. */
#define HASH_MAP_ADD(map, hash, extra_bytes)                                                       \
    (LIST_RESERVE(map, (map)->count + 1) &&                                                        \
             ((map)->items[(map)->count] =                                                         \
                  hash_index_allocate(&(map)->index, hash, sizeof **(map)->items + (extra_bytes))) \
         ? (map)->items[(map)->count++]                                                            \
         : NULL)

/** The same for a map whose keys are integers or pointers. hash_mix gives no two of those the same hash, so
 * the items need not hold their keys. */
#define HASH_MAP_FIND_NUMBER(map, key) HASH_MAP_FIND(map, hash_mix(0, (uint64_t)(key)), NULL, NULL)
#define HASH_MAP_ADD_NUMBER(map, key) HASH_MAP_ADD(map, hash_mix(0, (uint64_t)(key)), 0)

/** Free any HASH_MAP with its items, and leave it empty. It suits SCOPED. */
void hash_map_free(void *map);

typedef struct {
    uint64_t hash;
    void *item;
} hash_slot;

/** The map's open-addressed table. On its own, it indexes items that are stored elsewhere. */
typedef struct {
    hash_slot *slots;
    size_t count, capacity; /* the capacity is a power of two, and at least twice the count */
} hash_index;

typedef bool hash_matches(const void *item, const void *key);

/** With NULL for `matches`, the hash itself is the key. */
static inline void *hash_index_find(const hash_index *index, uint64_t hash, hash_matches *matches,
                                    const void *key)
{
    if (index->count == 0)
        return NULL;
    for (size_t i = hash;; i++) {
        const hash_slot *slot = &index->slots[i & (index->capacity - 1)];
        if (!slot->item || (slot->hash == hash && (!matches || matches(slot->item, key))))
            return slot->item;
    }
}

/** Add an item that is not there yet. False when out of memory. */
bool hash_index_add(hash_index *index, uint64_t hash, void *item);
void *hash_index_allocate(hash_index *index, uint64_t hash, size_t bytes);
void hash_index_free(hash_index *index);

/** For one `hash`, this is a bijection of `value`. HASH_MAP_FIND_NUMBER depends on that. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
    return hash ^ (hash >> 32);
}

uint64_t hash_string(uint64_t hash, const char *string);

#endif
