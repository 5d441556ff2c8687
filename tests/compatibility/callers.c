/* Runs those C snippets of a release's manual that have no main. `callers NAME LIBRARY` loads a snippet that
 * was built as a shared library, calls its function on small arrays, and checks the values that result. */
#include <CUnit/Basic.h>
#include <dlfcn.h>
#include <ferry/ferry.h>
#include <math.h>
#include <string.h>

#define VECTOR(...) \
    array_of(1, (int64_t[]){sizeof((double[]){__VA_ARGS__}) / sizeof(double)}, (double[]){__VA_ARGS__})
/** The snippet's function of this name, with this result and these parameters. */
#define SNIPPET(result, name, ...) ((result(*)(__VA_ARGS__))symbol(#name))

enum { MAX_ELEMENTS = 64 };

static void *library;
static ferry_array *steps_taken;

/* The snippets declare the next five names, and leave them to the reader's program. */

typedef struct {
    double *x;
    int n;
} push_arguments;

ferry_context *ctx;

void step(void)
{
    FERRY_CHECK(ferry_binary_scalar(steps_taken, FERRY_ADD, steps_taken, 1));
}

void push_particles(void)
{
    FERRY_CHECK(ferry_binary_scalar(steps_taken, FERRY_ADD, steps_taken, 1));
}

void push_on_host(void *arguments)
{
    const push_arguments *particles = arguments;
    for (int i = 0; i < particles->n; i++)
        particles->x[i] += 1;
}

int push_on_gpu(void *arguments, void *stream)
{
    (void)arguments;
    (void)stream;
    CU_FAIL("sim must run the host's routine");
    return 1;
}

static void *symbol(const char *name)
{
    void *found = dlsym(library, name);
    CU_ASSERT_PTR_NOT_NULL_FATAL(found);
    return found;
}

static ferry_array *array_of(int ndim, const int64_t *shape, const double *values)
{
    ferry_array *array;
    FERRY_CHECK(ferry_from_host(&array, ctx, FERRY_F64, ndim, shape, values));
    return array;
}

static ferry_array *zeros(ferry_dtype dtype, int64_t length)
{
    ferry_array *array;
    FERRY_CHECK(ferry_zeros(&array, ctx, dtype, 1, &length));
    return array;
}

static ferry_array *scalar(ferry_dtype dtype, double value)
{
    ferry_array *array;
    FERRY_CHECK(ferry_zeros(&array, ctx, dtype, 0, NULL));
    FERRY_CHECK(ferry_fill(array, value));
    return array;
}

static ferry_array *counted(const ferry_array *array, const ferry_array *count)
{
    ferry_array *view;
    FERRY_CHECK(ferry_counted(&view, array, count));
    return view;
}

static void expect_element(const ferry_array *array, int index, double expected)
{
    double values[MAX_ELEMENTS];
    FERRY_CHECK(ferry_to_host(values, array, ferry_array_bytes(array)));
    CU_ASSERT_DOUBLE_EQUAL(values[index], expected, 1e-7 * (1 + fabs(expected)));
}

/* Of the particles at 1, 9 and 2, the second moves past the wall at 10, and one at 7 is added. */
static void call_population(void)
{
    ferry_array *count = scalar(FERRY_I64, 3), *x = VECTOR(1, 9, 2, 0), *v = VECTOR(1, 4, 2, 0);
    SNIPPET(void, step, ferry_array *, ferry_array *, ferry_array *, ferry_array *, ferry_array *,
            ferry_array *, double, double)
    (count, counted(x, count), counted(v, count), counted(zeros(FERRY_U8, 4), count), VECTOR(7), VECTOR(0),
     0.5, 10);
    expect_element(x, 0, 1.5);
    expect_element(x, 1, 3);
    expect_element(x, 2, 7);
}

