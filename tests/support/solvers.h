/* Solvers that last until the test ends, and a residual to check theirs against. */
#ifndef TESTS_SUPPORT_SOLVERS_H
#define TESTS_SUPPORT_SOLVERS_H

#include "support/matrices.h"

#define OPTIONS(...) (&(ferry_solver_options){.size = sizeof(ferry_solver_options), __VA_ARGS__})

ferry_solver *kept_solver(ferry_solver *solver);
ferry_solver *solver_for(const ferry_csr *matrix, const ferry_solver_options *options);
ferry_solver_result result_of(ferry_solver *solver);

/** |b - A x| / |b|, by a plain loop. */
double host_residual(host_matrix matrix, const ferry_array *x, const ferry_array *b);

#endif
