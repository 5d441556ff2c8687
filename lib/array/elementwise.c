#include "array/elementwise.h"

#include <string.h>

/* The strides with which `a` covers the output's shape. False if it cannot. */
static bool broadcast(int64_t strides[MOST_DIMENSIONS], const ferry_array *a, const ferry_array *out)
{
    for (int d = 0; d < a->ndim - out->ndim; d++)
        if (a->shape[d] != 1)
            return false;
    for (int d = 0; d < out->ndim; d++) {
        int own = d + a->ndim - out->ndim;
        bool repeats = own < 0 || a->shape[own] == 1;
        if (!repeats && a->shape[own] != out->shape[d])
            return false;
        strides[d] = repeats ? 0 : a->strides[own];
    }
    return true;
}

/* Drop dimensions of extent 1 and merge neighbours that every operand walks as one. The order stays. */
static void merge_dimensions(map_call *map, const ferry_array *out)
{
    int kept = 0;
    for (int d = 0; d < out->ndim; d++) {
        if (out->shape[d] == 1)
            continue;
        bool merges = kept > 0;
        for (int k = 0; k <= MOST_INPUTS && merges; k++)
            merges = map->operands[k].strides[kept - 1] == map->operands[k].strides[d] * out->shape[d];
        kept += !merges;
        map->shape[kept - 1] = (merges ? map->shape[kept - 1] : 1) * out->shape[d];
        for (int k = 0; k <= MOST_INPUTS; k++)
            map->operands[k].strides[kept - 1] = map->operands[k].strides[d];
    }
    map->ndim = kept ? kept : 1;
    if (!kept)
        map->shape[0] = 1;
}

static void begin_call(kernel_call *call, int function, ferry_dtype type, const ferry_array *out)
{
    *call = (kernel_call){KERNEL_MAP, type, .map = {function, array_extent(out)}};
    call->map.operands[0].data = out->data;
    broadcast(call->map.operands[0].strides, out, out);
}

void map_describe_copy(kernel_call *call, const ferry_array *out, const ferry_array *a)
{
    begin_call(call, MAP_TO_F32 + (int)word_type(a->dtype), word_type(a->dtype), out);
    call->map.size.count = NULL;
    call->map.operands[1].data = a->data;
    broadcast(call->map.operands[1].strides, a, out);
    merge_dimensions(&call->map, out);
}

static bool is_the_output(const map_call *map, const map_operand *operand, const ferry_array *a,
                          const ferry_array *out)
{
    return a->data == out->data && element_bytes(a->dtype) == element_bytes(out->dtype) &&
           memcmp(operand->strides, map->operands[0].strides, sizeof operand->strides) == 0;
}

static ferry_status add_input(operation *op, map_call *map, map_operand *operand, const ferry_array *a,
                              const ferry_array *out)
{
    EXPECT(op, broadcast(operand->strides, a, out), "%s does not broadcast to the output, %s",
           label_array(a).string, label_array(out).string);
    operand->data = a->data;
    if (a->count) {
        EXPECT(op, a->ndim == out->ndim && a->shape[0] == out->shape[0],
               "the counted view %s must have the rows of the output, %s", label_array(a).string,
               label_array(out).string);
        EXPECT(op, !map->size.count || map->size.count == a->count, "the arrays have different counts");
        map->size.count = a->count;
    }
    if (is_the_output(map, operand, a, out) || !arrays_overlap(a, out))
        return FERRY_OK;
    ferry_array saved;
    kernel_call save;
    TRY(operation_temporary(op, &saved, a->dtype, a->ndim, a->shape));
    map_describe_copy(&save, &saved, a);
    operand->data = saved.data;
    broadcast(operand->strides, &saved, out);
    return operation_launch(op, &save);
}

ferry_status map_launch(operation *op, int function, ferry_dtype type, const ferry_array *out,
                        const map_input *inputs, int input_count)
{
    TEMPORARY_SCOPE(op);
    kernel_call call;
    begin_call(&call, function, type, out);
    for (int k = 0; k < input_count; k++) {
        map_operand *operand = &call.map.operands[k + 1];
        operand->value = inputs[k].value;
        if (inputs[k].array)
            TRY(add_input(op, &call.map, operand, inputs[k].array, out));
    }
    if (array_size(out) == 0)
        return FERRY_OK;
    merge_dimensions(&call.map, out);
    return operation_launch(op, &call);
}

ferry_status map_convert(operation *op, const ferry_array *out, const ferry_array *a)
{
    /* Within one type the bits are moved as they are, a NaN's included. */
    bool same = out->dtype == a->dtype;
    return map_launch(op, MAP_TO_F32 + (int)(same ? word_type(a->dtype) : out->dtype),
                      same ? word_type(a->dtype) : a->dtype, out, &(map_input){a}, 1);
}

ferry_status map_zero(operation *op, const ferry_array *out)
{
    return map_launch(op, MAP_FILL, out->dtype, out, &(map_input){0}, 1);
}
