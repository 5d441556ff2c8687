/* Tests reading a profile a row at a time: its memory, any layout of the text, and the lines that errors
 * name. Jansson, which parses and writes the whole file, is the independent reader. */
#include "support/profiles.h"

#include <sys/stat.h>

TEST("a report takes at most 3 times its profile's size in memory, also if the file is one line")
{
    SKIP_UNLESS(shell("env time -f %%M true").status == 0, "GNU time is not installed");
    SKIP_UNLESS(!is_built_with("-fsanitize"), "a sanitizer takes memory of its own");
    SUCCEEDS("ferry run -o none --save names.json -- $SELF many_names; tr -d '\\n' <names.json >line.json");
    const char *commands[] = {"report names.json",       "report line.json --sort name",
                              "report names.json --csv", "report names.json --html",
                              "report names.json --all", "report names.json --csv --show flat"};
    struct stat file;
    CHECK(stat("names.json", &file) == 0);
    double at_rest = strtod(SUCCEEDS("env time -f %%M ferry --version").err, NULL);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        double kibibytes = strtod(SUCCEEDS("env time -f %%M ferry %s >/dev/null", commands[i]).err, NULL);
        EXPECT(1024 * (kibibytes - at_rest) <= 3.0 * (double)file.st_size, "%s takes %.0f KiB", commands[i],
               kibibytes);
    }
}

/* With names of three-byte characters, and one row of 200 KB, which is more than the reader takes at once. */
static json_t *long_profile(int rows)
{
    write_profile("long.json", "", NO_ROWS, NO_ROWS);
    json_t *profile = load_json("long.json");
    for (int i = 0; i < rows; i++) {
        json_t *row =
            parse_json(region_json(format("%d ]}€€€€€€€€€€€€€€€€€€€€€€€€", i), i + 1, rows - i, 1, ""));
        if (i == rows / 2)
            json_object_set_new(row, "later", json_string(format("%200000s", "")));
        json_array_append(json_object_get(profile, "regions"), row);
    }
    return profile;
}

TEST("a profile reads the same with any white space and order of keys, and through a pipe")
{
    json_t *profile = long_profile(3000);
    const char *expected = "";
    const size_t layouts[] = {JSON_COMPACT, JSON_INDENT(1), JSON_INDENT(31) | JSON_SORT_KEYS,
                              JSON_ENSURE_ASCII};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        CHECK(json_dump_file(profile, "long.json", layouts[i]) == 0);
        const char *table = SUCCEEDS("cat long.json | ferry report --csv /dev/stdin").out;
        EQUAL(occurrences(table, "€\",\"app\","), 3000);
        CONTAINS(table, "€\",\"app\",3000,1000000,");
        CHECK(i == 0 || strcmp(table, expected) == 0);
        expected = table;
    }
}

TEST("a number or a character may lie across the edge of what the reader has taken")
{
    for (int blanks = 65536 - 32; blanks < 65536; blanks++) {
        write_file("edge.json",
                   format("{%*s\"notes\":[\"€€\"],\"wall_ns\":123000000,\"format\":\"ferry-profile\","
                          "\"version\":1,\"regions\":[],\"transfers\":[]}",
                          blanks, ""));
        const char *report = SUCCEEDS("ferry report edge.json").out;
        CONTAINS(report, "123 ms of wall time");
        CONTAINS(report, "\n€€\n");
    }
}

TEST("damage is reported at the line where Jansson finds it, and a newer version before any row")
{
    CHECK(json_dump_file(long_profile(1000), "long.json", JSON_INDENT(1) | JSON_SORT_KEYS) == 0);
    const char *damage[] = {"head -n 9000",
                            "head -c -1",
                            "sed '8000s/^/x/'",
                            "sed '9000,$s/},/}/'",
                            "sed 's/\"version\":/\"version\"/'",
                            "sed 's/\"version\"/7/'",
                            "sed '$s/}/,}/'",
                            "sed 's/^ ],/,],/'",
                            "sed '$s/$/\\n{}/'"};
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        outcome result = shell("%s <long.json >bad.json; ferry report bad.json", damage[i]);
        json_error_t error;
        CHECK(!json_load_file("bad.json", 0, &error));
        EQUAL(result.status, 2);
        CONTAINS(result.err, format("bad.json: it is damaged, or not JSON: line %d:", error.line));
    }
    CONTAINS(shell("sed 's/\"calls\"/\"entries\"/; s/\"version\": 1/\"version\": 2/' long.json >bad.json; "
                   "ferry report bad.json")
                 .err,
             "of version 2");
}