static void call_routine(void)
{
    ferry_array *x = VECTOR(1, 2);
    push_arguments arguments = {.x = ferry_array_data(x), .n = 2};
    FERRY_CHECK(SNIPPET(ferry_status, push, ferry_context *, push_arguments)(ctx, arguments));
    expect_element(x, 1, 3);
}

/* The box is 12.5 long, and the time step is 0.1. */
static void call_kernel(void)
{
    ferry_array *x = VECTOR(1, 12);
    FERRY_CHECK(SNIPPET(ferry_status, move, ferry_array *, const ferry_array *)(x, VECTOR(10, 10)));
    expect_element(x, 0, 2);
    expect_element(x, 1, 0.5);
}

/* The one interior cell is 1, so its rate is -4 in the first step. The second step changes it by -0.0025 u.
 */
static void call_grid(void)
{
    const int64_t shape[] = {3, 3};
    ferry_array *u[] = {array_of(2, shape, (double[9]){[4] = 1}), array_of(2, shape, (double[9]){0})};
    SNIPPET(void, run, ferry_context *, ferry_array **, ferry_array *, ferry_array *, int)
    (ctx, u, scalar(FERRY_F64, 0.1), scalar(FERRY_F64, 0), 2);
    expect_element(u[1], 4, 0.6);
    expect_element(u[0], 4, 0.6 - 0.01 / 4 * 4 * 0.6);
}

static void call_pair(void)
{
    ferry_array *in = array_of(1, (int64_t[]){64}, (double[64]){5, 6}), *out = zeros(FERRY_F64, 64);
    FERRY_CHECK(SNIPPET(ferry_status, flip, ferry_context *, ferry_array *, ferry_array *)(ctx, out, in));
    expect_element(out, 63, 5);
    expect_element(out, 62, 6);
}

static void call_region(void)
{
    char report[4096] = "";
    FILE *file = tmpfile();
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    FERRY_CHECK(ferry_enable_tags("app"));
    SNIPPET(void, step, void)();
    FERRY_CHECK(ferry_profile_print(file, FERRY_OUTPUT_SUMMARY));
    rewind(file);
    CU_ASSERT(fread(report, 1, sizeof report - 1, file) > 0);
    CU_ASSERT_PTR_NOT_NULL(strstr(report, " step "));
    CU_ASSERT_EQUAL(fclose(file), 0);
}

/* The matrix [[2, 1], [1, 3]], which takes (1, 2) to (4, 7). */
static ferry_csr *small_matrix(void)
{
    ferry_csr_arrays arrays = {.size = sizeof arrays,
                               .rows = 2,
                               .columns = 2,
                               .dtype = FERRY_F64,
                               .index_dtype = FERRY_I32,
                               .nonzeros = 4,
                               .row_offsets = (int32_t[]){0, 2, 4},
                               .column_indices = (int32_t[]){0, 1, 0, 1},
                               .values = (double[]){2, 1, 1, 3}};
    ferry_csr *matrix;
    FERRY_CHECK(ferry_csr_create(&matrix, ctx, &arrays));
    return matrix;
}

static void call_timed_region(void)
{
    ferry_array *x = zeros(FERRY_F64, 2);
    ferry_solver *solver;
    FERRY_CHECK(ferry_solver_create(&solver, small_matrix(), NULL));
    SNIPPET(void, time_a_solve, ferry_context *, ferry_array *, ferry_solver *, const ferry_array *)
    (ctx, x, solver, VECTOR(4, 7));
    expect_element(x, 1, 2);
}

static void call_linear_system(void)
{
    ferry_array *x = zeros(FERRY_F64, 2);
    SNIPPET(void, solve, ferry_array *, ferry_csr *, const ferry_array *)(x, small_matrix(), VECTOR(4, 7));
    expect_element(x, 0, 1);
    expect_element(x, 1, 2);
}

