/* Tests that errors and the profile are still reported when a run goes wrong: signals, exit() in a launch or
 * a signal handler, dlclose, failed allocations, sticky CUDA errors and a device reset. */
#include "support/fixtures.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sigaction earlier;

static void own_handler(int number)
{
    if (earlier.sa_handler != SIG_DFL)
        earlier.sa_handler(number);
}

/* Sends itself $SIGNAL in the fourth step. $THEN says whether it then runs on, exits or handles the
 * signal. */
SCENARIO(interrupted)
{
    const char *number = getenv("SIGNAL"), *then = getenv("THEN");
    CHECK(number && then);
    if (strcmp(then, "handle") == 0)
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = own_handler}, &earlier);
    if (getenv("RESTORES"))
        CHECK(signal(SIGTERM, signal(SIGTERM, SIG_IGN)) == SIG_IGN);
    open_context();
    ferry_array *x = zeros(FERRY_F64, SHAPE(1));
    FERRY_REGION("loop", "app");
    for (int step = 0; step <= 3 || strcmp(then, "run") == 0; step++) {
        FERRY_REGION("step", "app");
        OK(ferry_axpy(x, 1, x));
        if (!getenv("ONLY_LAUNCHES"))
            item_of(x);
        if (step == 3 && getenv("REPEATS"))
            SUCCEEDS("kill -%s %d %d %d", number, getpid(), getpid(), getpid());
        else if (step == 3)
            kill(getpid(), (int)strtol(number, NULL, 10));
    }
}

static outcome interrupt(int number, const char *then)
{
    return shell("rm -f cut.*; SIGNAL=%d THEN=%s env --default-signal=INT ferry run --save cut.json --trace "
                 "cut.trace -- $SELF interrupted",
                 number, then);
}

TEST("SIGINT and SIGTERM save the profile so far, and then end the program")
{
    for (int round = 0; round < 4; round++) {
        int number = round % 2 ? SIGINT : SIGTERM;
        outcome result = interrupt(number, round < 2 ? "run" : "exit");
        EQUAL(result.status, 128 + number);
        EQUAL(occurrences(result.err, "Ferry profile"), 1);
        CHECK(calls_of(load_json("cut.json"), "loop/step") >= 3);
        CHECK(load_json("cut.trace"));
    }
}

TEST("the profile is saved also on SIGHUP, if the signal comes twice, and after the program restored its "
     "handler")
{
    const char *ways[] = {"SIGNAL=1", "SIGNAL=15 REPEATS=1", "SIGNAL=15 RESTORES=1"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        EQUAL(shell("rm -f cut.json; %s THEN=run timeout -s KILL 60 env --default-signal=HUP ferry run "
                    "--save cut.json -- $SELF interrupted",
                    ways[i])
                  .status,
              128 + (i == 0 ? SIGHUP : SIGTERM));
        CHECK(calls_of(load_json("cut.json"), "loop/step") >= 3);
    }
}

static void exit_now(void *unused)
{
    (void)unused;
    exit(5);
}

SCENARIO(exits_inside_a_launch)
{
    open_context();
    FERRY_REGION("step", "app");
    zeros(FERRY_F64, SHAPE(4));
    OK(ferry_run_routine(ctx, "stops", exit_now, NULL, NULL, 0));
}

TEST("an exit from inside a launch still reports, and says that device times are missing")
{
    SKIP_UNLESS(!on_backend("cuda"), "the routine has no CUDA half");
    outcome result = shell("timeout -s KILL 60 ferry run --device-time -- $SELF exits_inside_a_launch");
    EQUAL(result.status, 5);
    CONTAINS(result.err, "ferry.kernel.stops");
    CONTAINS(result.err, "no device time");
}

static void exit_from_handler(int number)
{
    exit(number); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is unsafe, but programs do it
}

SCENARIO(exits_from_a_handler)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, SHAPE(1));
    CHECK(signal(SIGALRM, exit_from_handler) != SIG_ERR);
    for (int step = 0;; step++) {
        FERRY_REGION("step", "app");
        double value;
        (void)ferry_item(&value, x);
        if (step == 1)
            ualarm(2000, 0);
    }
}

TEST("an exit from a signal's handler gives a report, or says why there is none")
{
    SKIP_UNLESS(on_backend("host") && !is_built_with("sanitize"),
                "only the host's loop makes no call that a handler may not interrupt");
    for (int round = 0; round < 20; round++) {
        outcome result = shell("timeout -s KILL 60 ferry run -- $SELF exits_from_a_handler");
        EQUAL(result.status, SIGALRM);
        CHECK(strstr(result.err, "Ferry profile") || strstr(result.err, "no report: a signal's handler"));
    }
}

TEST("a signal that the program handles or ignores stays the program's")
{
    EQUAL(interrupt(SIGTERM, "handle").status, 0);
    EQUAL(calls_of(load_json("cut.json"), "loop/step"), 4);
    SUCCEEDS("SIGNAL=%d THEN=exit env --ignore-signal=TERM ferry run -- $SELF interrupted", SIGTERM);
}

