/* Operations that generate values: ferry_morton_keys and ferry_random. */
#include "array/packing.h"

#include "base/float_traps.h"

#include <ferry/particles.h>
#include <ferry/random.h>

ferry_status ferry_morton_keys_at(ferry_site site, ferry_array *keys, ferry_array *const *positions, int axes,
                                  const double *lower, const double *upper, int levels)
{
    OPERATION(op, site, "morton_keys");
    ferry_array rows = {0}, result;
    TRY(operation_uses_keys(&op, &rows, keys, USE_WRITE, "the keys"));
    OP_REQUIRE(&op, axes == 2 || axes == 3, "there are 2 or 3 axes, not %d", axes);
    OP_REQUIRE(&op, positions && lower && upper, "the positions or a corner of the box are NULL");
    int max_levels = (8 * (int)element_bytes(keys->dtype) - is_signed(keys->dtype)) / axes;
    OP_REQUIRE(&op, levels >= 1 && levels <= max_levels, "%s keys hold 1 to %d levels of %d axes, not %d",
               dtype_name(keys->dtype), max_levels, axes, levels);
    morton_call call = {.key_type = keys->dtype, .axes = axes, .cells = (double)(UINT64_C(1) << levels)};
    for (int d = 0; d < axes; d++) {
        const ferry_array *along = positions[d];
        TRY(operation_uses_rows(&op, &rows, along, USE_READ, "an axis's positions"));
        OP_REQUIRE(&op, along->ndim == 1 && is_float(along->dtype) && along->dtype == positions[0]->dtype,
                   "the positions must be floats of one type, in one dimension, not %s",
                   label_array(along).string);
        call.positions[d] = along->data;
        call.strides[d] = along->strides[0];
        call.lower[d] = lower[d];
        HOLD_FLOAT_TRAPS();
        call.length[d] = upper[d] - lower[d];
        OP_REQUIRE(&op, call.length[d] > 0 && isfinite(call.length[d]),
                   "axis %d of the box runs from %g to %g", d, lower[d], upper[d]);
    }
    if (array_size(keys) == 0)
        return FERRY_OK;
    TRY(operation_output(&op, &result, &rows, (const ferry_array *const *)positions, axes));
    call.size = array_extent(&result);
    call.keys = result.data;
    TRY(operation_launch(
        &op, &(kernel_call){.kernel = KERNEL_MORTON, .type = positions[0]->dtype, .morton = call}));
    return operation_commit(&op, &rows, &result);
}

ferry_status ferry_random_at(ferry_site site, ferry_array *out, ferry_distribution distribution,
                             uint64_t seed, uint64_t sequence, const ferry_array *step)
{
    OPERATION(op, site, "random");
    TRY(operation_uses(&op, out, USE_WRITE | USE_COUNTED, "the output"));
    bool normal = distribution == FERRY_NORMAL;
    OP_REQUIRE(&op, normal || distribution == FERRY_UNIFORM, "%d is not a ferry_distribution",
               (int)distribution);
    OP_REQUIRE(&op, !normal || !is_integer(out->dtype), "normal numbers are floats, not %s",
               dtype_name(out->dtype));
    if (step) {
        TRY(operation_uses(&op, step, USE_READ, "the step"));
        OP_REQUIRE(&op, array_is_count(step), "the step must be one i64, not %s", label_array(step).string);
    }
    if (array_size(out) == 0)
        return FERRY_OK;
    ferry_array result;
    TRY(operation_output(&op, &result, out, &step, step != NULL));
    ferry_dtype type = part_type(out->dtype);
    extent parts = extent_in_parts(out);
    random_call call = {
        .size = {.rows = divide_up(parts.rows * parts.width, random_per_block(type, normal)), .width = 1},
        .elements = parts,
        .out = result.data,
        .normal = normal,
        .seed = seed,
        .sequence = sequence,
        .step = step ? (const int64_t *)step->data : NULL};
    TRY(operation_launch(&op, &(kernel_call){.kernel = KERNEL_RANDOM, .type = type, .random = call}));
    return operation_commit(&op, out, &result);
}
