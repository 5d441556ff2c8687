/* Tests transfer guards and assertions: forbidding and logging transfers, nesting, exemptions, and guards set
 * from the command line. */
#include "support/matrices.h"

#include <pthread.h>
#include <signal.h>

static ferry_status download(const ferry_array *array)
{
    return ferry_to_host(scratch(ferry_array_bytes(array)), array, ferry_array_bytes(array));
}

TEST("a forbidden transfer moves nothing, is not counted, and names its line")
{
    ferry_array *array = VECTOR(FERRY_F64, 1), *made;
    ferry_counter *counted = counter();
    double value = 5;
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_FORBID));
    FAILS(FERRY_ERR_FORBIDDEN, format("guard.c:%d: a guard forbids", __LINE__), ferry_item(&value, array));
    FAILS(FERRY_ERR_FORBIDDEN, "8 B", ferry_to_device(array, &value, 8));
    EQUAL(ferry_from_host(&made, ctx, FERRY_F64, 0, NULL, &value), FERRY_ERR_FORBIDDEN);
    EQUAL(ferry_sync(ctx), on_backend("host") ? FERRY_OK : FERRY_ERR_FORBIDDEN);
    OK(ferry_add(array, array, array));
    OK(ferry_guard_pop());
    CHECK(value == 5 && !made && ferry_counter_count(counted, ALL_KINDS) == 0);
    VALUES(array, 2);
    FAILS(FERRY_ERR_NESTING, "no guard", ferry_guard_pop());
    FAILS(FERRY_ERR_ARGUMENT, "kinds", ferry_guard_push(0, FERRY_GUARD_LOG));
    FAILS(FERRY_ERR_ARGUMENT, "level", ferry_guard_push(FERRY_WAIT, (ferry_guard_level)3));
}

TEST("guards nest, and kinds that are not named keep their level")
{
    SKIP_UNLESS(!on_backend("host"), "the host has one kind");
    ferry_array *array = VECTOR(FERRY_F64, 1);
    OK(ferry_guard_push(FERRY_TO_HOST | FERRY_WAIT, FERRY_GUARD_FORBID));
    OK(ferry_guard_push(FERRY_TO_HOST, FERRY_GUARD_ALLOW));
    OK(download(array));
    EQUAL(ferry_sync(ctx), FERRY_ERR_FORBIDDEN);
    OK(ferry_guard_pop());
    EQUAL(download(array), FERRY_ERR_FORBIDDEN);
    OK(ferry_to_device(array, (double[]){2}, 8));
    ferry_timing timing;
    OK(ferry_timed_region_begin(&timing, ctx, "guarded", 0));
    OK(ferry_timed_region_end(&timing));
}

static void *read_item(void *array)
{
    double value;
    return ferry_item(&value, array) == FERRY_OK ? array : NULL;
}

TEST("a guard on one thread leaves the others alone")
{
    ferry_array *array = VECTOR(FERRY_F64, 1);
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_FORBID));
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, read_item, array) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result && !read_item(array));
}

static ferry_status solve_something(void)
{

    ferry_solver *solver;
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_ALLOW));
    const ferry_csr *matrix = upload_matrix(stencil(3, 0, 0), FERRY_F64);
    ferry_array *b = array_of(FERRY_F64, SHAPE(9), random_reals(9));
    OK(ferry_solver_create(&solver, matrix, NULL));
    OK(ferry_guard_pop());
    ferry_status status = ferry_solve(zeros(FERRY_F64, SHAPE(9)), solver, b);
    ferry_solver_free(solver);
    return status;
}

TEST("a guard lets transfers by for their reason or their size")
{
    ferry_array *small = zeros(FERRY_F64, SHAPE(1)), *large = zeros(FERRY_F64, SHAPE(2));
    OK(ferry_guard_push_except(ALL_KINDS, FERRY_GUARD_FORBID,
                               &(ferry_exemption){.reasons = FERRY_REASON_SOLVER_CHECK}));
    OK(solve_something());
    EQUAL(download(small), FERRY_ERR_FORBIDDEN);
    OK(ferry_guard_pop());
    OK(ferry_guard_push_except(ALL_KINDS, FERRY_GUARD_FORBID, &(ferry_exemption){.up_to_bytes = 8}));
    OK(download(small));
    EQUAL(download(large), FERRY_ERR_FORBIDDEN);
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_FORBID));
    FAILS(FERRY_ERR_FORBIDDEN, "(solver_check)", solve_something());
}

