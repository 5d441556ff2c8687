/* CSR matrices: checks the user's arrays, cuts the rows into the tiles of kernels/common/sparse.h, uploads
 * them, and launches the sparse matrix-vector product. */
#include "array/solver/csr.h"

#include "array/packing.h"
#include "base/float_traps.h"
#include "base/versioned_struct.h"
#include "device/queue/submit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/** The layout, as it is built on the host. */
typedef struct {
    LIST(int32_t) indices;
    LIST(uint16_t) row_ends;
    LIST(csr_tile) tiles;
    csr_tile open; /* the tile being filled */
    LIST(csr_long_row) long_rows;
    int32_t pieces;
    int64_t zero_diagonal;
} csr_builder;

static void builder_free(csr_builder *built)
{
    free(built->indices.items);
    free(built->row_ends.items);
    free(built->tiles.items);
    free(built->long_rows.items);
}

static int64_t user_index(const ferry_csr_arrays *arrays, const void *indices, int64_t i)
{
    return (int64_t)load_integer(arrays->index_dtype, indices, i);
}

static ferry_status check_sizes(const ferry_csr_arrays *arrays)
{
    REQUIRE(arrays->rows >= 0 && arrays->rows <= INT32_MAX && arrays->columns >= 0 &&
                arrays->columns <= INT32_MAX,
            "a matrix has 0 to %d rows and columns, not %" PRId64 " by %" PRId64, INT32_MAX, arrays->rows,
            arrays->columns);
    REQUIRE(is_float(arrays->dtype), "a matrix's values are f32 or f64, not %s", dtype_name(arrays->dtype));
    REQUIRE(is_signed(arrays->index_dtype), "a matrix's indices are i32 or i64, not %s",
            dtype_name(arrays->index_dtype));
    REQUIRE(arrays->index_base == 0 || arrays->index_base == 1, "indices count from 0 or 1, not %" PRId64,
            arrays->index_base);
    REQUIRE(arrays->row_offsets, "the row offsets are NULL");
    REQUIRE(arrays->nonzeros == 0 || (arrays->column_indices && arrays->values),
            "the column indices or the values are NULL");
    int64_t first = user_index(arrays, arrays->row_offsets, 0), previous = first;
    REQUIRE(first == arrays->index_base, "the first row offset is %" PRId64 ", but index_base is %" PRId64,
            first, arrays->index_base);
    for (int64_t row = 0; row < arrays->rows; row++) {
        int64_t next = user_index(arrays, arrays->row_offsets, row + 1);
        REQUIRE(next >= previous, "the row offsets fall from %" PRId64 " to %" PRId64 " at row %" PRId64,
                previous, next, row + first);
        previous = next;
    }
    REQUIRE(previous - first == arrays->nonzeros,
            "the row offsets cover %" PRId64 " entries, but nonzeros is %" PRId64, previous - first,
            arrays->nonzeros);
    return FERRY_OK;
}

static ferry_status add_columns(csr_builder *built, const ferry_csr_arrays *arrays, int64_t row,
                                range entries)
{
    int64_t base = arrays->index_base;
    double diagonal = 0;
    for (int64_t k = entries.first; k < entries.last; k++) {
        int64_t column = user_index(arrays, arrays->column_indices, k);
        REQUIRE(column >= base && column - base < arrays->columns,
                "row %" PRId64 " has the column %" PRId64 ", outside %" PRId64 " to %" PRId64, row + base,
                column, base, arrays->columns - 1 + base);
        built->indices.items[k] = (int32_t)(column - base);
        diagonal += column - base == row ? load_real(arrays->dtype, arrays->values, k) : 0;
    }
    if (diagonal == 0 && built->zero_diagonal < 0)
        built->zero_diagonal = row;
    return FERRY_OK;
}

static ferry_status close_tile(csr_builder *built)
{
    REQUIRE_MEMORY(built->open.rows == 0 || LIST_ADD(&built->tiles, built->open));
    built->open.rows = 0;
    return FERRY_OK;
}

/* Rows are packed into tiles greedily, in order. A row with more than TILE_ENTRIES entries gets tiles of its
 * own, one for each piece. */
