/* Preparing an element-wise launch: broadcasting the inputs, merging dimensions, and saving inputs that
 * overlap the output. */
#include "array/elementwise.h"

#include <string.h>

/* The strides with which `a` covers the output's shape. False if it cannot. */
static bool broadcast(int64_t strides[MAX_DIMENSIONS], const ferry_array *a, const ferry_array *out)
{
    for (int d = 0; d < a->ndim - out->ndim; d++)
        if (a->shape[d] != 1)
            return false;
    for (int d = 0; d < out->ndim; d++) {
        int axis = d + a->ndim - out->ndim;
        bool repeats = axis < 0 || a->shape[axis] == 1;
        if (!repeats && a->shape[axis] != out->shape[d])
            return false;
        strides[d] = repeats ? 0 : a->strides[axis];
    }
    return true;
}

/* Drop dimensions of extent 1 and merge neighbours that every operand walks as one. The order stays. */
static void merge_dimensions(elementwise_call *call, const ferry_array *out)
{
    int kept = 0;
    for (int d = 0; d < out->ndim; d++) {
        if (out->shape[d] == 1)
            continue;
        bool merges = kept > 0;
        for (int k = 0; k <= MAX_INPUTS && merges; k++)
            merges = call->operands[k].strides[kept - 1] == call->operands[k].strides[d] * out->shape[d];
        kept += !merges;
        call->shape[kept - 1] = (merges ? call->shape[kept - 1] : 1) * out->shape[d];
        for (int k = 0; k <= MAX_INPUTS; k++)
            call->operands[k].strides[kept - 1] = call->operands[k].strides[d];
    }
    call->ndim = kept ? kept : 1;
    if (!kept)
        call->shape[0] = 1;
}

static void begin_call(kernel_call *call, int function, ferry_dtype type, const ferry_array *out)
{
    *call = (kernel_call){.kernel = KERNEL_ELEMENTWISE,
                          .type = type,
                          .elementwise = {.function = function, .size = array_extent(out)}};
    call->elementwise.operands[0].data = out->data;
    broadcast(call->elementwise.operands[0].strides, out, out);
}

/* The type in which a copy moves the bits as they are, a NaN's included. */
static ferry_dtype moved_as(ferry_dtype type)
{
    return is_complex(type) ? type : word_type(type);
}

void elementwise_describe_copy(kernel_call *call, const ferry_array *out, const ferry_array *a)
{
    begin_call(call, FUNCTION_CONVERT + (int)moved_as(a->dtype), moved_as(a->dtype), out);
    call->elementwise.size.count = NULL;
    call->elementwise.operands[1].data = a->data;
    broadcast(call->elementwise.operands[1].strides, a, out);
    merge_dimensions(&call->elementwise, out);
}

static bool is_the_output(const elementwise_call *call, const elementwise_operand *operand,
                          const ferry_array *a, const ferry_array *out)
{
    return a->data == out->data && element_bytes(a->dtype) == element_bytes(out->dtype) &&
           memcmp(operand->strides, call->operands[0].strides, sizeof operand->strides) == 0;
}

static ferry_status add_input(operation *op, elementwise_call *call, elementwise_operand *operand,
                              const ferry_array *a, const ferry_array *out)
{
    OP_REQUIRE(op, broadcast(operand->strides, a, out), "%s does not broadcast to the output, %s",
               label_array(a).string, label_array(out).string);
    operand->data = a->data;
    if (a->count) {
        OP_REQUIRE(op, a->ndim == out->ndim && a->shape[0] == out->shape[0],
                   "the counted view %s must have the rows of the output, %s", label_array(a).string,
                   label_array(out).string);
        OP_REQUIRE(op, !call->size.count || call->size.count == a->count, "the arrays have different counts");
        call->size.count = a->count;
    }
    if (is_the_output(call, operand, a, out) || !arrays_overlap(a, out))
        return FERRY_OK;
    ferry_array saved;
    kernel_call save;
    TRY(operation_temporary(op, &saved, a->dtype, a->ndim, a->shape));
    elementwise_describe_copy(&save, &saved, a);
    operand->data = saved.data;
    broadcast(operand->strides, &saved, out);
    return operation_launch(op, &save);
}

ferry_status elementwise_launch(operation *op, int function, ferry_dtype type, const ferry_array *out,
                                const elementwise_input *inputs, int input_count)
{
    WORKSPACE_SCOPE(op->ctx);
    kernel_call call;
    begin_call(&call, function, type, out);
    for (int k = 0; k < input_count; k++) {
        elementwise_operand *operand = &call.elementwise.operands[k + 1];
        operand->value = inputs[k].value;
        if (inputs[k].array)
            TRY(add_input(op, &call.elementwise, operand, inputs[k].array, out));
    }
    if (array_size(out) == 0)
        return FERRY_OK;
    merge_dimensions(&call.elementwise, out);
    return operation_launch(op, &call);
}

ferry_status elementwise_convert(operation *op, const ferry_array *out, const ferry_array *a)
{
    OP_REQUIRE(op, is_complex(out->dtype) || !is_complex(a->dtype),
               "%s does not become %s: take ferry_real_part, or FERRY_ABS", dtype_name(a->dtype),
               dtype_name(out->dtype));
    ferry_dtype from = a->dtype, to = out->dtype;
    if (from == to)
        from = to = moved_as(from);
    return elementwise_launch(op, FUNCTION_CONVERT + (int)to, from, out, &(elementwise_input){.array = a}, 1);
}

ferry_status elementwise_zero(operation *op, const ferry_array *out)
{
    return elementwise_launch(op, FUNCTION_FILL, out->dtype, out, &(elementwise_input){0}, 1);
}
