/* Tests OpenMP offload on clang's CPU device, which has memory of its own. OFFLOAD_CC is a command that
 * compiles for it; scripts/offload-compiler prints one. */
#include "support/fixtures.h"

#define NEEDS_OFFLOAD() \
    SKIP_UNLESS(on_backend("sim") && getenv("OFFLOAD_CC"), "OFFLOAD_CC is not set, or it ran on sim")
#define SOURCE_FILE "tests/programs/offload.c"

static void build(const char *flags)
{
    SUCCEEDS("$OFFLOAD_CC -g -O2 %s \"$SOURCE/" SOURCE_FILE "\" -o offload", flags);
}

static void expect_copies(const char *kind, const char *comment, int count, int bytes)
{
    json_t *rows = json_object_get(load_json("run.json"), "transfers"), *row;
    size_t i;
    int line = line_with(SOURCE_FILE, format("%s [*]/", comment));
    json_array_foreach(rows, i, row)
    {
        bool is_it = strcmp(string_in(row, "kind"), kind) == 0 && number_in(row, "line") == line;
        count -= is_it ? (int)number_in(row, "count") : 0;
        bytes -= is_it ? (int)number_in(row, "bytes") : 0;
    }
    EXPECT(count == 0 && bytes == 0, "%d copies and %d bytes are missing at \"%s\": %s", count, bytes,
           comment, read_file("run.json"));
}

TEST("an unchanged OpenMP program's copies have their bytes and lines, and its kernels are listed")
{
    NEEDS_OFFLOAD();
    build("");
    outcome run = SUCCEEDS("env -u FERRY_BACKEND ferry run --save run.json -- ./offload");
    CONTAINS(run.out, "20000");
    expect_copies("to_device", "enter", 1, 8000);
    expect_copies("to_host", "exit", 1, 8000);
    expect_copies("to_device", "reduction", 20, 160);
    expect_copies("to_host", "reduction", 20, 160);
    CONTAINS(run.err,
             format("offload.c:%d: A download in every step", line_with(SOURCE_FILE, "reduction [*]/")));
    EQUAL(calls_of(load_json("run.json"),
                   format("ferry.kernel.main:%d", line_with(SOURCE_FILE, "reduction [*]/"))),
          20);
}

TEST("an OpenMP program that a script starts is seen, or the check fails and says what to set")
{
    NEEDS_OFFLOAD();
    build("");
    outcome run = shell("ferry run --write-budget script.budget -- sh -c './offload; true'");
    CONTAINS(run.err, run.status == 0 ? "21 to_device" : "LD_LIBRARY_PATH");
}

TEST("a target region has the line of its directive, optimised or not, and not that of its first statement")
{
    NEEDS_OFFLOAD();
    write_file("plain.c", "int main(int count, char **words) {\n"
                          "    int x = count;\n"
                          "#pragma omp target map(tofrom : x)\n"
                          "    {\n"
                          "        for (int i = 0; i < count; i++) x += x * i + 2;\n"
                          "    }\n"
                          "    return x != 3;\n"
                          "}\n");
    for (int level = 0; level <= 2; level++) {
        SUCCEEDS("$OFFLOAD_CC -g -O%d plain.c -o offload", level);
        SUCCEEDS("ferry run --save run.json -- ./offload");
        EQUAL(calls_of(load_json("run.json"), "ferry.kernel.main:3"), 1);
    }
}

TEST("an added target update fails an OpenMP program's budget at its line")
{
    NEEDS_OFFLOAD();
    build("");
    SUCCEEDS("ferry run --write-budget app.budget -- ./offload");
    CONTAINS(SUCCEEDS("ferry run --budget app.budget -- ./offload").err, "holds");
    build("-DPLANTED");
    outcome run = shell("ferry run -o none --budget app.budget -- ./offload");
    EQUAL(run.status, 3);
    CONTAINS(run.err, format("offload.c:%d", line_with(SOURCE_FILE, "planted [*]/")));
}