static ferry_status add_to_tiles(csr_builder *built, int32_t row, range entries)
{
    int64_t length = entries.last - entries.first;
    csr_tile *open = &built->open;
    if (open->rows == TILE_ROWS || open->entries + length > TILE_ENTRIES)
        TRY(close_tile(built));
    if (length <= TILE_ENTRIES) {
        if (open->rows++ == 0)
            *open = (csr_tile){.first_entry = entries.first, .first_row = row, .rows = 1};
        open->entries = (int16_t)(open->entries + length);
        built->row_ends.items[row] = (uint16_t)open->entries;
        return FERRY_OK;
    }
    csr_long_row long_row = {
        .row = row, .first_piece = built->pieces, .pieces = (int32_t)divide_up(length, TILE_ENTRIES)};
    REQUIRE_MEMORY(LIST_ADD(&built->long_rows, long_row));
    for (int64_t k = entries.first; k < entries.last; k += TILE_ENTRIES) {
        csr_tile piece = {.first_entry = k,
                          .first_row = built->pieces++,
                          .entries = (int16_t)min64(TILE_ENTRIES, entries.last - k)};
        REQUIRE_MEMORY(LIST_ADD(&built->tiles, piece));
    }
    return FERRY_OK;
}

static ferry_status add_rows(csr_builder *built, const ferry_csr_arrays *arrays)
{
    HOLD_FLOAT_TRAPS(); /* add_columns sums the diagonal only to see whether it is zero */
    for (int32_t row = 0; row < arrays->rows; row++) {
        range entries = {.first = user_index(arrays, arrays->row_offsets, row) - arrays->index_base,
                         .last = user_index(arrays, arrays->row_offsets, row + 1L) - arrays->index_base};
        TRY(add_columns(built, arrays, row, entries));
        TRY(add_to_tiles(built, row, entries));
    }
    return close_tile(built);
}

/* If every column is near its tile's first row, rewrite the indices in place as 16-bit distances from there.
 * The first pass only tests that, and the second writes. */
static bool narrow_if_banded(csr_builder *built, int64_t columns)
{
    for (int writes = 0; writes <= 1; writes++)
        for (size_t t = 0; t < built->tiles.count; t++) {
            csr_tile tile = built->tiles.items[t];
            if (tile.rows == 0 || tile.first_row >= columns)
                return false;
            for (int64_t k = tile.first_entry; k < tile.first_entry + tile.entries; k++) {
                int32_t distance = built->indices.items[k] - tile.first_row;
                if (distance < INT16_MIN || distance > INT16_MAX)
                    return false;
                if (writes)
                    memcpy((char *)built->indices.items + k * 2, &(int16_t){(int16_t)distance},
                           sizeof(int16_t));
            }
        }
    return true;
}

static ferry_status upload_bytes(ferry_site site, ferry_array **out, ferry_context *ctx, const void *data,
                                 size_t bytes)
{
    return ferry_from_host_at(site, out, ctx, FERRY_U8, 1, (int64_t[]){(int64_t)bytes}, data);
}

static ferry_status build(ferry_site site, ferry_csr *matrix, ferry_context *ctx,
                          const ferry_csr_arrays *arrays)
{
    SCOPED(builder_free) csr_builder built = {.zero_diagonal = -1};
    REQUIRE_MEMORY(LIST_RESERVE(&built.indices, (size_t)arrays->nonzeros + 1) &&
                   LIST_RESERVE(&built.row_ends, (size_t)arrays->rows + 1));
    TRY(add_rows(&built, arrays));
    TRY(ferry_from_host_at(site, &matrix->values, ctx, arrays->dtype, 1, &arrays->nonzeros, arrays->values));
    bool banded = narrow_if_banded(&built, arrays->columns);
    TRY(upload_bytes(site, &matrix->indices, ctx, built.indices.items,
                     (size_t)arrays->nonzeros * (banded ? sizeof(int16_t) : sizeof(int32_t))));
    TRY(upload_bytes(site, &matrix->row_ends, ctx, built.row_ends.items,
                     (size_t)arrays->rows * sizeof(uint16_t)));
    TRY(upload_bytes(site, &matrix->tiles, ctx, built.tiles.items, built.tiles.count * sizeof(csr_tile)));
    TRY(upload_bytes(site, &matrix->long_rows, ctx, built.long_rows.items,
                     built.long_rows.count * sizeof(csr_long_row)));
    matrix->zero_diagonal = built.zero_diagonal;
    matrix->pieces = built.pieces;
    matrix->layout = (csr_layout){.tiles = (const csr_tile *)matrix->tiles->data,
                                  .row_ends = (const uint16_t *)matrix->row_ends->data,
                                  .columns = matrix->indices->data,
                                  .banded = banded,
                                  .values = matrix->values->data,
                                  .long_rows = (const csr_long_row *)matrix->long_rows->data,
                                  .tile_count = (int64_t)built.tiles.count,
                                  .long_row_count = (int64_t)built.long_rows.count};
    return FERRY_OK;
}

