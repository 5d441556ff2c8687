/* The reductions of a FERRY_KERNEL, for NVRTC, in the order that common/user_items.h defines. */
namespace ferry_
{

/** As in common/user_parameters.h. */
struct reducer_argument {
    void *result;
    uint64_t *partials;
};

/** Where a block's threads leave their totals and their items for the first warp. */
__device__ inline uint64_t *lane_scratch()
{
    __shared__ uint64_t lanes[2 * LANES];
    return lanes;
}

template <typename Type> constexpr Type largest_of()
{
    if constexpr (Type(0.5) > 0)
        return Type(INFINITY);
    else
        return Type(UINT64_MAX >> (64 - 8 * sizeof(Type) + (Type(-1) < 1)));
}

template <typename Type> constexpr Type smallest_of()
{
    if constexpr (Type(0.5) > 0)
        return Type(-INFINITY);
    else
        return Type(~largest_of<Type>());
}

template <typename Type, int Reduction, typename Wide> struct reducer : binding {
    static constexpr bool finds_item = Reduction == FERRY_ARGMIN || Reduction == FERRY_ARGMAX;
    reducer_argument queued;
    Wide total;
    int64_t where;

    __device__ FERRY_REDUCER(Type) at(int64_t item)
    {
        return {&total, &where, item, Reduction};
    }

    __device__ void begin_span()
    {
        if constexpr (Reduction == FERRY_MIN)
            total = largest_of<Type>();
        else
            total = Reduction == FERRY_MAX ? smallest_of<Type>() : 0;
        where = -1;
    }

    __device__ void take(Wide value, int64_t item)
    {
        if constexpr (!finds_item) {
            ferry_contribute(FERRY_REDUCER(Wide){&total, &where, 0, Reduction}, value);
        } else if (item >= 0 && (where < 0 || FERRY_IS_BETTER_(Reduction, value, total) ||
                                 (item < where && !FERRY_IS_BETTER_(Reduction, total, value)))) {
            total = value;
            where = item;
        }
    }

    /** Combine all threads' totals in thread 0. */
    __device__ void reduce_block()
    {
        Wide *totals = reinterpret_cast<Wide *>(lane_scratch());
        int64_t *items = reinterpret_cast<int64_t *>(lane_scratch() + LANES);
        __syncthreads();
        totals[threadIdx.x] = total;
        if (finds_item)
            items[threadIdx.x] = where;
        __syncthreads();
        if (threadIdx.x >= WARP)
            return;
        for (int row = WARP; row < LANES; row += WARP)
            take(totals[row + threadIdx.x], finds_item ? items[row + threadIdx.x] : 0);
        for (int half = WARP / 2; half > 0; half /= 2)
            take(__shfl_down_sync(~0U, total, half), finds_item ? __shfl_down_sync(~0U, where, half) : 0);
    }

    __device__ Wide *totals_of_spans() const
    {
        return reinterpret_cast<Wide *>(queued.partials);
    }

    __device__ int64_t *items_of_spans(const user_plan &plan) const
    {
        return reinterpret_cast<int64_t *>(queued.partials + max_item_spans(&plan.items));
    }

    __device__ void end_span(const user_plan &plan, int64_t span)
    {
        reduce_block();
        if (threadIdx.x == 0)
            totals_of_spans()[span] = total;
        if (threadIdx.x == 0 && finds_item)
            items_of_spans(plan)[span] = where;
    }

    __device__ void end_launch(const user_plan &plan, int indices, int64_t spans)
    {
        if (spans != 1 || gridDim.x > 1) { /* else thread 0 holds the result already */
            begin_span();
#pragma unroll 4
            for (int span = threadIdx.x; span < int(spans); span += LANES)
                take(__ldcg(totals_of_spans() + span), finds_item ? __ldcg(items_of_spans(plan) + span) : 0);
            reduce_block();
        }
        if (threadIdx.x == 0 && finds_item)
            store_indices(static_cast<int64_t *>(queued.result), &plan.items, indices, where);
        else if (threadIdx.x == 0)
            *static_cast<Type *>(queued.result) = Type(total);
    }
};

template <typename Wide> Wide pointee_of(Wide *);

template <typename Type, int Reduction> __device__ __forceinline__ auto bind_reducer(reducer_argument queued)
{
    return reducer<Type, Reduction, decltype(pointee_of(FERRY_REDUCER(Type){}.total_))>{{}, queued, 0, -1};
}

} // namespace ferry_
