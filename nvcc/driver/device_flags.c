/* The flags with which the host's compiler gives device code a GPU's arithmetic. */
#include "driver/build.h"

/* -Xcompiler is for host code. Its flags still reach the device's pass, since many decide layouts or what the
 * headers may use, but not those that change arithmetic, or that need start-up code of their own. */
static bool is_for_host_only(const char *flag)
{
    static const char *const starts[] = {"-O",
                                         "-ffast-math",
                                         "-ffinite-math",
                                         "-funsafe-math",
                                         "-fassociative-math",
                                         "-freciprocal-math",
                                         "-fno-signed-zeros",
                                         "-fno-honor-",
                                         "-fapprox-func",
                                         "-ffp-",
                                         "-fcx-",
                                         "-fsingle-precision",
                                         "-mfpmath",
                                         "-mrecip",
                                         "-ftrapv",
                                         "-flto",
                                         "-fprofile",
                                         "-ftest-coverage",
                                         "--coverage",
                                         "-pg",
                                         "-finstrument",
                                         "-fsanitize=thread",
                                         "-fopenmp",
                                         "-fopenacc",
                                         "-foffload",
                                         "-gsplit-dwarf",
                                         "-masm",
                                         "-pipe"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(flag, starts[i]))
            return true;
    return false;
}

static void add_assembler_macros(word_list *command, const build *in, const char *name)
{
    words_add(command, "-Xassembler");
    words_add(command, "%s/include/ferry_cuda/%s", in->toolkit, name);
}

/* The preprocessor does not get -mfma, so that headers choose the same code as in the program's other files.
 */
static void add_x86_flags(word_list *command, const build *in, bool is_clang)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma"))
        words_add(command, "-mfma");
    add_assembler_macros(command, in, "x86_division.s");
    if (is_clang) {
        words_add(command, "-fno-integrated-as");
        return;
    }
    add_assembler_macros(command, in, "x86_conversion.s");
    words_add_each(command, STRINGS("-ffixed-xmm14", "-ffixed-xmm15", "-fno-tree-slp-vectorize"));
#else
    (void)command, (void)in, (void)is_clang;
#endif
}

/* nvcc fuses multiplications with additions, and the number of a solver's iterations can depend on that.
 *
 * rewrite/operators.c gives a GPU's results to the casts and shifts that it can see. Of the others, casts to
 * signed integers saturate by a flag of clang's, or by assembler macros. The compiler's sanitizer checks the
 * rest, and runtime/undefined.c reports a line whose result is not a GPU's.
 *
 * A function that ends with no `return` goes back to its caller, as on a GPU. g++ has no flag for that, but
 * leaves such an end alone while it checks __builtin_unreachable. */
void add_device_flags(word_list *command, const build *in, bool is_clang)
{
    const options *given = in->given;
    for (const char **flag = given->compile.words.items; flag < LIST_END(&given->compile.words); flag++)
        if (!is_for_host_only(*flag))
            words_add(command, "%s", *flag);
    words_add(command, "-ffp-contract=%s", given->avoids_fma ? "off" : "fast");
    words_add_each(command,
                   STRINGS("-ffunction-sections", "-fcheck-new", "-fno-builtin-malloc",
                           "-fno-strict-aliasing", /* kernels cast pointers to vector types */
                           "-fsanitize=float-cast-overflow,shift-exponent,integer-divide-by-zero",
                           "-fsanitize-recover=float-cast-overflow,shift-exponent,integer-divide-by-zero"));
    if (is_clang)
        words_add_each(command, STRINGS("-fno-strict-float-cast-overflow", "-fno-strict-return", "-mllvm",
                                        "-asan-globals=0"));
    else
        words_add_each(command,
                       STRINGS("-fno-gnu-unique", "-fno-isolate-erroneous-paths-dereference",
                               "-fno-ipa-icf-variables", "-fsanitize=unreachable", "--param=asan-globals=0"));
    /* The host's functions are then not even optimised. Their variables must not seem constant for that. */
    if (!is_clang && !given->is_relocatable)
        words_add_each(command, STRINGS("-fwhole-program", "-fno-ipa-reference-addressable"));
    add_x86_flags(command, in, is_clang);
}
