/* Sparse matrices on the device. kernels/common/sparse.h describes the layout. */
#ifndef ARRAY_SOLVER_CSR_H
#define ARRAY_SOLVER_CSR_H

#include "array/operation.h"

#include <ferry/sparse.h>

struct ferry_csr {
    int references;
    int64_t rows, columns;
    int64_t zero_diagonal; /* the first row whose diagonal entry is zero, or -1 */
    int64_t pieces;
    csr_layout layout;
    ferry_array *values, *indices, *row_ends, *tiles, *long_rows;
};

ferry_csr *csr_retain(const ferry_csr *matrix);

/** Declare the matrix as an input of `op`, and launch `call`. This fills in the call's `matrix` and
 * `pieces`. */
ferry_status csr_launch(operation *op, const ferry_csr *matrix, sparse_call call);

#endif