SCENARIO(logged)
{
    open_context();
    ferry_array *array = zeros(FERRY_F64, SHAPE(1));
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_LOG));
    for (int i = 0; i < 5; i++) {
        OK(download(array));
        item_of(array);
    }
}

TEST("a logging guard speaks once for each site, and can trap")
{
    outcome result = SUCCEEDS("$SELF logged");
    CHECK(occurrences(result.err, "a guard saw") == 2 && occurrences(result.err, "\n") == 2);
    EQUAL(shell("ferry run --trap -- $SELF logged").status, 128 + SIGTRAP);
}

TEST("a flag guards a named region of an unchanged program")
{
    const char *device = on_backend("cuda") ? "cuda" : "sim",
               *planted =
                   format("-o none --backend %s --enable-tag '' -- $BUILD/examples/relax-planted", device);
    outcome result = shell("ferry run --guard other --guard step %s", planted);
    EQUAL(result.status, 1);
    CONTAINS(result.err, " of 32.0 KiB in step\n");
    CONTAINS(result.err, "\"other\" never ran");
    EQUAL(occurrences(SUCCEEDS("ferry run --guard step=log %s", planted).err, "a guard saw"), 1);
    SUCCEEDS("ferry run --guard 'step=forbid, except:32KiB' %s", planted);
    SUCCEEDS("ferry run --guard step=wait,to_device %s", planted);
    SUCCEEDS("FERRY_BACKEND=%s FERRY_GUARD='solve=except:solver_check' $BUILD/examples/solve", device);
    EQUAL(shell("FERRY_GUARD=solve $BUILD/examples/solve").status, 2);
    CONTAINS(shell("ferry run --guard step=loud %s", planted).err, "--guard: \"loud\"");
}

