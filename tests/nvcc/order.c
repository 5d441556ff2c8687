/* Tests that sim finds a missing order with its two lines, tells needless waits from needed ones, and lets a
 * budget accept a hazard. */
#include "support/cuda_programs.h"

#define PROGRAMS "tests/nvcc/programs/"

static void build(const char *name, const char *flags)
{
    SUCCEEDS(WITHOUT_TOOLKIT "ferry-nvcc -G %s -I\"$SOURCE/include\" \"$SOURCE\"/" PROGRAMS "%s.cu -o %s",
             flags, name, name);
}

#define NEEDS_HAZARD_CHECKS() \
    NEEDS_FERRY_NVCC();       \
    SKIP_UNLESS(!is_built_with("sanitize"), "a sanitizer takes the place of those checks")

static json_t *list_in(const char *saved, const char *key)
{
    return json_object_get(load_json(saved), key);
}

static bool has_error(json_t *errors, const char *kind, const char *program, const char *name)
{
    int first = line_with(program, format("%s: first", name)),
        second = line_with(program, format("%s: second", name));
    for (size_t i = 0; i < json_array_size(errors); i++) {
        json_t *error = json_array_get(errors, i);
        if (strcmp(string_in(error, "kind"), kind) == 0 && number_in(error, "line") == second &&
            number_in(json_object_get(error, "other"), "line") == first)
            return true;
    }
    return false;
}

static void expect_case(const char *name, const char *kind)
{
    SUCCEEDS("ferry run -o none --save order.json -- ./order %s", name);
    json_t *errors = list_in("order.json", "errors");
    EXPECT(kind ? json_array_size(errors) == 1 && has_error(errors, kind, PROGRAMS "order.cu", name)
                : !errors,
           "%s: %s", name, json_dumps(errors, 0));
    SUCCEEDS("ferry run -o none --save order.json -- ./order %s mended", name);
    errors = list_in("order.json", "errors");
    EXPECT(!errors, "%s, mended: %s", name, json_dumps(errors, 0));
}

static void build_cases(void)
{
    if (shell("test -x order").status != 0)
        build("order", "-L\"$BUILD/.libs\" -lferry");
}

TEST("each kind of missing order is one finding with both lines, and its mend leaves none")
{
    NEEDS_HAZARD_CHECKS();
    static const struct {
        const char *kind, *names[11];
    } kinds[] = {{"stream_race",
                  {"streams", "interleaved", "atomics", "legacy", "threads", "child", "many", "arrays", "raw",
                   "upload"}},
                 {"race", {"pinned", "managed", "counter", "file", "function", "time"}},
                 {"lifetime_race", {"allocation", "free", "pool"}},
                 {"uncertain_order", {"staged", "blocking"}},
                 {"early_upload", {"source"}},
                 {NULL, {"flags", "reuse"}}};
    build_cases();
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (const char *const *name = kinds[i].names; *name; name++)
            expect_case(*name, kinds[i].kind);
}

static outcome check_with(const char *line, const char *name)
{
    write_file("order.budget", format("ferry-budget 2\n%s\noutside\nallow any\n", line));
    return shell("ferry run -o none --budget order.budget -- ./order %s", name);
}

TEST("a race fails a budget unless that accepts it, and what may be harmless does not")
{
    NEEDS_HAZARD_CHECKS();
    int first = line_with(PROGRAMS "order.cu", "streams: first"), second = first + 2;
    const char *accept = format("accept stream_race order.cu:%d order.cu:%d", second, first);
    build_cases();
    outcome failed = check_with("", "streams");
    EQUAL(failed.status, 3);
    CONTAINS(failed.err,
             format("Record an event after line %d, and make the stream of line %d wait", first, second));
    CONTAINS(failed.err, accept);
    outcome accepted = check_with(accept, "streams");
    EQUAL(accepted.status, 0);
    CONTAINS(accepted.err, "accepts 1 hazard");
    EQUAL(check_with(accept, "interleaved").status, 3);
    EQUAL(
        check_with(format("accept stream_race *.cu:%d programs/order.cu:between_*", first), "streams").status,
        0);
    EQUAL(check_with("accept race order.cu:* order.cu:*", "streams").status, 3);
    EQUAL(check_with("accept stream_race rder.cu:* order.cu:*", "streams").status, 3);
    EQUAL(check_with("", "staged").status, 0);
    CONTAINS(check_with("accept failed_call a.cu:1", "streams").err, "is not a kind of hazard");
    CONTAINS(check_with("accept race a.cu", "streams").err, "is not FILE:LINE");
    CONTAINS(check_with("accept race", "streams").err, "needs a place");

    EQUAL(shell("ferry run -o none --write-budget recorded.budget -- ./order streams").status, 3);
    SUCCEEDS("ferry run -o none --write-budget recorded.budget -- ./order streams mended && echo '%s' >> "
             "recorded.budget && ferry run -o none --write-budget recorded.budget -- ./order streams",
             accept);
    CONTAINS(read_file("recorded.budget"), accept);
}

