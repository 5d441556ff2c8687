/* Tests examples/solve: convergence, exit statuses, its profile and its ledger. The reference figures for
 * public matrices come from SciPy. */
#include "support/fixtures.h"

static json_t *solve(int status, const char *arguments)
{
    outcome result = shell("$BUILD/examples/solve --json %s", arguments);
    EXPECT(result.status == status, "solve %s ended with %d: %s", arguments, result.status, result.err);
    return parse_json(result.out);
}

TEST("solve converges on its Poisson matrix, with either method")
{
    for (int i = 0; i < 2; i++) {
        json_t *result = solve(0, i ? "--method bicgstab" : "");
        CONTAINS(string_in(result, "backend"), ferry_backend_name(ctx));
        CHECK(number_in(result, "rows") == 128 * 128 &&
              number_in(result, "nonzeros") == 5 * 128 * 128 - 4 * 128);
        NEAR(number_in(result, "rhs_norm"), sqrt(4 * 126 + 4 * 4),
             1e-15); /* 1 on the edges, 2 in the corners */
        CHECK(json_is_true(json_object_get(result, "converged")) &&
              number_in(result, "relative_residual") <= 1e-8);
    }
}

TEST("solve exits with 1 when it does not converge, and with 2 on bad input")
{
    json_t *result = solve(1, "--max-iterations 3");
    CHECK(json_is_false(json_object_get(result, "converged")) && number_in(result, "iterations") == 3);
    static const char *const wrong[] = {"missing.mtx", "--rtol fast", "--rtol -1", "--max-iterations 1.5",
                                        "--method lu", "--what",      "a b"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        EQUAL(shell("$BUILD/examples/solve %s", wrong[i]).status, 2);
}

static json_t *ledger_on(const char *backend, const char *arguments)
{
    SUCCEEDS("ferry run --backend %s --save ledger.json -- $BUILD/examples/solve %s", backend, arguments);
    json_t *rows = json_object_get(load_json("ledger.json"), "transfers");
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_del(json_array_get(rows, i), "waited_ns");
    return rows;
}

TEST("the summary shows the tree, and the transfers at the lines of solve.c")
{
    const char *summary = SUCCEEDS("ferry run --enable-tag ferry -- $BUILD/examples/solve").err;
    CONTAINS(summary, "\n  ferry.solver.cg ");
    CONTAINS(summary, "\n    ferry.kernel.spmv ");
    CONTAINS(summary, "Times are the host's");
    CHECK(occurrences(summary, ".c:") >= 4 &&
          occurrences(summary, ".c:") == occurrences(summary, "solve.c:"));
    CHECK(widest_line(summary) <= 100);
    EQUAL(occurrences(summary, "FERRY_BACKEND=sim shows them"), on_backend("host"));
}

TEST("the ledger on this device is the same as on sim")
{
    SKIP_UNLESS(on_backend("cuda"), "it compares a GPU with sim");
    CHECK(json_equal(ledger_on("sim", ""), ledger_on("cuda", "")));
    const char *matrix = "\"$FERRY_TEST_DATA\"/matrices/1138_bus.mtx";
    CHECK(!getenv("FERRY_TEST_DATA") || json_equal(ledger_on("sim", matrix), ledger_on("cuda", matrix)));
}

/* The reference figures are from SciPy 1.10, which sums in another order: hence the tolerances. */
TEST("public matrices give the reference figures")
{
    SKIP_UNLESS(getenv("FERRY_TEST_DATA"), "FERRY_TEST_DATA is not set");
    static const struct {
        const char *name;
        double rows, nonzeros, rhs_norm, iterations;
    } cases[] = {{"LFAT5", 14, 46, 8885793.05552, 7},
                 {"1138_bus", 1138, 4054, 1460.03120815, 936},
                 {"ani1", 36, 208, 0, 33}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *result = solve(0, format("\"$FERRY_TEST_DATA\"/matrices/%s.mtx", cases[i].name));
        CHECK(number_in(result, "rows") == cases[i].rows &&
              number_in(result, "nonzeros") == cases[i].nonzeros);
        if (cases[i].rhs_norm > 0)
            NEAR(number_in(result, "rhs_norm"), cases[i].rhs_norm, 1e-11);
        NEAR(number_in(result, "iterations"), cases[i].iterations, 0.04);
        CHECK(number_in(result, "relative_residual") <= 1e-8);
    }
    static const struct {
        const char *name, *flags;
        double iterations;
    } by_gmres[] = {{"LFAT5", "", 10},
                    {"ani1", "", 35},
                    {"west0067", "--restart 100", 67},
                    {"1138_bus", "--restart 1000", 470},
                    {"olm1000", "--restart 1000", 504}};
    /* SciPy 1.17 tests the plain residual alone, as atol does. By default, Ferry also tests the small rows.
     */
    for (size_t i = 0; i < COUNT_OF(by_gmres); i++) {
        const char *run = format("\"$FERRY_TEST_DATA\"/matrices/%s.mtx --method gmres --no-jacobi %s",
                                 by_gmres[i].name, by_gmres[i].flags);
        double atol = 1e-8 * number_in(solve(0, run), "rhs_norm");
        NEAR(number_in(solve(0, format("%s --atol %.17g", run, atol)), "iterations"), by_gmres[i].iterations,
             0.005);
    }
    CHECK(json_is_false(json_object_get(solve(1, "\"$FERRY_TEST_DATA\"/matrices/olm1000.mtx"), "converged")));
    outcome refused = shell("$BUILD/examples/solve \"$FERRY_TEST_DATA\"/matrices/west0067.mtx");
    EQUAL(refused.status, 2);
    CONTAINS(refused.err, "row 1 ");
}
