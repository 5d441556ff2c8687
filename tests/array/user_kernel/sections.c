/* Tests that a section of kernels means one thing to the host's compiler and to NVRTC: its macros, its
 * headers and its maths. Without a GPU, a static assertion shows what NVRTC saw. */
#include "support/fixtures.h"

/* Build ./section, which compiles its kernel for a GPU, runs it, and prints the value of `expression`. */
static void build_section(const char *flags, const char *above, const char *passed, const char *inside,
                          const char *expression)
{
    build_program(
        "section", flags,
        format("#include <ferry/ferry.h>\n%s\nFERRY_KERNELS_BEGIN(all%s);\n%s\n"
               "FERRY_KERNEL(set, i, FERRY_INOUT(double, x)) { x[i] = %s; }\n"
               "FERRY_KERNELS_END(all);\n"
               "int main(void) { ferry_context *ctx; ferry_array *x; double value;\n"
               "FERRY_CHECK(ferry_compile_kernels(NULL, 80)); FERRY_CHECK(ferry_open(&ctx, NULL));\n"
               "FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 0, NULL));\n"
               "FERRY_CHECK(ferry_launch(set, ferry_each_row(x), x));\n"
               "FERRY_CHECK(ferry_item(&value, x)); printf(\"%%g.\", value);\n"
               "ferry_release(x); ferry_close(ctx); }\n",
               above, passed, inside, expression));
}

#define NEEDS_NVRTC() SKIP_UNLESS(has_nvrtc() && !on_backend("host"), "it needs NVRTC, and a device")

static const char gravity[] = "#ifdef GRAVITY\n#define PULL -9\n#else\n#define PULL 1\n#endif\n"
                              "#ifdef __CUDACC_RTC__\nstatic_assert(PULL == MEANT);\n#endif";

TEST("a macro of the compiler's flags that the section passes on chooses the same branch for a GPU")
{
    NEEDS_NVRTC();
    build_section("-DGRAVITY -DMEANT=-9", "", ", \"\", GRAVITY, MEANT", gravity, "PULL");
    CONTAINS(SUCCEEDS("./section").out, "-9.");
    build_section("-DMEANT=1 '-DTWICE(a)=((a)+(a))'", "", ", \"-DPAIR=1,2\", GRAVITY, MEANT, TWICE(b)",
                  gravity, "TWICE(PULL)");
    CONTAINS(SUCCEEDS("./section").out, "2.");
}

TEST("a macro that NVRTC cannot know is refused at its line, whether or not the host had it")
{
    NEEDS_NVRTC();
    static const char *const cases[][4] = {
        {"-DGRAVITY", "", "#ifdef GRAVITY\n#endif", "section.c:4: the GPU's compiler cannot know"},
        {"", "", "#if 0\n#elif /* why */ defined(A_FLAG) \\\n|| 1\n#endif", "macro A_FLAG"},
        {"-DN=3", "#ifndef N\n#define N 64\n#endif", "enum { CELLS = N };",
         "FERRY_KERNELS_BEGIN(name, \"\", N)"},
        {"-D__MHD__", "", "#ifdef __MHD__\n#endif", "macro __MHD__"},
        {"-DRANK=2", "#include \"default.h\"", "enum { AXES = RANK };", "macro RANK"},
        {"-DRANK=2", "", "#include \"default.h\"\nenum { AXES = RANK };", "macro RANK"},
        {"-Iaway", "#define RATE 1\n#include \"faster.h\"", "enum { SPEED = RATE };", "macro RATE"},
        {"", "#define ON SWITCH", "#if ON\n#endif", "macro SWITCH"},
        {"", "", "#include \"tested.h\"", "tested.h:4: the GPU's compiler cannot know what the macro ORDER"}};
    write_file("default.h", "#ifndef RANK\n#define RANK 1\n#define IS_DEFAULT\n#endif\n");
    SUCCEEDS("mkdir -p away && printf '#undef RATE\\n#define RATE 2\\n' >away/faster.h");
    write_file("tested.h",
               "#pragma once\n#if !defined(TESTED_H)\n#define TESTED_H\n#if ORDER > 1\n#endif\n#endif\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build_section(cases[i][0], cases[i][1], "", cases[i][2], "1");
        outcome result = shell("./section");
        EQUAL(result.status, 1);
        CONTAINS(result.err, cases[i][3]);
    }
}

