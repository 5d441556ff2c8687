/* An operand is told a column at a time, so the rows beyond it in a larger array stay free for other work. */
#include "libraries/blas_operands.h"

#include "checks/checks.h"

static bool uses_elements(const blas_call *call, const void *array, int64_t first, int64_t count,
                          operand_use use)
{
    const void *start = element_address(call->type, array, first);
    size_t bytes = (size_t)count * type_bytes(call->type);
    return (!(use & READ) || checks_read(start, bytes)) && (!(use & WRITTEN) || checks_write(start, bytes));
}

static bool uses_columns(const blas_call *call, const void *array, int64_t step, int rows, int columns,
                         operand_use use)
{
    if (step == rows)
        return uses_elements(call, array, 0, (int64_t)rows * columns, use);
    for (int j = 0; running_checker && j < columns; j++)
        if (!uses_elements(call, array, j * step, rows, use))
            return false;
    return true;
}

bool uses_vector(const blas_call *call, operand vector, int count, operand_use use)
{
    return uses_columns(call, vector.start, llabs(vector.step), 1, count, use);
}

bool uses_matrix(const blas_call *call, operand matrix, char trans, int rows, int columns, operand_use use)
{
    bool is_turned = trans == 'T' || trans == 'C';
    return uses_columns(call, matrix.start, matrix.step, is_turned ? columns : rows,
                        is_turned ? rows : columns, use);
}

bool uses_triangle(const blas_call *call, operand matrix, int order, operand_use use)
{
    bool skips_diagonal = call->diag == 'U';
    for (int j = 0; running_checker && j < order; j++) {
        int first = call->uplo == 'L' ? j + skips_diagonal : 0;
        int end = call->uplo == 'L' ? order : j + 1 - skips_diagonal;
        if (!uses_elements(call, matrix.start, (int64_t)j * matrix.step + first, end - first, use))
            return false;
    }
    return true;
}

/* The factor of a complex routine may be real. */
operand_use read_unless_zero(const scalar *factor, cudaDataType type)
{
    if (factor->bytes < type_bytes(type))
        type = type_is_double(type) ? CUDA_R_64F : CUDA_R_32F;
    return element_load(type, scalar_value(factor), 0) == 0 ? UNUSED : READ;
}

operand_use updated_unless_zero(const scalar *factor, cudaDataType type)
{
    return read_unless_zero(factor, type) | WRITTEN;
}

static bool uses_list(operand batch, int count)
{
    return !batch.is_list || checks_read(batch.start, (size_t)count * sizeof(void *));
}

bool uses_arguments(const blas_call *all)
{
    return (!all->alpha.address || checks_read(all->alpha.address, all->alpha.bytes)) &&
           (!all->beta.address || checks_read(all->beta.address, all->beta.bytes)) &&
           (!all->result || checks_write(all->result, (size_t)all->batch * all->result_bytes)) &&
           uses_list(all->a, all->batch) && uses_list(all->b, all->batch) && uses_list(all->c, all->batch);
}
