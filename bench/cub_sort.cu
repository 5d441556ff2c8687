/* The baseline for sorting on a GPU: CUB's radix sort alone, between two buffers, on the inputs of
 * bench/arrays. Usage: cub_sort FOLDER CELLS */
#include "measure.h"

#include <cub/device/device_radix_sort.cuh>

#include <string>

static ferry_context *ctx;
static int64_t length;
static int key_bits;
static ferry_array *keys[3], *values[3]; /* the two buffers, and the input */
static ferry_array *workspace, *sorted;

template <typename T> static cub::DoubleBuffer<T> buffers(ferry_array *const arrays[2])
{
    return {static_cast<T *>(ferry_array_data(arrays[0])), static_cast<T *>(ferry_array_data(arrays[1]))};
}

static void sort(int bits)
{
    auto key_buffers = buffers<uint64_t>(keys);
    auto value_buffers = buffers<double>(values);
    size_t bytes = ferry_array_bytes(workspace);
    cub::DeviceRadixSort::SortPairs(ferry_array_data(workspace), bytes, key_buffers, value_buffers,
                                    int(length), 0, bits, static_cast<cudaStream_t>(ferry_stream(ctx)));
    sorted = values[value_buffers.selector];
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    FERRY_CHECK(ferry_open(&ctx, "cuda"));
    key_bits = __builtin_ctzll(std::stoul(argv[2]));
    for (int k = 0; k < 3; k++) {
        keys[k] = load_input(ctx, argv[1], "keys");
        values[k] = load_input(ctx, argv[1], "values");
    }
    length = ferry_array_size(keys[0]);
    FERRY_CHECK(ferry_zeros(&workspace, ctx, FERRY_F64, 1, &length));
    auto unsort = [] {
        FERRY_CHECK(ferry_copy(keys[0], keys[2]));
        FERRY_CHECK(ferry_copy(values[0], values[2]));
    };
    auto check = [] { return sampled_sum(sorted); };
    MEASURE(ctx, {"sort, key_bits by CUB", [] { sort(key_bits); }, 1, unsort, check},
            {"sort by CUB", [] { sort(64); }, 1, unsort, check});
}
