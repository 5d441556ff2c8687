/* Geometric multigrid for a Poisson solver. */
#ifndef ARRAY_SOLVER_MULTIGRID_H
#define ARRAY_SOLVER_MULTIGRID_H

#include "array/solver/grid.h"

/** Add the grids, down to one of a single cell. */
ferry_status multigrid_set_up(ferry_solver *solver);

/** Queue one cycle for A u = f, from a guess of zeros. The arrays are packed and do not overlap. */
ferry_status multigrid_cycle(ferry_solver *solver, const ferry_array *u, const ferry_array *f);

#endif
