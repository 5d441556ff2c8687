/* The device layout of a CSR matrix, and the code that the host and CUDA kernels of the sparse matrix-vector
 * product (SpMV) share.
 *
 * One thread or one warp for each row wastes a GPU when rows differ in length. So, as in CSR-stream, the
 * entries are cut into tiles of about equal work when the matrix is created, and a thread block takes a tile
 * at a time. A tile holds whole rows, at most TILE_ROWS with TILE_ENTRIES entries in all, or one piece of a
 * row that is longer than that. A second pass adds the pieces of each such row.
 *
 * The product is bound by memory bandwidth, so the indices are narrow: a row's end is 16 bits from its tile's
 * start, and in a banded matrix a column is 16 bits from its tile's first row.
 *
 * On every backend, a row of up to WARP entries is added in order, and a longer row in WARP lanes that a warp
 * reduction then combines. */

/* The entries are cut into tiles of about equal work, so that a stencil and a matrix with a few enormous rows
 * keep a GPU equally busy. A tile holds whole rows, or one piece of a row too long for a tile; a second pass
 * adds the pieces. On every backend, a row of up to WARP entries is added in order, and a longer row in WARP
 * lanes that are then reduced by halving. */
#ifndef KERNELS_COMMON_SPARSE_H
#define KERNELS_COMMON_SPARSE_H

#include "common/krylov.h"

enum { TILE_ENTRIES = 1536, TILE_ROWS = LANES, MAX_GROUPS = 2048 };

typedef struct __attribute__((aligned(16))) {
    int64_t first_entry;
    int32_t first_row;
    int16_t rows; /* 0 for a piece, whose first_row is its number among the pieces */
    int16_t entries;
} csr_tile;

typedef struct {
    int32_t row, first_piece, pieces;
} csr_long_row;

typedef struct {
    const csr_tile *tiles;
    const uint16_t *row_ends; /* from the start of the row's tile */
    const void *columns;      /* int32_t; if banded, int16_t offsets from the tile's first row */
    bool banded;
    const void *values;
    const csr_long_row *long_rows;
    int64_t tile_count, long_row_count;
} csr_layout;

typedef struct {
    csr_layout matrix;
    const void *x; /* NULL to take the diagonal in place of a product */
    void *y;
    accumulator *pieces;
    bool backwards; /* as in krylov_call */
    /* If `state` is set, the product is also a Krylov stage that sums y.w and y.y. The matrix must then have
     * no long rows. */
    krylov_state *state;
    krylov_stage stage;
    const void *w;
    accumulator *partials; /* sparse_groups for each sum */
} sparse_call;

/** The column of entry `k`, relative to sparse_origin. `banded` is csr_layout.banded. */
BODY int32_t sparse_column(bool banded, const void *columns, int64_t k)
{
    return banded ? ((const int16_t *)columns)[k] : ((const int32_t *)columns)[k];
}

BODY int32_t sparse_origin(bool banded, csr_tile tile)
{
    return banded ? tile.first_row : 0;
}

/** The number of groups. A group is a run of consecutive tiles (one block on a GPU), and sums its rows'
 * dot-product terms like a span of order.h. */
BODY int64_t sparse_groups(int64_t tile_count)
{
    return min64(tile_count, MAX_GROUPS);
}

BODY range sparse_group_tiles(int64_t tile_count, int64_t groups, int64_t group)
{
    range tiles = {.first = tile_count * group / groups, .last = tile_count * (group + 1) / groups};
    return tiles;
}

BODY range sparse_row(const csr_layout *matrix, csr_tile tile, int row)
{
    range entries = {.first = row > 0 ? matrix->row_ends[tile.first_row + row - 1] : 0,
                     .last = matrix->row_ends[tile.first_row + row]};
    return entries;
}

/** Write the diagonal entry of one row of a tile, or for a piece (`row` 0) that piece's share of the diagonal
 * entry. */
BODY void sparse_diagonal(ferry_dtype type, const sparse_call *call, csr_tile tile, int row)
{
    const csr_layout *matrix = &call->matrix;
    range entries = {.first = 0, .last = tile.entries};
    int64_t column = tile.first_row + row;
    if (tile.rows > 0) {
        entries = sparse_row(matrix, tile, row);
    } else {
        int64_t low = 0; /* a binary search for the long row that has this piece */
        for (int64_t high = matrix->long_row_count; high - low > 1;) {
            int64_t middle = (low + high) / 2;
            if (matrix->long_rows[middle].first_piece <= tile.first_row)
                low = middle;
            else
                high = middle;
        }
        column = matrix->long_rows[low].row;
    }
    double sum = 0;
    for (int64_t k = tile.first_entry + entries.first; k < tile.first_entry + entries.last; k++)
        if (sparse_origin(matrix->banded, tile) + sparse_column(matrix->banded, matrix->columns, k) == column)
            sum += load_real(type, matrix->values, k);
    if (tile.rows > 0)
        store_real(type, call->y, column, sum);
    else
        call->pieces[tile.first_row].real = sum;
}

/** One lane's share of the pieces of a long row, which are added like the entries of a row. */
BODY accumulator sparse_add_pieces(const sparse_call *call, csr_long_row row, int lane)
{
    double sum = 0;
    for (int k = lane; k < row.pieces; k += WARP)
        sum += call->pieces[row.first_piece + k].real;
    return real_accumulator(sum);
}

#endif
