/* Landau damping, by an electrostatic particle-in-cell method in one dimension. docs/tutorial.md walks
 * through it. */

/* Electrons move over a fixed background of ions, in a periodic box. A ripple in their density oscillates and
 * fades; for the wave number 0.5, linear theory gives the frequency 1.4156 and the damping rate 0.1533.
 * Units are the plasma frequency and the Debye length. */
#include <ferry/ferry.h>

#include <stdlib.h>

FERRY_KERNELS_BEGIN(plasma);

/* Particles deposit into one of many copies of the grid, to reduce contention between atomic adds. */
enum { CELL_BITS = 6, CELLS = 1 << CELL_BITS, COPIES = 256, RUN = 256 };

static const double pi = 3.14159265358979323846, wave_number = 0.5, amplitude = 0.02, dt = 0.1;
static const double dx = 2 * 3.14159265358979323846 / 0.5 / CELLS;

/* Positions are in units of cells, and lie in [0, CELLS). */
static inline double wrapped(double x)
{
    x -= CELLS * floor(x / CELLS);
    return x < CELLS ? x : 0;
}

/* The inverse CDF of a Maxwellian, by Newton's method: the velocity below which `share` of it lies. */
static inline double maxwellian(double share)
{
    double v = 0;
    for (int i = 0; i < 30; i++)
        v -= (0.5 * erfc(-v / sqrt(2.0)) - share) * sqrt(2 * pi) * exp(v * v / 2);
    return v;
}

/* A quiet start: even spacing, and velocities in bit-reversed order. Random noise would drown the wave. */
FERRY_KERNEL(load, i, FERRY_OUT(double, x), FERRY_OUT(double, v), FERRY_VALUE(int64_t, particles))
{
    double even = 2 * pi * ((double)i + 0.5) / (double)particles, phase = even;
    for (int k = 0; k < 8; k++)
        phase = even - amplitude * sin(phase);
    x[i] = wrapped(phase * CELLS / (2 * pi));

    double share = 0, digit = 0.5;
    for (int64_t rest = particles - 1, bits = i; rest > 0; rest /= 2, bits /= 2, digit /= 2)
        share += digit * (double)(bits % 2);
    v[i] = maxwellian(share + digit);
}

FERRY_KERNEL(deposit, i, FERRY_INOUT(double, copies), FERRY_IN(double, x), FERRY_VALUE(double, weight))
{
    double *density = copies + i / RUN % COPIES * CELLS;
    int cell = (int)x[i];
    ferry_atomic_add(&density[cell], weight * (cell + 1 - x[i]));
    ferry_atomic_add(&density[(cell + 1) % CELLS], weight * (x[i] - cell));
}

/* Gauss's law: in a periodic box, the field of a sheet of charge and its background is a sawtooth. */
FERRY_KERNEL(solve_field, cell, FERRY_OUT(double, field), FERRY_IN(double, density))
{
    double sum = 0;
    for (int apart = 1; apart < CELLS; apart++)
        sum += ((double)apart / CELLS - 0.5) * density[(cell + CELLS - apart) % CELLS];
    field[cell] = sum * dx;
}

FERRY_KERNEL(push, i, FERRY_INOUT(double, x), FERRY_INOUT(double, v), FERRY_IN(double, field),
             FERRY_VALUE(double, kick))
{
    int cell = (int)x[i];
    v[i] -= kick * (field[cell] * (cell + 1 - x[i]) + field[(cell + 1) % CELLS] * (x[i] - cell));
    x[i] = wrapped(x[i] + v[i] * (dt / dx));
}

/* One cell's share in the amplitude of the field's first mode. */
static inline double mode_share(const double *field, int64_t cell)
{
    return 2.0 / CELLS * field[cell] * sin(wave_number * dx * (double)cell);
}

FERRY_KERNEL(record_mode, cell, FERRY_INOUT(double, history), FERRY_IN(double, field), FERRY_VALUE(int, step))
{
    ferry_atomic_add(&history[step], mode_share(field, cell));
}

