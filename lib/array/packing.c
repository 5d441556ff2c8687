/* Packing strided or overlapping arrays into temporaries, and unpacking results. */
#include "array/packing.h"

ferry_status operation_input(operation *op, ferry_array *out, const ferry_array *a)
{
    if (array_is_packed(a)) {
        *out = *a;
        return FERRY_OK;
    }
    TRY(operation_temporary_like(op, out, a->dtype, a));
    return elementwise_convert(op, out, a);
}

ferry_status operation_output(operation *op, ferry_array *out, const ferry_array *result,
                              const ferry_array *const *inputs, int input_count)
{
    bool usable = array_is_packed(result);
    for (int i = 0; i < input_count; i++)
        usable = usable && !arrays_overlap(result, inputs[i]);
    *out = *result;
    return usable ? FERRY_OK : operation_temporary_like(op, out, result->dtype, result);
}

ferry_status operation_update(operation *op, ferry_array *out, const ferry_array *result,
                              const ferry_array *const *inputs, int input_count)
{
    TRY(operation_output(op, out, result, inputs, input_count));
    return operation_commit(op, out, result);
}

ferry_status operation_commit(operation *op, const ferry_array *result, const ferry_array *computed)
{
    return computed->data == result->data ? FERRY_OK : elementwise_convert(op, result, computed);
}
