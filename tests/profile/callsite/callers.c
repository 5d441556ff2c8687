/* Tests the callers of transfers: sites past wrappers, whole stacks, budgets across optimisation levels, and
 * Python's frames. The programs are compiled here, so the expected lines are those of their text. */
#include "support/fixtures.h"

#ifdef HAVE_LIBDW
#define NEEDS_LINES() \
    SKIP_UNLESS(on_backend("sim") && !is_built_with("-fsanitize"), "it runs once, in a plain build")
#else
#define NEEDS_LINES() SKIP_UNLESS(false, "built without libdw")
#endif

/* `fetch` is a wrapper, called from lines 8 and 10. `only_once` has one caller. */
#define BODY(copy)                                \
    "static void fetch(void) { " copy "; }\n"     \
    "static void only_once(void) { " copy "; }\n" \
    "static void step(int count)\n"               \
    "{\n"                                         \
    "    for (int i = 0; i < count; i++)\n"       \
    "        fetch();\n"                          \
    "    only_once();\n"                          \
    "    fetch();\n"                              \
    "    if (getenv(\"PLANTED\")) fetch();\n"     \
    "    __asm__ volatile(\"\");\n"               \
    "}\n"

static double count_at(json_t *rows, int line)
{
    double count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        count += number_in(json_array_get(rows, i), "line") == line
                     ? number_in(json_array_get(rows, i), "count")
                     : 0;
    return count;
}

static void expect_sites_past_the_wrapper(const char *profile)
{
    json_t *rows = json_object_get(load_json(profile), "transfers");
    CHECK(count_at(rows, 3) == 0 && count_at(rows, 4) == 1 && count_at(rows, 8) == 5 &&
          count_at(rows, 10) == 1);
    CONTAINS(SUCCEEDS("ferry report --show stacks %s | sed 's,[^ ]*/,,'", profile).out,
             "  5 to_host (40 B)\n      wrapped.c:3 in fetch\n    > wrapped.c:8 in step\n      wrapped.c:14 "
             "in main\n");
}

TEST("with --callers, the callers of one wrapper are told apart, inlined or not, and the stacks can be shown")
{
    NEEDS_LINES();
    write_file(
        "wrapped.c",
        "#include <ferry/ferry.h>\n#include <stdlib.h> /* */\n"
        "static ferry_array *a; static double x; " BODY(
            "FERRY_CHECK(ferry_item(&x, a))") "int main(void) { ferry_context *ctx; ferry_open(&ctx, NULL); "
                                              "ferry_zeros(&a, ctx, FERRY_F64, 0, NULL); step(5); return 0; "
                                              "}\n");
    for (int level = 0; level <= 2; level += 2) {
        SUCCEEDS("$CC -g -O%d -I\"$SOURCE/include\" wrapped.c -o wrapped -L\"$BUILD/.libs\" -lferry "
                 "-Wl,-rpath,\"$BUILD/.libs\"",
                 level);
        CONTAINS(SUCCEEDS("ferry run --callers --save with.json -- ./wrapped").err, "Call stacks");
        expect_sites_past_the_wrapper("with.json");
    }
    SUCCEEDS("ferry run --save without.json -- ./wrapped");
    EQUAL(count_at(json_object_get(load_json("without.json"), "transfers"), 3), 6);
}

/* A program that does not link Ferry, and copies through the stand-in for CUPTI. */
static void build_foreign(const char *flags)
{
    SUCCEEDS("$CC %s $CUDA_CPPFLAGS -I\"$SOURCE/tests/programs\" wrapped.c -o wrapped "
             "\"$BUILD\"/tests/fake/libcupti* "
             "-Wl,--disable-new-dtags,-rpath,\"$BUILD/tests/fake\"",
             flags);
}

TEST("a foreign copy always has its callers, and its budget survives a change of optimisation level")
{
    NEEDS_LINES();
    SKIP_UNLESS(is_built("tests/fake_program"), "built without CUPTI");
    write_file("wrapped.c",
               "#include \"fake_cupti.h\"\n#include <stdlib.h>\n"
               "static double x; static cuMemcpyDtoH_v2_params down = {&x, 4096, 8}; " BODY(
                   "fake_download(&down)") "int main(void) { fake_start(); step(5); return 0; }\n");
    build_foreign("-g -O0");
    SUCCEEDS("ferry run --save foreign.json --write-budget plain.budget -- ./wrapped");
    expect_sites_past_the_wrapper("foreign.json");
    static const char *const builds[] = {"-g -O0", "-g -O2", "-g -O2 -fno-inline", "-O2"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        build_foreign(builds[i]);
        SUCCEEDS("ferry run --write-budget other.budget -- ./wrapped");
        SUCCEEDS("ferry run --budget plain.budget -- ./wrapped");
        outcome planted = shell("PLANTED=1 ferry run -o none --budget plain.budget -- ./wrapped");
        EQUAL(planted.status, 3);
        if (i < 3)
            EQUAL(occurrences(planted.err, "wrapped.c:11 adds"), 1);
        build_foreign("-g -O0");
        SUCCEEDS("ferry run --budget other.budget -- ./wrapped");
    }
}

