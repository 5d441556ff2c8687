/* The calls of <ferry/poisson.h>: checking an equation, and choosing between the FFT and multigrid. */
#include "array/packing.h"
#include "array/solver/iteration.h"
#include "array/solver/multigrid.h"
#include "array/solver/spectral.h"
#include "base/float_traps.h"
#include "base/versioned_struct.h"

#include <stdlib.h>

enum { DEFAULT_ITERATIONS = 200 };

static void release(ferry_solver *solver)
{
    struct poisson *poisson = solver->poisson;
    if (!poisson)
        return;
    for (const grid *each = poisson->grids.items; each < LIST_END(&poisson->grids); each++)
        for (int which = 0; which < GRID_ARRAY_COUNT; which++)
            ferry_release(each->arrays[which]);
    free(poisson->grids.items);
    ferry_array *arrays[] = {poisson->coefficient, poisson->shifts, poisson->spectrum, poisson->folded,
                             poisson->modes};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        ferry_release(arrays[i]);
    free(poisson);
}

static ferry_status solve_directly(ferry_solver *solver, const ferry_array *u, const ferry_array *f)
{
    TRY(spectral_solve(solver, u, f));
    solver->result =
        (ferry_solver_result){.iterations = 1, .stop = FERRY_STOP_CONVERGED, .relative_residual = NAN};
    solver->has_solved = true;
    return FERRY_OK;
}

static solver_method fft_method = {.name = "the FFT",
                                   .region = {.name = "ferry.solver.fft", .tag = "ferry.solver"},
                                   .solve = solve_directly,
                                   .release = release};

static solver_method multigrid_method = {.name = "multigrid",
                                         .region = {.name = "ferry.solver.multigrid", .tag = "ferry.solver"},
                                         .solve = iteration_solve,
                                         .release = release,
                                         .vectors = CG_VECTORS,
                                         .iterate = cg_iterate,
                                         .update_solution = cg_update_solution};

static ferry_status apply_operator(ferry_array *f, const ferry_array *u, void *solver)
{
    return grid_run(solver, GRID_APPLY, 0, (grid_operands){.out = f, .x = u});
}

static ferry_status apply_cycle(ferry_array *u, const ferry_array *f, void *solver)
{
    return multigrid_cycle(solver, u, f);
}

static ferry_status check_grid(const ferry_array *like)
{
    REQUIRE(like->ndim >= 1 && like->ndim <= GRID_AXES && array_size(like) > 0 && !like->count,
            "a grid has 1 to %d axes, none of them empty or counted, and %s does not", GRID_AXES,
            label_array(like).string);
    double corners = like->ndim == 1 ? 2 : 1;
    for (int d = 0; d < like->ndim; d++)
        corners *= (double)like->shape[d] + 1;
    REQUIRE(corners < INT32_MAX,
            "%s is too large: a grid has fewer than 2^31 corners, or 2^30 in one dimension",
            label_array(like).string);
    return FERRY_OK;
}

static ferry_status check_axes(ferry_poisson *equation, int ndim)
{
    HOLD_FLOAT_TRAPS();
    for (int d = 0; d < ndim; d++) {
        double *spacing = &equation->spacing[d];
        *spacing = *spacing == 0 ? 1 : *spacing;
        REQUIRE(*spacing >= 1e-100 && *spacing <= 1e100,
                "the spacing of axis %d is %s, outside 1e-100 to 1e100", d, label_number(*spacing, 6).string);
        REQUIRE((unsigned)equation->low[d] <= FERRY_NEUMANN && (unsigned)equation->high[d] <= FERRY_NEUMANN,
                "a side of axis %d is not a ferry_boundary", d);
        REQUIRE((equation->low[d] == FERRY_PERIODIC) == (equation->high[d] == FERRY_PERIODIC),
                "axis %d is periodic on one side only: set both `low` and `high`", d);
    }
    return FERRY_OK;
}

/* NULL if the FFT fits. */
static const char *why_not_fft(const ferry_poisson *equation, int ndim)
{
    for (int d = 0; d < ndim; d++)
        if (equation->low[d] != equation->high[d])
            return "an axis has one Dirichlet and one Neumann side";
    return equation->coefficient || equation->shifts ? "the coefficient or the shifts vary" : NULL;
}

static ferry_status keep_cells(ferry_array **out, const ferry_solver *solver, const ferry_array *given,
                               const char *role)
{
    if (!given)
        return FERRY_OK;
    TRY(solver_check_vector(solver, given, role));
    REQUIRE(arrays_same_shape(given, &solver->layout), "%s is %s, but the grid is %s", role,
            label_array(given).string, label_array(&solver->layout).string);
    return array_new_handle(out, given);
}

