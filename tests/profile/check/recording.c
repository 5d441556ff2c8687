/* Tests the file of a budget of version 3: what each statement allows, its errors, and recording it again. */
#include "support/fixtures.h"

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")
#define RUN "ferry run -o none --backend sim"

static long number_of(const char *variable, long otherwise)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static void copy(ferry_kinds kind, long bytes, const char *function)
{
    static char data[4096];
    static ferry_array *all;
    if (!all)
        all = zeros(FERRY_U8, SHAPE(sizeof data));
    ferry_site site = ferry_site_of("made_up.c", function, 1);
    if (kind == FERRY_TO_HOST)
        OK(ferry_memcpy_at(site, data, ferry_array_data(all), (size_t)bytes, ctx));
    else
        OK(ferry_memcpy_at(site, ferry_array_data(all), data, (size_t)bytes, ctx));
}

/* By default it does just what the sample allows. */
SCENARIO(for_sample_3)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, 0, NULL);
    copy(FERRY_TO_DEVICE, 64, "load");
    for (long step = 0; step < number_of("STEPS", 20); step++) {
        FERRY_REGION("time step", "app");
        OK(ferry_fill(x, 0));
        copy(FERRY_TO_HOST, number_of("SCALAR", 8), "advance");
        for (long i = 0; i < number_of("ITERATIONS", 5) + step % 4; i++) {
            OK(ferry_fill(x, 1));
            copy(FERRY_TO_HOST, number_of("RESIDUAL", 8), "solve");
        }
        if (step % number_of("PERIOD", 5) == 0)
            copy(FERRY_TO_HOST, 1024, "output");
        FERRY_REGION("halo", "app");
        if (step % 20 == 9 || step % 20 == 11 || step % 20 == 17 || step == number_of("REGRID", -1))
            copy(FERRY_TO_DEVICE, number_of("HALO", 16), "regrid");
        if (getenv("NEW"))
            copy(FERRY_TO_DEVICE, 4, "new");
    }
}

static int status_with(const char *variables, const char *budget)
{
    return shell("%s " RUN " --budget %s -- $SELF for_sample_3", variables, budget).status;
}

TEST("each statement of the version 3 sample sets the limit that the manual says")
{
    ONLY_ONCE();
    static const char *const within[] = {"", "STEPS=200", "ITERATIONS=30", "PERIOD=10", "STEPS=40 REGRID=13"},
                             *const over[] = {"SCALAR=9",  "RESIDUAL=9", "PERIOD=4",
                                              "REGRID=13", "NEW=1",      "STEPS=40 HALO=17"};
    const char *sample = "\"$SOURCE\"/tests/samples/budget-3.budget";
    for (size_t i = 0; i < COUNT_OF(within); i++)
        EXPECT(status_with(within[i], sample) == 0, "%s fails", within[i]);
    for (size_t i = 0; i < COUNT_OF(over); i++)
        EXPECT(status_with(over[i], sample) == 3, "%s holds", over[i]);
}

TEST("a faulty budget of version 3 is refused with its line")
{
    ONLY_ONCE();
    static const char *const cases[][2] = {
        {"loop 5", ":2: write a loop's heading"},
        {"loop 5 steps repeats 0 to 9", ":2: write a loop's heading"},
        {"inner loop", ":2: write `inner loop`, below"},
        {"outside", ":2: write `outside loops`"},
        {"function f", ":2: \"function\" is not"},
        {"allow wait", ":2: \"allow\" needs a loop or region line"},
        {"loop\nallow wait count 1 in total", ":3: a loop's limit holds `every step`"},
        {"outside loops\nallow wait count 1 every step", ":3: outside loops, a limit holds `in total`"},
        {"loop\nallow wait blocking", ":3: only a copy can be"},
        {"loop\nallow wait count about", ":3: \"count\" needs a number"},
        {"loop\nallow wait from", ":3: write a call path"},
        {"loop\nallow wait from a > b @000000", ":3: \"@000000\" does not fit"},
        {"region a\nlaunch from main", ":3: write `launch from`"},
        {"region a\nallow poll", ":3: \"poll\" is not a kind"},
        {"# nothing", "has no section"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("faulty.budget", format("ferry-budget 3\n%s\n", cases[i][0]));
        outcome result = shell("ferry run --budget faulty.budget -- echo ran");
        CHECK(result.status == 2 && !*result.out);
        CONTAINS(result.err, cases[i][1]);
    }
}

/* The diff that recording makes. */
static const char *recorded_with(const char *variables)
{
    return SUCCEEDS("cp twice.budget before.budget && %s " RUN
                    " --write-budget twice.budget -- $SELF for_sample_3 && "
                    "{ diff before.budget twice.budget | grep '^[<>]' || true; }",
                    variables)
        .out;
}

static void record_afresh(void)
{
    SUCCEEDS("rm -f twice.budget; " RUN
             " --step 'time step' --write-budget twice.budget -- $SELF for_sample_3");
}

TEST("recording again changes only the lines of what the program changed")
{
    ONLY_ONCE();
    record_afresh();
    CHECK(!*recorded_with(""));
    const char *added = recorded_with("NEW=1");
    CONTAINS(added, ">     allow to_device blocking count 1 bytes 4 every step from ");
    EQUAL(occurrences(added, "\n"), 1);
    EQUAL(occurrences(recorded_with(""), "\n"), 1);
    SUCCEEDS("sed -i 's/$/\\r/' twice.budget");
    EQUAL(occurrences(recorded_with("PERIOD=10"), "every 10 steps"), 1);
    EQUAL(occurrences(read_file("twice.budget"), "\r\n"), occurrences(read_file("twice.budget"), "\n"));
}

TEST("recording again keeps comments, the user's own lines and edited limits")
{
    ONLY_ONCE();
    record_afresh();
    SUCCEEDS("sed -i -e '1i# Ours.' -e '/^loop/a\\  tolerance 5%%' -e '/^loop/a allow wait count 2  # spare' "
             "-e '/^outside/i# Once.' -e 's/bytes 1024 every 5/bytes 2048 every 5/' "
             "-e '/> advance /s/$/ # the time step/' -e '/^inner/a allow to_device' -e '$a region halo' "
             "-e '$a allow any' twice.budget");
    CHECK(!*recorded_with(""));
    const char *changed = recorded_with("SCALAR=16 PERIOD=4");
    CONTAINS(changed, "bytes 16 every step");
    EQUAL(occurrences(changed, "# the time step"), 2);
    LACKS(changed, "output");
    CONTAINS(recorded_with("ITERATIONS=-9"), "> # In a loop that is gone: allow to_device\n");
    CONTAINS(read_file("twice.budget"), "\n# Once.\noutside loops\n");
}

TEST("recording replaces a budget of version 2 only if nobody has edited it")
{
    ONLY_ONCE();
    const char *record = RUN " --write-budget older.budget -- $SELF for_sample_3";
    SUCCEEDS("sed 's/count 1/count 2/' \"$SOURCE\"/tests/samples/budget-2-recorded.budget >older.budget");
    CONTAINS(shell("%s", record).err, "may hold edits");
    SUCCEEDS("cat \"$SOURCE\"/tests/samples/budget-2-recorded.budget >older.budget; %s", record);
    CONTAINS(read_file("older.budget"), "ferry-budget 3\n");
}
