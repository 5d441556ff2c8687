/* Landau damping, by an electrostatic particle-in-cell method in one dimension. docs/arrays/tutorial.md walks
 * through it. */

/* Electrons move over a fixed background of ions, in a periodic box. A ripple in their density oscillates and
 * fades; for the wave number 0.5, linear theory gives the frequency 1.4156 and the damping rate 0.1533.
 * Units are the plasma frequency and the Debye length. */
#include <ferry/ferry.h>

#include <stdlib.h>

FERRY_KERNELS_BEGIN(plasma);

enum { CELLS = 64 };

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

/* Share a particle's charge between the two nearest cells. */
static inline void spread(FERRY_TARGET(double, 1) density, double x, int64_t particles)
{
    int cell = (int)x;
    double weight = CELLS / (double)particles;
    ferry_deposit(density, cell, weight * (cell + 1 - x));
    ferry_deposit(density, (cell + 1) % CELLS, weight * (x - cell));
}

/* A quiet start: even spacing, and velocities in bit-reversed order. Random noise would drown the wave. */
FERRY_KERNEL(load, i, FERRY_OUT(double, x), FERRY_OUT(double, v), FERRY_DEPOSIT(double, density, 1),
             FERRY_VALUE(int64_t, particles))
{
    double even = 2 * pi * ((double)i + 0.5) / (double)particles, phase = even;
    for (int k = 0; k < 8; k++)
        phase = even - amplitude * sin(phase);
    x[i] = wrapped(phase * CELLS / (2 * pi));
    spread(density, x[i], particles);

    double share = 0, digit = 0.5;
    for (int64_t rest = particles - 1, bits = i; rest > 0; rest /= 2, bits /= 2, digit /= 2)
        share += digit * (double)(bits % 2);
    v[i] = maxwellian(share + digit);
}

/* Gauss's law: in a periodic box, the field of a sheet of charge and its background is a sawtooth. `mode` is
 * the amplitude of the field's first mode. A launch takes longer than this work, so the kernel also clears
 * the next density and counts the step. */
FERRY_KERNEL(solve_field, cell, FERRY_OUT(double, field), FERRY_IN(double, density), FERRY_OUT(double, next),
             FERRY_REDUCE(FERRY_SUM, double, mode), FERRY_INOUT(int64_t, step))
{
    double sum = 0;
    for (unsigned apart = 1; apart < CELLS; apart++)
        sum += ((double)apart / CELLS - 0.5) * density[((unsigned)cell + CELLS - apart) % CELLS];
    field[cell] = sum * dx;
    ferry_contribute(mode, 2.0 / CELLS * field[cell] * sin(wave_number * dx * (double)cell));
    next[cell] = 0;
    if (cell == 0)
        ++*step;
}

/* A leapfrog, whose first kick is half a step. */
FERRY_KERNEL(push, i, FERRY_INOUT(double, x), FERRY_INOUT(double, v), FERRY_IN(double, field),
             FERRY_DEPOSIT(double, density, 1), FERRY_VALUE(int64_t, particles), FERRY_OUT(double, history),
             FERRY_DEVICE_VALUE(double, mode), FERRY_DEVICE_VALUE(int64_t, step))
{
    if (i == 0)
        history[step - 1] = mode;
    int cell = (int)x[i];
    double force = -(field[cell] * (cell + 1 - x[i]) + field[(cell + 1) % CELLS] * (x[i] - cell));
    double velocity = v[i] + (step == 1 ? dt / 2 : dt) * force, moved = wrapped(x[i] + velocity * (dt / dx));
    v[i] = velocity;
    x[i] = moved;
    spread(density, moved, particles);
}

FERRY_KERNELS_END(plasma);

typedef struct {
    int64_t particles, steps;
    bool planted, json;
    ferry_context *ctx;
    ferry_array *x, *v, *density[2], *field, *mode, *step, *history;
    ferry_graph *advance[2]; /* the even and the odd steps */
    double *modes;           /* the history, on the host */
} simulation;

static void set_up(simulation *s)
{
    FERRY_REGION("set-up", "app");
    FERRY_CHECK(ferry_open(&s->ctx, NULL));
    FERRY_CHECK(ferry_compile_kernels(s->ctx, 0));
    FERRY_CHECK(ferry_zeros(&s->x, s->ctx, FERRY_F64, 1, &s->particles));
    FERRY_CHECK(ferry_zeros(&s->v, s->ctx, FERRY_F64, 1, &s->particles));
    for (int k = 0; k < 2; k++)
        FERRY_CHECK(ferry_zeros(&s->density[k], s->ctx, FERRY_F64, 1, (int64_t[]){CELLS}));
    FERRY_CHECK(ferry_zeros(&s->field, s->ctx, FERRY_F64, 1, (int64_t[]){CELLS}));
    FERRY_CHECK(ferry_zeros(&s->mode, s->ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&s->step, s->ctx, FERRY_I64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&s->history, s->ctx, FERRY_F64, 1, &s->steps));
    FERRY_CHECK(ferry_launch(load, ferry_each_row(s->x), s->x, s->v, s->density[0], s->particles));

    /* The step's number lives on the device and the densities swap, so two graphs serve every step. */
    for (int k = 0; k < 2; k++) {
        ferry_array *now = s->density[k], *next = s->density[1 - k];
        FERRY_CHECK(ferry_capture_begin(s->ctx));
        FERRY_CHECK(ferry_launch(solve_field, ferry_each_row(now), s->field, now, next, s->mode, s->step));
        FERRY_CHECK(ferry_launch(push, ferry_each_row(s->x), s->x, s->v, s->field, next, s->particles,
                                 s->history, s->mode, s->step));
        FERRY_CHECK(ferry_capture_end(&s->advance[k], s->ctx));
    }
}

static void take_step(simulation *s, int step)
{
    FERRY_REGION("step", "app");
    FERRY_CHECK(ferry_replay(s->advance[step % 2]));
    FERRY_REGION("diagnostics", "app");
    FERRY_CHECK(ferry_dump("field", step, s->field)); /* only with --dump or --compare */
    if (s->planted)
        FERRY_CHECK(ferry_item(&s->modes[step], s->mode)); /* the classic mistake */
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
        else if (!number || !*++flag || (*number = strtoll(*flag, &end, 10)) < 1 || *number > INT32_MAX ||
                 *end)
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
        for (int step = 0; step < s.steps; step++)
            take_step(&s, step);
    }
    if (!s.planted)
        FERRY_CHECK(ferry_to_host(s.modes, s.history, ferry_array_bytes(s.history)));
    int status = print_result(&s, loop.elapsed);

    ferry_graph_free(s.advance[0]);
    ferry_graph_free(s.advance[1]);
    ferry_array *arrays[] = {s.x, s.v, s.density[0], s.density[1], s.field, s.mode, s.step, s.history};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ferry_release(arrays[i]);
    ferry_close(s.ctx);
    free(s.modes);
    return status;
}
