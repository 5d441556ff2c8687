/* Cooperative groups: the grid, the block, its tiles, and the lanes that are running. */
#ifndef FERRY_CUDA_COOPERATIVE_GROUPS_H
#define FERRY_CUDA_COOPERATIVE_GROUPS_H
#pragma GCC system_header

#include "cuda_runtime.h"

#ifdef __CUDACC__

/* CUDA's header brings these, and programs rely on that. */
#include <unistd.h>

#include <cassert>
#include <cfloat>
#include <chrono>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <iterator>
#include <stdexcept>
#include <string>

/* clang-format off */
namespace cooperative_groups {

/** The block, or some lanes of this thread's warp. */
class thread_group {
  public:
    explicit thread_group(unsigned of_warp = 0) : lanes(of_warp) {}
    void sync() const { lanes ? __syncwarp(lanes) : __syncthreads(); }
    unsigned size() const { return lanes ? __popc(lanes) : ferry_cuda_::block_size(); }
    unsigned num_threads() const { return size(); }
    unsigned thread_rank() const { return lanes ? __popc(lanes & ((1U << ferry_cuda_::lane()) - 1)) : ferry_cuda_::thread_rank(); }

  protected:
    unsigned lanes;
};

struct thread_block : thread_group {
    static void sync() { __syncthreads(); }
    static unsigned size() { return ferry_cuda_::block_size(); }
    static unsigned num_threads() { return size(); }
    static unsigned thread_rank() { return ferry_cuda_::thread_rank(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

struct coalesced_group : thread_group {
    explicit coalesced_group(unsigned of_warp, unsigned rank = 0, unsigned count = 1)
        : thread_group(of_warp), own_rank(rank), siblings(count) {}
    unsigned meta_group_rank() const { return own_rank; }
    unsigned meta_group_size() const { return siblings; }
    template <class T> T shfl(T value, unsigned rank) const { return ferry_cuda_::shuffle(lanes, value, lane_of(rank % size())); }
    template <class T> T shfl_down(T value, unsigned delta) const { return shfl(value, thread_rank() + (thread_rank() + delta < size() ? delta : 0)); }
    template <class T> T shfl_up(T value, unsigned delta) const { return shfl(value, thread_rank() - (thread_rank() >= delta ? delta : 0)); }
    template <class T> T shfl_xor(T value, unsigned bits) const { return shfl(value, thread_rank() ^ bits); }
    int any(int vote) const { return __any_sync(lanes, vote); }
    int all(int vote) const { return __all_sync(lanes, vote); }
    unsigned ballot(int vote) const { return by_rank(__ballot_sync(lanes, vote)); }
    template <class T> unsigned match_any(T value) const { return by_rank(__match_any_sync(lanes, value)); }
    template <class T> unsigned match_all(T value, int &are_equal) const { return by_rank(__match_all_sync(lanes, value, &are_equal)); }

    /** Ferry's own: the lanes whose ranks lie in this thread's run of `count`, and those with its `label`. */
    coalesced_group part_(unsigned count) const
    {
        unsigned first = thread_rank() / count * count, part = 0;
        for (unsigned rank = first; rank < first + count && rank < size(); rank++)
            part |= 1U << lane_of(rank);
        return coalesced_group(part, first / count, (size() + count - 1) / count);
    }
    template <class T> coalesced_group labelled_(T label) const
    {
        unsigned same = __match_any_sync(lanes, label), first = same & -same;
        unsigned firsts = __ballot_sync(lanes, first >> ferry_cuda_::lane() == 1);
        return coalesced_group(same, __popc(firsts & (first - 1)), __popc(firsts));
    }
    coalesced_group side_(bool side) const { return coalesced_group(__match_any_sync(lanes, int(side)), side, 2); }

  private:
    unsigned own_rank, siblings;
    int lane_of(unsigned rank) const
    {
        unsigned first = __builtin_ctz(lanes), run = lanes >> first;
        if ((run & (run + 1)) == 0)
            return first + rank;
        unsigned left = lanes;
        while (rank-- > 0)
            left &= left - 1;
        return __builtin_ctz(left);
    }
    unsigned by_rank(unsigned by_lane) const
    {
        unsigned bits = 0;
        for (unsigned rank = 0; rank < size(); rank++)
            bits |= (by_lane >> lane_of(rank) & 1) << rank;
        return bits;
    }
};

template <unsigned Size> struct wide_tile_;
template <unsigned Size> using tile_base_ = typename std::conditional<(Size > 32), wide_tile_<Size>, coalesced_group>::type;

template <unsigned Size, class Parent = void> struct thread_block_tile : tile_base_<Size> {
    static_assert(Size <= 1024 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two, up to 1024");
    explicit thread_block_tile(const tile_base_<Size> &tile) : tile_base_<Size>(tile) {}
    template <class Other> thread_block_tile(const thread_block_tile<Size, Other> &tile) : tile_base_<Size>(tile) {}
    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
};

struct grid_group {
    static void sync() { __syncthreads(), ferry_cuda_wait_for_grid_(); }
    static bool is_valid() { return ferry_cuda_is_cooperative_(); }
    static unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long block_rank() { return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    static unsigned long long size() { return num_blocks() * thread_block::size(); }
    static unsigned long long num_threads() { return size(); }
    static unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
};

inline thread_block this_thread_block() { return thread_block(); }
inline grid_group this_grid() { return grid_group(); }
inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
inline void sync(const thread_group &group) { group.sync(); }
inline void sync(const grid_group &grid) { grid.sync(); }
template <class Group> unsigned thread_rank(const Group &group) { return group.thread_rank(); }
template <class Group> unsigned group_size(const Group &group) { return group.size(); }

inline coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) { return parent.part_(size); }
template <class Parent> auto tiled_partition(const Parent &parent, unsigned size)
    -> typename std::enable_if<!std::is_base_of<coalesced_group, Parent>::value, coalesced_group>::type
{
    return coalesced_group((~0U >> (32 - size)) << (ferry_cuda_::lane() & -size), parent.thread_rank() / size,
                           (parent.size() + size - 1) / size);
}
template <unsigned Size, class Parent> auto tiled_partition(const Parent &parent) -> typename std::enable_if<(Size <= 32), thread_block_tile<Size, Parent>>::type
{ return thread_block_tile<Size, Parent>(tiled_partition(parent, Size)); }
template <unsigned Size, class Parent> auto tiled_partition(const Parent &parent) -> typename std::enable_if<(Size > 32), thread_block_tile<Size, Parent>>::type
{ return thread_block_tile<Size, Parent>(wide_tile_<Size>(parent.thread_rank(), parent.size())); }
inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }
template <class T> coalesced_group labeled_partition(const coalesced_group &parent, T label) { return parent.labelled_(label); }
inline coalesced_group binary_partition(const coalesced_group &parent, bool side) { return parent.side_(side); }

#define FERRY_CUDA_OPERATOR_(name, result) \
    template <class T> struct name { T operator()(T a, T b) const { return result; } };
FERRY_CUDA_OPERATOR_(plus, a + b) FERRY_CUDA_OPERATOR_(less, b < a ? b : a) FERRY_CUDA_OPERATOR_(greater, a < b ? b : a)
FERRY_CUDA_OPERATOR_(bit_and, a & b) FERRY_CUDA_OPERATOR_(bit_or, a | b) FERRY_CUDA_OPERATOR_(bit_xor, a ^ b)

/* These combine in a GPU's order, and with its order of operands. */
template <class T, class Combine = plus<T>> T inclusive_scan(const coalesced_group &group, T value, Combine combine = Combine())
{
    for (unsigned delta = 1; delta < group.size(); delta *= 2) {
        T before = group.shfl_up(value, delta);
        value = group.thread_rank() >= delta ? combine(value, before) : value;
    }
    return value;
}
template <class T, class Combine = plus<T>> T exclusive_scan(const coalesced_group &group, T value, Combine combine = Combine())
{
    T before = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() > 0 ? before : T();
}
template <class T, class Combine> T reduce_pairwise_(const coalesced_group &group, T value, Combine combine)
{
    for (unsigned bit = group.size() / 2; bit > 0; bit /= 2)
        value = combine(value, group.shfl_xor(value, bit));
    return value;
}
template <unsigned Size, class Parent, class T, class Combine, class = typename std::enable_if<(Size <= 32)>::type>
T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) { return reduce_pairwise_(tile, value, combine); }
template <class T, class Combine> T reduce(const coalesced_group &group, T value, Combine combine)
{
    if (group.size() == warpSize)
        return reduce_pairwise_(group, value, combine);
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

/* Each thread copies its share at once, so waiting for a copy is the group's barrier. */
template <class Group> void memcpy_async(const Group &group, void *to, const void *from, size_t bytes)
{
    size_t share = (bytes + group.size() - 1) / group.size(), first = share * group.thread_rank();
    if (first < bytes)
        __builtin_memcpy((char *)to + first, (const char *)from + first, bytes - first < share ? bytes - first : share);
}
template <class Group, class T> void memcpy_async(const Group &group, T *to, size_t room, const T *from, size_t count)
{ memcpy_async(group, to, from, sizeof(T) * (count < room ? count : room)); }
template <class Group> void wait(const Group &group) { group.sync(); }
template <unsigned Pending, class Group> void wait_prior(const Group &group) { group.sync(); }

template <class Group, class Work, class... Argument> void invoke_one(const Group &group, Work &&work, Argument &&...arguments)
{
    if (group.thread_rank() == 0)
        work(std::forward<Argument>(arguments)...);
}
template <class Work, class... Argument> auto invoke_one_broadcast(const coalesced_group &group, Work &&work, Argument &&...arguments)
    -> typename std::decay<decltype(work(std::forward<Argument>(arguments)...))>::type
{
    typename std::decay<decltype(work(std::forward<Argument>(arguments)...))>::type result{};
    if (group.thread_rank() == 0)
        result = work(std::forward<Argument>(arguments)...);
    return group.shfl(result, 0);
}

} // namespace cooperative_groups
/* clang-format on */

#include "ferry_cuda/wide_tiles.h"

#endif

#endif
