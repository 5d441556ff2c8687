/* Tests the outputs of a whole run: paths that clash, outputs that are lost, and recording a budget again. */
#include "support/fixtures.h"

#include <unistd.h>

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")
#define RELAX "$BUILD/examples/relax"

static void expect_refused(const char *command, const char *why)
{
    outcome result = shell("%s " RELAX, command);
    EQUAL(result.status, strstr(command, "ferry run") ? 2 : 3);
    CONTAINS(result.err, why);
    CHECK(!*result.out);
}

TEST("two outputs cannot share a path, however it is spelt, nor take the budget's or the program's own")
{
    ONLY_ONCE();
    SUCCEEDS("mkdir -p sub; ln -sf clash to-clash; cp $SOURCE/examples/relax.budget checked");
    static const char *const commands[] = {
        "ferry run --save clash --trace sub/../clash",
        "ferry run --save to-clash --write-budget ./clash",
        "ferry run --trace clash --dump clash",
        "ferry run --save clash.%p --trace ./clash.%p",
        "ferry run --budget checked --save checked",
        "ferry run --save /dev/stdout --trace /dev/stdout",
        "PMI_RANK=1 PMI_SIZE=2 ferry run --save clash.x --trace clash.%r.x",
        "FERRY_SAVE=clash FERRY_TRACE=./clash",
        "FERRY_TRACE=clash FERRY_WRITE_BUDGET=to-clash"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        expect_refused(commands[i], "cannot both be");
    expect_refused("ferry run --save out.txt", "the program's own output");
    expect_refused("ferry run --dump checked", "Not a directory");
    SUCCEEDS("! ls clash* && ferry run --save /dev/null --trace /dev/null -- " RELAX);
}

TEST("each rank checks the file that it will write")
{
    ONLY_ONCE();
    write_file("data.1.json", "mine");
    expect_refused("PMI_RANK=1 PMI_SIZE=2 ferry run --save data.json", "data.1.json");
    expect_refused("PMI_RANK=1 PMI_SIZE=2 ferry run --write-budget data.%r.json", "data.1.json");
    outcome launched = shell("ferry run --trace data.%%r.json -- sh -c 'for r in 0 1; do "
                             "PMI_RANK=$r PMI_SIZE=2 " RELAX "; done; true'");
    CHECK(launched.status == 3 && occurrences(launched.out, "the distance") == 1);
    CHECK(strcmp(read_file("data.1.json"), "mine") == 0);
}

/* Runs $MEANWHILE once its trace exists, and ends with $STATUS. */
SCENARIO(disturbed)
{
    open_context();
    item_of(VECTOR(FERRY_F64, 1));
    while (getenv("FERRY_TRACE") && shell("test -s going/out").status != 0)
        usleep(1000);
    CHECK(system(getenv("MEANWHILE")) == 0); // NOLINT(cert-env33-c)
    exit(getenv("STATUS") ? 7 : 0);
}

TEST("an output that is lost during the run fails it, also through a script, unless the program has failed")
{
    ONLY_ONCE();
    static const char *const ways[] = {
        "ferry run --save going/out $SELF disturbed",
        "ferry run --trace going/out $SELF disturbed",
        "ferry run --write-budget going/out $SELF disturbed",
        "FERRY_SAVE=going/out $SELF disturbed",
        "FERRY_TRACE=going/out $SELF disturbed",
        "ferry run --save going/out sh -c '$SELF disturbed; exit $((STATUS))'"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        EQUAL(shell("mkdir -p going; rm -f going/*; MEANWHILE='rm -r going' %s", ways[i]).status, 3);
        EQUAL(shell("mkdir going; STATUS=7 MEANWHILE='rm -r going' %s", ways[i]).status, 7);
        EQUAL(shell("mkdir going; MEANWHILE='echo result >going/out' %s", ways[i]).status, 3);
        CHECK(strcmp(read_file("going/out"), "result\n") == 0);
    }
    EQUAL(shell("ferry run --save /dev/full -- " RELAX).status, 3);
}

SCENARIO(leaves_unreported)
{
    FERRY_REGION("step", "app");
    _exit(0);
}

TEST("a run that saves no profile fails, so that an earlier one is not taken for it")
{
    ONLY_ONCE();
    SUCCEEDS("ferry run --save stale.json --trace stale.trace -- " RELAX);
    static const char *const cases[][2] = {
        {"true", "no process on this machine loaded Ferry"},
        {"$SELF uses_nothing", "began no region"},
        {"$SELF leaves_unreported", "left by _exit"},
        {"sh -c '$SELF leaves_unreported; " RELAX "'", "no report on process"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome result = shell("ferry run --save stale.json -- %s", cases[i][0]);
        EQUAL(result.status, 3);
        CONTAINS(result.err, cases[i][1]);
    }
    SUCCEEDS("ferry run --enable-tag none --trace stale.trace -- $SELF one_region");
    EQUAL(json_array_size(load_json("stale.trace")), 1);
}

TEST("without the command, a program that leaves by _exit does not succeed if an output or a verdict goes "
     "with it")
{
    ONLY_ONCE();
    SKIP_UNLESS(!is_built_with("-fsanitize"), "a sanitizer defines _exit in the program");
    static const char *const variables[] = {"FERRY_SAVE=left.out", "FERRY_WRITE_BUDGET=left.out",
                                            "FERRY_COMPARE=."};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        outcome result = shell("mkdir -p scratch; TMPDIR=scratch %s $SELF leaves_unreported", variables[i]);
        EQUAL(result.status, 3);
        CONTAINS(result.err, "left by _exit");
        SUCCEEDS("rmdir scratch");
    }
    SUCCEEDS("FERRY_ENABLE_TAGS=app $SELF leaves_unreported");
    EQUAL(
        shell(
            "mkdir scratch; TMPDIR=scratch FERRY_WRITE_BUDGET=left.out SIGNAL=15 THEN=run $SELF interrupted")
            .status,
        128 + 15);
    SUCCEEDS("rmdir scratch");
}

TEST("an idle rank, an inner ferry run and ranks that cannot reach the run's journal lose nothing")
{
    ONLY_ONCE();
    SUCCEEDS("PMI_RANK=1 PMI_SIZE=2 ferry run --save idle.json -- $SELF uses_nothing");
    SUCCEEDS("ferry run --save outer.json -- ferry run --trace inner.trace -- " RELAX);
    SUCCEEDS("ferry run --save far.json -- env FERRY_INTERNAL_OUTPUT_JOURNAL=elsewhere PMI_RANK=0 "
             "PMI_SIZE=2 " RELAX);
    SUCCEEDS("ls outer.json inner.trace far.0.json");
}
