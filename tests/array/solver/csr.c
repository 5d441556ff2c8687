/* Tests CSR matrices: SpMV against a plain loop on the host, construction from arrays, and the errors for
 * invalid arrays. */
#include "support/matrices.h"

/* A random integer of magnitude up to 2^18. A product of two needs more bits than a float has, but a double
 * holds the sum of the longest row exactly, so the order of summation does not matter. */
static double random_factor(void)
{
    return (double)(random_below(1 << 19) - (1 << 18));
}

/* A random matrix with empty, short and very long rows. */
static host_matrix random_matrix(int64_t rows, int64_t columns)
{
    static const int64_t lengths[] = {31, 32, 33, 500, 1535, 1536, 1537, 9000};
    host_matrix matrix = {rows, columns, scratch((size_t)(rows + 1) * 8)};
    int64_t usual = random_below(40), choices = random_below(2) ? 6 : COUNT_OF(lengths);
    for (int64_t row = 0; row < rows; row++) {
        int64_t length = random_below(60) ? random_below(usual + 1) : lengths[random_below(choices)];
        matrix.offsets[row + 1] = matrix.offsets[row] + (columns ? length : 0);
    }
    matrix.indices = scratch((size_t)matrix.offsets[rows] * 8);
    matrix.values = scratch((size_t)matrix.offsets[rows] * 8);
    for (int64_t k = 0; k < matrix.offsets[rows]; k++) {
        matrix.indices[k] = random_below(columns);
        matrix.values[k] = random_factor();
    }
    return matrix;
}

TEST("the product agrees with a plain loop, for empty, short and very long rows")
{
    for (int round = 0; round < 30; round++) {
        ferry_dtype dtype = round % 2 ? FERRY_F32 : FERRY_F64;
        int64_t rows = round == 1 ? 0 : random_below(round == 29 ? 60000 : 2000),
                columns = round == 2 ? 0 : 1 + random_below(round % 3 ? 3000 : 70000);
        host_matrix matrix = random_matrix(rows, columns);
        double *x = scratch((size_t)columns * 8);
        for (int64_t i = 0; i < columns; i++)
            x[i] = random_factor();
        ferry_array *y = zeros(dtype, 1, &rows);
        OK(ferry_fill(y, NAN));
        OK(ferry_spmv(y, upload_matrix(matrix, dtype), array_of(dtype, 1, &columns, x)));
        double *expected = host_product(matrix, x);
        for (int64_t i = 0; i < rows; i++)
            expected[i] = (double)as_stored(dtype, expected[i]);
        expect_values(__FILE__, __LINE__, y, (size_t)rows, expected);
        release_all();
    }
}

TEST("a matrix is built from 32-bit arrays that count from 1, multiplies in place, and takes new values")
{
    ferry_csr_arrays arrays = {
        sizeof arrays,      2, 2, FERRY_F64, FERRY_I32, 1, 3, (int32_t[]){1, 3, 4}, (int32_t[]){2, 1, 1},
        (double[]){2, 1, 3}};
    ferry_csr *matrix;
    OK(ferry_csr_create(&matrix, ctx, &arrays));
    ferry_array *x = VECTOR(FERRY_F64, 10, 100);
    OK(ferry_spmv(x, kept_matrix(matrix), x));
    VALUES(x, 210, 30);
    OK(ferry_fill(ferry_csr_values(matrix), 1));
    OK(ferry_spmv(x, matrix, x));
    VALUES(x, 240, 210);
    FAILS(FERRY_ERR_ARGUMENT, "2 by 2 matrix of f64 cannot take x = f64[3]",
          ferry_spmv(x, matrix, zeros(FERRY_F64, SHAPE(3))));
}

TEST("faulty arrays are refused, naming the row")
{
    int32_t offsets[] = {0, 2, 3}, indices[] = {0, 1, 2};
    ferry_csr_arrays arrays = {sizeof arrays,      2, 2, FERRY_F64, FERRY_I32, 0, 3, offsets, indices,
                               (double[]){1, 1, 1}};
    ferry_csr *matrix;
    FAILS(FERRY_ERR_ARGUMENT, "row 1 has the column 2, outside 0 to 1",
          ferry_csr_create(&matrix, ctx, &arrays));
    offsets[2] = 4;
    FAILS(FERRY_ERR_ARGUMENT, "cover 4 entries, but nonzeros is 3", ferry_csr_create(&matrix, ctx, &arrays));
    offsets[2] = 1;
    FAILS(FERRY_ERR_ARGUMENT, "fall from 2 to 1 at row 1", ferry_csr_create(&matrix, ctx, &arrays));
    offsets[0] = 1;
    FAILS(FERRY_ERR_ARGUMENT, "index_base is 0", ferry_csr_create(&matrix, ctx, &arrays));
    CHECK(matrix == NULL);
}
