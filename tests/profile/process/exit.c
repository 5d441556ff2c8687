/* Tests the profile that is printed and saved at exit: open regions, forks, file names, write errors,
 * escaping, invalid environment variables, and the keys of the version 1 format. */
#include "support/fixtures.h"

#include <locale.h>
#include <sys/wait.h>
#include <unistd.h>

SCENARIO(exit_inside)
{
    FERRY_REGION("outer", "app");
    FERRY_REGION("inner", "app");
    printf("the answer\n");
    exit(7);
}

TEST("exit inside open regions still reports them, as unfinished")
{
    outcome result = shell("ferry run --save open.json -- $SELF exit_inside");
    EQUAL(result.status, 7);
    EQUAL(occurrences(result.err, "unfinished"), 2);
    EQUAL(number_in(region_row(load_json("open.json"), "outer/inner"), "unfinished"), 1);
}

TEST("a program that asks for nothing gets nothing printed")
{
    CHECK(!*shell("$SELF exit_inside").err);
    CHECK(!*shell("ferry run -o none -- $SELF exit_inside").err);
}

SCENARIO(family)
{
    for (int i = 0; i < 3; i++) {
        FERRY_REGION("before", "app");
    }
    pid_t child = fork();
    if (child == 0) {
        FERRY_REGION("forked", "app");
        exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
    CHECK(system("$SELF one_region") == 0); // NOLINT(cert-env33-c)
    CHECK(chdir("/") == 0);
}

TEST("a fork and a child program overwrite nothing, and count nothing twice")
{
    for (int by_command = 0; by_command <= 1; by_command++) {
        SUCCEEDS("rm -f family*; %s $SELF family",
                 by_command ? "ferry run --save family.json" : "FERRY_ENABLE_TAGS=* FERRY_SAVE=family.json");
        EQUAL(occurrences(SUCCEEDS("ls family.*.json").out, "\n"), 2);
        EQUAL(calls_of(load_json("family.json"), "before"), 3);
        const char *all = SUCCEEDS("cat family*.json").out;
        CHECK(occurrences(all, "\"before\"") == 1 && occurrences(all, "\"forked\"") == 1 &&
              occurrences(all, "\"only\"") == 1);
    }
}

TEST("two programs of one run keep their profiles, and a new run replaces the old")
{
    SUCCEEDS("ferry run --save two.json -- sh -c '$SELF one_region; $SELF exit_inside; true'");
    EQUAL(calls_of(load_json("two.json"), "only"), 1);
    CONTAINS(SUCCEEDS("cat two.*.json; rm two.*.json").out, "\"inner\"");
    shell("ferry run --save two.json -- $SELF exit_inside");
    EQUAL(calls_of(load_json("two.json"), "outer"), 1);
}

SCENARIO(launches_a_rank)
{
    CHECK(system("PMI_RANK=1 PMI_SIZE=2 $SELF one_region") == 0); // NOLINT(cert-env33-c)
}

TEST("a rank keeps the name of its profile under a launcher that has loaded Ferry")
{
    SUCCEEDS("ferry run --save launched.json -- $SELF launches_a_rank");
    CONTAINS(SUCCEEDS("echo launched*").out, "launched.1.json\n");
}

TEST("a saved profile's name takes the process id and the rank")
{
    CONTAINS(
        SUCCEEDS("PMI_RANK=3 FERRY_SAVE='r%%r-%%%%-%%p.json' $SELF one_region & wait; ls r3-%%-$!.json").out,
        "r3-%-");
}

TEST("a full disk or a closed pipe gives one message, and harms no result")
{
    outcome result = shell("ferry run -o none --save /dev/full -- $SELF exit_inside");
    CHECK(result.status == 7 && occurrences(result.err, "\n") == 1);
    CONTAINS(result.err, "No space left");
    CONTAINS(result.out, "the answer");
    SUCCEEDS("mkfifo pipe; exec 4<>pipe 5>pipe 4<&-; ferry run -- $SELF one_region 2>&5");
    SUCCEEDS("FERRY_SAVE=old.json $SELF one_region; cp old.json copy");
    EQUAL(shell("(ulimit -f 0; FERRY_SAVE=old.json $SELF one_region) 2>/dev/null").status, 3);
    SUCCEEDS("cmp old.json copy && ! ls .ferry-*.tmp");
}

#define AWKWARD_NAME "q\"b\\n\n</script>=1+1\x1b[2J\xc3\xa9"

SCENARIO(awkward_names)
{
    (void)setlocale(LC_ALL, "");
    open_context();
    FERRY_REGION(AWKWARD_NAME "\xff", "app");
    FERRY_REGION(format("%0300d", 7), "app");
    double value;
    OK(ferry_item_at(ferry_site_of(format("\x1b%0200d.c", 1), NULL, 12), &value, VECTOR(FERRY_F64, 1)));
}

TEST("users' text stays text, and within 100 columns")
{
    outcome result = SUCCEEDS("ferry run -o detailed --save names.json -- $SELF awkward_names");
    CHECK(region_row(load_json("names.json"), AWKWARD_NAME "\xef\xbf\xbd"));
    LACKS(read_file("names.json"), "</script>");
    CONTAINS(result.err, "\\x0A</script>=1+1\\x1B[2J\xc3\xa9\\xFF");
    CONTAINS(result.err, "0001.c:12\n");
    CHECK(!strchr(result.err, 0x1B) && widest_line(result.err) <= 101);
}

TEST("a wrong variable is named, and stops the program before it starts")
{
    static const char *const cases[][2] = {
        {"FERRY_OUTPUT=loud", "FERRY_OUTPUT: \"loud\" is not one of summary|brief|detailed|none"},
        {"FERRY_CHECK_INDICES=maybe", "FERRY_CHECK_INDICES: \"maybe\""},
        {"FERRY_SAVE=job-%j.json", "%j means nothing"},
        {"FERRY_ENABLE_TAGS='a*'", "FERRY_ENABLE_TAGS: "}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        outcome result = shell("%s $SELF exit_inside", cases[i][0]);
        CHECK(result.status == 3 && !*result.out);
        CONTAINS(result.err, cases[i][1]);
    }
}

TEST("a wrong guard stops the program before it starts, since it would check nothing")
{
    outcome result = shell("FERRY_GUARD='io=lgo;step' $SELF exit_inside");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "FERRY_GUARD: ");
}

static void expect_keys(json_t *sample, json_t *today)
{
    for (void *at = json_object_iter(sample); at; at = json_object_iter_next(sample, at)) {
        json_t *value = json_object_get(today, json_object_iter_key(at));
        EXPECT(value && json_typeof(value) == json_typeof(json_object_iter_value(at)), "\"%s\" is gone",
               json_object_iter_key(at));
    }
}

TEST("a saved profile keeps every key of the version 1 sample")
{
    SUCCEEDS("ferry run --save today.json -- $SELF awkward_names");
    json_t *sample = load_json(format("%s/tests/samples/profile-1.json", getenv("SOURCE"))),
           *today = load_json("today.json");
    expect_keys(sample, today);
    expect_keys(json_object_get(sample, "events"), json_object_get(today, "events"));
    for (int i = 0; i < 2; i++) {
        const char *list = i ? "regions" : "transfers";
        expect_keys(json_array_get(json_object_get(sample, list), 0),
                    json_array_get(json_object_get(today, list), 0));
    }
}
