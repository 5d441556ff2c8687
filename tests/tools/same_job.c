/* Tests that profiles and traces say where they come from, and that only those of one job are merged. */
#include "support/profiles.h"

#include <sys/wait.h>
#include <unistd.h>

static void is_refused(const char *command, const char *file)
{
    outcome result = shell("%s", command);
    EQUAL(result.status, 2);
    CONTAINS(result.err, "different jobs");
    CONTAINS(result.err, file);
    SUCCEEDS("%s --force", command);
}

TEST("a profile and a trace have their command, date and machine, which the report prints in one line")
{
    const char *date = "date -u +%Y-%m-%dT%H:%M:%SZ | tr -d '\\n'", *before = SUCCEEDS("%s", date).out;
    SUCCEEDS("TZ=JST-9 ferry run --save told.json --trace told.trace -- $SELF one_step \"it's\" 'a b' ''");
    const char *after = SUCCEEDS("%s", date).out, *machine = SUCCEEDS("uname -n | tr -d '\\n'").out;
    json_t *both[] = {load_json("told.json"),
                      json_object_get(json_array_get(load_json("told.trace"), 0), "args")};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        CONTAINS(string_in(both[i], "command"), "suite one_step 'it'\\''s' 'a b' ''");
        CHECK(strcmp(before, string_in(both[i], "started")) <= 0 &&
              strcmp(string_in(both[i], "started"), after) <= 0);
        CHECK(strcmp(string_in(both[i], "machine"), machine) == 0);
    }
    CONTAINS(SUCCEEDS("ferry report told.json").out,
             format("'a b' '', started %s on %s\n", string_in(both[0], "started"), machine));
    CONTAINS(SUCCEEDS("ferry report $SOURCE/tests/samples/profile-1-job.json").out,
             "examples/heat, started 20");
}

/* `launch` runs two ranks that save into the working folder. Rank 1's files of the first job are left over.
 */
static void check_launcher(const char *launch)
{
    SUCCEEDS("rm -f left.*; %s && mv left.1.json old.json && mv left.1.trace old.trace && %s", launch,
             launch);
    CONTAINS(SUCCEEDS("ferry report left.*.json").out, "Ferry profile of 2 ranks");
    SUCCEEDS("ferry merge left.*.trace && ferry diff left.%%r.json left.%%r.json");
    SUCCEEDS("mv old.json left.1.json && mv old.trace left.1.trace");
    is_refused("ferry report left.*.json", "left.1.json");
    is_refused("ferry diff left.%r.json left.%r.json", "left.1.json");
    is_refused("ferry merge left.*.trace", "left.1.trace");
}

#define SAVING "ferry run -o none --save left.json --trace left.trace -- "

/* The two ranks run different commands, and one of them through a script. */
static void check_mpi(const char *mpirun)
{
    const char *first = "$SELF one_step", *second = "sh -c '$SELF one_step other; true'";
    check_launcher(format("%s -n 1 " SAVING "%s : -n 1 " SAVING "%s", mpirun, first, second));
    check_launcher(format(SAVING "%s -n 1 %s : -n 1 %s", mpirun, first, second));
}

TEST("Open MPI's ranks merge, but not with one that is left from the job before")
{
    SKIP_UNLESS(shell("command -v mpirun.openmpi").status == 0, "Open MPI is not installed");
    check_mpi("timeout 120 mpirun.openmpi --allow-run-as-root --oversubscribe");
}

TEST("MPICH's ranks merge, but not with one that is left from the job before")
{
    SKIP_UNLESS(shell("command -v mpiexec.mpich").status == 0, "MPICH is not installed");
    check_mpi("timeout 120 mpiexec.mpich");
}

