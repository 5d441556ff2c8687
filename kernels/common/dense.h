/* The arguments of a BLAS product, out = alpha A B + beta out. A is `rows` by `inner`; `out` is row-major. */
#ifndef KERNELS_COMMON_DENSE_H
#define KERNELS_COMMON_DENSE_H

#include "common/element.h"

typedef struct {
    void *data;
    int leading;     /* the stride that is not 1 */
    bool transposed; /* stored column-major */
} dense_matrix;

typedef struct {
    int rows, columns, inner;
    double alpha, beta;
    dense_matrix out, a, b;
    bool of_vectors; /* B and `out` are packed vectors */
} dense_call;

#endif
