/* Tests ferry_gemm and ferry_gemv against a plain loop, on inputs chosen so that every sum is exact. */
#include "support/layouts.h"

static bool has_blas(void)
{
    ferry_array *one = zeros(FERRY_F64, SHAPE(1, 1));
    return ferry_gemm(one, 1, one, one, 0) != FERRY_ERR_UNAVAILABLE || on_backend("cuda");
}

TEST("gemm and gemv agree with a plain loop, over random shapes and strides")
{
    SKIP_UNLESS(has_blas(), "no CBLAS");
    ROUNDS(round, 160) {
        ferry_dtype dtype = (ferry_dtype)(round % 2);
        bool vectors = round / 2 % 2;
        int64_t most = round < 120 ? 5 : 70, m = random_below(most), k = random_below(most),
                n = vectors ? 1 : random_below(most);
        /* BLAS accumulates in the element type, so a sum of 70 products must fit that type's significand. */
        int bits = dtype == FERRY_F32 ? 7 : 22, exponent = random_exponent(dtype);
        exact *as = summands(dtype, m * k, bits, exponent), *bs = summands(dtype, k * n, bits, exponent),
              *cs = summands(dtype, m * n, 2 * bits, 2 * exponent);
        double alpha = 2, beta = (double)random_below(3);
        ferry_array *a = scattered(dtype, dimensions_of(SHAPE(m, k)), as);
        ferry_array *b = scattered(dtype, dimensions_of(2 - vectors, (int64_t[]){k, n}), bs);
        ferry_array *c = scattered(dtype, dimensions_of(2 - vectors, (int64_t[]){m, n}), cs);
        if (beta == 0)
            OK(ferry_fill(c, NAN));
        OK(vectors ? ferry_gemv(c, alpha, a, b, beta) : ferry_gemm(c, alpha, a, b, beta));
        for (int64_t i = 0; i < m * n; i++) {
            cs[i] *= beta;
            for (int64_t j = 0; j < k; j++)
                cs[i] += alpha * as[i / n * k + j] * bs[j * n + i % n];
        }
        ALL_VALUES(c, cs);
    }
}

TEST("a product may overwrite its factor, also from a graph, and wrong shapes are refused")
{
    SKIP_UNLESS(has_blas(), "no CBLAS");
    ferry_array *a = array_of(FERRY_F64, SHAPE(2, 2), (double[]){1, 1, 1, 0});
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    OK(ferry_gemm(a, 1, a, a, 0));
    OK(ferry_capture_end(&graph, ctx));
    OK(ferry_replay(graph));
    OK(ferry_replay(graph));
    ferry_graph_free(graph);
    VALUES(a, 5, 3, 3, 2);
    FAILS(FERRY_ERR_ARGUMENT, "f64[2,2] times f64[3] does not give f64[2]",
          ferry_gemv(zeros(FERRY_F64, SHAPE(2)), 1, a, zeros(FERRY_F64, SHAPE(3)), 0));
}
