/* A dense product, for a BLAS: out = alpha A B + beta out, with A of rows by inner, and `out` row-major. */
#ifndef KERNELS_COMMON_DENSE_H
#define KERNELS_COMMON_DENSE_H

#include "common/element.h"

typedef struct {
    void *data;
    int leading;     /* the stride that is not 1 */
    bool transposed; /* it lies column by column */
} dense_matrix;

typedef struct {
    int rows, columns, inner;
    double alpha, beta;
    dense_matrix out, a, b;
    bool of_vectors; /* B and `out` are packed vectors */
} dense_call;

#endif
