/* Sorting on CUDA: CUB's radix sort, on key codes and values that are as narrow as the call allows. */

/* CUB needs the number of items on the host, but the live count is on the device. So every row takes part,
 * and rows that are not live get the highest code, which a stable sort leaves at the end, in their order. */
#include "cuda/launch.cuh"

#include <cub/device/device_radix_sort.cuh>

template <typename Code, typename Value> struct records {
    sort_call call;
    ferry_dtype type;
    Code *codes;
    Value *values;
    int *has_bad_key;
};

constexpr int ITEMS = 4;

template <typename Code, typename Value> struct encode {
    records<Code, Value> to;
    fault_sink faults;

    __device__ void operator()() const
    {
        const sort_call &call = to.call;
        int64_t live = live_rows(call.size), first = int64_t(blockIdx.x) * (ITEMS * LANES) + threadIdx.x;
        uint64_t codes[ITEMS], values[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            int64_t i = first + k * LANES;
            codes[k] = i < live ? key_code(to.type, &call, i) : UINT64_MAX;
            values[k] = i < live && call.payload ? load_integer(call.payload_type, call.payload, i) : i;
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            int64_t i = first + k * LANES;
            if (i < live && call.limit && codes[k] >= call.limit) {
                report_fault(faults, FAULT_KEY, is_signed(to.type), codes[k], call.limit);
                *to.has_bad_key = 1;
            }
            if (i < call.size.rows) {
                to.codes[i] = Code(codes[k]);
                to.values[i] = Value(values[k]);
            }
        }
    }
};

template <typename Code, typename Value> struct decode {
    records<Code, Value> from;

    __device__ void operator()() const
    {
        const sort_call &call = from.call;
        int64_t sorted = *from.has_bad_key ? 0 : live_rows(call.size);
        int64_t first = int64_t(blockIdx.x) * (ITEMS * LANES) + threadIdx.x;
        uint64_t codes[ITEMS], values[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            int64_t i = first + k * LANES;
            codes[k] = i < sorted ? from.codes[i] : 0;
            values[k] = i < sorted ? from.values[i] : i;
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            int64_t i = first + k * LANES;
            if (i < sorted)
                store_key(from.type, &call, i, codes[k]);
            if (i < sorted && call.payload)
                store_integer(call.payload_type, call.payload, i, values[k]);
            if (i < call.size.rows && call.order)
                call.order[i] = int64_t(values[k]);
        }
    }
};

/* Without a queue, only finds the size of the workspace. */
template <typename Code, typename Value>
static cudaError_t sort_as(size_t *bytes, const cuda_queue *queue, const kernel_call *call)
{
    int64_t rows = call->sort.size.rows;
    *bytes = 0;
    auto take = [&](size_t wanted) {
        char *start = queue ? static_cast<char *>(call->workspace) + *bytes : nullptr;
        *bytes += (wanted + 255) / 256 * 256;
        return static_cast<void *>(start);
    };
    auto *has_bad_key = static_cast<int *>(take(sizeof(int)));
    cub::DoubleBuffer<Code> codes;
    cub::DoubleBuffer<Value> values;
    for (int k = 0; k < 2; k++) {
        codes.d_buffers[k] = static_cast<Code *>(take(rows * sizeof(Code)));
        values.d_buffers[k] = static_cast<Value *>(take(rows * sizeof(Value)));
    }
    int bits = code_bits(call->type, call->sort.limit);
    size_t cub_bytes = 0;
    CUDA_TRY(cub::DeviceRadixSort::SortPairs(nullptr, cub_bytes, codes, values, rows, 0, bits));
    void *cub_workspace = take(cub_bytes);
    if (!queue)
        return cudaSuccess;

    auto current = [&] {
        return records<Code, Value>{call->sort, call->type, codes.Current(), values.Current(), has_bad_key};
    };
    int64_t blocks = divide_up(rows, ITEMS * LANES);
    CUDA_TRY(cudaMemsetAsync(has_bad_key, 0, sizeof(int), queue->stream));
    CUDA_TRY(launch(queue, blocks, encode<Code, Value>{current(), call->faults}));
    CUDA_TRY(cub::DeviceRadixSort::SortPairs(cub_workspace, cub_bytes, codes, values, rows, 0, bits,
                                             queue->stream));
    return launch(queue, blocks, decode<Code, Value>{current()});
}

static cudaError_t sort(size_t *bytes, const cuda_queue *queue, const kernel_call *call)
{
    const sort_call &plan = call->sort;
    bool needs_64_bits = plan.payload ? element_bytes(plan.payload_type) == 8 : plan.size.rows > UINT32_MAX;
    auto with_64_bit_codes = needs_64_bits ? sort_as<uint64_t, uint64_t> : sort_as<uint64_t, uint32_t>;
    auto with_32_bit_codes = needs_64_bits ? sort_as<uint32_t, uint64_t> : sort_as<uint32_t, uint32_t>;
    if (code_bits(call->type, plan.limit) > 32)
        return with_64_bit_codes(bytes, queue, call);
    return with_32_bit_codes(bytes, queue, call);
}

cudaError_t cuda_sort_workspace(size_t *bytes, const kernel_call *call)
{
    return sort(bytes, nullptr, call);
}

cudaError_t cuda_sort(const cuda_queue *queue, const kernel_call *call)
{
    size_t bytes;
    return sort(&bytes, queue, call);
}
