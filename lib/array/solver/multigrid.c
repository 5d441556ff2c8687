/* The V-cycle of geometric multigrid, which preconditions CG.
 *
 * A smoother quickly removes the error that varies from cell to cell, and the smooth error that is left can
 * be found on a coarser grid. So on the way down, each grid takes SWEEPS sweeps from a guess of zeros, and
 * restricts its residual to the next: a coarse cell gets the sum of its children's. The coarsest grid has one
 * cell, and is solved exactly. On the way up, each grid adds the prolonged correction and takes SWEEPS more
 * sweeps, with the weights in reverse order, so that the cycle is symmetric, as CG needs.
 *
 * The prolongation is piecewise constant, which needs no special case where the coefficient jumps. The
 * smoother is weighted Jacobi, with Chebyshev's weights: for each pass over memory it does as well as
 * red-black Gauss-Seidel, and a periodic axis of odd length has no such colouring. */
#include "array/solver/multigrid.h"

enum { SWEEPS = 3 };

/* One over the roots of Chebyshev's polynomial of degree 3 on [0.35, 2]. The eigenvalues of A over its
 * diagonal lie below 2, and those of the modes that a coarser grid cannot hold lie above 1/2 in 2D and 1/3 in
 * 3D. */
static const double weights[SWEEPS] = {1 / 1.8894709581221618, 1 / 1.175, 1 / 0.4605290418778382};

/* Semi-coarsening: a smoother removes rough errors only along the axes whose cells are shortest, so only
 * those are halved. */
static void choose_halved_axes(grid_level *level)
{
    double strongest = 0;
    for (grid_axis *axis = level->axes; axis < level->axes + GRID_AXES; axis++)
        if (axis->cells > 1)
            strongest = fmax(strongest, axis->inner / axis->width);
    for (grid_axis *axis = level->axes; axis < level->axes + GRID_AXES; axis++)
        axis->halved = axis->cells > 1 && axis->inner / axis->width >= strongest / 2;
}

ferry_status multigrid_set_up(ferry_solver *solver)
{
    grid_level level = grid_finest(solver);
    for (unsigned vectors = 1 << GRID_SPARE;; vectors |= 1 << GRID_B | 1 << GRID_X) {
        choose_halved_axes(&level);
        TRY(grid_add(solver, level, vectors));
        if (grid_cells(&level) == 1)
            return FERRY_OK;
        level = grid_coarser(solver, &level);
    }
}

/** The vectors of one grid. Sweeps go from `x` to `spare` and back. */
typedef struct {
    const ferry_array *x, *b, *spare;
} grid_vectors;

static grid_vectors vectors_of(const ferry_solver *solver, size_t index, const ferry_array *u,
                               const ferry_array *f)
{
    ferry_array *const *own = solver->poisson->grids.items[index].arrays;
    return (grid_vectors){
        .x = index ? own[GRID_X] : u, .b = index ? own[GRID_B] : f, .spare = own[GRID_SPARE]};
}

static ferry_status sweep(ferry_solver *solver, size_t index, grid_vectors of, double weight, bool ends_in_x)
{
    return grid_run(solver, GRID_SMOOTH, index,
                    (grid_operands){.out = ends_in_x ? of.x : of.spare,
                                    .x = ends_in_x ? of.spare : of.x,
                                    .b = of.b,
                                    .weight = weight});
}

/* The first sweep of a grid starts from zeros, and so is part of the step before it. On the grid of one cell,
 * that sweep is the exact solve. */
static grid_operands first_sweep(grid_vectors of, bool is_coarsest)
{
    return (grid_operands){
        .out = is_coarsest ? of.x : of.spare, .b = of.b, .weight = is_coarsest ? 1 : weights[0]};
}

ferry_status multigrid_cycle(ferry_solver *solver, const ferry_array *u, const ferry_array *f)
{
    _Static_assert(SWEEPS % 2 == 1, "the sweeps must end in x");
    size_t coarsest = solver->poisson->grids.count - 1;
    TRY(grid_run(solver, GRID_START, 0, first_sweep(vectors_of(solver, 0, u, f), coarsest == 0)));
    for (size_t index = 0; index < coarsest; index++) {
        grid_vectors fine = vectors_of(solver, index, u, f);
        for (int k = 1; k < SWEEPS; k++)
            TRY(sweep(solver, index, fine, weights[k], k % 2 == 1));
        grid_operands down = first_sweep(vectors_of(solver, index + 1, u, f), index + 1 == coarsest);
        down.x = fine.spare;
        down.b = fine.b;
        TRY(grid_run(solver, GRID_RESTRICT, index, down));
    }
    for (size_t index = coarsest; index-- > 0;) {
        grid_vectors fine = vectors_of(solver, index, u, f);
        TRY(grid_run(solver, GRID_PROLONG, index,
                     (grid_operands){.out = fine.spare, .x = vectors_of(solver, index + 1, u, f).x}));
        for (int k = SWEEPS - 1; k >= 0; k--)
            TRY(sweep(solver, index, fine, weights[k], k % 2 == 0));
    }
    return FERRY_OK;
}
