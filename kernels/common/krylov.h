/* The arithmetic of the Krylov solvers, as fused stages. The files of lib/array/solver explain each method,
 * and put the stages in order. gmres.h has the passes over that method's many vectors.
 *
 * An iteration is bound by memory bandwidth, so its vector updates (axpy) and its dot products are fused into
 * few kernels, the stages. A stage has three parts:
 *
 *   1. krylov_load and krylov_store update one element of each vector, and give its terms of up to two sums.
 *   2. The backend adds the terms, in the order of order.h. A distributed solve then all-reduces the sums.
 *   3. One thread passes the sums to krylov_finish, which updates the scalars: step lengths, the residual's
 *      norm, and whether to stop.
 *
 * The scalars, in krylov_state, stay on the device. So the host can queue or replay many iterations without a
 * wait, and once the solve has stopped, krylov_skips turns the remaining ones into no-ops. Norms are kept as
 * their squares. */
#ifndef KERNELS_COMMON_KRYLOV_H
#define KERNELS_COMMON_KRYLOV_H

#include "common/fault.h"
#include "common/reduce.h"
#include "common/scales.h"

#include <ferry/solver.h>

/** `stop` is a ferry_stop, or one of these. */
enum {
    KRYLOV_RUNNING = 0,
    KRYLOV_STARTING = -1,
    KRYLOV_UNCONFIRMED = -2, /* the recurrence says converged, and the true residual has yet to agree */
    KRYLOV_DIVERGED = -3,    /* the residual has been small, and has grown large again */
    KRYLOV_UNEVEN = -4, /* converged, but the system is so badly scaled that the host must test further */
};

/** What the host downloads at a check. */
typedef struct {
    int32_t iterations;
    int32_t stop;
} krylov_progress;

typedef struct {
    krylov_progress progress;
    double relative_residual;
    double rhs_square, target_square, true_square; /* |b|^2, and |b - A x|^2 as wanted and as last computed */
    double floor_square; /* the recurrence stops at this |r|^2; far below, it would underflow and diverge */
    double rho, alpha, beta, omega;
    /* CG defers x += alpha p until it next reads the direction anyway, and where possible applies two steps
     * at once. For that, every second direction is written to `spare`, while p keeps the previous
     * direction. */
    double pending, pending_spare; /* the multiples of p and of `spare` still to be added to x */
    /* The checkpoint: see krylov_track_residual. */
    double square;            /* |r|^2 of the latest iterate */
    double checkpoint_square; /* |r|^2 of the iterate in the checkpoint */
    double accurate_square;   /* an iterate with this |r|^2 or less counts as accurate */
    double mean;              /* the latest STAGE_MEAN's */
    double mean_square;       /* the part of that vector's square that the mean makes up */
    double scale; /* GMRES: what normalises the newest direction. Newton: the step of a difference. */
    double difference_length; /* Newton: how far a difference moves x */
    double scaled_square;     /* the latest STAGE_SCALED_NORM's |r|^2, with each row divided by its size */
    int32_t directions;       /* GMRES: how many x has yet to move along */
    int32_t checkpoint_iteration;
    int32_t max_iterations;
    /* CG: p.Ap or r.z has changed its sign, so A or M is not definite. It is a word, for the host to
     * download. */
    uint64_t changed_sign;
    uint64_t is_unbalanced;                /* |r| met the tolerance, but only because some rows are small */
    uint64_t has_uneven_rows, is_reviewed; /* see residual.c */
    double x_square, unknowns;             /* |x|^2, and how many elements it has on all ranks */
    bool rhs_is_zero;
    bool has_cycles;       /* the method is GMRES, whose checkpoint is x before the latest cycle */
    bool residual_rose;    /* that cycle raised the true residual, as rounding can if A is singular */
    bool is_single;        /* the vectors are f32 */
    bool takes_checkpoint; /* the next iteration starts by copying x to the checkpoint */
    bool renews_shadow;    /* BiCGStab: the next iteration starts by copying r to the shadow residual */
    bool may_skip_alpha;   /* BiCGStab has taken a step, so a breakdown is not of its very start */
} krylov_state;

