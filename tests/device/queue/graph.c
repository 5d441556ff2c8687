/* Tests graph capture and replay: what a capture refuses, what a graph keeps alive, stream ordering, and the
 * regions, ledger entries, guards and budgets of each replay. */
#include "support/fixtures.h"

#include <pthread.h>

static void free_graph(void *graph)
{
    ferry_graph_free(graph);
}

static ferry_graph *captured(void)
{
    ferry_graph *graph;
    OK(ferry_capture_end(&graph, ctx));
    return until_end(graph, free_graph);
}

TEST("a capture runs nothing, and each replay runs and accounts for all of it, whatever the tags were")
{
    ferry_array *x = VECTOR(FERRY_F64, 1), *copy = zeros(FERRY_F64, SHAPE(1));
    ferry_counter *counted = counter();
    OK(ferry_capture_begin(ctx));
    for (int i = 0; i < 2; i++) {
        FERRY_REGION("captured", "app");
        OK(ferry_add(x, x, x));
        OK(ferry_copy(copy, x));
    }
    ferry_graph *graph = captured();
    EQUAL(ferry_counter_count(counted, ALL_KINDS), 0);
    OK(ferry_enable_tags("*"));
    for (int i = 0; i < 3; i++) {
        FERRY_REGION("replaying", "app");
        OK(ferry_replay(graph));
    }
    CHECK(ferry_counter_rows(counted) == 1 && row_at(counted, 0).count == 6 &&
          row_at(counted, 0).bytes == 48);
    CONTAINS(report_of(counted), "replaying/captured");
    VALUES(copy, 64);
    json_t *profile = profile_now();
    CHECK(calls_of(profile, "replaying/captured") == 6 &&
          calls_of(profile, "replaying/captured/ferry.kernel.add") == 6);
    CHECK(calls_of(profile, "replaying/captured/ferry.copy.device_copy") == 6 &&
          calls_of(profile, "captured") == 0);
}

static void *fill_elsewhere(void *array)
{
    return ferry_fill(array, 9) == FERRY_ERR_ARGUMENT ? array : NULL;
}

TEST("a wait, a blocking copy or another queue inside a capture is refused, and the capture goes on")
{
    ferry_array *x = VECTOR(FERRY_F64, 1), *other;
    OK(ferry_zeros(&other, another_stream(), FERRY_F64, SHAPE(1)));
    double value = 0;
    ferry_timing timing;
    OK(ferry_capture_begin(ctx));
    OK(ferry_add(x, x, x));
    FAILS(FERRY_ERR_ARGUMENT, "a wait cannot be captured", ferry_sync(ctx));
    FAILS(FERRY_ERR_ARGUMENT, "a blocking copy cannot be captured", ferry_item(&value, x));
    FAILS(FERRY_ERR_ARGUMENT, "a blocking copy", ferry_to_device(x, &value, 8));
    FAILS(FERRY_ERR_ARGUMENT, "a blocking copy", ferry_to_host_async(&value, x, 8, ctx));
    FAILS(FERRY_ERR_ARGUMENT, "a timed region", ferry_timed_region_begin(&timing, ctx, "in a capture", 0));
    FAILS(FERRY_ERR_ARGUMENT, "another context", ferry_fill(kept(other), 1));
    FAILS(FERRY_ERR_NESTING, "do not nest", ferry_capture_begin(ctx));
    pthread_t thread;
    void *refused;
    CHECK(pthread_create(&thread, NULL, fill_elsewhere, x) == 0 && pthread_join(thread, &refused) == 0 &&
          refused);
    OK(ferry_add(x, x, x));
    ferry_graph *graph = captured();
    VALUES(x, 1);
    OK(ferry_replay(graph));
    VALUES(x, 4);
    FAILS(FERRY_ERR_NESTING, "no capture", ferry_capture_end(&graph, ctx));
}

TEST("a region left open fails the capture, and the context still works")
{
    ferry_region region = ferry_region_register("left open", "app");
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    ferry_region_begin(region);
    FAILS(FERRY_ERR_NESTING, "\"left open\"", ferry_capture_end(&graph, ctx));
    OK(ferry_region_end(region));
    OK(ferry_capture_begin(ctx));
    OK(ferry_replay(captured()));
    VALUES(VECTOR(FERRY_I32, 3), 3);
}

