/* The helpers of cuda_programs.h. */
#include "support/cuda_programs.h"

void build_cuda(const char *flags, const char *source)
{
    write_file("app.cu", source);
    SUCCEEDS(FERRY_NVCC "app.cu -o app %s", flags);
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
