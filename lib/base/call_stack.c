/* The table of interned call stacks. */
#include "base/call_stack.h"

#include "base/hash_map.h"

#include <string.h>

static HASH_MAP(call_stack) stacks; /* under site_lock */

static uint64_t bits_below(int count)
{
    return (UINT64_C(1) << count) - 1;
}

static void drop_middle_frame(call_stack *stack)
{
    enum { MIDDLE = MAX_CALLERS / 2 };
    const ferry_site *dropped = stack->frames[MIDDLE];
    stack->unlisted = hash_string(hash_mix(stack->unlisted, (uint64_t)dropped->line), dropped->function);
    stack->may_wrap = (stack->may_wrap & bits_below(MIDDLE)) | (stack->may_wrap >> 1 & ~bits_below(MIDDLE));
    stack->count--;
    memmove(&stack->frames[MIDDLE], &stack->frames[MIDDLE + 1],
            (size_t)(stack->count - MIDDLE) * sizeof(const ferry_site *));
}

void call_stack_add(call_stack *stack, const ferry_site *frame, bool may_wrap)
{
    if (stack->count == MAX_CALLERS)
        drop_middle_frame(stack);
    stack->may_wrap |= (uint64_t)may_wrap << stack->count;
    stack->frames[stack->count++] = frame;
    for (int length = 1; 2 * length <= stack->count; length++) {
        const ferry_site *const *repeat = &stack->frames[stack->count - length];
        if (repeat[-1] == frame &&
            memcmp(repeat - length, repeat, (size_t)length * sizeof(const ferry_site *)) == 0) {
            stack->count -= length;
            stack->may_wrap &= bits_below(stack->count);
            return;
        }
    }
}

int call_stacks_share(const call_stack *a, const call_stack *b)
{
    int shared = 0;
    while (shared < a->count && shared < b->count &&
           a->frames[a->count - 1 - shared] == b->frames[b->count - 1 - shared])
        shared++;
    return shared;
}

static bool same_stack(const void *item, const void *key)
{
    const call_stack *a = item, *b = key;
    return a->count == b->count && a->unlisted == b->unlisted && a->is_library_work == b->is_library_work &&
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
    uint64_t hash = stack->unlisted;
    for (int i = 0; i < stack->count; i++)
        hash = hash_mix(hash, (uintptr_t)stack->frames[i]);
    LOCKED(&site_lock);
    call_stack *known = HASH_MAP_FIND(&stacks, hash, same_stack, stack);
    if (!known && (stacks.count < MAX_CALL_STACKS || stack->count == 1) &&
        (known = HASH_MAP_ADD(&stacks, hash, 0)))
        *known = *stack;
    return known;
}
