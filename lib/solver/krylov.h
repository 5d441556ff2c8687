/* A solver's parts, and the methods written over them. */
#ifndef SOLVER_KRYLOV_H
#define SOLVER_KRYLOV_H

#include "solver/csr.h"

#include <ferry/solver.h>

/** The arrays that a solver owns. Those that its method or preconditioner does not need are NULL. */
typedef enum {
    SOLVER_X,
    SOLVER_B,
    SOLVER_R,
    SOLVER_P,
    SOLVER_Q,
    SOLVER_Z,
    SOLVER_ASIDE,
    SOLVER_SHADOW,
    SOLVER_T,
    SOLVER_JACOBI, /* the inverse diagonal */
    SOLVER_STATE,
    SOLVER_SUMS, /* for the reduction hook */
    SOLVER_PARTIALS,
    SOLVER_DIAGONAL, /* a view of the user's */
    SOLVER_ARRAY_COUNT,
} solver_array;

struct ferry_solver {
    ferry_solver_options options; /* with the defaults filled in */
    ferry_context *ctx;
    ferry_site site; /* of the call in progress */
    ferry_csr *matrix;
    ferry_operator *apply; /* without a matrix */
    ferry_array *arrays[SOLVER_ARRAY_COUNT];
    ferry_graph *batch; /* check_interval iterations, unless a callback cannot be replayed */
    bool has_solved;
    bool went_backwards; /* the latest pass over the vectors; they take turns */
};

/* Each of these only queues work. */

/** Refresh the preconditioner, measure b, and start from the residual of the guess. */
ferry_status method_begin(ferry_solver *solver);

/** Bring x up to date, compute the true residual and its verdict, and start the recurrence from it. */
ferry_status method_restart(ferry_solver *solver);

ferry_status method_iterate(ferry_solver *solver, int32_t iterations);

#endif