enum {
    FORMS_SUMS = 1, /* and updates the scalars from them */
    READS_W = 2,
    RUNS_ALWAYS = 4,      /* also once the solve has stopped */
    STARTS_ITERATION = 8, /* and takes the checkpoint, if one is due */
};

/* X(stage, its region, the vectors that it reads or writes without a preconditioner, its properties, ...) */
// clang-format off
#define KRYLOV_STAGES(X, ...) \
    /* All methods: compute |b|^2; then, given q = A x, test the true residual and restart from it. */ \
    X(STAGE_BEGIN,          "krylov_begin",       1, FORMS_SUMS | READS_W | RUNS_ALWAYS, __VA_ARGS__) \
    X(STAGE_RESTART,        "krylov_residual",    5, FORMS_SUMS | READS_W | RUNS_ALWAYS, __VA_ARGS__) \
    /* If that has converged, test it again with each row of r and of b divided by its size z. */ \
    X(STAGE_SCALED_NORM,        "krylov_balance",     0, FORMS_SUMS | READS_W | RUNS_ALWAYS, __VA_ARGS__) \
    /* Before that, find the size of x; after it, whether a tenth of the unknowns are far below that. */ \
    X(STAGE_X_SIZE,         "krylov_balance",     0, FORMS_SUMS | RUNS_ALWAYS, __VA_ARGS__) \
    X(STAGE_X_SMALL,        "krylov_balance",     0, FORMS_SUMS | RUNS_ALWAYS, __VA_ARGS__) \
    /* Given the mean of the rows' sizes, find whether a tenth of them are a million times smaller. */ \
    X(STAGE_SPREAD,         "krylov_balance",     1, FORMS_SUMS | RUNS_ALWAYS, __VA_ARGS__) \
    /* Before the true residual: go back to the checkpoint, if the iteration has diverged from it. */ \
    X(STAGE_ROLL_BACK,      "krylov_roll_back",   0, RUNS_ALWAYS, __VA_ARGS__) \
    /* For a constant null space: find the mean of z; subtract it, and find the mean of what rounding leaves. */ \
    X(STAGE_MEAN,           "krylov_mean",        1, FORMS_SUMS | RUNS_ALWAYS, __VA_ARGS__) \
    X(STAGE_CENTRE,         "krylov_centre",      2, FORMS_SUMS | RUNS_ALWAYS, __VA_ARGS__) \
    /* A step length from q.w and q.q. A sparse product can form these sums itself. */ \
    X(STAGE_ALPHA,          "krylov_dot",         2, FORMS_SUMS | READS_W, __VA_ARGS__) \
    X(STAGE_ALPHA_SPARE,    "krylov_dot",         2, FORMS_SUMS | READS_W, __VA_ARGS__) \
    X(STAGE_OMEGA,          "krylov_dot",         2, FORMS_SUMS | READS_W, __VA_ARGS__) \
    /* CG: r.z after a preconditioner's callback; the next direction (p to p, p to spare, spare to p); */ \
    /* the residual; and at the end, the deferred updates of x. */ \
    X(STAGE_CG_RHO,         "krylov_dot",         2, FORMS_SUMS, __VA_ARGS__) \
    X(STAGE_CG_DIRECTION,   "cg_direction",       5, STARTS_ITERATION, __VA_ARGS__) \
    X(STAGE_CG_TO_SPARE,    "cg_direction",       3, STARTS_ITERATION, __VA_ARGS__) \
    X(STAGE_CG_FROM_SPARE,  "cg_direction",       6, STARTS_ITERATION, __VA_ARGS__) \
    X(STAGE_CG_UPDATE,      "cg_update",          3, FORMS_SUMS, __VA_ARGS__) \
    X(STAGE_CG_FLUSH_X,     "cg_settle",          4, RUNS_ALWAYS, __VA_ARGS__) \
    /* BiCGStab */ \
    X(STAGE_BICG_DIRECTION, "bicgstab_direction", 4, STARTS_ITERATION, __VA_ARGS__) \
    X(STAGE_BICG_HALF,      "bicgstab_half_step", 6, FORMS_SUMS, __VA_ARGS__) \
    X(STAGE_BICG_UPDATE,    "bicgstab_update",    6, FORMS_SUMS | READS_W, __VA_ARGS__) \
    /* Find |w|^2, and from it the step of Newton's difference for F'(x) w. Move to p = x + step w, */ \
    /* and given z = F(p) and r = F(x), divide. */ \
    X(STAGE_NORM,           "krylov_norm",        1, FORMS_SUMS | READS_W | RUNS_ALWAYS, __VA_ARGS__) \
    X(STAGE_NEWTON_MOVE,    "newton_difference",  3, READS_W | RUNS_ALWAYS, __VA_ARGS__) \
    X(STAGE_NEWTON_DIVIDE,  "newton_difference",  3, RUNS_ALWAYS, __VA_ARGS__)
