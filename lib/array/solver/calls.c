/* The public calls that create a Krylov solver, and those that every solver takes. */
#include "array/solver/iteration.h"

#include "array/compare.h"
#include "base/versioned_struct.h"
#include "profile/region/stack.h"
#include "profile/transfer/call_history.h"

#include <inttypes.h>

static solver_method *const methods[] = {
    [FERRY_CG] = &cg_method, [FERRY_BICGSTAB] = &bicgstab_method, [FERRY_GMRES] = &gmres_method};

static ferry_status create(ferry_solver **out, ferry_solver wanted, const ferry_solver_options *options)
{
    TRY(solver_read_options(&wanted.options, options, wanted.layout.dtype));
    wanted.method = methods[wanted.options.method];
    wanted.apply_user = wanted.options.user;
    TRY(solver_allocate(out, wanted));
    return solver_free_on_failure(iteration_set_up(*out), out);
}

ferry_status ferry_solver_create_at(ferry_site site, ferry_solver **out, const ferry_csr *a,
                                    const ferry_solver_options *options)
{
    REQUIRE_OUTPUT(out, "solver");
    REQUIRE(a, "the matrix is NULL");
    REQUIRE(a->rows == a->columns, "a solver needs a square matrix, not %" PRId64 " by %" PRId64, a->rows,
            a->columns);
    ferry_array like = {.dtype = a->values->dtype, .ndim = 1, .shape = {a->rows}};
    return create(
        out,
        (ferry_solver){
            .ctx = array_context(a->values), .site = site, .layout = like, .matrix = (ferry_csr *)a},
        options);
}

ferry_status ferry_solver_create_matrix_free_at(ferry_site site, ferry_solver **out, ferry_operator *a,
                                                const ferry_array *like, const ferry_solver_options *options)
{
    REQUIRE_OUTPUT(out, "solver");
    REQUIRE(a && like, "the %s is NULL", a ? "array that gives the vectors' shape" : "operator");
    return create(out, (ferry_solver){.ctx = array_context(like), .site = site, .layout = *like, .apply = a},
                  options);
}

ferry_status ferry_solver_set_tolerances(ferry_solver *solver, double rtol, double atol)
{
    REQUIRE(solver, "the solver is NULL");
    TRY(check_tolerances(rtol, atol));
    REQUIRE(rtol > 0 || atol > 0 || solver->options.fixed_count, "rtol or atol must be above 0");
    if (rtol != solver->options.rtol || atol != solver->options.atol)
        solver_change_settings(solver, "ferry_solver_set_tolerances");
    solver->options.rtol = rtol;
    solver->options.atol = atol;
    solver->accepts_rounding = false;
    return FERRY_OK;
}

ferry_status ferry_solver_recapture_at(ferry_site site, ferry_solver *solver)
{
    REQUIRE(solver, "the solver is NULL");
    REQUIRE(!solver->ctx->capture, "a solver cannot be recaptured inside a capture: do it before");
    solver->site = site;
    solver_change_settings(solver, "ferry_solver_recapture");
    if (solver->inner) {
        solver = solver->inner;
        solver->site = site;
    }
    return solver->method->iterate ? iteration_capture_batches(solver) : FERRY_OK;
}

ferry_status ferry_solve_at(ferry_site site, ferry_array *x, ferry_solver *solver, const ferry_array *b)
{
    REQUIRE(solver, "the solver is NULL");
    TRY(solver_check_vector(solver, x, "x"));
    if (b || !solver->newton)
        TRY(solver_check_vector(solver, b, "b"));
    IN_REGION(built_in_handle(&solver->method->region));
    solver->site = site;
    TRY(solver_use_settings(solver));
    return solver->method->solve(solver, x, b);
}

ferry_status ferry_solver_get_result_at(ferry_site site, ferry_solver_result *out, ferry_solver *solver)
{
    REQUIRE(solver, "the solver is NULL");
    REQUIRE(solver->has_solved, "the solver has no result: no solve has run to its end");
    solver->site = site;
    ferry_solver_result result = solver->result;
    if (solver->method->iterate) {
        /* A budget leaves a solver's checks unlimited, but how often this waits is the program's choice. */
        history_note_wait(site_intern(site), NULL);
        TRY(iteration_download_result(solver, &result));
    }
    return versioned_struct_write(out, &result, sizeof result);
}
