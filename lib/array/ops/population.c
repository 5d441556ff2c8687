/* ferry_compact_by_mask and ferry_append, which change a particle count that only the device knows. */
#include "array/packing.h"

#include <ferry/particles.h>

/* The arrays are moved one after another, so an output may overlap its own input and no other array. */
static ferry_status use_lists(operation *op, ferry_array *rows, const ferry_array *count,
                              ferry_array *const *outputs, ferry_array *const *inputs, int array_count)
{
    TRY(operation_uses(op, count, USE_WRITE, "the count"));
    OP_REQUIRE(op, array_is_count(count), "the count must be one i64, not %s", label_array(count).string);
    OP_REQUIRE(op, array_count == 0 || (array_count > 0 && outputs && inputs),
               "there are %d arrays, or their lists are NULL", array_count);
    for (int i = 0; i < array_count; i++) {
        const ferry_array *out = outputs[i], *in = inputs[i];
        TRY(operation_uses(op, out, USE_WRITE | USE_COUNTED, "an output"));
        TRY(operation_uses_rows(op, rows, in, USE_READ, "an input"));
        OP_REQUIRE(op, arrays_same_rows(out, in),
                   "the rows of output %d, %s, differ from those of its input, %s", i,
                   label_array(out).string, label_array(in).string);
        OP_REQUIRE(op, !arrays_overlap(out, count), "output %d overlaps the count", i);
        for (int k = 0; k < i; k++)
            OP_REQUIRE(op, !arrays_overlap(outputs[k], out) && !arrays_overlap(outputs[k], in),
                       "output %d overlaps output or input %d", k, i);
    }
    return FERRY_OK;
}

static ferry_status compact_array(operation *op, compact_call call, const ferry_array *output,
                                  const ferry_array *input, const ferry_array *total)
{
    WORKSPACE_SCOPE(op->ctx);
    ferry_array front = *output, packed, result;
    front.count_block = total->block;
    front.count = call.total;
    front.shape[0] = input->shape[0];
    TRY(operation_input(op, &packed, input));
    TRY(operation_output(op, &result, &front, (const ferry_array *[]){&packed}, 1));
    call.size = extent_in_parts(input);
    call.out = result.data;
    call.in = packed.data;
    TRY(operation_launch(
        op, &(kernel_call){.kernel = KERNEL_COMPACT, .type = word_type(input->dtype), .compact = call}));
    return operation_commit(op, &front, &result);
}

/* Stream compaction. The mask is counted once, and those counts then place the rows of every array. */
ferry_status ferry_compact_by_mask_at(ferry_site site, ferry_array *count, ferry_array *const *outputs,
                                      ferry_array *const *inputs, int array_count, const ferry_array *mask)
{
    OPERATION(op, site, "compact_by_mask");
    ferry_array rows = {0}, packed_mask, total;
    TRY(use_lists(&op, &rows, count, outputs, inputs, array_count));
    TRY(operation_uses_keys(&op, &rows, mask, USE_READ, "the mask"));
    OP_REQUIRE(&op, mask->dtype == FERRY_U8, "the mask must be u8, not %s", dtype_name(mask->dtype));
    for (int i = 0; i < array_count; i++)
        OP_REQUIRE(&op, outputs[i]->shape[0] >= mask->shape[0],
                   "output %d, %s, has fewer rows than its input", i, label_array(outputs[i]).string);
    ferry_array live_mask = array_counted_like(mask, &rows);
    TRY(operation_update(&op, &packed_mask, &live_mask, (const ferry_array *const *)outputs, array_count));
    TRY(operation_temporary(&op, &total, FERRY_I64, 0, NULL));
    compact_call call = {.size = array_extent(&live_mask),
                         .mask = (const uint8_t *)packed_mask.data,
                         .total = (int64_t *)total.data};
    TRY(operation_partials(&op, &call.partials, max_spans(mask->shape[0])));
    TRY(operation_launch(&op, &(kernel_call){.kernel = KERNEL_COMPACT, .type = FERRY_U8, .compact = call}));
    for (int i = 0; i < array_count; i++) {
        ferry_array input = array_counted_like(inputs[i], &rows);
        if (array_size(&input) > 0)
            TRY(compact_array(&op, call, outputs[i], &input, &total));
    }
    return elementwise_convert(&op, count, &total); /* last: the moves may still read `count` */
}

static ferry_status append_array(operation *op, append_call call, const ferry_array *output,
                                 const ferry_array *input)
{
    WORKSPACE_SCOPE(op->ctx);
    ferry_array whole = array_uncounted(output), packed, result;
    TRY(operation_update(op, &packed, input, (const ferry_array *[]){&whole}, 1));
    TRY(operation_update(op, &result, &whole, NULL, 0));
    call.size = extent_in_parts(input);
    call.held.width = call.size.width;
    call.out = result.data;
    call.in = packed.data;
    TRY(operation_launch(
        op, &(kernel_call){.kernel = KERNEL_APPEND, .type = word_type(input->dtype), .append = call}));
    return operation_commit(op, &whole, &result);
}

ferry_status ferry_append_at(ferry_site site, ferry_array *count, ferry_array *const *outputs,
                             ferry_array *const *inputs, int array_count)
{
    OPERATION(op, site, "append");
    ferry_array rows = {0};
    TRY(use_lists(&op, &rows, count, outputs, inputs, array_count));
    for (int i = 1; i < array_count; i++)
        OP_REQUIRE(&op, outputs[i]->shape[0] == outputs[0]->shape[0],
                   "the outputs have different rows: %s and %s", label_array(outputs[0]).string,
                   label_array(outputs[i]).string);
    if (array_count == 0 || rows.shape[0] == 0)
        return FERRY_OK;
    append_call call = {
        .size = {.rows = 1, .width = 1}, .added = array_extent(&rows), .count = (int64_t *)count->data};
    call.held = (extent){.rows = outputs[0]->shape[0], .width = 1, .count = call.count};
    for (int i = 0; i < array_count; i++) {
        ferry_array input = array_counted_like(inputs[i], &rows);
        if (array_size(outputs[i]) > 0)
            TRY(append_array(&op, call, outputs[i], &input));
    }
    return operation_launch(&op, &(kernel_call){.kernel = KERNEL_APPEND, .type = FERRY_U8, .append = call});
}
