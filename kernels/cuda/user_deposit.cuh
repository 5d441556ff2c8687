/* The deposits of a FERRY_KERNEL, for NVRTC: scatter-adds, such as a particle's charge onto a grid. Two
 * techniques cut the contention of their atomics:
 *
 *   - Privatisation. A small array has one or more replicas in each block's shared memory, which the block
 *     adds to the array when it ends.
 *   - Warp aggregation. Neighbouring threads that add to one element first sum their values with shuffles,
 *     and only one of them does the atomic add. */
namespace ferry_
{

template <typename Type> struct plain_sum {
    using word = Type;
    static __device__ word add(word a, word b)
    {
        return a + b;
    }
    static __device__ void add_atomically(word *to, word value)
    {
        ferry_atomic_add(to, value);
    }
};

struct binned_sum {
    using word = uint64_t;
    static __device__ word add(word a, word b)
    {
        return bins_add(a, b);
    }
    static __device__ void add_atomically(word *to, word value)
    {
        for (word old = *static_cast<volatile word *>(to), found; add(old, value) != old; old = found)
            if ((found = ferry_atomic_compare_swap(to, old, add(old, value))) == old)
                return;
    }
};

/** Add up the values of each run of neighbouring threads that have the same `element`, which is an address.
 * Returns whether this thread is the first of its run, and so must add its `value`. Sorted particles make
 * long runs. __match_any_sync would also find threads that are not neighbours, but is slower. */
template <typename Sum, typename Address>
__device__ __forceinline__ bool combine_in_warp(Address element, typename Sum::word &value)
{
    constexpr int WORTHWHILE = 8;
    unsigned active = __activemask(), lane = threadIdx.x % WARP;
    auto equal_to_next = [=](unsigned bits) {
        return __ballot_sync(active, __shfl_down_sync(active, bits, 1) == bits);
    };
    /* Bit n says that threads n and n + apart are in one run. */
    unsigned linked = equal_to_next(unsigned(element)) & active >> 1;
    if (__popc(linked) < WORTHWHILE)
        return true;
    if constexpr (sizeof element > sizeof(unsigned))
        linked &= equal_to_next(unsigned(element >> 32));
    bool is_first = !(linked << 1 >> lane & 1);
#pragma unroll 1
    for (unsigned apart = 1; linked; linked &= linked >> apart, apart *= 2) {
        typename Sum::word next = __shfl_down_sync(active, value, apart);
        if (linked >> lane & 1)
            value = Sum::add(value, next);
    }
    return is_first;
}

template <typename Word> __device__ __forceinline__ Word *in_shared(int bytes)
{
    return reinterpret_cast<Word *>(reinterpret_cast<char *>(shared_copies) + bytes);
}

template <typename Sum>
__device__ __forceinline__ void add_word(void *sums, ferry_access_ access, int64_t offset,
                                         typename Sum::word value)
{
    using word = typename Sum::word;
    if (access.tile >= 0) {
        word *to = in_shared<word>(access.tile) + int(offset);
        if (!(access.adding & FERRY_ADD_ATOMICALLY_) ||
            combine_in_warp<Sum>(unsigned(__cvta_generic_to_shared(to)), value))
            Sum::add_atomically(to, value);
    } else {
        word *to = static_cast<word *>(sums) + offset;
        if (combine_in_warp<Sum>(uint64_t(to), value))
            Sum::add_atomically(to, value);
    }
}

template <typename Type, int Axes> struct depositor : binding {
    ferry_target_<Type, Axes> array, target;

    __device__ const ferry_target_<Type, Axes> &at(int64_t) const
    {
        return target;
    }

    /** Add the block's copies to the array, whose elements have `Words` words each. */
    template <typename Sum, int Words> __device__ void merge(unsigned replicas) const
    {
        using word = typename Sum::word;
        unsigned words = Words;
        for (int d = 0; d < Axes; d++)
            words *= unsigned(array.shape[d]);
        for (unsigned n = threadIdx.x; n < words; n += LANES) {
            const word *copies =
                in_shared<word>(array.access_.tile) + n / Words * replicas * Words + n % Words;
            word total = 0;
            for (unsigned r = 0; r < replicas; r++) /* each thread starts in another bank */
                total = Sum::add(total, copies[((r + n) & (replicas - 1)) * Words]);
            int64_t offset = 0;
            unsigned rest = n / Words;
            for (int d = Axes - 1; d > 0; rest /= unsigned(array.shape[d--]))
                offset += rest % unsigned(array.shape[d]) * array.strides[d];
            offset += rest * array.strides[0];
            if (total != 0)
                Sum::add_atomically(reinterpret_cast<word *>(array.sums_) + offset * Words + n % Words,
                                    total);
        }
    }

    __device__ void end_block(const user_plan &plan) const
    {
        if (array.access_.tile >= 0 && target.access_.adding & FERRY_ADD_IN_BINS_)
            merge<binned_sum, BIN_WORDS>(1U << plan.replica_bits);
        else if (array.access_.tile >= 0)
            merge<plain_sum<Type>, 1>(1U << plan.replica_bits);
    }
};

/* An element's replicas are adjacent, and each serves neighbouring threads of every warp. Here
 * FERRY_ADD_ATOMICALLY_ says that the threads of one warp may contend. */
template <typename Type, int Axes>
__device__ __forceinline__ depositor<Type, Axes> bind_target(ferry_target_<Type, Axes> array,
                                                             const user_plan &plan, const index_check *check)
{
    ferry_target_<Type, Axes> target = array;
    bool has_bins = FERRY_IS_GENERAL_ && array.access_.adding & FERRY_ADD_IN_BINS_;
    target.access_.check = reinterpret_cast<const ::ferry_index_check_ *>(check);
    target.access_.adding =
        (has_bins ? FERRY_ADD_IN_BINS_ : 0) | (1U << plan.replica_bits < WARP ? FERRY_ADD_ATOMICALLY_ : 0);
    if (array.access_.tile >= 0) {
        unsigned replica = (threadIdx.x % WARP << plan.replica_bits) / WARP;
        target.access_.tile += replica * (has_bins ? BIN_WORDS * sizeof(uint64_t) : sizeof(Type));
        for (int d = Axes - 1, stride = 1 << plan.replica_bits; d >= 0; stride *= int(array.shape[d--]))
            target.strides[d] = stride;
    }
    return {{}, array, target};
}

template <typename Type> struct exactly {
    using type = Type;
};

} // namespace ferry_

template <typename Type>
FERRY_KERNEL_INLINE_ void ferry_add_to_(Type *sums, ferry_access_ access, int64_t offset,
                                        typename ferry_::exactly<Type>::type value)
{
    if (FERRY_IS_CHECKED_(access) && offset == INT64_MIN)
        return;
    if (FERRY_IS_GENERAL_ && access.adding & FERRY_ADD_IN_BINS_) {
#pragma unroll 1
        for (unsigned n = 0; n < ferry_::BIN_WORDS; n++) {
            ferry_::bin_part part = ferry_::bins_part(double(value), n);
            ferry_::add_word<ferry_::binned_sum>(sums, access, offset * ferry_::BIN_WORDS + part.word,
                                                 part.bits);
        }
    } else {
        ferry_::add_word<ferry_::plain_sum<Type>>(sums, access, offset, value);
    }
}
