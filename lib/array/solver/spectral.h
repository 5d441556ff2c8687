/* The direct solve of a Poisson solver, by Fourier transforms. */
#ifndef ARRAY_SOLVER_SPECTRAL_H
#define ARRAY_SOLVER_SPECTRAL_H

#include "array/solver/grid.h"

/** Allocate the spectrum, upload the eigenvalues, and make the plans. */
ferry_status spectral_set_up(ferry_solver *solver);

/** Queue the solve of A u = f. The arrays may have any strides, and overlap. */
ferry_status spectral_solve(ferry_solver *solver, const ferry_array *u, const ferry_array *f);

/** Refuse a shift at which the equation has no solution. */
ferry_status spectral_check_shift(const ferry_solver *solver, double shift);

#endif
