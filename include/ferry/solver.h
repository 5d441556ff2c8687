/* Solvers whose scalars stay on the device. Set one up once and use it in every step: a solve allocates
 * nothing. This header has the Krylov methods, Newton's method, and the calls that all solvers take, those of
 * <ferry/poisson.h> included. */
#ifndef FERRY_SOLVER_H
#define FERRY_SOLVER_H

#include <ferry/sparse.h>

typedef struct ferry_solver ferry_solver;

/** Queue y = f(x) on the context of `y`. Both arrays are the solver's, packed, and lent for the call. */
typedef ferry_status ferry_operator(ferry_array *y, const ferry_array *x, void *user);

/** Replace `sums`, two f64 on the solver's context, by their totals over all parts of a distributed system.
 *  Every part must get the same bits. `site` is the line of the solve. See also reduces_any_count. */
typedef ferry_status ferry_reducer(ferry_site site, ferry_array *sums, void *user);

typedef enum {
    FERRY_CG = 0,       /**< for symmetric definite systems */
    FERRY_BICGSTAB = 1, /**< for any square system, in little memory, though it can break down */
    FERRY_GMRES = 2,    /**< for any square system. The preconditioner may change in each iteration. */
} ferry_method;

/** Zero is the default of each field. At most one of the three preconditioners may be set. */
typedef struct {
    size_t size; /**< sizeof(ferry_solver_options) */
    ferry_method method;
    int32_t max_iterations; /**< default: 10 per unknown, and at least 100 */
    double rtol; /**< converged once |b - A x| <= rtol |b|, also with the rows scaled alike; default 1e-8, or
                    1e-5 in f32 */
    double atol; /**< or once |b - A x| <= atol; to stop on this alone, set no_rtol */
    int32_t check_interval; /**< iterations between the host's checks of the residual; default 25, or 5 in
                               GMRES */
    /** Queue max_iterations iterations and never check the residual: the solve neither waits nor transfers,
     * and can be captured in a graph. rtol then defaults to none. Once a tolerance is met, or only rounding
     * error is left, the remaining iterations change nothing. */
    bool fixed_count;
    bool jacobi; /**< precondition with the matrix's diagonal */
    /** Set this if the callbacks only queue Ferry's operations, the same ones each time. The solver then
     * calls them while it sets up, and replays what they queued.
     *
     * As in any graph, the replay keeps the scalars and the arrays that the callbacks passed then. Call
     * ferry_solver_recapture when one changes. The contents of arrays may change freely. The true residual
     * always comes from the callback itself, so a stale replay cannot make a solve succeed. */
    bool replay_callbacks;
    const ferry_array *diagonal;  /**< precondition with this diagonal, read at each solve */
    ferry_operator *precondition; /**< precondition with y = M^-1 x */
    void *user;                   /**< passed to the callbacks */
    /** For a system whose vectors are spread over processes, which all solve at once with the same options:
     * ferry_mpi_reducer, say. The defaults are then 10,000 iterations, and a residual check after every 4. */
    ferry_reducer *reduce;
    void *reduce_user;
    bool no_rtol; /**< have no relative tolerance, not even the default: only atol ends the solve */
    /** Every row and column of A sums to zero, as in Poisson's equation without a Dirichlet side. The solver
     * then ignores the mean of b, and gives the x whose mean is zero. */
    bool constant_null_space;
    /** `reduce` takes any number of sums, as ferry_mpi_reducer does. GMRES then calls it twice an iteration,
     * and not once for each pair of sums. */
    bool reduces_any_count;
    int32_t restart; /**< GMRES keeps this many directions, at most 1000, and then starts again; default 30 */
} ferry_solver_options;

/** A solver for a square matrix, on the matrix's context. `options` may be NULL.
 *  Jacobi is refused, naming a row, if the matrix was created with a zero on its diagonal. */
#define ferry_solver_create(...) ferry_solver_create_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solver_create_at(ferry_site site, ferry_solver **out, const ferry_csr *a,
                                              const ferry_solver_options *options);

