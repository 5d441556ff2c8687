/* What all solvers share: their state, the table of a method's functions, and their options. */
#ifndef ARRAY_SOLVER_SOLVER_H
#define ARRAY_SOLVER_SOLVER_H

#include "array/solver/csr.h"
#include "base/list.h"

#include <ferry/solver.h>

/** The arrays that a solver owns. Those that its method or preconditioner does not need are NULL. */
typedef enum {
    SOLVER_X,
    SOLVER_B,
    SOLVER_R,
    SOLVER_P,
    SOLVER_Q,
    SOLVER_CHECKPOINT, /* an earlier x, in case the iteration diverges */
    SOLVER_Z,
    SOLVER_SPARE,
    SOLVER_SHADOW,
    SOLVER_T,
    SOLVER_JACOBI,          /* the inverse diagonal */
    SOLVER_EQUATION_SCALES, /* the size of each row, or in Newton's method of each equation's terms */
    SOLVER_UNKNOWN_SCALES,  /* Newton */
    SOLVER_PEAKS,           /* Newton: the largest size that each unknown has had in this solve */
    SOLVER_BASIS,           /* GMRES: a row for each direction */
    SOLVER_PRECONDITIONED_BASIS,
    SOLVER_SMALL_PROBLEM, /* GMRES: the arrays of givens_call */
    SOLVER_STATE,
    SOLVER_SUMS, /* for the reduction hook */
    SOLVER_PARTIALS,
    SOLVER_DIAGONAL, /* a view of options.diagonal */
    SOLVER_ARRAY_COUNT,
} solver_array;

struct ferry_solver {
    ferry_solver_options options; /* with the defaults filled in */
    struct solver_method *method;
    ferry_context *ctx;
    ferry_site site;    /* of the call in progress */
    ferry_array layout; /* the vectors' type and shape */
    ferry_csr *matrix;
    ferry_operator *apply; /* without a matrix */
    void *apply_user;
    ferry_array *arrays[SOLVER_ARRAY_COUNT];
    /* Graphs of check_interval iterations, unless a callback cannot be replayed. GMRES has one for each part
     * of its cycle, the iterations from one restart to the next. */
    LIST(ferry_graph *) batches;
    int32_t position;       /* in that cycle */
    bool skips_batches;     /* for now, the callbacks queue other work than the batches hold */
    bool skips_row_scaling; /* the equations are known to have one scale, or Newton's method sees to that */
    /* An empty block that stands for the scalars which a graph would keep, such as the tolerances. */
    storage *settings;
    bool has_solved;
    bool accepts_rounding; /* multigrid without a given tolerance: a residual that only rounding keeps up has
                              converged */
    bool went_backwards;   /* the direction of the latest pass; passes alternate, to reuse the cache */
    ferry_solver_result result; /* of a method that does not keep it on the device */
    struct poisson *poisson;
    struct newton *newton;
    ferry_solver *inner; /* Newton's GMRES */
};

/** A way to solve. Each has a separate file. */
typedef struct solver_method {
    const char *name; /* in messages */
    built_in_region region;
    /** ferry_solve, inside the region and with checked vectors. It sets has_solved if there is a result. */
    ferry_status (*solve)(ferry_solver *solver, const ferry_array *x, const ferry_array *b);
    /** Free solver->poisson. NULL for the other methods. */
    void (*release)(ferry_solver *solver);

    /* The rest is for a Krylov method. */
    unsigned vectors;        /* a bit for each solver_array that it needs, beside those that all methods do */
    unsigned jacobi_vectors; /* further arrays that it needs only with a diagonal preconditioner */
    /** Allocate what is no single vector. NULL if there is nothing. */
    ferry_status (*allocate)(ferry_solver *solver);
    /** Queue iteration `i` of a batch of `count`. The batch starts at solver->position in the cycle. */
    ferry_status (*iterate)(ferry_solver *solver, int32_t i, int32_t count);
    /** Bring x up to date before the true residual is computed. NULL if x is always up to date. */
    ferry_status (*update_solution)(ferry_solver *solver);
} solver_method;

/** Copy and check the options for vectors of this type. The default tolerance is filled in, and no other
 * default. */
ferry_status solver_read_options(ferry_solver_options *options, const ferry_solver_options *given,
                                 ferry_dtype dtype);

/** Move `wanted` to the heap, to be set up there. */
ferry_status solver_allocate(ferry_solver **out, ferry_solver wanted);

/** Declare that the work which follows depends on solver->settings, or that `call` has changed those. A graph
 * that has captured such work then refuses to replay. */
ferry_status solver_use_settings(const ferry_solver *solver);
void solver_change_settings(ferry_solver *solver, const char *call);

void solver_free_batches(ferry_solver *solver);

/** Pass `status` on, and if it is a failure, free `*made` and set it to NULL. */
ferry_status solver_free_on_failure(ferry_status status, ferry_solver **made);

/** Refuse an array that is not of the vectors' type and size. `role` names it. */
ferry_status solver_check_vector(const ferry_solver *solver, const ferry_array *vector, const char *role);

/** Allocate the vectors that have a bit in `which`, as zeros. */
ferry_status solver_allocate_vectors(ferry_solver *solver, unsigned which);

/** Copy a user's vector, of any shape, into one of the solver's or back. One graph then serves every x and b.
 */
ferry_status solver_take_vector(const ferry_solver *solver, solver_array to, const ferry_array *from);
ferry_status solver_give_vector(const ferry_solver *solver, const ferry_array *to, solver_array from);

/** Add to the iterations that the report shows for the method's region, which is the innermost open one. */
void solver_count_iterations(const ferry_solver *solver, int64_t iterations);

#endif
