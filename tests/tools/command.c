/* Tests the `ferry` command line: what `ferry run` passes through to a program, flags and their environment
 * variables, usage errors, help and `ferry info`. */
#include "support/fixtures.h"

TEST("ferry run leaves the program's input, output, signals and exit status alone")
{
    CONTAINS(SUCCEEDS("echo in | ferry run -- sh -c 'cat; echo \"$0\"' --save").out, "in\n--save\n");
    EQUAL(shell("ferry run sh -c 'exit 42'").status, 42);
    EQUAL(shell("ferry run -- sh -c 'kill -TERM $$'").status, 128 + 15);
    EQUAL(shell("ferry run -- ./no-such-program").status, 127);
}

TEST("under OMP_PROC_BIND or OMP_PLACES, ferry run leaves the program all its CPUs")
{
    const char *show = "grep Cpus_allowed_list /proc/self/status", *alone = SUCCEEDS("%s", show).out;
    CONTAINS(SUCCEEDS("OMP_PROC_BIND=true ferry run -- %s", show).out, alone);
    CONTAINS(shell("OMP_PLACES=threads ferry run --write-budget cpus.budget -- %s", show).out, alone);
}

TEST("each flag sets its variable, and tags default to all")
{
    const char *set =
        shell("FERRY_ENABLE_TAGS=old ferry run --backend=sim --enable-tag a --enable-tag -b -o brief "
              "--save x.json --sync-begin --sync-end=0 -- env")
            .out;
    static const char *const expected[] = {"FERRY_BACKEND=sim\n",  "FERRY_ENABLE_TAGS=a,-b\n",
                                           "FERRY_OUTPUT=brief\n", "/x.json\n",
                                           "FERRY_SYNC_BEGIN=1\n", "FERRY_SYNC_END=0\n"};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        CONTAINS(set, expected[i]);
    CONTAINS(SUCCEEDS("ferry run -- env").out, "FERRY_ENABLE_TAGS=*\n");
}

TEST("a path is relative to where the command was typed, also if a script leaves that folder")
{
    SUCCEEDS(
        "mkdir -p elsewhere; ferry run --save typed.json -- sh -c 'cd elsewhere; $BUILD/examples/relax'");
    CHECK(calls_of(load_json("typed.json"), "step") > 0);
}

TEST("a folder in /dev/shm is one like any other, and /dev/stdout is written on to")
{
    const char *rank = "PMI_RANK=1 PMI_SIZE=2 ferry run";
    CONTAINS(SUCCEEDS("%s --save /dev/stdout -- $BUILD/examples/relax", rank).out, "\n{\"format\"");
    SKIP_UNLESS(shell("test -w /dev/shm").status == 0, "there is no /dev/shm to write in");
    CONTAINS(SUCCEEDS("d=$(mktemp -d /dev/shm/ferry-test-XXXXXX); %s --save $d/run.json -- "
                      "$BUILD/examples/relax; ls $d; rm -r $d",
                      rank)
                 .out,
             "run.1.json");
}

TEST("a wrong command line is refused before the program runs")
{
    static const char *const cases[][2] = {{"run --enable-tags a -- true", "the nearest is --enable-tag"},
                                           {"run -o loud -- true", "--output: \"loud\""},
                                           {"run --backend gpu -- true", "\"gpu\" is not a backend"},
                                           {"run --sim-memory 2XB -- true", "not a size"},
                                           {"run --save -- true", "--save needs a value"},
                                           {"run --save job-%j.json -- true", "%j means nothing"},
                                           {"run --", "name a program"},
                                           {"walk", "not a command"},
                                           {"", "Usage"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome result = shell("ferry %s", cases[i][0]);
        EQUAL(result.status, 2);
        CONTAINS(result.err, cases[i][1]);
    }
}

TEST("help, version and info describe this build")
{
    CHECK(widest_line(SUCCEEDS("ferry --help").out) <= 100);
    const char *help = SUCCEEDS("ferry run --help").out;
    CONTAINS(help, "FERRY_ENABLE_TAGS");
    CONTAINS(help, "\nKeeping copies out:\n  --budget FILE ");
    CHECK(widest_line(help) <= 100);
    CONTAINS(SUCCEEDS("ferry help diff").out, "\nExamples:\n  ferry diff ");
    CONTAINS(SUCCEEDS("ferry --version").out, ferry_version());
    const char *info =
        SUCCEEDS(
            "HWLOC_SYNTHETIC='pack:2 numa:2 core:3 pu:2' FERRY_SAVE=info.json ferry info && ! ls info.json")
            .out;
    CONTAINS(info, "2 packages, 4 NUMA nodes, 12 cores, 24 hardware threads");
    CONTAINS(info, format("default  %s", ferry_backend_name(ctx)));
    SUCCEEDS(
        "CUDA_VISIBLE_DEVICES= ferry info | grep -E 'cuda +unavailable: .*(driver|device|without CUDA)'");
}

static const char *completions_of(const char *words)
{
    return SUCCEEDS("ferry completion >script && bash -c '. ./script; COMP_WORDS=(ferry %s); "
                    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                    "_ferry; echo \"[${COMPREPLY[*]}]\"'",
                    words)
        .out;
}

TEST("the completion offers subcommands, flags and their values, and leaves a program's arguments alone")
{
    CONTAINS(completions_of("r"), "[run report]");
    CONTAINS(completions_of("run --sy"), "[--sync-begin --sync-end]");
    CONTAINS(completions_of("run --backend s"), "[sim]");
    CONTAINS(completions_of("run -o d"), "[detailed]");
    CONTAINS(completions_of("diff a.json --t"), "[--threshold]");
    CONTAINS(completions_of("run -- ./app --s"), "[]");
}
