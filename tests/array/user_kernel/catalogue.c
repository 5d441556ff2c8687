/* Tests the compilation of FERRY_KERNEL sections: NVRTC's error locations, host compilers and link-time
 * optimisation, the disk cache, and ferry_compile_kernels. */
#include "support/fixtures.h"

/* Build ./kernels, a program with `body` as its kernel's body on line 6. The program compiles the kernel for
 * the GPU architecture in argv[1]. */
static void build_with_body(const char *flags, const char *newline, const char *body)
{
    const char *lines[] = {"#include <ferry/ferry.h>",
                           "enum { ONLY_ON_THE_HOST = 2 };",
                           "FERRY_KERNELS_BEGIN(all,",
                           "    \"--fmad=false\");",
                           "FERRY_KERNEL(change, i, FERRY_INOUT(double, x)) {",
                           body,
                           "}",
                           "FERRY_KERNELS_END(all);",
                           "#include <stdlib.h>",
                           "int main(int argc, char **argv) {",
                           "    ferry_timing timing; FERRY_TIMED_REGION(timing, NULL, \"hot\");",
                           "    FERRY_CHECK(ferry_compile_kernels(NULL, argc > 1 ? atoi(argv[1]) : 80));",
                           "}"};
    char *source = format("%s", newline[1] ? "\xEF\xBB\xBF" : "");
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        source = format("%s%s%s", source, lines[i], newline);
    build_program("kernels", flags, source);
}

static double compilations(const char *environment, const char *arguments)
{
    SUCCEEDS("%s ferry run --save run.json -- ./kernels %s", environment, arguments);
    return calls_of(load_json("run.json"), "hot/ferry.compile");
}

TEST("a CUDA compile error names the file and line without a GPU, also in C++ and in a file from Windows")
{
    SKIP_UNLESS(has_nvrtc(), "there is no NVRTC");
    const char *flags[] = {"-std=c11 -Wpedantic -O2 -fopenmp", "-x c++ -std=c++17 -Wpedantic"},
               *newlines[] = {"\n", "\r\n"};
    for (int i = 0; i < 2; i++) {
        build_with_body(flags[i], newlines[i], "x[i] *= ONLY_ON_THE_HOST;");
        outcome result = shell("./kernels");
        EQUAL(result.status, 1);
        CONTAINS(result.err, "kernels.c:6: error: identifier \"ONLY_ON_THE_HOST\" is undefined");
        CONTAINS(result.err, "A section sees no type, function or constant from outside");
    }
}

TEST("a header of kernels serves two files, also with link-time optimisation")
{
    write_file("shared.h",
               "#include <ferry/ferry.h>\nFERRY_KERNELS_BEGIN(shared);\n"
               "FERRY_KERNEL(set, i, FERRY_OUT(double, x)) { x[i] = 1; }\nFERRY_KERNELS_END(shared);\n");
    write_file("other.c", "#include \"shared.h\"\nferry_status other(ferry_array *x) { return "
                          "ferry_launch(set, ferry_each_row(x), x); }\n");
    build_program("both", "-O2 -flto other.c",
                  "#include \"shared.h\"\nferry_status other(ferry_array *x);\nint main(void) {\n"
                  "ferry_context *ctx; ferry_array *x; double one; FERRY_CHECK(ferry_open(&ctx, NULL));\n"
                  "FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 0, NULL)); FERRY_CHECK(other(x)); "
                  "FERRY_CHECK(ferry_item(&one, x));\n"
                  "ferry_release(x); ferry_close(ctx); return one != 1; }\n");
    SUCCEEDS("./both");
}

TEST("two sections of one name that link-time optimisation mixes up are an error")
{
    SKIP_UNLESS(has_nvrtc(), "there is no NVRTC");
    const char *section =
        "#include <ferry/ferry.h>\nFERRY_KERNELS_BEGIN(kernels);\n"
        "FERRY_KERNEL(set, i, FERRY_OUT(double, x)) { x[i] = 1; }\nFERRY_KERNELS_END(kernels);\n";
    write_file("first.c", section);
    build_program("second", "-O2 -flto first.c",
                  format("%sint main(void) { FERRY_CHECK(ferry_compile_kernels(NULL, 80)); }\n", section));
    CONTAINS(shell("./second").err, "a section of the same name");
}

TEST("views, reductions and deposits compile cleanly as C and C++, and need an index for each axis")
{
    SKIP_UNLESS(on_backend("host"), "it runs once");
    write_file("all.c", "#include <ferry/ferry.h>\n"
                        "static inline void add(FERRY_TARGET(float, 1) t, FERRY_VIEW(const float, 2) u, "
                        "FERRY_REDUCER(float) r)\n"
                        "{ ferry_deposit(t, 0, FERRY_AT(u, INDICES)); ferry_contribute(r, 1.0F); }\n"
                        "FERRY_KERNEL(all, (i, j), FERRY_IN(float, u, 2), FERRY_DEPOSIT(float, t, 1),\n"
                        "    FERRY_REDUCE(FERRY_ARGMAX, float, r), FERRY_DEVICE_VALUE(uint8_t, on))\n"
                        "{ if (on && i == j) add(t, u, r); }\n");
    const char *compilers[] = {"gcc -std=c11", "clang -std=c11", "g++ -xc++ -std=c++11",
                               "clang++ -xc++ -std=c++17"};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        if (shell("%s --version", compilers[i]).status != 0)
            continue;
        const char *compile = format("%s -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror "
                                     "-I\"$SOURCE/include\" -fsyntax-only all.c",
                                     compilers[i]);
        SUCCEEDS("%s -DINDICES=0,1", compile);
        CONTAINS(shell("%s -DINDICES=0", compile).err, "one index for each of its axes");
    }
}

