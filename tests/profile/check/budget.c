/* Tests transfer budgets: checking a run, recording a budget, the file format and its errors, and runs with
 * several threads, processes or ranks. */
#include "support/fixtures.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

/* Budgets need a device, so the host's run of this suite checks them on sim. */
static const char *ferry_run(void)
{
    return format("ferry run -o none --enable-tag '' --backend %s", on_backend("cuda") ? "cuda" : "sim");
}

static char *site_of(const char *file, const char *pattern)
{
    return format(
        "%s:%s", file,
        SUCCEEDS("grep -n '%s' \"$SOURCE\"/examples/%s | head -1 | cut -d: -f1", pattern, file).out);
}

TEST("the budget fails a planted download at its line, and passes the fixed twin")
{
    const char *run = format("%s --budget \"$SOURCE\"/examples/relax.budget --", ferry_run());
    outcome fixed = SUCCEEDS("%s $BUILD/examples/relax", run),
            planted = shell("%s $BUILD/examples/relax-planted", run);
    CONTAINS(fixed.err, "holds");
    CHECK(planted.status == 3 && strcmp(planted.out, fixed.out) == 0);
    CONTAINS(planted.err, "\"step\" went over its budget in 50 of 50 checked calls");
    CONTAINS(planted.err, "found:  to_host count 1 bytes 32768\n  budget: none\n");
    CONTAINS(planted.err, site_of("relax.c", "ferry_to_host"));
}

TEST("a plain program's planted cudaMemcpy fails the budget, through the header")
{
    const char *run =
        format("%s --budget \"$SOURCE\"/examples/relax.budget -- $BUILD/examples/plain-cuda", ferry_run());
    CONTAINS(SUCCEEDS("%s", run).out, "holds 20");
    outcome planted = shell("%s --planted", run);
    EQUAL(planted.status, 3);
    CONTAINS(planted.err, site_of("plain_cuda.c", "cudaMemcpyDeviceToHost"));
}

static long wanted(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

/* A loop that downloads in its warm-up step, then a loop that uploads once per step. The environment adds
 * transfers: WARM and SCALARS more downloads, GROW more bytes, and EXIT a download followed by exit(). */
SCENARIO(steps)
{
    open_context();
    ferry_array *field = zeros(FERRY_U8, SHAPE(1000 + wanted("GROW"))), *scalar = zeros(FERRY_F64, 0, NULL);
    for (int step = 0; step < 5; step++) {
        FERRY_REGION("step", "app");
        FERRY_REGION("in \"quotes\" #\n", "app");
        if (step <= wanted("WARM"))
            bytes_in(field);
    }
    for (int step = 0; step < 5; step++) {
        FERRY_REGION("step", "other");
        FERRY_REGION("step", "app");
        OK(ferry_to_device(field, scratch(2000), ferry_array_bytes(field)));
        for (long i = 0; i < wanted("SCALARS"); i++)
            item_of(scalar);
        if (step == 4 && wanted("EXIT")) {
            bytes_in(field);
            exit(0);
        }
    }
}

static int status_with(const char *variables, const char *budget)
{
    return shell("%s %s --budget %s -- $SELF steps", variables, ferry_run(), budget).status;
}

TEST("a recorded budget passes its own run, and fails more copies or more bytes in its second loop")
{
    SUCCEEDS("%s --write-budget steps.budget -- $SELF steps", ferry_run());
    EQUAL(status_with("", "steps.budget"), 0);
    EQUAL(status_with("WARM=1", "steps.budget"), 0); /* a little more in the first steps */
    static const char *const worse[] = {"WARM=4", "GROW=1", "SCALARS=1"};
    for (size_t i = 0; i < COUNT_OF(worse); i++)
        EQUAL(status_with(worse[i], "steps.budget"), 3);
    EQUAL(status_with("WARM=2 FERRY_WARMUP=1", "steps.budget"), 3);
}

TEST("the version 1 sample allows by size, and a solver's checks are recorded by their reason")
{
    const char *sample = "\"$SOURCE\"/tests/samples/budget-1.budget";
    SUCCEEDS("{ cat %s; echo 'allow to_host'; } >sample.budget", sample);
    EQUAL(status_with("WARM=1 SCALARS=40 GROW=24", "sample.budget"), 0);
    EQUAL(status_with("GROW=25", "sample.budget"), 3);
    EQUAL(status_with("", sample), 3); /* the quoted region has no warm-up */
    SUCCEEDS("%s --write-budget solve.budget -- $BUILD/examples/solve --rtol 0.1", ferry_run());
    CONTAINS(read_file("solve.budget"), "allow to_host blocking reason solver_check from ");
    SUCCEEDS("%s --budget solve.budget -- $BUILD/examples/solve --rtol 1e-9", ferry_run());
}

TEST("in a version 1 budget, a region's limits cover the regions inside it, and its lines do not add up")
{
    /* Of the ten calls of "step", the first downloads 1000 bytes inside the quoted region, and five upload
     * 1000. */
    const char *inner = "region \"in \\\"quotes\\\" #\\x0A\"\nallow any\nregion step\nallow to_device\n",
               *halves = "region step\nallow to_host\nallow to_device bytes 500\nallow to_device bytes 500\n";
    for (int version = 1; version <= 2; version++) {
        write_file("inner.budget", format("ferry-budget %d\n%s", version, inner));
        EQUAL(status_with("", "inner.budget"), version == 1 ? 3 : 0);
        write_file("halves.budget", format("ferry-budget %d\n%s", version, halves));
        EQUAL(status_with("", "halves.budget"), version == 1 ? 3 : 0);
    }
}

static void *download_twice(void *array)
{
    item_of(array);
    item_of(array);
    return NULL;
}

static void *download_twice_in_step(void *array)
{
    FERRY_REGION("step", "app");
    return download_twice(array);
}

static void *download_twice_before_step(void *array)
{
    download_twice(array);
    FERRY_REGION("step", "app");
    return NULL;
}

/* After four clean steps, a new thread downloads twice during the fifth. */
SCENARIO(late_worker)
{
    void *(*const ways[])(void *) = {download_twice, download_twice_in_step, download_twice_before_step};
    open_context();
    ferry_array *array = zeros(FERRY_F64, 0, NULL);
    for (int step = 0; step < 5; step++) {
        FERRY_REGION("step", "app");
        pthread_t thread;
        if (step == 4)
            CHECK(pthread_create(&thread, NULL, ways[wanted("WAY")], array) == 0 &&
                  pthread_join(thread, NULL) == 0);
    }
}

TEST("a version 1 budget holds other threads to the limit of a call, and gives them no warm-up of their own")
{
    for (int allowed = 1; allowed <= 2; allowed++) {
        write_file("late.budget",
                   format("ferry-budget 1\nregion step\nwarmup 1\nallow to_host count %d\n", allowed));
        for (int way = 0; way < 3; way++)
            EQUAL(shell("WAY=%d %s --budget late.budget -- $SELF late_worker", way, ferry_run()).status,
                  allowed == 1 ? 3 : 0);
    }
}

TEST("a budget that checked nothing does not pass")
{
    write_file("idle.budget", "ferry-budget 1\nregion stpe\n");
    outcome result = shell("%s --budget idle.budget -- $SELF steps", ferry_run());
    EQUAL(result.status, 3);
    CONTAINS(result.err, "\"stpe\", on line 2 of the budget, never ran");
    write_file("idle.budget", "ferry-budget 1\nregion step\nwarmup 10\n");
    EQUAL(status_with("", "idle.budget"), 3);
    write_file("step.budget", "ferry-budget 1\nregion step\nallow any\n");
    EQUAL(status_with("", "step.budget"), 0);
    EQUAL(shell("ferry run --budget step.budget -- true").status, 3);
    result = shell("ferry run --backend host --budget step.budget -- $SELF steps");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "--backend sim");
}

