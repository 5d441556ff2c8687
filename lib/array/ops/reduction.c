/* The calls of <ferry/reduction.h>: reductions of a whole array or along an axis, and prefix sums. A
 * reduction is planned as one strided line of elements for each output. */
#include "array/packing.h"

/* One thread per output is faster for lines of up to SHORT_LINE elements, or for at least MANY_LINES strided
 * lines. */
enum { SHORT_LINE = 128, MANY_LINES = 4096 };

/* All of `a` as one line in row-major order. It is packed first if no single stride visits it. */
static ferry_status whole_line(operation *op, const void **data, int64_t *stride, const ferry_array *a)
{
    ferry_array line = {.data = a->data, .ndim = 1, .shape = {array_size(a)}};
    bool is_strided = !array_is_packed(a) && array_find_strides(&line, a);
    if (!is_strided)
        TRY(operation_input(op, &line, a));
    *data = line.data;
    *stride = is_strided ? line.strides[0] : 1;
    return FERRY_OK;
}

static ferry_status plan_whole(operation *op, reduce_call *call, const ferry_array *out, const ferry_array *a,
                               const ferry_array *b)
{
    OP_REQUIRE(op, array_size(out) == 1, "the output must have one element, not %s", label_array(out).string);
    call->size = array_extent(a->count ? a : b);
    TRY(whole_line(op, &call->line.a, &call->line.stride_a, a));
    call->line.b = call->line.a;
    call->line.stride_b = call->line.stride_a;
    return b == a ? FERRY_OK : whole_line(op, &call->line.b, &call->line.stride_b, b);
}

static ferry_status plan_axis(operation *op, reduce_call *call, const ferry_array *out, const ferry_array *a,
                              const ferry_array *b, int axis)
{
    OP_REQUIRE(op, axis >= 0 && axis < a->ndim, "%s has no axis %d", label_array(a).string, axis);
    const int64_t *count = a->count ? a->count : b->count;
    OP_REQUIRE(op, !count || axis == 0, "a counted view is reduced whole or along axis 0, not %d", axis);
    ferry_array dropped = {.dtype = a->dtype}, kept = *a;
    kept.shape[axis] = 1;
    for (int d = 0; d < a->ndim; d++) {
        if (d == axis)
            continue;
        dropped.shape[dropped.ndim++] = call->shape[call->ndim] = a->shape[d];
        call->strides_a[call->ndim] = a->strides[d];
        call->strides_b[call->ndim++] = b->strides[d];
    }
    OP_REQUIRE(op, arrays_same_shape(out, &dropped) || arrays_same_shape(out, &kept),
               "%s along axis %d gives %s, not %s", label_array(a).string, axis, label_array(&dropped).string,
               label_array(out).string);
    call->size = (extent){.rows = a->shape[axis], .width = 1, .count = count};
    call->line =
        (reduce_line){.a = a->data, .b = b->data, .stride_a = a->strides[axis], .stride_b = b->strides[axis]};
    call->in_chunks =
        a->shape[axis] <= SHORT_LINE || (a->strides[axis] != 1 && array_size(out) >= MANY_LINES);
    return FERRY_OK;
}

static ferry_status check_output(operation *op, const ferry_array *out, bool finds_index, ferry_dtype input)
{
    if (finds_index) {
        OP_REQUIRE(op, out->dtype == FERRY_I64, "the output must be i64, not %s", dtype_name(out->dtype));
        return FERRY_OK;
    }
    bool is_wider = is_float(out->dtype) == is_float(input) && is_complex(out->dtype) == is_complex(input) &&
                    element_bytes(out->dtype) > element_bytes(input) &&
                    (is_signed(out->dtype) || !is_signed(input));
    OP_REQUIRE(op, out->dtype == input || is_wider,
               "the output is %s and the input %s, and it must have that type or a wider one of its kind; "
               "ferry_convert changes types",
               dtype_name(out->dtype), dtype_name(input));
    return FERRY_OK;
}

static ferry_status launch_reduction(operation *op, const ferry_array *out, int reduction,
                                     const ferry_array *a, const ferry_array *b, int axis)
{
    bool finds_index = reduction == FERRY_ARGMIN || reduction == FERRY_ARGMAX;
    kernel_call call = {.kernel = KERNEL_REDUCE,
                        .type = a->dtype,
                        .reduce = {.reduction = reduction,
                                   .finds_index = finds_index,
                                   .out_type = out->dtype,
                                   .outputs = array_size(out)}};
    reduce_call *plan = &call.reduce;
    if (finds_index)
        plan->reduction = reduction == FERRY_ARGMIN ? FERRY_MIN : FERRY_MAX;
    TRY(axis == FERRY_ALL_AXES ? plan_whole(op, plan, out, a, b) : plan_axis(op, plan, out, a, b, axis));
    if (plan->outputs == 0)
        return FERRY_OK;
    ferry_array result;
    TRY(operation_output(op, &result, out, (const ferry_array *[]){a, b}, 2));
    plan->out = result.data;
    if (!plan->in_chunks)
        TRY(operation_partials(op, &plan->partials,
                               plan->outputs * max_spans(plan->size.rows * plan->size.width)));
    TRY(operation_launch(op, &call));
    return operation_commit(op, out, &result);
}

