/* The helpers of cuda_programs.h. */
#include "support/cuda_programs.h"

void build_cuda(const char *flags, const char *source)
{
    write_file("app.cu", source);
    SUCCEEDS(FERRY_NVCC "app.cu -o app %s", flags);
}

void with_each_compiler(void (*test)(const char *nvcc))
{
    test(FERRY_NVCC);
    static const char *const others[] = {"clang++", "clang++-19"};
    for (size_t i = 0; i < COUNT_OF(others) && !is_built_with("sanitize"); i++)
        if (shell("test -x /usr/bin/%s", others[i]).status == 0)
            test(format(WITHOUT_TOOLKIT "ferry-nvcc -Ofc max -ccbin %s ", others[i]));
}

void expect_gpu_output(const char *program, const char *flags, const char *stored)
{
    SKIP_UNLESS(is_built("ferry-nvcc") && !on_backend("host"), "it needs ferry-nvcc, and sim or a GPU");
    SUCCEEDS("%s -std=c++17 -w %s \"$SOURCE/tests/nvcc/programs/%s.cu\" -o app",
             on_backend("sim") ? FERRY_NVCC : "\"$(command -v nvcc)\" -arch=native", flags, program);
    SUCCEEDS("./app >got.txt && diff \"$SOURCE/tests/nvcc/programs/%s.expected\" got.txt >&2", stored);
}

double transfer_total(const char *column, const char *kind, int line)
{
    json_t *rows = json_object_get(load_json("run.json"), "transfers"), *row;
    size_t i;
    double sum = 0;
    json_array_foreach(rows, i, row)
    {
        if (strcmp(string_in(row, "kind"), kind) == 0 && (!line || number_in(row, "line") == line))
            sum += number_in(row, column);
    }
    return sum;
}
