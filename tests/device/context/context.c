/* Tests contexts and streams: opening backends, ordering between streams, memory accounting, and the device
 * synchronisation of timed regions. */
#include "support/fixtures.h"

TEST("backends open by name, and a wrong name is refused")
{
    ferry_context *other;
    CONTAINS(ferry_backend_name(context_on("sim")), "sim");
    CONTAINS(ferry_backend_name(context_on("host")), "host");
    FAILS(FERRY_ERR_ARGUMENT, "\"cuda:x\" is not a backend", ferry_open(&other, "cuda:x"));
    FAILS(FERRY_ERR_UNAVAILABLE, "cuda", ferry_open(&other, "cuda:999"));
    CHECK(other == NULL);
    bool has_gpu = ferry_open(&other, "cuda") == FERRY_OK;
    ferry_close(other);
    CONTAINS(ferry_backend_name(context_on("auto")), has_gpu ? "cuda" : "host");
}

TEST("an array keeps its context alive, and may be released while work still uses it")
{
    ferry_context *stream;
    ferry_array *a, *b;
    OK(ferry_open_stream(&stream, ctx));
    OK(ferry_from_host(&a, stream, FERRY_F64, 1, (int64_t[]){2}, (double[]){1, 2}));
    OK(ferry_zeros(&b, stream, FERRY_F64, 1, (int64_t[]){2}));
    ferry_close(stream);
    OK(ferry_add(kept(b), a, a));
    ferry_release(a);
    OK(ferry_fill(zeros(FERRY_F64, SHAPE(2)), 9));
    VALUES(b, 2, 4);
}

TEST("work on another stream follows the writes before it, and precedes those after it")
{
    enum { N = 1 << 20 };
    ferry_array *source = zeros(FERRY_F64, SHAPE(N)), *sum = zeros(FERRY_F64, SHAPE(1)), *total;
    OK(ferry_zeros(&total, another_stream(), FERRY_F64, SHAPE(N)));
    kept(total);
    ferry_counter *counted = counter();
    for (int round = 1; round <= 20; round++) {
        OK(ferry_fill(source, round));
        OK(ferry_axpy(total, 1, source));
    }
    OK(ferry_fill(source, -1));
    OK(ferry_sum(sum, total));
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    EQUAL(item_of(sum), 210.0 * N);
}

TEST("arrays of different devices do not mix, but copy through the host backend")
{
    ferry_array *here = VECTOR(FERRY_I32, 1, 2, 3), *there;
    OK(ferry_zeros(&there, context_on(on_backend("host") ? "sim" : "host"), FERRY_I32, SHAPE(3)));
    FAILS(FERRY_ERR_ARGUMENT, "ferry_copy moves arrays", ferry_add(here, here, kept(there)));
    ferry_counter *counted = counter();
    OK(ferry_copy(there, here));
    OK(ferry_add(there, there, there));
    OK(ferry_copy(here, there));
    CHECK(ferry_counter_count(counted, FERRY_TO_HOST) == 1 &&
          ferry_counter_count(counted, FERRY_TO_DEVICE) == 1);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 2);
    VALUES(here, 2, 4, 6);
}

TEST("memory is accounted for, and running out of it leaves the context usable")
{
    ferry_memory_usage before = {.size = sizeof before}, after = before;
    OK(ferry_get_memory_usage(&before, ctx));
    ferry_array *array;
    OK(ferry_zeros(&array, ctx, FERRY_U8, SHAPE(1000)));
    OK(ferry_get_memory_usage(&after, ctx));
    CHECK(after.bytes == before.bytes + 1000 && after.allocations == before.allocations + 1 &&
          after.peak_bytes >= after.bytes);
    ferry_release(array);
    FAILS(FERRY_ERR_MEMORY, "cannot allocate 512 PiB",
          ferry_zeros(&array, ctx, FERRY_U8, SHAPE(INT64_C(1) << 59)));
    OK(ferry_get_memory_usage(&after, ctx));
    CHECK(!array && after.bytes == before.bytes);
    VALUES(VECTOR(FERRY_F32, 5), 5);
}

