/* Growing a list's storage. */
#include "base/list.h"

#include <stdlib.h>
#include <string.h>

bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t item_bytes)
{
    size_t grown = *capacity + *capacity / 2 + 8;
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