TEST("the verdict covers every process of a script, and a failed program keeps its status and the old budget")
{
    write_file("both.budget", "ferry-budget 1\nregion load\nallow any\nregion step\n");
    const char *run = format(
        "%s --budget both.budget -- sh -c 'cd /; $BUILD/examples/solve; $BUILD/examples/relax", ferry_run());
    SUCCEEDS("%s'", run);
    EQUAL(shell("%s-planted; true'", run).status, 3);
    SUCCEEDS("%s --write-budget old.budget -- $BUILD/examples/solve", ferry_run());
    EQUAL(shell("%s --write-budget old.budget -- sh -c '$SELF steps; exit 9'", ferry_run()).status, 9);
    CONTAINS(read_file("old.budget"), "solver_check");
    EQUAL(shell("ferry run --budget both.budget -- sh -c 'kill -TERM $PPID; exec sleep 20'").status,
          128 + 15);
}

TEST("the variables work without the command")
{
    SUCCEEDS("FERRY_BACKEND=sim FERRY_WRITE_BUDGET=own.budget $SELF steps; FERRY_BACKEND=sim "
             "FERRY_BUDGET=own.budget $SELF steps");
    EQUAL(shell("GROW=1 FERRY_BACKEND=sim FERRY_BUDGET=own.budget $SELF steps").status, 3);
    EQUAL(shell("FERRY_BUDGET=missing.budget $SELF steps").status, 3);
}