// clang-format on

#define STAGE_ID(id, ...) id,
typedef enum { KRYLOV_STAGES(STAGE_ID, 0) } krylov_stage;

#define STAGE_BIT(id, region, vectors, properties, property) | (((properties) & (property)) != 0) << (id)
#define STAGE_HAS(stage, property) (((0 KRYLOV_STAGES(STAGE_BIT, property)) >> (stage)&1) != 0)

enum { KRYLOV_SUMS = 2 };

typedef struct {
    krylov_stage stage;
    int64_t length;
    krylov_state *state;
    double *local_sums; /* in a distributed solve, receives this rank's sums for the all-reduce; else NULL */
    accumulator *partials; /* max_spans(length) for each sum */
    void *x, *r, *p, *q;
    void *z;            /* the preconditioned vector, or its input if there is no preconditioner */
    void *spare;        /* CG's second direction */
    void *checkpoint;   /* an earlier x */
    void *shadow;       /* BiCGStab's fixed residual; NULL in CG */
    const void *w;      /* b, the second factor of the dot product q.w, or BiCGStab's t */
    const void *jacobi; /* the inverse diagonal, or NULL */
    bool by_callback;   /* z comes from the user's preconditioner */
    bool backwards;     /* a GPU traverses the vectors from the end; results are unchanged */
    bool is_single;     /* for STAGE_BEGIN, like the fields below */
    bool has_cycles;
    double rtol, atol;
    int32_t max_iterations;
} krylov_call;

BODY bool krylov_has_sums(krylov_stage stage)
{
    return STAGE_HAS(stage, FORMS_SUMS);
}

/** Whether the checkpoint is a better answer than x. The residual may rise for a while as the error falls, so
 * until the checkpoint is accurate, only a thousandfold rise counts. After that any rise does, and so does a
 * long stall, in which x drifts along the null space and loses digits that the recurrence does not see. */
BODY bool krylov_prefers_checkpoint(const krylov_state *state)
{
    const double diverged_square_ratio = 1e6, stalled_iteration_ratio = 1.25;
    if (state->has_cycles)
        return state->residual_rose;
    if (state->checkpoint_square > state->accurate_square)
        return state->square > diverged_square_ratio * state->checkpoint_square;
    bool has_stalled = state->progress.stop != KRYLOV_UNCONFIRMED &&
                       state->progress.iterations > stalled_iteration_ratio * state->checkpoint_iteration;
    return has_stalled || state->square > state->checkpoint_square;
}

/** Whether to skip a stage, so that iterations queued after the solve has stopped change nothing. */
BODY bool krylov_skips(krylov_stage stage, const krylov_state *state)
{
    if (stage == STAGE_ROLL_BACK)
        return !krylov_prefers_checkpoint(state);
    if (stage == STAGE_SCALED_NORM || stage == STAGE_X_SIZE || stage == STAGE_X_SMALL)
        return state->progress.stop != FERRY_STOP_CONVERGED;
    return !STAGE_HAS(stage, RUNS_ALWAYS) && state->progress.stop != KRYLOV_RUNNING;
}

