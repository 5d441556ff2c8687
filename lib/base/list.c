/* Growing a list's storage. */
#include "base/list.h"

#include <stdlib.h>
#include <string.h>

bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t item_bytes)
{
    /* The spare room is zeroed, and so takes memory. A large list gets less: realloc remaps it without a
     * copy. */
    enum { LARGE_BYTES = 4 << 20 };
    size_t grown = *capacity + *capacity / (*capacity * item_bytes < LARGE_BYTES ? 2 : 16) + 8;
    if (grown < needed)
        grown = needed;
    char *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_bytes);
    if (!items)
        return false;
    memset(items + *capacity * item_bytes, 0, (grown - *capacity) * item_bytes);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

void list_free(void *list)
{
    LIST(void) any;
    memcpy(&any, list, sizeof any);
    free(any.items);
    memset(list, 0, sizeof any);
}
