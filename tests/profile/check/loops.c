/* Tests the verdict of a recorded budget after one commit, and the line that a failure names. Each case's
 * right verdict follows from what its commit does to the time loop. */
#include "support/cuda_programs.h"

#include <omp.h>
#include <unistd.h>

#define CASES "tests/profile/check/programs/cases.cu"
#define CHECK_IN_CI "GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD/cases ferry run -o none"

/* The program is in a repository of its own, and its header outside that. */
static void build_cases(void)
{
    if (access("cases/cases", X_OK) == 0)
        return;
    SUCCEEDS("mkdir -p cases cases-include && cp \"$SOURCE/" CASES "\" cases");
    write_file(
        "cases-include/installed.h",
        "struct installed_field {\n    double *data;\n"
        "    double first() { double x; cudaMemcpy(&x, data, 8, cudaMemcpyDeviceToHost); return x; }\n};\n");
    SUCCEEDS(FERRY_NVCC "-isystem cases-include -o cases/cases cases/cases.cu");
}

static outcome after_commit(const char *name, bool is_marked, int steps)
{
    const char *marks = is_marked ? "MARKED=1" : "";
    SUCCEEDS("%s ferry run -o none --write-budget cases.budget -- cases/cases %s 40", marks, name);
    return shell("%s " CHECK_IN_CI " --budget cases.budget -- cases/cases %s %d changed", marks, name, steps);
}

TEST("a commit that adds nothing to the time loop passes, with or without a region, in a run of any length")
{
    NEEDS_FERRY_NVCC();
    build_cases();
    static const char *const harmless[] = {"nothing",     "no-output",     "renamed",
                                           "async",       "other-thread",  "more-iterations",
                                           "more-fields", "scratch-array", "one-more-parameter"};
    static const int lengths[] = {40, 5, 333};
    for (size_t i = 0; i < 2 * COUNT_OF(harmless); i++) {
        outcome result = after_commit(harmless[i / 2], i % 2, lengths[i % COUNT_OF(lengths)]);
        EXPECT(result.status == 0 && !strstr(result.err, "::"), "%s:\n%s", harmless[i / 2], result.err);
    }
    CONTAINS(after_commit("no-output", false, 40).err, "moves less than the budget allows");
    CONTAINS(after_commit("one-more-parameter", false, 40).err,
             "now makes 1 to_device (40 B) outside loops, where it had 1 to_device (32 B)");
    LACKS(after_commit("nothing", false, 40).err, "note");
}

TEST("a commit that adds to a loop fails, and only its line is annotated")
{
    NEEDS_FERRY_NVCC();
    build_cases();
    static const char *const bad[] = {"larger",        "in-solver", "beside-solver", "two-wrappers",
                                      "header",        "poll",      "leak",          "huge-table",
                                      "out-of-set-up", "start-up",  "graph",         "second-phase"};
    for (size_t i = 0; i < 2 * COUNT_OF(bad); i++) {
        outcome result = after_commit(bad[i / 2], i % 2, i % 3 ? 40 : 90);
        const char *line =
            format("::error file=cases.cu,line=%d,", line_with(CASES, format("//.* %s", bad[i / 2])));
        EXPECT(result.status == 3 && occurrences(result.err, "::error") == 1 && strstr(result.err, line),
               "%s:\n%s", bad[i / 2], result.err);
    }
}

TEST("a run that gives up before its time loop does not hold, although its set-up has a loop")
{
    NEEDS_FERRY_NVCC();
    build_cases();
    for (int is_marked = 0; is_marked <= 1; is_marked++) {
        outcome result = after_commit("gives-up", is_marked, 40);
        EQUAL(result.status, 3);
        CONTAINS(result.err, "never reached the time loop");
    }
}