typedef struct {
    double first, second;
} krylov_terms;

BODY krylov_terms terms_of(double first, double second)
{
    krylov_terms terms = {.first = first, .second = second};
    return terms;
}

/* A streaming load, for an element that is not needed again soon: a GPU's cache evicts it first. */
BODY double load_real_once(ferry_dtype type, const void *data, int64_t i)
{
#ifdef __CUDA_ARCH__
    return type == FERRY_F32 ? __ldcs((const float *)data + i) : __ldcs((const double *)data + i);
#else
    return load_real(type, data, i);
#endif
}

BODY void store_real_once(ferry_dtype type, void *data, int64_t i, double value)
{
#ifdef __CUDA_ARCH__
    if (type == FERRY_F32)
        __stcs((float *)data + i, (float)value);
    else
        __stcs((double *)data + i, value);
#else
    store_real(type, data, i, value);
#endif
}

/** One element of each vector. */
typedef struct {
    double x, r, p, q, z, spare, shadow, w, scale;
} krylov_values;

/** Load element `i` of each vector. This is separate from krylov_store so that a GPU thread can have several
 * loads in flight before it stores. The compiler drops the loads that a stage does not use. `jacobi` says
 * whether call->jacobi is set. */
BODY krylov_values krylov_load(krylov_stage stage, ferry_dtype type, bool jacobi, const krylov_call *call,
                               int64_t i)
{
#define GET(vector) load_real(type, call->vector, i)
    bool has_w = STAGE_HAS(stage, READS_W);
#define GET_ONCE(vector) load_real_once(type, call->vector, i)
    krylov_values in = {
        .x = stage == STAGE_CG_DIRECTION || stage == STAGE_CG_FROM_SPARE ? GET_ONCE(x) : GET(x),
        .r = GET(r),
        .p = stage == STAGE_CG_TO_SPARE ? GET_ONCE(p) : GET(p),
        .q = stage == STAGE_CG_UPDATE ? GET_ONCE(q) : GET(q),
        .z = GET(z),
        .spare = stage == STAGE_CG_FLUSH_X || stage == STAGE_CG_FROM_SPARE ? GET_ONCE(spare) : 0,
        .shadow = stage == STAGE_BICG_UPDATE ? GET(shadow) : 0,
        .w = has_w ? GET(w) : 0,
        .scale = jacobi ? GET(jacobi) : 1};
    return in;
#undef GET
#undef GET_ONCE
}

/** x + length * direction, rounded as if it had been stored. A zero length ignores the direction, which may
 * be NaN after a breakdown. */
BODY double add_step(ferry_dtype type, double x, double length, double direction)
{
    double moved = length != 0 ? x + length * direction : x;
    return type == FERRY_F32 ? (float)moved : moved;
}

