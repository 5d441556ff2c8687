/* Tiles of several warps, a group's copies, and libcu++'s atomics, each against the host's arithmetic. */
#include <cooperative_groups.h>

/* It brings these with it. */
static std::string text = std::to_string(std::uint32_t(INT_MAX) + FLT_DIG);

#include "check.cuh"

#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/complex>
#include <cuda/std/limits>

namespace cg = cooperative_groups;

enum { THREADS = 512, BLOCKS = 3, ALL = THREADS * BLOCKS };

struct answers {
    int sum, inclusive, exclusive, shuffled, any, all, place, of_warp, neighbour, rounds;
    float uneven;
};

template <int Size> __global__ void use_tile(answers *out, const int *in)
{
    __shared__ cg::block_tile_memory<THREADS> memory;
    __shared__ int copy[THREADS];
    auto tile = cg::tiled_partition<Size>(cg::this_thread_block(memory));
    int first = tile.meta_group_rank() * Size, index = blockIdx.x * THREADS + threadIdx.x, value = in[index];
    answers own = {};
    own.sum = cg::reduce(tile, value, cg::plus<int>());
    own.uneven = cg::reduce(tile, 1.0f / (value + 0.37f), cg::plus<float>());
    own.inclusive = cg::inclusive_scan(tile, value);
    own.exclusive = cg::exclusive_scan(tile, value);
    own.shuffled = tile.shfl(value, 37);
    own.any = tile.any(index == 100), own.all = tile.all(index != 100);
    own.place = tile.meta_group_size() * 1000 + tile.thread_rank();
    own.of_warp = cg::tiled_partition<32>(tile).meta_group_rank();
    cg::memcpy_async(tile, copy + first, in + blockIdx.x * THREADS + first, sizeof(int) * Size);
    cg::wait(tile);
    own.neighbour = copy[first + (tile.thread_rank() + 33) % Size];
    for (; own.rounds < tile.meta_group_rank(); own.rounds++) /* no tile waits for another */
        tile.sync();
    out[index] = own;
}

template <int Size> static void check_tiles()
{
    std::vector<int> values = tabulated<int>(ALL, [](int i) { return i * 7919 % 1009; });
    device_array<int> in(values);
    device_array<answers> out(ALL);
    use_tile<Size><<<BLOCKS, THREADS>>>(out.data, in.data);
    std::vector<answers> got = out.read();
    for (int i = 0, before = 0; i < ALL && !has_failed; i++) {
        int rank = i % Size, first = i - rank;
        before = rank ? before + values[i - 1] : 0;
        CHECK(got[i].exclusive == before && got[i].inclusive == before + values[i]);
        CHECK(got[i].sum == got[first + Size - 1].inclusive && got[i].shuffled == values[first + 37]);
        CHECK(!got[i].any == (i / Size != 100 / Size) && !got[i].all == !!got[i].any);
        CHECK(got[i].place == THREADS / Size * 1000 + rank && got[i].of_warp == rank / 32);
        CHECK(got[i].neighbour == values[first + (rank + 33) % Size] && got[i].rounds == i % THREADS / Size);
    }
    printf("tiles of %d: %a %a %a\n", Size, got[0].uneven, got[THREADS].uneven, got[ALL - 1].uneven);
}

struct totals {
    cuda::atomic<int, cuda::thread_scope_device> count;
    int highest, flag, seen;
    double sum;
    float2 pair;
};

/* The first thread waits for the last. */
__global__ void use_atomics(totals *out)
{
    cuda::atomic_ref<int, cuda::thread_scope_block> flag(out->flag);
    if (threadIdx.x == 0) {
        while (flag.load(cuda::memory_order_acquire) == 0) {
        }
        out->seen = flag;
    }
    if (threadIdx.x == THREADS - 1)
        flag.store(5, cuda::std::memory_order_release);
    cuda::std::array<cuda::std::complex<double>, 1> numbers = {{{0, 2}}};
    out->count++;
    atomicAdd(&out->pair, make_float2(1, 2));
    cuda::atomic_ref<int>(out->highest).fetch_max(threadIdx.x % cuda::std::numeric_limits<char>::digits);
    cuda::std::atomic_ref<double>(out->sum).fetch_add((numbers[0] * numbers[0]).real());
}

int main()
{
    check_tiles<64>();
    check_tiles<256>();
    device_array<totals> all(1);
    use_atomics<<<1, THREADS>>>(all.data);
    std::vector<totals> got = all.read();
    CHECK(got[0].count.load() == THREADS && got[0].seen == 5 && got[0].sum == -4 * THREADS);
    CHECK(got[0].highest == std::numeric_limits<char>::digits - 1);
    CHECK(got[0].pair.x == THREADS && got[0].pair.y == 2 * THREADS);
    return finish();
}
