/* The sparse matrix-vector product and the extraction of the diagonal on the host. Rows are summed in the
 * order that common/sparse.h defines, so the results match CUDA's bit for bit. */
#include "host/kernels.h"

#include "base/float_traps.h"

/** The entries [first, last) of a matrix, times x. */
BODY double row_product(ferry_dtype type, bool banded, const void *columns, const void *values, const void *x,
                        int64_t first, int64_t last)
{
    enum { UNROLLED = 9 }; /* a stencil's rows are too short to repay the overhead of a loop */
    int64_t length = last - first;
    if (__builtin_expect(length <= WARP, 1)) {
        double sum = 0;
#pragma GCC unroll 9
        for (int64_t j = 0; j < UNROLLED; j++) {
            if (j == length)
                return sum;
            sum += load_real(type, values, first + j) *
                   load_real(type, x, sparse_column(banded, columns, first + j));
        }
        for (int64_t k = first + UNROLLED; k < last; k++)
            sum += load_real(type, values, k) * load_real(type, x, sparse_column(banded, columns, k));
        return sum;
    }
    accumulator lanes[WARP] = {{0}};
    for (int64_t k = first; k < last; k += WARP)
        for (int64_t j = 0; j < min64(WARP, last - k); j++)
            lanes[j].real +=
                load_real(type, values, k + j) * load_real(type, x, sparse_column(banded, columns, k + j));
    return warp_reduce(FERRY_SUM, FERRY_F64, lanes).real;
}

BODY void tile_product(ferry_dtype type, bool banded, const sparse_call *call, csr_tile tile)
{
    const uint16_t *ends = call->matrix.row_ends + tile.first_row;
    const void *columns = call->matrix.columns, *values = call->matrix.values;
    const void *x = (const char *)call->x + sparse_origin(banded, tile) * element_bytes(type);
    void *y = call->y;
    int64_t first = tile.first_entry;
    if (tile.rows == 0)
        call->pieces[tile.first_row].real =
            row_product(type, banded, columns, values, x, first, first + tile.entries);
    for (int row = 0; row < tile.rows; row++) {
        int64_t last = tile.first_entry + ends[row];
        store_real(type, y, tile.first_row + row, row_product(type, banded, columns, values, x, first, last));
        first = last;
    }
}

BODY void group_product(ferry_dtype type, const sparse_call *call, int64_t group)
{
    accumulator q_dot_w[LANES] = {{0}}, q_dot_q[LANES] = {{0}};
    range tiles = sparse_group_tiles(call->matrix.tile_count, sparse_groups(call->matrix.tile_count), group);
    for (int64_t t = tiles.first; t < tiles.last; t++) {
        csr_tile tile = call->matrix.tiles[t];
        if (call->matrix.banded)
            tile_product(type, true, call, tile);
        else
            tile_product(type, false, call, tile);
        if (!call->state)
            continue;
        const void *ys = call->y, *ws = call->w;
#pragma omp simd
        for (int64_t row = 0; row < tile.rows; row++) {
            double y = load_real(type, ys, tile.first_row + row);
            q_dot_w[row].real += y * load_real(type, ws, tile.first_row + row);
            q_dot_q[row].real += y * y;
        }
    }
    if (call->state) {
        call->partials[group] = block_reduce(FERRY_SUM, FERRY_F64, q_dot_w);
        call->partials[sparse_groups(call->matrix.tile_count) + group] =
            block_reduce(FERRY_SUM, FERRY_F64, q_dot_q);
    }
}

VECTORISED static void product_share(const kernel_call *call, range share)
{
    for (int64_t group = share.first; group < share.last; group++)
        FOR_TYPE(FLOATS, call->type, group_product, &call->sparse, group)
}

static void diagonal_share(const kernel_call *call, range share)
{
    for (int64_t t = share.first; t < share.last; t++) {
        csr_tile tile = call->sparse.matrix.tiles[t];
        for (int row = 0; row < max64(tile.rows, 1); row++)
            sparse_diagonal(call->type, &call->sparse, tile, row);
    }
}

void host_sparse(const kernel_call *call)
{
    const sparse_call *sparse = &call->sparse;
    if (sparse->state && krylov_skips(sparse->stage, sparse->state))
        return;
    int64_t tiles = sparse->matrix.tile_count, groups = sparse_groups(tiles);
    if (sparse->x)
        host_for(product_share, call, groups, tiles * TILE_ENTRIES);
    else
        host_for(diagonal_share, call, tiles, tiles * TILE_ENTRIES);
    for (int64_t i = 0; i < sparse->matrix.long_row_count; i++) {
        csr_long_row row = sparse->matrix.long_rows[i];
        accumulator lanes[WARP];
        for (int lane = 0; lane < WARP; lane++)
            lanes[lane] = sparse_add_pieces(sparse, row, lane);
        store_real(call->type, sparse->y, row.row, warp_reduce(FERRY_SUM, FERRY_F64, lanes).real);
    }
    if (sparse->state) {
        HOLD_FLOAT_TRAPS();
        krylov_finish_product(sparse->stage, sparse->state, host_add_partials(sparse->partials, groups),
                              host_add_partials(sparse->partials + groups, groups));
    }
}
