/* A time loop that builds in two variants: with a needless download in every step, and without. */

/* A field relaxes toward a target while the program watches the distance between them. Built with
 * PLANTED_DOWNLOAD, each step downloads the field to measure that distance; without it, the measurement stays
 * on the device. relax.budget fails the first and passes the second:
 *
 *     ferry run --backend sim --budget relax.budget -- ./relax-planted
 */
#include <ferry/ferry.h>

#include <math.h>

enum { CELLS = 4096, STEPS = 50 };

typedef struct {
    ferry_array *field, *target, *gap, *distance;
} simulation;

static void step(simulation *s)
{
    FERRY_REGION("step", "app");
    FERRY_CHECK(ferry_binary(s->gap, FERRY_SUBTRACT, s->target, s->field));
    FERRY_CHECK(ferry_axpy(s->field, 0.1, s->gap));
#ifdef PLANTED_DOWNLOAD
    static double gap[CELLS];
    FERRY_CHECK(ferry_to_host(gap, s->gap, sizeof gap));
    double squares = 0;
    for (int i = 0; i < CELLS; i++)
        squares += gap[i] * gap[i];
    FERRY_CHECK(ferry_fill(s->distance, sqrt(squares)));
#else
    FERRY_CHECK(ferry_norm(s->distance, s->gap));
#endif
}

int main(void)
{
    static double target[CELLS];
    for (int i = 0; i < CELLS; i++)
        target[i] = sin(0.01 * i);
    const int64_t shape[] = {CELLS};
    ferry_context *ctx;
    simulation s;
    FERRY_CHECK(ferry_open(&ctx, NULL));
    FERRY_CHECK(ferry_from_host(&s.target, ctx, FERRY_F64, 1, shape, target));
    FERRY_CHECK(ferry_zeros(&s.field, ctx, FERRY_F64, 1, shape));
    FERRY_CHECK(ferry_zeros(&s.gap, ctx, FERRY_F64, 1, shape));
    FERRY_CHECK(ferry_zeros(&s.distance, ctx, FERRY_F64, 0, NULL));

    for (int i = 0; i < STEPS; i++)
        step(&s);

    double distance;
    FERRY_CHECK(ferry_item(&distance, s.distance));
    printf("the distance after %d steps is %.6f\n", STEPS, distance);
    ferry_release(s.field);
    ferry_release(s.target);
    ferry_release(s.gap);
    ferry_release(s.distance);
    ferry_close(ctx);
    return 0;
}
