/* Tests what a budget of version 2 adds: frequencies, transfers outside regions, and verdicts that cover
 * every thread and process, however it ends. The expected counts follow from each scenario's loops. */
#include "support/fixtures.h"

#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN "ferry run -o none --backend sim"
#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")

static long number_of(const char *variable, long otherwise)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : otherwise;
}

/* One transfer from a made-up line of "code.c", on a context of its own. */
static void transfer(ferry_kinds kind, int64_t bytes, const char *function, int line)
{
    char data[2048] = {0};
    ferry_context *own;
    ferry_array *array;
    FERRY_CHECK(ferry_open(&own, NULL));
    FERRY_CHECK(ferry_zeros(&array, own, FERRY_U8, 1, &bytes));
    ferry_site site = ferry_site_of("code.c", function, line);
    FERRY_CHECK(kind == FERRY_TO_HOST ? ferry_to_host_at(site, data, array, (size_t)bytes)
                                      : ferry_to_device_at(site, array, data, (size_t)bytes));
    ferry_release(array);
    ferry_close(own);
}

static void steps(long count, bool downloads)
{
    for (long i = 0; i < count; i++) {
        FERRY_REGION("step", "app");
        if (downloads)
            transfer(FERRY_TO_HOST, 8, "step", 10);
    }
}

SCENARIO(periodic)
{
    transfer(FERRY_TO_DEVICE, 100, "main", 1);
    for (long step = 1; step <= number_of("STEPS", 100); step++) {
        steps(1, false);
        if (step % number_of("PERIOD", 10) == 0) {
            FERRY_REGION("output", "app");
            transfer(FERRY_TO_HOST, 64, "output", 20);
            transfer(FERRY_TO_HOST, 8, "output", 21);
            transfer(FERRY_TO_DEVICE, 8, "output", 22);
        }
        if (getenv("BETWEEN"))
            transfer(FERRY_TO_HOST, 8, "main", 30);
    }
}

static outcome checked(const char *variables, const char *budget, const char *scenario)
{
    return shell("%s " RUN " --budget %s -- $SELF %s", variables, budget, scenario);
}

TEST("a budget of version 2 says how often, holds for more and fewer steps, and fails what is more frequent "
     "or new")
{
    ONLY_ONCE();
    write_file("periodic.budget",
               "ferry-budget 2\nregion output\nallow to_device count 1 bytes 8 every 10 steps\n"
               "allow to_host count 2 bytes 72 every 10 steps\nregion step\n"
               "outside\nallow to_device count 1 bytes 100 in total\n");
    static const char *const fine[] = {"", "STEPS=1005", "STEPS=35", "PERIOD=20"};
    for (size_t i = 0; i < COUNT_OF(fine); i++)
        EQUAL(checked(fine[i], "periodic.budget", "periodic").status, 0);
    outcome often = checked("PERIOD=9", "periodic.budget", "periodic");
    EQUAL(often.status, 3);
    CONTAINS(often.err, "\"output\" went over its budget in a run of 100 steps");
    CONTAINS(often.err, "found:  to_host count 22 bytes 792\n");
    CONTAINS(often.err, "excess: to_host count 2 bytes 72\n");
    CHECK(occurrences(often.err, "code.c:20") == 1 && occurrences(often.err, "code.c:21") == 1);
    outcome between = checked("BETWEEN=1", "periodic.budget", "periodic");
    EQUAL(between.status, 3);
    CONTAINS(between.err, "the code outside regions went over");
    CHECK(occurrences(between.err, "code.c:") == 1 && occurrences(between.err, "code.c:30") == 1);
    SUCCEEDS("sed '/^region output/a tolerance 10%%' periodic.budget >loose.budget");
    EQUAL(checked("PERIOD=9", "loose.budget", "periodic").status, 0);
    EQUAL(checked("PERIOD=8", "loose.budget", "periodic").status, 3);
}

TEST("a budget that is recorded from the Landau example holds for more steps, and fails the planted download")
{
    SKIP_UNLESS(!on_backend("host"), "budgets need a device");
    const char *landau = "$BUILD/examples/landau --particles 4096";
    SUCCEEDS(RUN " --write-budget landau.budget -- %s", landau);
    SUCCEEDS("ferry run -o none --budget landau.budget -- %s --steps 450", landau);
    EQUAL(shell("ferry run -o none --budget landau.budget -- %s --plant-download", landau).status, 3);
}

