/* The steps of sorting, for the operations that are built from them. The caller must already have declared
 * the arrays with operation_uses. */
#ifndef ARRAY_OPS_SORT_H
#define ARRAY_OPS_SORT_H

#include "array/operation.h"

/** Sort the live rows of packed keys, and the payloads with them. `limit` is as in sort_call; `order` is
 * packed, or NULL. */
ferry_status sort_rows(operation *op, const ferry_array *keys, uint64_t limit, const ferry_array *order,
                       ferry_array *const *payloads, int payload_count);

ferry_status find_offsets(operation *op, const ferry_array *offsets, const ferry_array *sorted_keys);

/** out[i] = source[indices[i]], over the output's live rows. All three are packed, and do not overlap. */
ferry_status gather_rows(operation *op, const ferry_array *out, const ferry_array *source,
                         const ferry_array *indices);

#endif
