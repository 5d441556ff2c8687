/* Tests array creation, uploads, downloads and copies: round trips of every type, argument errors, and the
 * built-in profiling regions of operations. */
#include "support/fixtures.h"

TEST("values of every type and size come back as they went, and the buffer may be reused at once")
{
    static const int64_t sizes[] = {0, 1, 1000, 70000, 5000001, 41000003};
    for (size_t i = 0; i < COUNT_OF(sizes) + DTYPES; i++) {
        ferry_dtype dtype = i < COUNT_OF(sizes) ? FERRY_U8 : (ferry_dtype)(i - COUNT_OF(sizes));
        int64_t count = i < COUNT_OF(sizes) ? sizes[i] : 77;
        size_t bytes = (size_t)count * bytes_of(dtype);
        unsigned char *data = scratch(bytes), *expected = scratch(bytes);
        for (size_t k = 0; k < bytes; k++)
            data[k] = expected[k] = (unsigned char)(k * 2654435761U >> 13);
        ferry_counter *counted = counter();
        ferry_array *array, *twin = zeros(dtype, SHAPE(count));
        OK(ferry_from_host(&array, ctx, dtype, 1, &count, data));
        memset(data, 0, bytes);
        OK(ferry_copy(twin, kept(array)));
        CHECK(memcmp(bytes_in(twin), expected, bytes) == 0);
        CHECK(ferry_counter_count(counted, ALL_KINDS) == (bytes ? 3 : 0) &&
              ferry_counter_bytes(counted, ALL_KINDS) == 3 * bytes);
        release_all();
    }
}

TEST("a bad type, shape or buffer is refused with its values")
{
    ferry_array *array = zeros(FERRY_F64, SHAPE(3, 4)), *made;
    double data[12];
    FAILS(FERRY_ERR_ARGUMENT, "has 8 bytes, the array f64[3,4] has 96", ferry_to_host(data, array, 8));
    FAILS(FERRY_ERR_ARGUMENT, "NULL", ferry_to_device(array, NULL, 96));
    FAILS(FERRY_ERR_ARGUMENT, "one element", ferry_item(data, array));
    FAILS(FERRY_ERR_ARGUMENT, "f32[3,4]", ferry_copy(array, zeros(FERRY_F32, SHAPE(3, 4))));
    FAILS(FERRY_ERR_ARGUMENT, "axis 1 is -4", ferry_zeros(&made, ctx, FERRY_F64, SHAPE(3, -4)));
    FAILS(FERRY_ERR_ARGUMENT, "not 9", ferry_zeros(&made, ctx, FERRY_F64, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1)));
    FAILS(FERRY_ERR_ARGUMENT, "overflows",
          ferry_zeros(&made, ctx, FERRY_U8, SHAPE(INT64_C(1) << 32, INT64_C(1) << 32)));
    FAILS(FERRY_ERR_ARGUMENT, "ferry_dtype", ferry_zeros(&made, ctx, (ferry_dtype)99, 0, NULL));
    FAILS(FERRY_ERR_ARGUMENT, "NULL", ferry_from_host(&made, ctx, FERRY_F64, 0, NULL, NULL));
    CHECK(made == NULL);
}

TEST("an integer that a double cannot hold exactly is refused, in both directions")
{
    ferry_array *array = zeros(FERRY_I64, 0, NULL);
    double value;
    OK(ferry_to_device(array, (int64_t[]){-(INT64_C(1) << 53) - 1}, 8));
    FAILS(FERRY_ERR_ARGUMENT, "-9007199254740993", ferry_item(&value, array));
    OK(ferry_fill(array, -0x1p63));
    EQUAL(item_of(array), -0x1p63);
    FAILS(FERRY_ERR_ARGUMENT, "not a value of type i64", ferry_fill(array, 0x1p63));
    FAILS(FERRY_ERR_ARGUMENT, "0.5", ferry_fill(array, 0.5));
    FAILS(FERRY_ERR_ARGUMENT, "nan", ferry_fill(array, NAN));
    FAILS(FERRY_ERR_ARGUMENT, "u8", ferry_fill(zeros(FERRY_U8, 0, NULL), 256));
    FAILS(FERRY_ERR_ARGUMENT, "u32", ferry_fill(zeros(FERRY_U32, 0, NULL), -1));
}

TEST("every kernel, copy and wait is a built-in region, off by default")
{
    ferry_array *array = zeros(FERRY_F64, SHAPE(1)), *empty = zeros(FERRY_F64, SHAPE(0));
    for (int on = 0; on <= 1; on++) {
        OK(ferry_enable_tags(on ? "*" : "app"));
        FERRY_REGION("built in", "app");
        OK(ferry_to_device(array, (double[]){1}, 8));
        OK(ferry_add(array, array, array));
        OK(ferry_add(empty, empty, empty));
        OK(ferry_sync(ctx));
        EQUAL(item_of(array), 2);
    }
    json_t *profile = profile_now();
    static const char *const names[] = {"copy.to_device", "kernel.add", "sync.wait", "copy.to_host"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        EQUAL(calls_of(profile, format("built in/ferry.%s", names[i])), 1);
    CONTAINS(string_in(region_row(profile, "built in/ferry.kernel.add"), "tag"), "ferry.kernel");
}

TEST("a switch adds types and shapes to an operation's region")
{
    ferry_array *matrix = zeros(FERRY_F32, SHAPE(2, 3)), *row = zeros(FERRY_F32, SHAPE(3));
    OK(ferry_enable_tags("ferry.kernel"));
    OK(ferry_set_region_flags(FERRY_NAME_SHAPES));
    OK(ferry_add(matrix, matrix, row));
    EQUAL(calls_of(profile_now(), "ferry.kernel.add f32[2,3] f32[2,3] f32[3]"), 1);
}
