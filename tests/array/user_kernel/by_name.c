/* Tests ferry_launch_by_name: finding kernels, and checking their arguments. */
#include "support/fixtures.h"

FERRY_KERNELS_BEGIN(named);

typedef struct {
    int a, b, c;
} triple;

FERRY_KERNEL(note_values, i, FERRY_OUT(double, out), FERRY_VALUE(uint8_t, small),
             FERRY_VALUE(long long, large), FERRY_VALUE(float, real), FERRY_VALUE(ferry_c128, z),
             FERRY_VALUE(triple, three))
{
    const double values[] = {small, (double)large, real, ferry_re(z), ferry_im(z), three.c};
    out[i] = values[i];
}

FERRY_KERNELS_END(named);

TEST("numbers become their parameters' types, and what does not fit is refused by name")
{
    ferry_array *out = zeros(FERRY_F64, SHAPE(6));
    ferry_items items = ferry_each_row(out);
    const ferry_argument right[] = {
        {.array = out},
        {FERRY_INTEGER_ARGUMENT, .integer = 255},
        {FERRY_INTEGER_ARGUMENT, .integer = -(INT64_C(1) << 40)},
        {FERRY_INTEGER_ARGUMENT, .integer = 3},
        {FERRY_COMPLEX_ARGUMENT, .real = 0.5, .imaginary = -2},
        {FERRY_STRUCT_ARGUMENT, .data = &(triple){1, 2, 7}, .bytes = sizeof(triple)}};
    OK(ferry_launch_by_name("note_values", &items, right, 6));
    VALUES(out, 255, -0x1p40, 3, 0.5, -2, 7);
    const struct {
        ferry_argument argument;
        const char *message;
    } wrong[] = {
        {{FERRY_REAL_ARGUMENT}, "out is an array, but got a real number"},
        {{FERRY_INTEGER_ARGUMENT, .integer = 256}, "small is a value of type u8, which does not hold 256"},
        {{FERRY_REAL_ARGUMENT}, "large is a value of type i64, but got a real number"},
        {{FERRY_COMPLEX_ARGUMENT}, "real is a value of type f32, but got a complex number"},
        {{.array = out}, "z is a value of type c128, but got an array"},
        {{FERRY_INTEGER_ARGUMENT}, "three is a struct of 12 bytes, but got an integer"}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        ferry_argument given[COUNT_OF(right)];
        memcpy(given, right, sizeof given);
        given[i] = wrong[i].argument;
        FAILS(FERRY_ERR_ARGUMENT, wrong[i].message, ferry_launch_by_name("note_values", &items, given, 6));
    }
    FAILS(FERRY_ERR_ARGUMENT, "takes 6 arguments (out, small,",
          ferry_launch_by_name("note_values", &items, right, 5));
    FAILS(FERRY_ERR_ARGUMENT, "no kernel is named \"nothing\"",
          ferry_launch_by_name("nothing", &items, right, 6));
}

TEST("a library's kernel is found while it is loaded, and two of one name are refused")
{
    static const char kernel[] =
        "#include <ferry/ferry.h>\nFERRY_KERNELS_BEGIN(plugin);\n"
        "FERRY_KERNEL(set, i, FERRY_OUT(double, x)) { x[i] = 4; }\nFERRY_KERNELS_END(plugin);\n";
    build_program("first", "-shared -fPIC", kernel);
    build_program("second", "-shared -fPIC", kernel);
    build_program("loads", "",
                  "#include <ferry/ferry.h>\n#include <dlfcn.h>\nstatic ferry_array *x;\n"
                  "static void try(void) { ferry_items items = ferry_each_row(x); double value = 0;\n"
                  "  if (ferry_launch_by_name(\"set\", &items, &(ferry_argument){.array = x}, 1) || "
                  "ferry_item(&value, x))\n"
                  "    puts(ferry_last_error()); else printf(\"got %g\\n\", value); }\n"
                  "int main(void) { ferry_context *ctx; FERRY_CHECK(ferry_open(&ctx, NULL));\n"
                  "  FERRY_CHECK(ferry_zeros(&x, ctx, FERRY_F64, 0, NULL)); try();\n"
                  "  void *first = dlopen(\"./first\", RTLD_NOW); "
                  "FERRY_CHECK(ferry_load_kernels(\"./second\")); try();\n"
                  "  dlclose(first); try(); ferry_release(x); ferry_close(ctx); }\n");
    const char *printed = SUCCEEDS("./loads").out;
    CONTAINS(printed, "none is loaded");
    CONTAINS(printed, "two kernels are named set, at first.c:3 and second.c:3\ngot 4\n");
    FAILS(FERRY_ERR_IO, "missing.so", ferry_load_kernels("./missing.so"));
}
