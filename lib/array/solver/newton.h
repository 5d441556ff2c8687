/* What the two files of Newton's method share. newton.c takes the steps, and newton_scales.c measures F.
 *
 * The solver's X is the iterate, and R is F of it. P is a nearby point, and Q is F of that. The inner
 * solver's X is the latest step. */
#ifndef ARRAY_SOLVER_NEWTON_H
#define ARRAY_SOLVER_NEWTON_H

#include "array/solver/iteration.h"

#include <float.h>

struct newton {
    ferry_newton_options options;
    ferry_stop inner_stop; /* of the latest step */
    double unknowns;       /* how many there are, on all ranks */
    /* Whether steps weigh each unknown and each equation by its own scale. Otherwise all count alike. */
    bool is_weighted;
    int weighted_steps; /* so far in this solve */
    /* If differences of F are only rounding at the size of x, the size from which they are not; else 0. */
    double least_size;
};

/** The relative size of a finite difference: it changes half of the digits of x. */
static inline double newton_difference(const ferry_solver *solver)
{
    return solver->layout.dtype == FERRY_F32 ? 0x1p-11 : 0x1p-26;
}

/** The smallest number that has all of its digits. */
static inline double newton_underflow(const ferry_solver *solver)
{
    return solver->layout.dtype == FERRY_F32 ? FLT_MIN : DBL_MIN;
}

/** Q = F(P) */
ferry_status newton_evaluate(ferry_solver *solver);

/** Make P the iterate. */
ferry_status newton_accept(ferry_solver *solver);

/** The 2-norm of a vector, over all ranks. It is infinite if the vector holds a NaN. */
ferry_status newton_norm(ferry_solver *solver, double *norm, const ferry_array *vector);

/** KRYLOV_COUNT, into Z. */
#define NEWTON_COUNT(solver, count, ...) KRYLOV_COUNT(solver, count, (solver)->arrays[SOLVER_Z], __VA_ARGS__)

/** The size that all unknowns get if they count alike: their root mean square, or least_size. */
ferry_status newton_common_size(ferry_solver *solver, double *size);

/** Measure least_size at the iterate. */
ferry_status newton_find_least_size(ferry_solver *solver);

/** Whether the unknowns can count alike: F is nearly linear when each moves by a small part of their common
 * size, and most equations then respond on one scale, and no small part stands apart. With `both_ways`, F
 * also has no kink at x. */
ferry_status newton_has_common_units(ferry_solver *solver, bool *has, bool both_ways);

/** Measure the scales of the unknowns and of the equations, for a weighted step. */
ferry_status newton_find_weights(ferry_solver *solver);

/** Why convergence is being tested. */
typedef enum {
    NEWTON_REACHED_TARGET, /* its residual is rtol times that of the first guess */
    NEWTON_STALLED,        /* the latest step gained little, as it does when only rounding is left */
    NEWTON_STUCK,          /* neither a weighted nor an unweighted step gains anything */
} newton_trigger;

typedef struct {
    bool is_solved;
    bool needs_weights; /* some equations are unsolved, and unweighted steps would overlook them */
} newton_convergence;

/** Decide whether the iterate solves the system. Unknowns that are converging to zero may become zero. */
ferry_status newton_test_convergence(ferry_solver *solver, newton_convergence *out, newton_trigger trigger);

#endif