/** Update element `i`, and return what it adds to the sums. */
BODY krylov_terms krylov_store(krylov_stage stage, ferry_dtype type, bool jacobi, const krylov_call *call,
                               const krylov_state *state, int64_t i, krylov_values in)
{
#define SET(vector, value) store_real(type, call->vector, i, value)
    double value;
    switch (stage) {
    case STAGE_BEGIN: return terms_of(in.w * in.w, in.w != 0);
    case STAGE_RESTART:
        if (state->rhs_is_zero)
            SET(x, 0);
        value = SET(r, state->rhs_is_zero ? 0 : in.w - in.q);
        SET(p, 0);
        SET(q, 0);
        if (call->shadow)
            SET(shadow, value);
        return terms_of(value * value, value * (call->shadow ? value : in.scale * value));
    case STAGE_SCALED_NORM:
        value = (in.z != 0 ? 1 : 0) / (in.z != 0 ? in.z : 1); /* 1 / z, or 0, without a branch */
        return terms_of((value * in.r) * (value * in.r), (value * in.w) * (value * in.w));
    case STAGE_X_SIZE: return terms_of(in.x * in.x, 1);
    case STAGE_X_SMALL:
        value = in.x * in.x * state->unknowns;
        return terms_of(((in.x != 0) & (value <= SMALL_UNKNOWN * SMALL_UNKNOWN * state->x_square)) ? 1 : 0,
                        0);
    case STAGE_SPREAD: return terms_of(in.z < SMALL_ROW * state->mean ? 1 : 0, 1);
    case STAGE_ROLL_BACK: SET(x, load_real(type, call->checkpoint, i)); break;
    case STAGE_ALPHA:
    case STAGE_ALPHA_SPARE:
    case STAGE_OMEGA: return terms_of(in.q * in.w, in.q * in.q);
    case STAGE_MEAN: return terms_of(in.z, 1);
    case STAGE_CENTRE: return terms_of(SET(z, in.z - state->mean), 1);
    case STAGE_CG_RHO: return terms_of(in.r * in.z, 0);
    case STAGE_CG_FLUSH_X:
        SET(x, add_step(type, add_step(type, in.x, state->pending, in.p), state->pending_spare, in.spare));
        break;
    case STAGE_CG_DIRECTION:
        store_real_once(type, call->x, i, add_step(type, in.x, state->pending, in.p));
        SET(p, in.scale * in.z + state->beta * in.p);
        break;
    case STAGE_CG_TO_SPARE: SET(spare, in.scale * in.z + state->beta * in.p); break;
    case STAGE_CG_FROM_SPARE:
        store_real_once(
            type, call->x, i,
            add_step(type, add_step(type, in.x, state->pending, in.p), state->pending_spare, in.spare));
        SET(p, in.scale * in.z + state->beta * in.spare);
        break;
    case STAGE_CG_UPDATE:
        value = SET(r, in.r - state->alpha * in.q);
        return terms_of(value * value, value * (in.scale * value));
    case STAGE_BICG_DIRECTION:
        value = SET(p, in.r + state->beta * (in.p - state->omega * in.q));
        if (jacobi)
            SET(z, in.scale * value);
        break;
    case STAGE_BICG_HALF:
        SET(x, in.x + state->alpha * in.z);
        value = SET(r, in.r - state->alpha * in.q);
        if (jacobi)
            SET(z, in.scale * value);
        return terms_of(value * value, 0);
    case STAGE_BICG_UPDATE:
        SET(x, in.x + state->omega * in.z);
        value = SET(r, in.r - state->omega * in.w);
        return terms_of(value * value, in.shadow * value);
    case STAGE_NORM: return terms_of(in.w * in.w, 0);
    case STAGE_NEWTON_MOVE: SET(p, in.x + state->scale * in.w); break;
    case STAGE_NEWTON_DIVIDE: SET(z, (in.z - in.r) / state->scale); break;
    }
    return terms_of(0, 0);
#undef SET
}

/* The first stage of an iteration may end with two copies. Few iterations need them, so each is a separate
 * loop over the stage's elements, which costs the other iterations neither a launch nor a branch in their
 * loop. */

BODY bool krylov_takes_checkpoint(krylov_stage stage, const krylov_state *state)
{
    return STAGE_HAS(stage, STARTS_ITERATION) && !krylov_skips(stage, state) && state->takes_checkpoint;
}

BODY void krylov_copy_to_checkpoint(krylov_stage stage, ferry_dtype type, const krylov_call *call,
                                    const krylov_state *state, int64_t i)
{
    double x = load_real(type, call->x, i);
    if (stage == STAGE_CG_TO_SPARE) /* this stage leaves x a step behind */
        x = add_step(type, x, state->pending, load_real(type, call->p, i));
    store_real_once(type, call->checkpoint, i, x);
}

BODY bool krylov_renews_shadow(krylov_stage stage, const krylov_state *state)
{
    return stage == STAGE_BICG_DIRECTION && !krylov_skips(stage, state) && state->renews_shadow;
}

BODY void krylov_copy_to_shadow(ferry_dtype type, const krylov_call *call, int64_t i)
{
    store_real(type, call->shadow, i, load_real(type, call->r, i));
}