TEST("a graph keeps its arrays, workspaces and pinned buffers alive")
{
    ferry_array *total = zeros(FERRY_F64, 0, NULL), *made;
    double *pinned;
    OK(ferry_malloc_pinned((void **)&pinned, ctx, 8));
    OK(ferry_capture_begin(ctx));
    OK(ferry_zeros(&made, ctx, FERRY_F64, SHAPE(5000)));
    OK(ferry_binary_scalar(made, FERRY_ADD, made, 2));
    OK(ferry_sum(total, made));
    OK(ferry_to_host_async(pinned, total, 8, ctx));
    ferry_release(made);
    ferry_graph *graph = captured();
    ferry_array *newer = zeros(FERRY_F64, SHAPE(5000));
    OK(ferry_sum(total, zeros(FERRY_F64, SHAPE(1 << 20)))); /* outgrows the workspace */
    uint64_t before = allocations();
    for (int i = 0; i < 2; i++) {
        *pinned = 0;
        OK(ferry_replay(graph));
        OK(ferry_sync(ctx));
        EQUAL(*pinned, 10000);
    }
    CHECK(allocations() == before && values_of(newer)[0] == 0);
    OK(ferry_free(pinned));
    OK(ferry_replay(graph));
}

TEST("a forbidden transfer stops the whole replay before it starts")
{
    ferry_array *x = VECTOR(FERRY_F64, 1), *copy = zeros(FERRY_F64, SHAPE(1));
    OK(ferry_guard_push(ALL_KINDS, FERRY_GUARD_FORBID));
    OK(ferry_capture_begin(ctx));
    OK(ferry_add(x, x, x));
    OK(ferry_copy(copy, x));
    ferry_graph *graph = captured();
    FAILS(FERRY_ERR_FORBIDDEN, format("graph.c:%d", __LINE__ - 2), ferry_replay(graph));
    OK(ferry_guard_pop());
    VALUES(x, 1);
}

SCENARIO(replayed_region)
{
    open_context();
    ferry_array *x = zeros(FERRY_F64, SHAPE(1)), *y = zeros(FERRY_F64, SHAPE(1));
    OK(ferry_capture_begin(ctx));
    {
        FERRY_REGION("step", "app");
        OK(ferry_copy(x, y));
    }
    ferry_graph *graph = captured();
    for (int i = 0; i < 4; i++)
        FERRY_CHECK(ferry_replay(graph));
}

TEST("a region inside a graph is guarded and budgeted at each replay")
{
    CONTAINS(shell("ferry run --guard step -- $SELF replayed_region").err, " of 8 B in step");
    SKIP_UNLESS(!on_backend("host"), "budgets need a device");
    CONTAINS(shell("ferry run --budget \"$SOURCE\"/examples/relax.budget -- $SELF replayed_region").err,
             "in 4 of 4 checked calls");
}

TEST("a replay is ordered against other streams, and can be captured in another graph")
{
    ferry_array *input, *sum = zeros(FERRY_F64, SHAPE(1 << 18));
    OK(ferry_zeros(&input, another_stream(), FERRY_F64, SHAPE(1 << 18)));
    OK(ferry_capture_begin(ctx));
    OK(ferry_add(sum, sum, kept(input)));
    ferry_graph *once = captured();
    OK(ferry_capture_begin(ctx));
    OK(ferry_replay(once));
    OK(ferry_replay(once));
    ferry_graph *twice = captured();
    for (int i = 1; i <= 10; i++) {
        OK(ferry_fill(input, i));
        OK(ferry_replay(twice));
    }
    EQUAL(values_of(sum)[12345], 110);
}

TEST("a timed region inside a capture makes the capture fail, at its line")
{
    ferry_timing timing;
    ferry_graph *graph;
    OK(ferry_capture_begin(ctx));
    {
        FERRY_TIMED_REGION(timing, ctx, "captured");
    }
    const char *place = format("graph.c:%d lies inside the capture", __LINE__ - 2);
    FAILS(FERRY_ERR_ARGUMENT, place, ferry_capture_end(&graph, ctx));
    CHECK(!graph);
}
