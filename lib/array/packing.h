/* Packed temporaries in place of an operation's arrays. With these, a kernel need only handle contiguous
 * arrays that do not overlap each other. */
#ifndef ARRAY_PACKING_H
#define ARRAY_PACKING_H

#include "array/elementwise.h"

/** `a` itself if it is packed, and otherwise a packed copy. */
ferry_status operation_input(operation *op, ferry_array *out, const ferry_array *a);

/** Where to compute `result`: itself if it is packed and overlaps none of the inputs, else a temporary. */
ferry_status operation_output(operation *op, ferry_array *out, const ferry_array *result,
                              const ferry_array *const *inputs, int input_count);

/** The same, for a kernel that reads the result's old values, or leaves some of them. */
ferry_status operation_update(operation *op, ferry_array *out, const ferry_array *result,
                              const ferry_array *const *inputs, int input_count);

/** Copy `a` into `packed`, unless that is `a` itself. */
ferry_status operation_pack(operation *op, const ferry_array *packed, const ferry_array *a);

/** Copy what was computed into `result`, unless it is there already. */
ferry_status operation_commit(operation *op, const ferry_array *result, const ferry_array *computed);

#endif
