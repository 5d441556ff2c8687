/* Tests examples/shallow_water: its wave against a solution of the radial equations, its mass, and its
 * budget. */
#include "support/fixtures.h"

enum { RINGS = 2000 };

/* The same dam break on rings of 1 cm, by the Lax-Friedrichs method with a fixed step: the outer crest at 4
 * s. */
static void radial_crest(double *depth, double *distance)
{
    const double g = 9.81, dr = 0.01, dt = 0.00125;
    static double h[RINGS + 2], q[RINGS + 2], mass[RINGS + 1], momentum[RINGS + 1];
    for (int i = 0; i < RINGS + 2; i++)
        h[i] = (i - 0.5) * dr < 2.5 ? 2.5 : 0.5, q[i] = 0;
    for (int step = 0; step < 3200; step++) {
        h[0] = h[1], q[0] = -q[1];
        for (int i = 0; i <= RINGS; i++) {
            double left = q[i] * q[i] / h[i] + g * h[i] * h[i] / 2;
            double right = q[i + 1] * q[i + 1] / h[i + 1] + g * h[i + 1] * h[i + 1] / 2;
            mass[i] = (q[i] + q[i + 1] - dr / dt * (h[i + 1] - h[i])) / 2;
            momentum[i] = (left + right - dr / dt * (q[i + 1] - q[i])) / 2;
        }
        for (int i = 1; i <= RINGS; i++) {
            q[i] -= dt / dr * (momentum[i] - momentum[i - 1] + q[i] * q[i] / h[i] / (i - 0.5));
            h[i] -= dt / dr * (i * mass[i] - (i - 1) * mass[i - 1]) / (i - 0.5);
        }
    }
    *depth = *distance = 0;
    for (int i = RINGS / 2; i <= RINGS; i++)
        if (h[i] > *depth)
            *depth = h[i], *distance = (i - 0.5) * dr;
}

static json_t *run(const char *flags)
{
    const char *budget = on_backend("host") ? "" : "--budget $SOURCE/examples/landau.budget";
    return parse_json(SUCCEEDS("ferry run %s -- $BUILD/examples/shallow_water --json %s", budget, flags).out);
}

TEST("the dam break's crest approaches that of the radial equations, with no transfer in a step")
{
    double depth, distance;
    radial_crest(&depth, &distance);
    json_t *coarse = run("--cells 96"), *fine = run("--cells 256");
    NEAR(number_in(fine, "crest_distance"), distance, 0.06);
    NEAR(number_in(fine, "crest_depth"), depth, 0.1);
    CHECK(fabs(number_in(fine, "crest_depth") - depth) <
          0.7 * fabs(number_in(coarse, "crest_depth") - depth));
    NEAR(number_in(fine, "steps") / number_in(coarse, "steps"), 256.0 / 96, 0.1);
}

TEST("the pool keeps its mass through reflections at the walls, and every index is in range")
{
    CHECK(number_in(run("--cells 48 --time 30"), "mass_error") < 1e-13);
    SUCCEEDS("ferry run --check-indices -- $BUILD/examples/shallow_water --cells 9");
    EQUAL(shell("$BUILD/examples/shallow_water --cells 0").status, 2);
}

TEST("compute-sanitizer finds no bad access and no failed CUDA call")
{
    SKIP_UNLESS(on_backend("cuda") && shell("command -v compute-sanitizer").status == 0,
                "it needs a GPU and compute-sanitizer");
    CONTAINS(
        shell("compute-sanitizer --target-processes all $BUILD/examples/shallow_water --cells 48 --time 0.1")
            .out,
        "ERROR SUMMARY: 0 errors");
}
