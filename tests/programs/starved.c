/* Allocation-failure injection: runs a job that uses most of Ferry with the first allocation failing, then
 * the second, and so on. Each round is a new process, so that one-time initialisation fails too. Prints the
 * number of failures injected. */
#include <dlfcn.h>
#include <errno.h>
#include <ferry/ferry.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    *__libc_memalign(size_t, size_t);
void __libc_free(void *);
// NOLINTEND(bugprone-reserved-identifier)

static long countdown, live;

static bool has_fftw;

/* Allocations by the OpenMP runtime and by FFTW never fail: they would end the program, whatever Ferry does.
 * Ferry loads FFTW from a descriptor. */
#define fails() fails_for(__builtin_return_address(0))
static bool fails_for(const void *caller)
{
    Dl_info module;
    bool is_due = countdown > 0 && --countdown == 0 &&
                  !(dladdr(caller, &module) &&
                    (strstr(module.dli_fname, "omp.so") || strstr(module.dli_fname, "/fd/")));
    errno = is_due ? ENOMEM : errno;
    return is_due;
}

static void *counted(void *memory)
{
    live += memory != NULL;
    return memory;
}

void *malloc(size_t bytes)
{
    return fails() ? NULL : counted(__libc_malloc(bytes));
}

void *calloc(size_t count, size_t bytes)
{
    return fails() ? NULL : counted(__libc_calloc(count, bytes));
}

void *realloc(void *memory, size_t bytes)
{
    if (fails())
        return NULL;
    return memory ? __libc_realloc(memory, bytes) : counted(__libc_malloc(bytes));
}

void *aligned_alloc(size_t alignment, size_t bytes)
{
    return fails() ? NULL : counted(__libc_memalign(alignment, bytes));
}

void *memalign(size_t alignment, size_t bytes)
{
    return fails() ? NULL : counted(__libc_memalign(alignment, bytes));
}

int posix_memalign(void **out, size_t alignment, size_t bytes)
{
    *out = fails() ? NULL : counted(__libc_memalign(alignment, bytes));
    return *out ? 0 : ENOMEM;
}

void free(void *memory)
{
    live -= memory != NULL;
    __libc_free(memory);
}

FERRY_KERNELS_BEGIN(starved);
FERRY_KERNEL(twice, i, FERRY_INOUT(double, x))
{
    x[i] *= 2;
}
FERRY_KERNEL(spread, (i, j), FERRY_DEPOSIT(double, sums, 2), FERRY_REDUCE(FERRY_SUM, double, total))
{
    ferry_deposit(sums, i, j, 1.0);
    ferry_contribute(total, 1.0);
}
FERRY_KERNELS_END(starved);

typedef struct {
    ferry_array *b, *x, *keys, *odd, *total;
    ferry_csr *matrix;
    ferry_solver *solver;
    ferry_graph *graph;
    ferry_counter *counter;
    ferry_mirror *mirror;
    ferry_profile *profile;
    double mirrored[4];
    ferry_array *f, *u, *spectrum, *loaded;
    ferry_solver *by_fft, *by_multigrid, *newton;
} job;

#define TRY(...)                              \
    do {                                      \
        ferry_status status_ = (__VA_ARGS__); \
        if (status_ != FERRY_OK)              \
            return status_;                   \
    } while (0)

static ferry_status square(ferry_array *y, const ferry_array *x, void *user)
{
    (void)user;
    return ferry_binary(y, FERRY_MULTIPLY, x, x);
}

/* Every cell of f becomes 1. With the shift 1 / 4, u is 4, and its root is 2. */
static ferry_status work_on_grids(job *j, ferry_context *ctx)
{
    TRY(ferry_empty(&j->f, ctx, FERRY_F64, 2, (int64_t[]){4, 4}));
    TRY(ferry_zeros(&j->u, ctx, FERRY_F64, 2, (int64_t[]){4, 4}));
    TRY(ferry_zeros(&j->spectrum, ctx, FERRY_C128, 2, (int64_t[]){4, 3}));
    TRY(ferry_fill(j->f, 0));
    ferry_items items = ferry_each_element(j->f);
    TRY(ferry_launch_by_name("spread", &items, (ferry_argument[]){{.array = j->f}, {.array = j->total}}, 2));
    ferry_poisson equation = {.size = sizeof equation, .shift = 0.25, .method = FERRY_POISSON_MULTIGRID};
    TRY(ferry_solver_create_poisson(&j->by_multigrid, j->u, &equation, NULL));
    TRY(ferry_solve(j->u, j->by_multigrid, j->f));
    if (has_fftw) {
        equation.method = FERRY_POISSON_FFT;
        TRY(ferry_solver_create_poisson(&j->by_fft, j->u, &equation, NULL));
        TRY(ferry_solve(j->u, j->by_fft, j->f));
        TRY(ferry_fft(j->spectrum, j->u, 2));
    }
    TRY(ferry_solver_create_newton(&j->newton, square, j->f, NULL, NULL));
    TRY(ferry_solve(j->f, j->newton, j->u));
    TRY(ferry_save("starved.npy", j->f));
    TRY(ferry_load(&j->loaded, ctx, "starved.npy"));
    double sum;
    TRY(ferry_sum(j->total, j->loaded));
    TRY(ferry_item(&sum, j->total));
    return sum > 31.999 && sum < 32.001 ? FERRY_OK : FERRY_ERR_MISMATCH;
}