FERRY_KERNELS_END(plasma);

enum { SORT_INTERVAL = 20, BATCH = 100 };

typedef struct {
    int64_t particles, steps;
    bool planted, json;
    ferry_context *ctx;
    ferry_array *x, *v, *cells, *copies, *density, *field, *history;
    double *modes; /* the history, on the host */
} simulation;

static void sort_particles(simulation *s)
{
    FERRY_REGION("sort", "app");
    FERRY_CHECK(ferry_convert(s->cells, s->x));
    FERRY_CHECK(ferry_sort_by_key(s->cells, NULL, (ferry_array *[]){s->x, s->v}, 2, CELL_BITS));
}

static void record(simulation *s, int step)
{
    FERRY_REGION("diagnostics", "app");
    FERRY_CHECK(ferry_dump("field", step, s->field)); /* only with --dump or --compare */
    if (!s->planted) {
        FERRY_CHECK(ferry_launch(record_mode, ferry_each_row(s->field), s->history, s->field, step));
        return;
    }
    double field[CELLS];
    FERRY_CHECK(ferry_to_host(field, s->field, sizeof field)); /* the classic mistake */
    for (int cell = 0; cell < CELLS; cell++)
        s->modes[step] += mode_share(field, cell);
}

static void advance(simulation *s, int step)
{
    FERRY_REGION("step", "app");
    {
        FERRY_REGION("deposit", "app");
        FERRY_CHECK(ferry_fill(s->copies, 0));
        FERRY_CHECK(
            ferry_launch(deposit, ferry_each_row(s->x), s->copies, s->x, CELLS / (double)s->particles));
        FERRY_CHECK(ferry_reduce(s->density, FERRY_SUM, s->copies, 0));
    }
    {
        FERRY_REGION("field", "app");
        FERRY_CHECK(ferry_launch(solve_field, ferry_each_row(s->field), s->field, s->density));
    }
    record(s, step);
    {
        FERRY_REGION("push", "app"); /* a leapfrog, whose first kick is half a step */
        FERRY_CHECK(ferry_launch(push, ferry_each_row(s->x), s->x, s->v, s->field, step == 0 ? dt / 2 : dt));
    }
    if ((step + 1) % SORT_INTERVAL == 0)
        sort_particles(s);
}

static void download_batch(simulation *s, int first, int last)
{
    FERRY_REGION("output", "app");
    ferry_array *batch;
    FERRY_CHECK(ferry_slice(&batch, s->history, 0, first, last, 1));
    FERRY_CHECK(ferry_to_host(s->modes + first, batch, ferry_array_bytes(batch)));
    ferry_release(batch);
}

static void set_up(simulation *s)
{
    FERRY_REGION("set-up", "app");
    FERRY_CHECK(ferry_open(&s->ctx, NULL));
    FERRY_CHECK(ferry_compile_kernels(s->ctx, 0));
    FERRY_CHECK(ferry_zeros(&s->x, s->ctx, FERRY_F64, 1, &s->particles));
    FERRY_CHECK(ferry_zeros(&s->v, s->ctx, FERRY_F64, 1, &s->particles));
    FERRY_CHECK(ferry_zeros(&s->cells, s->ctx, FERRY_I32, 1, &s->particles));
    FERRY_CHECK(ferry_zeros(&s->copies, s->ctx, FERRY_F64, 2, (int64_t[]){COPIES, CELLS}));
    FERRY_CHECK(ferry_zeros(&s->density, s->ctx, FERRY_F64, 1, (int64_t[]){CELLS}));
    FERRY_CHECK(ferry_zeros(&s->field, s->ctx, FERRY_F64, 1, (int64_t[]){CELLS}));
    FERRY_CHECK(ferry_zeros(&s->history, s->ctx, FERRY_F64, 1, &s->steps));
    FERRY_CHECK(ferry_launch(load, ferry_each_row(s->x), s->x, s->v, s->particles));
    sort_particles(s); /* the first sort allocates the workspace, so the steps allocate nothing */
}