static ferry_status set_shift(ferry_solver *solver, double shift)
{
    ferry_poisson *equation = &solver->poisson->equation;
    REQUIRE(isfinite(shift), "the shift is %s", label_number(shift, 6).string);
    REQUIRE(shift >= 0 || solver->method == &fft_method || solver->poisson->shifts,
            "the shift is %s, but multigrid needs one of at least 0: solve by GMRES, with a positive shift's "
            "ferry_poisson_precondition",
            label_number(shift, 6).string);
    if (solver->method == &fft_method)
        TRY(spectral_check_shift(solver, shift));
    equation->shift = shift;
    bool is_singular = shift == 0;
    for (int d = 0; d < solver->layout.ndim; d++)
        is_singular &= equation->low[d] != FERRY_DIRICHLET && equation->high[d] != FERRY_DIRICHLET;
    if (!solver->poisson->shifts) /* only the user knows whether those are all zero */
        solver->options.constant_null_space = is_singular;
    return FERRY_OK;
}

static ferry_status set_up_multigrid(ferry_solver *solver)
{
    ferry_solver_options *options = &solver->options;
    options->max_iterations = options->max_iterations ? options->max_iterations : DEFAULT_ITERATIONS;
    options->check_interval = options->check_interval ? options->check_interval : 1;
    options->replay_callbacks = true;
    options->precondition = apply_cycle;
    solver->apply = apply_operator;
    solver->skips_row_scaling = !solver->poisson->coefficient && !solver->poisson->shifts;
    options->user = solver->apply_user = solver;
    TRY(multigrid_set_up(solver));
    TRY(grid_update_all(solver));
    return iteration_set_up(solver);
}

static ferry_status set_up(ferry_solver *solver, ferry_poisson equation)
{
    struct poisson *poisson = solver->poisson = calloc(1, sizeof *poisson);
    REQUIRE_MEMORY(poisson);
    TRY(keep_cells(&poisson->coefficient, solver, equation.coefficient, "the coefficient"));
    TRY(keep_cells(&poisson->shifts, solver, equation.shifts, "the array of shifts"));
    poisson->equation = equation;
    poisson->equation.coefficient = poisson->equation.shifts = NULL;
    TRY(set_shift(solver, equation.shift));
    if (solver->method == &multigrid_method)
        return set_up_multigrid(solver);
    TRY(spectral_set_up(solver));
    return grid_update_all(solver);
}

ferry_status ferry_solver_create_poisson_at(ferry_site site, ferry_solver **out, const ferry_array *like,
                                            const ferry_poisson *equation,
                                            const ferry_solver_options *options)
{
    REQUIRE_OUTPUT(out, "solver");
    REQUIRE(like, "the array that gives the grid's shape is NULL");
    ferry_solver wanted = {.ctx = array_context(like), .site = site, .layout = *like};
    const ferry_solver_options *own = &wanted.options;
    TRY(solver_read_options(&wanted.options, options, like->dtype));
    REQUIRE(own->method == FERRY_CG && !own->jacobi && !own->diagonal && !own->precondition && !own->reduce,
            "a Poisson solver's options take no method, preconditioner or reducer");
    ferry_poisson read;
    TRY(versioned_struct_read(&read, sizeof read, equation));
    TRY(check_grid(like));
    TRY(check_axes(&read, like->ndim));
    REQUIRE((unsigned)read.method <= FERRY_POISSON_MULTIGRID, "%d is not a ferry_poisson_method",
            (int)read.method);
    const char *obstacle = why_not_fft(&read, like->ndim);
    REQUIRE(read.method != FERRY_POISSON_FFT || !obstacle, "the FFT does not fit, since %s: use multigrid",
            obstacle);
    wanted.method = read.method == FERRY_POISSON_MULTIGRID || obstacle ? &multigrid_method : &fft_method;
    wanted.accepts_rounding = !own->fixed_count && own->atol == 0 && (!options || options->rtol == 0);
    TRY(solver_allocate(out, wanted));
    return solver_free_on_failure(set_up(*out, read), out);
}

static ferry_status check_solver(const ferry_solver *solver)
{
    REQUIRE(solver, "the solver is NULL");
    REQUIRE(solver->poisson, "the solver is not one of ferry_solver_create_poisson");
    return FERRY_OK;
}

ferry_status ferry_poisson_update_at(ferry_site site, ferry_solver *solver, double shift)
{
    TRY(check_solver(solver));
    solver->site = site;
    bool changes = shift != solver->poisson->equation.shift;
    REQUIRE(!changes || !solver->ctx->capture,
            "the shift cannot change inside a capture: put what changes into `shifts`");
    TRY(set_shift(solver, shift));
    if (changes)
        solver_change_settings(solver, "ferry_poisson_update changed the shift");
    TRY(solver_use_settings(solver));
    TRY(grid_update_all(solver));
    /* Where a or c varies, the shift is in the masses, and not in the kernels' arguments. */
    bool is_captured = solver->method == &multigrid_method && !solver->poisson->grids.items[0].level.masses;
    return changes && is_captured ? iteration_capture_batches(solver) : FERRY_OK;
}