TEST("a budget reads alike however it was saved, and a faulty one is refused with its line")
{
    write_file("saved.budget",
               "\xEF\xBB\xBF# note\r\n\r\nFERRY-BUDGET 1\r\n\tRegion \"step\" \r\n Warmup\t1\r\n"
               "allow TO_DEVICE, to_host  count 1, bytes 1 KiB # why");
    EQUAL(status_with("GROW=24", "saved.budget"), 0);
    EQUAL(status_with("GROW=25", "saved.budget"), 3);
    static const char *const cases[][2] = {
        {"region a", ":1: this is not a budget"},
        {"ferry-budget 4\nregion a", ":1: the budget is of version 4"},
        {"ferry-budget 1\noutside",
         ":2: \"outside\" is not region, warmup or allow, nor mpi; newer lines need"},
        {"ferry-budget 1\nregion a\nallow any count 1 in total", ":3: \"in\" is not a kind"},
        {"ferry-budget 1\nregion a\nallow any count 1 after 2", ":3: \"after\" is not a kind"},
        {"ferry-budget 1\nstep a", ":2: \"step\" is not region"},
        {"ferry-budget 1\ntolerance 10%", ":2: \"tolerance\" is not region"},
        {"ferry-budget 2\noutside\noutside", ":3: \"outside\" is already on line 2"},
        {"ferry-budget 2\noutside a", ":2: \"outside\" takes nothing"},
        {"ferry-budget 2\noutside\nallow any count 1", ":3: only a region has calls"},
        {"ferry-budget 2\nfunction f\nwarmup 1", ":3: only a region has calls"},
        {"ferry-budget 2\nregion a\nallow any every step", ":3: this line needs a limit"},
        {"ferry-budget 2\nregion a\nallow any count 1 every 0 steps", ":3: write `every step`"},
        {"ferry-budget 2\nregion a\nallow any count 1 every 10", ":3: write `every step`"},
        {"ferry-budget 2\nregion a\nallow any count 1 per step", ":3: a limit holds `per call`"},
        {"ferry-budget 2\nregion a\nallow any count 1 in total every step", ":3: a line says once"},
        {"ferry-budget 2\nregion a\nallow any count 1 after 3", ":3: \"after\" goes with"},
        {"ferry-budget 2\ntolerance 0.1\nregion a", ":2: write a tolerance as a percentage"},
        {"ferry-budget 2\ntolerance 2,5%\nregion a", ":2: tolerance: "},
        {"ferry-budget 2\nstep a\nstep b", ":3: there is already a \"step\""},
        {"ferry-budget 1\n", "has no region"},
        {"ferry-budget 1\nallow any", ":2: \"allow\" needs a region"},
        {"ferry-budget 1\nregion a\nregion a", ":3: the region \"a\" is already on line 2"},
        {"ferry-budget 1\nregion \"a", ":2: the name's closing quote"},
        {"ferry-budget 1\nregion a\nalow any", ":3: \"alow\" is not"},
        {"ferry-budget 1\nregion a\nallow tohost", ":3: \"tohost\" is not a kind"},
        {"ferry-budget 1\nregion a\nallow count 1", ":3: \"allow\" needs a kind"},
        {"ferry-budget 1\nregion a\nallow any count -1", ":3: count: \"-1\" is not"},
        {"ferry-budget 1\nregion a\nallow any bytes 1,000", ":3: bytes: "},
        {"ferry-budget 1\nregion a\nallow any reason luck", ":3: \"reason\" needs"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("bad.budget", cases[i][0]);
        outcome result = shell("ferry run --budget bad.budget -- echo ran");
        CHECK(result.status == 2 && !*result.out);
        CONTAINS(result.err, cases[i][1]);
    }
}

static void *download_in_step(void *array)
{
    double value;
    if (wanted("LEAVE_OPEN"))
        ferry_region_begin(ferry_region_register("step", "app"));
    return ferry_item(&value, array) == FERRY_OK ? array : NULL;
}

SCENARIO(workers)
{
    open_context();
    ferry_array *array = zeros(FERRY_F64, 0, NULL);
    if (wanted("FORK") && fork() == 0) {
        FERRY_REGION("step", "app");
        item_of(array);
        _exit(0);
    }
    wait(NULL);
    FERRY_REGION("step", "app");
    pthread_t thread;
    CHECK(wanted("FORK") ||
          (pthread_create(&thread, NULL, download_in_step, array) == 0 && pthread_join(thread, NULL) == 0));
}

TEST("a worker thread, a thread that ends inside the region and a forked worker cannot hide a download")
{
    static const char *const ways[] = {"", "LEAVE_OPEN=1", "FORK=1"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        outcome result = shell("%s ferry run --backend sim --budget "
                               "\"$SOURCE\"/tests/samples/budget-1-step.budget -- $SELF workers",
                               ways[i]);
        EQUAL(result.status, 3);
        CONTAINS(result.err, "found:  to_host count 1 bytes 8");
        write_file("empty.budget", "ferry-budget 2\nregion step\n");
        result = shell("%s ferry run --backend sim --budget empty.budget -- $SELF workers", ways[i]);
        EQUAL(result.status, 3);
        CONTAINS(result.err, "found:  to_host count 1 bytes 8");
    }
    EQUAL(
        shell("FORK=1 FERRY_BACKEND=sim FERRY_BUDGET=\"$SOURCE\"/examples/relax.budget $SELF workers").status,
        3);
}

TEST("recording a budget for each rank warns of a common one that would hide them")
{
    const char *record =
        "PMI_RANK=0 PMI_SIZE=2 ferry run --backend sim --write-budget job.budget -- $BUILD/examples/relax";
    LACKS(SUCCEEDS("%s", record).err, "in their place");
    EQUAL(occurrences(SUCCEEDS("cp job.0.budget job.budget; %s", record).err, "in their place"), 1);
}