TEST("a guard that guarded nothing fails the run, and so does a refusal that the program ignores")
{
    static const char *const cases[][2] = {
        {"ferry run --backend sim --guard stpe -- $BUILD/examples/relax", "\"stpe\" never ran"},
        {"FERRY_BACKEND=sim FERRY_GUARD=stpe $BUILD/examples/relax", "\"stpe\" never ran"},
        {"ferry run --guard step -- true", "no process of the run loaded Ferry"},
        {"ferry run --backend host --guard step -- $BUILD/examples/relax", "--backend sim"},
        {"ferry run --backend sim --guard step -- sh -c '$BUILD/examples/relax-planted; true'",
         "made a forbidden transfer"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome result = shell("%s", cases[i][0]);
        EQUAL(result.status, 3);
        CONTAINS(result.err, cases[i][1]);
    }
    SUCCEEDS("ferry run --backend sim --guard step -- sh -c '$BUILD/examples/solve; $BUILD/examples/relax'");
}

SCENARIO(assertions)
{
    open_context();
    ferry_array *array = zeros(FERRY_F64, SHAPE(2));
    static const struct {
        ferry_transfer_limit limit;
        ferry_status expected;
    } cases[] = {{{0}, FERRY_ERR_FORBIDDEN},
                 {{.max_count = 2}, FERRY_OK},
                 {{.max_count = 1}, FERRY_ERR_FORBIDDEN},
                 {{.max_bytes = 32}, FERRY_OK},
                 {{.max_count = 2, .max_bytes = 31}, FERRY_ERR_FORBIDDEN},
                 {{.exempt.up_to_bytes = 16}, FERRY_OK},
                 {{.exempt.reasons = FERRY_REASON_USER, .kinds = ALL_KINDS}, FERRY_OK},
                 {{.exempt.up_to_bytes = 16, .kinds = ALL_KINDS}, FERRY_ERR_FORBIDDEN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ferry_transfer_limit limit = cases[i].limit;
        limit.size = sizeof limit;
        ferry_assertion *assertion;
        OK(ferry_assertion_begin(&assertion, ctx, &limit));
        OK(download(array));
        OK(download(array));
        OK(ferry_sync(ctx));
        EQUAL(ferry_assertion_end(assertion), cases[i].expected);
    }
    {
        FERRY_ASSERT_NO_TRANSFERS(ctx);
        OK(ferry_add(array, array, array));
        OK(ferry_sync(ctx));
    }
    printf("passed so far\n");
    FERRY_ASSERT_NO_TRANSFERS(ctx);
    bytes_in(array);
}

TEST("assertions hold a block to a count or a size, print the offending rows, and refuse the host backend")
{
    if (on_backend("host")) {
        ferry_assertion *assertion;
        FAILS(FERRY_ERR_UNAVAILABLE, "FERRY_BACKEND=sim", ferry_assertion_begin(&assertion, ctx, NULL));
        FAILS(FERRY_ERR_ARGUMENT, "FERRY_BACKEND=sim", ferry_assertion_end(assertion));
        return;
    }
    outcome result = shell("$SELF assertions");
    EXPECT(result.status == 1 && strstr(result.out, "passed so far"), "%s", result.err);
    CONTAINS(result.err,
             "2 transfers of 32 bytes, where the assertion allows at most 2 and 31 bytes:\n  kind");
    EQUAL(occurrences(result.err, "\n  to_host "), 4);
    EQUAL(occurrences(result.err, "\n  wait "), 1);
    CONTAINS(strstr(result.err, "allows none; the largest is at "), "fixtures.c:");
}

static pthread_barrier_t in_step;

static void *download_during_step(void *array)
{
    pthread_barrier_wait(&in_step);
    (void)read_item(array);
    pthread_barrier_wait(&in_step);
    if (getenv("STEPS_TOO")) {
        FERRY_REGION("step", "app");
    }
    return NULL;
}

SCENARIO(worker_downloads)
{
    open_context();
    pthread_t worker;
    pthread_barrier_init(&in_step, NULL, 2);
    CHECK(pthread_create(&worker, NULL, download_during_step, VECTOR(FERRY_F64, 1)) == 0);
    FERRY_REGION("step", "app");
    pthread_barrier_wait(&in_step);
    pthread_barrier_wait(&in_step);
    pthread_join(worker, NULL);
}

TEST("a guard sees the OpenMP team of a plug-in that is loaded after the profiler")
{
    write_file("plug.c", "#include <ferry/ferry.h>\n#include <omp.h>\n"
                         "void work(void) {\n"
                         "ferry_context *ctx; void *device; char host[8];\n"
                         "FERRY_CHECK(ferry_open(&ctx, NULL)); FERRY_CHECK(ferry_malloc(&device, ctx, 8));\n"
                         "#pragma omp parallel num_threads(2)\n"
                         "{ FERRY_REGION(\"step\", \"app\"); }\n"
                         "FERRY_REGION(\"step\", \"app\");\n"
                         "#pragma omp parallel num_threads(2)\n"
                         "if (omp_get_thread_num() == 1) (void)ferry_memcpy(host, device, 8, ctx);\n}\n");
    write_file("host.c",
               "#include <dlfcn.h>\n"
               "int main(void) { ((void (*)(void))dlsym(dlopen(\"./plug.so\", RTLD_NOW), \"work\"))(); }\n");
    const char *compile = "$CC $CFLAGS -I\"$SOURCE\"/include -L$BUILD/.libs -Wl,-rpath,$BUILD/.libs";
    SUCCEEDS("%s -fopenmp -shared -fPIC -o plug.so plug.c -lferry -lferry-profile", compile);
    SUCCEEDS("%s -o host host.c -Wl,--no-as-needed -lferry-profile -ldl", compile);
    outcome result = shell("ferry run -o none --backend sim --guard step -- ./host");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "a guard forbids to_host of 8 B");
}

TEST("--guard fails on a worker thread's transfer, but not on the set-up of a thread with steps of its own")
{
    SKIP_UNLESS(!on_backend("host"), "guards need a device");
    outcome result = shell("ferry run -o none --guard step -- $SELF worker_downloads");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "a guard forbids to_host of 8 B, which a worker thread made during \"step\"");
    CONTAINS(SUCCEEDS("ferry run -o none --guard step=log -- $SELF worker_downloads").err,
             "a guard saw to_host");
    SUCCEEDS("ferry run --guard step=except:8 -- $SELF worker_downloads");
    SUCCEEDS("STEPS_TOO=1 ferry run --guard step -- $SELF worker_downloads");
}
