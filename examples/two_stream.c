/* The two-stream instability, by an electrostatic particle-in-cell method in three dimensions. */

/* Two cold beams of electrons pass through each other along the diagonal of a periodic cube, over a fixed
 * background of ions. Their speed makes the longest wave along that diagonal the fastest to grow: by linear
 * theory, at 1 / sqrt(8) = 0.354 plasma frequencies. Units are that frequency and a cell. A step is one
 * graph, with no transfer. */
#include <ferry/ferry.h>

#include <stdlib.h>

FERRY_KERNELS_BEGIN(plasma);

enum { PER_CELL = 16 }; /* a lattice of 2 by 2 by 2 for each beam */

static const double dt = 0.2;

typedef struct {
    int cell[3][2]; /* along each axis, the two cells on either side of a particle */
    double weight[3][2];
} cloud;

static inline cloud cloud_at(const double x[3], int side)
{
    cloud around;
    for (int d = 0; d < 3; d++) {
        int low = (int)x[d];
        around.cell[d][0] = low;
        around.cell[d][1] = low + 1 < side ? low + 1 : 0;
        around.weight[d][1] = x[d] - low;
        around.weight[d][0] = 1 - around.weight[d][1];
    }
    return around;
}

/* For a particle that has moved less than the cube's side. */
static inline double wrapped(double x, int side)
{
    x += x < 0 ? side : 0;
    return x - (x >= side ? side : 0);
}

static inline void spread(FERRY_TARGET(double, 3) density, const double x[3])
{
    cloud c = cloud_at(x, (int)density.shape[0]);
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            for (int k = 0; k < 2; k++)
                ferry_deposit(density, c.cell[0][i], c.cell[1][j], c.cell[2][k],
                              c.weight[0][i] * c.weight[1][j] * c.weight[2][k] / PER_CELL);
}

/* `state` has a row for each of x, y, z and the three velocities. A slight shift of the lattice seeds the
 * wave. */
FERRY_KERNEL(load, n, FERRY_OUT(double, state, 2), FERRY_VALUE(int, side))
{
    const double wave_number = 2 * 3.14159265358979323846 / side, speed = sqrt(3.0 / 8) / (3 * wave_number);
    double x[3];
    for (int64_t d = 2, cell = n / PER_CELL; d >= 0; d--, cell /= side)
        x[d] = (double)(cell % side) + (n >> (2 - d) & 1 ? 0.75 : 0.25);
    double shift = 1e-6 / wave_number * sin(wave_number * (x[0] + x[1] + x[2]));
    for (int d = 0; d < 3; d++) {
        FERRY_AT(state, d, n) = wrapped(x[d] + shift, side);
        FERRY_AT(state, 3 + d, n) = n & 8 ? speed : -speed;
    }
}

FERRY_KERNEL(weigh, n, FERRY_DEPOSIT(double, density, 3), FERRY_IN(double, state, 2))
{
    const double x[3] = {FERRY_AT(state, 0, n), FERRY_AT(state, 1, n), FERRY_AT(state, 2, n)};
    spread(density, x);
}

/* The force on an electron is minus the gradient of its potential energy. The kernel also clears the density
 * for the next step, and counts this one. */
FERRY_KERNEL(differentiate, (i, j, k), FERRY_OUT(double, force, 4), FERRY_IN(double, potential, 3),
             FERRY_OUT(double, density, 3), FERRY_REDUCE(FERRY_SUM, double, energy),
             FERRY_INOUT(int64_t, step))
{
    int64_t last = potential.shape[0] - 1;
    double x = FERRY_AT(potential, i ? i - 1 : last, j, k) - FERRY_AT(potential, i < last ? i + 1 : 0, j, k);
    double y = FERRY_AT(potential, i, j ? j - 1 : last, k) - FERRY_AT(potential, i, j < last ? j + 1 : 0, k);
    double z = FERRY_AT(potential, i, j, k ? k - 1 : last) - FERRY_AT(potential, i, j, k < last ? k + 1 : 0);
    FERRY_AT(force, 0, i, j, k) = x / 2;
    FERRY_AT(force, 1, i, j, k) = y / 2;
    FERRY_AT(force, 2, i, j, k) = z / 2;
    ferry_contribute(energy, (x * x + y * y + z * z) / 8);
    FERRY_AT(density, i, j, k) = 0;
    if (i + j + k == 0)
        ++*step;
}

