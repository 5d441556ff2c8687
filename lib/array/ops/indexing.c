/* The calls of <ferry/indexing.h>: gather, scatter-add, segment sums, and segment plans, which sort the keys
 * once so that later sums need no atomics. */
#include "array/ops/sort.h"
#include "array/packing.h"

#include <ferry/indexing.h>
#include <inttypes.h>
#include <stdlib.h>

static ferry_status expect_same_rows(const operation *op, const ferry_array *out, const ferry_array *in)
{
    OP_REQUIRE(op, arrays_same_rows(out, in), "the rows of the output, %s, differ from those of %s",
               label_array(out).string, label_array(in).string);
    return FERRY_OK;
}

ferry_status ferry_gather_at(ferry_site site, ferry_array *out, const ferry_array *source,
                             const ferry_array *indices)
{
    OPERATION(op, site, "gather");
    ferry_array rows = {0}, packed_source, packed_indices, result;
    TRY(operation_uses_rows(&op, &rows, out, USE_WRITE, "the output"));
    TRY(operation_uses(&op, source, USE_COUNTED, "the source"));
    TRY(operation_uses_keys(&op, &rows, indices, USE_READ, "the indices"));
    TRY(expect_same_rows(&op, out, source));
    if (array_size(out) == 0)
        return FERRY_OK;
    TRY(operation_input(&op, &packed_source, source));
    TRY(operation_input(&op, &packed_indices, indices));
    TRY(operation_update(&op, &result, &rows, (const ferry_array *[]){&packed_source, &packed_indices}, 2));
    TRY(gather_rows(&op, &result, &packed_source, &packed_indices));
    return operation_commit(&op, &rows, &result);
}

/* Declare the arrays of a scatter. `*rows` becomes the values, with the count that they share with the
 * indices. */
static ferry_status use_scatter(operation *op, ferry_array *rows, const ferry_array *out,
                                const ferry_array *values, const ferry_array *indices,
                                const char *indices_role)
{
    TRY(operation_uses(op, out, USE_WRITE | USE_COUNTED, "the output"));
    TRY(operation_uses_rows(op, rows, values, USE_READ, "the values"));
    TRY(operation_uses_keys(op, rows, indices, USE_READ, indices_role));
    return expect_same_rows(op, out, values);
}

ferry_status ferry_scatter_at(ferry_site site, ferry_array *out, const ferry_array *values,
                              const ferry_array *indices)
{
    OPERATION(op, site, "scatter");
    ferry_array rows = {0}, packed_values, packed_indices, result;
    TRY(use_scatter(&op, &rows, out, values, indices, "the indices"));
    if (array_size(values) == 0)
        return FERRY_OK;
    TRY(operation_input(&op, &packed_values, &rows));
    TRY(operation_input(&op, &packed_indices, indices));
    TRY(operation_update(&op, &result, out, (const ferry_array *[]){&packed_values, &packed_indices}, 2));
    put_call call = {.size = extent_in_parts(&packed_values),
                     .out = result.data,
                     .source = packed_values.data,
                     .indexed_size = array_extent(&result),
                     .indices = {.data = packed_indices.data, .type = indices->dtype}};
    TRY(operation_launch(&op,
                         &(kernel_call){.kernel = KERNEL_PUT, .type = word_type(out->dtype), .put = call}));
    return operation_commit(&op, out, &result);
}

/* Sums are kept in 64 bits, so a narrower output passes through a temporary. */
static ferry_status scatter(operation *op, const ferry_array *out, const ferry_array *values,
                            const ferry_array *indices, bool overwrites)
{
    ferry_array rows = {0}, packed_values, packed_indices, sums;
    TRY(use_scatter(op, &rows, out, values, indices, overwrites ? "the keys" : "the indices"));
    if (array_size(values) == 0 || (overwrites && array_size(out) == 0))
        return overwrites ? elementwise_zero(op, out) : FERRY_OK;
    TRY(operation_input(op, &packed_values, &rows));
    TRY(operation_input(op, &packed_indices, indices));
    if (out->dtype == accumulator_dtype(out->dtype))
        TRY(operation_output(op, &sums, out, (const ferry_array *[]){&packed_values, &packed_indices}, 2));
    else
        TRY(operation_temporary_like(op, &sums, accumulator_dtype(out->dtype), out));
    TRY(overwrites ? elementwise_zero(op, &sums) : operation_pack(op, &sums, out));
    scatter_call call = {.size = extent_in_parts(&packed_values),
                         .sums = (accumulator *)sums.data,
                         .values = packed_values.data,
                         .indices = {.data = packed_indices.data, .type = indices->dtype},
                         .sums_size = extent_in_parts(&sums),
                         .drops = overwrites};
    TRY(operation_launch(
        op, &(kernel_call){.kernel = KERNEL_SCATTER, .type = part_type(values->dtype), .scatter = call}));
    return operation_commit(op, out, &sums);
}

