/* A circular dam break, by the shallow-water equations in two dimensions. The time step follows the fastest
 * wave, and never leaves the device. */

/* A column of water, 2.5 m deep and 2.5 m in radius, collapses into a square pool that is 0.5 m deep and has
 * walls. The method is a first-order finite volume with Rusanov's flux, which conserves mass. */
#include <ferry/ferry.h>

#include <stdlib.h>

FERRY_KERNELS_BEGIN(water);

/* A grid is [QUANTITIES, cells + 2, cells + 2], with a ring of ghost cells. */
enum { DEPTH, FLOW_X, FLOW_Y, QUANTITIES };
enum { TIME, DT, STEPS, CLOCK_LENGTH };

static const double gravity = 9.81, width = 40, radius = 2.5, courant = 0.45;

/* A cell, as seen across one of its faces. */
typedef struct {
    double depth, across, along;
} state;

static inline state state_at(FERRY_VIEW(const double, 3) q, int64_t i, int64_t j, int across)
{
    state s = {FERRY_AT(q, DEPTH, i, j), FERRY_AT(q, across, i, j),
               FERRY_AT(q, FLOW_X + FLOW_Y - across, i, j)};
    return s;
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline state flux(state a, state b)
{
    double u = a.across / a.depth, v = b.across / b.depth;
    double speed = larger(fabs(u) + sqrt(gravity * a.depth), fabs(v) + sqrt(gravity * b.depth));
    double pressure = gravity * (a.depth * a.depth + b.depth * b.depth) / 2;
    state f = {(a.across + b.across - speed * (b.depth - a.depth)) / 2,
               (u * a.across + v * b.across + pressure - speed * (b.across - a.across)) / 2,
               (u * a.along + v * b.along - speed * (b.along - a.along)) / 2};
    return f;
}

static inline double wave_speed(double depth, double flow_x, double flow_y)
{
    return larger(fabs(flow_x), fabs(flow_y)) / depth + sqrt(gravity * depth);
}

static inline double distance_from_centre(int64_t i, int64_t j, double dx)
{
    return hypot(((double)i - 0.5) * dx - width / 2, ((double)j - 0.5) * dx - width / 2);
}

FERRY_KERNEL(fill_pool, (i, j), FERRY_OUT(double, q, 3), FERRY_REDUCE(FERRY_MAX, double, fastest),
             FERRY_VALUE(double, dx))
{
    FERRY_AT(q, DEPTH, i, j) = distance_from_centre(i, j, dx) < radius ? 2.5 : 0.5;
    ferry_contribute(fastest, wave_speed(FERRY_AT(q, DEPTH, i, j), 0, 0));
}

/* A ghost cell mirrors its neighbour, so nothing flows through a wall. */
FERRY_KERNEL(reflect, (c, k), FERRY_INOUT(double, q, 3))
{
    int64_t n = q.shape[1] - 2;
    FERRY_AT(q, c, 0, k) = (c == FLOW_X ? -1 : 1) * FERRY_AT(q, c, 1, k);
    FERRY_AT(q, c, n + 1, k) = (c == FLOW_X ? -1 : 1) * FERRY_AT(q, c, n, k);
    FERRY_AT(q, c, k, 0) = (c == FLOW_Y ? -1 : 1) * FERRY_AT(q, c, k, 1);
    FERRY_AT(q, c, k, n + 1) = (c == FLOW_Y ? -1 : 1) * FERRY_AT(q, c, k, n);
}

/* The last step is cut short, and any after it have a length of zero. */
FERRY_KERNEL(tick, i, FERRY_INOUT(double, clock), FERRY_DEVICE_VALUE(double, fastest),
             FERRY_VALUE(double, dx), FERRY_VALUE(double, end))
{
    double next = fmin(clock[TIME] + courant * dx / fastest, end);
    clock[DT] = next - clock[TIME];
    clock[TIME] = next;
    clock[STEPS] += clock[DT] > 0 ? 1 : 0;
}

FERRY_KERNEL(flow, (i, j), FERRY_OUT(double, next, 3), FERRY_IN(double, q, 3), FERRY_DEVICE_VALUE(double, dt),
             FERRY_REDUCE(FERRY_MAX, double, fastest), FERRY_VALUE(double, dx))
{
    state x = state_at(q, i, j, FLOW_X), y = state_at(q, i, j, FLOW_Y);
    state west = flux(state_at(q, i - 1, j, FLOW_X), x), east = flux(x, state_at(q, i + 1, j, FLOW_X));
    state south = flux(state_at(q, i, j - 1, FLOW_Y), y), north = flux(y, state_at(q, i, j + 1, FLOW_Y));
    double depth = x.depth + dt / dx * (west.depth - east.depth + south.depth - north.depth);
    double flow_x = x.across + dt / dx * (west.across - east.across + south.along - north.along);
    double flow_y = y.across + dt / dx * (west.along - east.along + south.across - north.across);
    FERRY_AT(next, DEPTH, i, j) = depth;
    FERRY_AT(next, FLOW_X, i, j) = flow_x;
    FERRY_AT(next, FLOW_Y, i, j) = flow_y;
    ferry_contribute(fastest, wave_speed(depth, flow_x, flow_y));
}

FERRY_KERNEL(survey, (i, j), FERRY_IN(double, q, 3), FERRY_REDUCE(FERRY_SUM, double, mass),
             FERRY_REDUCE(FERRY_MAX, double, deepest), FERRY_REDUCE(FERRY_ARGMAX, double, where))
{
    ferry_contribute(mass, FERRY_AT(q, DEPTH, i, j));
    ferry_contribute(deepest, FERRY_AT(q, DEPTH, i, j));
    ferry_contribute(where, FERRY_AT(q, DEPTH, i, j));
}

FERRY_KERNELS_END(water);

/* The host looks at the clock after this many steps. */
enum { BATCH = 50 };

typedef struct {
    int64_t cells;
    double end, dx;
    bool json;
    ferry_context *ctx;
    ferry_items interior;
    ferry_array *grids[2], *clock, *dt, *fastest, *mass, *deepest, *where;
    ferry_graph *steps[2]; /* from each grid into the other */
} pool;

static void capture_step(ferry_graph **out, const pool *p, ferry_array *next, ferry_array *q)
{
    ferry_items walls = ferry_each_index(p->ctx, 2, (int64_t[]){0, 1}, (int64_t[]){QUANTITIES, p->cells + 1});
    FERRY_CHECK(ferry_capture_begin(p->ctx));
    FERRY_CHECK(ferry_launch(reflect, walls, q));
    FERRY_CHECK(ferry_launch(tick, ferry_each(p->ctx, 1), p->clock, p->fastest, p->dx, p->end));
    FERRY_CHECK(ferry_launch(flow, p->interior, next, q, p->dt, p->fastest, p->dx));
    FERRY_CHECK(ferry_capture_end(out, p->ctx));
}

static void set_up(pool *p)
{
    FERRY_REGION("set-up", "app");
    FERRY_CHECK(ferry_open(&p->ctx, NULL));
    FERRY_CHECK(ferry_compile_kernels(p->ctx, 0));
    p->dx = width / (double)p->cells;
    p->interior = ferry_each_index(p->ctx, 2, (int64_t[]){1, 1}, (int64_t[]){p->cells + 1, p->cells + 1});
    for (int k = 0; k < 2; k++)
        FERRY_CHECK(ferry_zeros(&p->grids[k], p->ctx, FERRY_F64, 3,
                                (int64_t[]){QUANTITIES, p->cells + 2, p->cells + 2}));
    FERRY_CHECK(ferry_zeros(&p->clock, p->ctx, FERRY_F64, 1, (int64_t[]){CLOCK_LENGTH}));
    FERRY_CHECK(ferry_select(&p->dt, p->clock, 0, DT));
    FERRY_CHECK(ferry_zeros(&p->fastest, p->ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&p->mass, p->ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&p->deepest, p->ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&p->where, p->ctx, FERRY_I64, 1, (int64_t[]){2}));
    FERRY_CHECK(ferry_launch(fill_pool, p->interior, p->grids[0], p->fastest, p->dx));
    for (int k = 0; k < 2; k++)
        capture_step(&p->steps[k], p, p->grids[1 - k], p->grids[k]);
}

typedef struct {
    double mass, depth, distance; /* the last two are of the deepest water */
} diagnostics;

static diagnostics diagnose(const pool *p)
{
    FERRY_REGION("diagnostics", "app");
    diagnostics found;
    int64_t where[2];
    FERRY_CHECK(ferry_launch(survey, p->interior, p->grids[0], p->mass, p->deepest, p->where));
    FERRY_CHECK(ferry_item(&found.mass, p->mass));
    FERRY_CHECK(ferry_item(&found.depth, p->deepest));
    FERRY_CHECK(ferry_to_host(where, p->where, sizeof where));
    found.distance = distance_from_centre(where[0], where[1], p->dx);
    return found;
}

/* A batch has an even number of steps, so it ends on the first grid. Returns the seconds of a step. */
static double run(double clock[CLOCK_LENGTH], const pool *p)
{
    ferry_timing loop;
    int64_t taken = 0;
    {
        FERRY_TIMED_REGION(loop, p->ctx, "time loop");
        do {
            for (int k = 0; k < BATCH; k++, taken++) {
                FERRY_REGION("step", "app");
                FERRY_CHECK(ferry_replay(p->steps[k % 2]));
            }
            FERRY_CHECK(ferry_to_host(clock, p->clock, CLOCK_LENGTH * sizeof *clock));
        } while (clock[TIME] < p->end);
    }
    return loop.elapsed / (double)taken;
}

static bool read_flags(pool *p, char **flag)
{
    for (char *rest = NULL; *flag; flag++) {
        if (strcmp(*flag, "--json") == 0)
            p->json = true;
        else if (strcmp(*flag, "--cells") == 0 && flag[1])
            p->cells = strtoll(*++flag, &rest, 10);
        else if (strcmp(*flag, "--time") == 0 && flag[1])
            p->end = strtod(*++flag, &rest);
        else
            return false;
        if (rest && *rest)
            return false;
    }
    return p->cells >= 1 && p->cells <= INT32_MAX && p->end > 0 && isfinite(p->end);
}

int main(int argc, char **argv)
{
    pool p = {.cells = 256, .end = 4};
    if (argc < 1 || !read_flags(&p, argv + 1)) {
        (void)fputs("Usage: shallow_water [--json] [--cells 256] [--time 4]\n", stderr);
        return 2;
    }
    set_up(&p);
    diagnostics before = diagnose(&p);
    double clock[CLOCK_LENGTH], step_seconds = run(clock, &p);
    diagnostics after = diagnose(&p);
    double mass_error = fabs(after.mass - before.mass) / before.mass;
    if (p.json)
        printf("{\"backend\": \"%s\", \"steps\": %.0f, \"mass_error\": %.3g, \"crest_depth\": %.9g, "
               "\"crest_distance\": %.9g, \"step_seconds\": %.6g}\n",
               ferry_backend_name(p.ctx), clock[STEPS], mass_error, after.depth, after.distance,
               step_seconds);
    else
        printf("after %g s and %.0f steps, the crest is %.3f m deep and %.1f m from the centre\n"
               "mass changed by %.1e; %.1f us a step on %s\n",
               clock[TIME], clock[STEPS], after.depth, after.distance, mass_error, 1e6 * step_seconds,
               ferry_backend_name(p.ctx));

    ferry_graph_free(p.steps[0]);
    ferry_graph_free(p.steps[1]);
    ferry_array *arrays[] = {p.grids[0], p.grids[1], p.clock, p.dt, p.fastest, p.mass, p.deepest, p.where};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ferry_release(arrays[i]);
    ferry_close(p.ctx);
    return EXIT_SUCCESS;
}
