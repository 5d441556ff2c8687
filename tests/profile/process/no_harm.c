/* Tests that a watched program keeps its threads, signals and descriptors, by running it alone and under
 * `ferry run`; and that the command speaks up for a program that Ferry did not see. */
#include "support/fixtures.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")

static const char *const watchers[] = {"", "ferry run --trace run.trace --",
                                       "ferry run --write-budget run.budget --"};

static void *works_on(void *unused)
{
    usleep(300000);
    open_context();
    FERRY_REGION("late", "app");
    puts("the last thread ends");
    return unused;
}

SCENARIO(main_thread_leaves)
{
    pthread_t thread;
    pthread_create(&thread, NULL, works_on, NULL);
    pthread_exit(NULL);
}

TEST("a process whose main thread leaves by pthread_exit ends with its last thread, and reports")
{
    ONLY_ONCE();
    for (size_t i = 0; i < COUNT_OF(watchers); i++) {
        outcome result = SUCCEEDS("timeout -s KILL 60 %s $SELF main_thread_leaves", watchers[i]);
        CONTAINS(result.out, "the last thread ends");
        EQUAL(occurrences(result.err, "\n  late "), i > 0);
    }
}

static volatile sig_atomic_t received;

static void count_signal(int number)
{
    (void)number;
    received++;
}

SCENARIO(polite_handlers)
{
    open_context();
    FERRY_REGION("step", "app");
    struct sigaction found;
    sigaction(SIGTERM, NULL, &found);
    if (found.sa_handler == SIG_DFL)
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sighandler_t before = signal(SIGHUP, count_signal);
    if (before != SIG_DFL)
        (void)signal(SIGHUP, before);
    CHECK(raise(SIGTERM) == 0 && raise(SIGHUP) == 0);
    printf("handled %d\n", received);
}

TEST("a program that installs a handler only where it finds the default one gets its signals")
{
    ONLY_ONCE();
    SKIP_UNLESS(!is_built_with("-fsanitize"), "a sanitizer has its own sigaction");
    for (size_t i = 0; i < COUNT_OF(watchers); i++)
        CONTAINS(SUCCEEDS("env --default-signal=HUP %s $SELF polite_handlers", watchers[i]).out, "handled 2");
}

/* Real-time signals queue, so one that came twice would be counted twice. */
SCENARIO(counts_signals)
{
    open_context();
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count_signal}, NULL);
    usleep(200000); /* until a supervising command is ready */
    kill(0, SIGRTMIN);
    pid_t command = getpgrp();
    if (fork() == 0)
        _exit(kill(command, SIGRTMIN + 1));
    sigset_t last;
    sigemptyset(&last);
    sigaddset(&last, SIGRTMIN + 1);
    while (sigwaitinfo(&last, NULL) < 0)
        continue;
    printf("handled %d\n", received);
}

TEST("a signal to the process group reaches the program once, and one to the command alone is passed on")
{
    ONLY_ONCE();
    for (size_t i = 0; i < COUNT_OF(watchers); i++)
        CONTAINS(SUCCEEDS("timeout -s KILL 60 setsid -w env --block-signal=RTMIN+1 %s $SELF counts_signals",
                          watchers[i])
                     .out,
                 "handled 1");
}

TEST("a job that stops itself is seen to stop, and goes on when its process id is continued")
{
    ONLY_ONCE();
    for (size_t i = 0; i < COUNT_OF(watchers); i++)
        CONTAINS(shell("%s sh -c 'kill -STOP $$; echo went on' & p=$!; "
                       "timeout 60 sh -c \"until grep -q stopped /proc/$p/status; do sleep 0.01; done\" "
                       "&& kill -CONT $p && wait || kill -9 $p",
                       watchers[i])
                     .out,
                 "went on");
}

SCENARIO(closes_descriptors)
{
    FERRY_CHECK(ferry_region_end((ferry_region_begin(ferry_region_register("before", "app")),
                                  ferry_region_register("before", "app"))));
    while (access("run.trace", F_OK) != 0)
        usleep(1000);
    usleep(100000);
    (void)puts("for a closed stdout");
    (void)fflush(stdout);
    for (int descriptor = 3; descriptor < 4096; descriptor++)
        close(descriptor);
    FILE *own = fopen("own.txt", "w");
    CHECK(own && fputs("result 42\n", own) >= 0 && fflush(own) == 0);
    for (int descriptor = 3; descriptor <= 1001; descriptor++)
        dup2(fileno(own), descriptor);
    FERRY_REGION("after", "app");
}

TEST("the trace and the program's files stay apart, whatever it closes and reuses")
{
    ONLY_ONCE();
    SUCCEEDS("rm -f run.trace; ferry run -o none --trace run.trace -- $SELF closes_descriptors >&-");
    CHECK(strcmp(read_file("own.txt"), "result 42\n") == 0);
    CHECK(load_json("run.trace"));
    CONTAINS(read_file("run.trace"), "\"after\"");
    LACKS(read_file("run.trace"), "closed stdout");
}

SCENARIO(crashes)
{
    open_context();
    abort();
}

SCENARIO(opens_no_backend)
{
    FERRY_REGION("step", "app");
}

SCENARIO(uses_nothing)
{
}

/* The pipe lasts until the command's watcher has spoken. */
static const char *said_of(const char *program)
{
    return shell("ferry run -o none -- %s 2>&1 | cat", program).out;
}

TEST("ferry run says so when it saw nothing of a program, or got no report, and keeps the process id")
{
    ONLY_ONCE();
    CONTAINS(said_of("true"), "saw nothing of true: no process on this machine loaded Ferry or started CUDA");
    CONTAINS(said_of("$SELF crashes"), "ended without calling exit");
    CONTAINS(said_of("$SELF uses_nothing"), "began no region");
    CHECK(!*said_of("sh -c '$SELF one_region'") && !*said_of("ferry run -o none -- $SELF one_region"));
    SUCCEEDS("ferry run -- sh -c 'echo $$' >pid & wait; test $(cat pid) = $!");
}

TEST("only a program that opened a backend is advised to choose sim")
{
    ONLY_ONCE();
    static const char *const flags[] = {"", "--write-budget run.budget", "--guard step", "--fail-on-race"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        CONTAINS(shell("ferry run --backend host %s -- $BUILD/examples/relax", flags[i]).err,
                 "--backend sim");
        const char *said = shell("ferry run %s -- $SELF opens_no_backend", flags[i]).err;
        CONTAINS(said, "The run used no device");
        LACKS(said, "--backend");
    }
}

TEST("a run on the host, or one that failed or was cut short, is not called free of problems")
{
    ONLY_ONCE();
    CONTAINS(SUCCEEDS("ferry run -- $BUILD/examples/relax").err, "Findings: no problem found.");
    CONTAINS(SUCCEEDS("ferry run --backend host --save host.json -- $BUILD/examples/relax").err,
             "could not tell");
    CONTAINS(SUCCEEDS("ferry report host.json").out, "could not tell.\n  The run used no device");
    shell("ferry run --save failed.json -- $SELF exit_inside");
    CONTAINS(SUCCEEDS("ferry report failed.json").out, "ended with status 7");
    outcome cut = shell("SIGNAL=15 THEN=run ONLY_LAUNCHES=1 ferry run -- $SELF interrupted");
    CHECK(strstr(cut.err, "A signal cut the run short") && strstr(cut.err, "could not tell"));
}
