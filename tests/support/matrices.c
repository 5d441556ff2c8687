/* Builds sparse test matrices on the host, uploads them, and computes the reference matrix-vector product. */
#include "support/matrices.h"

host_matrix stencil(int64_t side, double wind, double contrast)
{
    int64_t n = side * side, count = 0;
    host_matrix matrix = {n, n, scratch((size_t)(n + 1) * 8), scratch((size_t)n * 40),
                          scratch((size_t)n * 40)};
    for (int64_t row = 0; row < n; row++) {
        const int64_t columns[] = {row - side, row % side ? row - 1 : -1, row,
                                   (row + 1) % side ? row + 1 : -1, row + side};
        const double values[] = {-1, -1 - wind, 4 + wind, -1, -1};
        for (int k = 0; k < 5; k++)
            if (columns[k] >= 0 && columns[k] < n) {
                matrix.indices[count] = columns[k];
                matrix.values[count++] = values[k] * (1 + contrast * (double)(row % 7)) *
                                         (1 + contrast * (double)(columns[k] % 7));
            }
        matrix.offsets[row + 1] = count;
    }
    return matrix;
}

static void free_matrix(void *matrix)
{
    ferry_csr_free(matrix);
}

ferry_csr *kept_matrix(ferry_csr *matrix)
{
    return until_end(matrix, free_matrix);
}

ferry_csr *upload_matrix(host_matrix matrix, ferry_dtype dtype)
{
    int64_t count = matrix.offsets[matrix.rows];
    void *values = scratch((size_t)count * 8);
    for (int64_t k = 0; k < count; k++)
        set_element(dtype, values, k, matrix.values[k]);
    ferry_csr_arrays arrays = {sizeof arrays, matrix.rows,    matrix.columns, dtype, FERRY_I64, 0,
                               count,         matrix.offsets, matrix.indices, values};
    ferry_csr *uploaded;
    OK(ferry_csr_create(&uploaded, ctx, &arrays));
    return kept_matrix(uploaded);
}

double *host_product(host_matrix matrix, const double *x)
{
    double *y = scratch((size_t)matrix.rows * sizeof *y);
    for (int64_t row = 0; row < matrix.rows; row++)
        for (int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; k++)
            y[row] += matrix.values[k] * x[matrix.indices[k]];
    return y;
}

double *dense_of(const ferry_csr *matrix)
{
    int64_t rows = ferry_csr_rows(matrix), columns = ferry_csr_columns(matrix);
    double *dense = scratch((size_t)(rows * columns) * sizeof *dense);
    for (int64_t column = 0; column < columns; column++) {
        double *unit = scratch((size_t)columns * sizeof *unit);
        unit[column] = 1;
        ferry_array *y = zeros(FERRY_F64, 1, &rows);
        OK(ferry_spmv(y, matrix, array_of(FERRY_F64, 1, &columns, unit)));
        const double *values = values_of(y);
        for (int64_t row = 0; row < rows; row++)
            dense[row * columns + column] = values[row];
    }
    return dense;
}
