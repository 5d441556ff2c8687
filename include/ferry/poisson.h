/* Poisson's and Helmholtz's equations on a regular grid: -div(a grad u) + c u = f. */

/* The grid has 1 to 3 axes of any length. Values lie at the centres of its cells, and the boundary half a
 * cell beyond the outer ones. The discrete equation is the usual one of second order, with 3, 5 or 7 points.
 * If there is no Dirichlet side and c is 0, the solver ignores the mean of f, and gives the u whose mean is
 * zero. */
#ifndef FERRY_POISSON_H
#define FERRY_POISSON_H

#include <ferry/solver.h>

/** What holds on one side of the grid. ferry_poisson_add_boundary gives values other than zero. */
typedef enum {
    FERRY_PERIODIC = 0,  /**< on both sides of an axis, or on neither */
    FERRY_DIRICHLET = 1, /**< u is zero */
    FERRY_NEUMANN = 2,   /**< its outward derivative is zero */
} ferry_boundary;

typedef enum {
    FERRY_POISSON_AUTO = 0, /**< the FFT where it fits, and else multigrid */
    /** For a constant a and c, where the two sides of each axis are alike. It is direct: a solve ignores the
     * tolerances and the first guess, neither waits nor transfers, and can be captured in a graph. A
     * negative c is refused at a resonance. */
    FERRY_POISSON_FFT = 1,
    /** CG, with a multigrid cycle in each iteration. It needs a above 0 and c of at least 0. */
    FERRY_POISSON_MULTIGRID = 2,
} ferry_poisson_method;

/** Zero is the default of each field. The solver keeps the two arrays, which have the grid's type and shape.
 */
typedef struct {
    size_t size;                    /**< sizeof(ferry_poisson) */
    double spacing[3];              /**< the cells' size along each axis; default 1 */
    ferry_boundary low[3], high[3]; /**< the sides at the start and at the end of each axis */
    ferry_poisson_method method;
    double shift;              /**< c */
    const ferry_array *shifts; /**< added to c, in each cell */
    const ferry_array
        *coefficient; /**< a, in each cell; default 1. A face takes its two cells' harmonic mean. */
} ferry_poisson;

/** A solver for grids with the context, type and shape of `like`: ferry_solve(u, solver, f). Of `options`,
 * which may be NULL, it takes the tolerances, max_iterations (default 200), check_interval (default 1) and
 * fixed_count. If no tolerance is given and rounding keeps the residual above the default, as it does in f32,
 * the solve ends there and succeeds. */
#define ferry_solver_create_poisson(...) ferry_solver_create_poisson_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solver_create_poisson_at(ferry_site site, ferry_solver **out,
                                                      const ferry_array *like, const ferry_poisson *equation,
                                                      const ferry_solver_options *options);

/** Read `coefficient` and `shifts` again, and replace `shift`. A new `shift` is refused inside a capture, and
 * a graph that has captured a solve with the old one refuses to replay. */
#define ferry_poisson_update(...) ferry_poisson_update_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_poisson_update_at(ferry_site site, ferry_solver *solver, double shift);

typedef enum { FERRY_LOW_SIDE = 0, FERRY_HIGH_SIDE = 1 } ferry_side;

/** Add to `f` the terms that give u, or its outward derivative, these values on one side of the grid.
 * `values` has the grid's shape without that axis, or broadcasts to it. */
#define ferry_poisson_add_boundary(...) ferry_poisson_add_boundary_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_poisson_add_boundary_at(ferry_site site, ferry_array *f,
                                                     const ferry_solver *solver, int axis, ferry_side side,
                                                     const ferry_array *values);

/** f = -div(a grad u) + c u, with zeros on the boundary. */
#define ferry_poisson_apply(...) ferry_poisson_apply_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_poisson_apply_at(ferry_site site, ferry_array *f, ferry_solver *solver,
                                              const ferry_array *u);

/** Queue one multigrid cycle from a guess of zeros, or one FFT solve. That is linear and symmetric, so it can
 *  precondition any method. The arrays may have any shape with as many elements as the grid. */
#define ferry_poisson_precondition(...) ferry_poisson_precondition_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_poisson_precondition_at(ferry_site site, ferry_array *u, ferry_solver *solver,
                                                     const ferry_array *f);

#endif