TEST("a budget and a report take the same step, which --step can name as a function")
{
    NEEDS_FERRY_NVCC();
    build_cases();
    const char *said =
        SUCCEEDS("ferry run --save cases.json --write-budget found.budget -- cases/cases in-solver 20").err;
    CONTAINS(said, "The time loop ran 20 steps, each a pass through ");
    CONTAINS(read_file("found.budget"), "\ninner loop 150 iterations\n");
    EQUAL(number_in(json_object_get(load_json("cases.json"), "step"), "count"), 20);
    said =
        SUCCEEDS("ferry run -o none --step take_step --write-budget found.budget -- cases/cases in-solver 20")
            .err;
    CONTAINS(said, "20 steps, each a call of \"take_step\"");
    CONTAINS(SUCCEEDS("ferry run -o none --budget found.budget -- cases/cases in-solver 7").err,
             "7 steps, each a call of \"take_step\"");
    CONTAINS(shell("ferry run --step take_stpe --write-budget found.budget -- cases/cases in-solver 20").err,
             "no region or function of that name");
}

static long number_of(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

SCENARIO(solves_in_each_step)
{
    open_context();
    ferry_array *u = zeros(FERRY_F64, SHAPE(64)), *f = zeros(FERRY_F64, SHAPE(64));
    ferry_poisson equation = {.size = sizeof equation, .shift = 1, .method = FERRY_POISSON_MULTIGRID};
    ferry_solver *solver;
    OK(ferry_solver_create_poisson(&solver, u, &equation, NULL));
    for (int step = 0; step < 10; step++) {
        ferry_solver_result result = {.size = sizeof result};
        ferry_timing timing;
        OK(ferry_fill(f, number_of("HARDER") ? (step + 1) * 1e6 : 1));
        OK(ferry_solve(u, solver, f));
        for (long i = 0; i <= number_of("RESULTS"); i++)
            OK(ferry_solver_get_result(&result, solver));
        if (number_of("TIMER")) {
            FERRY_TIMED_REGION(timing, ctx, "waits");
        }
    }
    ferry_solver_free(solver);
}

TEST("a solver may check as often as it needs, but asking for its result and timing it are limited")
{
    SKIP_UNLESS(!on_backend("host"), "budgets need a device");
    SUCCEEDS("ferry run -o none --write-budget solves.budget -- $SELF solves_in_each_step");
    const char *check = "ferry run -o none --budget solves.budget -- $SELF solves_in_each_step";
    SUCCEEDS("HARDER=1 %s", check);
    EQUAL(shell("RESULTS=1 %s", check).status, 3);
    EQUAL(shell("TIMER=1 %s", check).status, 3);
}

SCENARIO(shares_its_downloads)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    ferry_region step = number_of("MARKED") ? ferry_region_register("step", "app") : 0;
    for (int i = 0; i < 10; i++) {
        ferry_region_begin(step);
        OK(ferry_fill(x, i));
#pragma omp parallel for
        for (long k = 0; k < 8 + number_of("MORE"); k++) {
            double value;
#pragma omp critical
            FERRY_CHECK(ferry_item(&value, x));
        }
        OK(ferry_region_end(step));
    }
}

TEST("the same copies hold on any number of threads, and one more does not")
{
    SKIP_UNLESS(on_backend("sim") && !is_built_with("=thread"), "it runs once, and uses OpenMP");
    for (int i = 0; i < 4; i++) {
        const char *run = format("MARKED=%d ferry run -o none", i / 2);
        int threads = i % 2 ? 1 : 4;
        SUCCEEDS("OMP_NUM_THREADS=%d %s --write-budget shared.budget -- $SELF shares_its_downloads",
                 5 - threads, run);
        const char *check = format(
            "OMP_NUM_THREADS=%d %s --budget shared.budget -- $SELF shares_its_downloads", threads, run);
        SUCCEEDS("%s", check);
        EQUAL(shell("MORE=1 %s", check).status, 3);
    }
}

TEST("generated commits to generated simulations get the right verdict and the right line")
{
    NEEDS_FERRY_NVCC();
    SKIP_UNLESS(shell("python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'").status == 0,
                "it needs Python 3.10");
    const char *seed = getenv("FERRY_TEST_SEED");
    SUCCEEDS(WITHOUT_TOOLKIT
             "PYTHONPATH=\"$SOURCE/tests/profile\" python3 -B -m commits --cases 40 --seed %s "
             "--nvcc \"ferry-nvcc -ccbin '$CC' -Xcompiler '" SANITIZER_FLAG "'\" >&2",
             seed ? seed : "1");
}