/* The real and the imaginary parts are reduced separately. A norm is then the length of their two norms. */
static ferry_status reduce_complex(operation *op, const ferry_array *out, int reduction, const ferry_array *a,
                                   const ferry_array *b, int axis)
{
    OP_REQUIRE(op, reduction == FERRY_SUM || reduction == FERRY_NORM || reduction == REDUCE_DOT,
               "the input is %s, and complex numbers have no order", dtype_name(a->dtype));
    TRY(check_output(op, out, false, reduction == FERRY_NORM ? part_type(a->dtype) : a->dtype));
    ferry_array terms = *a, totals;
    if (reduction == REDUCE_DOT) {
        TRY(operation_temporary_like(op, &terms, a->dtype, a->count ? a : b));
        TRY(elementwise_launch(op, FERRY_MULTIPLY, a->dtype, &terms, (elementwise_input[]){{a}, {b}}, 2));
    }
    TRY(operation_temporary_like(op, &totals, complex_type(out->dtype), out));
    for (int which = 0; which < 2; which++) {
        WORKSPACE_SCOPE(op->ctx);
        ferry_array from = array_part(&terms, which), to = array_part(&totals, which);
        TRY(launch_reduction(op, &to, reduction == FERRY_NORM ? FERRY_NORM : FERRY_SUM, &from, &from, axis));
    }
    if (reduction != FERRY_NORM)
        return elementwise_convert(op, out, &totals);
    return elementwise_launch(op, FERRY_ABS, totals.dtype, out, &(elementwise_input){.array = &totals}, 1);
}

static ferry_status reduce(ferry_site site, ferry_array *out, int reduction, const ferry_array *a,
                           const ferry_array *b, int axis)
{
    static built_in_region regions[] = {
        KERNEL_REGION("sum"),    KERNEL_REGION("min"),    KERNEL_REGION("max"), KERNEL_REGION("norm"),
        KERNEL_REGION("argmin"), KERNEL_REGION("argmax"), KERNEL_REGION("dot")};
    OPERATION_IN(op, site, &regions[reduction - FERRY_SUM]);
    TRY(operation_uses(&op, out, USE_WRITE, "the output"));
    TRY(operation_uses(&op, a, USE_COUNTED, "the input"));
    if (reduction == REDUCE_DOT)
        TRY(operation_uses(&op, b, USE_COUNTED, "the second input"));
    OP_REQUIRE(&op, b->dtype == a->dtype && arrays_same_shape(a, b), "the inputs differ: %s and %s",
               label_array(a).string, label_array(b).string);
    OP_REQUIRE(&op, !a->count || !b->count || a->count == b->count, "the inputs have different counts");
    if (is_complex(a->dtype))
        return reduce_complex(&op, out, reduction, a, b, axis);
    TRY(check_output(&op, out, reduction == FERRY_ARGMIN || reduction == FERRY_ARGMAX, a->dtype));
    OP_REQUIRE(&op, reduction != FERRY_NORM || is_float(a->dtype), "it takes floats, not %s",
               dtype_name(a->dtype));
    return launch_reduction(&op, out, reduction, a, b, axis);
}

ferry_status ferry_reduce_at(ferry_site site, ferry_array *out, ferry_reduction reduction,
                             const ferry_array *a, int axis)
{
    REQUIRE(reduction >= FERRY_SUM && reduction <= FERRY_ARGMAX, "%d is not a ferry_reduction",
            (int)reduction);
    return reduce(site, out, (int)reduction, a, a, axis);
}

ferry_status ferry_sum_at(ferry_site site, ferry_array *one_element, const ferry_array *a)
{
    return reduce(site, one_element, FERRY_SUM, a, a, FERRY_ALL_AXES);
}

ferry_status ferry_norm_at(ferry_site site, ferry_array *one_element, const ferry_array *a)
{
    return reduce(site, one_element, FERRY_NORM, a, a, FERRY_ALL_AXES);
}

ferry_status ferry_dot_at(ferry_site site, ferry_array *one_element, const ferry_array *a,
                          const ferry_array *b)
{
    return reduce(site, one_element, REDUCE_DOT, a, b, FERRY_ALL_AXES);
}

ferry_status ferry_dot_along_at(ferry_site site, ferry_array *out, const ferry_array *a, const ferry_array *b,
                                int axis)
{
    return reduce(site, out, REDUCE_DOT, a, b, axis);
}

static ferry_status launch_scan(operation *op, const ferry_array *out, ferry_prefix prefix,
                                const ferry_array *a)
{
    WORKSPACE_SCOPE(op->ctx);
    ferry_array packed, result;
    TRY(operation_input(op, &packed, a));
    TRY(operation_output(op, &result, out, (const ferry_array *[]){&packed}, packed.data != out->data));
    scan_call call = {.size = array_extent(out),
                      .out = result.data,
                      .in = packed.data,
                      .exclusive = prefix == FERRY_EXCLUSIVE};
    TRY(operation_partials(op, &call.partials, max_spans(array_size(out))));
    TRY(operation_launch(op, &(kernel_call){.kernel = KERNEL_SCAN, .type = a->dtype, .scan = call}));
    return operation_commit(op, out, &result);
}

ferry_status ferry_prefix_sum_at(ferry_site site, ferry_array *out, ferry_prefix prefix, const ferry_array *a)
{
    OPERATION(op, site, "prefix_sum");
    ferry_array rows = {0};
    TRY(operation_uses_rows(&op, &rows, out, USE_WRITE, "the output"));
    TRY(operation_uses_rows(&op, &rows, a, USE_READ, "the input"));
    OP_REQUIRE(&op, prefix == FERRY_INCLUSIVE || prefix == FERRY_EXCLUSIVE, "%d is not a ferry_prefix",
               (int)prefix);
    OP_REQUIRE(&op, arrays_same_rows(out, a), "the output is %s and the input %s", label_array(out).string,
               label_array(a).string);
    if (array_size(out) == 0)
        return FERRY_OK;
    if (!is_complex(a->dtype))
        return launch_scan(&op, &rows, prefix, a);
    for (int which = 0; which < 2; which++) {
        ferry_array from = array_part(a, which), to = array_part(&rows, which);
        TRY(launch_scan(&op, &to, prefix, &from));
    }
    return FERRY_OK;
}
