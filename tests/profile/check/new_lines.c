/* Tests how a failure names the new line where the source or its lines are hard to come by: against a base
 * branch in another folder, without debugging information, and in Python. */
#include "support/fixtures.h"

#define ONLY_ONCE() SKIP_UNLESS(on_backend("sim"), "it runs once, with sim")
#define COMPILE "$CC $CFLAGS -O1 -I\"$SOURCE/include\" -I\"$BUILD/include\" "
#define LINK " -L\"$BUILD/.libs\" -Wl,-rpath,\"$BUILD/.libs\" -lferry -lferry-profile"

static const char library[] =
    "#include <ferry/ferry.h>\n"
    "double peek(ferry_array *x) { double value; ferry_item(&value, x); return value; }\n";

static const char *program_with(const char *added)
{
    return format("#include <ferry/ferry.h>\n"
                  "double peek(ferry_array *x);\n"
                  "int main(void) {\n"
                  "    ferry_context *ctx; ferry_array *x;\n"
                  "    ferry_open(&ctx, NULL), ferry_zeros(&x, ctx, FERRY_F64, 0, NULL);\n"
                  "    for (volatile int step = 0; step < 10; step++) {\n"
                  "%s"
                  "        ferry_fill(x, 1);\n"
                  "        ferry_fill(x, 2);\n"
                  "        peek(x);\n"
                  "    }\n"
                  "    ferry_release(x), ferry_close(ctx);\n"
                  "}\n",
                  added);
}

TEST("a change is checked against its base in another folder, and of two equal lines the new one is named")
{
    ONLY_ONCE();
    static const char *const branches[][2] = {{"base", ""}, {"change", "        peek(x);\n"}};
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        SUCCEEDS("mkdir -p %s/src %s/build", branches[i][0], branches[i][0]);
        write_file(format("%s/src/main.c", branches[i][0]), program_with(branches[i][1]));
        write_file(format("%s/src/peek.c", branches[i][0]), library);
        SUCCEEDS("cd %s/build && " COMPILE "-g ../src/*.c -o app" LINK, branches[i][0]);
    }
    SUCCEEDS("cd base && ferry run -o none --write-budget ../base.budget -- build/app && rm -r src");
    outcome result =
        shell("cd change && GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD ferry run -o none --budget "
              "../base.budget -- build/app");
    EQUAL(result.status, 3);
    CONTAINS(result.err, "::error file=src/main.c,line=7,");
    EQUAL(occurrences(result.err, "::error"), 1);
}

TEST("a file without debugging information is named, and changes no verdict")
{
    ONLY_ONCE();
    write_file("lines_peek.c", library);
    const char *build = COMPILE "-g0 -c no_lines.c && " COMPILE "-g lines_peek.c no_lines.o -o no_lines" LINK;
    write_file("no_lines.c", program_with(""));
    CONTAINS(SUCCEEDS("%s && ferry run -o none --write-budget no_lines.budget -- ./no_lines", build).err,
             "cannot name the lines of main: compile no_lines.c with -g");
    SUCCEEDS("ferry run -o none --budget no_lines.budget -- ./no_lines");
    write_file("no_lines.c", program_with("        peek(x);\n"));
    outcome result = shell("%s && ferry run -o none --budget no_lines.budget -- ./no_lines", build);
    EQUAL(result.status, 3);
    CONTAINS(result.err, "lacks the lines of main: compile no_lines.c with -g");
}

TEST("a line of Python is named, past its own wrappers and a compiled library's")
{
    ONLY_ONCE();
    SKIP_UNLESS(shell("python3 -c 'import ctypes'").status == 0 && !is_built_with("-fsanitize"),
                "it needs Python");
    write_file("for_python.c",
               "#include <ferry/ferry.h>\n"
               "static ferry_context *ctx; static ferry_array *x;\n"
               "void start(void) { ferry_open(&ctx, NULL), ferry_zeros(&x, ctx, FERRY_F64, 0, NULL); }\n"
               "void advance(void) { ferry_fill(x, 1); }\n"
               "void peek(void) { double value; ferry_item(&value, x); }\n");
    write_file("loop.py", "import ctypes, sys\n"
                          "library = ctypes.CDLL('./for_python.so')\n"
                          "def peek(): library.peek()\n"
                          "library.start()\n"
                          "for step in range(int(sys.argv[1])):\n"
                          "    library.advance()\n"
                          "    if step % 5 == 0: peek()\n"
                          "    if len(sys.argv) > 2: peek()\n");
    SUCCEEDS(COMPILE "-g -shared -fPIC for_python.c -o for_python.so" LINK);
    SUCCEEDS("ferry run -o none --write-budget python.budget -- python3 loop.py 20");
    CONTAINS(SUCCEEDS("ferry run -o none --budget python.budget -- python3 loop.py 33").err, "33 steps");
    CONTAINS(shell("ferry run -o none --budget python.budget -- python3 loop.py 20 more").err,
             "ferry: loop.py:8 adds 1 to_host (8 B) in every step\n");
}