/** The relative error that a few roundings in the vectors' type leave. */
BODY double krylov_rounding(const krylov_state *state)
{
    return 32 * (state->is_single ? (double)FLT_EPSILON : DBL_EPSILON);
}

/** The fall in |r|^2 that makes an iterate accurate, and the rise after it that is taken for divergence. */
BODY double krylov_accurate_ratio(const krylov_state *state)
{
    return state->is_single ? 1e6 : 1e10;
}

/** a / b. If an operand or the quotient is not finite, stop the solve and return 0. */
BODY double krylov_divide(krylov_state *state, double a, double b)
{
    if (!isfinite(a) || !isfinite(b))
        state->progress.stop = FERRY_STOP_NOT_FINITE;
    else if (b == 0 || !isfinite(a / b))
        state->progress.stop = FERRY_STOP_BREAKDOWN;
    return state->progress.stop == KRYLOV_RUNNING ? a / b : 0;
}

/** Compute alpha or omega from the dot products q.w (`q_dot_w`) and q.q (`q_dot_q`). */
BODY void krylov_finish_product(krylov_stage stage, krylov_state *state, double q_dot_w, double q_dot_q)
{
    if (stage == STAGE_OMEGA) {
        /* The next direction divides by omega. Any omega but 0 keeps the recurrence valid, so where the best
         * one vanishes, take 0.7 |r| / |q|. */
        double lengths = sqrt(state->square) * sqrt(q_dot_q);
        bool vanishes = fabs(q_dot_w) <= krylov_rounding(state) * lengths;
        state->omega = krylov_divide(state, vanishes ? 0.7 * lengths : q_dot_w, q_dot_q);
        return;
    }
    double last_alpha = state->alpha; /* read early: on a GPU, each load after the division would be a wait */
    bool is_first = state->progress.iterations == 0;
    /* BiCGStab leaves out a half step so long that r would be lost in its rounding, and restarts. */
    bool skips = state->may_skip_alpha && fabs(q_dot_w) * sqrt(state->square) <=
                                              krylov_rounding(state) * fabs(state->rho) * sqrt(q_dot_q);
    double alpha = skips ? 0 : krylov_divide(state, state->rho, q_dot_w);
    if (!is_first && alpha * last_alpha < 0)
        state->changed_sign = true;
    state->alpha = alpha;
    state->pending = stage == STAGE_ALPHA ? state->alpha : state->pending;
    state->pending_spare = stage == STAGE_ALPHA ? 0 : state->alpha;
}

BODY void krylov_begin(krylov_state *state, const krylov_call *call, double rhs_square, bool rhs_is_zero)
{
    state->progress.iterations = 0;
    state->progress.stop = KRYLOV_STARTING;
    state->changed_sign = state->is_unbalanced = state->has_uneven_rows = state->is_reviewed =
        state->residual_rose = false;
    state->scaled_square = INFINITY;
    state->has_cycles = call->has_cycles;
    state->directions = 0;
    state->max_iterations = call->max_iterations;
    state->rhs_is_zero = rhs_is_zero;
    state->rhs_square = rhs_square;
    state->target_square = fmax(call->rtol * call->rtol * rhs_square, call->atol * call->atol);
    state->is_single = call->is_single;
    double min_rtol = call->is_single ? 1e-10 : 1e-20; /* far below the type's rounding */
    state->floor_square = fmax(state->target_square, min_rtol * min_rtol * rhs_square);
}

/* Note the latest iterate's squared residual, and decide whether that iterate becomes the checkpoint.
 *
 * If A is singular, b has a part in its null space, if only from rounding. No x removes that part, and once
 * the residual is down to it, the iteration diverges as fast as it had converged. So a solve keeps a
 * checkpoint to go back to. To keep the copies few, it takes one for each tenfold fall of |r| and, once the
 * iterates are accurate, for each halving. */
BODY void krylov_track_residual(krylov_state *state, double square)
{
    state->square = square;
    state->takes_checkpoint =
        square * (square <= state->accurate_square ? 4 : 100) < state->checkpoint_square;
    if (state->takes_checkpoint) {
        state->checkpoint_square = square;
        state->checkpoint_iteration = state->progress.iterations;
    }
}