SCENARIO(for_the_sample)
{
    transfer(FERRY_TO_DEVICE, 32, "load", 1);
    transfer(FERRY_TO_DEVICE, number_of("LOADED", 32), "load", 2);
    transfer(FERRY_TO_HOST, number_of("PEEKED", 4), "main", 3);
    for (int step = 1; step <= 55; step++) {
        FERRY_REGION("time step", "app");
        for (long i = 0; i < (step == 1 ? 9 : step == 7 ? number_of("SCALARS", 1) : 0); i++)
            transfer(FERRY_TO_HOST, 8, "step", 4);
        FERRY_REGION("output", "app");
        if (step <= number_of("OUTPUTS", 6))
            transfer(FERRY_TO_HOST, 1024, "output", 5);
    }
}

TEST("each statement of the version 2 sample sets the limit that the manual says")
{
    ONLY_ONCE();
    const char *sample = "\"$SOURCE\"/tests/samples/budget-2.budget";
    EQUAL(checked("", sample, "for_the_sample").status, 0);
    static const char *const over[][2] = {{"LOADED=33", "the function \"load\""},
                                          {"PEEKED=5", "outside regions"},
                                          {"SCALARS=2", "in 1 of 54 checked calls, first in call 7"},
                                          {"OUTPUTS=7", "excess: to_host count 1 bytes 1024"}};
    for (size_t i = 0; i < COUNT_OF(over); i++) {
        outcome result = checked(over[i][0], sample, "for_the_sample");
        EQUAL(result.status, 3);
        CONTAINS(result.err, over[i][1]);
    }
}

SCENARIO(no_regions)
{
    transfer(FERRY_TO_DEVICE, 16, "load", 1);
    transfer(FERRY_TO_HOST, number_of("BYTES", 8), getenv("MOVED") ? "solve" : "save",
             (int)number_of("LINE", 2));
}

TEST("a function's section holds whatever the line numbers, and a run with no loop is recorded in total")
{
    ONLY_ONCE();
    CONTAINS(SUCCEEDS(RUN " --write-budget total.budget -- $SELF no_regions").err, "limited in total");
    EQUAL(checked("MOVED=1", "total.budget", "no_regions").status, 0);
    EQUAL(checked("BYTES=9", "total.budget", "no_regions").status, 3);
    write_file("plain.budget", "ferry-budget 2\nfunction load\nallow to_device count 1 bytes 16 in total\n"
                               "function save\nallow to_host count 1 bytes 8 in total\noutside\n");
    EQUAL(checked("LINE=99", "plain.budget", "no_regions").status, 0);
    EQUAL(checked("MOVED=1", "plain.budget", "no_regions").status, 3);
}

static pthread_barrier_t turn;

/* It copies before and after its own steps, each time while the main thread is inside one. */
static void *copies_around_its_steps(void *unused)
{
    pthread_barrier_wait(&turn);
    transfer(FERRY_TO_DEVICE, 8, "member", 40);
    steps(3, false);
    transfer(FERRY_TO_HOST, 8, "member", 41);
    return unused;
}

static void *waits_in_a_step(void *unused)
{
    ferry_region_begin(ferry_region_register("step", "app"));
    pthread_barrier_wait(&turn);
    pause();
    return unused;
}

SCENARIO(clean_threads)
{
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, copies_around_its_steps, NULL);
    {
        FERRY_REGION("step", "app");
        pthread_barrier_wait(&turn);
        pthread_join(thread, NULL);
    }
    pthread_create(&thread, NULL, waits_in_a_step, NULL);
    pthread_barrier_wait(&turn);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    transfer(FERRY_TO_HOST, 8, "main", 42);
}

SCENARIO(pool)
{
    transfer(FERRY_TO_DEVICE, 8, "main", 1);
    if (fork() == 0) {
        steps(5, getenv("PLANTED"));
        _exit(0);
    }
    wait(NULL);
}

static void write_empty_budget(void)
{
    write_file("empty.budget", "ferry-budget 2\nregion step\n");
}

TEST(
    "an ensemble of threads, a cancelled thread and a pool of forked workers pass when their steps are clean")
{
    ONLY_ONCE();
    write_empty_budget();
    EQUAL(checked("", "empty.budget", "clean_threads").status, 0);
    EQUAL(checked("", "empty.budget", "pool").status, 0);
    EQUAL(checked("PLANTED=1", "empty.budget", "pool").status, 3);
}

