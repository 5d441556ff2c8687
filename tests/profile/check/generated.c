/* A property test of recorded budgets. A seed gives a program with regions, threads, forked workers and
 * periodic output. Its budget must hold in every run of it, and for more steps, and fail if any one
 * worker adds a transfer to its steps. tests/profile/commits has larger programs, with commits to them. */
#include "support/fixtures.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLACES = 10, MAX_THREADS = 3, MAX_BYTES = 64, SEEDS = 6, REPEATS = 10 };

typedef enum { IN_SET_UP, BEFORE_STEP, IN_STEP, AFTER_STEP, AT_THE_END, MOMENTS } moment;

/** A line that transfers. In the loop, it does so in the steps that are `phase` past a multiple of `period`.
 */
typedef struct {
    moment when;
    const char *region, *function;
    ferry_kinds kind;
    int bytes, repeats, period, phase;
    bool is_lazy;      /* only in each thread's first step */
    bool is_for_first; /* only on the first thread */
} place;

static struct {
    place places[PLACES];
    const char *step; /* NULL in a program with no regions */
    int steps, threads, forks;
    int added_at; /* the place at which one worker adds one transfer; -1 for none */
} program;

static int draw(unsigned *state, int limit)
{
    return rand_r(state) / 16 % limit;
}

static void generate(unsigned seed)
{
    static const char *const regions[] = {NULL, NULL, "halo", "output"}, *const functions[] = {"f", "g", "h"};
    static const ferry_kinds kinds[] = {FERRY_TO_HOST, FERRY_TO_DEVICE, FERRY_WAIT};
    static const int periods[] = {1, 1, 3, 7, 10};
    program.step = seed % SEEDS == 0 ? NULL : seed % 2 ? "step" : "time step";
    program.threads = (int)(seed % (MAX_THREADS + 1));
    program.forks = (int)(seed % 3);
    unsigned state = seed;
    program.steps = 30 + draw(&state, 20);
    for (int i = 0; i < PLACES; i++) {
        place *line = &program.places[i];
        line->when = (moment)(i % MOMENTS);
        line->region = program.step ? regions[draw(&state, COUNT_OF(regions))] : NULL;
        line->function = functions[draw(&state, COUNT_OF(functions))];
        line->kind = kinds[draw(&state, COUNT_OF(kinds))];
        line->bytes = 1 + draw(&state, MAX_BYTES);
        line->repeats = draw(&state, 3);
        line->period = periods[draw(&state, COUNT_OF(periods))];
        line->phase = draw(&state, line->period);
        line->is_lazy = draw(&state, 6) == 0;
        line->is_for_first = draw(&state, 4) == 0;
    }
}

typedef struct {
    ferry_context *ctx;
    ferry_array *arrays[PLACES];
    bool is_first, adds;
} worker;

static void transfer(const worker *self, int index, int line)
{
    const place *at = &program.places[index];
    char data[MAX_BYTES] = {0};
    ferry_site site = ferry_site_of("generated.c", at->function, line);
    ferry_region region = at->region ? ferry_region_register(at->region, "app") : 0;
    ferry_region_begin(region);
    FERRY_CHECK(at->kind == FERRY_WAIT ? ferry_sync_at(site, self->ctx)
                : at->kind == FERRY_TO_HOST
                    ? ferry_to_host_at(site, data, self->arrays[index], (size_t)at->bytes)
                    : ferry_to_device_at(site, self->arrays[index], data, (size_t)at->bytes));
    FERRY_CHECK(ferry_region_end(region));
}

static void run_places(const worker *self, moment when, int step)
{
    bool is_in_loop = when != IN_SET_UP && when != AT_THE_END;
    for (int i = (int)when; i < PLACES; i += MOMENTS) {
        const place *at = &program.places[i];
        bool is_due = !is_in_loop || (at->is_lazy ? step == 0 : step % at->period == at->phase);
        for (int k = 0; is_due && (self->is_first || !at->is_for_first) && k < at->repeats; k++)
            transfer(self, i, 100 + i);
        if (self->adds && program.added_at == i && is_in_loop)
            transfer(self, i, 999);
    }
}

static void *work(void *given)
{
    worker *self = given;
    FERRY_CHECK(ferry_open(&self->ctx, NULL));
    for (int i = 0; i < PLACES; i++)
        FERRY_CHECK(ferry_zeros(&self->arrays[i], self->ctx, FERRY_U8, SHAPE(program.places[i].bytes)));
    ferry_region step_region = program.step ? ferry_region_register(program.step, "app") : 0;
    run_places(self, IN_SET_UP, 0);
    for (int step = 0; step < program.steps; step++) {
        run_places(self, BEFORE_STEP, step);
        ferry_region_begin(step_region);
        FERRY_CHECK(ferry_fill(self->arrays[0], 1));
        run_places(self, IN_STEP, step);
        FERRY_CHECK(ferry_region_end(step_region));
        run_places(self, AFTER_STEP, step);
    }
    run_places(self, AT_THE_END, 0);
    for (int i = 0; i < PLACES; i++)
        ferry_release(self->arrays[i]);
    ferry_close(self->ctx);
    return NULL;
}

static int number_of(const char *variable, int otherwise)
{
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

SCENARIO(generated)
{
    generate((unsigned)number_of("SEED", 0));
    program.steps += number_of("MORE", 0);
    program.added_at = number_of("ADD", -1);
    int adder = program.added_at % (1 + program.threads + program.forks);
    for (int i = 0; i < program.forks; i++)
        if (fork() == 0) {
            work(&(worker){.adds = adder == 1 + program.threads + i});
            _exit(0);
        }
    pthread_t threads[MAX_THREADS] = {0};
    worker workers[MAX_THREADS];
    for (int i = 0; i < program.threads; i++) {
        workers[i] = (worker){.adds = adder == 1 + i};
        CHECK(pthread_create(&threads[i], NULL, work, &workers[i]) == 0);
    }
    work(&(worker){.is_first = true, .adds = adder == 0});
    for (int i = 0; i < program.threads; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < program.forks; i++) /* a sanitizer may have a child of its own, which never ends */
        wait(NULL);
}

TEST("a generated program's budget holds 10 times in a row and for more steps, and fails a transfer "
     "that is added to a loop")
{
    SKIP_UNLESS(on_backend("sim"), "it runs once, with sim");
    for (int seed = number_of("FERRY_TEST_SEED", 1), end = seed + number_of("FERRY_TEST_SEEDS", SEEDS);
         seed < end; seed++) {
        const char *run = format("SEED=%d ferry run -o none --enable-tag ''", seed),
                   *check = format("%s --budget seed%d.budget -- $SELF generated", run, seed);
        SUCCEEDS("%s --write-budget seed%d.budget -- $SELF generated", run, seed);
        SUCCEEDS("for i in $(seq %d); do %s || exit; done", REPEATS, check);
        SUCCEEDS("for more in 1 2 9 31 200; do MORE=$more %s || exit; done", check);
        for (int added = 0; added < PLACES; added++) {
            if (added % MOMENTS == IN_SET_UP || added % MOMENTS == AT_THE_END)
                continue;
            outcome result = shell("ADD=%d %s", added, check);
            EXPECT(result.status == 3 && strstr(result.err, "generated.c:999"),
                   "seed %d, with a transfer added at place %d:\n%s", seed, added, result.err);
        }
        release_all();
    }
}