static ferry_status work(job *j, ferry_context *ctx)
{
    FERRY_REGION("job", "app");
    double sum;
    TRY(ferry_count_transfers(&j->counter));
    TRY(ferry_from_host(&j->b, ctx, FERRY_F64, 1, (int64_t[]){4}, (double[]){8, 6, 4, 2}));
    TRY(ferry_from_host(&j->keys, ctx, FERRY_I32, 1, (int64_t[]){4}, (int32_t[]){3, 2, 1, 0}));
    TRY(ferry_zeros(&j->x, ctx, FERRY_F64, 1, (int64_t[]){4}));
    TRY(ferry_zeros(&j->total, ctx, FERRY_F64, 0, NULL));
    TRY(ferry_sort_by_key(j->keys, NULL, &j->b, 1, 2));
    TRY(ferry_csr_read(&j->matrix, ctx, FERRY_F64, "twice.mtx"));
    TRY(ferry_solver_create(&j->solver, j->matrix, NULL));
    TRY(ferry_solve(j->x, j->solver, j->b));
    TRY(ferry_slice(&j->odd, j->x, 0, 1, 4, 2));
    TRY(ferry_capture_begin(ctx));
    ferry_status launched = ferry_launch(twice, ferry_each_row(j->odd), j->odd);
    TRY(ferry_capture_end(&j->graph, ctx));
    TRY(launched);
    TRY(ferry_replay(j->graph));
    ferry_array *mirrored;
    TRY(ferry_mirror_create(&j->mirror, ctx, FERRY_F64, 1, (int64_t[]){4}, j->mirrored));
    TRY(ferry_mirror_device(&mirrored, j->mirror, FERRY_READ));
    TRY(ferry_axpy(j->x, 1, mirrored));
    TRY(ferry_sum(j->total, j->x));
    TRY(ferry_item(&sum, j->total));
    TRY(work_on_grids(j, ctx));
    TRY(ferry_profile_take(&j->profile));
    TRY(ferry_profile_save("starved.json"));
    return sum > 19.999 && sum < 20.001 ? FERRY_OK
                                        : FERRY_ERR_MISMATCH; /* 1 + 2 * 2 + 3 + 2 * 4, and the mirror */
}

static ferry_status run(ferry_context **ctx)
{
    job j = {.mirrored = {1, 1, 1, 1}};
    ferry_status status = *ctx ? FERRY_OK : ferry_open(ctx, NULL);
    status = status == FERRY_OK ? work(&j, *ctx) : status;
    ferry_profile_free(j.profile);
    ferry_mirror_free(j.mirror);
    ferry_graph_free(j.graph);
    ferry_solver *solvers[] = {j.solver, j.by_fft, j.by_multigrid, j.newton};
    for (size_t i = 0; i < sizeof solvers / sizeof *solvers; i++)
        ferry_solver_free(solvers[i]);
    ferry_csr_free(j.matrix);
    ferry_counter_free(j.counter);
    ferry_array *arrays[] = {j.b, j.x, j.keys, j.odd, j.total, j.f, j.u, j.spectrum, j.loaded};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ferry_release(arrays[i]);
    return status;
}

enum { SURVIVED, BROKE, NO_MORE };

/* Run the job with allocation number `victim` failing. Memory kept by one-time initialisation is no leak, so
 * only a warm round, which first runs the job twice, checks for leaks. */
static int round_of(long victim, bool is_warm)
{
    alarm(10); /* a hang is a failure too */
    ferry_context *ctx = NULL;
    for (int i = 0; is_warm && i < 2; i++) {
        FERRY_CHECK(run(&ctx));
        ferry_close(ctx);
        ctx = NULL;
    }
    if (is_warm)
        (void)ferry_guard_pop(); /* a thread's first error allocates its message buffer, which is kept */
    long before = live;
    countdown = victim;
    ferry_status status = run(&ctx);
    if (countdown > 0)
        return status == FERRY_OK ? NO_MORE : BROKE;
    bool is_named = status == FERRY_OK || strstr(ferry_last_error(), "memory");
    if (!is_named)
        (void)fprintf(stderr, "the error is not about memory: %s\n", ferry_last_error());
    FERRY_CHECK(run(&ctx));
    ferry_close(ctx);
    if (is_warm && live != before) /* fewer blocks would mean an uncounted allocator, which hides leaks */
        (void)fprintf(stderr, "%ld blocks leaked after: %s\n", live - before, ferry_last_error());
    return is_named && (!is_warm || live == before) ? SURVIVED : BROKE;
}

int main(void)
{
    FILE *file = fopen("twice.mtx", "w");
    if (!file ||
        fputs("%%MatrixMarket matrix coordinate real general\n4 4 4\n1 1 2\n2 2 2\n3 3 2\n4 4 2\n", file) <
            0 ||
        fclose(file) != 0)
        return 1;
    has_fftw = dlopen("libfftw3.so.3", RTLD_NOW) && dlopen("libfftw3f.so.3", RTLD_NOW);
    long faults = 0, broken = 0;
    for (int is_warm = 0; is_warm <= 1; is_warm++)
        for (long victim = 1; broken < 20; victim++, faults++) {
            int status;
            if (fork() == 0)
                _exit(round_of(victim, is_warm));
            wait(&status);
            if (WIFEXITED(status) && WEXITSTATUS(status) == NO_MORE)
                break;
            if (status != 0)
                broken += fprintf(stderr, "allocation %ld of a %s run: status %#x\n", victim,
                                  is_warm ? "warm" : "first", status) > 0;
        }
    printf("%ld allocations failed\n", faults);
    return broken > 0;
}