ferry_status ferry_csr_create_at(ferry_site site, ferry_csr **out, ferry_context *ctx,
                                 const ferry_csr_arrays *given)
{
    REQUIRE_OUTPUT(out, "matrix");
    REQUIRE(ctx && given, "the %s NULL", ctx ? "matrix's arrays are" : "context is");
    ferry_csr_arrays arrays;
    TRY(versioned_struct_read(&arrays, sizeof arrays, given));
    TRY(check_sizes(&arrays));
    ferry_csr *matrix = malloc(sizeof *matrix);
    REQUIRE_MEMORY(matrix);
    *matrix = (ferry_csr){.references = 1, .rows = arrays.rows, .columns = arrays.columns};
    ferry_status status = build(site, matrix, ctx, &arrays);
    if (status == FERRY_OK)
        *out = matrix;
    else
        ferry_csr_free(matrix);
    return status;
}

ferry_csr *csr_retain(const ferry_csr *matrix)
{
    ferry_csr *shared = (ferry_csr *)matrix;
    __atomic_add_fetch(&shared->references, 1, __ATOMIC_RELAXED);
    return shared;
}

void ferry_csr_free(ferry_csr *matrix)
{
    if (!matrix || __atomic_sub_fetch(&matrix->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    ferry_release(matrix->values);
    ferry_release(matrix->indices);
    ferry_release(matrix->row_ends);
    ferry_release(matrix->tiles);
    ferry_release(matrix->long_rows);
    free(matrix);
}

int64_t ferry_csr_rows(const ferry_csr *matrix)
{
    return matrix->rows;
}

int64_t ferry_csr_columns(const ferry_csr *matrix)
{
    return matrix->columns;
}

int64_t ferry_csr_nonzeros(const ferry_csr *matrix)
{
    return array_size(matrix->values);
}

ferry_array *ferry_csr_values(const ferry_csr *matrix)
{
    return matrix->values;
}

ferry_status csr_launch(operation *op, const ferry_csr *matrix, sparse_call sparse)
{
    TRY(operation_uses(op, matrix->values, USE_READ, "the matrix"));
    const ferry_array *structure[] = {matrix->indices, matrix->row_ends, matrix->tiles, matrix->long_rows};
    for (size_t i = 0; i < COUNT_OF(structure); i++) {
        op->bytes += array_bytes(structure[i]);
        TRY(submit_use(structure[i]->block, op->ctx, false));
    }
    if (matrix->rows == 0)
        return FERRY_OK;
    sparse.matrix = matrix->layout;
    if (matrix->pieces > 0)
        TRY(operation_partials(op, &sparse.pieces, matrix->pieces));
    return operation_launch(
        op, &(kernel_call){.kernel = KERNEL_SPARSE, .type = matrix->values->dtype, .sparse = sparse});
}

ferry_status ferry_spmv_at(ferry_site site, ferry_array *y, const ferry_csr *a, const ferry_array *x)
{
    OPERATION(op, site, "spmv");
    TRY(operation_uses(&op, y, USE_WRITE, "y"));
    TRY(operation_uses(&op, x, USE_READ, "x"));
    OP_REQUIRE(&op, a, "the matrix is NULL");
    ferry_dtype type = a->values->dtype;
    OP_REQUIRE(
        &op, x->dtype == type && y->dtype == type && array_size(x) == a->columns && array_size(y) == a->rows,
        "a %" PRId64 " by %" PRId64 " matrix of %s cannot take x = %s to y = %s", a->rows, a->columns,
        dtype_name(type), label_array(x).string, label_array(y).string);
    if (a->columns == 0)
        return elementwise_zero(&op, y);
    ferry_array input, result;
    TRY(operation_input(&op, &input, x));
    TRY(operation_output(&op, &result, y, (const ferry_array *[]){&input, a->values}, 2));
    TRY(csr_launch(&op, a, (sparse_call){.x = input.data, .y = result.data}));
    return operation_commit(&op, y, &result);
}
