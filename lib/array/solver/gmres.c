/* Restarted GMRES, preconditioned on the right.
 *
 * A cycle starts from the true residual, and builds an orthonormal basis of the Krylov space by Arnoldi's
 * process, one vector ("direction") in each iteration. The x in that space with the least residual solves a
 * small least-squares problem, which gives the residual's norm in each iteration without forming x. Only when
 * the cycle ends, after `restart` iterations or when the solve stops, is that problem solved and x updated.
 * kernels/common/gmres.h has the arithmetic, which all stays on the device.
 *
 * With a preconditioner's callback, M^-1 v is kept for each direction v, and x is updated from those. So the
 * callback may differ from one iteration to the next: this is Saad's flexible GMRES (FGMRES). */
#include "array/solver/iteration.h"

#define PASS_REGION(id, name) [id] = KERNEL_REGION(name),
static built_in_region regions[] = {GMRES_PASSES(PASS_REGION)};

/* The small problem's arrays, but for its triangle, which follows them. Each has room for restart + 2
 * numbers. */
enum { FIRST_SUMS, SECOND_SUMS, COSINES, SINES, RHS, WEIGHTS, TRIANGLE };

static double *small_array(const ferry_solver *solver, int which)
{
    return (double *)solver->arrays[SOLVER_SMALL_PROBLEM]->data +
           which * ((int64_t)solver->options.restart + 2);
}

static ferry_status allocate(ferry_solver *solver)
{
    enum { ALIGNMENT = 64 }; /* in elements: each direction is aligned as a new array is */
    int64_t cycle = solver->options.restart, small = TRIANGLE * (cycle + 2) + cycle * (cycle + 1) / 2;
    /* An odd multiple, so that the directions do not share a set of the cache. */
    int64_t stride = ALIGNMENT * (divide_up(array_size(&solver->layout), ALIGNMENT) | 1);
    ferry_dtype dtype = solver->layout.dtype;
    TRY(ferry_zeros_at(solver->site, &solver->arrays[SOLVER_BASIS], solver->ctx, dtype, 2,
                       (int64_t[]){cycle + 1, stride}));
    if (solver->options.precondition)
        TRY(ferry_zeros_at(solver->site, &solver->arrays[SOLVER_PRECONDITIONED_BASIS], solver->ctx, dtype, 2,
                           (int64_t[]){cycle, stride}));
    return ferry_zeros_at(solver->site, &solver->arrays[SOLVER_SMALL_PROBLEM], solver->ctx, FERRY_F64, 1,
                          &small);
}

static ferry_array direction(const ferry_solver *solver, solver_array basis, int index)
{
    const ferry_array *all = solver->arrays[basis];
    ferry_array one = array_shaped_like(all, &solver->layout);
    one.data += index * all->strides[0] * element_bytes(all->dtype);
    return one;
}

/* `call` has what is particular to the pass. */
static ferry_status run_pass(ferry_solver *solver, gmres_call call)
{
    OPERATION_IN(op, solver->site, &regions[call.pass]);
    TRY(krylov_use_arrays(&op, solver));
    int vectors = call.count + 1 + (call.pass != GMRES_PROJECT); /* that the pass reads or writes */
    op.bytes *= (uint64_t)(call.pass == GMRES_REPROJECT ? 2 * call.count + 3 : vectors);
    ferry_array *const *arrays = solver->arrays;
    call.length = array_size(&solver->layout);
    call.stride = arrays[SOLVER_BASIS]->strides[0];
    call.state = (const krylov_state *)arrays[SOLVER_STATE]->data;
    call.basis = call.basis ? call.basis : arrays[SOLVER_BASIS]->data;
    call.z = arrays[SOLVER_JACOBI] ? arrays[SOLVER_Z]->data : NULL;
    call.jacobi = arrays[SOLVER_JACOBI] ? arrays[SOLVER_JACOBI]->data : NULL;
    call.partials = (accumulator *)arrays[SOLVER_PARTIALS]->data;
    return operation_launch(
        &op, &(kernel_call){.kernel = KERNEL_GMRES, .type = solver->layout.dtype, .gmres = call});
}

/* In a distributed solve, add up the first `count` sums over the ranks. The last pair may reach one beyond
 * them. */