TEST("each item has local arrays of its own, under each compiler's vectoriser")
{
    SKIP_UNLESS(on_backend("host") && !is_built_with("sanitize") && !is_built_with("coverage"),
                "it runs once, in a plain build");
    write_file("sides.c", "#include <ferry/ferry.h>\n"
                          "FERRY_KERNEL(pick, i, FERRY_INOUT(double, x), FERRY_VALUE(int, axis))\n"
                          "{ double v[3] = {x[i], 2 * x[i], 3 * x[i]}; x[i] = v[axis]; }\n"
                          "int main(void) { ferry_context *c; ferry_array *x; double all[999];\n"
                          "ferry_open(&c, \"host\"); ferry_zeros(&x, c, FERRY_F64, 1, (int64_t[]){999});\n"
                          "ferry_iota(x, 0, 1); ferry_launch(pick, ferry_each_row(x), x, 1);\n"
                          "FERRY_CHECK(ferry_to_host(all, x, sizeof all));\n"
                          "for (int i = 0; i < 999; i++) if (all[i] != 2 * i) return 1; }\n");
    const char *compilers[] = {"gcc", "clang"};
    bool has_compiled = false;
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        if (shell("echo '#include <omp.h>' | %s -fopenmp -fsyntax-only -xc -", compilers[i]).status != 0)
            continue;
        SUCCEEDS("%s -O2 -fopenmp -I\"$SOURCE/include\" sides.c -o sides -L\"$BUILD/.libs\" "
                 "-Wl,-rpath,\"$BUILD/.libs\" -lferry -lm && ./sides",
                 compilers[i]);
        has_compiled = true;
    }
    SKIP_UNLESS(has_compiled, "neither gcc nor clang has OpenMP");
}

TEST("the cache is keyed on source and architecture, is private, and survives damage and races")
{
    SKIP_UNLESS(has_nvrtc() && on_backend("sim"), "it needs NVRTC, and runs once, with sim");
    const char *own = "XDG_CACHE_HOME=$PWD/own";
    build_with_body("", "\n", "x[i] *= 2;");
    EQUAL(compilations(own, ""), 1);
    EQUAL(compilations(own, ""), 0);
    EQUAL(compilations(own, "90"), 1);
    EQUAL(compilations("FERRY_CACHE=off", ""), 1);
    CONTAINS(SUCCEEDS("stat -c %%a own/ferry/kernels").out, "700");

    SUCCEEDS("for f in own/ferry/kernels/*; do printf X | dd of=$f bs=1 seek=$(($(stat -c %%s $f) - 99)) "
             "conv=notrunc; done");
    EQUAL(compilations(own, ""), 1);
    SUCCEEDS("truncate -s 10 own/ferry/kernels/*");
    LACKS(SUCCEEDS("for i in 1 2 3 4; do %s ./kernels || echo failed & done; wait", own).out, "failed");
    EQUAL(compilations(own, ""), 0);
    EQUAL(occurrences(SUCCEEDS("ls own/ferry/kernels").out, "\n"), 2);

    build_with_body("", "\n", "x[i] *= 3;");
    EQUAL(compilations(own, ""), 1);
    EQUAL(compilations("XDG_CACHE_HOME=/dev/null/nowhere", ""), 1);
    SUCCEEDS("chmod 777 own/ferry/kernels");
    EQUAL(compilations(own, ""), 1);
}

TEST("the report points out a compilation inside a timed region")
{
    SKIP_UNLESS(has_nvrtc(), "there is no NVRTC");
    build_with_body("", "\n", "x[i] = 5;");
    CONTAINS(SUCCEEDS("ferry run --cache off --enable-tag app -- ./kernels").err,
             "The timed region \"hot\" includes compiling the kernels of kernels.c, at kernels.c:12");
}

TEST("after ferry_compile_kernels, which works on every backend, a launch compiles nothing")
{
    OK(ferry_compile_kernels(ctx, 0));
    FAILS(FERRY_ERR_ARGUMENT, "no architecture", ferry_compile_kernels(NULL, 0));
    SUCCEEDS("ferry run --cache off --save run.json -- $BUILD/examples/landau --particles 16384 --steps 80");
    json_t *profile = load_json("run.json");
    EQUAL(calls_of(profile, "set-up/ferry.compile"), !on_backend("host") && has_nvrtc());
    EQUAL(calls_of(profile, "set-up/ferry.compile.cache"), calls_of(profile, "set-up/ferry.compile"));
}