SCENARIO(terminates_its_child)
{
    FERRY_REGION("parent", "app");
    int status;
    pid_t child = fork();
    if (child == 0) {
        sleep(20);
        _exit(0);
    }
    CHECK(kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
}

TEST("SIGTERM still ends a forked child")
{
    SUCCEEDS("ferry run --save parent.json -- $SELF terminates_its_child");
}

SCENARIO(saves_for_ever)
{
    for (int i = 0; i < 3000; i++) {
        FERRY_REGION(format("region %d", i), "app");
    }
    for (;;)
        OK(ferry_profile_save("killed.json"));
}

TEST("SIGKILL during a save leaves a whole profile")
{
    for (int round = 0; round < 4; round++) {
        SUCCEEDS("rm -f killed.json; FERRY_ENABLE_TAGS=app $SELF saves_for_ever & "
                 "until [ -e killed.json ]; do sleep 0.01; done; sleep 0.0%d; kill -9 $!; wait",
                 2 * round);
        EQUAL(calls_of(load_json("killed.json"), "region 2999"), 1);
    }
}

TEST("after dlclose of a plug-in, its regions and sites are still reported")
{
    build_program("plug", "-shared -fPIC",
                  "#include <ferry/ferry.h>\n"
                  "void work(void) { ferry_context *c; ferry_array *a; double v; FERRY_REGION(\"in "
                  "plug-in\", \"app\");\n"
                  "FERRY_CHECK(ferry_open(&c, 0)); FERRY_CHECK(ferry_zeros(&a, c, FERRY_F64, 0, 0));\n"
                  "FERRY_CHECK(ferry_item(&v, a)); ferry_release(a); ferry_close(c); }\n");
    write_file("loader.c",
               "#include <dlfcn.h>\n"
               "int main(void) { for (int i = 0; i < 2; i++) { void *p = dlopen(\"./plug\", RTLD_NOW);\n"
               "((void (*)(void))dlsym(p, \"work\"))(); dlclose(p); } }\n");
    outcome result = SUCCEEDS(
        "$CC $CFLAGS loader.c -o loader -ldl && FERRY_ENABLE_TAGS=app FERRY_SAVE=plug.json ./loader");
    CONTAINS(result.err, "plug.c:4");
    EQUAL(calls_of(load_json("plug.json"), "in plug-in"), 2);
}

TEST("with each allocation failing in turn, an error comes back, nothing leaks and the context works")
{
    SKIP_UNLESS(!on_backend("cuda"), "CUDA's own allocations are not Ferry's to survive");
    SKIP_UNLESS(!is_built_with("sanitize"), "a sanitizer has its own allocator");
    build_program("starved", "-D_GNU_SOURCE -I\"$SOURCE/tests\"", "#include \"programs/starved.c\"\n");
    outcome result =
        SUCCEEDS("OMP_NUM_THREADS=1 FERRY_OUTPUT=none FERRY_DEVICE_TIME=1 FERRY_SIM_MEMORY=1MiB ./starved");
    CHECK(strtol(result.out, NULL, 10) > 100);
}

FERRY_KERNELS_BEGIN(faulty);
FERRY_KERNEL(write_far_away, i, FERRY_OUT(double, x))
{
    x[i + (1LL << 44)] = 1;
}
FERRY_KERNELS_END(faulty);

SCENARIO(device_fails)
{
    open_context();
    FERRY_REGION("step", "app");
    ferry_array *x = zeros(FERRY_F64, SHAPE(4));
    OK(ferry_launch(write_far_away, ferry_each_row(x), x)); /* the culprit */
    EQUAL(ferry_sync(ctx), FERRY_ERR_DEVICE);
    puts(ferry_last_error());
    EQUAL(ferry_sync(ctx), FERRY_ERR_DEVICE);
}

TEST("a sticky device error names the kernel and its line, and the profile is still saved")
{
    SKIP_UNLESS(on_backend("cuda"), "only a GPU fails that way");
    outcome result = SUCCEEDS("ferry run --device-time --save failed.json -- $SELF device_fails");
    CONTAINS(result.out, "write_far_away");
    CONTAINS(result.out,
             format("faults.c:%d", line_with("tests/profile/process/faults.c", "/* the culprit")));
    EQUAL(calls_of(load_json("failed.json"), "step"), 1);
}

/* $CLOSES says whether the program closes its context before the device reset, after the reset, or never. */
SCENARIO(resets_the_device)
{
    const char *closes = getenv("CLOSES");
    int (*reset)(int) =
        __extension__(int (*)(int)) dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxReset_v2");
    CHECK(closes && reset);
    ferry_context *own, *later;
    ferry_array *x;
    OK(ferry_open(&own, "cuda:0"));
    {
        FERRY_REGION("step", "app");
        OK(ferry_zeros(&x, own, FERRY_F64, SHAPE(4)));
        OK(ferry_sync(own));
    }
    for (int is_after = 0; is_after < 2; is_after++) {
        CHECK(!is_after || reset(0) == 0);
        if (strcmp(closes, is_after ? "after" : "before") == 0) {
            ferry_release(x);
            ferry_close(own);
        }
    }
    FAILS(FERRY_ERR_UNAVAILABLE, "has reset cuda:0", ferry_open(&later, "cuda:0"));
}

TEST("a program that ends with cudaDeviceReset still gets its profile")
{
    SKIP_UNLESS(on_backend("cuda"), "only a GPU can be reset");
    const char *orders[] = {"before", "never", "after"};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        SUCCEEDS("CLOSES=%s ferry run --device-time --save reset.json -- $SELF resets_the_device", orders[i]);
        EQUAL(calls_of(load_json("reset.json"), "step"), 1);
    }
}