static ferry_status all_reduce(const ferry_solver *solver, int which, int count)
{
    const ferry_solver_options *options = &solver->options;
    ferry_array sums = *solver->arrays[SOLVER_SMALL_PROBLEM];
    sums.shape[0] = options->reduces_any_count ? count : KRYLOV_SUMS;
    for (int64_t first = 0; options->reduce && first < count; first += sums.shape[0]) {
        sums.data = (char *)(small_array(solver, which) + first);
        TRY(options->reduce(solver->site, &sums, options->reduce_user));
    }
    return FERRY_OK;
}

static ferry_status update_small_problem(ferry_solver *solver, int column)
{
    OPERATION(op, solver->site, "krylov_scalars");
    TRY(krylov_use_arrays(&op, solver));
    op.bytes = 0;
    givens_call call = {.size = {.rows = 1, .width = 1},
                        .state = (krylov_state *)solver->arrays[SOLVER_STATE]->data,
                        .column = column,
                        .first = small_array(solver, FIRST_SUMS),
                        .second = small_array(solver, SECOND_SUMS),
                        .triangle = small_array(solver, TRIANGLE),
                        .cosines = small_array(solver, COSINES),
                        .sines = small_array(solver, SINES),
                        .rhs = small_array(solver, RHS),
                        .weights = small_array(solver, WEIGHTS)};
    return operation_launch(&op, &(kernel_call){.kernel = KERNEL_GIVENS, .type = FERRY_F64, .givens = call});
}

/* One step of Arnoldi's process: the next basis vector is A M^-1 v, made orthogonal to the earlier ones. */
static ferry_status iterate(ferry_solver *solver, int32_t i, int32_t batch)
{
    (void)batch;
    int latest = solver->position + i;
    ferry_array v = direction(solver, SOLVER_BASIS, latest),
                next = direction(solver, SOLVER_BASIS, latest + 1);
    if (latest == 0)
        TRY(run_pass(
            solver,
            (gmres_call){.pass = GMRES_NORMALISE, .w = solver->arrays[SOLVER_R]->data, .out = v.data}));
    ferry_array z = solver->arrays[SOLVER_JACOBI] ? *solver->arrays[SOLVER_Z] : v;
    if (solver->options.precondition) {
        z = direction(solver, SOLVER_PRECONDITIONED_BASIS, latest);
        TRY(solver->options.precondition(&z, &v, solver->options.user));
    }
    TRY(krylov_apply(solver, &next, &z));
    int count = latest + 1;
    double *first = small_array(solver, FIRST_SUMS), *second = small_array(solver, SECOND_SUMS);
    TRY(run_pass(solver, (gmres_call){.pass = GMRES_PROJECT, .count = count, .w = next.data, .sums = first}));
    TRY(all_reduce(solver, FIRST_SUMS, count));
    TRY(run_pass(
        solver,
        (gmres_call){
            .pass = GMRES_REPROJECT, .count = count, .w = next.data, .weights = first, .sums = second}));
    TRY(all_reduce(solver, SECOND_SUMS, count + 1));
    TRY(update_small_problem(solver, latest));
    if (count == solver->options.restart) /* the cycle ends, so nothing reads the next direction */
        return FERRY_OK;
    return run_pass(
        solver,
        (gmres_call){
            .pass = GMRES_NORMALISE, .count = count, .w = next.data, .out = next.data, .weights = second});
}

static ferry_status update_solution(ferry_solver *solver)
{
    const ferry_array *preconditioned = solver->arrays[SOLVER_PRECONDITIONED_BASIS];
    TRY(update_small_problem(solver, -1));
    return run_pass(solver, (gmres_call){.pass = GMRES_ADVANCE,
                                         .count = solver->position,
                                         .basis = preconditioned ? preconditioned->data : NULL,
                                         .w = solver->arrays[SOLVER_X]->data,
                                         .out = solver->arrays[SOLVER_CHECKPOINT]->data,
                                         .weights = small_array(solver, WEIGHTS)});
}

solver_method gmres_method = {.name = "GMRES",
                              .region = {.name = "ferry.solver.gmres", .tag = "ferry.solver"},
                              .solve = iteration_solve,
                              .jacobi_vectors = 1 << SOLVER_Z,
                              .allocate = allocate,
                              .iterate = iterate,
                              .update_solution = update_solution};