/* A leapfrog step. */
FERRY_KERNEL(push, n, FERRY_INOUT(double, state, 2), FERRY_IN(double, force, 4),
             FERRY_DEPOSIT(double, density, 3), FERRY_OUT(double, history),
             FERRY_DEVICE_VALUE(double, energy), FERRY_DEVICE_VALUE(int64_t, step))
{
    if (n == 0)
        history[step - 1] = energy;
    int side = (int)density.shape[0];
    double x[3], v[3];
    for (int d = 0; d < 3; d++)
        x[d] = FERRY_AT(state, d, n), v[d] = FERRY_AT(state, 3 + d, n);
    cloud c = cloud_at(x, side);
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            for (int k = 0; k < 2; k++)
                for (int d = 0; d < 3; d++)
                    v[d] += dt * (c.weight[0][i] * c.weight[1][j] * c.weight[2][k]) *
                            FERRY_AT(force, d, c.cell[0][i], c.cell[1][j], c.cell[2][k]);
    for (int d = 0; d < 3; d++) {
        FERRY_AT(state, 3 + d, n) = v[d];
        FERRY_AT(state, d, n) = x[d] = wrapped(x[d] + dt * v[d], side);
    }
    spread(density, x);
}

FERRY_KERNELS_END(plasma);

typedef struct {
    int64_t cells, steps, every, restart;
    const char *folder; /* of the checkpoints */
    bool json;
    ferry_context *ctx;
    ferry_array *state, *density, *potential, *force, *energy, *step, *history;
    ferry_solver *gauss;
    ferry_graph *advance;
} simulation;

/* A checkpoint's two files have its step in their names, so a run that is killed between them mixes up no
 * checkpoints. */
static void transfer_checkpoint(simulation *s, int64_t step, bool saves)
{
    FERRY_REGION("checkpoint", "app");
    ferry_array *so_far;
    FERRY_CHECK(ferry_slice(&so_far, s->history, 0, 0, step, 1));
    for (int i = 0; i < 2; i++) {
        char path[4200];
        (void)snprintf(path, sizeof path, "%.4096s/%s-%lld.npy", s->folder, i ? "particles" : "energies",
                       (long long)step);
        FERRY_CHECK(saves ? ferry_save(path, i ? s->state : so_far)
                          : ferry_load_into(i ? s->state : so_far, path));
    }
    ferry_release(so_far);
}

static void set_up(simulation *s)
{
    FERRY_REGION("set-up", "app");
    int64_t side = s->cells, particles = PER_CELL * side * side * side;
    FERRY_CHECK(ferry_open(&s->ctx, NULL));
    FERRY_CHECK(ferry_compile_kernels(s->ctx, 0));
    FERRY_CHECK(ferry_zeros(&s->state, s->ctx, FERRY_F64, 2, (int64_t[]){6, particles}));
    FERRY_CHECK(ferry_zeros(&s->density, s->ctx, FERRY_F64, 3, (int64_t[]){side, side, side}));
    FERRY_CHECK(ferry_zeros(&s->potential, s->ctx, FERRY_F64, 3, (int64_t[]){side, side, side}));
    FERRY_CHECK(ferry_zeros(&s->force, s->ctx, FERRY_F64, 4, (int64_t[]){3, side, side, side}));
    FERRY_CHECK(ferry_zeros(&s->energy, s->ctx, FERRY_F64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&s->step, s->ctx, FERRY_I64, 0, NULL));
    FERRY_CHECK(ferry_zeros(&s->history, s->ctx, FERRY_F64, 1, &s->steps));
    /* By default the grid is periodic with a spacing of 1, and the solver ignores the mean density: that of
     * the ions. */
    FERRY_CHECK(ferry_solver_create_poisson(&s->gauss, s->density, NULL, NULL));

    ferry_items each_particle = ferry_each(s->ctx, particles);
    if (s->restart)
        transfer_checkpoint(s, s->restart, false);
    else
        FERRY_CHECK(ferry_launch(load, each_particle, s->state, (int)side));
    FERRY_CHECK(ferry_fill(s->step, (double)s->restart));
    FERRY_CHECK(ferry_launch(weigh, each_particle, s->density, s->state));

    FERRY_CHECK(ferry_capture_begin(s->ctx));
    FERRY_CHECK(ferry_solve(s->potential, s->gauss, s->density));
    FERRY_CHECK(ferry_launch(differentiate, ferry_each_element(s->density), s->force, s->potential,
                             s->density, s->energy, s->step));
    FERRY_CHECK(
        ferry_launch(push, each_particle, s->state, s->force, s->density, s->history, s->energy, s->step));
    FERRY_CHECK(ferry_capture_end(&s->advance, s->ctx));
}

