/* What all solvers need: reading their options, their lifetime, and the checks and copies of vectors. */
#include "array/solver/solver.h"

#include "array/compare.h"
#include "array/elementwise.h"
#include "base/versioned_struct.h"
#include "device/queue/submit.h"
#include "profile/region/live_paths.h"
#include "profile/region/stack.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_CHECK_INTERVAL = 1000, MAX_RESTART = 1000 };

ferry_status solver_read_options(ferry_solver_options *options, const ferry_solver_options *given,
                                 ferry_dtype dtype)
{
    TRY(versioned_struct_read(options, sizeof *options, given));
    REQUIRE(is_float(dtype), "a solver works in f32 or f64, not %s", dtype_name(dtype));
    REQUIRE((unsigned)options->method <= FERRY_GMRES, "%d is not a ferry_method", (int)options->method);
    TRY(check_tolerances(options->rtol, options->atol));
    REQUIRE(!options->no_rtol || options->rtol == 0, "no_rtol is set, but rtol is %s",
            label_number(options->rtol, 6).string);
    REQUIRE(!options->no_rtol || options->atol > 0 || options->fixed_count, "no_rtol needs an atol above 0");
    REQUIRE(options->max_iterations >= 0, "max_iterations is %" PRId32, options->max_iterations);
    REQUIRE(options->check_interval >= 0 && options->check_interval <= MAX_CHECK_INTERVAL,
            "check_interval is %" PRId32 ", outside 0 to %d", options->check_interval, MAX_CHECK_INTERVAL);
    REQUIRE(options->restart >= 0 && options->restart <= MAX_RESTART,
            "restart is %" PRId32 ", outside 0 to %d", options->restart, MAX_RESTART);
    REQUIRE(!options->fixed_count || options->max_iterations > 0, "fixed_count needs max_iterations");
    REQUIRE(options->jacobi + !!options->diagonal + !!options->precondition <= 1,
            "choose one of jacobi, diagonal and precondition");
    if (options->rtol == 0 && !options->fixed_count && !options->no_rtol)
        options->rtol = dtype == FERRY_F32 ? 1e-5 : 1e-8;
    return FERRY_OK;
}

ferry_status solver_allocate(ferry_solver **out, ferry_solver wanted)
{
    REQUIRE(!wanted.ctx->capture, "a solver cannot be set up inside a capture: create it before");
    ferry_solver *solver = malloc(sizeof *solver);
    REQUIRE_MEMORY(solver);
    *solver = wanted;
    solver->layout = array_shaped_like(&(ferry_array){.dtype = wanted.layout.dtype}, &wanted.layout);
    if (solver->matrix)
        csr_retain(solver->matrix);
    *out = solver;
    return solver_free_on_failure(
        storage_allocate(solver->site, &solver->settings, solver->ctx, MEMORY_DEVICE, 0), out);
}

ferry_status solver_use_settings(const ferry_solver *solver)
{
    return submit_use(solver->settings, solver->ctx, false);
}

void solver_change_settings(ferry_solver *solver, const char *call)
{
    solver->settings->revision++;
    solver->settings->revised_by = call;
}

ferry_status solver_free_on_failure(ferry_status status, ferry_solver **made)
{
    if (status != FERRY_OK) {
        ferry_solver_free(*made);
        *made = NULL;
    }
    return status;
}

void solver_free_batches(ferry_solver *solver)
{
    while (solver->batches.count > 0)
        ferry_graph_free(solver->batches.items[--solver->batches.count]);
    free(solver->batches.items);
    solver->batches.items = NULL;
    solver->batches.capacity = 0;
}

void ferry_solver_free(ferry_solver *solver)
{
    while (solver) {
        solver_free_batches(solver);
        for (int i = 0; i < SOLVER_ARRAY_COUNT; i++)
            ferry_release(solver->arrays[i]);
        if (solver->method->release)
            solver->method->release(solver);
        free(solver->newton);
        ferry_csr_free(solver->matrix);
        storage_release(solver->settings);
        ferry_solver *inner = solver->inner;
        free(solver);
        solver = inner;
    }
}

ferry_status solver_check_vector(const ferry_solver *solver, const ferry_array *vector, const char *role)
{
    const ferry_array *expected = &solver->layout;
    REQUIRE(vector, "%s is NULL", role);
    REQUIRE(vector->dtype == expected->dtype && array_size(vector) == array_size(expected) && !vector->count,
            "%s is %s%s, but the solver's vectors are %s", role, vector->count ? "a counted view of " : "",
            label_array(vector).string, label_array(expected).string);
    return FERRY_OK;
}

/* Zeros, because iterations queued after a solve has stopped still pass the vectors to the callbacks. */
ferry_status solver_allocate_vectors(ferry_solver *solver, unsigned which)
{
    const ferry_array *like = &solver->layout;
    for (int i = 0; i < SOLVER_ARRAY_COUNT; i++)
        if (which >> i & 1)
            TRY(ferry_zeros_at(solver->site, &solver->arrays[i], solver->ctx, like->dtype, like->ndim,
                               like->shape));
    return FERRY_OK;
}

static ferry_status move_vector(ferry_site site, const ferry_array *to, const ferry_array *from)
{
    OPERATION(op, site, "krylov_move");
    TRY(operation_uses(&op, to, USE_WRITE, "the vector"));
    TRY(operation_uses(&op, from, USE_READ, "the vector"));
    return elementwise_convert(&op, to, from);
}

ferry_status solver_take_vector(const ferry_solver *solver, solver_array to, const ferry_array *from)
{
    ferry_array own = array_shaped_like(solver->arrays[to], from);
    return move_vector(solver->site, &own, from);
}

ferry_status solver_give_vector(const ferry_solver *solver, const ferry_array *to, solver_array from)
{
    ferry_array own = array_shaped_like(solver->arrays[from], to);
    return move_vector(solver->site, to, &own);
}

void solver_count_iterations(const ferry_solver *solver, int64_t iterations)
{
    if (region_mode(built_in_handle(&solver->method->region)) & MODE_TIMED)
        path_charge(region_timed_path(), SUM_ITERATIONS, (uint64_t)iterations);
}
