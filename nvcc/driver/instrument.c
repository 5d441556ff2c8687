/* Instrumenting device code. ThreadSanitizer's pass puts a call before each load and store, and in place of
 * each atomic operation. Those calls go to checks/callbacks.c, and the sanitizer's own runtime is not used.
 *
 * The calls make a simple kernel several times slower even if they return at once. So the device's pass is
 * compiled again without them, for the launches that are not checked (plain_copy.c). */
#include "driver/build.h"

/* The compiler cannot combine these sanitizers with that pass. */
bool instruments_device_code(const options *given)
{
    for (const char **flag = given->compile.words.items; flag < LIST_END(&given->compile.words); flag++)
        if (starts_with(*flag, "-fsanitize=") &&
            (strstr(*flag, "address") || strstr(*flag, "memory") || strstr(*flag, "leak")))
            return false;
    return true;
}

bool wants_plain_copy(const options *given, const rewritten_source *source)
{
    return instruments_device_code(given) && source->has_kernels && !given->debugs_device &&
           !given->compiles_fast;
}

static bool is_before_cxx17(const char *standard)
{
    return standard && (strstr(standard, "++0") || strstr(standard, "++11") || strstr(standard, "++14"));
}

/* The calls show whether a number is aligned, but not a vector that the optimiser has taken apart. So g++
 * checks that too; for clang, see rewrite/vector_casts.c.
 *
 * g++ does not instrument a struct that a call takes from memory or returns into it, unless it makes a copy
 * first. Before C++17 that flag also copies temporaries, which breaks reducers that work in destructors. */
static void add_gcc_flags(word_list *command, const options *given, const rewritten_source *source)
{
    words_add_each(command,
                   STRINGS("--param=tsan-instrument-func-entry-exit=0", "--param=tsan-distinguish-volatile=1",
                           "-fsanitize=alignment", "-fsanitize-recover=alignment", "-fno-builtin-memcpy",
                           "-fno-builtin-memmove", "-fno-builtin-memset", "-fno-hoist-adjacent-loads"));
#ifdef __x86_64__
    words_add(command, "-mstringop-strategy=libcall");
#endif
    if (!is_before_cxx17(given->standard) || !source->has_device_destructor)
        words_add(command, "-fno-elide-constructors");
}

/* clang instruments last, and would leave out the loads and stores of wide vectors. */
static void add_clang_flags(word_list *command)
{
    words_add_each(command,
                   STRINGS("-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm",
                           "-tsan-distinguish-volatile=1", "-mllvm", "-tsan-instrument-read-before-write=1",
                           "-fno-vectorize", "-fno-slp-vectorize"));
}

void add_instrumenting_flags(word_list *command, const options *given, const rewritten_source *source,
                             bool is_clang, bool is_plain)
{
    if (!given->debugs_device)
        words_add(command, "-g1"); /* only its lines are read */
    if (is_plain)
        return;
    words_add(command, "-fsanitize=thread");
    if (is_clang)
        add_clang_flags(command);
    else
        add_gcc_flags(command, given, source);
}

/* The C library's functions that read or write through a pointer are not instrumented, so the runtime wraps
 * them. */
void add_instrumented_rename(text *renames, const char *name)
{
    static const char *const wrapped[] = {"memcpy", "memmove", "memset", "memcmp", "sincos", "sincosf",
                                          "modf",   "modff",   "frexp",  "frexpf", "remquo", "remquof"};
    if (starts_with(name, "__tsan_"))
        text_add(renames, "%s ferry_cuda_%s_\n", name, name + strlen("__"));
    for (size_t i = 0; i < COUNT_OF(wrapped); i++)
        if (strcmp(name, wrapped[i]) == 0)
            text_add(renames, "%s ferry_cuda_checked_%s_\n", name, name);
}
