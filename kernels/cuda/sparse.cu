/* The sparse matrix-vector product on CUDA. A block streams a tile's entries through shared memory with
 * coalesced loads, whatever the rows' lengths. Then a thread, or for a longer row its warp, sums each row. */
#include "cuda/launch.cuh"

/* Blocks per multiprocessor. More would spill registers, or leave the last wave of groups half empty. */
constexpr int RESIDENT = 4;

template <ferry_dtype Type, bool Banded> struct sparse_product {
    using Column = std::conditional_t<Banded, int16_t, int32_t>;
    using T = std::conditional_t<Type == FERRY_F32, float, double>;
    static constexpr int ITEMS = TILE_ENTRIES / LANES;

    sparse_call call;
    unsigned *ticket;

    /* The matrix is read once, so streaming loads mark it for early eviction, and x stays in the cache. */
    __device__ void multiply(double *products, csr_tile tile) const
    {
        const Column *columns =
            static_cast<const Column *>(call.matrix.columns) + tile.first_entry + threadIdx.x;
        const T *values = static_cast<const T *>(call.matrix.values) + tile.first_entry + threadIdx.x;
        int left = tile.entries - int(threadIdx.x);
        int32_t column[ITEMS];
        T value[ITEMS], x[ITEMS];
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            column[k] = k * LANES < left ? __ldcs(columns + k * LANES) : 0;
            value[k] = k * LANES < left ? __ldcs(values + k * LANES) : 0;
        }
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            x[k] = static_cast<const T *>(call.x)[sparse_origin(Banded, tile) + column[k]];
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            products[k * LANES + threadIdx.x] = double(value[k]) * x[k];
    }

    /* A tile is a chain of dependent loads and barriers. Prefetching the next tile into L2 keeps the memory
     * busy. */
    __device__ void prefetch(csr_tile tile) const
    {
        prefetch(static_cast<const T *>(call.matrix.values) + tile.first_entry, tile.entries);
        prefetch(static_cast<const Column *>(call.matrix.columns) + tile.first_entry, tile.entries);
    }

    template <typename Element> static __device__ void prefetch(const Element *start, unsigned count)
    {
        if (unsigned k = threadIdx.x * (64 / sizeof(Element)); k < count)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(start + k));
    }

    /* Each thread sums its row if that has at most WARP entries. The warp then sums the longer rows together,
     * one at a time, so all lanes must call this. */
    static __device__ double add_row(const double *products, int first, int last)
    {
        double sum = 0;
        if (last - first <= WARP)
            for (int k = first; k < last; k++)
                sum += products[k];
        int lane = threadIdx.x % WARP;
        for (unsigned longer = __ballot_sync(ALL_LANES, last - first > WARP); longer; longer &= longer - 1) {
            int owner = __ffs(longer) - 1, end = __shfl_sync(ALL_LANES, last, owner);
            double part = 0;
            for (int k = __shfl_sync(ALL_LANES, first, owner) + lane; k < end; k += WARP)
                part += products[k];
            part = __shfl_sync(ALL_LANES, warp_reduce(FERRY_SUM, FERRY_F64, real_accumulator(part)).real, 0);
            sum = lane == owner ? part : sum;
        }
        return sum;
    }

    __device__ void operator()() const
    {
        __shared__ double products[TILE_ENTRIES];
        range tiles = sparse_group_tiles(call.matrix.tile_count, gridDim.x, block_in_order(call.backwards));
        csr_tile next = call.matrix.tiles[tiles.first];
        if (call.state && krylov_skips(call.stage, call.state))
            return;
        accumulator sums[KRYLOV_SUMS] = {};
        for (int t = int(tiles.first), end = int(tiles.last); t < end; t++) {
            csr_tile tile = next;
            if (t + 1 < end)
                next = call.matrix.tiles[t + 1];
            bool has_row = int(threadIdx.x) < tile.rows;
            range entries = {0, tile.rows == 0 && threadIdx.x == 0 ? tile.entries : 0};
            if (has_row)
                entries = sparse_row(&call.matrix, tile, threadIdx.x);
            int row = tile.first_row + threadIdx.x;
            double w = has_row && call.state ? load_real(Type, call.w, row) : 0;
            multiply(products, tile);
            if (!Banded && t + 1 < end) /* banded tiles are fast enough without prefetching */
                prefetch(next);
            __syncthreads();
            double y = add_row(products, int(entries.first), int(entries.last));
            if (has_row) {
                y = store_real(Type, call.y, row, y);
                sums[0].real += y * w;
                sums[1].real += y * y;
            } else if (threadIdx.x == 0) {
                call.pieces[tile.first_row].real = y;
            }
            __syncthreads();
        }
        if (call.state && grid_sum(FERRY_F64, sums, call.partials, ticket, call.backwards))
            krylov_finish_product(call.stage, call.state, sums[0].real, sums[1].real);
    }
};

struct sparse_diagonals {
    sparse_call call;
    ferry_dtype type;

    __device__ void operator()() const
    {
        csr_tile tile = call.matrix.tiles[blockIdx.x];
        if (threadIdx.x < max64(tile.rows, 1))
            sparse_diagonal(type, &call, tile, threadIdx.x);
    }
};

struct sparse_long_rows {
    sparse_call call;
    ferry_dtype type;

    __device__ void operator()() const
    {
        if (thread_index() / WARP >= call.matrix.long_row_count)
            return;
        csr_long_row row = call.matrix.long_rows[thread_index() / WARP];
        accumulator sum =
            warp_reduce(FERRY_SUM, FERRY_F64, sparse_add_pieces(&call, row, threadIdx.x % WARP));
        if (threadIdx.x % WARP == 0)
            store_real(type, call.y, row.row, sum.real);
    }
};

template <ferry_dtype Type> static cudaError_t run(const cuda_queue *queue, const sparse_call &call)
{
    int64_t tiles = call.matrix.tile_count;
    /* Without dot products the number of groups does not affect the result, and more groups balance uneven
     * tiles better. */
    int64_t groups = call.state ? sparse_groups(tiles) : min64(tiles, 2 * MAX_GROUPS);
    if (call.x && call.matrix.banded)
        CUDA_TRY(launch<RESIDENT>(queue, groups, sparse_product<Type, true>{call, queue->ticket}));
    else if (call.x)
        CUDA_TRY(launch<RESIDENT>(queue, groups, sparse_product<Type, false>{call, queue->ticket}));
    else
        CUDA_TRY(launch(queue, tiles, sparse_diagonals{call, Type}));
    if (call.matrix.long_row_count == 0)
        return cudaSuccess;
    cuda_queue eager = *queue; /* follows a Ferry kernel, so it may overlap even outside a graph */
    eager.overlaps_launches = queue->can_overlap_launches;
    return launch_each(&eager, call.matrix.long_row_count * WARP, sparse_long_rows{call, Type});
}

cudaError_t cuda_sparse(const cuda_queue *queue, const kernel_call *call)
{
    FOR_TYPE(FLOATS, call->type, run, queue, call->sparse)
}
