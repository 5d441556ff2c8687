/* Dense products in f32 or f64, through cuBLAS or CBLAS, which load on first use. Transposed views cost no
 * copy. Extents are below 2^31. With beta 0, the output's old values do not matter. The last bits of a result
 * depend on the BLAS library, and differ between backends. */
#ifndef FERRY_DENSE_H
#define FERRY_DENSE_H

#include <ferry/array.h>

/** y = alpha A x + beta y */
#define ferry_gemv(...) ferry_gemv_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_gemv_at(ferry_site site, ferry_array *y, double alpha, const ferry_array *a,
                                     const ferry_array *x, double beta);

/** C = alpha A B + beta C */
#define ferry_gemm(...) ferry_gemm_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_gemm_at(ferry_site site, ferry_array *c, double alpha, const ferry_array *a,
                                     const ferry_array *b, double beta);

#endif