TEST("the ranks of a Slurm step or of torchrun merge, but not with those of the one before")
{
    check_launcher("sh -c 'for r in 0 1; do SLURM_JOB_ID=7 SLURM_STEP_ID=$$ SLURM_PROCID=$r "
                   "SLURM_STEP_NUM_TASKS=2 " SAVING "$SELF one_step; done'");
    check_launcher(SAVING "sh -c 'for r in 0 1; do TORCHELASTIC_RUN_ID=none RANK=$r WORLD_SIZE=2 "
                          "LOCAL_WORLD_SIZE=2 $SELF one_step; done'");
    SUCCEEDS("for node in 0 1; do " SAVING "env TORCHELASTIC_RUN_ID=none RANK=$node WORLD_SIZE=2 "
             "LOCAL_WORLD_SIZE=1 $SELF one_step; done; ferry report left.*.json");
}

SCENARIO(one_step_in_a_fork_too)
{
    pid_t child = fork();
    FERRY_REGION("step", "app");
    if (child > 0)
        waitpid(child, NULL, 0);
}

TEST("two unrelated programs are refused, but a program and its child are one job")
{
    SKIP_UNLESS(!is_built_with("sanitize"), "the child can inherit a held lock of the sanitizer's allocator");
    const char *ways[] = {"ferry run --save $p.json --trace $p.trace --",
                          "FERRY_SAVE=$p.json FERRY_TRACE=$p.trace"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        SUCCEEDS("rm -f kin*.json; for p in kin other; do %s $SELF one_step_in_a_fork_too; done", ways[i]);
        CONTAINS(SUCCEEDS("ferry report kin*.json").out, "of 2 ranks");
        is_refused("ferry report kin.json other.json", "other.json");
        is_refused("ferry merge kin.trace other.trace", "other.trace");
        SUCCEEDS("ferry diff kin.json other.json");
    }
}

TEST("a trace that was cut short merges, but one with a damaged event before its end is refused")
{
    SUCCEEDS("ferry run --trace whole.trace -- $BUILD/examples/relax; head -c -20 whole.trace >cut.trace");
    CHECK(json_array_size(parse_json(SUCCEEDS("ferry merge cut.trace").out)) + 1 ==
          json_array_size(load_json("whole.trace")));
    outcome result = shell("sed '5s/{/?/' whole.trace >bad.trace; ferry merge bad.trace");
    EQUAL(result.status, 2);
    CONTAINS(result.err, "bad.trace is damaged: line 5 ");
}

static void write_rank(int rank, const char *keys)
{
    write_profile(format("far.%d.json", rank), format("\"rank\": %d, \"ranks\": 2%s", rank, keys),
                  ROWS(region_json("step", 1, 1, 1, "")), NO_ROWS);
}

static const char *keys_of(const char *job, const char *started, const char *machine)
{
    return format(", \"job\": \"%s\", \"command\": \"./sim\", \"started\": \"%s\", \"machine\": \"%s\"", job,
                  started, machine);
}

TEST("a job's name outweighs its machines' clocks, without one the dates decide, and older files still merge")
{
    write_rank(0, keys_of("Slurm 7.0", "2025-12-31T23:58:00Z", "a"));
    write_rank(1, keys_of("Slurm 7.0", "2026-01-01T09:00:00Z", "b"));
    CONTAINS(SUCCEEDS("ferry report far.*.json").out,
             "./sim, started 2025-12-31T23:58:00Z on a and other machines\n");
    write_rank(1, keys_of("", "2026-01-01T05:33:00+05:30", "b"));
    SUCCEEDS("ferry report far.*.json");
    write_rank(1, keys_of("", "2026-01-01T00:03:01Z", "b"));
    is_refused("ferry report far.*.json", "far.1.json");
    write_rank(1, keys_of("", "yesterday", "b"));
    CONTAINS(shell("ferry report far.*.json").err, "far.1.json: its \"started\" is not a date");
    write_rank(1, ", \"run\": \"1-a\"");
    CONTAINS(SUCCEEDS("ferry report far.*.json").out, "far.1.json does not name its job");
    write_rank(0, ", \"run\": \"2-b\"");
    LACKS(SUCCEEDS("ferry report far.*.json").out, "name its job");
}
