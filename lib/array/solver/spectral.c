/* The direct, or fast, Poisson solver. With a constant a and c, the discrete Laplacian is diagonal in a basis
 * of Fourier modes, cosines or sines, by the boundary of each axis. So a solve transforms f with a real FFT,
 * divides each mode by its eigenvalue plus c, and transforms back. A mode's eigenvalue is a sum of one term
 * for each axis, so the tables are only as long as the axes. The mode whose divisor is zero, the mean of a
 * singular problem, is set to zero.
 *
 * With walls on any axis, the grid is permuted ("folded") before the FFT and back after it.
 * kernels/common/spectral.h says how that gives the cosines and sines. */
#include "array/solver/spectral.h"

#include "array/copy.h"
#include "array/ops/fft.h"
#include "array/packing.h"
#include "base/float_traps.h"

#include <float.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;

/* Describe the axes, whose tables follow each other from `modes`, and return the rows of all three. */
static int64_t describe_axes(spectral_axis axes[GRID_AXES], const ferry_solver *solver,
                             const mode_pair *modes)
{
    int64_t rows = 0;
    for (int d = 0; d < GRID_AXES; d++) {
        int given = user_axis(solver->layout.ndim, d);
        axes[d] = (spectral_axis){.cells = given < 0 ? 1 : (int)solver->layout.shape[given],
                                  .sides = given < 0 ? FERRY_PERIODIC : solver->poisson->equation.low[given],
                                  .modes = modes ? modes + rows : NULL};
        rows += axes[d].cells / 2 + 1;
    }
    return rows;
}

/* `unit` is one over the spacing's square. There is no cosine n: its eigenvalue is infinite, so that it is
 * left out. */
static mode_pair modes_at(const spectral_axis *axis, double unit, int k)
{
    double angle = pi * k / (2.0 * axis->cells), cosine = cos(angle), sine = sin(angle);
    double low = 4 * unit * sine * sine, high = 4 * unit * cosine * cosine;
    if (axis->sides == FERRY_PERIODIC)
        low = high = 4 * unit * sin(2 * angle) * sin(2 * angle);
    bool swaps = axis->sides == FERRY_DIRICHLET;
    mode_pair pair = {
        .eigenvalues = {swaps ? high : low, swaps ? low : high}, .cosine = cosine, .sine = sine};
    if (k == 0 && axis->sides != FERRY_PERIODIC)
        pair.eigenvalues[1] = INFINITY;
    return pair;
}

/** The eigenvalues along one axis are 4 unit sin^2(k angle), for k from `first` to `last`. */
typedef struct {
    double unit, angle;
    int first, last;
} eigenvalue_range;

static eigenvalue_range eigenvalues_along(const spectral_axis *axis, double unit)
{
    if (axis->sides == FERRY_PERIODIC)
        return (eigenvalue_range){.unit = unit, .angle = pi / axis->cells, .last = axis->cells / 2};
    int first = axis->sides == FERRY_DIRICHLET;
    return (eigenvalue_range){
        .unit = unit, .angle = pi / (2.0 * axis->cells), .first = first, .last = first + axis->cells - 1};
}

static double eigenvalue_at(const eigenvalue_range *along, int k)
{
    return 4 * along->unit * pow(sin(k * along->angle), 2);
}

/* How near the eigenvalues along an axis come to `wanted`. */
static double nearest_eigenvalue_gap(const eigenvalue_range *along, double wanted)
{
    double place = asin(sqrt(fmin(fmax(wanted / (4 * along->unit), 0), 1))) / along->angle, gap = INFINITY;
    for (int above = 0; above < 2; above++) {
        int k = (int)fmin(fmax(floor(place) + above, along->first), along->last);
        gap = fmin(gap, fabs(eigenvalue_at(along, k) - wanted));
    }
    return gap;
}

/* An eigenvalue of the Laplacian is a sum of one from each axis. */
ferry_status spectral_check_shift(const ferry_solver *solver, double shift)
{
    if (shift >= 0)
        return FERRY_OK;
    HOLD_FLOAT_TRAPS();
    spectral_axis axes[GRID_AXES];
    describe_axes(axes, solver, NULL);
    grid_level level = grid_finest(solver);
    eigenvalue_range along[GRID_AXES];
    for (int d = 0; d < GRID_AXES; d++)
        along[d] = eigenvalues_along(&axes[d], level.axes[d].inner);
    double rounding = -16 * shift * (solver->layout.dtype == FERRY_F32 ? FLT_EPSILON : DBL_EPSILON);
    for (int d = 0; d < GRID_AXES; d++) /* the rounding of the usual formula, 2 - 2 cos */
        rounding += 64 * DBL_EPSILON * along[d].unit;
    for (int i = along[0].first; i <= along[0].last; i++)
        for (int j = along[1].first; j <= along[1].last; j++) {
            double rest = -shift - eigenvalue_at(&along[0], i) - eigenvalue_at(&along[1], j);
            REQUIRE(nearest_eigenvalue_gap(&along[2], rest) > rounding,
                    "the shift %s is a resonance: to within rounding, its negative is an eigenvalue of the "
                    "Laplacian on this grid, so the equation has no single solution",
                    label_number(shift, 9).string);
        }
    return FERRY_OK;
}