/** A solver for the operator y = A x, on vectors with the context, type and shape of `like`. */
#define ferry_solver_create_matrix_free(...) ferry_solver_create_matrix_free_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solver_create_matrix_free_at(ferry_site site, ferry_solver **out,
                                                          ferry_operator *a, const ferry_array *like,
                                                          const ferry_solver_options *options);

/** Told each iterate of Newton's method before its linear solve, for example to update a preconditioner. `x`
 * is the solver's, and keeps its values until that solve ends. */
typedef ferry_status ferry_linearizer(const ferry_array *x, void *user);

/** Zero is the default of each field. */
typedef struct {
    size_t size;                 /**< sizeof(ferry_newton_options) */
    int32_t max_steps;           /**< default 50 */
    ferry_linearizer *linearize; /**< optional */
    ferry_operator
        *jacobian; /**< y = F'(x) v, at the latest x that `linearize` got; default: differences of F */
} ferry_newton_options;

/** A solver for F(x) = b by Newton's method with a line search, where `f` queues F and sets every element. It
 * has converged once |b - F(x)| is at most atol, or once each equation's residual is at most rtol times the
 * size of its own terms and the whole has fallen by rtol or to rounding. GMRES finds each step, only as
 * exactly as the progress calls for: the other `options` are its, except that `method` is ignored,
 * fixed_count is refused and max_iterations defaults to 1000. Either struct may be NULL. */
#define ferry_solver_create_newton(...) ferry_solver_create_newton_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solver_create_newton_at(ferry_site site, ferry_solver **out, ferry_operator *f,
                                                     const ferry_array *like,
                                                     const ferry_newton_options *newton,
                                                     const ferry_solver_options *options);

/** Replace both tolerances, from the next solve on. Here 0 means none, not the default. After a change, a
 * graph that has captured a solve refuses to replay. */
FERRY_API ferry_status ferry_solver_set_tolerances(ferry_solver *solver, double rtol, double atol);

/** For a solver with replay_callbacks: call the callbacks again, and from now on replay what they queue this
 *  time. After a failure the solver replays nothing, and calls them in every iteration. A graph that has
 *  captured a solve refuses to replay from then on. */
#define ferry_solver_recapture(...) ferry_solver_recapture_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solver_recapture_at(ferry_site site, ferry_solver *solver);

/** NULL is allowed. */
FERRY_API void ferry_solver_free(ferry_solver *solver);

/** Solve A x = b, starting from the values in `x`. Convergence is judged by the true residual. Each residual
 * check is an 8-byte FERRY_TO_HOST entry with the reason FERRY_REASON_SOLVER_CHECK. FERRY_ERR_NOT_CONVERGED
 * leaves the last iterate in `x` or, if the iteration diverged, an earlier and better one. For Newton's
 * method, a `b` of NULL stands for zeros. */
#define ferry_solve(...) ferry_solve_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solve_at(ferry_site site, ferry_array *x, ferry_solver *solver,
                                      const ferry_array *b);

typedef enum {
    FERRY_STOP_CONVERGED = 1,
    FERRY_STOP_MAX_ITERATIONS = 2,
    FERRY_STOP_BREAKDOWN = 3,  /**< a division by zero in the recurrence, which no restart cures */
    FERRY_STOP_NOT_FINITE = 4, /**< a NaN or an infinity, or a |b| whose square the type cannot hold */
    FERRY_STOP_STAGNATED = 5,  /**< rounding or a singular A keeps the residual above the tolerance */
} ferry_stop;

typedef struct {
    size_t size; /**< set to sizeof(ferry_solver_result) before the call */
    int32_t iterations;
    ferry_stop stop;
    double
        relative_residual; /**< the true |b - A x| / |b|, or 0 when b is zero; NaN if it was not computed */
    int64_t inner_iterations; /**< of Newton's method: those of GMRES, over all steps */
} ferry_solver_result;

/** How the latest solve ended. The call waits and downloads, as ferry_solve's residual checks do. */
#define ferry_solver_get_result(...) ferry_solver_get_result_at(FERRY_SITE, __VA_ARGS__)
FERRY_API ferry_status ferry_solver_get_result_at(ferry_site site, ferry_solver_result *out,
                                                  ferry_solver *solver);

#endif
