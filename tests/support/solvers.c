/* Creates solvers for the tests, and computes the reference residual. */
#include "support/solvers.h"

static void free_solver(void *solver)
{
    ferry_solver_free(solver);
}

ferry_solver *kept_solver(ferry_solver *solver)
{
    return until_end(solver, free_solver);
}

ferry_solver *solver_for(const ferry_csr *matrix, const ferry_solver_options *options)
{
    ferry_solver *solver;
    OK(ferry_solver_create(&solver, matrix, options));
    return kept_solver(solver);
}

ferry_solver_result result_of(ferry_solver *solver)
{
    ferry_solver_result result = {.size = sizeof result};
    OK(ferry_solver_get_result(&result, solver));
    return result;
}

double host_residual(host_matrix matrix, const ferry_array *x, const ferry_array *b)
{
    const double *product = host_product(matrix, values_of(x)), *wanted = values_of(b);
    double residual = 0, norm = 0;
    for (int64_t i = 0; i < matrix.rows; i++) {
        residual += (wanted[i] - product[i]) * (wanted[i] - product[i]);
        norm += wanted[i] * wanted[i];
    }
    return sqrt(residual / norm);
}
