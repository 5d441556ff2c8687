/* The one growable array. All zero is empty, and free(list.items) ends it. */
#ifndef BASE_LIST_H
#define BASE_LIST_H

#include <stdbool.h>
#include <stdlib.h>

#define LIST(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/** Make room for `needed` items, the new ones zeroed. False when out of memory, with the list intact. */
#define LIST_RESERVE(list, needed)   \
    ((needed) <= (list)->capacity || \
     list_grow(&(list)->items, &(list)->capacity, (needed), sizeof(__typeof__(*(list)->items))))

/** Append a value. False when out of memory. */
#define LIST_ADD(list, ...) \
    (LIST_RESERVE(list, (list)->count + 1) && ((list)->items[(list)->count++] = (__VA_ARGS__), true))

bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t item_bytes);

/** Free any LIST, and leave it empty. It suits SCOPED. */
void list_free(void *list);

/** qsort a LIST, or the pointers of a HASH_MAP. An empty one's items may be NULL, which qsort does not allow.
 */
#define LIST_SORT(list, compare)                                                                          \
    ((list)->count > 0 ? qsort((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), compare) \
                       : (void)0)

/** One key of a comparison function: unless the two numbers are equal, return their order, the smaller first.
 */
#define ORDER_BY(first, second) \
    if ((first) != (second))    \
    return (first) < (second) ? -1 : 1

/** Binary search, as std::partition_point: the first index from `first` for which `is_before` is false, or
 * `end`. `is_before` is an expression in a variable that is named `index`, and is true for a prefix of the
 * range. */
#define PARTITION_POINT(index, first, end, is_before) \
    __extension__({                                   \
        size_t low_ = (first), high_ = (end);         \
        while (low_ < high_) {                        \
            size_t index = low_ + (high_ - low_) / 2; \
            if (is_before)                            \
                low_ = (index) + 1;                   \
            else                                      \
                high_ = (index);                      \
        }                                             \
        low_;                                         \
    })

/** One past the last item. An empty list's items may be NULL, to which not even 0 may be added. */
#define LIST_END(list) ((list)->count ? (list)->items + (list)->count : (list)->items)

#endif