/* With f = 1 and two cells of size 1 between the walls, 3 u0 - u1 = 1 and u1 - u0 = 1. */
static void call_poisson(void)
{
    const int64_t shape[] = {2, 2};
    ferry_array *u = array_of(2, shape, (double[4]){0}), *f = array_of(2, shape, (double[]){1, 1, 1, 1});
    SNIPPET(void, solve_field, ferry_array *, const ferry_array *, double, double)(u, f, 1, 1);
    expect_element(u, 0, 1);
    expect_element(u, 1, 2);
}

static void call_graph(void)
{
    SNIPPET(void, run, ferry_context *, void (*)(void), int)(ctx, step, 5);
    expect_element(steps_taken, 0, 5);
}

/* Each of its 1,000 steps adds a tenth. */
static void call_stopwatch(void)
{
    ferry_array *x = VECTOR(1);
    SNIPPET(void, run, ferry_context *, ferry_array *)(ctx, x);
    expect_element(x, 0, pow(1.1, 1000));
}

static void call_assertion(void)
{
    SNIPPET(void, step_makes_no_transfers, void)();
    expect_element(steps_taken, 0, 1);
}

/* The limit allows two transfers. */
static void call_limit(void)
{
    for (int downloads = 2; downloads <= 3; downloads++) {
        ferry_assertion *assertion;
        FERRY_CHECK(ferry_assertion_begin(&assertion, ctx, symbol("limit")));
        for (int i = 0; i < downloads; i++)
            expect_element(steps_taken, 0, 0);
        CU_ASSERT_EQUAL(ferry_assertion_end(assertion) == FERRY_OK, downloads == 2);
    }
}

static ferry_status download_status;

static void try_download(void)
{
    double value;
    download_status = ferry_item(&value, steps_taken);
}

static void call_guard(void)
{
    SNIPPET(void, run_guarded, void (*)(void))(try_download);
    CU_ASSERT_EQUAL(download_status, FERRY_ERR_FORBIDDEN);
}

/* The output has the value from before the step that runs meanwhile. */
static void call_output(void)
{
    ferry_context *output_stream;
    void *pinned;
    FERRY_CHECK(ferry_open_stream(&output_stream, ctx));
    FERRY_CHECK(ferry_malloc_pinned(&pinned, ctx, sizeof(double)));
    step();
    SNIPPET(void, step_with_output, void *, ferry_array *, ferry_array *, ferry_context *)
    (pinned, scalar(FERRY_F64, 0), steps_taken, output_stream);
    CU_ASSERT_EQUAL(*(double *)pinned, 1);
    expect_element(steps_taken, 0, 2);
}

static const struct {
    const char *name;
    CU_TestFunc function;
} callers[] = {
    {"assertion", call_assertion},
    {"graph", call_graph},
    {"grid", call_grid},
    {"guard", call_guard},
    {"kernel", call_kernel},
    {"limit", call_limit},
    {"linear_system", call_linear_system},
    {"output", call_output},
    {"pair", call_pair},
    {"poisson", call_poisson},
    {"population", call_population},
    {"region", call_region},
    {"routine", call_routine},
    {"stopwatch", call_stopwatch},
    {"timed_region", call_timed_region},
};

int main(int argc, char **argv)
{
    if (argc != 3 || CU_initialize_registry() != CUE_SUCCESS) {
        (void)fputs("Usage: callers NAME LIBRARY\n", stderr);
        return 2;
    }
    library = dlopen(argv[2], RTLD_NOW);
    if (!library) {
        (void)fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    FERRY_CHECK(ferry_open(&ctx, "sim"));
    steps_taken = scalar(FERRY_F64, 0);
    CU_pSuite suite = CU_add_suite("snippets", NULL, NULL);
    for (size_t i = 0; i < sizeof callers / sizeof callers[0]; i++)
        if (strcmp(callers[i].name, argv[1]) == 0)
            CU_add_test(suite, callers[i].name, callers[i].function);
    CU_basic_run_tests();
    return CU_get_number_of_tests_run() != 1 || CU_get_number_of_failures() != 0;
}