TEST("a forked worker that leaves by _exit is in the recorded budget, the report and the saved profile")
{
    ONLY_ONCE();
    SUCCEEDS("PLANTED=1 " RUN " --write-budget pool.budget -- $SELF pool");
    CONTAINS(read_file("pool.budget"), "allow to_host blocking count 1 bytes 8 every step from");
    CONTAINS(SUCCEEDS("PLANTED=1 ferry run --save pool.json -- $SELF pool").err,
             "1 forked process that left no report");
    EQUAL(number_in(transfer_row(load_json("pool.json"), "to_host", "step"), "count"), 5);
}

/* The main thread's share of each step's downloads is SHARE of 8. */
SCENARIO(team)
{
    transfer(FERRY_TO_DEVICE, 8, "main", 1);
    for (int step = 0; step < 10; step++) {
        FERRY_REGION("step", "app");
#pragma omp parallel num_threads(2)
        {
            long share = number_of("SHARE", 0);
            (void)ferry_region_end((ferry_region_begin(ferry_region_register("tile", "app")),
                                    ferry_region_register("tile", "app")));
            for (long i = 0; i < (omp_get_thread_num() ? 8 - share + number_of("PLANTED", 0) : share); i++)
                transfer(FERRY_TO_HOST, 8, "gather", 50);
        }
    }
}

TEST("work that an OpenMP team shares is budgeted however it is split, and its workers cannot hide a copy")
{
    ONLY_ONCE();
    SKIP_UNLESS(!is_built_with("=thread"), "the OpenMP runtime's own synchronisation looks like a race");
    SUCCEEDS("SHARE=3 " RUN " --write-budget team.budget -- $SELF team");
    static const char *const splits[] = {"SHARE=0", "SHARE=3", "SHARE=8"};
    for (size_t i = 0; i < COUNT_OF(splits); i++)
        EQUAL(checked(splits[i], "team.budget", "team").status, 0);
    EQUAL(checked("PLANTED=1", "team.budget", "team").status, 3);
    write_file("tile.budget", "ferry-budget 2\nregion step\nregion tile\n");
    CONTAINS(checked("", "tile.budget", "team").err, "\"step\" went over");
    CONTAINS(shell(RUN " --guard step -- $SELF team").err, "a guard forbids to_host");
}

SCENARIO(pool_from_the_first_step)
{
    FERRY_REGION("step", "app");
    if (fork() == 0) {
        steps(5, true);
        _exit(0);
    }
    wait(NULL);
}

SCENARIO(step_inside_output)
{
    FERRY_REGION("step", "app");
    FERRY_REGION("output", "app");
    steps(1, true);
}

TEST("neither a fork during the warm-up nor recursion through another region exempts a step")
{
    ONLY_ONCE();
    write_file("warm.budget", "ferry-budget 2\nregion step\nwarmup 1\n");
    CONTAINS(checked("", "warm.budget", "pool_from_the_first_step").err, "in 4 of 4 checked calls");
    write_file("open.budget", "ferry-budget 2\nregion step\nregion output\nallow any\n");
    CONTAINS(checked("", "open.budget", "step_inside_output").err, "\"step\" went over");
}

SCENARIO(forked_writers)
{
    for (long step = 0; step < number_of("STEPS", 50); step++) {
        steps(1, false);
        for (int writer = 0; step % 10 == 0 && writer < 2; writer++)
            if (fork() == 0) {
                transfer(FERRY_TO_HOST, 8, "write", 60);
                _exit(0);
            }
        while (wait(NULL) > 0)
            continue;
    }
}

TEST("output that forked writers make every tenth step gets that frequency")
{
    ONLY_ONCE();
    SUCCEEDS(RUN " --write-budget writers.budget -- $SELF forked_writers");
    CONTAINS(read_file("writers.budget"), "allow to_host blocking count about 1 bytes about 8 every 5 steps");
    EQUAL(checked("STEPS=51", "writers.budget", "forked_writers").status, 0);
}

SCENARIO(leaves_abruptly)
{
    steps(2, true);
    const char *how = getenv("HOW");
    if (how && strcmp(how, "exec") == 0)
        execlp("true", "true", NULL);
    if (how && strcmp(how, "kill") == 0)
        (void)raise(SIGKILL);
    _exit(0);
}

