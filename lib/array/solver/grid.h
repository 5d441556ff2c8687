/* The grids of a Poisson solver: their geometry, their arrays, and launching the steps of
 * kernels/common/grid.h. */
#ifndef ARRAY_SOLVER_GRID_H
#define ARRAY_SOLVER_GRID_H

#include "array/solver/solver.h"

#include <ferry/poisson.h>

/** The first three are the faces along each axis. */
typedef enum { GRID_MASSES = GRID_AXES, GRID_B, GRID_X, GRID_SPARE, GRID_ARRAY_COUNT } grid_array;

typedef struct {
    grid_level level;
    ferry_array *arrays[GRID_ARRAY_COUNT]; /* NULL where it needs none */
} grid;

/** What a Poisson solver has beside the state of any solver. */
struct poisson {
    ferry_poisson equation;                 /* with the defaults filled in, and without the two arrays */
    ferry_array *coefficient, *shifts;      /* handles of those, or NULL */
    LIST(grid) grids;                       /* from the finest. The FFT has only that one. */
    ferry_array *spectrum, *folded, *modes; /* the FFT's */
};

/** The axis of the user's array that is this axis of a grid_level, or -1. */
static inline int user_axis(int ndim, int axis)
{
    if (axis == GRID_AXES - 1)
        return ndim - 1;
    return axis < ndim - 1 ? axis : -1;
}

/** The user's grid, or the one that joins the cells of `fine` along its halved axes. Neither has arrays yet.
 */
grid_level grid_finest(const ferry_solver *solver);
grid_level grid_coarser(const ferry_solver *solver, const grid_level *fine);

/** Add a grid to the solver's, with its faces and masses if they vary, and with the vectors that have a bit
 * in `vectors`. */
ferry_status grid_add(ferry_solver *solver, grid_level level, unsigned vectors);

/** Give every grid the equation's shift, and compute their faces and masses if they vary. */
ferry_status grid_update_all(ferry_solver *solver);

/** The packed arrays of a step. One that it does not use may be NULL. */
typedef struct {
    const ferry_array *out, *x, *b;
    double weight;
} grid_operands;

/** Queue a step on grid number `index`. */
ferry_status grid_run(ferry_solver *solver, grid_step step, size_t index, grid_operands with);

#endif
