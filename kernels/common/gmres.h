/* The arithmetic of GMRES. lib/array/solver/gmres.c explains the method, and puts these passes in order.
 *
 * Each new vector w is made orthogonal to the basis by classical Gram-Schmidt with one reorthogonalisation
 * (CGS2). That is as accurate as modified Gram-Schmidt, and needs two global reductions where that needs one
 * for each basis vector. The first pass forms the dot products with w. The second subtracts their projection,
 * and forms the dot products again, with |w|^2. The third subtracts the second projection and normalises.
 *
 * The two sets of dot products add up to a column of the Hessenberg matrix. Givens rotations reduce it to
 * triangular form as it grows, and rotate the right-hand side with it, whose last element is then the
 * residual's norm, up to its sign. */
#ifndef KERNELS_COMMON_GMRES_H
#define KERNELS_COMMON_GMRES_H

#include "common/krylov.h"

/* X(pass, its region). With v for the first `count` vectors of the basis: */
// clang-format off
#define GMRES_PASSES(X) \
    X(GMRES_PROJECT,   "gmres_project")   /* sums = v.w */ \
    X(GMRES_REPROJECT, "gmres_project")   /* w -= weights.v; sums = v.w, and then w.w */ \
    X(GMRES_NORMALISE, "gmres_normalise") /* out = scale (w - weights.v); z = jacobi out */ \
    X(GMRES_ADVANCE,   "gmres_advance")   /* out = w; w += jacobi weights.v, where the state has the count */
// clang-format on
#define GMRES_PASS_ID(id, region) id,
typedef enum { GMRES_PASSES(GMRES_PASS_ID) } gmres_pass;

typedef struct {
    gmres_pass pass;
    int count;
    int64_t length, stride; /* of the vectors, and from one of the basis to the next */
    const krylov_state *state;
    const void *basis;
    void *w; /* in the passes that form sums, it is vector `count` of the basis */
    void *out, *z;
    const void *jacobi; /* the inverse diagonal, or NULL */
    const double *weights;
    double *sums;
    accumulator *partials; /* span_count(length) for each sum */
} gmres_call;

BODY int gmres_sum_count(gmres_pass pass, const gmres_call *call)
{
    if (pass == GMRES_PROJECT)
        return call->count;
    return pass == GMRES_REPROJECT ? call->count + 1 : 0;
}

/** How many vectors of the basis the pass combines. */
BODY int gmres_weight_count(gmres_pass pass, const gmres_call *call)
{
    if (pass == GMRES_PROJECT)
        return 0;
    return pass == GMRES_ADVANCE ? call->state->directions : call->count;
}

/** A solve that has stopped still normalises, to zeros, since the callbacks still get that vector. */
BODY bool gmres_skips(gmres_pass pass, const krylov_state *state)
{
    if (pass == GMRES_ADVANCE)
        return state->directions == 0;
    return pass != GMRES_NORMALISE && state->progress.stop != KRYLOV_RUNNING;
}

/** The factor of GMRES_NORMALISE. The first direction is the true residual. */
BODY double gmres_scale(const gmres_call *call)
{
    if (call->state->progress.stop != KRYLOV_RUNNING)
        return 0;
    return call->count == 0 ? 1 / sqrt(call->state->true_square) : call->state->scale;
}

/** Update element `i`, given its `combination`: the sum of weights.v, in order. */
BODY void gmres_store(gmres_pass pass, ferry_dtype type, const gmres_call *call, double scale, int64_t i,
                      double combination)
{
    double w = load_real(type, call->w, i), jacobi = call->jacobi ? load_real(type, call->jacobi, i) : 1;
    if (pass == GMRES_REPROJECT)
        store_real(type, call->w, i, w - combination);
    if (pass == GMRES_ADVANCE) {
        store_real(type, call->out, i, w);
        store_real(type, call->w, i, w + jacobi * combination);
    }
    if (pass != GMRES_NORMALISE)
        return;
    double value = store_real(type, call->out, i, scale != 0 ? scale * (w - combination) : 0);
    if (call->jacobi)
        store_real(type, call->z, i, jacobi * value);
}

/** The least-squares problem, in device memory, which one thread updates. */
typedef struct {
    extent size; /* one item */
    krylov_state *state;
    int column;             /* the one to add, or -1 to solve for `weights` */
    double *first, *second; /* the sums of the two projections */
    double *triangle;       /* column c starts at c (c + 1) / 2 */
    double *cosines, *sines, *rhs, *weights;
} givens_call;

BODY double *givens_column(const givens_call *call, int column)
{
    return call->triangle + column * (column + 1) / 2;
}

/* Apply the earlier rotations to the new Hessenberg column, and find the one that zeroes its subdiagonal
 * element, `length`. */
BODY void givens_add_column(const givens_call *call)
{
    krylov_state *state = call->state;
    int last = call->column;
    double *column = givens_column(call, last);
    /* The second projection removes little, so Pythagoras gives the length that is left. */
    double square = call->second[last + 1] - call->second[0] * call->second[0],
           entry = call->first[0] + call->second[0];
    for (int row = 0; row < last; row++) {
        double below = call->first[row + 1] + call->second[row + 1];
        square -= call->second[row + 1] * call->second[row + 1];
        column[row] = call->cosines[row] * entry + call->sines[row] * below;
        entry = call->cosines[row] * below - call->sines[row] * entry;
    }
    double length = square < 0 ? 0 : sqrt(square), diagonal = sqrt(entry * entry + length * length);
    double cosine = krylov_divide(state, entry, diagonal), sine = krylov_divide(state, length, diagonal);
    if (state->progress.stop != KRYLOV_RUNNING)
        return;
    double residual = last == 0 ? sqrt(state->true_square) : call->rhs[last];
    column[last] = diagonal;
    call->cosines[last] = cosine;
    call->sines[last] = sine;
    call->rhs[last] = cosine * residual;
    call->rhs[last + 1] = -sine * residual;
    state->directions = last + 1;
    state->scale = length > 0 ? 1 / length : 0;
    krylov_count_iteration(state, (sine * residual) * (sine * residual));
}

/* Back substitution, for the weights of the basis vectors in the update of x. */
BODY void givens_solve(const givens_call *call)
{
    for (int row = call->state->directions - 1; row >= 0; row--) {
        double rest = call->rhs[row];
        for (int later = row + 1; later < call->state->directions; later++)
            rest -= givens_column(call, later)[row] * call->weights[later];
        call->weights[row] = rest / givens_column(call, row)[row];
    }
}

BODY void givens_item(ferry_dtype type, const givens_call *call, fault_sink faults, int64_t item)
{
    (void)type, (void)faults, (void)item;
    if (call->column < 0)
        givens_solve(call);
    else if (call->state->progress.stop == KRYLOV_RUNNING)
        givens_add_column(call);
}

#endif
