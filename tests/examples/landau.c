/* Tests examples/landau: its damping rate and frequency against linear theory, and that the budget, the
 * findings and `ferry diff` all catch the download that --plant-download adds. */
#include "support/fixtures.h"

TEST("Landau damping has the rate and frequency of linear theory, and its step keeps its budget")
{
    const char *budget = on_backend("host") ? "" : "--budget $SOURCE/examples/landau.budget";
    json_t *result =
        parse_json(SUCCEEDS("ferry run %s --save run.json -- $BUILD/examples/landau --json", budget).out);
    NEAR(number_in(result, "damping_rate"), 0.1533, 0.05);
    NEAR(number_in(result, "frequency"), 1.4156, 0.01);
    json_t *transfers = json_object_get(load_json("run.json"), "transfers");
    EQUAL(json_array_size(transfers), 1);
    EQUAL(number_in(json_array_get(transfers, 0), "count"), 1);
}

TEST("the planted download breaks the budget at its line")
{
    SKIP_UNLESS(!on_backend("host"), "the host has no transfers");
    outcome result = shell("ferry run -o none --budget $SOURCE/examples/landau.budget -- "
                           "$BUILD/examples/landau --plant-download --particles 16384");
    EQUAL(result.status, 3);
    CONTAINS(result.err, format("landau.c:%d\n", line_with("examples/landau.c", "classic mistake")));
    EQUAL(shell("$BUILD/examples/landau --steps many").status, 2);
    CONTAINS(shell("$BUILD/examples/landau --particles 100 --steps 5").err, "too few peaks");
}

TEST("the first finding is the planted line, the fixed run has none, and a diff shows the fix")
{
    SKIP_UNLESS(!on_backend("host"), "the host has no transfers");
    const char
        *planted =
            SUCCEEDS("ferry run --device-time --save planted.json -- $BUILD/examples/landau --plant-download")
                .err,
        *first = strstr(planted, "  1. ");
    CHECK(first);
    const char *line = format("%.*s", (int)strcspn(first, "\n") + 1, first);
    CONTAINS(line, "A download in every step");
    CONTAINS(line, format("landau.c:%d: ", line_with("examples/landau.c", "classic mistake")));
    CONTAINS(SUCCEEDS("ferry run --device-time --save fixed.json -- $BUILD/examples/landau").err,
             "Findings: no problem found.");
    CONTAINS(SUCCEEDS("ferry diff planted.json fixed.json").out, "to_host  200 -> 0  1600 -> 0  gone");
    SUCCEEDS("ferry diff --threshold 1e9 planted.json fixed.json"); /* so that no time can fail it */
    EQUAL(shell("ferry diff --threshold 1000 fixed.json planted.json").status, 1);
}
