/* Tests that calls with well-defined results neither fire a program's floating-point traps nor set its flags,
 * and that its own faulty arithmetic still traps. Each scenario runs once with flags and once with traps. */
#include "support/solvers.h"

#include <fenv.h>
#include <signal.h>

enum { EXCEPTIONS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static void watch_exceptions(void)
{
    (void)feclearexcept(FE_ALL_EXCEPT);
    if (getenv("WITH_TRAPS"))
        (void)feenableexcept(EXCEPTIONS);
}

/* The call returns `status`, and neither it nor the work that it queues raises an exception. */
#define QUIETLY(status, ...)                                                                            \
    do {                                                                                                \
        watch_exceptions();                                                                             \
        ferry_status returned = (__VA_ARGS__), waited = ferry_sync(ctx);                                \
        int raised = fetestexcept(EXCEPTIONS);                                                          \
        (void)fedisableexcept(EXCEPTIONS);                                                              \
        EXPECT(!raised, "%s raised the exceptions %#x", #__VA_ARGS__, raised);                          \
        EXPECT(returned == (status) && waited == FERRY_OK, "%s: %s", #__VA_ARGS__, ferry_last_error()); \
    } while (0)
#define QUIET(...) QUIETLY(FERRY_OK, __VA_ARGS__)

static void expect_quiet(const char *scenario)
{
    SUCCEEDS("export OMP_NUM_THREADS=2; $SELF %s && WITH_TRAPS=1 $SELF %s", scenario, scenario);
}

static ferry_array *repeated(ferry_dtype dtype, int64_t length, const double *values, size_t count)
{
    double *all = scratch((size_t)length * sizeof *all);
    for (int64_t i = 0; i < length; i++)
        all[i] = values[(size_t)i % count];
    return array_of(dtype, 1, &length, all);
}
#define REPEATED(dtype, length, ...) \
    repeated(dtype, length, (double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static void quiet_elementwise(ferry_dtype dtype, int64_t length)
{
    double huge = dtype == FERRY_F32 ? FLT_MAX : DBL_MAX;
    ferry_array *odd = REPEATED(dtype, length, 1, NAN, INFINITY, -INFINITY, huge, -huge, 0);
    ferry_array *tame = REPEATED(dtype, length, 0.5, NAN, 1);
    ferry_array *out = zeros(dtype, 1, &length), *mask = zeros(FERRY_U8, 1, &length);
    for (ferry_function f = FERRY_ADD; f <= FERRY_HYPOT; f++)
        if (f >= FERRY_EQUAL && f <= FERRY_GREATER_EQUAL)
            QUIET(ferry_binary(mask, f, odd, tame));
        else if (f < FERRY_AND || f > FERRY_XOR)
            QUIET(ferry_binary(out, f, f == FERRY_MINIMUM || f == FERRY_MAXIMUM ? odd : tame, tame));
    for (ferry_function f = FERRY_NEGATE; f <= FERRY_ERF; f++)
        QUIET(
            ferry_unary(f == FERRY_NOT || f == FERRY_IS_FINITE ? mask : out, f, f < FERRY_SQRT ? odd : tame));
    QUIET(ferry_where(out, mask, odd, tame));
    QUIET(ferry_axpy(out, 2, tame));
    QUIET(ferry_fill(out, NAN));
    QUIETLY(FERRY_ERR_ARGUMENT, ferry_fill(mask, NAN));
    const ferry_dtype targets[] = {FERRY_F64, FERRY_I32, FERRY_I64, FERRY_U32, FERRY_U64, FERRY_U8};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        QUIET(ferry_convert(zeros(targets[i], 1, &length), odd));
}

static void quiet_others(ferry_dtype dtype, int64_t length)
{
    double huge = dtype == FERRY_F32 ? FLT_MAX : DBL_MAX;
    ferry_array *odd = REPEATED(dtype, length, 1, NAN, INFINITY, -INFINITY, huge, -huge, 0);
    ferry_array *one = zeros(dtype, 0, NULL), *out = zeros(dtype, 1, &length),
                *keys = zeros(FERRY_U64, 1, &length);
    QUIET(ferry_reduce(one, FERRY_MIN, odd, FERRY_ALL_AXES));
    QUIET(ferry_reduce(one, FERRY_MAX, odd, 0));
    QUIET(ferry_norm(one, odd));
    QUIET(ferry_norm(one, REPEATED(dtype, length, 1, huge / 1e4)));
    QUIET(ferry_sum(one, REPEATED(dtype, length, 1, NAN, INFINITY)));
    QUIET(ferry_prefix_sum(zeros(dtype, SHAPE(2)), FERRY_EXCLUSIVE, VECTOR(dtype, huge, huge)));
    QUIET(ferry_morton_keys(keys, (ferry_array *[]){odd, odd}, 2, (double[]){0, 0}, (double[]){1, 1}, 8));
    QUIET(ferry_sort_by_key(odd, NULL, NULL, 0, 0));
    QUIET(ferry_random(out, FERRY_NORMAL, 1, 0, NULL));
}

SCENARIO(quiet_kernels)
{
    open_context();
    for (int i = 0; i < 6; i++) {
        int64_t length = (int64_t[]){7, 67, 40003}[i / 2]; /* a loop's tail, its vectors, and threads */
        quiet_elementwise(i % 2 ? FERRY_F32 : FERRY_F64, length);
        quiet_others(i % 2 ? FERRY_F32 : FERRY_F64, length);
    }
}

TEST("kernels that are defined for NaN, infinity and huge values raise no floating-point exception")
{
    expect_quiet("quiet_kernels");
}

SCENARIO(quiet_solvers)
{
    open_context();
    host_matrix swap = {.rows = 2,
                        .columns = 2,
                        .offsets = (int64_t[]){0, 1, 2},
                        .indices = (int64_t[]){1, 0},
                        .values = (double[]){1, 1}};
    for (ferry_method method = FERRY_CG; method <= FERRY_BICGSTAB; method++) {
        ferry_solver *solver = solver_for(upload_matrix(swap, FERRY_F64), OPTIONS(.method = method));
        ferry_array *x = zeros(FERRY_F64, SHAPE(2));
        QUIETLY(FERRY_ERR_NOT_CONVERGED, ferry_solve(x, solver, VECTOR(FERRY_F64, 1, 0)));
        QUIETLY(FERRY_ERR_NOT_CONVERGED, ferry_solve(x, solver, VECTOR(FERRY_F64, 1, NAN)));
        QUIETLY(FERRY_ERR_NOT_CONVERGED, ferry_solve(x, solver, VECTOR(FERRY_F64, 1e200, 1)));
        QUIET(ferry_solve(x, solver, VECTOR(FERRY_F64, 3, 3)));
        QUIET(ferry_solve(x, solver, VECTOR(FERRY_F64, 0, 0)));
        QUIET(ferry_solve(
            x, solver_for(upload_matrix(swap, FERRY_F64), OPTIONS(.method = method, .atol = 1e200)), x));
        QUIETLY(FERRY_ERR_ARGUMENT,
                ferry_solver_create(&solver, upload_matrix(swap, FERRY_F64), OPTIONS(.rtol = NAN)));
    }
    ferry_csr *matrix;
    write_file("huge.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1e999\n");
    QUIETLY(FERRY_ERR_FORMAT, ferry_csr_read(&matrix, ctx, FERRY_F64, "huge.mtx"));
}

TEST("a solver reports a breakdown, a NaN or an overflow, and raises no floating-point exception")
{
    expect_quiet("quiet_solvers");
}

SCENARIO(quiet_diagnostics)
{
    open_context();
    ferry_array *odd = VECTOR(FERRY_F64, 0, INFINITY, NAN, DBL_MAX),
                *other = VECTOR(FERRY_F64, 1, NAN, 0, -DBL_MAX);
    OK(ferry_configure_dumps(&(ferry_dump_options){.size = sizeof(ferry_dump_options), .dump = "odd"}));
    QUIET(ferry_dump("a", 0, odd));
    QUIET(ferry_dump("a", 0, odd));
    OK(ferry_configure_dumps(
        &(ferry_dump_options){.size = sizeof(ferry_dump_options), .compare = "odd", .rtol = 1e-9}));
    QUIET(ferry_dump("a", 0, odd));
    QUIETLY(FERRY_ERR_MISMATCH, ferry_dump("a", 0, other));
    ferry_stopwatch *stopwatch;
    OK(ferry_stopwatch_create(
        &stopwatch, ctx,
        &(ferry_stopwatch_options){.size = sizeof(ferry_stopwatch_options), .enabled = true}));
    for (int step = 0; step < 3; step++) { /* before the second step, some figures are NaN */
        QUIET(ferry_stopwatch_start(stopwatch, "step", FERRY_PER_STEP));
        QUIET(ferry_stopwatch_stop(stopwatch, "step"));
        QUIET(ferry_stopwatch_print(stopwatch, stdout));
        QUIET(ferry_stopwatch_step(stopwatch));
    }
    ferry_stopwatch_free(stopwatch);
    QUIET(ferry_profile_print(stdout, FERRY_OUTPUT_DETAILED));
    QUIET(ferry_profile_save("quiet.json"));
    watch_exceptions(); /* for the report at exit */
}

TEST("dumps, the stopwatch and the reports raise no floating-point exception")
{
    expect_quiet("quiet_diagnostics");
    SUCCEEDS("WITH_TRAPS=1 ferry run --device-time --find-waste --save run.json --trace trace.json -- $SELF "
             "quiet_diagnostics");
}

SCENARIO(faulty_root)
{
    enum { LENGTH = 1 << 16 };
    open_context();
    double *values = scratch(LENGTH * sizeof *values);
    values[LENGTH - 1] = -1;       /* in the share of the last thread */
    (void)signal(SIGFPE, SIG_DFL); /* in place of a sanitizer's handler */
    (void)feenableexcept(EXCEPTIONS);
    ferry_array *x = array_of(FERRY_F64, SHAPE(LENGTH), values);
    OK(ferry_unary(x, FERRY_FLOOR, x)); /* starts the threads, and holds their traps */
    OK(ferry_unary(x, FERRY_SQRT, x));
    OK(ferry_sync(ctx));
}

TEST("the root of a negative number still traps, on any thread")
{
    SKIP_UNLESS(!on_backend("cuda"), "a GPU has no traps");
    (void)feclearexcept(FE_ALL_EXCEPT); /* on x87, a flag that an earlier test left would trap at once */
    bool has_traps = feenableexcept(FE_INVALID) != -1;
    (void)fedisableexcept(FE_INVALID);
    SKIP_UNLESS(has_traps, "this processor has no traps");
    EQUAL(shell("OMP_NUM_THREADS=2 $SELF faulty_root").status, 128 + SIGFPE);
}