TEST("a function that ends in a tail call keeps its place among the callers, also in another file")
{
    NEEDS_LINES();
    SKIP_UNLESS(is_built("tests/fake_program"), "built without CUPTI");
    write_file("other.c", "#include \"fake_cupti.h\"\n"
                          "static double x; cuMemcpyDtoH_v2_params down = {&x, 4096, 8};\n"
                          "void inner(void) { fake_download(&down); }\n");
    write_file("wrapped.c", "#include \"fake_cupti.h\"\n"
                            "void inner(void);\n"
                            "__attribute__((noinline)) void outer(void) { inner(); }\n"
                            "int main(void) { fake_start(); outer(); return 0; }\n");
    static const char *const builds[] = {"-g -O0", "-g -O2", "-gdwarf-4 -O2"};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        build_foreign(format("%s other.c", builds[i]));
        CONTAINS(
            SUCCEEDS(
                "ferry run -o none --save tail.json -- ./wrapped && ferry report --show stacks tail.json | "
                "sed 's,.*[ /]\\([a-z]*\\.c:\\),\\1,'")
                .out,
            "other.c:3 in inner\nwrapped.c:3 in outer\nwrapped.c:4 in main\n");
    }
}

TEST("a copy under a library's lock does not deadlock with a Python thread that wants that lock and has the "
     "GIL")
{
    NEEDS_LINES();
    SKIP_UNLESS(is_built("tests/fake_program") && shell("python3 -c 'import ctypes'").status == 0,
                "it needs CUPTI and Python");
    write_file(
        "wrapped.c",
        "#include \"fake_cupti.h\"\n#include <pthread.h>\n#include <unistd.h>\n"
        "static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; static double x;\n"
        "volatile int inside, wanted;\n"
        "void start(void) { fake_start(); }\n"
        "void copy(int bytes) { pthread_mutex_lock(&lock); inside = bytes == 8;\n"
        "    while (inside && !wanted) usleep(1000);\n"
        "    fake_download(&(cuMemcpyDtoH_v2_params){&x, 4096, bytes}); pthread_mutex_unlock(&lock); }\n"
        "void touch(void) { wanted = 1; pthread_mutex_lock(&lock); pthread_mutex_unlock(&lock); }\n");
    build_foreign("-shared -fPIC -pthread");
    write_file("threads.py", "import ctypes, threading, time\n"
                             "releases, keeps = ctypes.CDLL('./wrapped'), ctypes.PyDLL('./wrapped')\n"
                             "releases.start()\n"
                             "def work():\n"
                             "    releases.copy(4)\n"
                             "    releases.copy(8)\n"
                             "worker = threading.Thread(target=work)\n"
                             "worker.start()\n"
                             "while not ctypes.c_int.in_dll(keeps, 'inside').value: time.sleep(0.01)\n"
                             "keeps.touch()\n"
                             "worker.join()\n");
    SUCCEEDS("timeout -s KILL 60 ferry run --save threads.json -- python3 threads.py");
    json_t *rows = json_object_get(load_json("threads.json"), "transfers");
    EQUAL(json_array_size(rows), 2);
    EQUAL(count_at(rows, 5), 1); /* the GIL was free for the first copy, so its line is known */
}

TEST("--libraries moves a site out of the files that it names, and a kernel's name out of the namespaces")
{
    NEEDS_LINES();
    write_file("vendored.h",
               "#include <ferry/ferry.h>\nstatic int line(void) { return ferry_caller_site().line; }\n");
    write_file("vendor.c",
               "#include \"vendored.h\"\n#include <stdio.h>\n\nint main(void) { printf(\"%d\", line()); }\n");
    SUCCEEDS("$CC -g -I\"$SOURCE/include\" vendor.c -o vendor -L\"$BUILD/.libs\" -lferry "
             "-Wl,-rpath,\"$BUILD/.libs\"");
    CHECK(strcmp(SUCCEEDS("./vendor").out, "2") == 0);
    CHECK(strcmp(SUCCEEDS("ferry run --libraries other --libraries vendored.h -- ./vendor").out, "4") == 0);
    write_file("run.json", "{\"format\": \"ferry-profile\", \"version\": 1, \"regions\": [], \"transfers\": "
                           "[], \"activities\": [{\"kind\": \"kernel\", \"name\": \"void run<mesh::Policy, "
                           "Push>(int)\", \"count\": 1, \"total_ns\": 1}]}");
    CONTAINS(SUCCEEDS("ferry report --show kernels run.json").out, "Policy [run]");
    CONTAINS(SUCCEEDS("FERRY_LIBRARIES=mesh ferry report --show kernels run.json").out, "Push [run]");
}