TEST("an excess is reported with its line after _exit, exec or SIGKILL, under either version")
{
    ONLY_ONCE();
    write_empty_budget();
    static const char *const ways[] = {"HOW=_exit", "HOW=exec", "HOW=kill"},
                             *const budgets[] = {"empty.budget",
                                                 "$SOURCE/tests/samples/budget-1-step.budget"};
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        outcome result = checked(ways[i / 2], budgets[i % 2], "leaves_abruptly");
        EQUAL(result.status, i / 2 < 2 ? 3 : 128 + SIGKILL);
        EQUAL(occurrences(result.err, "code.c:10"), 1);
        LACKS(result.err, "never ran");
    }
    /* A launcher kills `ferry run` too, so a rank speaks for itself. */
    CONTAINS(checked("PMI_RANK=1 PMI_SIZE=2", "empty.budget", "leaves_abruptly").err,
             "over the budget of \"step\", by a to_host of 8 B at code.c:10");
}

SCENARIO(buried_step)
{
    transfer(FERRY_TO_DEVICE, 8, "main", 1);
    steps(1, false);
    for (int depth = 0; depth < 1100; depth++)
        ferry_region_begin(ferry_region_register("nest", "app"));
    steps(1, true);
}

TEST("a step that is nested too deeply to be seen fails a budget of either version")
{
    ONLY_ONCE();
    write_empty_budget();
    outcome result = checked("", "empty.budget", "buried_step");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "nested deeper");
    result = checked("", "$SOURCE/tests/samples/budget-1-step.budget", "buried_step");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "ferry: A region that the check follows was lost");
    EQUAL(shell(RUN " --write-budget buried.budget -- $SELF buried_step").status, 3);
    CHECK(access("buried.budget", F_OK) != 0);
}

TEST("a process that outlives the script is waited for, or fails the check")
{
    ONLY_ONCE();
    write_empty_budget();
    const char *script = RUN " --budget empty.budget -- sh -c '$SELF pool;";
    outcome late = shell("%s (sleep 0.3; PLANTED=1 $SELF pool) &'", script);
    CHECK(late.status == 3 && strstr(late.err, "code.c:10"));
    outcome never = shell("%s sleep 60 & echo $! >pid'; status=$?; kill $(cat pid); exit $status", script);
    CHECK(never.status == 3 && strstr(never.err, "still running"));
    SUCCEEDS("sh -c 'sleep 60 & echo $! >pid; exec " RUN
             " --budget empty.budget -- $SELF pool' && kill $(cat pid)");
    EQUAL(shell("%s env -u FERRY_BUDGET $SELF pool'", script).status, 3);
    SUCCEEDS("ulimit -f 1000; " RUN " --budget empty.budget -- $SELF pool");
}

SCENARIO(some_ranks_idle)
{
    if (number_of("PMI_RANK", 0) >= number_of("IDLE", 1)) {
        transfer(FERRY_TO_DEVICE, 8, "main", 1);
        steps(3, getenv("PLANTED"));
    }
}

/* The sum of the exit statuses of three ranks. */
static int job_status(const char *variables, const char *flags)
{
    return shell(
               "sum=0; for r in 0 1 2; do %s PMI_RANK=$r PMI_SIZE=3 MPI_LOCALRANKID=$r MPI_LOCALNRANKS=3 " RUN
               " %s -- $SELF some_ranks_idle; sum=$((sum + $?)); done; exit $sum",
               variables, flags)
        .status;
}

TEST("a job on several machines fails if it uses no device, however little its launcher says")
{
    ONLY_ONCE();
    write_empty_budget();
    static const char *const launchers[] = {"PMI_RANK=0 PMI_SIZE=8 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=1",
                                            "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        outcome idle =
            shell("%s IDLE=8 " RUN " --write-budget idle.budget -- $SELF some_ranks_idle", launchers[i]);
        EQUAL(idle.status, 3);
        CONTAINS(idle.err, "no rank used a device");
        SUCCEEDS("%s IDLE=0 " RUN " --budget empty.budget -- $SELF some_ranks_idle", launchers[i]);
    }
}

TEST("a rank that uses no device passes, unless no rank uses one")
{
    ONLY_ONCE();
    write_empty_budget();
    EQUAL(job_status("", "--budget empty.budget"), 0);
    EQUAL(job_status("PLANTED=1", "--budget empty.budget"), 2 * 3);
    EQUAL(job_status("IDLE=3", "--budget empty.budget"), 3);
    EQUAL(job_status("IDLE=0", "--budget empty.budget --backend host"), 3 * 3);
    EQUAL(job_status("", "--write-budget ranks.budget") + job_status("", "--budget ranks.budget"), 0);
}
