/* Tests that the regions of workers which never report are in the saved profile, once each. */
#include "support/fixtures.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void tasks(int count)
{
    for (int i = 0; i < count; i++) {
        FERRY_REGION("task", "app");
        FERRY_REGION("part", "app");
    }
}

/* It ends inside a region, by the signal $SIGNAL or else by _exit. */
static void work_and_end(void)
{
    tasks(5);
    FERRY_REGION("last", "app");
    spin(0.02);
    const char *number = getenv("SIGNAL");
    if (number)
        (void)raise((int)strtol(number, NULL, 10));
    _exit(0);
}

static void await_children(void)
{
    while (wait(NULL) > 0)
        continue;
}

SCENARIO(forks_workers)
{
    FERRY_REGION("main", "app");
    tasks(2);
    for (int i = 0; i < 3; i++)
        if (fork() == 0)
            work_and_end();
    if (fork() == 0)
        _exit(0);
    await_children();
}

TEST("workers that leave by _exit, or are terminated or killed, have their regions in the first process's "
     "profile")
{
    static const char *const ends[] = {"", "SIGNAL=15", "SIGNAL=9"};
    static const char *const ways[] = {"ferry run --save workers.json",
                                       "FERRY_ENABLE_TAGS=app FERRY_SAVE=workers.json"};
    for (size_t i = 0; i < COUNT_OF(ends) * COUNT_OF(ways); i++) {
        CONTAINS(SUCCEEDS("%s %s $SELF forks_workers", ends[i / 2], ways[i % 2]).err, "3 forked processes");
        json_t *profile = load_json("workers.json"), *last = region_row(profile, "main/last");
        EQUAL(calls_of(profile, "main"), 1);
        EQUAL(calls_of(profile, "main/task/part"), 2 + 3 * 5);
        EQUAL(number_in(region_row(profile, "main/task"), "threads"), 4);
        EQUAL(number_in(last, "unfinished"), 3);
        /* Ferry cannot note the end at SIGKILL, nor at the _exit that a sanitizer puts into the program. */
        CHECK(i / 2 == 2 || (i / 2 == 0 && is_built_with("-fsanitize")) ||
              number_in(last, "total_ns") > 3 * 0.019e9);
        CHECK(number_in(region_row(profile, "main"), "total_ns") > number_in(last, "total_ns"));
        SUCCEEDS("ferry report workers.json && ! ls workers.*.json");
    }
}

SCENARIO(forks_generations)
{
    if (fork() != 0) {
        await_children();
        return;
    }
    FERRY_REGION("child", "app");
    open_context();
    OK(ferry_axpy(VECTOR(FERRY_F64, 1), 1, VECTOR(FERRY_F64, 2)));
    tasks(1);
    if (fork() == 0)
        work_and_end();
    if (fork() == 0) {
        tasks(100);
        exit(0);
    }
    await_children();
    _exit(0);
}

TEST("a worker's workers count too, but for one that saves a profile of its own")
{
    SKIP_UNLESS(on_backend("sim"), "it runs once, with sim");
    /* A child drops its parent's device timers without freeing them. */
    SUCCEEDS("LSAN_OPTIONS=detect_leaks=0 ferry run --device-time --save line.json -- $SELF "
             "forks_generations; mv line.*.json own.json");
    json_t *profile = load_json("line.json");
    EQUAL(calls_of(profile, "child"), 1);
    EQUAL(calls_of(profile, "child/task"), 1 + 5);
    EQUAL(calls_of(profile, "child/ferry.kernel.axpy"), 1);
    CHECK(number_in(region_row(profile, "child"), "peak_bytes") >= 16);
    EQUAL(calls_of(load_json("own.json"), "child/task"), 100);
}

SCENARIO(resets_between_workers)
{
    for (int round = 0; round < 2; round++) {
        OK(ferry_profile_reset());
        if (fork() == 0) {
            tasks(100);
            OK(ferry_profile_reset());
            work_and_end();
        }
        await_children();
    }
}

TEST("a reset leaves out what the workers did before it")
{
    SUCCEEDS("ferry run --save warm.json -- $SELF resets_between_workers");
    EQUAL(calls_of(load_json("warm.json"), "task"), 5);
    EQUAL(calls_of(load_json("warm.json"), "last"), 1);
}

SCENARIO(fresh_worker)
{
    work_and_end();
}

/* A fork server's worker loads Ferry after the fork, and so is to Ferry a program that another has started.
 */
SCENARIO(starts_workers)
{
    CHECK(system("$SELF fresh_worker; $SELF fresh_worker; $SELF one_region") == 0); // NOLINT(cert-env33-c)
}

TEST("a worker that loads Ferry by itself and leaves by _exit is in the profile too")
{
    SUCCEEDS("ferry run --save served.json -- $SELF starts_workers");
    EQUAL(calls_of(load_json("served.json"), "task"), 10);
    EQUAL(calls_of(load_json("served.json"), "only"), 0);
}