ferry_status ferry_scatter_add_at(ferry_site site, ferry_array *out, const ferry_array *values,
                                  const ferry_array *indices)
{
    OPERATION(op, site, "scatter_add");
    return scatter(&op, out, values, indices, false);
}

ferry_status ferry_segment_sum_at(ferry_site site, ferry_array *out, const ferry_array *values,
                                  const ferry_array *keys)
{
    OPERATION(op, site, "segment_sum");
    return scatter(&op, out, values, keys, true);
}

struct ferry_segment_plan {
    ferry_array *order, *offsets;
};

ferry_status ferry_segment_plan_update_at(ferry_site site, ferry_segment_plan *plan, const ferry_array *keys)
{
    OPERATION(op, site, "segment_plan");
    OP_REQUIRE(&op, plan, "the plan is NULL");
    ferry_array rows = {0}, sorted;
    TRY(operation_uses_rows(&op, &rows, plan->order, USE_WRITE, "the plan"));
    TRY(operation_uses(&op, plan->offsets, USE_WRITE, "the plan"));
    TRY(operation_uses_keys(&op, &rows, keys, USE_READ, "the keys"));
    /* Keys out of range join one more segment, which no sum reads. */
    uint64_t segments = (uint64_t)plan->offsets->shape[0] - 1;
    TRY(operation_temporary_like(&op, &sorted, FERRY_I64, keys));
    TRY(elementwise_convert(&op, &sorted, keys));
    TRY(elementwise_launch(&op, FUNCTION_CLIP_KEY, FERRY_I64, &sorted,
                           (elementwise_input[]){{&sorted}, {.value = segments}}, 2));
    TRY(sort_rows(&op, &sorted, segments + 1, plan->order, NULL, 0));
    return find_offsets(&op, plan->offsets, &sorted);
}

ferry_status ferry_segment_plan_create_at(ferry_site site, ferry_segment_plan **out, const ferry_array *keys,
                                          int64_t segments)
{
    REQUIRE_OUTPUT(out, "plan");
    REQUIRE(keys, "the keys are NULL");
    REQUIRE(segments >= 0 && segments < INT64_MAX, "there cannot be %" PRId64 " segments", segments);
    ferry_segment_plan *plan = calloc(1, sizeof *plan);
    REQUIRE_MEMORY(plan);
    ferry_status status = array_allocate(site, &plan->order, array_context(keys), FERRY_I64, 1,
                                         (int64_t[]){array_extent(keys).rows});
    if (status == FERRY_OK)
        status = array_allocate(site, &plan->offsets, array_context(keys), FERRY_I64, 1,
                                (int64_t[]){segments + 1});
    if (status == FERRY_OK)
        status = ferry_segment_plan_update_at(site, plan, keys);
    if (status == FERRY_OK)
        *out = plan;
    else
        ferry_segment_plan_free(plan);
    return status;
}

void ferry_segment_plan_free(ferry_segment_plan *plan)
{
    if (!plan)
        return;
    ferry_release(plan->order);
    ferry_release(plan->offsets);
    free(plan);
}

ferry_status ferry_segment_sum_planned_at(ferry_site site, ferry_array *out, const ferry_array *values,
                                          const ferry_segment_plan *plan)
{
    OPERATION(op, site, "segment_sum_planned");
    OP_REQUIRE(&op, plan, "the plan is NULL");
    ferry_array rows = {0}, packed, result;
    TRY(operation_uses(&op, out, USE_WRITE, "the output"));
    TRY(operation_uses_rows(&op, &rows, plan->order, USE_READ, "the plan"));
    TRY(operation_uses(&op, plan->offsets, USE_READ, "the plan"));
    TRY(operation_uses_rows(&op, &rows, values, USE_READ, "the values"));
    TRY(expect_same_rows(&op, out, values));
    int64_t segments = plan->offsets->shape[0] - 1;
    OP_REQUIRE(&op, out->shape[0] == segments, "the output is %s, but the plan has %" PRId64 " segments",
               label_array(out).string, segments);
    if (array_size(out) == 0)
        return FERRY_OK;
    ferry_array whole = array_uncounted(values);
    TRY(operation_input(&op, &packed, &whole));
    TRY(operation_output(&op, &result, out, (const ferry_array *[]){&packed}, 1));
    segment_call call = {.segments = segments,
                         .width = extent_in_parts(out).width,
                         .rows = values->shape[0],
                         .out = result.data,
                         .values = packed.data,
                         .order = (const int64_t *)plan->order->data,
                         .offsets = (const int64_t *)plan->offsets->data};
    TRY(operation_launch(
        &op, &(kernel_call){.kernel = KERNEL_SEGMENT, .type = part_type(out->dtype), .segment = call}));
    return operation_commit(&op, out, &result);
}