TEST("a section uses the macros above it, and the program's headers")
{
    NEEDS_NVRTC();
    SUCCEEDS("mkdir -p physics");
    write_file("physics/units.h",
               "\xEF\xBB\xBF#pragma once\r\n#define METRE 100 // in cm\r\ntypedef double real;\r\n");
    write_file("physics/box.h", "/* A guard. */\n#ifndef BOX_H\n#define BOX_H\n#include \"units.h\"\n"
                                "#ifndef M_PI\n#define M_PI 3.14159265358979323846\n#endif\n"
                                "static inline real width(void) { return 2 * METRE; }\n#endif\n");
    build_section("",
                  "#include \"physics/box.h\"\n#define HALF(a) \\\n ((a) / TWO)\n#define TWO 3\n#undef TWO\n"
                  "#define TWO 2\n/*\n#define TWO 5\n*/",
                  "",
                  "#if METRE == 100 && !defined(NDEBUG)\n_Static_assert(HALF(METRE) == 50, \"\");\n#endif",
                  "HALF(METRE) + floor(M_PI)");
    CONTAINS(SUCCEEDS("./section").out, "53.");
    build_section("", "", "", "#include \"physics/box.h\"\n#include \"physics/box.h\"", "width()");
    CONTAINS(SUCCEEDS("cd / && $OLDPWD/section").out, "200.");
}

TEST("a header that has changed since the build is refused, unless a section of its own has embedded it")
{
    NEEDS_NVRTC();
    write_file("rate.h", "enum { RATE = 7 };\n");
    build_section("", "", "", "#include \"rate.h\"", "RATE");
    write_file("rate.h", "enum { RATE = 8 };\n");
    SUCCEEDS("touch -d '+1 minute' rate.h");
    CONTAINS(shell("./section").err, "unless either has changed or moved since the program was built");
    write_file("rate.h", "FERRY_KERNELS_BEGIN(rate);\nFERRY_KERNELS_END(rate);\nenum { RATE = 9 };\n");
    build_section("", "", "", "#include \"rate.h\"\n_Static_assert(RATE == 9, \"\");", "RATE");
    CONTAINS(SUCCEEDS("rm rate.h section.c && ./section").out, "9.");
}

TEST("the maths functions take the types that they take on the host, and abs takes any")
{
    NEEDS_NVRTC();
    static const char *const cases[][3] = {{"", "", "double"},
                                           {"", "#include <tgmath.h>", "float"},
                                           {"-x c++", "#define _Static_assert static_assert", "float"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        build_section(cases[i][0], cases[i][1], "",
                      format("_Static_assert(sizeof pow(1.0F, 2.0F) + sizeof exp(1.0F) + sizeof pow(1.0F, 2) "
                             "== 2 * sizeof(%s) + 8, \"\");",
                             cases[i][2]),
                      "abs(x[i] - 0.25) + (double)(abs(INT64_C(-8589934592)) >> 32) + abs(-3) + "
                      "(isinf(exp(100 + (float)x[i])) ? 10 : 20)");
        CONTAINS(SUCCEEDS("./section").out, i == 0 ? "25.25." : "15.25.");
    }
}

TEST("each limit of the kernel language is the compiler's first error, in a sentence")
{
    SKIP_UNLESS(on_backend("host"), "it runs once");
    char *many = format("i");
    for (int n = 0; n < 30; n++)
        many = format("%s, FERRY_VALUE(int, p%d)", many, n);
    const char *cases[][2] = {{many, "at most 24 parameters"},
                              {"(i, j, k, l), FERRY_OUT(double, x)", "1 to 3 indices"},
                              {"i, FERRY_OUT(double, x, 5)", "x can have 1 to 4 axes"},
                              {"i, FERRY_OUT(short, x)", "the elements of x have to be float"},
                              {"i, FERRY_IN(struct pair, x, 2)", "the elements of x have to be float"},
                              {"i, FERRY_REDUCE(FERRY_SUM, ferry_c128, x)", "x cannot be complex"},
                              {"i, FERRY_DEPOSIT(uint8_t, x, 1)", "cannot deposit into the bytes of x"}};
    const char *compilers[] = {"gcc -std=c11", "clang -std=c11", "g++ -xc++", "clang++ -xc++"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("limit.c",
                   format("#include <ferry/ferry.h>\nstruct pair { int a, b; };\nFERRY_KERNEL(k, %s) {}\n",
                          cases[i][0]));
        for (size_t k = 0; k < COUNT_OF(compilers); k++) {
            if (shell("%s --version", compilers[k]).status != 0)
                continue;
            const char *errors =
                shell("%s -I\"$SOURCE/include\" -fsyntax-only limit.c 2>&1 | grep error:", compilers[k]).out;
            EXPECT(occurrences(errors, "\n") == 1, "%s: %s", compilers[k], errors);
            CONTAINS(errors, cases[i][1]);
        }
    }
}
