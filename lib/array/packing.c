/* Packing strided or overlapping arrays into temporaries, and unpacking results. */
#include "array/packing.h"

/* The copy is a region inside the operation's, so that the report shows its cost. */
static ferry_status copy_as(operation *op, built_in_region *region, const ferry_array *to,
                            const ferry_array *from)
{
    op->part = built_in_handle(region) == built_in_handle(op->region) ? NULL : region;
    ferry_status status = elementwise_convert(op, to, from);
    op->part = NULL;
    return status;
}

ferry_status operation_pack(operation *op, const ferry_array *packed, const ferry_array *a)
{
    static built_in_region packing = KERNEL_REGION("pack");
    return packed->data == a->data ? FERRY_OK : copy_as(op, &packing, packed, a);
}

ferry_status operation_input(operation *op, ferry_array *out, const ferry_array *a)
{
    if (array_is_packed(a)) {
        *out = *a;
        return FERRY_OK;
    }
    TRY(operation_temporary_like(op, out, a->dtype, a));
    return operation_pack(op, out, a);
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
    return operation_pack(op, out, result);
}

ferry_status operation_commit(operation *op, const ferry_array *result, const ferry_array *computed)
{
    static built_in_region unpacking = KERNEL_REGION("unpack");
    return computed->data == result->data ? FERRY_OK : copy_as(op, &unpacking, result, computed);
}
