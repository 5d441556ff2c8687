/* Tests examples/poisson: its error, residual and iterations for every boundary and method. */
#include "support/fixtures.h"

static double error_of(const char *flags, int size)
{
    json_t *result = parse_json(SUCCEEDS("$BUILD/examples/poisson --json --size %d %s", size, flags).out);
    CHECK(number_in(result, "iterations") <= 12 && number_in(result, "relative_residual") <= 1.001e-8);
    return number_in(result, "max_error");
}

TEST("the error falls with the square of the spacing, for every boundary and both methods")
{
    static const char *const boundaries[] = {"periodic", "dirichlet", "neumann"};
    for (int i = 0; i < 6; i++) {
        const char *flags = format("--boundary %s --method %s --dimensions %d", boundaries[i % 3],
                                   i < 3 ? "fft" : "multigrid", 2 + i % 2);
        NEAR(error_of(flags, 21) / error_of(flags, 63), 9, 0.05);
    }
    EQUAL(shell("$BUILD/examples/poisson --boundary").status, 2);
}
