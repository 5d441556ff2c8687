/* Sparse matrices on the device. kernels/common/sparse.h describes the layout. */
#ifndef SOLVER_CSR_H
#define SOLVER_CSR_H

#include "array/operation.h"

#include <ferry/sparse.h>

struct ferry_csr {
    int references;
    int64_t rows, columns;
    int64_t zero_diagonal; /* the first row with a zero there, or -1 */
    int64_t pieces;
    csr_layout layout;
    ferry_array *values, *indices, *row_ends, *tiles, *long_rows;
};

ferry_csr *csr_retain(const ferry_csr *matrix);

/** Declare the matrix and launch `call`, which has all but the layout and the pieces. */
ferry_status csr_launch(operation *op, const ferry_csr *matrix, sparse_call call);

#endif