/* The outermost layer of cells on one side, without that axis. */
static ferry_array outer_layer(const ferry_array *cells, int axis, ferry_side side)
{
    return array_select(cells, axis, side == FERRY_HIGH_SIDE ? cells->shape[axis] - 1 : 0);
}

ferry_status ferry_poisson_add_boundary_at(ferry_site site, ferry_array *f, const ferry_solver *solver,
                                           int axis, ferry_side side, const ferry_array *values)
{
    TRY(check_solver(solver));
    const struct poisson *poisson = solver->poisson;
    OPERATION(op, site, "poisson_boundary");
    TRY(operation_uses(&op, f, USE_WRITE, "f"));
    TRY(operation_uses(&op, values, USE_READ, "the array of values"));
    OP_REQUIRE(&op,
               f->dtype == solver->layout.dtype && values->dtype == f->dtype &&
                   arrays_same_shape(f, &solver->layout),
               "f is %s and the values %s, but the grid is %s", label_array(f).string,
               label_array(values).string, label_array(&solver->layout).string);
    OP_REQUIRE(&op, axis >= 0 && axis < f->ndim, "%s has no axis %d", label_array(f).string, axis);
    OP_REQUIRE(&op, (unsigned)side <= FERRY_HIGH_SIDE, "%d is not a ferry_side", (int)side);
    ferry_boundary kind = (side == FERRY_HIGH_SIDE ? poisson->equation.high : poisson->equation.low)[axis];
    OP_REQUIRE(&op, kind != FERRY_PERIODIC, "axis %d is periodic, and has no boundary", axis);
    ferry_array layer = outer_layer(f, axis, side), terms = *values;
    op.bytes = 3 * array_bytes(&layer);
    if (poisson->coefficient) {
        ferry_array a = outer_layer(poisson->coefficient, axis, side);
        TRY(operation_uses(&op, &a, USE_READ, "the coefficient"));
        TRY(operation_temporary_like(&op, &terms, f->dtype, &layer));
        TRY(elementwise_launch(&op, FERRY_MULTIPLY, f->dtype, &terms, (elementwise_input[]){{&a}, {values}},
                               2));
    }
    double spacing = poisson->equation.spacing[axis];
    elementwise_input inputs[] = {{&layer}, {0}, {&terms}};
    TRY(scalar_from_double(&inputs[1].value, f->dtype,
                           kind == FERRY_DIRICHLET ? 2 / (spacing * spacing) : 1 / spacing));
    return elementwise_launch(&op, FUNCTION_AXPY, f->dtype, &layer, inputs, 3);
}

/* Run an operator of the solver's on a user's arrays, through packed copies where they are strided. */
static ferry_status on_packed(ferry_solver *solver, ferry_operator *run, const ferry_array *out,
                              const ferry_array *in)
{
    OPERATION(op, solver->site, "pack");
    TRY(operation_uses(&op, out, USE_WRITE, "the output"));
    TRY(operation_uses(&op, in, USE_READ, "the input"));
    OP_REQUIRE(&op, op.ctx == solver->ctx, "the output is on another context than the solver");
    ferry_array from, to;
    TRY(operation_input(&op, &from, in));
    TRY(operation_output(&op, &to, out, (const ferry_array *[]){&from}, 1));
    operation_close_region(&op);
    TRY(run(&to, &from, solver));
    return operation_commit(&op, out, &to);
}

static ferry_status begin_call(ferry_site site, ferry_solver *solver, const ferry_array *u,
                               const ferry_array *f)
{
    TRY(check_solver(solver));
    TRY(solver_check_vector(solver, u, "u"));
    TRY(solver_check_vector(solver, f, "f"));
    solver->site = site;
    return solver_use_settings(solver);
}

ferry_status ferry_poisson_apply_at(ferry_site site, ferry_array *f, ferry_solver *solver,
                                    const ferry_array *u)
{
    TRY(begin_call(site, solver, u, f));
    return on_packed(solver, apply_operator, f, u);
}

ferry_status ferry_poisson_precondition_at(ferry_site site, ferry_array *u, ferry_solver *solver,
                                           const ferry_array *f)
{
    TRY(begin_call(site, solver, u, f));
    if (solver->method == &fft_method)
        return spectral_solve(solver, u, f);
    return on_packed(solver, apply_cycle, u, f);
}