static void take_step(simulation *s)
{
    FERRY_REGION("step", "app");
    FERRY_CHECK(ferry_replay(s->advance));
}

/* From t = 15 to 25 the growing wave has outrun the others, and is still small. The field's energy grows at
 * twice its rate, which a least-squares line through the logarithms gives. */
enum { FIRST_FITTED = 75, LAST_FITTED = 124 };

static double growth_rate(const double *energies)
{
    double covariance = 0, variance = 0;
    for (int step = FIRST_FITTED; step <= LAST_FITTED; step++) {
        double t = dt * (step - (FIRST_FITTED + LAST_FITTED) / 2.0);
        covariance += t * log(energies[step]);
        variance += t * t;
    }
    return covariance / variance / 2;
}

static void print_result(const simulation *s, const double *energies, double step_seconds)
{
    char rate[40] = "null";
    if (s->steps > LAST_FITTED)
        (void)snprintf(rate, sizeof rate, s->json ? "%.9g" : "%.4f", growth_rate(energies));
    if (s->json)
        printf(
            "{\"backend\": \"%s\", \"growth_rate\": %s, \"field_energy\": %.17g, \"step_seconds\": %.6g}\n",
            ferry_backend_name(s->ctx), rate, energies[s->steps - 1], step_seconds);
    else
        printf("growth rate %s (theory 0.3536); %.1f us a step on %s\n",
               s->steps > LAST_FITTED ? rate : "unknown before step 125", 1e6 * step_seconds,
               ferry_backend_name(s->ctx));
}

static bool read_flags(simulation *s, char **flag)
{
    for (; *flag; flag++) {
        int64_t *number = strcmp(*flag, "--cells") == 0     ? &s->cells
                          : strcmp(*flag, "--steps") == 0   ? &s->steps
                          : strcmp(*flag, "--every") == 0   ? &s->every
                          : strcmp(*flag, "--restart") == 0 ? &s->restart
                                                            : NULL;
        char *end;
        if (strcmp(*flag, "--json") == 0)
            s->json = true;
        else if (strcmp(*flag, "--checkpoints") == 0 && flag[1])
            s->folder = *++flag;
        else if (!number || !*++flag || (*number = strtoll(*flag, &end, 10)) < 1 || *number > INT32_MAX ||
                 *end)
            return false;
    }
    return s->cells >= 4 && s->cells <= 1024 && s->restart < s->steps &&
           (s->folder || (!s->restart && !s->every));
}

int main(int argc, char **argv)
{
    simulation s = {.cells = 24, .steps = 125};
    double *energies =
        argc > 0 && read_flags(&s, argv + 1) ? calloc((size_t)s.steps, sizeof *energies) : NULL;
    if (!energies) {
        (void)fputs(
            "Usage: two_stream [--json] [--cells 24] [--steps 125] [--checkpoints FOLDER [--every N] "
            "[--restart STEP]]\n"
            "A side has 4 to 1024 cells. The run saves a checkpoint in FOLDER at its end and every N steps.\n"
            "It starts from the one of STEP, which is before the last.\n",
            stderr);
        return 2;
    }
    set_up(&s);

    ferry_timing loop;
    {
        FERRY_TIMED_REGION(loop, s.ctx, "time loop");
        for (int64_t step = s.restart + 1; step <= s.steps; step++) {
            take_step(&s);
            if (s.folder && (step == s.steps || (s.every && step % s.every == 0)))
                transfer_checkpoint(&s, step, true);
        }
    }
    FERRY_CHECK(ferry_to_host(energies, s.history, ferry_array_bytes(s.history)));
    print_result(&s, energies, loop.elapsed / (double)(s.steps - s.restart));

    ferry_graph_free(s.advance);
    ferry_solver_free(s.gauss);
    ferry_array *arrays[] = {s.state, s.density, s.potential, s.force, s.energy, s.step, s.history};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ferry_release(arrays[i]);
    ferry_close(s.ctx);
    free(energies);
    return EXIT_SUCCESS;
}
