/* Sparse matrices in compressed rows (CSR), with up to 2^31 - 1 rows and columns. */
#ifndef FERRY_SPARSE_H
#define FERRY_SPARSE_H

#include <ferry/array.h>

typedef struct ferry_csr ferry_csr;

/** A matrix in the host's memory. Within a row, columns may come in any order; repeats add up. */
typedef struct {
    size_t size; /**< sizeof(ferry_csr_arrays) */
    int64_t rows, columns;
    ferry_dtype dtype;       /**< of the values: FERRY_F32 or FERRY_F64 */
    ferry_dtype index_dtype; /**< of the offsets and the indices: FERRY_I32 or FERRY_I64 */
    int64_t index_base;      /**< 0, or 1 for arrays that count from 1 */
    int64_t nonzeros;        /**< the length of the indices and of the values */
    const void *row_offsets; /**< rows + 1 of them */
    const void *column_indices;
    const void *values;
} ferry_csr_arrays;

/** Check the arrays, naming the first fault, and upload them. They may be freed on return. */
#define ferry_csr_create(...) ferry_csr_create_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_csr_create_at(ferry_site site, ferry_csr **out, ferry_context *ctx,
                                           const ferry_csr_arrays *arrays);

/** Read a Matrix Market file: coordinate or array; real, integer or pattern; general, symmetric or
 *  skew-symmetric. Repeated entries add up. A fault is FERRY_ERR_FORMAT, with its line. */
#define ferry_csr_read(...) ferry_csr_read_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_csr_read_at(ferry_site site, ferry_csr **out, ferry_context *ctx,
                                         ferry_dtype dtype, const char *path);

/** Free a matrix. Safe while queued work or a solver still uses it. NULL is allowed. */
FERRY_API void ferry_csr_free(ferry_csr *matrix);

/** The matrix's shape, and the number of entries that it stores. */
FERRY_API int64_t ferry_csr_rows(const ferry_csr *matrix);
FERRY_API int64_t ferry_csr_columns(const ferry_csr *matrix);
FERRY_API int64_t ferry_csr_nonzeros(const ferry_csr *matrix);

/** The values on the device, in the order given, for coefficients that change. Borrowed: do not release. */
FERRY_API ferry_array *ferry_csr_values(const ferry_csr *matrix);

/** y = A x, for arrays of any shape with the right number of elements. The result repeats bit for bit on
 *  every backend. Queued; no ledger entry. */
#define ferry_spmv(...) ferry_spmv_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_spmv_at(ferry_site site, ferry_array *y, const ferry_csr *a,
                                     const ferry_array *x);

#endif
