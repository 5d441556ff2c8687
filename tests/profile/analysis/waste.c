/* Tests --find-waste: repeated, round-trip and tiny uploads are reported at their lines, and necessary copies
 * are not. */
#include "support/fixtures.h"

enum { N = 1024, BYTES = 8 * N, FIRST_LINE = __LINE__ };
SCENARIO(wasteful)
{
    open_context();
    double *table = random_reals(N), *other = random_reals(N), *buffer = scratch(BYTES);
    ferry_array *constant = zeros(FERRY_F64, SHAPE(N)), *field = zeros(FERRY_F64, SHAPE(N)), *fresh;
    for (int step = 0; step < 10; step++) {
        OK(ferry_to_device(constant, table, BYTES));
        OK(ferry_axpy(field, 2, constant));
        OK(ferry_to_host(buffer, field, BYTES));
        OK(ferry_to_device(field, buffer, BYTES));
        OK(ferry_from_host(&fresh, ctx, FERRY_F64, SHAPE(N), other));
        ferry_release(fresh);
    }
    ferry_array *scalar = zeros(FERRY_F32, 0, NULL);
    for (int i = 0; i < 150; i++)
        OK(ferry_to_device(scalar, (float[]){(float)i + 1}, 4));
}

/* Copies like those of `wasteful`, but each is necessary, so none may be reported. */
SCENARIO(thrifty)
{
    open_context();
    double *start = random_reals(N), *buffer = scratch(BYTES), *saved = scratch(BYTES);
    ferry_array *field = zeros(FERRY_F64, SHAPE(N)), *pairs = zeros(FERRY_F64, SHAPE(2L * N)), *column;
    OK(ferry_wrap(&column, ctx, FERRY_F64, SHAPE(N), (int64_t[]){2}, ferry_array_data(pairs)));
    kept(column);
    for (int step = 0; step < 10; step++) {
        OK(ferry_to_device(field, start, BYTES)); /* the device has changed `field` since the last upload */
        OK(ferry_binary_scalar(field, FERRY_ADD, field, step + 1));
        OK(ferry_to_host(buffer, field, BYTES));
        buffer[N - 1] += 1;
        OK(ferry_to_device(field, buffer, BYTES));
        OK(ferry_unary(field, FERRY_SIN, field));
        OK(ferry_to_host(saved, field, BYTES)); /* a checkpoint, restored below */
        OK(ferry_memset(ferry_array_data(field), 0, 8, ctx));
        OK(ferry_to_device(field, saved, BYTES));
        OK(ferry_to_device(column, start, BYTES));
        OK(ferry_fill(pairs, 0));
    }
}

TEST("wasted copies are found at their lines, with what could be saved, and needed ones are not")
{
#ifndef HAVE_XXHASH
    SKIP_UNLESS(false, "built without xxHash");
#endif
    const char *report = SUCCEEDS("ferry run -o none --find-waste -- $SELF wasteful").err;
    if (on_backend("host")) {
        CONTAINS(report, "FERRY_BACKEND=sim");
        return;
    }
    CONTAINS(report, format("waste.c:%d: 9 uploads of the same bytes as before (72.0 KiB)", FIRST_LINE + 7));
    CONTAINS(report, format("waste.c:%d: 10 uploads of bytes that had been downloaded, unchanged (80.0 KiB)",
                            FIRST_LINE + 10));
    CONTAINS(report, format("waste.c:%d: 9 uploads of the same bytes", FIRST_LINE + 11));
    CONTAINS(report, format("waste.c:%d: 150 uploads of 4 B on average", FIRST_LINE + 16));
    EQUAL(occurrences(report, "waste.c:"), 4);
    outcome thrifty = SUCCEEDS("ferry run -o brief --find-waste -- $SELF thrifty");
    CONTAINS(thrifty.err, "Wasted copies: none found");
    CONTAINS(thrifty.err, "Transfers: 40 to_device (320 KiB), 20 to_host (160 KiB)\n");
}
