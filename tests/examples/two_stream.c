/* Tests examples/two_stream: its growth rate against linear theory, its budget, and its checkpoints. */
#include "support/fixtures.h"

static json_t *run(const char *settings, const char *flags)
{
    return parse_json(SUCCEEDS("ferry run %s -- $BUILD/examples/two_stream --json %s", settings, flags).out);
}

TEST("the wave grows at the rate of linear theory, with no transfer in a step")
{
    const char *budget = on_backend("host") ? "" : "--budget $SOURCE/examples/landau.budget";
    NEAR(number_in(run(budget, ""), "growth_rate"), 1 / sqrt(8), 0.03);
    CHECK(json_is_null(json_object_get(run("--check-indices", "--cells 5 --steps 20"), "growth_rate")));
}

TEST("a run that restarts from a checkpoint ends with the bits of one that went through")
{
    json_t *whole = run("--repeatable-deposits", "--cells 6 --checkpoints . --every 90");
    SUCCEEDS("mv particles-125.npy whole.npy");
    json_t *resumed = run("--repeatable-deposits", "--cells 6 --checkpoints . --restart 90");
    EQUAL(number_in(resumed, "growth_rate"), number_in(whole, "growth_rate"));
    SUCCEEDS("cmp particles-125.npy whole.npy");
    CONTAINS(shell("$BUILD/examples/two_stream --checkpoints . --restart 90").err, "f64[6,3456]");
}
