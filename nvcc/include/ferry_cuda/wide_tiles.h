/* The tiles of cooperative groups that span several warps. cooperative_groups.h includes this. */
#pragma once
#pragma GCC system_header

/* clang-format off */
namespace cooperative_groups {

/** Before Ampere a kernel gives these tiles their shared memory. Here they have their own. */
template <unsigned MaxBlockSize = 1024> struct block_tile_memory { alignas(8) char unused[MaxBlockSize / 4]; };
template <unsigned MaxBlockSize> thread_block this_thread_block(block_tile_memory<MaxBlockSize> &) { return thread_block(); }

/** A tile's threads meet at a barrier that counts their arrivals, and hand values over in a slot for each warp. */
template <unsigned Size> struct wide_tile_ {
    enum : unsigned { WARPS = Size / 32 };
    explicit wide_tile_(unsigned parent_rank, unsigned parent_size) : own_rank(parent_rank / Size), siblings((parent_size + Size - 1) / Size) {}
    static unsigned thread_rank() { return ferry_cuda_::thread_rank() % Size; }
    unsigned meta_group_rank() const { return own_rank; }
    unsigned meta_group_size() const { return siblings; }
    static void sync()
    {
        static thread_local unsigned arrivals[1024 / Size];
        __atomic_thread_fence(__ATOMIC_RELEASE);
        unsigned *count = &arrivals[ferry_cuda_::thread_rank() / Size], generation = atomicAdd(count, 1) / Size;
        while (atomicAdd(count, 0) / Size == generation)
            __nanosleep(0);
        __syncwarp();
    }
    template <class T> static T shfl(T value, unsigned rank) { return from_warp_(value, rank % 32, rank % Size / 32); }
    static int any(int vote) { return __any_sync(~0U, from_warp_(__any_sync(~0U, vote), 0, ferry_cuda_::lane() % WARPS)); }
    static int all(int vote) { return !any(!vote); }

    /** Ferry's own: each warp offers the value of its lane `giver`, and this thread takes that of the warp `source`. */
    template <class T> static T from_warp_(T value, int giver, unsigned source)
    {
        alignas(T) static thread_local char slots[32][sizeof(T)];
        unsigned warp = ferry_cuda_::thread_rank() / 32;
        if (ferry_cuda_::lane() == giver)
            __builtin_memcpy(slots[warp], &value, sizeof value);
        sync();
        __builtin_memcpy((void *)&value, slots[warp - warp % WARPS + source], sizeof value);
        sync();
        return value;
    }

  private:
    unsigned own_rank, siblings;
};

/* Each warp combines its own values. Then its lanes combine those of the warps, as tiles of that many lanes. */
template <unsigned Size, class T, class Combine> T reduce(const wide_tile_<Size> &tile, T value, Combine combine)
{
    coalesced_group warp(~0U);
    T of_warp = tile.from_warp_(reduce_pairwise_(warp, value, combine), 0, ferry_cuda_::lane() % tile.WARPS);
    return reduce_pairwise_(warp.part_(tile.WARPS), of_warp, combine);
}
template <unsigned Size, class T, class Combine> T scan_(const wide_tile_<Size> &tile, T value, Combine combine, bool is_inclusive)
{
    coalesced_group warp(~0U), warps = warp.part_(tile.WARPS);
    unsigned own = tile.thread_rank() / 32;
    T inclusive = inclusive_scan(warp, value, combine), exclusive = warp.shfl_up(inclusive, 1);
    T before = warps.shfl(exclusive_scan(warps, tile.from_warp_(inclusive, 31, warps.thread_rank()), combine), own);
    if (!is_inclusive && ferry_cuda_::lane() == 0)
        return before;
    value = is_inclusive ? inclusive : exclusive;
    return own > 0 ? combine(value, before) : value;
}
template <unsigned Size, class T, class Combine = plus<T>> T inclusive_scan(const wide_tile_<Size> &tile, T value, Combine combine = Combine())
{ return scan_(tile, value, combine, true); }
template <unsigned Size, class T, class Combine = plus<T>> T exclusive_scan(const wide_tile_<Size> &tile, T value, Combine combine = Combine())
{ return scan_(tile, value, combine, false); }
template <unsigned Size> void sync(const wide_tile_<Size> &tile) { tile.sync(); }

} // namespace cooperative_groups
/* clang-format on */