/* Decide from the squared true residual whether to stop. The recurrence's residual drifts from the true
 * residual, so the method restarts from the true residual for as long as that keeps falling. */
BODY int32_t krylov_stop_reason(const krylov_state *state, double square)
{
    if (!state->rhs_is_zero &&
        !(isfinite(square) && isfinite(state->rhs_square) && state->rhs_square >= TINY_SQUARE))
        return FERRY_STOP_NOT_FINITE;
    if (square <= state->target_square)
        return FERRY_STOP_CONVERGED;
    int32_t stop = state->progress.stop;
    if (stop == FERRY_STOP_NOT_FINITE)
        return stop;
    if (state->progress.iterations >= state->max_iterations)
        return FERRY_STOP_MAX_ITERATIONS;
    if (stop == KRYLOV_STARTING || square < state->true_square)
        return KRYLOV_RUNNING;
    return stop == FERRY_STOP_BREAKDOWN ? stop : FERRY_STOP_STAGNATED;
}

/* Restart the recurrence from the true residual, whose squared norm is `square`: the next direction has no
 * part of the old one. */
BODY void krylov_restart(krylov_state *state, const krylov_call *call, double square, double rho)
{
    if (state->progress.stop == KRYLOV_STARTING)
        state->accurate_square = fmax(square / krylov_accurate_ratio(state),
                                      krylov_rounding(state) * krylov_rounding(state) * state->rhs_square);
    state->progress.stop = krylov_stop_reason(state, square);
    state->residual_rose =
        state->directions > 0 && !(square <= fmax(state->true_square, state->target_square));
    state->true_square = state->residual_rose ? state->true_square : square;
    state->relative_residual = state->rhs_is_zero ? 0 : sqrt(square) / sqrt(state->rhs_square);
    state->rho = call->by_callback && !call->shadow ? 0 : rho;
    state->beta = state->omega = state->pending = state->pending_spare = 0;
    state->renews_shadow = state->may_skip_alpha = false;
    state->directions = 0;
    state->checkpoint_square = INFINITY;
    krylov_track_residual(state, square);
}

/* The norm of r overlooks equations in small units, such as all those beside a penalty of 10^30 on the
 * boundary. So a solve has converged only if r is also small once every row has been scaled to size 1. That
 * test is looser, so that rows of ordinary spread pass it along with the first, and it also passes if the
 * scaled r, which has the units of x, is small beside x. If it fails, the iteration goes on to a residual
 * that is smaller by what is missing, for as long as that helps. */
BODY void krylov_check_scaled_norm(krylov_state *state, const krylov_call *call, double square,
                                   double rhs_square)
{
    double wanted = call->rtol * call->rtol * fmax(1e4 * rhs_square, state->x_square);
    state->is_unbalanced = square > wanted && state->true_square > call->atol * call->atol;
    if (!state->is_unbalanced)
        return;
    if (state->progress.iterations >= state->max_iterations)
        state->progress.stop = FERRY_STOP_MAX_ITERATIONS;
    else if (square < state->scaled_square)
        state->progress.stop = KRYLOV_RUNNING;
    else
        state->progress.stop = FERRY_STOP_STAGNATED;
    state->scaled_square = square;
    state->floor_square = fmin(state->floor_square, state->true_square * (wanted / square) / 100);
}

/** Count an iteration whose recurrence gave the squared residual `square`. Returns whether to continue. */
BODY bool krylov_count_iteration(krylov_state *state, double square)
{
    state->progress.iterations++;
    krylov_track_residual(state, square);
    if (!isfinite(square))
        state->progress.stop = FERRY_STOP_NOT_FINITE;
    else if (square <= state->floor_square)
        state->progress.stop = KRYLOV_UNCONFIRMED;
    else if (state->progress.iterations >= state->max_iterations)
        state->progress.stop = FERRY_STOP_MAX_ITERATIONS;
    else if (state->checkpoint_square <= state->accurate_square &&
             square > krylov_accurate_ratio(state) * state->checkpoint_square)
        state->progress.stop = KRYLOV_DIVERGED;
    return state->progress.stop == KRYLOV_RUNNING;
}