static json_t *wait_at(json_t *waits, int line)
{
    for (size_t i = 0; i < json_array_size(waits); i++)
        if (number_in(json_array_get(waits, i), "line") == line)
            return json_array_get(waits, i);
    return NULL;
}

TEST("needless waits are named together, and a needed one says what it protects")
{
    NEEDS_HAZARD_CHECKS();
    static const char *const marks[] = {"needless: after each launch", "needless: before a copy",
                                        "needed: between two streams", "needed: for managed",
                                        "needed: for pinned",          "needed: for pageable",
                                        "needed: for output",          "timer: of events",
                                        "timer: of the host",          "unchecked: after a host"};
    build("waits", "");
    SUCCEEDS("ferry run -o none --save waits.json -- ./waits");
    json_t *waits = list_in("waits.json", "waits");
    EQUAL(json_array_size(waits), COUNT_OF(marks) + 3); /* two wrappers have two callers each */
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *verdict = string_in(wait_at(waits, line_with(PROGRAMS "waits.cu", marks[i])), "verdict");
        EXPECT(strncmp(marks[i], verdict, strlen(verdict)) == 0, "\"%s\" is %s", marks[i], verdict);
    }
    const char *report =
        SUCCEEDS("ferry report waits.json | tr -s ' \\n' ' ' | sed 's|[^ ]*/programs/||g'").out;
    int needless = line_with(PROGRAMS "waits.cu", marks[0]),
        needed = line_with(PROGRAMS "waits.cu", marks[2]);
    CONTAINS(
        report,
        format("For this input, these waits can all go together, and no order would be lost: waits.cu:%d "
               "(40 waits, ",
               needless));
    CONTAINS(report, format("It keeps the kernel at waits.cu:%d after the kernel at waits.cu:%d", needed + 1,
                            needed - 1));
    CONTAINS(report,
             format("waits.cu:%d (20 waits inside finish, ", line_with(PROGRAMS "waits.cu", "needs none")));
    LACKS(report, format("waits.cu:%d (", line_with(PROGRAMS "waits.cu", "for one of its callers")));
    LACKS(report, "leave it out");
    LACKS(SUCCEEDS("ferry run --hazard-checks off -- ./waits").err, "Needless");
}

static void expect_mpi_races(const char *mpi)
{
    static const char program[] = PROGRAMS "order_mpi.cu";
    static const char *const names[] = {"collective", "column", "persistent", "varying", "staged"};
    const char *run = format(TWO_RANKS("%s") "ferry run -o none --save order-%%r.json -- ./order_mpi", mpi);
    build("order_mpi", format("-ccbin mpicxx.%s", mpi));
    SUCCEEDS("%s", run);
    json_t *errors = list_in("order-1.json", "errors");
    EXPECT(json_array_size(errors) == COUNT_OF(names), "%s", json_dumps(errors, 0));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        EXPECT(has_error(errors, "mpi_race", program, names[i]), "%s: %s", names[i], json_dumps(errors, 0));
    SUCCEEDS("%s mended", run);
    CHECK(!list_in("order-0.json", "errors") && !list_in("order-1.json", "errors"));
    CONTAINS(string_in(wait_at(list_in("order-0.json", "waits"), line_with(program, "protects the")), "why"),
             "It keeps the MPI call at");
    const char *on_one_rank = format("order_mpi.cu:%d (", line_with(program, "one rank needs it"));
    const char *alone = SUCCEEDS("ferry report order-0.json | tr -s ' \\n' ' '").out;
    CONTAINS(alone, on_one_rank);
    CONTAINS(alone, "Another rank may need them");
    LACKS(SUCCEEDS("ferry report order-0.json order-1.json | tr -s ' \\n' ' '").out, on_one_rank);
}

TEST("Open MPI's calls race with kernels and copies by their exact bytes, until their requests end")
{
    NEEDS_HAZARD_CHECKS();
    NEEDS_MPI("openmpi");
    expect_mpi_races("openmpi");
}

TEST("so do those of MPICH, whose handles are integers")
{
    NEEDS_HAZARD_CHECKS();
    NEEDS_MPI("mpich");
    expect_mpi_races("mpich");
}

TEST("drawn programs of streams have the races and the needless waits of a reference model")
{
    NEEDS_HAZARD_CHECKS();
    SKIP_UNLESS(shell("python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'").status == 0,
                "it needs Python 3.10");
    SUCCEEDS(WITHOUT_TOOLKIT
             "ferry-nvcc -G \"$SOURCE/tests/nvcc/stream_programs/interpreter.cu\" -o interpreter");
    SUCCEEDS("python3 -B \"$SOURCE/tests/nvcc/stream_programs/compare.py\" ./interpreter %d 40",
             (int)random_below(1000000));
}
