/* Tests the particle operations: sort by key, partition, compaction, append and Morton keys. Expected values
 * come from qsort and plain loops. */
#include "support/layouts.h"

static const exact *sorted_by;

static int by_key_then_row(const void *left, const void *right)
{
    exact a = *(const exact *)left, b = *(const exact *)right, x = sorted_by[(int64_t)a],
          y = sorted_by[(int64_t)b];
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

static exact *plain_order(const exact *keys, int64_t rows, int64_t live)
{
    exact *order = exact_zeros(rows);
    for (int64_t i = 0; i < rows; i++)
        order[i] = (exact)i;
    sorted_by = keys;
    qsort(order, (size_t)live, sizeof *order, by_key_then_row);
    return order;
}

static exact *in_order(const exact *values, const exact *order, int64_t rows, int64_t width)
{
    exact *moved = exact_zeros(rows * width);
    for (int64_t i = 0; i < rows * width; i++)
        moved[i] = values[(int64_t)order[i / width] * width + i % width];
    return moved;
}

/** Up to three arrays of random types and widths, all with the same number of rows. */
typedef struct {
    int count;
    ferry_array *arrays[3];
    exact *values[3];
    int64_t widths[3];
} payloads;

static payloads payloads_like(const payloads *model, int64_t rows)
{
    payloads p = {model ? model->count : (int)random_below(4)};
    for (int i = 0; i < p.count; i++) {
        ferry_dtype dtype = model ? ferry_array_dtype(model->arrays[i]) : (ferry_dtype)random_below(DTYPES);
        p.widths[i] = model ? model->widths[i] : (const int64_t[]){1, 1, 1, 3, 0}[random_below(5)];
        p.values[i] = any_values(dtype, rows * p.widths[i]);
        p.arrays[i] = scattered(dtype, dimensions_of(SHAPE(rows, p.widths[i])), p.values[i]);
    }
    return p;
}

static void expect_moved(const payloads *p, const exact *order, int64_t rows)
{
    for (int i = 0; i < p->count; i++)
        ALL_VALUES(p->arrays[i], in_order(p->values[i], order, rows, p->widths[i]));
}

TEST("sort_by_key agrees with a stable plain sort, over random types, payloads, strides and counts")
{
    ROUNDS(round, 280) {
        ferry_dtype dtype = (ferry_dtype)(round % DTYPES);
        int64_t rows = random_length(), live = random_below(3) ? rows : random_below(rows + 1);
        int bits = 1 + (int)random_below(8 * (int64_t)bytes_of(dtype) - is_signed(dtype));
        bool promised = !is_float(dtype) && random_below(2);
        exact *keys = any_values(dtype, rows);
        for (int64_t i = 0; promised && i < rows; i++)
            keys[i] = (exact)(random_bits() >> (64 - bits));
        ferry_array *key_array = scattered(dtype, dimensions_of(1, &rows), keys);
        ferry_array *order = random_below(3)
                                 ? NULL
                                 : scattered(FERRY_I64, dimensions_of(1, &rows), any_values(FERRY_I64, rows));
        payloads p = payloads_like(NULL, rows);
        OK(ferry_sort_by_key(live < rows ? with_count(key_array, live) : key_array, order, p.arrays, p.count,
                             promised ? bits : 0));
        const exact *expected = plain_order(keys, rows, live);
        ALL_VALUES(key_array, in_order(keys, expected, rows, 1));
        if (order)
            ALL_VALUES(order, expected);
        expect_moved(&p, expected, rows);
    }
}

TEST("NaNs sort last, zeros of both signs are equal, and every key keeps its bits")
{
    for (int dtype = FERRY_F32; dtype <= FERRY_F64; dtype++) {
        ferry_array *keys = VECTOR((ferry_dtype)dtype, 3, NAN, 1, -NAN, 2),
                    *order = zeros(FERRY_I64, SHAPE(5));
        OK(ferry_sort_by_key(keys, order, NULL, 0, 0));
        VALUES(order, 2, 4, 0, 1, 3);
        CHECK(!signbit(values_of(keys)[3]) && signbit(values_of(keys)[4]));
        keys = VECTOR((ferry_dtype)dtype, 0.0, INFINITY, -0.0, -INFINITY, 0.0);
        OK(ferry_sort_by_key(keys, order, NULL, 0, 0));
        VALUES(order, 3, 0, 2, 4, 1);
        CHECK(signbit(values_of(keys)[2]));
    }
    ferry_array *extremes = VECTOR(FERRY_U64, 0x1p63, 1, 0x1.8p63, 0);
    OK(ferry_sort_by_key(extremes, NULL, NULL, 0, 64));
    VALUES(extremes, 0, 1, 0x1p63, 0x1.8p63);
}

TEST("a key that breaks the promise of key_bits moves nothing and is reported, and overlaps are refused")
{
    ferry_array *keys = VECTOR(FERRY_I64, 3, 0x1p40, 1), *payload = VECTOR(FERRY_F64, 10, 20, 30);
    for (int with_order = 0; with_order <= 1; with_order++) {
        OK(ferry_sort_by_key(keys, with_order ? zeros(FERRY_I64, SHAPE(3)) : NULL, &payload, 1, 4));
        FAILS(FERRY_ERR_ARGUMENT, "the key 1099511627776 is outside [0, 16)", ferry_sync(ctx));
        VALUES(keys, 3, 0x1p40, 1);
        VALUES(payload, 10, 20, 30);
    }
    FAILS(FERRY_ERR_ARGUMENT, "payloads 0 and 1 overlap",
          ferry_sort_by_key(keys, NULL, (ferry_array *[]){payload, payload}, 2, 0));
    FAILS(FERRY_ERR_ARGUMENT, "overlaps the keys", ferry_sort_by_key(keys, NULL, &keys, 1, 0));
    FAILS(FERRY_ERR_ARGUMENT, "key_bits", ferry_sort_by_key(payload, NULL, NULL, 0, 8));
}

TEST("a partition groups rows by destination, and its offsets count the keys below each")
{
    ROUNDS(round, 60) {
        int64_t rows = random_length(), live = random_below(rows + 1), parts = 1 + random_below(200);
        exact *destinations = exact_zeros(rows), *expected = exact_zeros(parts + 1);
        for (int64_t i = 0; i < rows; i++) {
            destinations[i] = (double)random_below(parts);
            for (int64_t k = (int64_t)destinations[i] + 1; k <= parts && i < live; k++)
                expected[k]++;
        }
        ferry_array *keys = with_count(
            scattered((ferry_dtype)(FERRY_I32 + round % 5), dimensions_of(1, &rows), destinations), live);
        ferry_array *offsets =
            scattered(FERRY_I64, dimensions_of(SHAPE(parts + 1)), any_values(FERRY_I64, parts + 1));
        payloads p = payloads_like(NULL, rows);
        OK(ferry_partition(offsets, keys, p.arrays, p.count));
        ALL_VALUES(offsets, expected);
        expect_moved(&p, plain_order(destinations, rows, live), rows);
    }
    ferry_array *offsets = zeros(FERRY_I64, SHAPE(4));
    OK(ferry_cell_offsets(offsets, VECTOR(FERRY_I32, -2, 0, 0, 2, 7)));
    VALUES(offsets, 1, 3, 3, 4);
    OK(ferry_partition(offsets, VECTOR(FERRY_I32, 1, 3), NULL, 0));
    FAILS(FERRY_ERR_ARGUMENT, "the key 3 is outside [0, 3)", ferry_sync(ctx));
}

TEST("compaction keeps the masked rows in order, in place or not, and leaves the rest alone")
{
    ROUNDS(round, 150) {
        int64_t rows = round == 149 ? 1300000 : random_length(),
                live = random_below(2) ? rows : random_below(rows + 1), total = 0;
        exact *mask = exact_zeros(rows);
        for (int64_t i = 0, odds = random_below(4); i < rows; i++)
            mask[i] = random_below(3) < odds ? (exact)(1 + random_below(UINT8_MAX)) : 0;
        payloads in = payloads_like(NULL, rows),
                 out = random_below(2) ? in : payloads_like(&in, rows + random_below(3));
        ferry_array *count = VECTOR(FERRY_I64, (double)live), *mask_array;
        OK(ferry_counted(&mask_array, scattered(FERRY_U8, dimensions_of(1, &rows), mask), count));
        OK(ferry_compact_by_mask(count, out.arrays, in.arrays, in.count, kept(mask_array)));
        for (int64_t i = 0; i < live; total += mask[i++] != 0)
            for (int k = 0; k < in.count && mask[i] != 0; k++)
                memmove(out.values[k] + total * in.widths[k], in.values[k] + i * in.widths[k],
                        (size_t)in.widths[k] * sizeof(exact));
        EQUAL(item_of(count), total);
        for (int k = 0; k < in.count; k++)
            ALL_VALUES(out.arrays[k], out.values[k]);
    }
    ferry_array *flags = VECTOR(FERRY_U8, 0, 5, 0, 6), *ids = VECTOR(FERRY_I32, 1, 2, 3, 4),
                *both[] = {flags, ids};
    OK(ferry_compact_by_mask(zeros(FERRY_I64, 0, NULL), both, both, 2, flags));
    VALUES(ids, 2, 4, 3, 4);
    FAILS(FERRY_ERR_ARGUMENT, "output 0 overlaps",
          ferry_compact_by_mask(zeros(FERRY_I64, 0, NULL), (ferry_array *[]){ids, ids},
                                (ferry_array *[]){ids, ids}, 2, flags));
}

TEST("an append adds live rows after the count, and an overflow keeps what fits and is reported")
{
    ROUNDS(round, 80) {
        int64_t capacity = random_length(), held = random_below(capacity + 1), rows = random_length(),
                live = random_below(rows + 1);
        payloads out = payloads_like(NULL, capacity), in = payloads_like(&out, rows);
        if (out.count == 0)
            continue;
        in.arrays[in.count - 1] = with_count(in.arrays[in.count - 1], live);
        ferry_array *count = VECTOR(FERRY_I64, (double)held);
        OK(ferry_append(count, out.arrays, in.arrays, in.count));
        int64_t fits = held + live > capacity ? capacity - held : live;
        if (fits < live)
            FAILS(FERRY_ERR_ARGUMENT, format(": %d rows do not fit in %d", (int)(held + live), (int)capacity),
                  ferry_sync(ctx));
        EQUAL(item_of(count), held + fits);
        for (int k = 0; k < in.count; k++) {
            memcpy(out.values[k] + held * in.widths[k], in.values[k],
                   (size_t)(fits * in.widths[k]) * sizeof(exact));
            ALL_VALUES(out.arrays[k], out.values[k]);
        }
    }
}

TEST("Morton keys interleave the cells' bits, axis 0 lowest, and clip to the box")
{
    ROUNDS(round, 40) {
        int axes = 2 + round % 2, levels = round < 4 ? 64 / axes : 1 + (int)random_below(64 / axes);
        ferry_dtype dtype = (ferry_dtype)(round / 2 % 2);
        int64_t rows = 4 + random_below(3000);
        uint64_t *expected = scratch((size_t)rows * 8);
        ferry_array *positions[3], *keys = zeros(FERRY_U64, 1, &rows);
        for (int d = 0; d < axes; d++) {
            exact *along = memcpy(exact_zeros(rows), (exact[]){NAN, 0.5, -0.5, INFINITY}, 4 * sizeof(exact));
            for (int64_t i = 4; i < rows; i++)
                along[i] = random_below(4) ? random_real() : any_value(dtype);
            positions[d] = scattered(dtype, dimensions_of(1, &rows), along);
            for (int64_t i = 0; i < rows; i++) {
                uint64_t cell = (uint64_t)fmin(
                    fmax(ldexp((double)as_stored(dtype, along[i]) + 0.5, levels), 0), ldexp(1, levels) - 1);
                for (int bit = 0; bit < levels; bit++)
                    expected[i] |= (cell >> bit & 1) << (bit * axes + d);
            }
        }
        const double lower[] = {-0.5, -0.5, -0.5}, upper[] = {0.5, 0.5, 0.5};
        OK(ferry_morton_keys(keys, positions, axes, lower, upper, levels));
        CHECK(memcmp(bytes_in(keys), expected, (size_t)rows * 8) == 0);
        FAILS(FERRY_ERR_ARGUMENT, "levels",
              ferry_morton_keys(keys, positions, axes, lower, upper, 64 / axes + 1));
        FAILS(FERRY_ERR_ARGUMENT, "runs from 0.5 to -0.5",
              ferry_morton_keys(keys, positions, axes, upper, lower, 1));
    }
}

TEST("a step that loses and injects particles makes no transfer and no allocation, also as a graph")
{
    enum { ROOM = 5000, BORN = 100, CELLS = 16, LIFE = 7 };
    ferry_array *count = zeros(FERRY_I64, 0, NULL), *live[3], *density = zeros(FERRY_F64, SHAPE(CELLS));
    static const ferry_dtype types[] = {FERRY_F64, FERRY_I32, FERRY_U8};
    for (int i = 0; i < 3; i++) {
        OK(ferry_counted(&live[i], zeros(types[i], SHAPE(ROOM)), count));
        kept(live[i]);
    }
    ferry_array *age = live[0], *cell = live[1], *alive = live[2], *total = zeros(FERRY_F64, 0, NULL);
    ferry_array *newborn[] = {zeros(FERRY_F64, SHAPE(BORN)), zeros(FERRY_I32, SHAPE(BORN))};
    ferry_counter *counted = counter();
    ferry_graph *graph = NULL;
    uint64_t steady = 0;
    for (int step = 0; step < 20; step++) {
        if (step == 3)
            steady = allocations();
        if (step == 19)
            OK(ferry_capture_begin(ctx));
        OK(ferry_random(newborn[1], FERRY_UNIFORM, 1, (uint64_t)step, NULL));
        OK(ferry_binary_scalar(newborn[1], FERRY_MODULO, newborn[1], CELLS));
        OK(ferry_append(count, live, newborn, 2));
        OK(ferry_binary_scalar(age, FERRY_ADD, age, 1));
        OK(ferry_binary_scalar(alive, FERRY_LESS_EQUAL, age, LIFE));
        OK(ferry_compact_by_mask(count, live, live, 2, alive));
        OK(ferry_sort_by_key(cell, NULL, &age, 1, 4));
        OK(ferry_segment_sum(density, age, cell));
        OK(ferry_sum(total, density));
    }
    OK(ferry_capture_end(&graph, ctx));
    for (int step = 0; step < 10; step++)
        OK(ferry_replay(graph));
    ferry_graph_free(graph);
    CHECK(ferry_counter_count(counted, ALL_KINDS) == 0 && allocations() == steady);
    EQUAL(item_of(count), BORN * LIFE);
    EQUAL(item_of(total), BORN * LIFE * (LIFE + 1) / 2.0);
}

TEST("blocks of columns of one array are separate payloads, unless they share a column")
{
    ferry_array *table = zeros(FERRY_F64, SHAPE(2, 4)), *blocks[3], *keys = VECTOR(FERRY_I32, 1, 0);
    OK(ferry_iota(table, 0, 1));
    for (int i = 0; i < 3; i++) {
        OK(ferry_slice(&blocks[i], table, 1, 2 * i % 3, 2 * i % 3 + 2, 1));
        kept(blocks[i]);
    }
    OK(ferry_sort_by_key(keys, NULL, blocks, 2, 0));
    VALUES(table, 4, 5, 6, 7, 0, 1, 2, 3);
    FAILS(FERRY_ERR_ARGUMENT, "overlap", ferry_sort_by_key(keys, NULL, blocks + 1, 2, 0));
}