BODY void krylov_next_rho(krylov_state *state, double rho)
{
    state->beta = krylov_divide(state, rho, state->rho);
    state->rho = rho;
}

/* BiCGStab breaks down when r becomes orthogonal to the shadow residual, so that their product `rho` cancels.
 * Identity rows for boundary values cause that in the first iteration. The method then restarts, with r as
 * its direction and its shadow residual. That needs no host, so a fixed count recovers too. */
BODY void bicgstab_next_beta(krylov_state *state, double rho)
{
    state->renews_shadow = state->alpha == 0 || fabs(rho) <= krylov_rounding(state) * fabs(state->rho);
    state->may_skip_alpha = true;
    if (state->renews_shadow) {
        state->rho = state->square;
        state->beta = 0;
        return;
    }
    krylov_next_rho(state, rho);
    state->beta *= krylov_divide(state, state->alpha, state->omega);
}

/** Update the scalars from a stage's sums. */
BODY void krylov_finish(krylov_stage stage, krylov_state *state, const krylov_call *call, double first,
                        double second)
{
    switch (stage) {
    case STAGE_BEGIN: krylov_begin(state, call, first, second == 0); break;
    case STAGE_RESTART: krylov_restart(state, call, first, second); break;
    case STAGE_ALPHA:
    case STAGE_ALPHA_SPARE:
    case STAGE_OMEGA: krylov_finish_product(stage, state, first, second); break;
    case STAGE_MEAN:
    case STAGE_CENTRE:
        state->mean = second > 0 ? first / second : 0;
        state->mean_square = state->mean * first;
        break;
    case STAGE_X_SIZE: state->x_square = first, state->unknowns = second; break;
    case STAGE_X_SMALL:
        if ((state->has_uneven_rows || first > state->unknowns / MINORITY) && !state->is_reviewed &&
            state->true_square > call->atol * call->atol)
            state->progress.stop = KRYLOV_UNEVEN;
        break;
    case STAGE_SPREAD: state->has_uneven_rows = first > second / MINORITY; break;
    case STAGE_SCALED_NORM: krylov_check_scaled_norm(state, call, first, second); break;
    case STAGE_NORM:
        state->square = first;
        state->scale = first > 0 ? state->difference_length / sqrt(first) : 1;
        break;
    case STAGE_CG_RHO:
        state->beta = state->rho == 0 ? 0 : krylov_divide(state, first, state->rho);
        state->rho = first;
        break;
    case STAGE_CG_UPDATE:
        if (krylov_count_iteration(state, first) && !call->by_callback)
            krylov_next_rho(state, second);
        break;
    case STAGE_BICG_HALF:
        state->square = first;
        if (first <= state->floor_square)
            krylov_count_iteration(state, first);
        break;
    case STAGE_BICG_UPDATE:
        if (krylov_count_iteration(state, first))
            bicgstab_next_beta(state, second);
        break;
    default: break;
    }
}

/** End a stage that forms sums: update the scalars or, in a distributed solve, store this rank's sums. */
BODY void krylov_end_stage(krylov_stage stage, krylov_state *state, const krylov_call *call, double first,
                           double second)
{
    if (call->local_sums)
        call->local_sums[0] = first, call->local_sums[1] = second;
    else
        krylov_finish(stage, state, call, first, second);
}

/** In a distributed solve, the scalar update of stage `pass`, run as a single item after the all-reduce. */
typedef struct {
    extent size;
    krylov_call pass;
} resume_call;

BODY void resume_item(ferry_dtype type, const resume_call *call, fault_sink faults, int64_t item)
{
    (void)type, (void)faults, (void)item;
    const krylov_call *pass = &call->pass;
    if (!krylov_skips(pass->stage, pass->state))
        krylov_finish(pass->stage, pass->state, pass, pass->local_sums[0], pass->local_sums[1]);
}

#endif