/* Fit the peaks of |mode| between t = 1 and 15: their spacing gives the frequency, and a least-squares line
 * through the logarithms of their heights gives the damping rate. */
static bool fit(double *rate, double *frequency, const simulation *s)
{
    double n = 0, sum_t = 0, sum_tt = 0, sum_y = 0, sum_ty = 0, first = 0, last = 0;
    for (int step = (int)(1 / dt); step < 15 / dt && step + 1 < s->steps; step++) {
        double before = log(fabs(s->modes[step - 1])), now = log(fabs(s->modes[step])),
               after = log(fabs(s->modes[step + 1]));
        if (now <= before || now < after)
            continue;
        double shift = (before - after) / (2 * (before - 2 * now + after)); /* to the top of a parabola */
        double t = (step + shift) * dt, y = now - (before - after) * shift / 4;
        first = n++ == 0 ? t : first;
        last = t;
        sum_t += t, sum_tt += t * t, sum_y += y, sum_ty += t * y;
    }
    *rate = -(n * sum_ty - sum_t * sum_y) / (n * sum_tt - sum_t * sum_t);
    *frequency = pi * (n - 1) / (last - first);
    return n >= 2;
}

static int print_result(const simulation *s, double seconds)
{
    double rate, frequency;
    if (!fit(&rate, &frequency, s)) {
        (void)fputs("landau: the wave has too few peaks to fit: take more steps or particles\n", stderr);
        return EXIT_FAILURE;
    }
    if (s->json)
        printf("{\"backend\": \"%s\", \"damping_rate\": %.9g, \"frequency\": %.9g, \"first_mode\": %.12g, "
               "\"step_seconds\": %.6g}\n",
               ferry_backend_name(s->ctx), rate, frequency, s->modes[s->steps - 1],
               seconds / (double)s->steps);
    else
        printf("damping rate %.4f (theory 0.1533), frequency %.4f (theory 1.4156); %.1f us a step on %s\n",
               rate, frequency, 1e6 * seconds / (double)s->steps, ferry_backend_name(s->ctx));
    return EXIT_SUCCESS;
}

static bool read_flags(simulation *s, char **flag)
{
    for (; *flag; flag++) {
        int64_t *number = strcmp(*flag, "--particles") == 0 ? &s->particles
                          : strcmp(*flag, "--steps") == 0   ? &s->steps
                                                            : NULL;
        char *end;
        if (strcmp(*flag, "--json") == 0)
            s->json = true;
        else if (strcmp(*flag, "--plant-download") == 0)
            s->planted = true;
        else if (!number || !*++flag || (*number = strtoll(*flag, &end, 10)) < 1 ||
                 *number > INT32_MAX - BATCH || *end)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    simulation s = {.particles = 131072, .steps = 200};
    if (argc < 1 || !read_flags(&s, argv + 1) || !(s.modes = calloc((size_t)s.steps, sizeof *s.modes))) {
        (void)fputs("Usage: landau [--json] [--plant-download] [--particles 131072] [--steps 200]\n", stderr);
        return 2;
    }
    set_up(&s);

    ferry_timing loop;
    {
        FERRY_TIMED_REGION(loop, s.ctx, "time loop");
        for (int step = 0; step < s.steps; step++) {
            advance(&s, step);
            if (!s.planted && ((step + 1) % BATCH == 0 || step + 1 == s.steps))
                download_batch(&s, step / BATCH * BATCH, step + 1);
        }
    }
    int status = print_result(&s, loop.elapsed);

    ferry_array *arrays[] = {s.x, s.v, s.cells, s.copies, s.density, s.field, s.history};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ferry_release(arrays[i]);
    ferry_close(s.ctx);
    free(s.modes);
    return status;
}