SCENARIO(fill_the_device)
{
    open_context();
    ferry_array *pieces[8], *large;
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 8; i++)
            OK(ferry_zeros(&pieces[i], ctx, FERRY_U8, SHAPE(120000)));
        FAILS(FERRY_ERR_MEMORY, "FERRY_SIM_MEMORY", ferry_zeros(&large, ctx, FERRY_U8, SHAPE(1000000)));
        for (int i = 0; i < 8; i++)
            ferry_release(pieces[i * 3 % 8]);
        OK(ferry_zeros(&large, ctx, FERRY_U8, SHAPE(1000000)));
        ferry_release(large);
    }
}

TEST("sim has a capacity, and joins what is freed")
{
    SUCCEEDS("ferry run --backend sim --sim-memory 1MiB -- $SELF fill_the_device");
}

/* Queue work that takes a good while on every backend. */
static void queue_long_work(ferry_array *array)
{
    for (int i = 0; i < (on_backend("cuda") ? 2000 : 20); i++)
        OK(ferry_unary(array, FERRY_SIN, array));
}

TEST("a timed region waits on a device, outside the ledger, and is a wall clock otherwise")
{
    ferry_counter *counted = counter();
    ferry_timing timing, unsynced;
    double start = seconds();
    {
        FERRY_TIMED_REGION(timing, ctx, "timed block");
        OK(ferry_timed_region_begin(&unsynced, ctx, "timed inner", FERRY_NO_SYNC));
        spin(0.002);
        OK(ferry_timed_region_end(&unsynced));
    }
    CHECK(unsynced.elapsed >= 0.002 && timing.elapsed >= unsynced.elapsed &&
          timing.elapsed <= seconds() - start);
    CHECK(timing.synced == !on_backend("host") && !unsynced.synced &&
          strcmp(timing.name, "timed block") == 0);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    EQUAL(calls_of(profile_now(), "timed block/timed inner"), 1);
    FAILS(FERRY_ERR_NESTING, "already ended", ferry_timed_region_end(&timing));
    {
        FERRY_TIMED_REGION(&timing, ctx, NULL);
    }
    CHECK(isnan(timing.elapsed));
}

TEST("work queued before a timed region, on any stream, is not charged to it, and work inside it is")
{
    SKIP_UNLESS(!on_backend("host"), "the host queues nothing");
    ferry_array *array;
    OK(ferry_zeros(&array, another_stream(), FERRY_F64, SHAPE(on_backend("cuda") ? 1 << 24 : 1 << 19)));
    OK(ferry_fill(kept(array), 1));
    ferry_timing inside, before;
    OK(ferry_timed_region_begin(&inside, ctx, "with work", 0));
    queue_long_work(array);
    double queued = seconds();
    OK(ferry_timed_region_end(&inside));
    double waited = seconds() - queued;
    queue_long_work(array);
    OK(ferry_timed_region_begin(&before, ctx, "after work", 0));
    OK(ferry_timed_region_end(&before));
    CHECK(before.elapsed < waited / 2 && inside.elapsed > waited / 2);
}

TEST("the switches make a region wait for the device at its begin or its end")
{
    SKIP_UNLESS(!on_backend("host"), "the host queues nothing");
    ferry_array *array = zeros(FERRY_F64, SHAPE(on_backend("cuda") ? 1 << 24 : 1 << 19));
    OK(ferry_fill(array, 1));
    OK(ferry_enable_tags("app"));
    ferry_counter *counted = counter();
    for (unsigned flags = FERRY_SYNC_END; flags <= (FERRY_SYNC_BEGIN | FERRY_SYNC_END); flags++) {
        OK(ferry_set_region_flags(flags));
        queue_long_work(array);
        FERRY_REGION(format("waits %u", flags), "app");
    }
    json_t *profile = profile_now();
    CHECK(number_in(region_row(profile, "waits 3"), "total_ns") <
          number_in(region_row(profile, "waits 2"), "total_ns") / 2);
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
}
