/* ferry_gemv and ferry_gemm: check the shapes, pack the operands whose strides a BLAS cannot take, and launch
 * the product. */
#include "array/packing.h"

#include <ferry/dense.h>

/* A BLAS takes a matrix whose rows, or else whose columns, are packed. */
static bool fits_blas(dense_matrix *out, const ferry_array *a)
{
    for (int packed = 1; packed >= 0; packed--) {
        int64_t leading = a->shape[!packed] > 1 ? a->strides[!packed] : a->shape[packed];
        if ((a->strides[packed] == 1 || a->shape[packed] == 1) && leading >= a->shape[packed] &&
            leading <= INT32_MAX) {
            *out = (dense_matrix){.data = a->data, .leading = (int)leading, .transposed = packed == 0};
            return true;
        }
    }
    return false;
}

static ferry_status as_operand(operation *op, dense_matrix *out, const ferry_array *a)
{
    if (a->ndim == 2 && fits_blas(out, a))
        return FERRY_OK;
    ferry_array packed;
    TRY(operation_input(op, &packed, a));
    *out = (dense_matrix){.data = packed.data, .leading = (int)array_extent(a).width};
    return FERRY_OK;
}

static ferry_status multiply(operation *op, const ferry_array *out, dense_call call, const ferry_array *a,
                             const ferry_array *b)
{
    TRY(operation_uses(op, out, USE_WRITE, "the output"));
    TRY(operation_uses(op, a, USE_READ, "the matrix"));
    TRY(operation_uses(op, b, USE_READ, "the second factor"));
    OP_REQUIRE(op,
               is_float(out->dtype) && a->dtype == out->dtype && a->ndim == 2 &&
                   out->ndim == (call.of_vectors ? 1 : 2) && arrays_same_rows(out, b) &&
                   a->shape[0] == out->shape[0] && a->shape[1] == b->shape[0],
               "%s times %s does not give %s in floats", label_array(a).string, label_array(b).string,
               label_array(out).string);
    int64_t columns = array_extent(out).width;
    OP_REQUIRE(op, max64(max64(a->shape[0], a->shape[1]), columns) <= INT32_MAX, "an extent is above %d",
               INT32_MAX);
    if (array_size(out) == 0 || a->shape[1] == 0) {
        elementwise_input scaled[] = {{out}, {0}};
        TRY(scalar_from_double(&scaled[1].value, out->dtype, call.beta));
        if (call.beta == 0)
            return elementwise_zero(op, out);
        return elementwise_launch(op, FERRY_MULTIPLY, out->dtype, out, scaled, 2);
    }
    call.rows = (int)a->shape[0];
    call.inner = (int)a->shape[1];
    call.columns = (int)columns;
    ferry_array result;
    TRY(as_operand(op, &call.a, a));
    TRY(as_operand(op, &call.b, b));
    TRY(operation_output(op, &result, out, (const ferry_array *[]){a, b}, 2));
    if (call.beta != 0)
        TRY(operation_pack(op, &result, out));
    call.out = (dense_matrix){.data = result.data, .leading = call.columns};
    TRY(operation_launch(op, &(kernel_call){.kernel = KERNEL_DENSE, .type = out->dtype, .dense = call}));
    return operation_commit(op, out, &result);
}

ferry_status ferry_gemv_at(ferry_site site, ferry_array *y, double alpha, const ferry_array *a,
                           const ferry_array *x, double beta)
{
    OPERATION(op, site, "gemv");
    return multiply(&op, y, (dense_call){.alpha = alpha, .beta = beta, .of_vectors = true}, a, x);
}

ferry_status ferry_gemm_at(ferry_site site, ferry_array *c, double alpha, const ferry_array *a,
                           const ferry_array *b, double beta)
{
    OPERATION(op, site, "gemm");
    return multiply(&op, c, (dense_call){.alpha = alpha, .beta = beta}, a, b);
}