static ferry_status upload_modes(ferry_solver *solver)
{
    struct poisson *poisson = solver->poisson;
    spectral_axis axes[GRID_AXES];
    int64_t rows = describe_axes(axes, solver, NULL);
    TRY(array_allocate(solver->site, &poisson->modes, solver->ctx, FERRY_F64, 2,
                       (int64_t[]){rows, sizeof(mode_pair) / sizeof(double)}));
    mode_pair *table = malloc(array_bytes(poisson->modes)), *next = table;
    REQUIRE_MEMORY(table);
    for (int d = 0; d < GRID_AXES; d++)
        for (int k = 0; k <= axes[d].cells / 2; k++)
            *next++ = modes_at(&axes[d], poisson->grids.items[0].level.axes[d].inner, k);
    ferry_status status = array_upload(solver->site, FERRY_REASON_USER, poisson->modes, table);
    free(table);
    return status;
}

static ferry_status fold(const ferry_solver *solver, const ferry_array *out, const ferry_array *in,
                         bool unfolds)
{
    OPERATION(op, solver->site, "poisson_fold");
    TRY(operation_uses(&op, out, USE_WRITE, "the output"));
    TRY(operation_uses(&op, in, USE_READ, "the input"));
    ferry_array from, to;
    TRY(operation_input(&op, &from, in));
    TRY(operation_output(&op, &to, out, NULL, 0));
    fold_call call = {.size = {.width = 1}, .unfolds = unfolds, .out = to.data, .in = from.data};
    describe_axes(call.axes, solver, NULL);
    call.size.rows = array_size(in) / call.axes[2].cells * divide_up(call.axes[2].cells, 2);
    TRY(operation_launch(&op, &(kernel_call){.kernel = KERNEL_FOLD, .type = in->dtype, .fold = call}));
    return operation_commit(&op, out, &to);
}

static ferry_status transform(const ferry_solver *solver, const ferry_array *signal, bool is_inverse)
{
    static built_in_region regions[] = {KERNEL_REGION("fft"), KERNEL_REGION("inverse_fft")};
    OPERATION_IN(op, solver->site, &regions[is_inverse]);
    const ferry_array *spectrum = solver->poisson->spectrum;
    TRY(operation_uses(&op, spectrum, USE_WRITE, "the spectrum"));
    TRY(operation_uses(&op, signal, is_inverse ? USE_WRITE : USE_READ, is_inverse ? "x" : "b"));
    ferry_array packed;
    TRY(fft_buffer(&op, &packed, signal, NULL));
    if (!is_inverse)
        TRY(operation_pack(&op, &packed, signal));
    ferry_array shaped = array_shaped_like(&packed, &solver->layout);
    TRY(fft_launch(&op, spectrum, &shaped, shaped.ndim, is_inverse));
    return is_inverse ? operation_commit(&op, signal, &packed) : FERRY_OK;
}

static ferry_status divide(const ferry_solver *solver)
{
    const struct poisson *poisson = solver->poisson;
    OPERATION(op, solver->site, "poisson_divide");
    TRY(operation_uses(&op, poisson->spectrum, USE_WRITE, "the spectrum"));
    op.bytes *= 2;
    TRY(operation_uses(&op, poisson->modes, USE_READ, "the eigenvalues"));
    divide_call modes = {.size = {.rows = 1, .width = 1},
                         .shift = poisson->equation.shift,
                         .points = (double)array_size(&solver->layout),
                         .spectrum = poisson->spectrum->data};
    describe_axes(modes.axes, solver, (const mode_pair *)poisson->modes->data);
    for (int d = 0; d < GRID_AXES; d++) {
        bool is_halved = poisson->folded || d == GRID_AXES - 1;
        modes.size.rows *= is_halved ? modes.axes[d].cells / 2 + 1 : modes.axes[d].cells;
    }
    kernel_id kernel = poisson->folded ? KERNEL_WALLED : KERNEL_PERIODIC; /* both take a divide_call */
    return operation_launch(&op,
                            &(kernel_call){.kernel = kernel, .type = solver->layout.dtype, .walled = modes});
}

ferry_status spectral_solve(ferry_solver *solver, const ferry_array *u, const ferry_array *f)
{
    const ferry_array *folded = solver->poisson->folded;
    if (folded)
        TRY(fold(solver, folded, f, false));
    TRY(transform(solver, folded ? folded : f, false));
    TRY(divide(solver));
    TRY(transform(solver, folded ? folded : u, true));
    return folded ? fold(solver, u, folded, true) : FERRY_OK;
}

/* A first solve makes the plans and takes their workspace, so that no step has to. */
static ferry_status solve_for_zeros(ferry_solver *solver)
{
    const ferry_array *like = &solver->layout;
    ferry_array *zeros;
    TRY(ferry_zeros_at(solver->site, &zeros, solver->ctx, like->dtype, like->ndim, like->shape));
    ferry_status status = spectral_solve(solver, zeros, zeros);
    ferry_release(zeros);
    return status;
}

ferry_status spectral_set_up(ferry_solver *solver)
{
    struct poisson *poisson = solver->poisson;
    ferry_array like = solver->layout;
    TRY(grid_add(solver, grid_finest(solver), 0));
    TRY(upload_modes(solver));
    for (int d = 0; d < like.ndim && !poisson->folded; d++)
        if (poisson->equation.low[d] != FERRY_PERIODIC)
            TRY(array_allocate(solver->site, &poisson->folded, solver->ctx, like.dtype, like.ndim,
                               like.shape));
    like.shape[like.ndim - 1] = spectrum_length(like.dtype, like.shape[like.ndim - 1]);
    TRY(array_allocate(solver->site, &poisson->spectrum, solver->ctx, complex_type(like.dtype), like.ndim,
                       like.shape));
    return solve_for_zeros(solver);
}
