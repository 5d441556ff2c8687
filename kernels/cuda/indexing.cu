/* Scatter-add, planned segment sums and cell offsets on CUDA. */
#include "cuda/launch.cuh"

/* Scatter-add with warp aggregation. Adjacent lanes with the same target, as sorted keys give, are summed
 * within the warp, and only the first lane of each run does an atomic add. A warp without such runs pays one
 * shuffle to find that out. */
template <ferry_dtype Type, ferry_dtype IndexType, bool Narrow> struct scatter {
    static constexpr int ITEMS = 2;
    scatter_call call;
    fault_sink faults;

    __device__ void add(int64_t target, accumulator value) const
    {
        unsigned lane = threadIdx.x % WARP;
        bool starts = __shfl_up_sync(ALL_LANES, target, 1) != target || lane == 0;
        unsigned all_starts = __ballot_sync(ALL_LANES, starts);
        if (all_starts != ALL_LANES) {
            unsigned later = all_starts >> lane >> 1, followers = later ? __ffs(later) - 1 : WARP - 1 - lane;
            for (unsigned step = 1; step < WARP; step *= 2) {
                accumulator next = integer_accumulator(__shfl_down_sync(ALL_LANES, value.integer, step));
                value = step <= followers ? accumulator_add(Type, value, next) : value;
            }
        }
        if (!starts || target < 0)
            return;
        if (is_float(Type))
            atomicAdd(&call.sums[target].real, value.real);
        else
            atomicAdd(reinterpret_cast<unsigned long long *>(&call.sums[target].integer), value.integer);
    }

    __device__ void operator()() const
    {
        int64_t length = live_elements(call.size),
                first = int64_t(blockIdx.x) * (ITEMS * LANES) + threadIdx.x;
        uint64_t rows = live_rows(call.sums_size);
        accumulator values[ITEMS];
        uint64_t indices[ITEMS];
        int64_t width = Narrow ? 1 : call.size.width;
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            int64_t i = first + k * LANES;
            values[k] = i < length ? load_accumulator(Type, call.values, i) : accumulator{};
            indices[k] =
                i < length ? load_integer(IndexType, call.indices.data, position_of(i, width).row) : 0;
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            int64_t i = first + k * LANES;
            int64_t target = -1;
            if (i < length)
                target = scatter_target(&call, faults, rows, indices[k], width, position_of(i, width).column);
            add(target, values[k]);
        }
    }
};

template <ferry_dtype Type> struct scatter_of {
    template <ferry_dtype IndexType> static cudaError_t run(const cuda_queue *queue, const kernel_call *call)
    {
        extent size = call->scatter.size;
        int64_t blocks = divide_up(size.rows * size.width, scatter<Type, IndexType, true>::ITEMS * LANES);
        if (size.width == 1)
            return launch(queue, blocks, scatter<Type, IndexType, true>{call->scatter, call->faults});
        return launch(queue, blocks, scatter<Type, IndexType, false>{call->scatter, call->faults});
    }
};

template <ferry_dtype Type>
static cudaError_t run_scatter(const cuda_queue *queue, const kernel_call *call){
    FOR_TYPE(INTEGERS, call->scatter.indices.type, scatter_of<Type>::template run, queue, call)}

cudaError_t cuda_scatter(const cuda_queue *queue, const kernel_call *call)
{
    FOR_TYPE(NUMBERS, call->type, run_scatter, queue, call)
}

/* Segment sums without atomics. A group of lanes, sized for the average segment, sums each segment. Long
 * segments are then summed by the whole block, one after another. */
template <ferry_dtype Type> struct segments {
    static constexpr int64_t MAX_PER_LANE = 128, IN_FLIGHT = 4;
    segment_call call;
    int group;

    __device__ range rows_of(int64_t output) const
    {
        if (output >= call.segments * call.width)
            return {0, 0};
        int64_t segment = position_of(output, call.width).row;
        return {call.offsets[segment], call.offsets[segment + 1]};
    }

    __device__ bool is_long(range rows) const
    {
        return rows.last - rows.first > MAX_PER_LANE * group;
    }

    __device__ accumulator add_rows(int64_t output, int64_t first, int64_t last, int step) const
    {
        int64_t column = position_of(output, call.width).column;
        accumulator sum = {};
#pragma unroll 1
        for (; first < last; first += IN_FLIGHT * step) {
            int64_t rows[IN_FLIGHT];
            accumulator values[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                rows[k] = first + k * step < last ? call.order[first + k * step] : -1;
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                values[k] = rows[k] >= 0 ? load_accumulator(Type, call.values, rows[k] * call.width + column)
                                         : accumulator{};
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++)
                sum = accumulator_add(Type, sum, values[k]);
        }
        return sum;
    }

    __device__ void operator()() const
    {
        int64_t first = int64_t(blockIdx.x) * (LANES / group), output = first + threadIdx.x / group;
        range rows = rows_of(output);
        int lane = threadIdx.x % group;
        accumulator sum =
            is_long(rows) ? accumulator{} : add_rows(output, rows.first + lane, rows.last, group);
        for (int half = group / 2; half > 0; half /= 2)
            sum = accumulator_add(Type, sum,
                                  integer_accumulator(__shfl_down_sync(ALL_LANES, sum.integer, half)));
        if (lane == 0 && output < call.segments * call.width)
            store_accumulator(Type, call.out, output, sum);
        if (!__syncthreads_or(is_long(rows)))
            return;
        for (output = first; output < first + LANES / group; output++) {
            rows = rows_of(output);
            if (!is_long(rows))
                continue;
            accumulator total[1] = {add_rows(output, rows.first + threadIdx.x, rows.last, LANES)};
            block_reduce(FERRY_SUM, Type, total);
            if (threadIdx.x == 0)
                store_accumulator(Type, call.out, output, total[0]);
        }
    }
};

template <ferry_dtype Type> static cudaError_t run_segments(const cuda_queue *queue, const segment_call &call)
{
    int group = 1;
    while (group < WARP && group * 4 < call.rows / call.segments)
        group *= 2;
    return launch_spans(queue, divide_up(call.segments * call.width * group, LANES),
                        segments<Type>{call, group});
}

cudaError_t cuda_segment(const cuda_queue *queue, const kernel_call *call)
{
    FOR_TYPE(NUMBERS, call->type, run_segments, queue, call->segment)
}

struct offsets {
    offsets_call call;
    ferry_dtype type;

    __device__ void operator()() const
    {
        if (int64_t cell = thread_index(); cell < call.size.rows)
            call.offsets[cell] = first_key_from(type, call.keys, {0, live_rows(call.keys_size)}, cell);
    }
};

cudaError_t cuda_offsets(const cuda_queue *queue, const kernel_call *call)
{
    return launch_each(queue, call->offsets.size.rows, offsets{call->offsets, call->type});
}
