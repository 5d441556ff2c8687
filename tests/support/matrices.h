/* Sparse matrices on the host, with a plain product to check Ferry's against. */
#ifndef TESTS_SUPPORT_MATRICES_H
#define TESTS_SUPPORT_MATRICES_H

#include "support/fixtures.h"

typedef struct {
    int64_t rows, columns;
    int64_t *offsets, *indices;
    double *values;
} host_matrix;

/** The five-point stencil on a square grid. `wind` makes it nonsymmetric; `contrast` scales its rows and
 *  columns unevenly, which Jacobi undoes. */
host_matrix stencil(int64_t side, double wind, double contrast);

ferry_csr *kept_matrix(ferry_csr *matrix);
ferry_csr *upload_matrix(host_matrix matrix, ferry_dtype dtype);
double *host_product(host_matrix matrix, const double *x);

/** The matrix as a dense, row-major array, found by multiplying it with unit vectors. */
double *dense_of(const ferry_csr *matrix);

#endif
