/* Prefix sums and stream compaction on CUDA, by the two passes of common/population.h. A single-pass scan
 * with decoupled look-back would add floats in an order that varies between runs. */
#include "cuda/span.cuh"

constexpr int WARPS = LANES / WARP;

static int64_t spans_for(extent size, int64_t length)
{
    return size.count ? max_spans(length) : span_count(length);
}

/* In the second pass each warp takes a contiguous part of a tile. Returns `carry` plus the totals of the
 * warps before the calling warp, and adds all warps' totals to `carry`. The parity of `round` selects one of
 * two shared buffers, so that one barrier is enough. */
__device__ __forceinline__ accumulator add_earlier_warps(ferry_dtype type, accumulator warp_total,
                                                         accumulator &carry, int round)
{
    __shared__ accumulator totals[2][WARPS];
    if (threadIdx.x % WARP == WARP - 1)
        totals[round % 2][threadIdx.x / WARP] = warp_total;
    __syncthreads();
    accumulator before = carry;
    for (unsigned warp = 0; warp < WARPS; warp++) {
        before = warp == threadIdx.x / WARP ? carry : before;
        carry = accumulator_add(type, carry, totals[round % 2][warp]);
    }
    return before;
}

template <ferry_dtype Type> struct scan_totals {
    scan_call call;

    __device__ void operator()() const
    {
        accumulator total = span_total<FERRY_SUM, Type>({call.in, call.in, 1, 1},
                                                        span_range(live_elements(call.size), blockIdx.x), 1);
        if (threadIdx.x == 0)
            call.partials[blockIdx.x] = total;
    }
};

/* The second pass of a scan. A block takes its span in tiles of ITEMS * LANES elements. Each warp scans WARP
 * elements at a time with shuffles (Kogge-Stone), and an element's result adds up the spans, the tiles and
 * warps, and the elements of its warp that come before it. */
template <ferry_dtype Type> struct scan_spans {
    static constexpr int ITEMS = 4;
    scan_call call;

    __device__ void operator()() const
    {
        range part = span_range(live_elements(call.size), blockIdx.x);
        accumulator start = broadcast(partials_total<FERRY_SUM, Type>(call.partials, blockIdx.x)), carry = {};
        unsigned lane = threadIdx.x % WARP;
        for (int round = 0; part.first < part.last; round++, part.first += ITEMS * LANES) {
            int64_t first = part.first + threadIdx.x / WARP * (ITEMS * WARP) + lane;
            accumulator sums[ITEMS], run = {};
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                sums[k] = first + k * WARP < part.last ? load_accumulator(Type, call.in, first + k * WARP)
                                                       : accumulator{};
#pragma unroll
            for (int k = 0; k < ITEMS; k++) {
                accumulator sum = sums[k];
                for (unsigned step = 1; step < WARP; step *= 2) {
                    accumulator earlier = integer_accumulator(__shfl_up_sync(ALL_LANES, sum.integer, step));
                    sum = lane >= step ? accumulator_add(Type, earlier, sum) : sum;
                }
                accumulator exclusive_sum = integer_accumulator(__shfl_up_sync(ALL_LANES, sum.integer, 1));
                if (lane == 0)
                    exclusive_sum = accumulator{};
                sums[k] = accumulator_add(Type, run, call.exclusive ? exclusive_sum : sum);
                run = accumulator_add(Type, run,
                                      integer_accumulator(__shfl_sync(ALL_LANES, sum.integer, WARP - 1)));
            }
            accumulator before = add_earlier_warps(Type, run, carry, round);
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                if (first + k * WARP < part.last)
                    store_accumulator(Type, call.out, first + k * WARP,
                                      accumulator_add(Type, start, accumulator_add(Type, before, sums[k])));
        }
    }
};

template <ferry_dtype Type> static cudaError_t run_scan(const cuda_queue *queue, const scan_call &call)
{
    int64_t spans = spans_for(call.size, call.size.rows * call.size.width);
    CUDA_TRY(launch_spans(queue, spans, scan_totals<Type>{call}));
    return launch_spans(queue, spans, scan_spans<Type>{call});
}

