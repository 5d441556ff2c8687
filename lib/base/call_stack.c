/* The table of interned call stacks. */
#include "base/call_stack.h"

#include "base/hash_map.h"

#include <string.h>

static HASH_MAP(call_stack) stacks; /* under site_lock */

static bool same_stack(const void *item, const void *key)
{
    const call_stack *a = item, *b = key;
    return a->count == b->count &&
           memcmp(a->frames, b->frames, (size_t)a->count * sizeof(const ferry_site *)) == 0;
}

const call_stack *call_stack_of_site(const ferry_site *site)
{
    return call_stack_intern(&(call_stack){.count = 1, .frames = {site}});
}

const call_stack *call_stack_intern(const call_stack *stack)
{
    if (stack->count == 0)
        return NULL;
    uint64_t hash = 0;
    for (int i = 0; i < stack->count; i++)
        hash = hash_mix(hash, (uintptr_t)stack->frames[i]);
    LOCKED(&site_lock);
    call_stack *known = HASH_MAP_FIND(&stacks, hash, same_stack, stack);
    if (!known && (stacks.count < MAX_CALL_STACKS || stack->count == 1) &&
        (known = HASH_MAP_ADD(&stacks, hash, 0)))
        *known = *stack;
    return known;
}
