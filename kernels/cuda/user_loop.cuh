/* The device side of FERRY_KERNEL, for NVRTC: the loops that take a thread through its items. */

/* Each parameter is wrapped in a binding. `at(item)` gives the body's argument, and the other members let a
 * reduction or a deposit work before and after the items. */
namespace ferry_
{

struct binding {
    __device__ void begin_span()
    {
    }
    __device__ void end_span(const user_plan &, int64_t)
    {
    }
    __device__ void end_block(const user_plan &)
    {
    }
    __device__ void end_launch(const user_plan &, int, int64_t)
    {
    }
};

template <typename Type> struct passed : binding {
    Type value;
    __device__ const Type &at(int64_t) const
    {
        return value;
    }
};

template <typename Type> __device__ __forceinline__ passed<Type> bind_value(Type value)
{
    return {{}, value};
}

template <typename View, typename Type>
__device__ __forceinline__ passed<View> bind_view(View view, Type *data, const index_check *check)
{
    view.data = data;
    view.access_.check = reinterpret_cast<const ::ferry_index_check_ *>(check);
    return {{}, view};
}

template <typename Body, typename... Bindings>
__device__ __forceinline__ void run_one_item(const item_box &items, Body body, Bindings &...bindings)
{
    int64_t item = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (item < live_elements(items.size))
        body(0, 0, items.first.on[INNER] + item, bindings.at(item)...);
}

__device__ __forceinline__ unsigned quotient(unsigned dividend, divisor by)
{
    return unsigned(uint64_t(dividend) * by.multiplier >> by.shift);
}

/* For a kernel of 2 or 3 indices. A block takes one tile of the box, with neighbouring threads along the
 * inner axis so that their loads coalesce. Each thread takes up to COLUMN_DEPTH items along the outer
 * axis. */
template <typename Body, typename... Bindings>
__device__ __forceinline__ void run_column(const user_plan &plan, Body body, Bindings &...bindings)
{
    const item_box &items = plan.items;
    const box_tiling &tiling = plan.tiling;
    unsigned row = quotient(blockIdx.x, tiling.inner_tiles), layer = quotient(row, tiling.middle_tiles);
    unsigned row_in_tile = threadIdx.x >> tiling.inner_bits;
    int64_t k = tiling.origin + (int64_t(blockIdx.x - row * tiling.inner_tiles.value) << tiling.inner_bits) +
                (threadIdx.x & ((1U << tiling.inner_bits) - 1));
    int64_t j = items.first.on[MIDDLE] +
                (int64_t(row - layer * tiling.middle_tiles.value) << tiling.middle_bits) +
                (row_in_tile & ((1U << tiling.middle_bits) - 1));
    int64_t deep = uint64_t(layer) * tiling.planes + (row_in_tile >> tiling.middle_bits) * tiling.depth;
    if (k < items.first.on[INNER] || k >= items.last.on[INNER] || j >= items.last.on[MIDDLE])
        return;
    int64_t i = items.first.on[OUTER] + deep, left = live_rows(items.size) - deep;
    if (tiling.depth == COLUMN_DEPTH && left >= COLUMN_DEPTH) {
#pragma unroll
        for (int n = 0; n < COLUMN_DEPTH; n++)
            body(i + n, j, k, bindings.at(0)...);
    } else {
#pragma unroll 1
        for (int n = 0; n < tiling.depth && n < left; n++)
            body(i + n, j, k, bindings.at(0)...);
    }
}

/** Run the items from `item` to `end`, `step` apart. plan.step is that distance in indices. */
template <int Indices, typename Body, typename... Bindings>
__device__ __forceinline__ void run_strided(const user_plan &plan, int64_t item, int64_t end, int64_t step,
                                            Body body, Bindings &...bindings)
{
    const item_box &items = plan.items;
    if constexpr (Indices == 1) {
        for (; item < end; item += step)
            body(0, 0, items.first.on[INNER] + item, bindings.at(item)...);
    } else {
        for (item_index at = item_at(&items, item); item < end; item += step) {
            body(at.on[OUTER], at.on[MIDDLE], at.on[INNER], bindings.at(item)...);
            bool carry = false;
            for (int axis = INNER; axis > OUTER; axis -= Indices == 2 ? 2 : 1) {
                at.on[axis] += plan.step.on[axis] + carry;
                carry = at.on[axis] >= items.last.on[axis];
                at.on[axis] -= carry ? items.last.on[axis] - items.first.on[axis] : 0;
            }
            at.on[OUTER] += plan.step.on[OUTER] + carry;
        }
    }
}

/** True in all threads of the last block to get here, which then sees what thread 0 of every block wrote. */
__device__ inline bool is_last_block(unsigned *ticket)
{
    bool last = gridDim.x == 1;
    if (threadIdx.x == 0 && !last) {
        __threadfence();
        last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

template <int Indices, typename Body, typename... Bindings>
__device__ __forceinline__ void run_spans(const user_plan &plan, Body body, Bindings &...bindings)
{
    int64_t items = live_elements(plan.items.size), length = item_span_length(items);
    for (int64_t span = blockIdx.x; span * length < items; span += gridDim.x) {
        (bindings.begin_span(), ...);
        run_strided<Indices>(plan, span * length + threadIdx.x, min64((span + 1) * length, items), LANES,
                             body, bindings...);
        (bindings.end_span(plan, span), ...);
    }
    if (is_last_block(plan.ticket))
        (bindings.end_launch(plan, Indices, divide_up(items, length)), ...);
}

extern __shared__ uint64_t shared_copies[];

__device__ __forceinline__ void clear_shared_copies(const user_plan &plan)
{
    if (!plan.shared_bytes)
        return;
    for (unsigned word = threadIdx.x; word < plan.shared_bytes / sizeof(uint64_t); word += LANES)
        shared_copies[word] = 0;
    __syncthreads();
}

template <int Indices, bool Reduces, bool Deposits, typename Body, typename... Bindings>
__device__ __forceinline__ void run_items(const user_plan &plan, Body body, Bindings... bindings)
{
    if constexpr (Reduces)
        run_spans<Indices>(plan, body, bindings...);
    else if constexpr (Deposits)
        run_strided<Indices>(plan, int64_t(blockIdx.x) * LANES + threadIdx.x, live_elements(plan.items.size),
                             int64_t(gridDim.x) * LANES, body, bindings...);
    else if constexpr (Indices > 1)
        run_column(plan, body, bindings...);
    else
        run_one_item(plan.items, body, bindings...);
    if (Deposits && plan.shared_bytes) {
        __syncthreads();
        (bindings.end_block(plan), ...);
    }
}

} // namespace ferry_

static __device__ __noinline__ intptr_t ferry_report_index_(ferry_access_ access, int line, int axis,
                                                            ferry_axis_ bad)
{
    return ferry_::report_index(reinterpret_cast<const ferry_::index_check *>(access.check), line,
                                access.parameter, axis, bad.index, bad.length);
}

#define FERRY_PACKED_BOUND_(type, name, detail) ferry_::bind_value<type *>(name)
#define FERRY_COPIED_BOUND_(type, name, detail) ferry_::bind_value<decltype(name) &>(name)
#define FERRY_LOADED_BOUND_(type, name, detail) ferry_::bind_value<type>(*name)
#define FERRY_VIEWED_BOUND_(type, name, detail) ferry_::bind_view(name, ferry_data_##name, ferry_check_)
#define FERRY_REDUCED_BOUND_(type, name, reduction) ferry_::bind_reducer<type, reduction>(name)
#define FERRY_DEPOSITED_BOUND_(type, name, detail) ferry_::bind_target(name, ferry_plan_, ferry_check_)
#define FERRY_AS_BOUND_(k, kind, passing, dtype, type, given, name, detail) , kind##BOUND_(type, name, detail)

/* A view's data is also a parameter of its own, since only a parameter can be `restrict`. */
#define FERRY_PACKED_ENTRY_(type, name, detail) type *name
#define FERRY_COPIED_ENTRY_(type, name, detail) type name
#define FERRY_LOADED_ENTRY_(type, name, detail) const type *name
#define FERRY_VIEWED_ENTRY_(type, name, axes) \
    type *__restrict__ ferry_data_##name, FERRY_VIEW(type, axes) name
#define FERRY_REDUCED_ENTRY_(type, name, detail) ferry_::reducer_argument name
#define FERRY_DEPOSITED_ENTRY_(type, name, axes) FERRY_TARGET(type, axes) name
#define FERRY_AS_ENTRY_(k, kind, passing, dtype, type, given, name, detail) , kind##ENTRY_(type, name, detail)

/* In a graph, a kernel may start while its predecessor still runs; see run_body in launch.cuh. The compiler
 * takes a view's elements for constants, and would be free to load them before the wait. It cannot move a
 * load above a branch, so one follows the wait. That branch is never taken. */
#if __CUDA_ARCH__ >= 900
#define FERRY_AWAIT_PREDECESSOR_                                                          \
    asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory"); \
    if (clock64() < 0)                                                                    \
    return
#else
#define FERRY_AWAIT_PREDECESSOR_
#endif

/* lib/device/backend/cuda/user.c passes the time slots before the declared arguments, and the plan after
 * them. */
#define FERRY_KERNEL(name, index, ...)                                                            \
    FERRY_BODY_HEAD_(name, index, __VA_ARGS__);                                                   \
    extern "C" __global__ void ferry_kernel_##name(                                               \
        ferry_time_slots_ ferry_times_ FERRY_EACH_(FERRY_AS_ENTRY_, , __VA_ARGS__),               \
        const ferry_::user_plan ferry_plan_)                                                      \
    {                                                                                             \
        if (FERRY_HAS_(FERRY_DEPOSITED_, __VA_ARGS__))                                            \
            ferry_::clear_shared_copies(ferry_plan_);                                             \
        FERRY_AWAIT_PREDECESSOR_;                                                                 \
        ferry_run_timed_(ferry_times_, [&] {                                                      \
            const ferry_::index_check ferry_own_check_ = ferry_plan_.check;                       \
            [[maybe_unused]] const ferry_::index_check *ferry_check_ =                            \
                FERRY_IS_GENERAL_ && ferry_own_check_.kernel ? &ferry_own_check_ : nullptr;       \
            ferry_::run_items<FERRY_INDEX_COUNT_(index), FERRY_HAS_(FERRY_REDUCED_, __VA_ARGS__), \
                              FERRY_HAS_(FERRY_DEPOSITED_, __VA_ARGS__)>(                         \
                ferry_plan_, [](const auto &...ferry_all_) {                                      \
                    ferry_body_##name##_(ferry_all_...);                                          \
                } FERRY_EACH_(FERRY_AS_BOUND_, , __VA_ARGS__));                                   \
        });                                                                                       \
    }                                                                                             \
    FERRY_BODY_HEAD_(name, index, __VA_ARGS__)