cudaError_t cuda_scan(const cuda_queue *queue, const kernel_call *call)
{
    FOR_TYPE(NUMBERS, call->type, run_scan, queue, call->scan)
}

/* Compaction, first pass: count each span's nonzero mask bytes, 16 per load if aligned, and their total. */
struct compact_count {
    compact_call call;
    unsigned *ticket;

    __device__ void operator()() const
    {
        range part = span_range(live_rows(call.size), blockIdx.x);
        unsigned kept = 0;
        if (uintptr_t(call.mask + part.first) % sizeof(uint4) == 0) {
            const auto *words = reinterpret_cast<const uint4 *>(call.mask + part.first);
            int count = int((part.last - part.first) / sizeof(uint4));
#pragma unroll 4
            for (int k = threadIdx.x; k < count; k += LANES) {
                uint4 word = words[k];
                kept += __popc(__vsetne4(word.x, 0) | __vsetne4(word.y, 0) << 1 | __vsetne4(word.z, 0) << 2 |
                               __vsetne4(word.w, 0) << 3);
            }
            part.first += count * sizeof(uint4);
        }
        for (int64_t i = part.first + threadIdx.x; i < part.last; i += LANES)
            kept += call.mask[i] != 0;
        accumulator sums[1] = {integer_accumulator(kept)};
        if (grid_sum(FERRY_I64, sums, call.partials, ticket))
            *call.total = int64_t(sums[0].integer);
    }
};

/* Compaction, second pass: a ballot ranks each kept row within its warp, and the counts of the earlier warps
 * and spans give the warp's offset in the output. */
template <ferry_dtype Type> struct compact_move {
    static constexpr int ITEMS = 4;
    compact_call call;

    __device__ void operator()() const
    {
        range part = span_range(live_rows(call.size), blockIdx.x);
        accumulator carry = broadcast(partials_total<FERRY_SUM, FERRY_I64>(call.partials, blockIdx.x));
        unsigned lane = threadIdx.x % WARP;
        int64_t width = call.size.width;
        for (int round = 0; part.first < part.last; round++, part.first += ITEMS * LANES) {
            int64_t first = part.first + threadIdx.x / WARP * (ITEMS * WARP) + lane;
            uint64_t values[ITEMS];
            int places[ITEMS], run = 0;
#pragma unroll
            for (int k = 0; k < ITEMS; k++) {
                bool inside = first + k * WARP < part.last;
                places[k] = inside ? call.mask[first + k * WARP] : 0;
                values[k] = inside ? load_integer(Type, call.in, (first + k * WARP) * width) : 0;
            }
#pragma unroll
            for (int k = 0; k < ITEMS; k++) {
                unsigned kept = __ballot_sync(ALL_LANES, places[k]);
                places[k] = places[k] ? run + __popc(kept & ((1U << lane) - 1)) : -1;
                run += __popc(kept);
            }
            auto before =
                int64_t(add_earlier_warps(FERRY_I64, integer_accumulator(run), carry, round).integer);
#pragma unroll
            for (int k = 0; k < ITEMS; k++) {
                if (places[k] < 0)
                    continue;
                int64_t to = (before + places[k]) * width;
                store_integer(Type, call.out, to, values[k]);
#pragma unroll 1
                for (int64_t column = 1; column < width; column++)
                    store_integer(Type, call.out, to + column,
                                  load_integer(Type, call.in, (first + k * WARP) * width + column));
            }
        }
    }
};

template <ferry_dtype Type> static cudaError_t run_compact(const cuda_queue *queue, const compact_call &call)
{
    int64_t spans = spans_for(call.size, call.size.rows);
    return call.out ? launch_spans(queue, spans, compact_move<Type>{call})
                    : launch_spans(queue, spans, compact_count{call, queue->ticket});
}

cudaError_t cuda_compact(const cuda_queue *queue, const kernel_call *call)
{
    FOR_TYPE(WORDS, call->type, run_compact, queue, call->compact)
}
